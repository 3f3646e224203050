//! A trip table on the static model. Each equilibrium goes on from the routes of the last.

use rustc_hash::FxHashMap;

use super::{Assignment, Prior};
use crate::calibration::counts::{Counts, Crossings};
use crate::equilibrium::{Problem, Target, solve_from};
use crate::model::cost::Objective;
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::support::error::Result;

/// At this gap, link flows are far nearer to the equilibrium's than any count is.
const TARGET: Target = Target { gap: 1e-5, max_rounds: 50 };

/// Its cells are the game's pairs.
#[derive(Clone)]
pub struct SteadyAssignment<'a> {
    game: &'a Game,
    counts: &'a Counts,
    routes: Routes,
}

impl<'a> SteadyAssignment<'a> {
    pub fn new(game: &'a Game, counts: &'a Counts) -> Self {
        Self { game, counts, routes: game.all_or_nothing(&game.costs().free_flow()) }
    }

    pub fn prior(&self, lacks_scale: bool) -> Prior {
        let mut numbers = FxHashMap::default();
        let mut number = |end| {
            let next = numbers.len() as u32;
            *numbers.entry(end).or_insert(next)
        };
        let pairs = self.game.demand().pairs().iter();
        let ends = pairs.map(|pair| [number(pair.origin), number(pair.destination)]).collect();
        Prior { trips: self.game.demand().trips(), ends, lacks_scale }
    }
}

impl Assignment for SteadyAssignment<'_> {
    const STEPS: &'static [f64] = &[1.0, 1.0, 0.8, 0.7, 0.6, 0.5, 0.4];

    fn crossings(&mut self, trips: &[f64]) -> Result<Crossings> {
        let start = vec![self.routes.clone().carrying(0.0, |pair| trips[pair]).into()];
        let problem = Problem::new(self.game.costs(), Objective::User);
        self.routes =
            solve_from(self.game, problem, start, TARGET, |_| {}).classes.swap_remove(0).routes;
        Ok(Crossings::of_routes(self.counts, &self.routes))
    }
}
