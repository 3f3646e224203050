//! The linear program over all origins' chords and merges.

use good_lp::{Expression, ProblemVariables, Solution, SolverModel, default_solver, variable};
use rustc_hash::FxHashMap;

use super::bush::{Bush, Values};
use crate::support::error::{Result, error};

/// The most constraints that the solver gets through in a few minutes.
const ROW_LIMIT: usize = 30_000;
/// A link may carry this fraction more than at the optimum, which absorbs rounding.
const SLACK: f64 = 1e-10;

/// `Σ coefficient * variable <= bound`.
#[derive(Default, Clone)]
struct Row {
    terms: Vec<(usize, f64)>,
    bound: f64,
}

/// Maximise `Σ gain * variable`, with each variable from zero to its most.
#[derive(Default)]
struct Program {
    gains: Vec<f64>,
    mosts: Vec<f64>,
    rows: Vec<Row>,
}

/// The variables of one bush, as in [`Values`].
struct Variables {
    chords: Vec<[Option<usize>; 2]>,
    selfish: Vec<Option<usize>>,
}

pub fn solve(bushes: &[Bush], link_flows: &[f64]) -> Result<Vec<Values>> {
    let mut program = Program::default();
    let mut links: Vec<_> = link_flows
        .iter()
        .map(|&flow| Row { terms: Vec::new(), bound: flow * (1.0 + SLACK) })
        .collect();
    let variables: Vec<_> = bushes.iter().map(|bush| program.add_bush(bush, &mut links)).collect();
    program.rows.extend(links);
    let solution = program.solve()?;
    let value = |variable: Option<usize>| variable.map_or(0.0, |variable| solution[variable]);
    let values = |variables: Variables| Values {
        chords: variables.chords.into_iter().map(|classes| classes.map(value)).collect(),
        selfish: variables.selfish.into_iter().map(value).collect(),
    };
    Ok(variables.into_iter().map(values).collect())
}

impl Program {
    fn add_variable(&mut self, gain: f64, most: f64) -> usize {
        self.gains.push(gain);
        self.mosts.push(most);
        self.gains.len() - 1
    }

    fn add_bush(&mut self, bush: &Bush, links: &mut [Row]) -> Variables {
        bush.vertices[1..]
            .iter()
            .for_each(|vertex| links[vertex.link.index()].bound -= vertex.below);
        // Per merge and class: the tree brings it no less than nothing.
        let mut rows: Vec<_> = (bush.merges.iter())
            .map(|merge| {
                [
                    Row { terms: Vec::new(), bound: bush.vertices[merge.vertex].below },
                    Row::default(),
                ]
            })
            .collect();
        let mut variables = Variables { chords: Vec::new(), selfish: Vec::new() };
        for (index, merge) in bush.merges.iter().enumerate() {
            let selfish = (merge.eligible > 0.0)
                .then(|| self.add_variable(merge.eligible_trips / merge.eligible, merge.eligible));
            for (above, variable) in
                bush.merges_above(index).zip(std::iter::repeat(selfish).map_while(|v| v))
            {
                rows[above][0].terms.push((variable, 1.0));
                rows[above][1].terms.push((variable, -1.0));
            }
            variables.selfish.push(selfish);
        }
        for chord in &bush.chords {
            let classes = [true, chord.is_selfish]
                .map(|is_open| is_open.then(|| self.add_variable(0.0, f64::INFINITY)));
            let cycle = bush.cycle(chord);
            for (class, variable) in
                classes.iter().enumerate().filter_map(|(class, v)| Some((class, (*v)?)))
            {
                links[chord.link.index()].terms.push((variable, 1.0));
                for &(vertex, sign) in &cycle {
                    links[bush.vertices[vertex].link.index()].terms.push((variable, sign));
                    if let Some(merge) = bush.merge_at(vertex) {
                        rows[merge][class].terms.push((variable, -sign));
                    }
                }
            }
            variables.chords.push(classes);
        }
        self.rows.extend(rows.into_iter().flatten());
        variables
    }

    /// Turns rows of one term into bounds, and drops those that repeat or cannot bind.
    fn presolve(&mut self) {
        let mut distinct: FxHashMap<Vec<(usize, bool)>, usize> = FxHashMap::default();
        let mut kept: Vec<Row> = Vec::new();
        for row in std::mem::take(&mut self.rows) {
            if let [(variable, 1.0)] = row.terms[..] {
                self.mosts[variable] = self.mosts[variable].min(row.bound.max(0.0));
            } else if !row.terms.is_empty() {
                let pattern =
                    row.terms.iter().map(|&(variable, sign)| (variable, sign > 0.0)).collect();
                let index = *distinct.entry(pattern).or_insert(kept.len());
                match kept.get_mut(index) {
                    Some(twin) => twin.bound = twin.bound.min(row.bound),
                    None => kept.push(row),
                }
            }
        }
        let greatest = |row: &Row| {
            row.terms.iter().filter(|term| term.1 > 0.0).map(|term| self.mosts[term.0]).sum::<f64>()
        };
        kept.retain(|row| greatest(row) > row.bound);
        self.rows = kept;
    }

    fn solve(mut self) -> Result<Vec<f64>> {
        self.presolve();
        if self.rows.len() > ROW_LIMIT {
            return Err(error!(
                "the network is past the reach of min-share: its program has {} constraints, and the limit is {ROW_LIMIT}",
                self.rows.len()
            ));
        }
        if self.rows.is_empty() {
            return Ok(self
                .gains
                .iter()
                .zip(self.mosts)
                .map(|(&gain, most)| if gain > 0.0 { most } else { 0.0 })
                .collect());
        }
        // The solver's tolerances are absolute, so flows are counted in a typical bound.
        let unit = (self.rows.iter().map(|row| row.bound.abs()).sum::<f64>()
            / self.rows.len() as f64)
            .max(f64::MIN_POSITIVE);
        let mut problem = ProblemVariables::new();
        let variables: Vec<_> = self
            .mosts
            .iter()
            .map(|most| problem.add(variable().min(0.0).max(most / unit)))
            .collect();
        let sum = |terms: &mut dyn Iterator<Item = (usize, f64)>| {
            terms.map(|(index, factor)| factor * variables[index]).sum::<Expression>()
        };
        let objective = sum(&mut self.gains.iter().copied().enumerate());
        let constraints =
            self.rows.iter().map(|row| sum(&mut row.terms.iter().copied()).leq(row.bound / unit));
        let solution =
            (problem.maximise(objective).using(default_solver).with_all(constraints).solve())
                .map_err(|cause| error!("the min-share program could not be solved: {cause}"))?;
        Ok(variables.iter().map(|&variable| unit * solution.value(variable).max(0.0)).collect())
    }
}
