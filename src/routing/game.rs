//! The routing game: a network, its costs and its demand, checked against each other.

use std::ops::Range;
use std::sync::Arc;

use crate::model::class::VehicleClass;
use crate::model::cost::{CostFactors, LinkCosts, Objective};
use crate::model::demand::{Demand, Pair};
use crate::model::network::signal::Signal;
use crate::model::network::{Network, NodeId};
use crate::routing::ties::add_tied_routes;
use crate::routing::{Permutation, Router, Routes, Totals};
use crate::support::error::{Result, error};

/// No link may cost more than this in total, even carrying every trip. Sums then stay finite.
const COST_LIMIT: f64 = 1e150;
/// How many pairs an error lists.
const PAIRS_NAMED: usize = 10;

/// What to do with trips that have no route.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreachable {
    /// Fail, naming the pairs.
    Refuse,
    /// Leave them out, and count them.
    Skip,
}

/// Everything that equilibria, learning and control are computed on.
#[derive(Debug)]
pub struct Game {
    network: Arc<Network>,
    demand: Demand,
    factors: CostFactors,
    costs: LinkCosts,
    router: Arc<Router>,
}

impl Game {
    /// Checks that every pair has a route and that no cost can overflow.
    pub fn new(
        network: Network,
        mut demand: Demand,
        factors: CostFactors,
        unreachable: Unreachable,
    ) -> Result<Self> {
        let costs = LinkCosts::new(&network, factors)?;
        check_magnitudes(&network, &costs, demand.counts().assigned)?;
        let router = Router::new(&network, &demand);
        demand.set_aside_unreachable(&least_costs(&router, &demand, &costs.free_flow()));
        if unreachable == Unreachable::Refuse {
            check_all_reachable(&network, &demand)?;
        }
        if demand.pairs().is_empty() {
            return Err(error!("there are no trips that travel from one node to another"));
        }
        Ok(Self { network: network.into(), demand, factors, costs, router: router.into() })
    }

    /// The same roads, with each pair's trips multiplied by its weight. A weight of zero drops it.
    pub(crate) fn reweighted(&self, weights: &[f64]) -> Self {
        self.with_demand(self.demand.reweighted(weights))
    }

    /// The same roads, with other trips between the same pairs.
    pub(crate) fn with_demand(&self, demand: Demand) -> Self {
        Self {
            network: self.network.clone(),
            demand,
            factors: self.factors,
            costs: self.costs.clone(),
            router: self.router.clone(),
        }
    }

    /// The same game, with other timings of its signals.
    pub(crate) fn retimed(&self, signals: Vec<Signal>) -> Result<Self> {
        let (mut game, mut network) =
            (self.with_demand(self.demand.clone()), self.network().clone());
        game.costs.set_signals(&network, &signals)?;
        network.retime(signals);
        Ok(Self { network: network.into(), ..game })
    }

    /// The same game, with its pairs and its links in other orders.
    pub(crate) fn permuted(&self, pairs: &Permutation, links: &Permutation) -> Self {
        let network = self.network.renumbered(links.new_link());
        let demand = self.demand.permuted(pairs.old_places(), links.new_link());
        Self {
            router: Router::new(&network, &demand).into(),
            network: network.into(),
            demand,
            factors: self.factors,
            costs: self.costs.of_links(links.old_places()),
        }
    }

    /// The same game, with its demand not split by period.
    pub(crate) fn whole(&self) -> Self {
        self.with_demand(self.demand.whole().clone())
    }

    /// The roads.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// An order of nodes and links that does not depend on the input's.
    pub(crate) fn order(&self) -> &crate::routing::CanonicalOrder {
        &self.router.order
    }

    /// The trips.
    pub fn demand(&self) -> &Demand {
        &self.demand
    }

    /// How tolls and lengths entered the costs.
    pub fn factors(&self) -> CostFactors {
        self.factors
    }

    /// The links' cost functions.
    pub fn costs(&self) -> &LinkCosts {
        &self.costs
    }

    /// Each pair's least cost over the whole network.
    pub fn shortest_costs(&self, link_costs: &[f64]) -> Vec<f64> {
        least_costs(&self.router, &self.demand, link_costs)
    }

    /// See [`Router::skims`].
    pub(crate) fn skims(
        &self,
        zones: &[NodeId],
        link_costs: &[f64],
        per_link: &[Totals],
    ) -> [Vec<f64>; 4] {
        self.router.skims(zones, link_costs, per_link)
    }

