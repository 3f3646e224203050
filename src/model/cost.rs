//! What travellers pay on each link: its delay, plus its toll and length in units of time.

use serde::Serialize;

use crate::model::delay::{Delay, DelayFunction, Derivatives, Polynomial, Resized, Signalised};
use crate::model::network::signal::Signal;
use crate::model::network::{LinkId, Network};
use crate::support::error::{Result, non_negative};

/// The cost of a closed link. It is finite, so that a flow of zero times it is zero.
pub const CLOSED: f64 = 1e200;

/// Whether a cost includes that of a closed link.
#[inline(always)]
pub fn is_closed(cost: f64) -> bool {
    cost > 1e175
}

/// The relative gap: what trips cost above their shortest routes, as a fraction of the latter.
pub fn relative_gap(excess_cost: f64, shortest_cost: f64) -> f64 {
    if excess_cost > 0.0 { (excess_cost / shortest_cost).min(f64::MAX) } else { 0.0 }
}

/// How tolls and lengths convert to time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct CostFactors {
    /// Time per unit of toll.
    pub toll_factor: f64,
    /// Time per unit of length.
    pub distance_factor: f64,
}

/// Whose cost a set of flows minimises.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Objective {
    /// Each traveller's own: the user equilibrium.
    User,
    /// Everyone's together: the system optimum.
    System,
    /// Each traveller's own, plus this fraction of the delay that they cause to others.
    Mixed(f64),
}

/// The cost function of every link. It stands apart from the network, so that a day or a class
/// of travellers can have its own. After the network's links come its
/// [`DummyLinks`](crate::network::DummyLinks), whose delays are the turn penalties.
#[derive(Debug, Clone)]
pub struct LinkCosts {
    delays: Vec<Delay>,
    fixed: Vec<f64>,
}

impl LinkCosts {
    /// The generalised costs of a network's links.
    pub fn new(network: &Network, factors: CostFactors) -> Result<Self> {
        let per_toll = non_negative("the toll factor", factors.toll_factor)?;
        let per_length = non_negative("the distance factor", factors.distance_factor)?;
        let links = || network.graph().edge_weights();
        network.check_junction_units()?;
        let mut costs = Self {
            delays: links().map(|link| link.delay.clone()).collect(),
            fixed: links().map(|link| per_toll * link.toll + per_length * link.length).collect(),
        };
        for seconds in network.dummy_links().seconds() {
            let delay = seconds / network.units.seconds.unwrap_or(1.0);
            costs.delays.push(Delay::Polynomial(Polynomial::new([(delay, 0.0)])?));
            costs.fixed.push(0.0);
        }
        costs.set_signals(network, network.junctions().signals())?;
        Ok(costs)
    }

    /// Gives the links into these signals the delays of their timings.
    pub(crate) fn set_signals(&mut self, network: &Network, signals: &[Signal]) -> Result<()> {
        for signal in signals {
            for link in signal.nodes.iter().flat_map(|&node| network.links_into(node)) {
                self.delays[link.index()] = signal_delay(network, signal, link)?;
            }
        }
        Ok(())
    }

    /// Those of these links, in this order.
    pub(crate) fn of_links(&self, links: &[usize]) -> Self {
        let (delays, fixed) =
            links.iter().map(|&link| (self.delays[link].clone(), self.fixed[link])).unzip();
        Self { delays, fixed }
    }

    /// Whether a link is closed.
    pub fn closes(&self, link: LinkId) -> bool {
        is_closed(self.fixed[link.index()])
    }

    /// Closes a link.
    pub(crate) fn close(&mut self, link: LinkId) {
        self.fixed[link.index()] = CLOSED;
    }

    /// Multiplies a link's capacity.
    pub(crate) fn scale_capacity(&mut self, link: LinkId, factor: f64) {
        let delay = &mut self.delays[link.index()];
        *delay = Delay::custom(Resized { delay: delay.clone(), factor });
    }

    /// Adds to a link's cost.
    pub(crate) fn add_cost(&mut self, link: LinkId, cost: f64) {
        self.fixed[link.index()] += cost;
    }

    /// One link's delay function.
    pub fn delay(&self, link: usize) -> &Delay {
        &self.delays[link]
    }

    /// The delay that one more trip on each link causes to the others: its first-best toll.
    pub fn externalities(&self, flows: &[f64]) -> Vec<f64> {
        self.delays.iter().zip(flows).map(|(delay, &flow)| flow * delay.at(flow).slope).collect()
    }

    /// The part of each link's cost that is not delay.
    pub fn fixed(&self) -> &[f64] {
        &self.fixed
    }

    /// The price by which routes are compared on one link, and its slope: the cost for the user
    /// objective, and the marginal cost for the system's.
    #[inline]
    pub fn price(&self, objective: Objective, link: usize, flow: f64) -> (f64, f64) {
        let Derivatives { value, slope, curvature } = self.delays[link].at(flow);
        let cost = value + self.fixed[link];
        let weight = match objective {
            Objective::User => return (cost, slope),
            Objective::System => 1.0,
            Objective::Mixed(fraction) => fraction,
        };
        (cost + weight * flow * slope, slope + weight * (slope + flow * curvature))
    }

    /// Every link's price at these flows.
    pub fn prices(&self, objective: Objective, flows: &[f64]) -> Vec<f64> {
        flows.iter().enumerate().map(|(link, &flow)| self.price(objective, link, flow).0).collect()
    }

    /// Every link's cost at these flows.
    pub fn at(&self, flows: &[f64]) -> Vec<f64> {
        self.prices(Objective::User, flows)
    }

    /// Every link's cost on an empty network.
    pub fn free_flow(&self) -> Vec<f64> {
        self.at(&vec![0.0; self.fixed.len()])
    }

    /// The cost of all trips together.
    pub fn total(&self, flows: &[f64]) -> f64 {
        crate::math::vector::dot(flows, &self.at(flows))
    }

    /// Beckmann's potential (Beckmann, McGuire and Winsten, 1956): over the links, the sum of each
    /// cost integrated from no flow to the link's flow x.
    ///
    /// ```text
    /// Φ(x) = Σ_links ∫₀ˣ cost(s) ds
    /// ```
    ///
    /// Its slope in a route's flow is that route's cost. So at its minimum every route in use is
    /// one of its pair's cheapest, which is the user equilibrium. It is convex, as no cost falls
    /// with flow.
    pub fn potential(&self, flows: &[f64]) -> f64 {
        let links = self.delays.iter().zip(&self.fixed).zip(flows);
        links.map(|((delay, fixed), &flow)| delay.integral(flow) + fixed * flow).sum()
    }
}

/// The delay on a link into a signal. Its own curve is stretched to its saturation flow, since the
/// red time is now counted apart.
pub(crate) fn signal_delay(network: &Network, signal: &Signal, link: LinkId) -> Result<Delay> {
    let mut road = network.graph()[link].delay.clone();
    road.scale_capacity(network.junctions().saturation_factor(link))?;
    let greens = signal.greens(&signal.approach_lights(link));
    let Some((greens, saturation)) = greens.zip(road.capacity()) else { return Ok(road) };
    let [wait, period] = [greens.mean_wait_s(), network.capacity_period_s()]
        .map(|seconds| seconds / network.units.seconds.unwrap_or(1.0));
    Signalised::new(road, saturation, greens.share(), wait, period).map(Delay::custom)
}
