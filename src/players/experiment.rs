//! A chain run for a set time while players come and go, with all that is measured on the way.

use rand_chacha::ChaCha8Rng;

use super::best::Best;
use super::census::Census;
use super::chain::{Chain, below};
use super::response::Response;
use super::state::{PotentialGame, State};
use super::turnover::Turnover;
use crate::math::event_queue::EventQueue;
use crate::math::random::{Draws, Purpose};
use crate::support::error::{Result, error, non_negative};

/// What to run, and what to measure.
#[derive(Debug, Clone)]
pub struct Experiment {
    /// How the players revise.
    pub response: Response,
    /// How they come and go. A newcomer's group is drawn in proportion to the groups' first sizes,
    /// and its strategy evenly. Any player is as likely to leave as any other.
    pub turnover: Turnover,
    /// When the run ends.
    pub duration: f64,
    /// The fraction of the run that passes before averaging starts.
    pub warm_up: f64,
    /// How many equal spans the rest is averaged over.
    pub batches: usize,
    /// How many samples follow the one at time zero, at equal intervals.
    pub samples: usize,
    /// The distance from the best potential whose first passage is timed.
    pub epsilon: f64,
}

/// The game at one moment.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Sample {
    pub time: f64,
    pub potential: f64,
    pub best_potential: f64,
    pub total_cost: f64,
    pub players: u64,
}

impl Sample {
    /// How far the potential is below the best.
    #[inline]
    pub fn distance(&self) -> f64 {
        (self.best_potential - self.potential).max(0.0)
    }
}

/// Averages over a span of time, in which every moment counts.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Averages {
    pub potential: f64,
    pub distance: f64,
    pub total_cost: f64,
    pub players: f64,
    /// Per strategy, its players times their weight.
    pub flows: Vec<f64>,
}

/// What a run found.
#[derive(Debug, Clone)]
pub struct Trajectory {
    /// From time zero to the end.
    pub samples: Vec<Sample>,
    /// One per batch.
    pub averages: Vec<Averages>,
    /// When the potential first came within ε of the best.
    pub time_to_epsilon: Option<f64>,
    /// How many clocks rang.
    pub revisions: u64,
    /// How many players joined or left.
    pub changes: u64,
    /// The groups that lost their last player at some time, in rising order.
    pub emptied: Vec<usize>,
    /// Each strategy's flow at the end.
    pub last_flows: Vec<f64>,
}

/// Checks that a run is long enough to be cut into spans.
pub(crate) fn check_duration(duration: f64) -> Result<()> {
    const SHORTEST: f64 = 1e-12;
    if non_negative("the duration", duration)? < SHORTEST {
        return Err(error!("the duration must be above zero, and at least {SHORTEST:e}"));
    }
    Ok(())
}

enum Happening {
    HeadCount(u64),
    Sample,
    /// The end of the warm-up, or of a batch.
    Boundary,
}

impl Experiment {
    /// Checks that its times and rates make sense.
    pub fn check(&self) -> Result<()> {
        check_duration(self.duration)?;
        non_negative("epsilon", self.epsilon)?;
        if !(0.0..=0.99).contains(&self.warm_up) || self.batches == 0 || self.samples == 0 {
            return Err(error!("a run needs a batch, a sample and a warm-up from 0 to 0.99"));
        }
        self.turnover.check()
    }

    /// Runs from `start`. The search for the best potential begins at `near_best`, which has the
    /// same groups. `on_progress` hears how far along the run is, from 0 to 1.
    pub fn run<G: PotentialGame>(
        &self,
        [start, near_best]: [&State<G>; 2],
        draws: Draws,
        on_progress: impl Fn(f64),
    ) -> Result<Trajectory> {
        self.check()?;
        let mut best = Best::near(near_best.clone());
        let mut chain = Chain::new(start.clone(), self.response, draws);
        let mut meter = Meter::new(start, best.potential(), self.epsilon);
        let mut door = Door::new(start.census(), draws);
        let (mut samples, mut averages, mut agenda) = (Vec::new(), Vec::new(), self.agenda());
        door.plan(&self.turnover, &chain, self.duration, &mut agenda);
        while let Some((time, happening)) = agenda.pop() {
            chain.run(time, |step| {
                meter.update(step.time, step.state);
                meter.count(step.from, -1);
                meter.count(step.to, 1);
                false
            });
            meter.update(time, chain.state());
            match happening {
                Happening::HeadCount(count) => {
                    door.admit(count, &mut chain.state, &mut best, &mut meter);
                    door.plan(&self.turnover, &chain, self.duration, &mut agenda);
                }
                Happening::Sample => best.compare_with(chain.state()),
                Happening::Boundary => averages.push(meter.close(chain.state().census())),
            }
            meter.now.best_potential = best.potential();
            meter.update(time, chain.state());
            if matches!(happening, Happening::Sample) {
                samples.push(meter.now);
                on_progress(time / self.duration);
            }
        }
        let last = chain.state();
        Ok(Trajectory {
            samples,
            averages: averages.split_off(1),
            time_to_epsilon: meter.time_to_epsilon,
            revisions: chain.revisions(),
            changes: door.changes,
            emptied: last.census().groups().filter(|&group| door.has_emptied[group]).collect(),
            last_flows: last.census().counts().iter().map(|&n| n as f64 * last.weight()).collect(),
        })
    }

