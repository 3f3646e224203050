//! Balances segment pairs one at a time by Newton steps (coordinate descent), and all together
//! after each sweep of those.

use rayon::prelude::*;

use super::Problem;
use crate::routing::{CanonicalOrder, RouteBlock};

/// A link's price follows its tangent until its flow has moved by this fraction.
const TANGENT_RANGE: f64 = 0.02;
/// The most sweeps in a round, at first and in the end. They grow as rounds keep running out of
/// them, since only a long run of extrapolations then makes headway.
const SWEEPS: [usize; 2] = [20, 300];
const SWEEPS_PER_STALL: usize = 2;
/// The most while routes are lacking.
const SWEEPS_WHILE_LACKING: usize = 14;
/// After each sweep, the variables above this multiple of the mean excess get more visits. At a
/// round number, rounding would decide whenever half of the variables share all the excess.
const WORTH_REVISITING: f64 = 1.87;
const MAX_REVISITS: usize = 10;
const MAX_CORRECTIONS: usize = 60;
/// An extrapolation goes on by up to this multiple of the latest sweep's changes.
const REACH: f64 = 2.0;
/// It must save this part of a link's price per unit of shift.
const ROUNDING: f64 = 1e-12;

/// So few variables are taken in a canonical order, as each one's turn can decide which route flows
/// come out. More are left in the order of their pairs, which is kinder to the cache.
const SORTED_VARIABLES: usize = 500;

/// A way to move flow from some links to others.
pub struct Variable {
    links: Box<[u32]>,
    losing: usize,
    least_shift: f64,
    most_shift: f64,
    /// What a unit of shift saves beyond the links' prices.
    pub bonus: f64,
}

impl Variable {
    /// The links that lose flow, and those that gain it.
    #[inline]
    fn sides(&self) -> (&[u32], &[u32]) {
        self.links.split_at(self.losing)
    }

    /// Each link, with the flow that it gains per unit of shift.
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        let gain = |place| if place < self.losing { -1.0 } else { 1.0 };
        self.links.iter().enumerate().map(move |(place, &link)| (link as usize, gain(place)))
    }

    /// What variables are sorted by. It does not depend on which way round they are.
    fn key(&self, order: &CanonicalOrder) -> [u64; 2] {
        let places = self.links.iter().map(|&link| u64::from(order.link_places[link as usize]));
        [
            places.map(|place| (place + 1).pow(2)).sum(),
            (self.most_shift - self.least_shift).to_bits(),
        ]
    }

    fn bounded(&self, shift: f64) -> f64 {
        shift.clamp(self.least_shift, self.most_shift)
    }

    /// Counts a surcharge per link in what a shift saves.
    pub fn charge(&mut self, surcharge: &[f64]) {
        let total = |links: &[u32]| links.iter().map(|&link| surcharge[link as usize]).sum::<f64>();
        let (losing, gaining) = self.sides();
        self.bonus += total(losing) - total(gaining);
    }
}

/// Finds where two routes differ.
pub struct Comparer {
    /// Per link, how many more times the first route takes it. Bans can make a route repeat one.
    surplus: Vec<u32>,
    losing: Vec<u32>,
    gaining: Vec<u32>,
}

impl Comparer {
    pub fn new(link_count: usize) -> Self {
        Self { surplus: vec![0; link_count], losing: Vec::new(), gaining: Vec::new() }
    }

    /// The move from one route of a block to another. `spare` is how much each may give up.
    pub fn variable(
        &mut self,
        block: &RouteBlock,
        routes: [usize; 2],
        spare: [f64; 2],
    ) -> Variable {
        let Self { surplus, losing, gaining } = self;
        let mut walker = block.walker();
        losing.clear();
        gaining.clear();
        let [first, second] = block.without_common_ends(routes);
        walker.for_each_with_dummies(&first, |link| {
            surplus[link.index()] += 1;
            losing.push(link.index() as u32);
        });
        walker.for_each_with_dummies(&second, |link| {
            if !take_one(&mut surplus[link.index()]) {
                gaining.push(link.index() as u32);
            }
        });
        losing.retain(|&link| take_one(&mut surplus[link as usize]));
        let links = [&losing[..], gaining].concat().into();
        Variable {
            links,
            losing: losing.len(),
            least_shift: -spare[1],
            most_shift: spare[0],
            bonus: 0.0,
        }
    }
}

/// Lowers a count, and says whether it was above zero.
#[inline]
fn take_one(count: &mut u32) -> bool {
    std::mem::replace(count, count.saturating_sub(1)) > 0
}

#[derive(Clone, Copy, Default)]
struct LinkState {
    price: f64,
    slope: f64,
    /// The flow at which the price was last exact.
    anchor: f64,
    /// How far the flow has moved since.
    drift: f64,
}

