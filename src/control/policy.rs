//! What a policy is: something that routes the recruits each morning, having seen yesterday.

use super::plan::Plan;
use super::settings::Control;
use crate::model::network::LinkId;
use crate::routing::Routes;
use crate::routing::game::name_pairs;
use crate::simulation::{Simulation, Traffic};
use crate::support::error::{Result, error, non_negative};

/// Routes the recruits, on whichever loader the simulation has.
pub trait Policy: Send + Sync {
    /// Today's controlled flows. Each pair's must add up to [`Morning::volume`], which
    /// [`Morning::split`] sees to.
    fn route(&mut self, morning: Morning) -> Result<Routes>;

    /// Whether, on vehicles, it needs each day's
    /// [`externalities`](crate::learning::VehicleDay::externalities).
    fn observes_externalities(&self) -> bool {
        false
    }
}

/// All that a policy knows before a day is travelled.
pub struct Morning<'a> {
    /// The drivers, as they are about to choose.
    pub simulation: &'a mut Simulation,
    /// The authority's means and limits.
    pub control: &'a Control,
    /// Who is recruited, and when. A policy may revise its routes and its activity.
    pub plan: &'a mut Plan,
    /// What happened on the roads yesterday.
    pub yesterday: Option<&'a Traffic>,
    /// Yesterday's controlled flows, unless the conditions have changed since.
    pub previous: Option<Routes>,
}

impl Morning<'_> {
    /// The fraction of the recruits that follows the policy today.
    pub fn active(&self) -> f64 {
        self.control.compliance * self.plan.activity_on(self.simulation.day())
    }

    /// Gives the cars to route on each pair today.
    pub fn volume(&self) -> impl Fn(usize) -> f64 + Sync {
        let (active, shares) = (self.active(), &self.plan.shares);
        let volumes = &self.simulation.conditions().volumes;
        move |pair| active * shares[pair] * volumes[pair]
    }

    /// The routes of today's equilibrium and optimum, with no flow.
    pub fn known_routes(&self) -> Routes {
        self.simulation.conditions().union()
    }

    /// Flows that split each pair's recruits over routes of your choice, in proportion to their
    /// weights, or evenly where those are all zero.
    pub fn split(&self, of_pair: impl Fn(usize) -> Vec<(Vec<LinkId>, f64)>) -> Result<Routes> {
        let (game, costs) = (&self.simulation.world().game, &self.simulation.conditions().costs);
        let (network, pairs) = (game.network(), game.demand().pairs());
        let check = |pair: usize, (links, weight): &(Vec<LinkId>, f64)| {
            non_negative("a route's weight", *weight)?;
            if let Some(link) = links.iter().find(|link| link.index() >= network.link_count()) {
                return Err(error!("there is no link at position {}", link.index()));
            }
            if network.follow(links)? != (pairs[pair].origin, pairs[pair].destination) {
                return Err(error!("a route has other ends"));
            }
            let closed = links.iter().find(|&&link| costs.closes(link));
            closed.map_or(Ok(()), |&link| Err(error!("{} is closed", network.describe(link))))
        };
        let checked = |pair: usize| {
            let routes = of_pair(pair);
            let outcome = match routes.is_empty() {
                true => Err(error!("it has no route")),
                false => routes.iter().try_for_each(|route| check(pair, route)),
            };
            let name = || name_pairs(network, &pairs[pair..=pair]);
            outcome.map(|()| routes).map_err(|cause| error!("for {}, {cause}", name()))
        };
        let listed = (0..pairs.len()).map(checked).collect::<Result<Vec<_>>>()?;
        let routes =
            Routes::listed(game.demand(), network.dummy_links(), |pair| listed[pair].clone());
        Ok(routes.carrying(0.0, self.volume()))
    }
}
