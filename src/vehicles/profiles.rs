//! What each link took at each time of a day that has been driven.

use super::log::Log;
use super::roadways::{Incident, LinkModel, Roadways};
use crate::model::delay::DelayFunction;
use crate::model::network::LinkId;

/// Values at the middle of each period, with straight lines between.
pub struct TravelTimeProfiles {
    periods_per_second: f64,
    periods: usize,
    link_count: usize,
    /// Per link, and then per origin queue, and per period: the time that it takes, and the delay
    /// that one more vehicle causes to others.
    entries: Vec<[f64; 2]>,
    is_instant: Vec<bool>,
    closures: Vec<Incident>,
}

/// How far a trip has got.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub now: f64,
    /// The delay that it has caused to others.
    pub harm: f64,
    has_started: bool,
}

impl Progress {
    pub fn from(now: f64) -> Self {
        Self { now, harm: 0.0, has_started: false }
    }
}

impl TravelTimeProfiles {
    pub fn new(roadways: &Roadways, incidents: &[Incident], log: &Log) -> Self {
        let (settings, link_count, periods) =
            (&roadways.settings, roadways.links.len(), log.periods() + 2);
        let mut entries = Vec::with_capacity(2 * link_count * periods);
        for place in 0..2 * link_count {
            let free_time = roadways.links.get(place).map_or(0.0, |road| road.free_time);
            let mut time: f64 = free_time;
            for measured in (0..periods).map(|period| log.get(place, period)) {
                // Where nobody entered, a vehicle would still have stayed behind the earlier ones.
                time = if measured.entered > 0.0 {
                    measured.seconds / measured.entered
                } else {
                    free_time.max(time - log.period_s)
                };
                let inflow = measured.entered * settings.capacity_period_s / log.period_s;
                let harm = match (settings.link_model, roadways.delays.get(place)) {
                    (LinkModel::Bpr, Some(delay)) => {
                        inflow * delay.at(inflow).slope * roadways.seconds
                    }
                    _ => measured.harm / log.period_s,
                };
                entries.push([time, harm]);
            }
        }
        let is_instant = roadways.links.iter().map(|road| road.free_time == 0.0).collect();
        let mut closures: Vec<_> =
            incidents.iter().copied().filter(|incident| incident.factor == 0.0).collect();
        closures.sort_by(|a, b| a.from_s.total_cmp(&b.from_s));
        Self {
            periods_per_second: 1.0 / log.period_s,
            periods,
            link_count,
            entries,
            is_instant,
            closures,
        }
    }

    #[inline(always)]
    fn at(&self, place: usize, time: f64) -> [f64; 2] {
        let last = self.periods as i32 - 1;
        let position = (time * self.periods_per_second - 0.5).max(0.0).min(f64::from(last));
        let period = (position as i32).min(last - 1);
        let (first, beyond) =
            (place * self.periods + period as usize, position - f64::from(period));
        let (before, after) = (self.entries[first], self.entries[first + 1]);
        [0, 1].map(|part| before[part] + beyond * (after[part] - before[part]))
    }

    /// A trip's progress once it has crossed one more link.
    #[inline(always)]
    pub fn cross(
        &self,
        link: LinkId,
        Progress { mut now, harm, has_started }: Progress,
    ) -> Progress {
        let starts = !has_started && !self.is_instant[link.index()];
        if starts {
            now += self.at(self.link_count + link.index(), now)[0];
        }
        for closure in &self.closures {
            if closure.link == link && (closure.from_s..closure.to_s).contains(&now) {
                now = closure.to_s;
            }
        }
        let [time, own_harm] = self.at(link.index(), now);
        Progress { now: now + time, harm: harm + own_harm, has_started: has_started || starts }
    }
}
