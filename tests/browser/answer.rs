//! What the terminal and the top of the report claim, mostly on Pigou's two roads.
//!
//! There, with a share s routed as at the optimum, a trip settles at a cost of 1 - s/2 + s²/4.

use crate::common::{Desk, Outcome, shipped};

/// Runs Pigou's network, with the minute as its unit of time.
fn pigou(settings: &[&str]) -> Outcome {
    let desk = Desk::new();
    let rest = "network.time_unit = \"minute\"\ndays = 30\n[control]\npolicy = \"scale\"";
    desk.run(&desk.scenario(&shipped("networks/pigou.toml"), rest), settings)
}

/// The words of the report's answer.
fn answer(outcome: &Outcome) -> String {
    let page = outcome.text("report.html");
    let header = page.split_once("<header").unwrap().1.split_once("</header>").unwrap().0;
    header.replace("<b>", "").replace("</b>", "")
}

#[track_caller]
fn assert_both_say(outcome: &Outcome, sentences: &[&str]) {
    for (sentence, text) in
        sentences.iter().flat_map(|one| [(one, answer(outcome)), (one, outcome.stdout.clone())])
    {
        assert!(text.contains(sentence), "{sentence:?} is not in: {text}");
    }
}

#[test]
fn the_settled_saving_leads_with_the_share_that_earned_it() {
    // 0.09 minutes.
    let lasting = "Routing 20% of trips saves 5.4 seconds a trip, or 0.0015 vehicle-hours a day, once drivers settle";
    assert_both_say(&pigou(&["control.share=0.2"]), &[lasting, "of routed trips and"]);
    let ramp = pigou(&["control.schedule=[[1,0],[30,0.2]]"]);
    assert_both_say(&ramp, &[lasting, "20% on the last day, and 10% on average"]);
    let partial = pigou(&["control.share=0.4", "control.compliance=0.5"]);
    assert_both_say(
        &partial,
        &["Routing 40% of trips saves 5.4 seconds", "Only 50% of the routed", "20% of all trips"],
    );
    let least = pigou(&["control.share=0.1", "control.policy=min-share"]);
    assert_both_say(&least, &["Routing 50% of trips saves 15 seconds", "the least share"]);
    assert_both_say(&pigou(&["control.policy=tolls"]), &["Tolling every link saves 15 seconds"]);
    let event = pigou(&["control.share=0.2", "event=[{from_day=10,demand=2.0}]"]);
    assert_both_say(&event, &["Events change the roads or the trips on day 10"]);
}

#[test]
fn no_control_recovers_nothing_and_one_draw_is_called_so() {
    let idle = pigou(&["control.policy=none", "population.noise=0.3"]);
    assert_both_say(&idle, &["nothing is saved", "one random draw"]);
    assert!(!answer(&idle).contains("recovers") && !idle.stdout.contains("avoidable"));
    let replicated = pigou(&["population.noise=0.3", "replications=3"]);
    assert!(
        answer(&replicated).contains("95% interval") && !answer(&replicated).contains("one random")
    );
    assert!(!answer(&pigou(&[])).contains("one random"));
}

#[test]
fn a_saving_is_claimed_only_if_its_interval_supports_it() {
    let mut record = wardrop::study::run(
        &wardrop::scenario::Scenario::read(shipped("scenarios/pigou.toml").as_ref(), &[]).unwrap(),
        &wardrop::progress::Silent,
    )
    .unwrap();
    for (saving, claim, recovers) in [
        ([0.1, 0.2, 0.3], "saves 0.2 units a trip", true),
        ([-0.6, 0.1365, 0.88], "has no effect that can be told from chance", false),
        ([-0.3, -0.2, -0.1], "makes travel worse by 0.2 units a trip", false),
        ([0.0; 3], "changes nothing", false),
    ] {
        let [low, mean, high] = saving;
        let interval = wardrop::study::summary::Interval { mean, low: Some(low), high: Some(high) };
        record.summary.control.as_mut().unwrap().cost_saved_settled = Some(interval);
        let text = wardrop::report::overview(&record);
        let row = text.lines().find(|line| line.starts_with("once settled")).unwrap();
        assert!(text.contains(claim) && row.ends_with('%') == recovers, "{text}");
    }
}