    fn agenda(&self) -> EventQueue<Happening> {
        let mut agenda = EventQueue::new();
        for sample in 0..=self.samples {
            agenda.schedule(sample as f64 / self.samples as f64 * self.duration, Happening::Sample);
        }
        for left in 0..=self.batches {
            let remaining = (1.0 - self.warm_up) * (left as f64 / self.batches as f64);
            agenda.schedule((1.0 - remaining) * self.duration, Happening::Boundary);
        }
        agenda
    }
}

/// Lets players in and out. Its draws are its own, so they are the same at any β.
struct Door<'a> {
    first: &'a Census,
    stream: ChaCha8Rng,
    planned: usize,
    changes: u64,
    has_emptied: Vec<bool>,
}

impl<'a> Door<'a> {
    fn new(first: &'a Census, draws: Draws) -> Self {
        let stream = draws.substream(0, Purpose::Players, 1);
        let has_emptied = vec![false; first.groups().len()];
        Self { first, stream, planned: 0, changes: 0, has_emptied }
    }

    fn plan<G: PotentialGame>(
        &mut self,
        turnover: &Turnover,
        chain: &Chain<G>,
        end: f64,
        agenda: &mut EventQueue<Happening>,
    ) {
        let counts = [self.first.players(), chain.state().census().players()];
        let next = turnover.next((self.planned, chain.time()), counts, &mut self.stream);
        if let Some((time, count)) = next.filter(|next| next.0 < end) {
            agenda.schedule(time, Happening::HeadCount(count));
            self.planned += 1;
        }
    }

    fn admit<G: PotentialGame>(
        &mut self,
        count: u64,
        state: &mut State<G>,
        best: &mut Best<G>,
        meter: &mut Meter,
    ) {
        while state.census().players() != count {
            let joins = state.census().players() < count;
            let pool = if joins { self.first } else { state.census() };
            let (group, rank) = pool.group_at(below(&mut self.stream, pool.players()));
            let (strategy, change) = if joins {
                let options = pool.strategies(group);
                (options.start + below(&mut self.stream, options.len() as u64) as usize, 1)
            } else {
                (pool.strategy_at(group, rank), -1)
            };
            state.adjust(group, strategy, change);
            best.adjust(group, change);
            meter.count(strategy, change);
            self.has_emptied[group] |= state.census().size(group) == 0;
            self.changes += 1;
        }
        state.reweigh();
        best.absorb_changes();
    }
}

/// Integrates over time, at a constant cost per move.
struct Meter {
    now: Sample,
    weight: f64,
    opened: f64,
    /// The integral of the players' weight since the batch opened.
    weighted_time: f64,
    /// Integrals. Those of flows lack the present head count times `weighted_time`.
    sums: Averages,
    epsilon: f64,
    time_to_epsilon: Option<f64>,
}

impl Meter {
    fn new<G: PotentialGame>(state: &State<G>, best_potential: f64, epsilon: f64) -> Self {
        let now = Sample { time: 0.0, potential: 0.0, best_potential, total_cost: 0.0, players: 0 };
        let sums =
            Averages { flows: vec![0.0; state.census().counts().len()], ..Default::default() };
        let mut meter = Self {
            now,
            weight: 0.0,
            opened: 0.0,
            weighted_time: 0.0,
            sums,
            epsilon,
            time_to_epsilon: None,
        };
        meter.update(0.0, state);
        meter
    }

    /// Counts the last reading up to `time`, and takes a new one.
    #[inline]
    fn update<G: PotentialGame>(&mut self, time: f64, state: &State<G>) {
        let Self { now, sums, .. } = self;
        let span = time - std::mem::replace(&mut now.time, time);
        sums.potential += span * now.potential;
        sums.distance += span * now.distance();
        sums.total_cost += span * now.total_cost;
        sums.players += span * now.players as i64 as f64;
        self.weighted_time += span * std::mem::replace(&mut self.weight, state.weight());
        (now.potential, now.total_cost) = (state.potential(), state.total_cost());
        now.players = state.census().players();
        if self.time_to_epsilon.is_none() && now.distance() <= self.epsilon {
            self.time_to_epsilon = Some(time);
        }
    }

    /// Notes a change in a strategy's head count, at the time of the last reading.
    #[inline]
    fn count(&mut self, strategy: usize, change: i64) {
        self.sums.flows[strategy] -= change as f64 * self.weighted_time;
    }

    fn close(&mut self, census: &Census) -> Averages {
        let span = self.now.time - std::mem::replace(&mut self.opened, self.now.time);
        let weighted_time = std::mem::take(&mut self.weighted_time);
        let fresh = Averages { flows: vec![0.0; census.counts().len()], ..Default::default() };
        let sums = std::mem::replace(&mut self.sums, fresh);
        let flow =
            |(sum, &count): (f64, &u64)| (sum + count as f64 * weighted_time).max(0.0) / span;
        Averages {
            potential: sums.potential / span,
            distance: sums.distance / span,
            total_cost: sums.total_cost / span,
            players: sums.players / span,
            flows: sums.flows.into_iter().zip(census.counts()).map(flow).collect(),
        }
    }
}
