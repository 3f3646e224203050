//! `[control]`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{DAY_LIMIT, RateSection, count_up_to};
use crate::behaviour::Population;
use crate::control::{Control, Plan, PolicyName, Recruit};
use crate::io::formats::{Notes, PlanDepartures, read_plan, read_shares};
use crate::math::vector::weighted_mean;
use crate::model::demand::Demand;
use crate::routing::game::Game;
use crate::support::error::{AtKey, Keyed, Result, error, fraction, non_negative};

/// The most days times links that a plan may have. The optimiser holds about ten such tables.
const PLAN_LIMIT: usize = 200_000_000;

/// `[control]`. Each field is a key of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct ControlSection {
    pub share: Option<f64>,
    /// The class of vehicles that all the recruits come from.
    pub class: Option<String>,
    pub policy: Option<PolicyName>,
    /// `uniform`, `optimal`, or the path of a table.
    pub recruit: PathBuf,
    pub ceiling: f64,
    pub max_detour: Option<f64>,
    pub max_shift_s: Option<f64>,
    pub shift_cost: Option<f64>,
    pub schedule: Option<Vec<(usize, f64)>>,
    pub price: Option<f64>,
    pub compliance: f64,
    pub assumed_rate: Option<RateSection>,
    pub plan: Option<PathBuf>,
    pub iterations: usize,
    pub sample: Option<usize>,
    pub replan_every: usize,
    pub look_ahead: Option<usize>,
}

impl Default for ControlSection {
    fn default() -> Self {
        let Control { compliance, iterations, sample, replan_every, .. } = Control::default();
        Self {
            share: None,
            class: None,
            policy: None,
            recruit: "uniform".into(),
            ceiling: 1.0,
            max_detour: None,
            max_shift_s: None,
            shift_cost: None,
            schedule: None,
            price: None,
            compliance,
            assumed_rate: None,
            plan: None,
            iterations,
            sample,
            replan_every,
            look_ahead: None,
        }
    }
}

/// A scenario's control.
#[derive(Debug, Clone)]
pub struct Controlled {
    /// The authority's means and limits.
    pub control: Control,
    /// A saved plan to carry out, in place of making one.
    pub replayed: Option<Plan>,
    /// What the user should know, though it is no error.
    pub warnings: Vec<String>,
}

impl ControlSection {
    fn recruits(&self, way: &str) -> bool {
        self.recruit.as_os_str() == way
    }

    fn has_table(&self) -> bool {
        !self.recruits("uniform") && !self.recruits("optimal")
    }

    pub(super) fn paths(&mut self) -> Vec<(&'static str, &mut PathBuf)> {
        let table = (self.has_table() && self.recruit.extension().is_some())
            .then_some(("control.recruit", &mut self.recruit));
        table.into_iter().chain(self.plan.as_mut().map(|path| ("control.plan", path))).collect()
    }

    pub(super) fn complete(&mut self) -> Keyed<()> {
        if self.has_table() && self.recruit.extension().is_none() {
            let given = self.recruit.display();
            return Err((
                "recruit",
                error!(
                    "recruit must be uniform, optimal or the path of a .csv file, but is `{given}`"
                ),
            ));
        }
        if self.class.is_some()
            && !(self.recruits("uniform")
                && self
                    .policy
                    .is_none_or(|own| own != PolicyName::MinShare && own != PolicyName::Tolls))
        {
            return Err((
                "class",
                error!(
                    "the recruits of a class are an even part of it, so class goes with neither recruit, min-share nor tolls"
                ),
            ));
        }
        self.share.map(|share| fraction("the controlled share", share)).transpose().at("share")?;
        fraction("the ceiling", self.ceiling).at("ceiling")?;
        fraction("compliance", self.compliance).at("compliance")?;
        self.price.map(|price| non_negative("the price", price)).transpose().at("price")?;
        if let Some(limit) = self.max_detour.filter(|limit| !(1.0..f64::INFINITY).contains(limit)) {
            return Err((
                "max_detour",
                error!(
                    "max_detour is a multiple of the shortest route's cost, so it must be 1 or more, but is {limit}"
                ),
            ));
        }
        count_up_to("iterations", self.iterations, 1_000_000).at("iterations")?;
        count_up_to("sample", self.sample.unwrap_or(1), crate::model::demand::PAIR_LIMIT)
            .at("sample")?;
        count_up_to("replan_every", self.replan_every, DAY_LIMIT).at("replan_every")?;
        count_up_to("look_ahead", self.look_ahead.unwrap_or(1), DAY_LIMIT).at("look_ahead")?;
        self.schedule.as_deref().map(check_schedule).transpose().at("schedule")?;
        if self.plan.is_some() {
            return Ok(());
        }
        let policy = *self.policy.get_or_insert_default();
        if self.price.is_some()
            && !matches!(policy, PolicyName::Optimal | PolicyName::Mpc | PolicyName::None)
        {
            return Err((
                "price",
                error!("only the policies optimal and mpc choose a share by its price"),
            ));
        }
        if self.schedule.is_some() {
            self.share = None;
        } else if !self.has_table() && self.class.is_none() && policy != PolicyName::MinShare {
            self.share.get_or_insert(Control::default().share);
        }
        if let Some(share) = self.peak_share().filter(|&share| share > self.ceiling) {
            return Err((
                "ceiling",
                error!(
                    "a share of {share} cannot be recruited under a ceiling of {}",
                    self.ceiling
                ),
            ));
        }
        Ok(())
    }

