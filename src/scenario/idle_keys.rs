//! Keys that have no effect, given the other keys.
//!
//! Such a key is an error, unless it has its default value. It is only a warning where the user did
//! not write that mismatch: where `--set` or `--vary` changed the key that decides, as when policies
//! are compared on one scenario, or where the file is one that wardrop wrote beside its results.

use super::control::ControlSection;
use super::population::{Feedback, PopulationSection, RuleName};
use crate::control::PolicyName;
use crate::io::formats::toml_file::TomlFile;
use crate::io::formats::{DemandSource, Format, NetworkSource};
use crate::support::error::{Result, error};
use crate::vehicles::Settings;

/// A scenario that wardrop wrote has all of these, and one that a person wrote hardly ever does.
const ALWAYS_WRITTEN: [&str; 7] = [
    "format",
    "replications",
    "demand.skip_unreachable",
    "routes.discover",
    "equilibrium.max_rounds",
    "loading.model",
    "output.diagnostics",
];

struct IdleKey {
    key: String,
    /// The keys whose values leave it without effect.
    deciders: Vec<String>,
    cause: String,
}

/// The idle keys that have been found.
#[derive(Default)]
pub struct IdleKeys(Vec<IdleKey>);

impl IdleKeys {
    fn add(&mut self, key: &str, deciders: &[&str], cause: &str) {
        let deciders = deciders.iter().map(|&key| key.into()).collect();
        self.0.push(IdleKey { key: key.into(), deciders, cause: cause.into() });
    }

    /// Also clears the network's idle keys, since the readers would refuse them.
    pub fn of_sources(&mut self, network: &mut NetworkSource, demand: &DemandSource, seed: u64) {
        let format = Format::of(&network.path).ok();
        for (key, cause) in format.map(|format| network.clear_idle_keys(format)).unwrap_or_default()
        {
            self.add(&format!("network.{key}"), &["network.path"], cause);
        }
        if demand.seed.is_some_and(|own| own != seed) && demand.path.is_some() {
            self.add("demand.seed", &["demand.path"], "only synthetic trips are drawn at random");
        }
    }

    pub fn of_population(&mut self, index: usize, own: &PopulationSection) {
        let usual = PopulationSection::default();
        let mut check = |key: &str, is_set: bool, decider: &str, is_idle: bool, cause: &str| {
            if is_set && is_idle {
                let [key, decider] = [key, decider].map(|key| format!("population.{index}.{key}"));
                self.add(&key, &[&decider], cause);
            }
        };
        let (is_other, is_full) =
            (own.rule != RuleName::EpsilonEntropy, own.feedback == Feedback::Full);
        check(
            "epsilon",
            own.epsilon != usual.epsilon,
            "rule",
            is_other,
            "only the rule epsilon-entropy has one",
        );
        let needs_bandit = "it needs feedback = \"bandit\"";
        check("samples", own.samples != usual.samples, "feedback", is_full, needs_bandit);
        check(
            "exploration",
            own.exploration != usual.exploration,
            "feedback",
            is_full,
            needs_bandit,
        );
        check(
            "noise_model",
            own.noise_model != usual.noise_model,
            "noise",
            own.noise == 0.0,
            "the noise is 0",
        );
    }

    /// `is_free` says that no link has a toll or a length that counts, on any day.
    pub fn of_value_of_time(&mut self, index: usize, own: &PopulationSection, is_free: bool) {
        if is_free && own.value_of_time != 1.0 {
            self.add(
                &format!("population.{index}.value_of_time"),
                &["network", "control", "event"],
                "it divides the toll and distance terms, and there are none; see network.toll_factor",
            );
        }
    }

    pub fn of_start(&mut self, key: &str, from_day: Option<usize>, days: usize) {
        if from_day.is_some_and(|day| day > days) {
            self.add(&format!("{key}.from_day"), &["days"], &format!("the run ends on day {days}"));
        }
    }

    pub fn of_vehicles(&mut self, settings: Option<&Settings>, has_vehicles: bool) {
        if !has_vehicles && settings.is_some_and(|settings| *settings != Settings::default()) {
            self.add("vehicles", &["loading.model"], "it needs loading.model = \"events\"");
        }
    }

