//! What a game is played on: the seats with their routes, and everyone else's traffic.

use serde::Serialize;

use crate::behaviour::rules::Hedge;
use crate::behaviour::{Losses, Population, Rate, Rule};
use crate::math::lanes::Lanes;
use crate::math::vector::dot;
use crate::model::network::LinkId;
use crate::routing::game::Game;
use crate::scenario::Scenario;
use crate::simulation::{Conditions, Timeline};
use crate::study::contested_pairs;
use crate::support::error::{Result, error};
use crate::support::progress::Progress;

const SEAT_LIMIT: usize = 200;
/// The most routes that a seat chooses among.
const ROUTE_LIMIT: usize = 6;

/// One player's trips.
#[derive(Serialize)]
pub struct Seat {
    /// The nodes where they start and end, by position.
    pub ends: [usize; 2],
    pub origin: String,
    pub destination: String,
    pub trips: f64,
    /// Each route's links, by position.
    pub routes: Vec<Vec<usize>>,
    /// The same with the dummy links of their turns, which their costs are the sums of.
    #[serde(skip)]
    pub with_dummies: Vec<Vec<usize>>,
}

/// This text identifies a stored game, so it has only what the routes' dummies follow from.
impl std::fmt::Debug for Seat {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        (f.debug_struct("Seat").field("ends", &self.ends).field("origin", &self.origin))
            .field("destination", &self.destination)
            .field("trips", &self.trips)
            .field("routes", &self.routes)
            .finish()
    }
}

/// One round on the roads.
#[derive(Debug, Default)]
pub struct RoundFlows {
    pub link_flows: Vec<f64>,
    pub link_costs: Vec<f64>,
}

#[derive(Debug)]
pub struct Board {
    pub game: Game,
    pub seats: Vec<Seat>,
    /// The link flows of the pairs that have no seat, which stay as at the equilibrium.
    pub background: Vec<f64>,
    rate: Rate,
    losses: Losses,
}

impl Board {
    /// Gives the seats the most contested pairs. If those are fewer, seats share them.
    pub fn new(
        scenario: &Scenario,
        seats: usize,
        progress: &dyn Progress,
    ) -> Result<(Self, Vec<String>)> {
        if !(1..=SEAT_LIMIT).contains(&seats) {
            return Err(error!(
                "--seats must be from 1 to the limit of {SEAT_LIMIT}, but is {seats}"
            ));
        }
        let loaded = scenario.load()?;
        let (game, mut warnings) = (loaded.game, loaded.provenance.warnings);
        let Population { rate, losses, .. } = scenario.populations(&game)?[0];
        if scenario.control.is_some() || !scenario.event.is_empty() {
            warnings.push("the game has no control and no events, so those are left out".into());
        }
        let everyone = [Population::default()];
        let timeline = Timeline::solve(&game, &everyone, &[], 1, scenario.equilibrium, progress);
        let conditions = &timeline.on(1).conditions;
        let pairs = contested_pairs(conditions, seats);
        if pairs.is_empty() {
            return Err(error!(
                "no pair uses more than one route at the equilibrium or the optimum, so there is \
                 nothing to choose; raise demand.scale"
            ));
        }
        let pair_of = |seat: usize| pairs[seat % pairs.len()];
        let seat = |index: usize| {
            let sharers = (0..seats).filter(|&other| pair_of(other) == pair_of(index)).count();
            Seat::new(&game, conditions, pair_of(index), sharers)
        };
        let others = conditions.equilibrium.routes().into_owned();
        let background = others.scaled(|pair| f64::from(!pairs.contains(&pair))).link_flows();
        let seats = (0..seats).map(seat).collect();
        Ok((Self { game, seats, background, rate, losses }, warnings))
    }

