//! Policies against closed forms and against each other.

use crate::common::{Desk, Outcome, assert_all_near, assert_near, grid_desk, run_on, shipped};

fn on(network: &str, settings: &[&str]) -> Outcome {
    run_on(&shipped(&format!("networks/{network}.toml")), settings)
}

#[test]
fn settled_scores_on_pigou_match_their_closed_form() {
    // With `wide` trips on the wide road, the rest settle on the narrow one.
    let closed = |wide: f64| 100.0 * (1.0 - wide - (1.0 - wide).powi(2)) / 0.25;
    for (policy, wide) in [
        ("none", 0.0),
        ("scale", 0.1),
        ("llf", 0.2),
        ("greedy", 0.2),
        ("optimal", 0.2),
        ("mpc", 0.2),
        ("stackelberg", 0.2),
        ("tolls", 0.5),
    ] {
        assert_near(
            on("pigou", &["control.share=0.2", &format!("control.policy={policy}")]).closed()[1],
            closed(wide),
            0.02,
        );
    }
    assert_near(
        on("pigou", &["control.share=0.2", "control.policy=llf", "control.compliance=0.5"])
            .closed()[1],
        closed(0.1),
        1e-6,
    );
}

#[test]
fn min_share_matches_its_closed_forms() {
    let desk = Desk::new();
    // On parallel roads, only the cheapest at the optimum can be left to the selfish.
    for (network, share) in [("pigou", 0.5), ("braess", 1.0), ("parallel", 31.0 / 56.0)] {
        let outcome = desk.succeed(&["min-share", &shipped(&format!("networks/{network}.toml"))]);
        assert_near(outcome.figure("control.share"), share, 1e-8);
        assert_near(outcome.closed()[1], 100.0, 1e-4);
    }
}

#[test]
fn min_share_admits_more_tied_routes_than_could_be_listed() {
    // Forty Pigou networks in a row have 2^40 optimal routes, and the same half can take every wide road.
    let desk = Desk::new();
    let stage = |at: usize| {
        format!(
            "{{ from = {at}, to = {0}, delay = 1 }}, {{ from = {at}, to = {0}, delay = \"x\" }},",
            at + 1
        )
    };
    let text = format!(
        "links = [{}]\ntrips = [{{ from = 0, to = 40, flow = 1 }}]",
        (0..40).map(stage).collect::<String>()
    );
    assert_near(
        desk.succeed(&["min-share", &desk.write("chain.toml", text)]).figure("control.share"),
        0.5,
        1e-7,
    );
}

#[test]
fn min_share_refuses_a_network_past_its_reach() {
    let desk = Desk::new();
    let links: String =
        (1..=6000).map(|node| format!("{node} {} 1 1 1 1 1 ;\n", node + 1)).collect();
    let trips: String =
        (1..=6000).map(|node| format!("Origin {node}\n{} : 1;\n", node + 1)).collect();
    desk.write("line_trips.tntp", trips);
    desk.refuse(
        &["min-share", &desk.write("line_net.tntp", links)],
        &["past the reach of min-share", "limit"],
    );
}

#[test]
fn where_selfish_routing_is_optimal_the_score_is_not_applicable() {
    let desk = Desk::new();
    let text =
        std::fs::read_to_string(shipped("networks/pigou.toml")).unwrap().replace("\"1\"", "\"2x\"");
    let scenario = desk.scenario(&desk.write("fair.toml", text), "control.recruit = \"optimal\"");
    for policy in ["optimal", "stackelberg", "greedy", "min-share"] {
        let outcome = desk.run(&scenario, &[&format!("control.policy={policy}")]);
        assert!(
            outcome.value("control.gap_closed").is_null()
                && outcome.value("control.gap_closed_settled").is_null()
        );
        assert!(outcome.stdout.contains("not applicable"));
    }
}

#[test]
fn planning_beats_greed_against_every_mirror_descent_rule() {
    let (desk, scenario) = grid_desk("control.share = 0.2");
    for rule in ["hedge", "euclidean", "epsilon-entropy", "replicator", "accelerated"] {
        let closed =
            |policy| desk.run(&scenario, &[&format!("population.rule={rule}"), policy]).closed()[0];
        let scores =
            ["control.policy=scale", "control.policy=greedy", "control.policy=optimal"].map(closed);
        assert!(scores.is_sorted(), "{rule}: {scores:?}");
    }
    for policy in ["scale", "llf", "greedy", "optimal", "stackelberg"] {
        assert_all_near(
            &desk
                .run(&scenario, &["control.share=1", &format!("control.policy={policy}")])
                .closed(),
            &[100.0; 2],
            0.02,
        );
    }
}