    /// Runs a search on each class's routes in turn, with the links that it may not use closed.
    fn by_class<T>(
        &self,
        routes: &mut Routes,
        link_costs: &[f64],
        search: impl Fn(&mut Routes, &[f64]) -> T,
    ) -> Vec<T> {
        if !self.demand.has_bans() {
            return vec![search(routes, link_costs)];
        }
        let mut rest = std::mem::take(&mut routes.blocks);
        let classes = self.demand.classes().iter().filter(|(_, pairs)| !pairs.is_empty());
        let of_class = |(class, pairs): &(Arc<VehicleClass>, Range<usize>)| {
            let count = rest.partition_point(|block| block.pairs().end <= pairs.end);
            let mut own = Routes { blocks: rest.drain(..count).collect() };
            let found = search(&mut own, &class.with_bans(link_costs));
            routes.blocks.append(&mut own.blocks);
            found
        };
        classes.map(of_class).collect()
    }

    /// Adds each pair's shortest route where it beats all the known ones, with no flow, and
    /// returns each pair's least cost.
    pub(crate) fn discover(&self, routes: &mut Routes, link_costs: &[f64]) -> Vec<f64> {
        let found = self.by_class(routes, link_costs, |routes, costs| {
            self.router.discover(&self.demand, routes, costs)
        });
        found.into_iter().reduce(|all, next| [all, next].concat()).unwrap_or_default()
    }

    /// Adds, with no flow, every route that is within about `tolerance` of its pair's shortest.
    /// It gives up, with only some added, if they are too many to list.
    pub(crate) fn add_tied_routes(
        &self,
        routes: &mut Routes,
        link_costs: &[f64],
        tolerance: f64,
    ) -> Option<()> {
        let add = |routes: &mut Routes, costs: &[f64]| {
            add_tied_routes(&self.router.hierarchy, &self.demand, routes, costs, tolerance)
        };
        self.by_class(routes, link_costs, add).into_iter().collect()
    }

    /// Every trip on its pair's shortest route.
    pub fn all_or_nothing(&self, link_costs: &[f64]) -> Routes {
        let mut routes = Routes::empty(&self.demand, self.network.dummy_links());
        self.discover(&mut routes, link_costs);
        routes.set_flows(|pair, only| only[0].flow = self.demand.pairs()[pair].trips);
        routes
    }
}

/// Each pair's least cost on the links that its class may use.
fn least_costs(router: &Router, demand: &Demand, link_costs: &[f64]) -> Vec<f64> {
    let mut least = router.distances(demand, link_costs);
    for (class, pairs) in demand.classes().iter().filter(|own| !own.0.banned_links.is_empty()) {
        let own = router.distances(demand, &class.with_bans(link_costs));
        least[pairs.clone()].copy_from_slice(&own[pairs.clone()]);
    }
    least
}

/// Checks that no link's cost can overflow, even if it carries all of `trips`.
pub(crate) fn check_magnitudes(network: &Network, costs: &LinkCosts, trips: f64) -> Result<()> {
    for link in network.graph().edge_indices() {
        let (price, slope) = costs.price(Objective::System, link.index(), trips);
        let within_limit = price * trips.max(1.0) <= COST_LIMIT && slope.is_finite();
        if !within_limit && !costs.closes(link) {
            return Err(error!(
                Limit: "the cost of {} would pass the limit of {COST_LIMIT:e} if all \
                 {trips:e} trips used it; check its delay, its capacity and the demand",
                network.describe(link),
            ));
        }
    }
    Ok(())
}

fn check_all_reachable(network: &Network, demand: &Demand) -> Result<()> {
    let pairs = demand.unreachable();
    if pairs.is_empty() {
        return Ok(());
    }
    Err(error!(
        "{} trips have no route{}: {}. To leave them out and count them, use --skip-unreachable \
         (in a scenario, demand.skip_unreachable = true)",
        demand.counts().unreachable,
        if demand.has_bans() { " that is open to their class" } else { "" },
        name_pairs(network, pairs),
    ))
}

/// The first few of some pairs, for a message.
pub(crate) fn name_pairs(network: &Network, pairs: &[Pair]) -> String {
    let mut names: Vec<_> = (pairs.iter().take(PAIRS_NAMED))
        .map(|pair| {
            format!("{} -> {}", network.zone_name(pair.origin), network.zone_name(pair.destination))
        })
        .collect();
    if pairs.len() > PAIRS_NAMED {
        names.push(format!("and {} more pairs", pairs.len() - PAIRS_NAMED));
    }
    names.join(", ")
}
