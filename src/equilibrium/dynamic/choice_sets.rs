//! The routes that the vehicles of each pair may choose among in one step.

use crate::model::network::LinkId;
use crate::vehicles::Fleet;

/// A pair remembers this many of the routes that its vehicles took or were offered, for this long.
const REMEMBERED: usize = 3;
const MEMORY_S: f64 = 300.0;

/// A route's position among the [`ChoiceSets`].
pub(super) type Choice = u32;

/// Distinct routes, pair after pair.
#[derive(Default)]
pub(super) struct ChoiceSets {
    links: Vec<LinkId>,
    /// Per choice, where its links lie, and what stands for it in the fleet once it is there.
    routes: Vec<(std::ops::Range<usize>, Option<u32>)>,
    /// Where the choices of the latest pair begin.
    first_of_pair: usize,
    /// Per pair, its recent choices, each with its latest departure.
    recent: Vec<[(Choice, f64); REMEMBERED]>,
}

impl ChoiceSets {
    /// Begins a pair, to which the routes that are added from now on belong.
    pub fn add_pair(&mut self) -> u32 {
        self.first_of_pair = self.routes.len();
        self.recent.push([(Choice::MAX, f64::MIN); REMEMBERED]);
        self.recent.len() as u32 - 1
    }

    /// A route that is in the fleet.
    pub fn add_driven(&mut self, fleet: &Fleet, route: u32) -> Choice {
        let of_pair = &self.routes[self.first_of_pair..];
        if let Some(known) = of_pair.iter().rposition(|known| known.1 == Some(route)) {
            return (self.first_of_pair + known) as Choice;
        }
        let choice = self.add(fleet.links(route));
        self.routes[choice as usize].1 = Some(route);
        choice
    }

    pub fn add(&mut self, links: impl Iterator<Item = LinkId>) -> Choice {
        let start = self.links.len();
        self.links.extend(links);
        let known = (self.first_of_pair..self.routes.len())
            .rfind(|&choice| *self.links(choice as Choice) == self.links[start..]);
        match known {
            Some(_) => self.links.truncate(start),
            None => self.routes.push((start..self.links.len(), None)),
        }
        known.unwrap_or(self.routes.len() - 1) as Choice
    }

    pub fn links(&self, choice: Choice) -> &[LinkId] {
        &self.links[self.routes[choice as usize].0.clone()]
    }

    /// What stands for a choice in the fleet, to which it is added if it is new.
    pub fn route_in(&mut self, fleet: &mut Fleet, choice: Choice) -> u32 {
        let (links, route) = &mut self.routes[choice as usize];
        *route.get_or_insert_with(|| fleet.add_route(&self.links[links.clone()]))
    }

    /// What the pair's vehicles took or were offered shortly before this departure. As others move,
    /// one of those can become cheaper than the route that the search found.
    pub fn recent(&self, pair: u32, depart_s: f64) -> impl Iterator<Item = Choice> {
        let recent = self.recent[pair as usize].iter();
        recent.filter(move |recent| recent.1 > depart_s - MEMORY_S).map(|recent| recent.0)
    }

    pub fn remember(&mut self, pair: u32, choice: Choice, depart_s: f64) {
        let staleness =
            |slot: &(Choice, f64)| if slot.0 == choice { f64::INFINITY } else { -slot.1 };
        let slots = self.recent[pair as usize].iter_mut();
        if let Some(slot) = slots.max_by(|a, b| staleness(a).total_cmp(&staleness(b))) {
            *slot = (choice, depart_s);
        }
    }
}
