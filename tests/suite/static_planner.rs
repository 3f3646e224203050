//! The planners against the simple policies on random networks, and the cases that once beat them.

use std::sync::Arc;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rayon::prelude::*;
use wardrop::control::{Control, Controller, PolicyName, Recruit, plan};
use wardrop::cost::CostFactors;
use wardrop::delay::{Bpr, Delay};
use wardrop::demand::DemandBuilder;
use wardrop::equilibrium::Target;
use wardrop::game::{Game, Unreachable};
use wardrop::learning::{Bandit, Effect, Event, Population, Simulation, Start, Timeline, World};
use wardrop::network::{Link, LinkId, Network};
use wardrop::progress::Silent;
use wardrop::random::Draws;

use crate::common::{Desk, Outcome, assert_all_near, grid_desk, run_on, shipped};

const DAYS: usize = 100;
const SIMPLE: [PolicyName; 4] =
    [PolicyName::Greedy, PolicyName::Scale, PolicyName::Llf, PolicyName::None];

/// A small study, in a form that can be told in other units and in another order.
#[derive(Debug, Clone)]
struct Study {
    /// Each has its ends, and its time, capacity, coefficient and power.
    links: Vec<([usize; 2], [f64; 4])>,
    trips: Vec<([usize; 2], f64)>,
    /// A link, what its capacity is multiplied by, and the last day if there is one.
    event: Option<(usize, f64, Option<usize>)>,
    population: Population,
    start: Start,
    control: Control,
    /// Whether U-turns are banned, and most other turns take time.
    has_turns: bool,
}

impl Study {
    fn random(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut below = |count: usize| random.next_u32() as usize % count;
        let nodes = 4 + below(5);
        let (mut links, mut trips) = (Vec::new(), Vec::new());
        // The first links make a ring, so that every pair has a route.
        for index in 0..2 * nodes + below(nodes + 3) {
            let from = if index < nodes { index } else { below(nodes) };
            let to = (from + 1 + if index < nodes { 0 } else { below(nodes - 1) }) % nodes;
            let (time, capacity) = (1.0 + below(9000) as f64 / 1000.0, 300.0 + below(1200) as f64);
            let shape = ([0.15, 0.5, 1.0][below(3)], [1.0, 2.0, 4.0, 4.0][below(4)]);
            links.push(([from, to], [time, capacity, shape.0, shape.1]));
        }
        for _ in 0..2 + below(4) {
            let from = below(nodes);
            trips.push(([from, (from + 1 + below(nodes - 1)) % nodes], 500.0 + below(1500) as f64));
        }
        let event = (below(links.len()), [0.3, 0.5, 2.0][below(3)], [None, Some(60)][below(2)]);
        let bandit = Bandit { samples: 4, exploration: 0.1 };
        Self {
            links,
            trips,
            event: (below(3) == 0).then_some(event),
            population: Population {
                noise: [0.0, 0.0, 0.0, 0.1, 0.2][below(5)],
                bandit: (below(6) == 0).then_some(bandit),
                ..Population::default()
            },
            start: [Start::Equilibrium, Start::Equilibrium, Start::Uniform, Start::FreeFlow]
                [below(4)],
            control: Control {
                share: [0.1, 0.3, 0.6, 1.0][below(4)],
                max_detour: [None, None, None, Some(1.1), Some(1.3)][below(5)],
                recruit: if below(5) == 0 {
                    Recruit::Optimal { ceiling: 1.0 }
                } else {
                    Recruit::Uniform
                },
                ..Control::default()
            },
            has_turns: false,
        }
    }

    fn in_hours(mut self) -> Self {
        self.links.iter_mut().for_each(|(_, [time, ..])| *time /= 60.0);
        self
    }

    fn with_rows_reversed(&self) -> Self {
        let mut study = self.clone();
        study.links.reverse();
        study.trips.reverse();
        study.event.iter_mut().for_each(|event| event.0 = self.links.len() - 1 - event.0);
        study
    }