struct Links<'a> {
    problem: Problem<'a>,
    /// The number that each has in the network.
    numbers: Vec<u32>,
    states: Vec<LinkState>,
}

impl<'a> Links<'a> {
    /// The links that some variables move. They are numbered anew in the order in which they are
    /// met, which keeps a variable's links close together in the cache.
    fn new(problem: Problem<'a>, flows: &[f64], variables: &mut [Variable]) -> Self {
        let (mut places, mut numbers) = (vec![u32::MAX; flows.len()], Vec::new());
        for link in variables.iter_mut().flat_map(|variable| &mut variable.links) {
            let place = &mut places[*link as usize];
            if *place == u32::MAX {
                *place = numbers.len() as u32;
                numbers.push(*link);
            }
            *link = *place;
        }
        let mut links =
            Self { problem, states: vec![LinkState::default(); numbers.len()], numbers };
        (0..links.states.len()).for_each(|at| links.anchor(at, flows[links.numbers[at] as usize]));
        links
    }

    fn anchor(&mut self, link: usize, flow: f64) {
        let (flow, number) = (flow.max(0.0), self.numbers[link] as usize);
        let (price, slope) = self.problem.costs.price(self.problem.objective, number, flow);
        self.states[link] = LinkState { price, slope, anchor: flow, drift: 0.0 };
    }

    /// What a unit of shift saves, and how fast that saving shrinks.
    #[inline(always)]
    fn saving(&self, variable: &Variable) -> (f64, f64) {
        let add = |sum: (f64, f64), link: u32| {
            let state = &self.states[link as usize];
            (sum.0 + state.price, sum.1 + state.slope)
        };
        // Two running sums, so that each addition does not wait for the one before.
        let totals = |links: &[u32]| {
            let (twos, rest) = links.as_chunks();
            let first = rest.iter().fold((0.0, 0.0), |sum, &link| add(sum, link));
            let [a, b] =
                twos.iter().fold([first, (0.0, 0.0)], |[a, b], &[x, y]| [add(a, x), add(b, y)]);
            (a.0 + b.0, a.1 + b.1)
        };
        let (losing, gaining) = variable.sides();
        let (losing, gaining) = (totals(losing), totals(gaining));
        (losing.0 - gaining.0 + variable.bonus, losing.1 + gaining.1)
    }

    /// Moves flow, and says whether any price had to leave its tangent.
    #[inline]
    fn shift(&mut self, variable: &Variable, amount: f64) -> bool {
        let (losing, gaining) = variable.sides();
        let mut curved = false;
        for (links, change) in [(losing, -amount), (gaining, amount)] {
            for &link in links {
                curved |= self.add_flow(link as usize, change);
            }
        }
        curved
    }

    #[inline(always)]
    fn add_flow(&mut self, link: usize, change: f64) -> bool {
        let state = &mut self.states[link];
        state.price += state.slope * change;
        state.drift += change;
        let curved = state.drift.abs() > TANGENT_RANGE * state.anchor;
        if curved {
            let flow = state.anchor + state.drift;
            self.anchor(link, flow);
        }
        curved
    }

    /// Goes on the way that the shifts have come since `earlier`, as far as that pays. Variables
    /// that share a steep link undo each other's steps, and only get far by moving together.
    fn extrapolate(&mut self, variables: &[Variable], shifts: &mut [f64], earlier: &mut [f64]) {
        let (mut changes, mut saving, mut slope) = (vec![0.0; self.states.len()], 0.0, 0.0);
        let mut steps = Vec::new();
        for (index, (variable, &shift)) in variables.iter().zip(&*shifts).enumerate() {
            let come = shift - std::mem::replace(&mut earlier[index], shift);
            let step = variable.bounded(shift + REACH * come) - shift;
            if step != 0.0 {
                let (losing, gaining) = variable.sides();
                losing.iter().for_each(|&link| changes[link as usize] -= step);
                gaining.iter().for_each(|&link| changes[link as usize] += step);
                saving += step * variable.bonus;
                steps.push((index, step));
            }
        }
        let changes = changes.iter().enumerate().filter(|(_, change)| **change != 0.0);
        let mut prices = 0.0;
        for (link, change) in changes.clone() {
            prices = self.states[link].price.max(prices);
            saving -= self.states[link].price * change;
            slope += self.states[link].slope * change * change;
        }
        let fraction = (saving / slope).clamp(0.0, 1.0);
        // Moves that cancel on every link would otherwise blow their rounding errors up.
        let rounding = ROUNDING * prices * steps.iter().map(|step| step.1.abs()).sum::<f64>();
        if saving > rounding && fraction > 0.0 && prices > 0.0 {
            changes.for_each(|(link, change)| _ = self.add_flow(link, fraction * change));
            for (index, step) in steps {
                shifts[index] = variables[index].bounded(shifts[index] + fraction * step);
            }
        }
    }

