//! Closures and changes of capacity, for the map to mark.

use serde::Serialize;

use crate::simulation::World;
use crate::vehicles::Incident;

/// The most that are kept. An event on a whole region would otherwise bury its map in signs.
const LIMIT: usize = 5000;

/// Something that holds on one link for some days.
#[derive(Debug, Clone, Serialize)]
pub struct Disruption {
    link: usize,
    first_day: usize,
    last_day: usize,
    /// When in the day it begins and ends, unless it lasts all day.
    seconds: Option<[f64; 2]>,
    /// Multiplies the link's capacity. Zero closes it.
    factor: f64,
}

impl Disruption {
    pub fn of_incident(incident: &Incident, [first_day, last_day]: [usize; 2]) -> Self {
        let Incident { link, from_s, to_s, factor } = *incident;
        let seconds = to_s.is_finite().then_some([from_s, to_s]);
        Self { link: link.index(), first_day, last_day, seconds, factor }
    }

    /// Those of each phase of a run, the latest first.
    pub fn of_run(world: &World) -> Vec<Self> {
        let (phases, graph) = (world.timeline.phases(), world.game.network().graph());
        let of_phase = |index: usize| {
            let last_day = phases.get(index + 1).map_or(world.days, |next| next.first_day - 1);
            let conditions = &phases[index].conditions;
            let closed = graph.edge_indices().filter(|&link| conditions.costs.closes(link));
            let closures =
                closed.map(|link| Incident { link, from_s: 0.0, to_s: f64::INFINITY, factor: 0.0 });
            let all = closures.chain(conditions.incidents.iter().copied());
            all.map(move |incident| {
                Self::of_incident(&incident, [phases[index].first_day, last_day])
            })
        };
        (0..phases.len()).rev().flat_map(of_phase).take(LIMIT).collect()
    }
}
