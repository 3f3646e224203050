//! Each kind of report, as its reader sees it.

use std::path::Path;

use serde_json::json;

use crate::MARKUP;
use crate::browser::{Browser, in_both_browsers};
use crate::common::{Desk, Outcome, assert_all_near, assert_near, grid_desk, shipped};

in_both_browsers!(
    a_controlled_run_has_its_layers_slider_and_charts,
    a_cycle_is_drawn_as_it_is,
    a_sweep_draws_each_policy_at_the_share_that_it_used,
    a_day_of_vehicles_opens_on_its_jam,
    a_run_on_vehicles_slides_over_days_too,
    players_are_mapped_by_their_means,
    a_fit_shows_its_rates,
    a_calibration_opens_on_its_held_out_counts,
    a_comparison_opens_on_the_change,
    a_street_is_found_by_name_and_stays_text,
    a_large_network_without_coordinates_gets_a_note,
);

const CONTROL: &str = "days = 20\n[control]\nshare = 0.3\npolicy = \"greedy\"";

fn address(outcome: &Outcome) -> String {
    format!("file://{}", outcome.path("report.html"))
}

/// Opens a report, and checks its charts, its console, its requests and its headline.
#[track_caller]
fn read(browser: &Browser, outcome: &Outcome, charts: &[&str]) {
    browser.open(&address(outcome));
    assert_eq!(
        browser.eval("all('figure:has(.plot svg)').map(figure => figure.id)"),
        json!(charts)
    );
    assert!(outcome.stdout.contains(&browser.text("h1")));
    browser.assert_clean(&address(outcome));
}

fn pick(browser: &Browser, selector: &str, value: &str) {
    browser.eval(&format!("Object.assign(all({selector:?}).at(-1), {{ value: {value:?} }}).dispatchEvent(new Event('change'))"));
}