    /// There is none if selfish routing costs too little for scores to mean much.
    fn world(&self) -> Option<Arc<World>> {
        let (mut network, mut demand) = (Network::default(), DemandBuilder::default());
        let node = |network: &mut Network, name: usize| {
            let name = name.to_string();
            network.node(&name).or_else(|_| network.add_node(&name)).unwrap()
        };
        for &(ends, [time, capacity, coefficient, power]) in &self.links {
            let [from, to] = ends.map(|end| node(&mut network, end));
            let delay = Delay::Bpr(Bpr::new(time, capacity, coefficient, power).unwrap());
            network.add_link(from, to, Link::new(delay)).unwrap();
        }
        let ends = || self.links.iter().map(|link| link.0).zip((0..).map(LinkId::new));
        for (([start, middle], into), ([_, end], out)) in ends()
            .flat_map(|into| {
                ends().filter(move |out| out.0[0] == into.0[1]).map(move |out| (into, out))
            })
            .filter(|_| self.has_turns)
        {
            network.units.seconds = Some(60.0);
            let seconds = 20.0 * ((start + middle + end) % 3) as f64;
            if start == end {
                network.ban(vec![into, out])
            } else {
                network.set_penalty([into, out], seconds)
            }
            .unwrap();
        }
        for &(ends, trips) in &self.trips {
            let [from, to] = ends.map(|end| node(&mut network, end));
            demand.add(from, to, trips).unwrap();
        }
        let (demand, factors) = (demand.build(1.0).unwrap(), CostFactors::default());
        let game = Arc::new(Game::new(network, demand, factors, Unreachable::Refuse).unwrap());
        let events = Vec::from_iter(self.event.map(|(link, factor, last_day)| Event {
            first_day: 20,
            last_day,
            effects: vec![Effect::Capacity(LinkId::new(link), factor)],
            restarts_rates: false,
        }));
        let populations = vec![self.population.clone()];
        let timeline =
            Timeline::solve(&game, &populations, &events, DAYS, Target::default(), &Silent);
        let world =
            World { game, timeline, populations, start: self.start, discover: true, days: DAYS };
        let matters = |day| world.on(day).equilibrium_cost > 1.002 * world.on(day).optimum_cost;
        (matters(1) && matters(DAYS)).then(|| Arc::new(world))
    }
}

/// The percent of the gap that a policy closes, over the days and once settled, with its name.
fn scores(world: &Arc<World>, control: &Control, policy: PolicyName) -> ([f64; 2], String) {
    let control = Control { policy, log: Default::default(), ..control.clone() };
    let plan = plan(world, &control, &Silent).unwrap();
    let mut simulation = Simulation::new(world.clone(), Draws::default());
    let mut controller = Controller::new(&mut simulation, &control, plan);
    let mut daily = 0.0;
    for day in 1..=world.days {
        let traffic = controller.travel(&mut simulation).unwrap();
        daily += traffic.total_cost() / world.days as f64;
        if day < world.days {
            simulation.advance(&traffic).unwrap();
        }
    }
    let settled = controller.settle(&mut simulation, Target::default(), &[])[0].total_cost;
    let closed =
        |cost, equilibrium: f64, optimum| 100.0 * (equilibrium - cost) / (equilibrium - optimum);
    let last = world.on(world.days);
    let scores = [
        closed(daily, world.mean(|day| day.equilibrium_cost), world.mean(|day| day.optimum_cost)),
        closed(settled, last.equilibrium_cost, last.optimum_cost),
    ];
    let bound = control.log.work().and_then(|work| work.gap_closed_settled_bound);
    assert!(bound.is_none_or(|bound| scores[1] <= 100.0 * bound + 0.01), "{scores:?} {bound:?}");
    (scores, control.log.work().and_then(|work| work.chosen).unwrap_or_default())
}

/// The studies to try: a few, or as many as `WARDROP_NETWORKS` says.
fn studies(wanted: impl Fn(&Study) -> bool) -> Vec<(u64, Study, Arc<World>)> {
    let count = std::env::var("WARDROP_NETWORKS").map_or(20, |count| count.parse().unwrap());
    let studies = (0..).map(|seed| (seed, Study::random(seed))).filter(|(_, study)| wanted(study));
    let solved = |(seed, study): (u64, Study)| study.world().map(|world| (seed, study, world));
    studies.filter_map(solved).take(count).collect()
}

