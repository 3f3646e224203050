//! How many players follow each strategy. Players on one strategy are alike, so none is stored.

use std::ops::Range;

use crate::support::error::{Result, error};

/// Head counts by strategy. Each group of players has its own run of strategies.
#[derive(Debug, Clone, PartialEq)]
pub struct Census {
    /// Per group, where its strategies begin; then their number.
    first_strategy: Vec<usize>,
    counts: Vec<u64>,
    /// A Fenwick tree of the groups' sizes, counted from 1.
    sizes: Vec<u64>,
    players: u64,
}

impl Census {
    /// From each group's head count on each of its strategies.
    pub fn new(groups: impl IntoIterator<Item = Vec<u64>>) -> Result<Self> {
        let groups: Vec<_> = groups.into_iter().collect();
        if groups.iter().any(Vec::is_empty) {
            return Err(error!("every group of players needs a strategy"));
        }
        let sizes = vec![0; groups.len() + 1];
        let mut census = Self { first_strategy: vec![0], counts: Vec::new(), sizes, players: 0 };
        for (group, counts) in groups.iter().enumerate() {
            census.counts.extend(counts);
            census.first_strategy.push(census.counts.len());
            census.resize(group, counts.iter().sum::<u64>() as i64);
        }
        if census.players == 0 {
            return Err(error!("there are no players"));
        }
        Ok(census)
    }

    /// The players on each strategy.
    #[inline]
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The players in all.
    #[inline]
    pub fn players(&self) -> u64 {
        self.players
    }

    /// The groups' numbers.
    pub fn groups(&self) -> Range<usize> {
        0..self.sizes.len() - 1
    }

    /// A group's strategies.
    #[inline]
    pub fn strategies(&self, group: usize) -> Range<usize> {
        self.first_strategy[group]..self.first_strategy[group + 1]
    }

    /// The players in a group.
    pub fn size(&self, group: usize) -> u64 {
        self.counts[self.strategies(group)].iter().sum()
    }

    /// How many ways there are to spread each group over its strategies, as a power of ten.
    pub fn log10_states(&self) -> f64 {
        let of_group = |group| {
            let size = self.size(group) as f64;
            (1..self.strategies(group).len()).map(move |k| (1.0 + size / k as f64).log10())
        };
        self.groups().flat_map(of_group).sum()
    }

    /// With the players lined up by strategy: the group of the one at `rank`, and the rank within.
    #[inline]
    pub(super) fn group_at(&self, mut rank: u64) -> (usize, u64) {
        let (mut group, mut stride) = (0, self.groups().len().next_power_of_two() / 2);
        while stride > 0 {
            if let Some(&size) = self.sizes.get(group + stride).filter(|&&size| size <= rank) {
                (group, rank) = (group + stride, rank - size);
            }
            stride /= 2;
        }
        (group, rank)
    }

    /// The strategy of the player at `rank` within a group.
    #[inline]
    pub(super) fn strategy_at(&self, group: usize, rank: u64) -> usize {
        let (mut strategy, mut passed) = (self.first_strategy[group], 0);
        for count in &self.counts[self.strategies(group)] {
            passed += count;
            strategy += usize::from(passed <= rank);
        }
        strategy
    }

    #[inline]
    pub(super) fn shift(&mut self, from: usize, to: usize) {
        self.counts[from] -= 1;
        self.counts[to] += 1;
    }

    /// Adds a player, or with `change` at -1 takes one away.
    pub(super) fn adjust(&mut self, group: usize, strategy: usize, change: i64) {
        self.counts[strategy] = self.counts[strategy].strict_add_signed(change);
        self.resize(group, change);
    }

    fn resize(&mut self, group: usize, change: i64) {
        self.players = self.players.strict_add_signed(change);
        let mut node = group + 1;
        while let Some(size) = self.sizes.get_mut(node) {
            *size = size.strict_add_signed(change);
            node += 1 << node.trailing_zeros();
        }
    }
}

/// Splits a whole number in proportion to weights, by largest remainder. Ties go to the earlier.
/// Weights that are all zero count as equal.
pub fn apportion(total: u64, weights: &[f64]) -> Vec<u64> {
    let sum: f64 = weights.iter().sum();
    let share = |weight: f64| if sum > 0.0 { weight / sum } else { 1.0 / weights.len() as f64 };
    let quotas: Vec<_> = weights.iter().map(|&weight| total as f64 * share(weight)).collect();
    let mut parts: Vec<_> = quotas.iter().map(|&quota| quota as u64).collect();
    let mut order: Vec<_> = (0..parts.len()).collect();
    order.sort_by(|&a, &b| quotas[b].fract().total_cmp(&quotas[a].fract()));
    let left = total.saturating_sub(parts.iter().sum());
    order.into_iter().take(left as usize).for_each(|index| parts[index] += 1);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_remainders_get_the_spare_players() {
        assert_eq!(apportion(10, &[0.46, 0.0, 0.27, 0.27]), [4, 0, 3, 3]);
        assert_eq!(apportion(4, &[0.0, 0.0, 0.0]), [2, 1, 1]);
    }

    #[test]
    fn every_rank_finds_its_player() {
        let groups = [vec![2, 0, 1], vec![0], vec![1, 1], vec![0, 0], vec![1]];
        let mut census = Census::new(groups).unwrap();
        census.adjust(2, 4, -1);
        census.adjust(3, 7, 1);
        let place = |rank| {
            let (group, rank) = census.group_at(rank);
            (group, census.strategy_at(group, rank))
        };
        let places: Vec<_> = (0..census.players()).map(place).collect();
        assert_eq!(places, [(0, 0), (0, 0), (0, 2), (2, 5), (3, 7), (4, 8)]);
    }
}