    pub fn of_control(&mut self, own: &ControlSection, has_vehicles: bool, has_players: bool) {
        use PolicyName::{Custom, Greedy, Llf, MinShare, Mpc, Optimal, Scale, Stackelberg, Tolls};
        let usual = ControlSection::default();
        let policy = own.policy.unwrap_or(if has_players { Stackelberg } else { Optimal });
        let (replays, picks_recruits) = (own.plan.is_some(), own.recruit.as_os_str() == "optimal");
        if own.share.is_some() && own.schedule.is_some() {
            self.add("control.share", &["control.schedule"], "control.schedule takes its place");
        }
        if own.ceiling != usual.ceiling && !picks_recruits {
            self.add(
                "control.ceiling",
                &["control.recruit"],
                "a ceiling needs recruit = \"optimal\"",
            );
        }
        if own.sample.is_some() && has_vehicles {
            self.add("control.sample", &["loading.model"], "plans on vehicles use every pair");
        }
        let foresees = matches!(policy, Optimal | Mpc | Custom)
            || (matches!(policy, Scale | Llf | Greedy) && picks_recruits);
        let descends = foresees || policy == Stackelberg || (has_vehicles && policy.routes_trips());
        // Each key, whether it is set, whether the policy reads it, and whether a replayed plan does.
        let keys = [
            ("iterations", own.iterations != usual.iterations, descends, false),
            ("sample", own.sample.is_some() && !has_vehicles, foresees, false),
            (
                "assumed_rate",
                own.assumed_rate.is_some(),
                foresees || (has_vehicles && descends),
                false,
            ),
            (
                "replan_every",
                own.replan_every != usual.replan_every,
                matches!(policy, Mpc | Custom),
                false,
            ),
            ("look_ahead", own.look_ahead.is_some(), matches!(policy, Mpc | Custom), false),
            (
                "share",
                own.share.is_some() && own.share != Some(0.1),
                !matches!(policy, MinShare | Tolls),
                true,
            ),
            ("recruit", own.recruit != usual.recruit, !matches!(policy, MinShare | Tolls), false),
            ("schedule", own.schedule.is_some(), policy != Tolls, true),
            ("compliance", own.compliance != usual.compliance, policy.routes_trips(), true),
            ("max_detour", own.max_detour.is_some(), policy.routes_trips(), true),
            ("max_shift_s", own.max_shift_s.is_some(), policy != Tolls, true),
        ];
        for (key, is_set, is_read, is_replayed) in keys {
            let cause = match replays {
                true if is_set && !is_replayed => "a saved plan is carried out as it is".into(),
                false if is_set && !is_read => format!("the policy {policy} does not use it"),
                _ => continue,
            };
            let deciders = ["control.policy", "control.plan", "control.recruit", "loading.model"];
            let deciders: Vec<_> =
                deciders.into_iter().filter(|decider| !decider.ends_with(key)).collect();
            self.add(&format!("control.{key}"), &deciders, &cause);
        }
    }

    pub fn of_shift_cost(&mut self, own: &ControlSection, is_chosen: bool) {
        let cause = match (own.shift_cost, own.max_shift_s) {
            (Some(_), _) if is_chosen => {
                "under [departure_choice], a shift costs what being early or late does"
            }
            (Some(_), None) => "it needs control.max_shift_s",
            _ => return,
        };
        self.add("control.shift_cost", &["control.max_shift_s", "departure_choice"], cause);
    }

    pub fn of_elasticity(&mut self) {
        let cause = "the trips are those of the equilibrium, and neither [control] nor an event changes their cost";
        self.add("demand.elasticity", &["control", "event", "incident"], cause);
    }

    /// Fails at the first key that the user made idle, and words a warning for each of the others.
    pub fn settle(self, file: Option<&TomlFile>) -> Result<Vec<String>> {
        let warn = |IdleKey { key, deciders, cause }| {
            let error = error!("{key} has no effect: {cause}");
            let Some(file) = file else { return Err(error) };
            let is_own_file =
                !file.is_overridden(&key) && ALWAYS_WRITTEN.iter().all(|key| file.has(key));
            match is_own_file || deciders.iter().any(|decider| file.is_overridden(decider)) {
                true => Ok(error.cause),
                false => Err(file.at(&key, error)),
            }
        };
        self.0.into_iter().map(warn).collect()
    }
}