#[test]
fn chosen_recruits_keep_to_the_budget_and_the_ceiling() {
    let (desk, scenario) = grid_desk("control.share = 0.1");
    for (policy, figure) in [("control.policy=optimal", 0), ("control.policy=stackelberg", 1)] {
        let outcome =
            desk.run(&scenario, &[policy, "control.recruit=optimal", "control.ceiling=0.3"]);
        assert_near(outcome.column("pairs", "controlled_demand").iter().sum(), 46.0, 1e-8);
        assert!(
            outcome
                .column("pairs", "recruited_share")
                .iter()
                .all(|share| (0.0..=0.3).contains(share))
        );
        assert!(outcome.closed()[figure] > desk.run(&scenario, &[policy]).closed()[figure] + 1.0);
    }
}

#[test]
fn no_budget_recruits_nobody() {
    let (desk, scenario) = grid_desk("control = { share = 0, recruit = \"optimal\" }");
    for policy in ["control.policy=optimal", "control.policy=stackelberg"] {
        assert_near(desk.run(&scenario, &[policy]).figure("control.share"), 0.0, 1e-12);
    }
}

#[test]
fn recruits_can_be_listed_in_a_table() {
    let (desk, scenario) = grid_desk("control = { policy = \"greedy\", recruit = \"who.csv\" }");
    let tables = [
        "origin,destination,share\n0,8,0.5\n7,1,0.25\n",
        "\u{feff}Recruits for May;;\r\n\r\nShare ; ORIGIN;Destination\r\n0,5; 0 ;8\r\n;;\r\n25%;7.0;1\r\n",
    ];
    for table in tables {
        desk.write("who.csv", table);
        let outcome = desk.run(&scenario, &[]);
        assert_eq!(outcome.column("pairs", "controlled_demand"), [65.0, 0.0, 0.0, 0.0, 22.5, 0.0]);
        assert_near(outcome.figure("control.share"), 87.5 / 460.0, 1e-15);
    }
    for (row, cause) in [
        ("0,8,1.5", "from 0 to 1"),
        ("0,88,0.5", "unknown node"),
        ("0,8,", "share is empty"),
        ("0,8,0,5", "decimal comma"),
        ("7,1,0.3", "line 2"),
    ] {
        desk.write("who.csv", format!("origin,destination,share\n7,1,0.25\n\n{row}\n"));
        desk.refuse(&["run", &scenario], &["who.csv, line 4:", cause]);
    }
}

#[test]
fn the_share_follows_a_schedule() {
    let outcome = on("pigou", &["days=8", "control.schedule=[[2,0.0],[6,0.4],[7,0.1]]"]);
    assert_all_near(
        &outcome.column("days", "controlled_share"),
        &[0.0, 0.0, 0.1, 0.2, 0.3, 0.4, 0.1, 0.1],
        1e-15,
    );
    assert_near(outcome.column("links", "controlled_flow").iter().sum(), 0.1, 1e-12);
}

#[test]
fn a_price_sets_the_share() {
    // On Pigou's network, one more controlled trip saves 1 - 2 * share.
    let shares =
        |price| on("pigou", &["control.share=0.8", price]).column("days", "controlled_share");
    assert_all_near(&shares("control.price=0.4"), &[0.3; 100], 0.01);
    assert_eq!(shares("control.price=1000"), [0.0; 100]);

    let (desk, scenario) = grid_desk("");
    let priced = desk.run(&scenario, &["control.share=0.6", "control.price=2"]);
    assert!((0.01..0.59).contains(&priced.figure("control.mean_share")));
    for share in (0..=12).map(|twentieths| f64::from(twentieths) / 20.0) {
        let constant = desk
            .run(&scenario, &[&format!("control.share={share}")])
            .figure("control.mean_total_cost");
        assert!(
            priced.figure("control.mean_priced_cost") <= constant + 2.0 * share * 460.0,
            "{share}"
        );
    }
}

#[test]
fn no_controlled_trip_passes_the_detour_limit() {
    let (desk, scenario) =
        grid_desk("days = 30\ncontrol.share = 0.5\npopulation = [{ noise = 0.1 }]");
    assert!(desk.run(&scenario, &[]).figure("control.detour.worst") > 1.15);
    for policy in ["scale", "llf", "greedy", "optimal", "mpc", "stackelberg"] {
        for limit in [1.0, 1.05] {
            let outcome = desk.run(
                &scenario,
                &[&format!("control.policy={policy}"), &format!("control.max_detour={limit}")],
            );
            assert!(
                outcome.column("days", "worst_detour").iter().all(|&worst| worst <= 1.01 * limit),
                "{policy}"
            );

            let game = wardrop::scenario::Scenario::read(scenario.as_ref(), &[])
                .unwrap()
                .load()
                .unwrap()
                .game;
            let costs = outcome.column("links", "cost");
            let ends = |table| {
                outcome.cells(table, "origin").into_iter().zip(outcome.cells(table, "destination"))
            };
            let least: std::collections::BTreeMap<_, _> =
                ends("pairs").zip(crate::oracle::least_costs(&game, &costs)).collect();
            let (mut weighted, flows) = (0.0, outcome.column("routes", "controlled_flow"));
            for ((links, pair), flow) in outcome.routes().iter().zip(ends("routes")).zip(flows) {
                let detour = links.iter().map(|&link| costs[link]).sum::<f64>() / least[&pair];
                assert!(flow == 0.0 || detour <= 1.01 * limit, "{policy}: {detour}");
                weighted += flow * detour;
            }
            assert_near(outcome.figure("control.detour.mean"), weighted / 230.0, 1e-6);
        }
    }
}

