//! Classes of vehicles.

use crate::common::{Desk, Outcome, assert_all_near, assert_near, grid_desk};

const TRUCKS: &str = "network.toll_factor = 1.0\n\
    [[class]]\nname = 'truck'\ndemand = 'trucks.csv'\nvehicle_size = 2.5\nvalue_of_time = 2.0\n\
    banned_links = [4, 14]\ntolls = [{ links = [2, 7], toll = 6.0 }]\n";
const BANNED: [usize; 2] = [3, 13];

fn with_trucks(rest: &str) -> (Desk, String) {
    let (desk, scenario) = grid_desk(&format!("{rest}\n{TRUCKS}"));
    desk.write("trucks.csv", "origin,destination,trips\n0,8,30\n2,6,10\n6,5,20\n");
    (desk, scenario)
}

fn simple_paths(ends: &[[usize; 2]], visited: &[usize], goal: usize) -> Vec<Vec<usize>> {
    let here = visited[visited.len() - 1];
    if here == goal {
        return vec![Vec::new()];
    }
    let onward =
        (0..ends.len()).filter(|&link| ends[link][0] == here && !visited.contains(&ends[link][1]));
    let through = |link: usize| {
        let rests = simple_paths(ends, &[visited, &[ends[link][1]]].concat(), goal);
        rests.into_iter().map(move |rest| [vec![link], rest].concat())
    };
    onward.flat_map(through).collect()
}

/// The cars on each link, found by moving flow between every path and its pair's cheapest.
fn independent_flows(outcome: &Outcome) -> Vec<f64> {
    let [from, to, times, capacities] =
        ["from", "to", "free_flow_time", "capacity"].map(|name| outcome.column("links", name));
    let ends: Vec<_> =
        from.iter().zip(&to).map(|(&from, &to)| [from as usize, to as usize]).collect();
    let [origins, destinations, trips] =
        ["origin", "destination", "demand"].map(|name| outcome.column("pairs", name));
    let (mut flows, mut pairs) = (vec![0.0; ends.len()], Vec::new());
    for (pair, class) in outcome.cells("pairs", "class").iter().enumerate() {
        let (is_truck, mut paths) = (
            class == "truck",
            simple_paths(&ends, &[origins[pair] as usize], destinations[pair] as usize),
        );
        paths.retain(|path| !is_truck || !path.iter().any(|link| BANNED.contains(link)));
        let mut cars = vec![0.0; paths.len()];
        cars[0] = trips[pair] * if is_truck { 2.5 } else { 1.0 };
        paths[0].iter().for_each(|&link| flows[link] += cars[0]);
        pairs.push((is_truck, paths, cars));
    }
    for turn in 0..3000 * pairs.len() {
        let (is_truck, paths, cars) = &mut pairs[turn % trips.len()];
        let cost = |path: &[usize], flows: &[f64]| {
            let of_link = |&link: &usize| {
                let toll = ((ends[link][0] + ends[link][1]) % 3) as f64;
                let toll = if *is_truck {
                    (toll + 6.0 * f64::from([1, 6].contains(&link))) / 2.0
                } else {
                    toll
                };
                times[link] * (1.0 + 0.15 * (flows[link] / capacities[link]).powi(4)) + toll
            };
            path.iter().map(of_link).sum::<f64>()
        };
        let best = (0..paths.len())
            .min_by(|&a, &b| cost(&paths[a], &flows).total_cmp(&cost(&paths[b], &flows)))
            .unwrap();
        for path in 0..paths.len() {
            let moved = (0.3 * (cost(&paths[path], &flows) - cost(&paths[best], &flows)))
                .clamp(0.0, cars[path].max(0.0));
            for (own, change) in [(path, -moved), (best, moved)] {
                cars[own] += change;
                paths[own].iter().for_each(|&link| flows[link] += change);
            }
        }
    }
    flows
}

#[track_caller]
fn assert_keeps_bans(outcome: &Outcome) {
    let (classes, routes) = (outcome.cells("routes", "class"), outcome.routes());
    let uses_banned = |class: &str| {
        routes
            .iter()
            .zip(&classes)
            .any(|(route, own)| own == class && route.iter().any(|link| BANNED.contains(link)))
    };
    assert!(uses_banned("car") && !uses_banned("truck"));
}