/// Where a chart's marks lie in its own units, from an expression that lists their pixels.
fn plotted(browser: &Browser, chart: &str, axis: &str, pixels: &str) -> Vec<f64> {
    let values = format!(
        "({pixels}).map(pixel => all('#{chart} .plot > svg')[0].scale('{axis}').invert(+pixel))"
    );
    serde_json::from_value(browser.eval(&values)).unwrap()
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

fn a_calibration_opens_on_its_held_out_counts(browser: &Browser) {
    let (desk, scenario) = grid_desk("counts.path = 'counts.csv'");
    desk.write("counts.csv", "link_id,count\n1,150\n2,90\n7,400\n14,60\n");
    let outcome = desk.succeed(&["calibrate", &scenario]);
    read(browser, &outcome, &["counts"]);
    let heights = "all('#counts [aria-label=dot] circle').map(dot => dot.getAttribute('cy'))";
    for (choice, column) in [("Held out", "held_out_flow"), ("Prior", "prior_flow")] {
        pick(browser, "#counts select", choice);
        assert_all_near(
            &plotted(browser, "counts", "y", heights),
            &outcome.column("validation", column),
            0.01,
        );
    }
    assert!(browser.text("#map-legend").contains("Held-out counts"));
}

fn a_comparison_opens_on_the_change(browser: &Browser) {
    let (desk, scenario) = grid_desk("[[edit]]\nlinks = [1]\nclose = true");
    let [a, b] =
        [desk.path("grid.toml"), scenario].map(|input| desk.succeed(&["equilibrium", &input]));
    read(browser, &desk.succeed(&["compare", &a.path(""), &b.path("")]), &[]);
    assert_layers(browser, &["difference", "load", "flow"]);
}

fn a_controlled_run_has_its_layers_slider_and_charts(browser: &Browser) {
    let (desk, scenario) = grid_desk(&format!(
        "{CONTROL}\n[[event]]\nfrom_day = 5\nto_day = 8\nlinks = [1]\nclose = true"
    ));
    let outcome = desk.run(&scenario, &["network.time_unit=\"0.01 hour\""]);
    read(browser, &outcome, &["cost", "gap", "changes", "detours", "shares", "losses"]);
    assert_eq!(browser.texts("#gap .legend span"), ["Relative gap of the uncontrolled drivers"]);
    let lost = (0..24).map(|link| {
        let [flow, cost, free] =
            ["flow", "cost", "free_flow_time"].map(|name| outcome.column("links", name)[link]);
        flow * (cost - free) / 100.0
    });
    let worst: f64 = browser.texts("#worst td:last-child")[0].parse().unwrap();
    assert_near(worst / lost.fold(0.0, f64::max), 1.0, 1e-3);
    assert!(browser.text("#answer").contains("vehicle-hours"));
    assert!(browser.text("#map-note").contains("layout is computed"));
    assert_layers(browser, &["load", "flow", "change", "controlled", "recruits"]);

    browser.click("#layer-change");
    let last = browser.picture();
    assert_eq!(browser.text(".slider output"), "Day 20");
    browser.slide("#moment", 4.0);
    assert!(browser.text("#map-legend").contains("closed"));
    browser.slide("#moment", 0.0);
    assert!(
        browser.text(".slider output") == "Day 1"
            && !browser.text("#map-legend").contains("closed")
    );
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

    let pair = browser.eval("all('#shares select')[0].value");
    browser.hover("#shares .plot > svg");
    browser.wait_for("all('#shares [aria-label=tip] text').length");
    browser.eval("all('#shares .save')[0].click()");
    let saved = browser.download("route-shares.svg");
    let parsed = format!("new DOMParser().parseFromString({}, 'image/svg+xml')", json!(saved));
    assert_eq!(browser.eval(&format!("{parsed}.documentElement.tagName")), "svg");
    assert!(
        saved.contains(pair.as_str().unwrap())
            && saved.contains("Route 1, via")
            && !saved.contains("Day: ")
    );
    browser.click("#shares .action");
    let legend = browser.text("#map-legend");
    assert!(
        browser
            .texts("#shares .legend span")
            .iter()
            .filter(|key| key.contains("Route"))
            .all(|route| legend.contains(route))
    );
}

fn a_cycle_is_drawn_as_it_is(browser: &Browser) {
    let outcome = Desk::new().run(&shipped("scenarios/learning/oscillation.toml"), &[]);
    read(browser, &outcome, &["cost", "gap", "shares", "losses", "regret"]);
    assert!(browser.text("#gap .legend").contains("Gap of the mean flows so far"));
    let heights = |chart, mark| {
        let path = format!("all('#{chart} {mark} path')[0].getAttribute('d')");
        plotted(browser, chart, "y", &format!("{path}.match(/,[\\d.]+/g).map(y => y.slice(1))"))
    };
    let costs = outcome.column("days", "total_cost");
    assert_all_near(&heights("cost", "[aria-label=line]"), &costs[1950..], 1e-4);
    let shares = heights("shares", "[aria-label=line]");
    assert_all_near(&shares[4..], &shares[..46], 1e-4);
    assert!((shares[1] - shares[0]).abs() > 0.1);

    // Over all the days the outline runs along the cycle's least and most, with no slower swing.
    pick(browser, "#cost select", "All days");
    assert!(browser.text("#cost .legend").contains("the range of its swings"));
    let ends = [f64::min, f64::max].map(|end| costs[1996..].iter().copied().reduce(end).unwrap());
    let outline = heights("cost", ".range");
    let is_off = |cost: &&f64| ends.iter().all(|end| (*cost - end).abs() > 1e-3);
    assert!(outline.len() > 100 && outline.iter().filter(is_off).count() <= 12);
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn replications_have_bands_and_the_page_fits_a_dark_phone() {
    let (desk, scenario) = grid_desk("replications = 3\n[[population]]\nnoise = 0.2");
    let charts = ["cost", "gap", "shares", "losses", "regret"];
    let browser = Browser::chromium();
    read(&browser, &desk.run(&scenario, &[]), &charts);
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

fn a_sweep_draws_each_policy_at_the_share_that_it_used(browser: &Browser) {
    let (desk, pigou) = (Desk::new(), shipped("scenarios/pigou.toml"));
    let noisy =
        ["sweep", &pigou, "--set=population.noise=0.2", "--set=replications=3", "--set=days=20"];
    let varied = ["--vary=control.policy=scale,min-share,tolls", "--vary=control.share=0.1,0.2"];
    let outcome = desk.succeed(&[&noisy[..], &varied].concat());
    read(browser, &outcome, &["settled", "benefit", "gap", "mean-cost", "cost"]);
    assert_eq!(
        browser.texts("#settled .legend span"),
        ["scale", "min-share", "tolls, which routes no trips"]
    );
    let dots = "all('#settled [aria-label=dot] circle').map(n => n.getAttribute('cx'))";
    assert_all_near(&plotted(browser, "settled", "x", dots), &[0.1, 0.2, 0.5, 0.5], 1e-4);
    assert_eq!(
        browser.texts("#cost .legend span")[2..5],
        ["Run 3: min-share at 50%", "Run 4: min-share at 50%", "Run 5: tolls"]
    );
    pick(browser, "#benefit select", "From the equilibrium (0%) to the optimum (100%)");
    let tops = "all('#benefit [aria-label=rule] line').map(n => n.getAttribute('y2'))";
    assert_all_near(
        &plotted(browser, "benefit", "y", tops),
        &outcome.column("sweep", "gap_closed_high")[..4],
        1e-4,
    );

    let (desk, scenario) = grid_desk("days = 20");
    let rules = desk.succeed(&["sweep", &scenario, "--vary=population.rule=hedge,euclidean"]);
    read(browser, &rules, &["gap", "mean-cost", "cost"]);
    assert_eq!(browser.texts("#gap .legend span"), ["Run 1: hedge", "Run 2: euclidean"]);
}

fn a_day_of_vehicles_opens_on_its_jam(browser: &Browser) {
    let desk = Desk::new();
    let trips =
        desk.write("trips.csv", "depart_s,vehicles,origin,destination\n25200,900,suburb,centre\n");
    let network = shipped("networks/bottleneck.toml");
    let outcome =
        desk.succeed(&["simulate", &network, "--trips", &trips, "--incident", "2,25200,25500,0"]);
    read(browser, &outcome, &["queues", "movements"]);
    assert_eq!(browser.eval("all('#queues .plot > svg')[0].scale('x').domain[0]"), 24900);
    assert!(browser.text("#queues .legend").contains("An incident"));
    assert_layers(browser, &["delay", "load", "flow", "queue"]);
    browser.slide("#moment", 0.0);
    let (legend, picture) = (browser.text("#map-legend"), browser.picture());
    assert!(legend.contains("closed") && legend.contains("waiting to set out"), "{legend}");

    // The tip follows the slider, though the pointer stays where it is.
    browser.eval("all('#worst button').find(n => n.innerText.startsWith('Link 1')).click()");
    browser.point([-20, 8], None);
    assert!(browser.text("#tip").contains("07:00 to 07:05"));
    browser.slide("#moment", 2.0);
    assert!(browser.text("#tip").contains("07:10 to 07:15") && picture != browser.picture());
    assert!(browser.text("#map-legend").contains("an incident at another time"));
    browser.click("#save-map");
    assert!(
        browser.download("seconds-lost-by-a-vehicle-that-enters.svg").contains("07:10 to 07:15")
    );
}

fn a_run_on_vehicles_slides_over_days_too(browser: &Browser) {
    let outcome = Desk::new()
        .run(&shipped("scenarios/vehicles/bottleneck.toml"), &["days=8", "replications=3"]);
    read(
        browser,
        &outcome,
        &["cost", "gap", "queues", "movements", "changes", "detours", "shares", "losses"],
    );
    assert!(browser.text("#cost").contains("Means of 3 replications"));
    assert!(browser.text("#queues .legend").contains("without control"));
    assert_layers(browser, &["delay", "load", "flow", "queue", "change", "controlled", "recruits"]);
    browser.click("#layer-change");
    browser.slide("#moment", 2.0);
    assert_eq!(browser.text(".slider output"), "Day 3");
}

fn players_are_mapped_by_their_means(browser: &Browser) {
    let outcome = Desk::new().run(&shipped("scenarios/players/controlled.toml"), &[]);
    read(browser, &outcome, &["potential"]);
    assert_eq!(browser.texts("#potential .legend span"), ["Potential", "Best possible"]);
    assert_layers(browser, &["flow", "optimum", "controlled"]);
    let restless = Desk::new().run(&shipped("scenarios/players/rush_hour.toml"), &[]);
    read(browser, &restless, &["potential"]);
    assert_eq!(browser.text("h1"), "200 players choose their own routes");
    let first =
        "all('#worst tr').find(n => n.innerText.startsWith('Link 1:')).children[1].innerText";
    let shown = browser.eval(&format!("parseFloat({first})")).as_f64().unwrap();
    assert_near(shown / restless.column("links", "mean_flow")[0], 1.0, 1e-3);
}

fn a_fit_shows_its_rates(browser: &Browser) {
    let desk = Desk::new();
    let run = desk.run(&shipped("scenarios/learning/observed.toml"), &[]);
    read(browser, &desk.succeed(&["fit", &run.path("observations.csv")]), &["rates"]);
    assert_eq!(browser.texts("#listing td")[1..3], ["1.5", "0.4"]);
}

fn a_street_is_found_by_name_and_stays_text(browser: &Browser) {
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
    read(browser, &outcome, &[]);
    let caveats = browser.text("#answer .caveats");
    assert!(caveats.contains("demand is synthetic") && caveats.contains("Capacities are defaults"));
    let tips = [5, -5].map(|side| {
        browser.point([0, side], None);
        browser.text("#tip")
    });
    assert!(tips[0].contains("1 → 2") && tips[1].contains("2 → 1"), "{tips:?}");
    assert!(tips[0].contains(MARKUP));
    let whole = browser.picture();
    browser.type_in("#search", "ÖNERROR");
    assert!(browser.text("#worst").contains("2 found") && browser.picture() != whole);
    browser.type_in("#search", "s");
    assert!(browser.text("#worst").contains("0 found"));
    browser.click("#save-map");
    assert!(
        browser
            .download("volume-over-capacity-width-shows-volume.svg")
            .contains("demand is synthetic")
    );
    browser.assert_clean(&address(&outcome));
}

fn a_large_network_without_coordinates_gets_a_note(browser: &Browser) {
    let desk = Desk::new();
    let link = |node| format!("{{ from = {node}, to = {}, delay = \"1 + x\" }},", node + 1);
    let links: String = (0..600).map(link).collect();
    let chain = format!("links = [{links}]\ntrips = [{{ from = 0, to = 600, flow = 2 }}]");
    read(browser, &desk.succeed(&["equilibrium", &desk.write("chain.toml", chain)]), &[]);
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
