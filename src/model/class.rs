//! Classes of vehicle, such as cars and trucks, which have trips, sizes, tolls and bans of their own.

use std::borrow::Cow;

use super::cost::CLOSED;
use super::network::LinkId;

/// What sets one class of vehicles apart.
#[derive(Debug, Clone, PartialEq)]
pub struct VehicleClass {
    /// What results call it.
    pub name: String,
    /// How many cars one of its vehicles counts as.
    pub vehicle_size: f64,
    /// Divides the toll and distance terms in the costs that it sees.
    pub value_of_time: f64,
    /// The links that none of its routes may use.
    pub banned_links: Vec<LinkId>,
    /// What it pays on some links on top of their own toll, in the network's unit of toll.
    pub tolls: Vec<(LinkId, f64)>,
    /// Time per unit of toll.
    pub toll_factor: f64,
}

impl VehicleClass {
    /// Whether it has tolls or bans, so that its cheapest routes may differ from the others'.
    pub fn has_own_costs(&self) -> bool {
        !(self.banned_links.is_empty() && self.tolls.is_empty())
    }

    /// The same class on links with new numbers.
    pub(crate) fn renumbered(&self, new_link: impl Fn(LinkId) -> LinkId) -> Self {
        let mut class = self.clone();
        let tolled = class.tolls.iter_mut().map(|toll| &mut toll.0);
        class.banned_links.iter_mut().chain(tolled).for_each(|link| *link = new_link(*link));
        class
    }

    /// Link costs with its banned links closed.
    pub(crate) fn with_bans<'a>(&self, link_costs: &'a [f64]) -> Cow<'a, [f64]> {
        let mut costs = Cow::Borrowed(link_costs);
        self.banned_links.iter().for_each(|link| costs.to_mut()[link.index()] = CLOSED);
        costs
    }

    /// Adds its own tolls, each multiplied by `weight`, to a value per link.
    pub(crate) fn add_tolls(&self, per_link: &mut [f64], weight: f64) {
        self.tolls.iter().for_each(|&(link, toll)| per_link[link.index()] += weight * toll);
    }
}
