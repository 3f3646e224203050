//! Who is controlled on which day, and how.

use super::routing_plan::RoutingPlan;
use super::schedule::on_day;
use super::settings::PolicyName;
use crate::math::vector::weighted_mean;

const HAS_ROUTES: &str = "only plans with routes are optimised";

/// Who is controlled on which day, and how they are routed if that is decided in advance.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The share of each pair that is recruited; on vehicles, of each pair in each period.
    pub shares: Vec<f64>,
    /// Per day, the fraction of the recruits that is controlled. The last holds for later days.
    pub activity: Vec<f64>,
    /// The routes, unless the policy chooses them on the day.
    pub advice: Option<RoutingPlan>,
    /// A simpler policy that routes the recruits instead, because it did better in the planner's
    /// trials than any routes decided in advance.
    pub stand_in: Option<PolicyName>,
    /// For `greedy` on the static model, per day and link: what one more controlled car costs on
    /// later days, by what it teaches the learners. With none, it minds only the day itself.
    pub later_costs: Vec<Vec<f64>>,
}

impl Plan {
    /// These recruits, all controlled on every day, with no routes decided.
    pub fn recruiting(shares: Vec<f64>) -> Self {
        Self { shares, activity: vec![1.0], advice: None, stand_in: None, later_costs: Vec::new() }
    }

    pub(super) fn with_activity_of(self, other: &Self) -> Self {
        Self { activity: other.activity.clone(), ..self }
    }

    /// The routes of a plan that is known to have them.
    pub(super) fn routing(&self) -> &RoutingPlan {
        self.advice.as_ref().expect(HAS_ROUTES)
    }

    pub(super) fn routing_mut(&mut self) -> &mut RoutingPlan {
        self.advice.as_mut().expect(HAS_ROUTES)
    }

    /// The recruits as a share of all trips, given each pair's.
    pub fn share_of(&self, trips: &[f64]) -> f64 {
        match self.shares.split_first() {
            Some((first, rest)) if rest.iter().all(|share| share == first) => *first,
            _ => weighted_mean(&self.shares, trips),
        }
    }

    /// The fraction of the recruits that is controlled on a day, counted from 1.
    pub fn activity_on(&self, day: usize) -> f64 {
        on_day(&self.activity, day).copied().unwrap_or(1.0)
    }
}
