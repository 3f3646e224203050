//! Groups of nodes whose queues can be simulated apart for a while.
//!
//! What happens at one end of a link reaches the other no sooner than a vehicle or a backward wave
//! does. So within a window shorter than both, the two ends need not be simulated in step. Nodes
//! that are joined by quicker links make one *site*.

use petgraph::unionfind::UnionFind;

use crate::model::network::Network;

/// The window is as long as leaves this part of the roads within sites, between these bounds.
const WITHIN_SITES: f64 = 0.2;
const WINDOW_S: [f64; 2] = [0.125, 32.0];

#[derive(Debug, Clone)]
pub(super) struct Sites {
    /// A power of two.
    pub window_s: f64,
    pub count: usize,
    /// Per link, the site of its tail and that of its head.
    pub ends: Vec<[u32; 2]>,
}

impl Sites {
    /// `lookahead_s` is, per link, the least time in which one end can affect the other.
    pub fn new(network: &Network, lookahead_s: &[f64]) -> Self {
        let mut times: Vec<_> = lookahead_s.iter().copied().filter(|&time| time > 0.0).collect();
        times.sort_unstable_by(f64::total_cmp);
        let short = times.get((WITHIN_SITES * times.len() as f64) as usize).unwrap_or(&0.0);
        let window_s = short.clamp(WINDOW_S[0], WINDOW_S[1]).log2().floor().exp2();

        let links = || network.graph().edge_indices();
        let ends = |link| <[_; 2]>::from(network.ends(link)).map(|node| node.index());
        let mut joined = UnionFind::new(network.node_count());
        for [tail, head] in links().filter(|link| lookahead_s[link.index()] < window_s).map(ends) {
            joined.union(tail, head);
        }
        let roots = joined.into_labeling();
        let ends = links().map(|link| ends(link).map(|node| roots[node] as u32)).collect();
        Self { window_s, count: network.node_count(), ends }
    }
}
