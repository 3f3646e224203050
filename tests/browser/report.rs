//! Each kind of report, as its reader sees it.

use std::path::Path;

use serde_json::json;

use crate::MARKUP;
use crate::browser::Browser;
use crate::common::{Desk, Outcome, assert_near, grid_desk, shipped};

const CONTROL: &str = "days = 20\n[control]\nshare = 0.3\npolicy = \"greedy\"";

fn address(outcome: &Outcome) -> String {
    format!("file://{}", outcome.path("report.html"))
}

/// Opens a report, and checks its charts, its console, its requests and every marked figure.
/// `seconds` is the network's unit of time, if it has one.
#[track_caller]
fn read(outcome: &Outcome, charts: &[&str], seconds: Option<f64>) -> Browser {
    let browser = Browser::chromium();
    browser.open(&address(outcome));
    assert_eq!(
        browser.eval("all('figure:has(.plot svg)').map(figure => figure.id)"),
        json!(charts)
    );
    let figures = browser.eval("all('[data-figure]').map(n => [n.dataset.figure, n.innerText])");
    let figures: Vec<(String, String)> = serde_json::from_value(figures).unwrap();
    assert!(!figures.is_empty() || charts == ["rates"]);
    for (key, text) in figures {
        let value = outcome.figure(&key);
        let expected = match seconds {
            _ if key == "price_of_anarchy" || key.contains("detour") => 100.0 * (value - 1.0),
            _ if text.ends_with("minutes") => value / 60.0,
            _ if text.ends_with('%') => 100.0 * value,
            Some(seconds) if key.ends_with("total_cost") => value * seconds / 3600.0,
            Some(seconds) if key.contains("mean_cost") => value * seconds / 60.0,
            _ => value,
        };
        let digits = text.split([' ', '%']).next().unwrap().replace(',', "").replace('−', "-");
        let rounding = if text.ends_with('%') {
            0.0501
        } else if digits.contains('e') {
            0.05 * expected.abs()
        } else {
            5.01e-4 * expected.abs()
        };
        assert_near(digits.parse().expect(&key), expected, rounding);
    }
    browser.assert_clean(&address(outcome));
    browser
}

