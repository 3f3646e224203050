//! Learning per *cell*: one pair in one period of departure.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::behaviour::{Population, SLOTS, Slots};
use crate::math::random::Draws;
use crate::model::cost::relative_gap;
use crate::model::network::LinkId;
use crate::routing::ExpandedGraph;
use crate::simulation::{Observation, UserClass, World, link_normals};
use crate::vehicles::Roadways;
use crate::vehicles::profiles::TravelTimeProfiles;
use crate::vehicles::search::{Tree, Trip, Valuation};

/// What the cells are of.
#[derive(Clone)]
pub struct Cells {
    pub world: Arc<World>,
    pub roadways: Arc<Roadways>,
    pub ties: Arc<ExpandedGraph>,
    pub draws: Draws,
}

impl Cells {
    pub fn trips(&self, pair: usize, period: usize) -> f64 {
        let profile = &self.roadways.settings.profile;
        self.world.game.demand().pairs()[pair].trips * profile[period] / profile.iter().sum::<f64>()
    }

    /// When a period starts and ends.
    pub fn span(&self, period: usize) -> [f64; 2] {
        let settings = &self.roadways.settings;
        [period, period + 1]
            .map(|period| settings.duration_s * period as f64 / settings.profile.len() as f64)
    }

    pub fn middle(&self, period: usize) -> f64 {
        self.span(period).iter().sum::<f64>() / 2.0
    }

    /// How someone with this value of time counts their own cost.
    pub fn valuation<'a>(
        &'a self,
        profiles: &'a TravelTimeProfiles,
        value_of_time: f64,
    ) -> Valuation<'a> {
        Valuation {
            profiles,
            second: 1.0 / self.roadways.seconds,
            fixed: self.world.game.costs().fixed(),
            fixed_weight: 1.0 / value_of_time,
            counts_harm: false,
        }
    }
}

/// The cells of one origin, pair after pair.
#[derive(Debug, Clone)]
struct District {
    pairs: Range<usize>,
    /// Per cell, the route in each slot that is filled.
    routes: Vec<Vec<Arc<[LinkId]>>>,
    slots: Slots,
}

impl District {
    /// Per cell and slot, the cost of its route as `see` makes it; infinite for an empty slot.
    fn costs(
        &self,
        cells: &Cells,
        valuation: Valuation,
        see: impl Fn(LinkId, f64, f64) -> f64,
    ) -> Vec<f64> {
        let (mut costs, mut trips) = (Vec::with_capacity(self.routes.len() * SLOTS), Vec::new());
        for by_period in self.routes.chunks(self.routes.len() / self.pairs.len()) {
            for (period, routes) in by_period.iter().enumerate() {
                trips.extend(routes.iter().map(|route| Trip::new(route, cells.middle(period))));
            }
            valuation.travel(&mut trips, &see);
            let mut costed = trips.drain(..).map(|trip| trip.cost);
            for routes in by_period {
                costs.extend(costed.by_ref().take(routes.len()));
                costs.resize(costs.len() + SLOTS - routes.len(), f64::INFINITY);
            }
        }
        costs
    }
}

/// Populations that share the routes they know.
#[derive(Debug, Clone)]
pub struct Learners {
    populations: Vec<Population>,
    /// Whether they count the delay that they cause to others.
    counts_harm: bool,
    periods: usize,
    districts: Vec<District>,
}

/// What a district learns from.
struct Evening<'a> {
    cells: &'a Cells,
    day: usize,
    profiles: &'a TravelTimeProfiles,
    normals: Vec<f64>,
}

impl Learners {
    pub fn new(cells: &Cells, populations: Vec<Population>, counts_harm: bool) -> Self {
        let (world, periods) = (&cells.world, cells.roadways.settings.profile.len());
        let first = world.first_shares(&UserClass::of(&world.populations)).swap_remove(0);
        let district = |pairs: Range<usize>| {
            let (mut routes, mut slots) =
                (Vec::new(), Slots::new(&populations, pairs.len() * periods));
            for mut known in pairs.clone().map(|pair| first.of_pair(pair)) {
                known.sort_by(|a, b| b.1.total_cmp(&a.1));
                let (links, shares): (Vec<Arc<[_]>>, Vec<_>) = known
                    .into_iter()
                    .take(SLOTS)
                    .map(|(links, share)| (links.into(), share))
                    .unzip();
                for _ in 0..periods {
                    slots.start(&populations, routes.len(), &shares);
                    routes.push(links.clone());
                }
            }
            District { pairs, routes, slots }
        };
        let districts = world
            .game
            .demand()
            .by_origin()
            .collect::<Vec<_>>()
            .into_par_iter()
            .map(district)
            .collect();
        Self { populations, counts_harm, periods, districts }
    }

    /// A cell's district, and its place there.
    fn locate(&self, pair: usize, period: usize) -> (&District, usize) {
        let district =
            &self.districts[self.districts.partition_point(|district| district.pairs.end <= pair)];
        (district, (pair - district.pairs.start) * self.periods + period)
    }