    /// Balances one variable, and returns the excess cost that it had.
    #[inline]
    fn balance(&mut self, variable: &Variable, shift: &mut f64) -> f64 {
        let (first_saving, mut slope) = self.saving(variable);
        let mut far = if first_saving > 0.0 { variable.most_shift } else { variable.least_shift };
        let excess = first_saving * (far - *shift);
        if excess <= 0.0 {
            return 0.0;
        }
        // The balance lies between `near` and `far`. Newton's step is taken if it stays there.
        let mut near = *shift;
        let mut next = (near + first_saving / slope).clamp(near.min(far), near.max(far));
        for _ in 0..MAX_CORRECTIONS {
            let curved = self.shift(variable, next - *shift);
            *shift = next;
            if !curved {
                break;
            }
            let saving;
            (saving, slope) = self.saving(variable);
            if saving.abs() <= 0.5 * first_saving.abs() {
                break;
            }
            *(if (saving > 0.0) == (first_saving > 0.0) { &mut near } else { &mut far }) = next;
            if near == far {
                break;
            }
            next += saving / slope;
            if !(near.min(far) < next && next < near.max(far)) {
                next = 0.5 * (near + far);
            }
        }
        excess
    }
}

/// Balances the variables of one round after another.
pub struct Descent<'a> {
    order: &'a CanonicalOrder,
    /// How many rounds have run out of sweeps.
    stalls: usize,
    /// Whether pairs need so many routes that more searches gain more than more sweeps do.
    pub lacks_routes: bool,
}

impl<'a> Descent<'a> {
    pub fn new(order: &'a CanonicalOrder) -> Self {
        Self { order, stalls: 0, lacks_routes: false }
    }

    /// The shift of each variable that leaves only `reduction` of their excess cost.
    pub fn balance(
        &mut self,
        problem: Problem,
        flows: &[f64],
        mut variables: Vec<Variable>,
        reduction: f64,
    ) -> Vec<f64> {
        if variables.len() > SORTED_VARIABLES {
            let shifts = self.sweep(problem, flows, &mut variables, reduction);
            // Freeing a million of them on one thread would be a noticeable part of a round.
            variables.into_par_iter().with_min_len(10_000).for_each(drop);
            return shifts;
        }
        let mut sorted: Vec<_> = variables.into_iter().enumerate().collect();
        sorted.sort_by_cached_key(|(_, variable)| variable.key(self.order));
        let (places, mut variables): (Vec<_>, Vec<_>) = sorted.into_iter().unzip();
        let mut shifts = vec![0.0; places.len()];
        for (place, shift) in
            places.into_iter().zip(self.sweep(problem, flows, &mut variables, reduction))
        {
            shifts[place] = shift;
        }
        shifts
    }

    fn sweep(
        &mut self,
        problem: Problem,
        flows: &[f64],
        variables: &mut [Variable],
        reduction: f64,
    ) -> Vec<f64> {
        let mut links = Links::new(problem, flows, variables);
        let mut shifts = vec![0.0; variables.len()];
        let mut excesses = vec![0.0; variables.len()];
        let mut goal = None;
        let mut earlier = Vec::new();
        let sweeps = (SWEEPS_PER_STALL * self.stalls).clamp(SWEEPS[0], SWEEPS[1]);
        let revisits = if sweeps == SWEEPS[0] && !self.lacks_routes { MAX_REVISITS } else { 0 };
        let sweeps = if self.lacks_routes { SWEEPS_WHILE_LACKING } else { sweeps };
        for sweep in 0..sweeps {
            match sweep {
                0 => {}
                1 => earlier.clone_from(&shifts),
                _ => links.extrapolate(variables, &mut shifts, &mut earlier),
            }
            for ((variable, shift), excess) in variables.iter().zip(&mut shifts).zip(&mut excesses)
            {
                *excess = links.balance(variable, shift);
            }
            let total: f64 = excesses.iter().sum();
            let goal = *goal.get_or_insert(reduction * total);
            if total <= goal {
                return shifts;
            }
            let threshold = WORTH_REVISITING * total / variables.len() as f64;
            let worst: Vec<_> = (0..variables.len()).filter(|&v| excesses[v] > threshold).collect();
            for _ in 0..revisits {
                let left: f64 =
                    worst.iter().map(|&v| links.balance(&variables[v], &mut shifts[v])).sum();
                if left < 0.5 * goal {
                    break;
                }
            }
        }
        self.stalls += 1;
        shifts
    }
}