    fn peak_share(&self) -> Option<f64> {
        self.schedule
            .as_ref()
            .map_or(self.share, |points| points.iter().map(|point| point.1).reduce(f64::max))
    }

    /// Each pair's share, if the recruits are all of one class. By default they are the whole class.
    fn fleet(&self, name: &str, demand: &Demand) -> Keyed<Vec<f64>> {
        let own = &demand.classes()[demand.class_named(name).at("class")?].1;
        let mut shares: Vec<_> =
            (0..demand.pairs().len()).map(|pair| f64::from(own.contains(&pair))).collect();
        let whole = weighted_mean(&shares, &demand.trips());
        let wanted = self.peak_share().unwrap_or(whole);
        if wanted > whole * (1.0 + 1e-9) || whole == 0.0 {
            return Err((
                "share",
                error!(
                    "the share is of all trips, and the class {name} has only {whole:.4} of them"
                ),
            ));
        }
        shares.iter_mut().for_each(|share| *share *= (wanted / whole).min(1.0));
        Ok(shares)
    }

    pub(super) fn build(
        &self,
        (game, departures): (&Game, PlanDepartures),
        populations: &[Population],
        days: usize,
    ) -> Keyed<Controlled> {
        let Self {
            max_detour,
            price,
            compliance,
            iterations,
            sample,
            replan_every,
            look_ahead,
            ..
        } = *self;
        let assumed_rate = self.assumed_rate.map(|rate| rate.or(populations[0].rate));
        assumed_rate.map(|rate| rate.check()).transpose().at("assumed_rate")?;
        if self.plan.is_some() && !game.demand().classes().is_empty() {
            return Err((
                "plan",
                error!(Unsupported: "a saved plan does not say the class of its trips, so it takes no classes"),
            ));
        }
        let mut notes = Notes::default();
        let saved = self
            .plan
            .as_deref()
            .map(|path| read_plan(path, (game, departures), &mut notes.warnings))
            .transpose()
            .at("plan")?;
        let policy = saved.as_ref().map_or(self.policy.unwrap_or_default(), |saved| saved.0);
        if self.policy.is_some_and(|asked| asked != policy) {
            return Err((
                "policy",
                error!("the plan was made by another policy; remove either policy or plan"),
            ));
        }
        let recruit = match &saved {
            Some(saved) => Recruit::ByPair(saved.1.shares.clone()),
            None if self.has_table() => {
                let shares = read_shares(&self.recruit, &game.whole(), &mut notes).at("recruit")?;
                Recruit::ByPair(game.demand().in_each_period(&shares))
            }
            None if self.recruits("optimal") => Recruit::Optimal { ceiling: self.ceiling },
            None => match &self.class {
                Some(name) => Recruit::ByPair(self.fleet(name, game.demand())?),
                None => Recruit::Uniform,
            },
        };

        let mut warnings = notes.warnings;
        let mut share = self.peak_share().unwrap_or(0.0);
        if let Recruit::ByPair(shares) = &recruit {
            let listed = weighted_mean(shares, &game.demand().trips());
            if self.schedule.is_some() && share > listed * (1.0 + 1e-9) {
                return Err((
                    "schedule",
                    error!(
                        "the schedule rises to {share}, but only {listed} of the trips are recruited"
                    ),
                ));
            }
            if self.share.is_some_and(|asked| (asked - listed).abs() > 1e-6) {
                warnings.push(format!("the recruits in the file are {listed:.6} of the trips, which takes the place of control.share"));
            }
            share = listed;
        }
        let scheduled = |points: &Vec<_>| {
            (1..=days)
                .map(|day| if share > 0.0 { (share_on(points, day) / share).min(1.0) } else { 0.0 })
                .collect()
        };
        let activity: Option<Vec<f64>> = self.schedule.as_ref().map(scheduled);
        let replayed = saved.map(|saved| Plan {
            activity: activity.clone().unwrap_or(saved.1.activity),
            ..saved.1
        });
        let activity = activity.unwrap_or(vec![1.0]);
        let control = Control {
            policy,
            share,
            recruit,
            activity,
            price,
            max_detour,
            compliance,
            assumed_rate,
            iterations,
            sample,
            replan_every,
            look_ahead,
            log: Default::default(),
        };
        if replayed.is_none() {
            control.check_against(game, populations).at("policy")?;
            if control.plans_against_learning() && game.demand().periods().is_none() {
                count_up_to(
                    "a plan's days times links",
                    days * game.network().link_count(),
                    PLAN_LIMIT,
                )
                .at("policy")?;
            }
        }
        Ok(Controlled { control, replayed, warnings })
    }
}

fn check_schedule(points: &[(usize, f64)]) -> Result<()> {
    if points.is_empty() || !points.is_sorted_by(|a, b| a.0 < b.0) {
        return Err(error!("a schedule needs [day, share] points with rising days"));
    }
    points.iter().try_for_each(|point| fraction("a scheduled share", point.1).map(drop))
}

/// The share runs straight from point to point, and is level before the first and after the last.
fn share_on(points: &[(usize, f64)], day: usize) -> f64 {
    let (before, after) = points.split_at(points.partition_point(|point| point.0 <= day));
    match (before.last(), after.first()) {
        (Some(from), Some(to)) => {
            from.1 + (to.1 - from.1) * (day - from.0) as f64 / (to.0 - from.0) as f64
        }
        (from, to) => from.or(to).map_or(0.0, |point| point.1),
    }
}