#[test]
fn no_simple_policy_beats_a_planner() {
    let losses = |(seed, study, world): &(u64, Study, Arc<World>)| {
        let simple = SIMPLE.map(|policy| scores(world, &study.control, policy).0);
        let planners = [PolicyName::Optimal, PolicyName::Stackelberg].into_iter().enumerate();
        let loss = |(figure, policy): (usize, PolicyName)| {
            let ((own, chosen), rivals) =
                (scores(world, &study.control, policy), simple.map(|scores| scores[figure]));
            let is_beaten = rivals.iter().any(|rival| own[figure] < rival - 0.5);
            is_beaten.then(|| format!("{seed}: {policy} ({chosen}) {own:?} against {rivals:?}"))
        };
        planners.filter_map(loss).collect::<Vec<_>>()
    };
    let losses: Vec<_> = studies(|_| true).par_iter().flat_map(losses).collect();
    assert!(losses.is_empty(), "{losses:#?}");
}

/// Noise is drawn link by link, so with it another order is another draw.
///
/// A constant plan meets learners who start at free flow so badly that its score over the days
/// magnifies any choice between plans that last equally well. That one figure is left out.
#[test]
fn units_and_the_order_of_rows_move_no_score() {
    studies(|study| !study.population.is_random()).par_iter().for_each(|(seed, study, world)| {
        let retold = study.with_rows_reversed().in_hours().world().unwrap();
        for policy in SIMPLE.into_iter().chain([PolicyName::Optimal, PolicyName::Stackelberg]) {
            let [own, other] =
                [world, &retold].map(|world| scores(world, &study.control, policy).0);
            let is_magnified = policy == PolicyName::Stackelberg && study.start == Start::FreeFlow;
            let mut both = own.iter().zip(other).skip(usize::from(is_magnified));
            let is_near = both.all(|(own, other)| (own - other).abs() <= 0.5);
            assert!(is_near, "{seed}: {policy} {own:?} against {other:?}");
        }
    });
}

/// On these networks, the last digit of a sum decides which local optimum a search finds.
#[test]
fn a_plan_is_the_same_in_any_order_of_rows() {
    let [lasting, daily] = [PolicyName::Stackelberg, PolicyName::Optimal];
    for (seed, policy, has_turns) in [(15, lasting, false), (145, daily, false), (15, daily, true)]
    {
        let study = Study { has_turns, ..Study::random(seed) };
        let [own, other] = [&study, &study.with_rows_reversed()]
            .map(|study| scores(&study.world().unwrap(), &study.control, policy).0);
        assert_all_near(&own, &other, 1e-4);
    }
}

/// No candidate wins on every draw here, and the one whose worst draw is best loses 200 points.
#[test]
fn under_heavy_noise_the_least_mean_cost_wins() {
    let study = Study::random(774);
    let control = Control { policy: PolicyName::Optimal, ..study.control.clone() };
    plan(&study.world().unwrap(), &control, &Silent).unwrap();
    let work = control.log.work().unwrap();
    let simple = work.candidates.iter().filter(|own| !own.name.starts_with("plan"));
    let least = simple.filter_map(|own| own.cost).fold(f64::MAX, f64::min);
    let chosen = work.candidates.iter().find(|own| Some(&own.name) == work.chosen.as_ref());
    assert!(chosen.unwrap().cost.unwrap() <= least, "{work:?}");
}

fn case(scenario: &str, settings: &[&str]) -> Outcome {
    Desk::new().run(&shipped(&format!("tests/cases/control/{scenario}.toml")), settings)
}

fn is_own_plan(outcome: &Outcome) -> bool {
    outcome.value("control.planner.chosen").as_str().unwrap().starts_with("plan")
}