    /// Each population's shares of a cell's routes, with their costs.
    pub fn observe(
        &self,
        cells: &Cells,
        profiles: &TravelTimeProfiles,
        pair: usize,
        period: usize,
    ) -> Vec<Observation> {
        let ((district, cell), mut seen) = (self.locate(pair, period), Vec::new());
        let members = self.populations.iter().enumerate();
        for (population, group) in members.filter(|(_, group)| group.share_of(pair) > 0.0) {
            let valuation = cells.valuation(profiles, group.value_of_time);
            seen.extend(district.routes[cell].iter().enumerate().map(|(slot, links)| {
                Observation {
                    population,
                    pair,
                    links: links.to_vec(),
                    share: district.slots.share(population, cell, slot),
                    loss: valuation.cost_of(links, cells.middle(period)),
                }
            }));
        }
        seen
    }

    /// A cell's routes, each with its share of all the populations' trips.
    pub fn splits(&self, pair: usize, period: usize) -> impl Iterator<Item = (&[LinkId], f64)> {
        let (district, cell) = self.locate(pair, period);
        district.routes[cell].iter().enumerate().map(move |(slot, links)| {
            let members = self.populations.iter().enumerate();
            (
                &links[..],
                members
                    .map(|(member, group)| {
                        group.share_of(pair) * district.slots.share(member, cell, slot)
                    })
                    .sum(),
            )
        })
    }

    /// Takes a day's step, and returns that day's relative gap.
    pub fn learn(&mut self, cells: &Cells, day: usize, profiles: &TravelTimeProfiles) -> f64 {
        let evening = Evening {
            cells,
            day,
            profiles,
            normals: link_normals(cells.draws, day, cells.world.game.network().link_count()),
        };
        let mut districts = std::mem::take(&mut self.districts);
        let totals: Vec<_> = districts
            .par_iter_mut()
            .enumerate()
            .map(|(index, district)| self.teach(index, district, &evening))
            .collect();
        self.districts = districts;
        let [paid, least] =
            [0, 1].map(|part| totals.iter().map(|totals| totals[part]).sum::<f64>());
        relative_gap(paid - least, least)
    }

    /// Returns what the district's learners paid, and the least that they could have.
    fn teach(&self, index: usize, district: &mut District, evening: &Evening) -> [f64; 2] {
        let Evening { cells, day, profiles, ref normals } = *evening;
        let (world, pairs) = (&cells.world, cells.world.game.demand().pairs());
        let (mut totals, mut newcomers) = ([0.0; 2], Vec::new());
        for UserClass { value_of_time, members } in UserClass::of(&self.populations) {
            let valuation = Valuation {
                counts_harm: self.counts_harm,
                ..cells.valuation(profiles, value_of_time)
            };
            let costs = district.costs(cells, valuation, |_, cost, _| cost);
            let grow = |period| {
                Tree::grow(
                    &cells.ties,
                    valuation,
                    pairs[district.pairs.start].origin,
                    cells.middle(period),
                )
            };
            let trees: Vec<_> = (0..self.periods).map(grow).collect();
            for (cell, (routes, costs)) in
                district.routes.iter().zip(costs.chunks(SLOTS)).enumerate()
            {
                let (pair, period) =
                    (district.pairs.start + cell / self.periods, cell % self.periods);
                let (known, least) = (
                    costs.iter().copied().fold(f64::INFINITY, f64::min),
                    trees[period].cost_to(pairs[pair].destination),
                );
                for &member in &members {
                    let trips = cells.trips(pair, period) * self.populations[member].share_of(pair);
                    totals[0] += trips
                        * (0..routes.len())
                            .map(|slot| district.slots.share(member, cell, slot) * costs[slot])
                            .sum::<f64>();
                    totals[1] += trips * least.min(known);
                }
                if world.discover && least < known * (1.0 - 1e-9) {
                    newcomers.push((cell, trees[period].route_to(pairs[pair].destination)));
                }
            }
            for member in members {
                let population = &self.populations[member];
                let observed = (population.noise > 0.0).then(|| {
                    district.costs(cells, valuation, |link, cost, delay| {
                        population.observe(cost, delay, normals[link.index()])
                    })
                });
                district.slots.learn(
                    member,
                    population,
                    (&costs, observed.as_deref()),
                    (cells.draws, day, index),
                );
            }
        }
        for (cell, route) in newcomers {
            let routes = &mut district.routes[cell];
            if routes.iter().all(|known| known[..] != route[..])
                && let Some(slot) = district.slots.admit(
                    &self.populations,
                    cell,
                    routes.len(),
                    world.entry_share(day + 1),
                )
            {
                routes.splice(slot..routes.len().min(slot + 1), [route.into()]);
            }
        }
        totals
    }
}