    /// The traffic when each seat splits its trips by these shares.
    pub fn traffic<'a>(&self, splits: impl Iterator<Item = &'a Vec<f64>>) -> RoundFlows {
        let mut link_flows = self.background.clone();
        for (seat, shares) in self.seats.iter().zip(splits) {
            for (route, share) in seat.with_dummies.iter().zip(shares) {
                route.iter().for_each(|&link| link_flows[link] += seat.trips * share);
            }
        }
        RoundFlows { link_costs: self.game.costs().at(&link_flows), link_flows }
    }

    /// The mean cost of the seats' trips.
    pub fn mean_cost(&self, traffic: &RoundFlows) -> f64 {
        let own = traffic.link_flows.iter().zip(&self.background).map(|(all, other)| all - other);
        let cost: f64 = own.zip(&traffic.link_costs).map(|(flow, cost)| flow * cost).sum();
        cost / self.seats.iter().map(|seat| seat.trips).sum::<f64>()
    }

    /// Routes' costs in the unit that the scenario's drivers learn from.
    pub fn losses(&self, shares: &[f64], costs: &[f64]) -> Vec<f64> {
        let mean = dot(shares, costs);
        let unit = if self.losses == Losses::Relative && mean > 0.0 { mean } else { 1.0 };
        costs.iter().map(|cost| cost / unit).collect()
    }

    /// A bot's next split: one step of Hedge at the scenario's rate.
    pub fn learn(&self, round: usize, shares: &[f64], costs: &[f64]) -> Vec<f64> {
        let lanes = |values: Vec<f64>| values.into_iter().map(Lanes::splat).collect::<Vec<_>>();
        let mut memory = lanes(shares.iter().map(|&share| Hedge.remember(0, share)).collect());
        let (mut next, losses) = (lanes(shares.to_vec()), lanes(self.losses(shares, costs)));
        Hedge.step(&mut next, &mut memory, &losses, self.rate.on(round));
        next.iter().map(|share| share.0[0]).collect()
    }

    /// A route as results name it.
    pub fn route_name(&self, route: &[usize]) -> String {
        let word = |&link: &usize| self.game.network().link_word(LinkId::new(link));
        route.iter().map(word).collect::<Vec<_>>().join(" ")
    }

    /// All that a round's outcome depends on, as text.
    pub fn identity(&self) -> String {
        let delays: Vec<_> =
            self.game.network().graph().edge_weights().map(|link| &link.delay).collect();
        let costs = (delays, self.game.costs().fixed());
        let network = self.game.network();
        let junctions = (network.junctions().penalties_s(), network.junctions().signals());
        let junctions =
            if network.junctions().is_empty() { String::new() } else { format!("{junctions:?}") };
        format!("{:?}{junctions}", (&self.seats, &self.background, costs, self.rate, self.losses))
    }
}

impl Seat {
    /// Its routes are the most used at the equilibrium and the optimum together.
    fn new(game: &Game, conditions: &Conditions, pair: usize, sharers: usize) -> Self {
        let mut known: Vec<(Vec<LinkId>, f64)> = Vec::new();
        let solutions = [&conditions.equilibrium, &conditions.optimum];
        for (links, flow) in solutions.iter().flat_map(|solution| solution.routes().of_pair(pair)) {
            match known.iter_mut().find(|route| route.0 == links) {
                Some(route) => route.1 += flow,
                None => known.push((links, flow)),
            }
        }
        known.sort_by(|a, b| b.1.total_cmp(&a.1));
        known.truncate(ROUTE_LIMIT);
        let routes = known.iter().map(|(links, _)| links.iter().map(|link| link.index()).collect());
        let (network, pair) = (game.network(), game.demand().pairs()[pair]);
        Self {
            ends: [pair.origin.index(), pair.destination.index()],
            origin: network.zone_name(pair.origin).into(),
            destination: network.zone_name(pair.destination).into(),
            trips: pair.trips / sharers as f64,
            routes: routes.collect(),
            with_dummies: (known.iter())
                .map(|own| network.dummy_links().along(own.0.clone()).map(LinkId::index).collect())
                .collect(),
        }
    }

    pub fn even_split(&self) -> Vec<f64> {
        vec![1.0 / self.routes.len() as f64; self.routes.len()]
    }

    /// Each route's cost.
    pub fn costs(&self, traffic: &RoundFlows) -> Vec<f64> {
        let cost = |route: &Vec<usize>| route.iter().map(|&link| traffic.link_costs[link]).sum();
        self.with_dummies.iter().map(cost).collect()
    }
}
