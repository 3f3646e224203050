// The game's map: a player's own routes, or everyone's delays in the last round.

/** A large network's links take a while to come over a classroom's wireless. */
const LINKS_PATIENCE_MILLISECONDS = 30_000;

const roads = {
  /** The player's seat and routes, if this page has one. */
  seat: null,
  routes: [],
  /** The route that is picked out. */
  picked: null,
  /** Each link's figures, and the round that they are of or have been asked for. */
  links: null,
  round: null,
};

const roadMap = new RoadMap(data.atlas, (link) => {
  const [{ links }, own] = [roads, d3.range(roads.routes.length).filter((at) => roads.routes[at].links.includes(link))];
  return [
    ...(links?.flow.length ? [["Vehicles", amount(links.flow[link])], [`Cost, ${tripUnit.name}`, tripCost(links.cost[link])]] : []),
    ...(own.length ? [["On your routes", own.map((at) => at + 1).join(", ")]] : []),
  ];
});

/** Where a seat's trips start and end. A map's nodes have only numbers, so its streets stand in. */
const placesOf = ({ origin, destination, end_links }) => [origin, destination]
  .map((zone, end) => (data.atlas.is_openstreetmap && data.atlas.streets[end_links[end]]) || zone);

function delayLayer() {
  const { links } = roads;
  if (!links?.flow.length) return plainLayer("The roads");
  const most = d3.max(links.flow) || 1;
  const delay = (link) => links.cost[link] / links.free_flow_cost[link] - 1;
  return gradedLayer(`Cost above the empty road's, in round ${roads.round}`, DELAY_EDGES, delay, (link) => links.flow[link] / most, percent);
}

const layerPicker = element("select", { id: "layer", ariaLabel: "Map layer", hidden: true, onchange: drawRoads },
  element("option", { value: "routes" }, "Your routes"), element("option", { value: "delays" }, "Everyone's delays"));
if (roadMap.lines) byId("map-controls").append(layerPicker);

function drawRoads() {
  layerPicker.hidden = !roads.seat || !roads.links?.flow.length;
  const showsRoutes = Boolean(roads.seat) && layerPicker.value === "routes";
  // The sliders are the routes' legend.
  byId("map-legend").hidden = showsRoutes;
  roadMap.show(showsRoutes ? routesLayer("Your routes", roads.routes, roads.picked) : delayLayer());
}

function pickRoute(route) {
  if (route === roads.picked) return;
  roads.picked = route;
  drawRoads();
}

/** Takes up a seat's routes, or none, and fits the map to them. */
function showSeatOnMap(seat) {
  Object.assign(roads, { seat, routes: seat ? describeRoutes(data.atlas, seat.routes) : [], picked: null });
  roadMap.frame(seat?.routes.flat());
  drawRoads();
}

/** Fetches the links of a round that has ended. After a failure, the next call tries again. */
async function refreshLinks(round) {
  if (round === roads.round) return;
  Object.assign(roads, { round, links: null });
  const links = await call("links", undefined, LINKS_PATIENCE_MILLISECONDS).catch(() => null);
  if (round !== roads.round) return;
  Object.assign(roads, { links, round: links && round });
  drawRoads();
}
