//! The names that a column or an attribute goes by, in every format.
//!
//! Each list is in order of preference, and its first name is the one that messages use. Letter
//! case, spaces and punctuation do not count, so `from_node` also stands for `FromNode`. Some names
//! are cut to the ten letters that a Shapefile allows.

/// Names, separated by spaces.
pub type Names = &'static str;

/// Results have this column if their demand was made up.
pub const SYNTHETIC: Names = "synthetic_demand";

pub const NODE: Names = "node_id id node node_no no n osmid";
pub const X: Names = "x_coord x lon longitude lng long x_coordinate easting";
pub const Y: Names = "y_coord y lat latitude y_coordinate northing";
pub const ZONE: Names = "zone_id taz taz_id";

pub const LINK: Names = "link_id link_no edge_id id";
pub const FROM: Names = "from_node_id from_node from from_node_no from_id init_node init tail \
    tail_node a_node node_a start_node source u origin a";
pub const TO: Names = "to_node_id to_node to to_node_no to_id term_node term head head_node b_node \
    node_b end_node target v destination dest b";
pub const NAME: Names = "name street street_name road_name link_name";
pub const GEOMETRY: Names = "geometry wkt geom the_geom shape";
pub const LENGTH: Names = "length link_length distance dist len vdf_length";
pub const TIME: Names = "free_flow_time vdf_fftt1 vdf_fftt fftt fft ftime ff_time t0 \
    free_flow_travel_time travel_time time";
pub const SPEED: Names = "free_speed free_flow_speed ff_speed ffs v0 speed speed_limit \
    posted_speed vdf_free_speed";
/// For one lane or for the whole link, depending on the format.
pub const CAPACITY: Names = "capacity cap capacity_veh_h capacity_veh_hr capacity_vph \
    capacity_pcu_h hourly_capacity";
pub const LANE_CAPACITY: Names = "capacity_per_lane lane_capacity capacity_vphpl";
pub const LINK_CAPACITY: Names = "vdf_cap1 vdf_cap link_capacity total_capacity";
pub const LANES: Names = "lanes number_of_lanes num_lanes n_lanes no_of_lanes lane_count permlanes";
pub const B: Names = "vdf_alpha1 vdf_alpha bpr_alpha bpr_b alpha b";
pub const POWER: Names = "vdf_beta1 vdf_beta bpr_beta bpr_power power beta";
pub const TOLL: Names = "toll vdf_toll1 vdf_toll vdf_toll_auto vdf_toll_sov toll_cents";
/// Road classes in a planner's words.
pub const FACILITY: Names =
    "facility_type facility_t link_type_name road_class road_type class link_type";
/// Road classes in OpenStreetMap's words.
pub const HIGHWAY: Names = "highway fclass";
pub const USES: Names = "allowed_uses allowed_use allowed_us modes";
pub const WAYS: Names = "osm_way_ids osm_way_id osmid osm_id";

pub const ORIGIN_ZONE: Names = "o_zone_id o_zone origin_zone origin_zone_id from_zone from_zone_id";
pub const DESTINATION_ZONE: Names =
    "d_zone_id d_zone destination_zone destination_zone_id dest_zone to_zone to_zone_id";
pub const ORIGIN_NODE: Names = "o_node_id o_node origin_node origin_node_id from_node \
    from_node_id init_node a_node start_node";
pub const DESTINATION_NODE: Names = "d_node_id d_node destination_node destination_node_id \
    dest_node to_node to_node_id term_node b_node end_node";
/// A zone, or else a node.
pub const ORIGIN: Names =
    "origin o from orig origin_id o_id from_id orig_taz origin_taz o_taz from_taz source i";
pub const DESTINATION: Names = "destination d to dest destination_id d_id to_id dest_taz destination_taz d_taz to_taz target j";
/// The two coordinates of a trip's origin, and then of its destination.
pub const POINTS: [Names; 4] = [
    "origin_lon origin_longitude origin_lng origin_x o_lon o_lng o_x from_lon from_x orig_lon \
     start_lon start_lng start_x pickup_longitude",
    "origin_lat origin_latitude origin_y o_lat o_y from_lat from_y orig_lat start_lat start_y \
     pickup_latitude",
    "destination_lon destination_longitude destination_lng destination_x d_lon d_lng d_x to_lon \
     to_x dest_lon dest_x end_lon end_lng end_x dropoff_longitude",
    "destination_lat destination_latitude destination_y d_lat d_y to_lat to_y dest_lat dest_y \
     end_lat end_y dropoff_latitude",
];
pub const TRIPS: Names = "trips vehicles volume demand flow total count value od_number od_volume \
    od_demand od_flow num_trips n_trips number_of_trips trip_count";

pub const COUNT: Names = "count counts traffic_count ground_count observed observed_count \
    observed_volume obs_volume observed_flow aadt aawdt aawt adt awdt volume vehicles flow";
pub const COUNTED_LINK: Names = "link_id link link_no edge_id edge";
/// Every table of counts has one of these.
pub const COUNT_LOCATION: Names = "link_id link link_no edge_id edge id from from_node from_node_id \
    init_node a_node a x x_coord lon longitude";
pub const BEARING: Names = "bearing heading azimuth direction dir";
pub const SITE: Names = "site site_id station station_id";

/// In a table of zones. `id` comes last, since it often just numbers the rows.
pub const LAND_USE_ZONE: Names = "zone_id zone taz taz_id zone_no z node_id node n id";
pub const HOUSEHOLDS: Names = "households hh tothh total_households hhs dwellings homes";
pub const POPULATION: Names = "population pop totpop total_population residents inhabitants";
pub const JOBS: Names = "jobs employment emp totemp total_employment total_jobs employees";
pub const EXTERNAL: Names = "external external_trips external_volume entering";

/// What numbers the rows of any table.
pub const ROW_ID: Names = "id index unnamed_0 no row fid ogc_fid objectid gid";
/// What tells one trip from another.
pub const TRIP_ID: Names =
    "trip_id agent_id vehicle_id veh_id person_id tour_id trip_no trip agent vehicle person";
/// Remarks, which no model reads.
pub const REMARKS: Names = "name description note notes comment comments remark remarks";

fn letters(title: &str) -> impl Iterator<Item = char> {
    title.chars().filter(|symbol| symbol.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// Whether two titles differ only in letter case, spaces and punctuation.
pub fn same(title: &str, name: &str) -> bool {
    letters(title).eq(letters(name))
}

pub fn is_one_of(title: &str, names: &str) -> bool {
    names.split(' ').any(|name| same(title, name))
}

/// The name that messages use.
pub fn usual(names: &str) -> &str {
    names.split(' ').next().unwrap_or_default()
}

/// A title in lower case, with underscores between its words.
pub fn normalised(title: &str) -> String {
    let words = title.split(|symbol: char| !symbol.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}