/// Checks that there are these layers, and that each draws a picture of its own.
#[track_caller]
fn assert_layers(browser: &Browser, layers: &[&str]) {
    assert_eq!(browser.eval("all('#map-controls button').map(n => n.id.slice(6))"), json!(layers));
    let mut pictures = Vec::new();
    for layer in layers {
        browser.click(&format!("#layer-{layer}"));
        let picture = browser.picture();
        assert!(!pictures.contains(&picture), "{layer}");
        pictures.push(picture);
    }
    browser.click(&format!("#layer-{}", layers[0]));
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn a_controlled_run_has_its_answer_layers_slider_and_charts() {
    let (desk, scenario) = grid_desk(CONTROL);
    let outcome = desk.run(&scenario, &["network.time_unit=\"0.01 hour\""]);
    let charts = ["cost", "gap", "changes", "detours", "shares", "losses"];
    let browser = read(&outcome, &charts, Some(36.0));
    assert!(browser.text("#answer").contains("vehicle-hours"));
    assert!(browser.text("#map-note").contains("layout is computed"));
    assert_layers(&browser, &["load", "flow", "change", "controlled", "recruits"]);

    browser.click("#layer-change");
    let last = browser.picture();
    assert_eq!(browser.text(".slider output"), "Day 20");
    browser.slide("#moment", 0.0);
    assert_eq!(browser.text(".slider output"), "Day 1");
    let first = browser.picture();
    assert!(first != last);
    browser.click("#zoom-in");
    let zoomed = browser.picture();
    browser.point([0, 0], Some([80, 40]));
    assert!(first != zoomed && zoomed != browser.picture());
    browser.click("#zoom-fit");
    assert!(first == browser.picture());

    // The bars of those who lose add up to the summary's share.
    let losing = browser.eval(
        "d3.sum(all('#changes [aria-label^=\"Routed trips, lose\"]'), bar => parseFloat(bar.ariaLabel.split(': ')[1]))",
    );
    assert_near(
        losing.as_f64().unwrap(),
        100.0 * outcome.figure("control.controlled.share_losing"),
        0.21,
    );

    browser.click("#cost .save");
    let saved = browser.download("cost-by-day.svg");
    let parsed = format!("new DOMParser().parseFromString({}, 'image/svg+xml')", json!(saved));
    assert_eq!(browser.eval(&format!("{parsed}.documentElement.tagName")), "svg");
    assert!(saved.contains("Without control") && saved.contains("<path"));
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn replications_have_bands_and_the_page_fits_a_dark_phone() {
    let (desk, scenario) = grid_desk("replications = 3\n[[population]]\nnoise = 0.2");
    let charts = ["cost", "gap", "shares", "losses", "regret"];
    let browser = read(&desk.run(&scenario, &[]), &charts, None);
    assert!(browser.text("#gap .legend").contains("theory's slope, −0.5"));
    assert_eq!(browser.eval("all('#regret [aria-label=area]').length"), 1);

    let light = browser.picture();
    let dark = json!([{ "name": "prefers-color-scheme", "value": "dark" }]);
    browser.emulate("setEmulatedMedia", json!({ "features": dark }));
    browser.wait_for(&format!("all('#map canvas')[0].toDataURL() != {light}"));
    let phone = json!({ "width": 360, "height": 700, "deviceScaleFactor": 2, "mobile": true });
    browser.emulate("setDeviceMetricsOverride", phone);
    browser.wait_for("all('#cost .plot svg')[0].getAttribute('width') == 320");
    assert_eq!(browser.eval("document.documentElement.scrollWidth"), 360);
    browser.emulate("setEmulatedMedia", json!({ "media": "print", "features": dark }));
    assert_eq!(
        browser.eval("getComputedStyle(document.body).backgroundColor"),
        "rgb(255, 255, 255)"
    );
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn a_sweep_has_a_curve_for_each_policy() {
    let (desk, scenario) = grid_desk(CONTROL);
    let varied = ["--vary", "control.policy=llf,scale", "--vary", "control.share=0.2,0.6"];
    let outcome = desk.succeed(&[&["sweep", &scenario], &varied[..]].concat());
    let browser = read(&outcome, &["benefit", "settled", "mean-cost", "cost"], None);
    assert_eq!(browser.texts("#benefit .legend span"), ["llf", "scale"]);
    let shown = browser.texts("#listing td:nth-child(3)");
    assert_eq!(shown.len(), 4);
    for (text, closed) in shown.iter().zip(outcome.column("sweep", "gap_closed")) {
        let shown = text.trim_end_matches('%').replace('−', "-").parse().unwrap();
        assert_near(shown, 100.0 * closed, 0.0501);
    }
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn a_day_of_vehicles_has_queues_and_a_slider_over_time() {
    let desk = Desk::new();
    let trips =
        desk.write("trips.csv", "depart_s,vehicles,origin,destination\n0,900,suburb,centre\n");
    let outcome =
        desk.succeed(&["simulate", &shipped("networks/bottleneck.toml"), "--trips", &trips]);
    let browser = read(&outcome, &["queues", "movements"], Some(60.0));
    assert_layers(&browser, &["load", "flow", "queue"]);
    browser.slide("#moment", 0.0);
    let (first, picture) = (browser.text(".slider output"), browser.picture());
    browser.slide("#moment", 2.0);
    assert_eq!([first, browser.text(".slider output")], ["00:00", "00:10"]);
    assert!(picture != browser.picture());
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn a_run_on_vehicles_slides_over_days_too() {
    let outcome = Desk::new()
        .run(&shipped("scenarios/vehicles/bottleneck.toml"), &["days=8", "replications=3"]);
    let browser = read(
        &outcome,
        &["queues", "movements", "cost", "gap", "changes", "detours", "shares", "losses"],
        Some(60.0),
    );
    assert!(browser.text("#answer").contains("with 95% confidence"));
    assert!(browser.text("#answer").contains("The worst detour is"));
    assert!(browser.text("#cost").contains("Means of 3 replications"));
    assert_layers(&browser, &["load", "flow", "queue", "change", "controlled", "recruits"]);
    browser.click("#layer-change");
    browser.slide("#moment", 2.0);
    assert_eq!(browser.text(".slider output"), "Day 3");
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn players_have_their_potential_over_time() {
    let outcome = Desk::new().run(&shipped("scenarios/players/controlled.toml"), &[]);
    let browser = read(&outcome, &["potential"], None);
    assert_eq!(browser.texts("#potential .legend span"), ["Potential", "Best possible"]);
    assert!(browser.text("#answer").contains("The players reconsider"));
    assert_layers(&browser, &["flow", "optimum", "controlled"]);
    let unrouted = Desk::new().run(&shipped("scenarios/players/rush_hour.toml"), &[]);
    assert_eq!(
        read(&unrouted, &["potential"], None).text("h1"),
        "200 players choose their own routes"
    );
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn a_fit_shows_its_rates() {
    let desk = Desk::new();
    let run = desk.run(&shipped("scenarios/learning/observed.toml"), &[]);
    let browser = read(&desk.succeed(&["fit", &run.path("observations.csv")]), &["rates"], None);
    assert_eq!(browser.texts("#listing td")[1..3], ["1.5", "0.4"]);
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn a_street_name_is_text_and_made_up_inputs_are_stated_at_the_top() {
    let (desk, name) = (Desk::new(), MARKUP.replace('<', "&lt;").replace('>', "&gt;"));
    let street = desk.write(
        "street.osm",
        format!(
            r#"<osm version="0.6"><node id="1" lat="47" lon="9"/><node id="2" lat="47" lon="9.02"/>
            <way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/>
            <tag k="name" v="{name}"/></way></osm>"#
        ),
    );
    let outcome = desk.succeed(&["equilibrium", &street, "--synthetic-trips", "900"]);
    let browser = read(&outcome, &[], Some(60.0));
    let caveats = browser.text("#answer .caveats");
    assert!(caveats.contains("demand is synthetic") && caveats.contains("Capacities are defaults"));
    let tips = [5, -5].map(|side| {
        browser.point([0, side], None);
        browser.text("#tip")
    });
    assert!(tips[0].contains("1 → 2") && tips[1].contains("2 → 1"), "{tips:?}");
    assert!(tips[0].contains(MARKUP));
    assert_eq!(browser.eval("all('img').length"), 0);
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn a_large_network_without_coordinates_gets_a_note() {
    let desk = Desk::new();
    let link = |node| format!("{{ from = {node}, to = {}, delay = \"1 + x\" }},", node + 1);
    let links: String = (0..600).map(link).collect();
    let chain = format!("links = [{links}]\ntrips = [{{ from = 0, to = 600, flow = 2 }}]");
    let browser =
        read(&desk.succeed(&["equilibrium", &desk.write("chain.toml", chain)]), &[], None);
    assert!(browser.text("#map-note").contains("601 nodes are too many"));
    assert!(browser.texts("#map").is_empty());
}

#[test_with::env(WARDROP_CHROMEDRIVER, WARDROP_DATA)]
#[test]
fn forty_thousand_links_fit_in_ten_megabytes() {
    let desk = Desk::new();
    // Few origins keep the run short; their trips still spread over the whole region.
    let pairs = (1..=4).flat_map(|origin| (5..=1500).step_by(5).map(move |to| (origin * 301, to)));
    let trips: String = pairs.map(|(origin, to)| format!("{origin},{to},100\n")).collect();
    desk.write("trips.csv", format!("origin,destination,trips\n{trips}"));
    let control = "days = 12\nequilibrium.gap = 1e-2\ndemand.path = \"trips.csv\"\n\
                   [control]\nshare = 0.2\npolicy = \"scale\"";
    let outcome = desk.run(&desk.scenario(&crate::common::tntp("Philadelphia"), control), &[]);
    assert!(outcome.figure("network.links") >= 40_000.0);
    assert!(outcome.text("report.html").len() < 10_000_000);
    let browser = Browser::chromium();
    browser.open(&address(&outcome));
    assert_layers(&browser, &["load", "flow", "change", "controlled", "recruits"]);
    browser.assert_clean(&address(&outcome));
}

#[test]
fn an_unreached_gap_is_stated_without_scripts() {
    let (desk, _) = grid_desk("");
    let outcome =
        desk.attempt(&["equilibrium", "grid.toml", "--gap", "1e-15", "--max-rounds", "1"]);
    assert_eq!(outcome.code, Some(3));
    let page = outcome.text("report.html");
    assert!(page.split_once("</header>").unwrap().0.contains("was not reached"));
}

#[test]
fn markup_in_the_scenario_is_escaped() {
    let desk = Desk::new();
    let network = desk.write(&format!("{MARKUP}.toml"), crate::common::small_grid());
    let page = desk.run(&desk.scenario(&network, "days = 2"), &[]).text("report.html");
    assert!(page.contains("&lt;img src=x") && !page.contains("<img src=x"));
}

#[test]
fn the_report_can_be_switched_off_and_changes_no_result() {
    let (desk, scenario) = grid_desk(&format!("{CONTROL}\n[[population]]\nnoise = 0.2"));
    let has_report = |outcome: &Outcome| Path::new(&outcome.path("report.html")).exists();
    let with = desk.run(&scenario, &[]);
    assert!(has_report(&with));
    for switch in [&["--no-report"][..], &["--set", "output.report=false"]] {
        let without = desk.succeed(&[&["run", &scenario], switch].concat());
        assert!(!has_report(&without) && without.tables() == with.tables());
        assert!(!has_report(
            &desk.succeed(&[&["sweep", &scenario, "--vary", "seed=1,2"], switch].concat())
        ));
    }
}

#[test]
fn a_foreign_report_is_never_overwritten() {
    let (desk, _) = grid_desk("");
    let foreign = desk.write("out/report.html", "mine");
    assert_eq!(desk.attempt_in("out", &["equilibrium", "grid.toml"]).code, Some(1));
    assert_eq!(desk.attempt_in("out", &["equilibrium", "grid.toml", "--no-report"]).code, Some(0));
    assert_eq!(std::fs::read_to_string(foreign).unwrap(), "mine");
}