#[test]
fn two_classes_match_an_independent_solve() {
    let (desk, scenario) = with_trucks("days = 1");
    let outcome = desk.succeed(&["equilibrium", &scenario, "--skims"]);
    let [flows, cars, trucks] =
        ["flow", "flow_car", "flow_truck"].map(|name| outcome.column("links", name));
    assert_all_near(&flows, &independent_flows(&outcome), 1e-3);
    assert_all_near(
        &flows,
        &Vec::from_iter(cars.iter().zip(&trucks).map(|(cars, trucks)| cars + 2.5 * trucks)),
        1e-9,
    );
    assert_all_near(&desk.run(&scenario, &[]).column("links", "equilibrium_flow"), &flows, 1e-5);
    assert_keeps_bans(&outcome);
    assert_eq!(
        [outcome.figure("classes.0.trips"), outcome.figure("classes.1.trips")],
        [460.0, 60.0]
    );

    // What the trucks pay in all is the skim of each pair, since all of a pair's routes tie.
    let [origins, destinations, costs] =
        ["origin", "destination", "cost"].map(|name| outcome.column("skims", name));
    let skim = |from: f64, to: f64| {
        costs[(costs.len() / 2..)
            .find(|&row| [origins[row], destinations[row]] == [from, to])
            .unwrap()]
    };
    let [links, tails, heads] = ["cost", "from", "to"].map(|name| outcome.column("links", name));
    let time: f64 = (0..links.len())
        .map(|link| trucks[link] * (links[link] - (tails[link] + heads[link]) % 3.0))
        .sum();
    assert_near(
        time + outcome.figure("classes.1.tolls") / 2.0,
        30.0 * skim(0.0, 8.0) + 10.0 * skim(2.0, 6.0) + 20.0 * skim(6.0, 5.0),
        1e-5,
    );
}

#[test]
fn bans_hold_for_learners_the_optimum_and_a_controlled_fleet_on_both_loaders() {
    let (desk, scenario) = with_trucks(
        "days = 8\nnetwork.time_unit = 'minute'\ncontrol = { class = 'truck', iterations = 3 }",
    );
    for loader in [&[][..], &["loading.model=events", "vehicles.speed_kmh=50", "demand.scale=0.5"]]
    {
        let outcome = desk.attempt(&crate::common::with_settings(&["run", &scenario], loader));
        assert!(matches!(outcome.code, Some(0 | 3)), "{}", outcome.stderr);
        assert_keeps_bans(&outcome);
        assert_near(outcome.figure("control.share"), 60.0 / 520.0, 0.005);
        assert_eq!(outcome.figure("classes.0.controlled_trips"), 0.0);
        let optimum = desk.attempt(&crate::common::with_settings(
            &["equilibrium", &scenario, "--objective", "system"],
            loader,
        ));
        assert_keeps_bans(&optimum);
    }
    let routed = desk.run(&scenario, &["control.policy=greedy"]);
    assert_near(routed.figure("classes.1.controlled_trips"), 60.0, 1e-9);
    assert_all_near(
        &routed.column("links", "controlled_flow"),
        &Vec::from_iter(routed.column("links", "flow_truck").iter().map(|trucks| 2.5 * trucks)),
        1e-9,
    );
}

#[test]
fn on_vehicles_a_class_pays_its_own_toll_and_takes_its_own_room() {
    let desk = Desk::new();
    let network = "time_unit = 'second'\nlength_unit = 'metre'\ntrips = [{ from = 1, to = 2, flow = 100 }]\nlinks = [\n\
        { from = 1, to = 2, length = 1000, bpr = { time = 60, capacity = 1800 } },\n\
        { from = 1, to = 2, length = 1500, bpr = { time = 90, capacity = 1800 } }]";
    desk.write("trucks.csv", "origin,destination,trips\n1,2,40\n");
    let keys = "network.toll_factor = 10.0\nloading.model = 'events'\nvehicles.per_trip = true\n\
        [[class]]\nname = 'truck'\ndemand = 'trucks.csv'\nvehicle_size = 3.0\ntolls = [{ links = [1], toll = 5.0 }]";
    let outcome =
        desk.succeed(&["equilibrium", &desk.scenario(&desk.write("two.toml", network), keys)]);
    assert_eq!(
        [outcome.column("links", "flow_car"), outcome.column("links", "flow_truck")],
        [[100.0, 0.0], [0.0, 40.0]]
    );
    assert_eq!(outcome.column("trips", "size").iter().sum::<f64>(), 220.0);
    assert_all_near(
        &[outcome.figure("classes.0.mean_cost"), outcome.figure("classes.1.mean_cost")],
        &[60.0, 90.0],
        0.5,
    );
}

#[test]
fn a_population_may_be_that_of_one_class() {
    let (desk, scenario) = with_trucks(
        "days = 30\npopulation = [{}, { class = 'truck', rate.scale = 1e-9 }]\nroutes.discover = false",
    );
    let [first, last] = ["days=1", "days=30"].map(|days| desk.run(&scenario, &[days]));
    assert_all_near(
        &first.column("links", "flow_truck"),
        &last.column("links", "flow_truck"),
        1e-4,
    );
    assert!(
        (first.column("links", "flow_car")[0] - last.column("links", "flow_car")[0]).abs() > 1.0
    );
}

#[test]
fn classes_that_cannot_work_are_refused() {
    let (desk, scenario) = with_trucks("");
    let cases = [
        ("class.0.banned_links=[1,2]", "open to their class"),
        ("class.0.banned_links=[99]", "unknown link 99"),
        ("class.0.name='a b'", "name of its own"),
        ("class.0.vehicle_size=0", "above zero"),
        ("network.toll_factor=0", "toll factor"),
        ("control.class='bus'", "[car, truck]"),
        ("control={class='truck',share=0.5}", "only 0.1154"),
        ("control.policy='min-share'", "tolls or bans"),
    ];
    cases
        .into_iter()
        .for_each(|(setting, words)| desk.refuse(&["run", &scenario, "--set", setting], &[words]));
}
