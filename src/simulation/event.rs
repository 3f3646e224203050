//! Changes to the network or the demand that last for some days.

use super::conditions::DayInputs;
use crate::model::network::LinkId;
use crate::vehicles::{EARLIEST_S, Incident};

/// What an event does.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// Nobody can use the link.
    Close(LinkId),
    /// The link's capacity is multiplied by a factor above zero.
    Capacity(LinkId, f64),
    /// The link's cost rises by an amount, in the unit of delay.
    Toll(LinkId, f64),
    /// The trips of the pairs, by position in the demand, are multiplied by a factor.
    Demand(Vec<usize>, f64),
    /// On vehicles, a link loses capacity for a part of each day.
    Incident(Incident),
}

/// Something that holds from one day to another.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// The first day on which it holds, counted from 1.
    pub first_day: usize,
    /// The last; by default it lasts.
    pub last_day: Option<usize>,
    /// What it does.
    pub effects: Vec<Effect>,
    /// Whether learning rates start again from day 1 when it begins and when it ends.
    pub restarts_rates: bool,
}

impl Event {
    pub(crate) fn holds_on(&self, day: usize) -> bool {
        day >= self.first_day && self.last_day.is_none_or(|last| day <= last)
    }

    /// The days that differ from the one before because of it.
    pub(crate) fn turning_days(&self) -> impl Iterator<Item = usize> {
        [self.first_day].into_iter().chain(self.last_day.map(|last| last.saturating_add(1)))
    }

    pub(crate) fn apply(&self, DayInputs { costs, trips, incidents }: &mut DayInputs) {
        for effect in &self.effects {
            match effect {
                Effect::Close(link) => costs.close(*link),
                &Effect::Capacity(link, factor) => {
                    costs.scale_capacity(link, factor);
                    incidents.push(Incident {
                        link,
                        from_s: EARLIEST_S,
                        to_s: f64::INFINITY,
                        factor,
                    });
                }
                Effect::Incident(incident) => incidents.push(*incident),
                Effect::Toll(link, cost) => costs.add_cost(*link, *cost),
                Effect::Demand(pairs, factor) => {
                    pairs.iter().for_each(|&pair| trips[pair] *= factor)
                }
            }
        }
    }
}
