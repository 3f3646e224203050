//! The day loop on vehicles.

use std::cell::LazyCell;
use std::sync::Arc;

use super::departures::Dispatcher;
use super::vehicle_detours::detours;
use super::vehicle_learners::{Cells, Learners};
use crate::behaviour::Population;
use crate::math::random::Draws;
use crate::model::network::LinkId;
use crate::routing::{ExpandedGraph, Routes};
use crate::simulation::{Observation, World};
use crate::support::error::{Result, error};
use crate::vehicles::profiles::TravelTimeProfiles;
use crate::vehicles::{Fleet, Vehicle};
use crate::vehicles::{Incident, Roadways};
use crate::vehicles::{NetworkLoading, drive};

/// The most pairs times periods of departure.
const CELL_LIMIT: usize = 20_000_000;

/// How the recruits are routed on one day.
#[derive(Debug, Clone, Copy)]
pub enum Guidance<'a> {
    /// Not at all: they learn like everyone else.
    Nobody,
    /// In proportion to these flows, in every period, for this fraction of them.
    Routes(&'a Routes, f64),
    /// By what the fleet has learnt of the marginal costs, for this fraction of them.
    Marginal(f64),
}

/// One day that has been driven.
#[derive(Debug, Clone)]
pub struct Travelled {
    /// The vehicles.
    pub fleet: Fleet,
    /// What became of them.
    pub day: NetworkLoading,
}

/// Learning populations on the event-driven loader, advanced a day at a time.
#[derive(Clone)]
pub struct VehicleSimulation {
    cells: Cells,
    day: usize,
    recruited: Vec<f64>,
    selfish: Learners,
    /// The fleet, if it learns marginal costs.
    guided: Option<Learners>,
}

impl VehicleSimulation {
    /// The morning of day 1. The game's trips are those of the whole profile. With
    /// `learns_marginal_costs`, [`Guidance::Marginal`] can be used.
    pub fn new(
        world: Arc<World>,
        roadways: Arc<Roadways>,
        draws: Draws,
        learns_marginal_costs: bool,
    ) -> Result<Self> {
        let (demand, populations) = (world.game.demand(), world.populations.clone());
        Self::check(demand.pairs().len(), demand.counts().assigned, &roadways, &populations)?;
        let recruited = vec![0.0; demand.pairs().len()];
        let cells = Cells {
            ties: Arc::new(ExpandedGraph::new(world.game.network())),
            world,
            roadways,
            draws,
        };
        let guided =
            learns_marginal_costs.then(|| Learners::new(&cells, vec![Population::default()], true));
        Ok(Self {
            selfish: Learners::new(&cells, populations, false),
            guided,
            cells,
            day: 1,
            recruited,
        })
    }

    /// Checks that a demand is within the limits, and that its populations can be vehicles.
    pub(crate) fn check(
        pairs: usize,
        trips: f64,
        roadways: &Roadways,
        populations: &[Population],
    ) -> Result<()> {
        Fleet::check_size(trips)?;
        roadways.end_after(roadways.settings.duration_s)?;
        if pairs * roadways.settings.profile.len() > CELL_LIMIT {
            return Err(error!(
                Limit: "pairs times periods of departure passes the limit of {CELL_LIMIT}"
            ));
        }
        if populations
            .iter()
            .any(|population| population.vehicle_size != 1.0 || population.learner.is_continuous())
        {
            return Err(error!(
                "the events model has vehicles of one size, which learn once a day; vehicle_size and replicator-ode need the static model"
            ));
        }
        Ok(())
    }

    /// What is being simulated.
    pub fn world(&self) -> &Arc<World> {
        &self.cells.world
    }

    /// The links.
    pub fn roadways(&self) -> &Roadways {
        &self.cells.roadways
    }

    /// The day that is about to be travelled, counted from 1.
    pub fn day(&self) -> usize {
        self.day
    }

    /// Sets the share of each pair that can be guided.
    pub fn recruit(&mut self, shares: &[f64]) {
        self.recruited = shares.to_vec();
    }