#[test]
fn gains_and_losses_are_told_by_class() {
    let outcome = on("pigou", &["control.share=0.5", "control.policy=llf", "days=3000"]);
    let figures = [
        "selfish.mean_cost_after",
        "selfish.share_gaining",
        "controlled.mean_cost_after",
        "controlled.share_gaining",
        "detour.p95",
    ];
    assert_all_near(
        &figures.map(|key| outcome.figure(&format!("control.{key}"))),
        &[0.5, 1.0, 1.0, 0.0, 2.0],
        1e-6,
    );
}

#[test]
fn first_best_tolls_lead_learners_to_the_optimum() {
    let outcome = on("braess", &["control.policy=tolls", "days=3000"]);
    assert_all_near(&outcome.column("links", "marginal_toll"), &[0.5, 0.0, 0.0, 0.5, 0.0], 1e-9);
    assert_near(outcome.figure("learning.final_total_cost"), 1.5, 1e-3);
}

#[test]
fn a_saved_plan_replays_and_a_wrong_planner_makes_the_same_one() {
    let (desk, scenario) = grid_desk("days = 40");
    let planned = desk.run(&scenario, &["control.share=0.3", "control.recruit=optimal"]);
    let plan = format!("control.plan={}", planned.path("plan.json"));
    assert_all_near(
        &desk.run(&scenario, &[&plan]).column("days", "total_cost"),
        &planned.column("days", "total_cost"),
        1e-7,
    );

    let faster = "population.rate.scale=4";
    let wrong = desk.run(
        &scenario,
        &["control.share=0.3", "control.recruit=optimal", "control.assumed_rate.scale=2", faster],
    );
    assert_all_near(&desk.run(&scenario, &[&plan, faster]).closed(), &wrong.closed(), 1e-6);
    assert_eq!(
        desk.run(&scenario, &[&plan, "days=60", "demand.scale=1.2"])
            .column("days", "controlled_share")
            .len(),
        60
    );

    desk.refuse(
        &["run", &shipped("scenarios/pigou.toml"), "--set", &plan],
        &["plan.json: the plan does not fit", "24 links"],
    );
    desk.write("grid.toml", crate::common::small_grid().replacen("to = 1,", "to = 4,", 1));
    desk.refuse(&["run", &scenario, "--set", &plan], &["0 -> 1 in place of link 1 (0 -> 4)"]);
}

#[test]
fn a_plan_from_a_sample_of_the_pairs_does_as_well_and_replays() {
    let desk = Desk::new();
    let scenario = desk.scenario(
        &shipped("networks/city_net.tntp"),
        "days = 20\ncontrol = { share = 0.2, iterations = 30 }\n\
         [[event]]\nfrom_day = 12\ndemand = 0.9\norigins = [1, 2, 3]",
    );
    let (whole, sampled) =
        (desk.run(&scenario, &[]), desk.run(&scenario, &["control.sample=1500"]));
    assert_ne!(sampled.closed()[0], whole.closed()[0]);
    assert_near(sampled.figure("control.gap_closed"), whole.figure("control.gap_closed"), 0.01);
    let replayed = desk.run(&scenario, &[&format!("control.plan={}", sampled.path("plan.json"))]);
    assert_all_near(&replayed.closed(), &sampled.closed(), 1e-6);
}

#[test]
fn a_plan_whose_routes_are_no_paths_is_refused() {
    let (desk, stored) = (Desk::new(), |name| shipped(&format!("tests/stored/format_1/{name}")));
    let sound = std::fs::read_to_string(stored("plan.json")).unwrap();
    let doubling: String = (6..70).map(|piece| format!(",[{piece},{piece}]")).collect();
    for (old, new, cause) in [
        ("[[1,5]]", "[[1,6]]", "no link or earlier piece 6"),
        ("[[1,5]]", &format!("[[1,5]{doubling}]")[..], "again and again"),
        ("[6,4]", "[0]", "no link or earlier piece 0"),
        ("[6,4]", "[6]", "for home -> work, a route has other ends"),
        ("[6,4]", "[6,2]", "a route cannot go from"),
        ("[6,4]", "[]", "a route has no links"),
    ] {
        let plan = format!("control.plan={}", desk.write("plan.json", sound.replace(old, new)));
        desk.refuse(&["run", &stored("scenario.toml"), "--set", &plan], &["plan.json", cause]);
    }
}