#[test]
fn the_descent_finds_the_optimum_after_a_loss_of_capacity() {
    let outcome = case("capacity_event/s", &[]);
    assert_all_near(&outcome.closed(), &[100.0; 2], 0.2);
    assert!(is_own_plan(&outcome));
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn and_so_it_does_on_sioux_falls() {
    let outcome = case("capacity_event/sioux", &[]);
    assert_all_near(&outcome.closed(), &[100.0; 2], 0.2);
    assert!(is_own_plan(&outcome));
}

#[test]
fn the_planners_match_greed_where_they_once_lost() {
    let greedy = |scenario| case(scenario, &["control.policy=greedy"]).closed();
    assert!(case("noise/s", &[]).closed()[0] >= greedy("noise/s")[0] - 0.5);
    let settled = case("stackelberg/s", &["control.policy=stackelberg"]).closed()[1];
    assert!(settled >= greedy("stackelberg/s")[1] - 0.01);
}

#[test]
fn one_network_has_one_score() {
    let [base, hours, shuffled] =
        ["units/s_base", "units/s_hour", "units/s_shuf"].map(|name| case(name, &[]).closed());
    assert_all_near(&hours, &base, 0.5);
    assert_all_near(&shuffled, &base, 0.5);
}

#[test]
fn the_last_day_of_an_optimal_plan_lasts() {
    let settled = |policy| case("stackelberg/s", &[policy]).closed()[1];
    assert!(settled("control.policy=optimal") >= settled("control.policy=stackelberg") - 1.0);
}

#[test]
fn chosen_recruits_last_in_the_city_and_their_plan_replays() {
    let (desk, city) = (Desk::new(), shipped("networks/city_net.tntp"));
    let scenario = desk.scenario(&city, "days = 10\noutput.report = false");
    let planned = desk.run(&scenario, &["control.recruit=optimal", "control.policy=stackelberg"]);
    assert!(planned.closed()[1] > 65.5, "{:?}", planned.closed());
    let replayed = desk.run(&scenario, &[&format!("control.plan={}", planned.path("plan.json"))]);
    assert_all_near(&replayed.closed(), &planned.closed(), 1e-5);
}

#[test]
fn a_saved_plan_keeps_the_last_day_that_lasts() {
    let (desk, scenario) = (Desk::new(), shipped("tests/cases/control/stackelberg/s.toml"));
    let planned = desk.run(&scenario, &[]);
    let text = std::fs::read_to_string(planned.path("plan.json")).unwrap();
    assert!(text.starts_with("{\"format\":3"));
    let scenario = desk.scenario(&shipped("tests/cases/control/stackelberg/net.toml"), "");
    let replayed = desk.run(&scenario, &[&format!("control.plan={}", planned.path("plan.json"))]);
    assert_all_near(&replayed.closed(), &planned.closed(), 1e-5);

    let broken = desk.write("plan.json", text.replacen("\"lasting\"", "\"other\"", 1));
    let plan = format!("control.plan={broken}");
    desk.refuse(&["run", &scenario, "--set", &plan], &["lacks its lasting weight"]);
}

#[test]
fn the_bound_is_tight_on_pigou() {
    for share in [0.1, 0.25, 0.4, 0.6_f64] {
        let outcome = run_on(&shipped("networks/pigou.toml"), &[&format!("control.share={share}")]);
        let exact = 1.0 - (1.0 - 2.0 * share.min(0.5)).powi(2);
        let bound = outcome.figure("control.planner.gap_closed_settled_bound");
        assert!((exact - 1e-9..exact + 0.03).contains(&bound), "{share}: {bound}");
    }
}

#[test]
fn replanning_grows_rarer() {
    let (desk, scenario) = grid_desk("control = { share = 0.2, policy = \"mpc\" }");
    let descents = |days| {
        let stopped = desk.run(&scenario, &[days]).value("control.planner.stopped");
        stopped.as_object().unwrap().values().filter_map(|count| count.as_u64()).sum::<u64>()
    };
    let [short, long] = ["days=50", "days=400"].map(descents);
    assert!(short > 20 && long < 2 * short, "{short} and {long}");
}