    /// Drives today's vehicles.
    pub fn travel(&self, guidance: Guidance, incidents: &[Incident]) -> Result<Travelled> {
        let Cells { world, roadways, draws, .. } = &self.cells;
        let mut dispatcher = Dispatcher::new(roadways.settings.departures, *draws, self.day);
        let mut fleet = Fleet::default();
        for pair in 0..world.game.demand().pairs().len() {
            let advised = LazyCell::new(|| {
                if let Guidance::Routes(routes, _) = guidance {
                    routes.of_pair(pair)
                } else {
                    Vec::new()
                }
            });
            for period in 0..roadways.settings.profile.len() {
                let ([start, end], mut options) = (self.cells.span(period), Vec::new());
                dispatcher.dispatch(self.cells.trips(pair, period), |when, pick| {
                    if options.is_empty() {
                        options = self.options(pair, period, guidance, &advised);
                    }
                    let chosen = options
                        .partition_point(|option| option.up_to <= pick)
                        .min(options.len() - 1);
                    let RouteOption { links, is_controlled, stored, .. } = &mut options[chosen];
                    let route = *stored.get_or_insert_with(|| fleet.add_route(links));
                    fleet.vehicles.push(Vehicle {
                        is_controlled: *is_controlled,
                        ..Vehicle::car(start + when * (end - start), route)
                    });
                });
            }
        }
        Ok(Travelled { day: drive(roadways, incidents, &fleet)?, fleet })
    }

    fn options<'a>(
        &'a self,
        pair: usize,
        period: usize,
        guidance: Guidance,
        advised: &'a [(Vec<LinkId>, f64)],
    ) -> Vec<RouteOption<'a>> {
        let (guided, active): (Vec<_>, _) = match (guidance, &self.guided) {
            (Guidance::Routes(_, active), _) => {
                (advised.iter().map(|(links, flow)| (&links[..], *flow)).collect(), active)
            }
            (Guidance::Marginal(active), Some(fleet)) => {
                (fleet.splits(pair, period).collect(), active)
            }
            _ => (Vec::new(), 0.0),
        };
        let total: f64 = guided.iter().map(|route| route.1).sum();
        let controlled = if total > 0.0 { active * self.recruited[pair] } else { 0.0 };
        let selfish = self
            .selfish
            .splits(pair, period)
            .map(|(links, share)| (links, (1.0 - controlled) * share, false));
        let options = selfish.chain(
            guided.into_iter().map(|(links, flow)| (links, controlled * flow / total, true)),
        );
        (options.filter(|option| option.1 > 0.0))
            .scan(0.0, |up_to, (links, chance, is_controlled)| {
                *up_to += chance;
                Some(RouteOption { links, up_to: *up_to, is_controlled, stored: None })
            })
            .collect()
    }

    /// What each link took at each time of a day that was driven.
    pub fn profiles(&self, travelled: &Travelled, incidents: &[Incident]) -> TravelTimeProfiles {
        TravelTimeProfiles::new(&self.cells.roadways, incidents, &travelled.day.log)
    }

    /// Today's shares and costs on some pairs, in the busiest period of departure.
    pub fn observe(&self, profiles: &TravelTimeProfiles, pairs: &[usize]) -> Vec<Observation> {
        let profile = &self.cells.roadways.settings.profile;
        let busiest = (0..profile.len()).max_by(|&a, &b| profile[a].total_cmp(&profile[b]));
        let of_pair =
            |&pair| self.selfish.observe(&self.cells, profiles, pair, busiest.unwrap_or(0));
        pairs.iter().flat_map(of_pair).collect()
    }

    /// Each route of a fleet's controlled vehicles: its cost as a multiple of the least for their
    /// period of departure, and how many they are.
    pub fn detours(&self, fleet: &Fleet, profiles: &TravelTimeProfiles) -> Vec<(f64, f64)> {
        detours(&self.cells, fleet, profiles)
    }

    /// Lets everyone learn from the day, and moves on to tomorrow. Returns the day's dynamic
    /// relative gap: how much more the populations' routes cost than the cheapest for their time.
    pub fn advance(&mut self, profiles: &TravelTimeProfiles) -> f64 {
        self.guided.iter_mut().for_each(|fleet| _ = fleet.learn(&self.cells, self.day, profiles));
        let gap = self.selfish.learn(&self.cells, self.day, profiles);
        self.day += 1;
        gap
    }
}

/// One way for a cell's vehicles to go.
struct RouteOption<'a> {
    links: &'a [LinkId],
    /// Its chance, with those of the options before it.
    up_to: f64,
    is_controlled: bool,
    stored: Option<u32>,
}
