//! Shortest paths, and the routes that they give.
//!
//! Searches use a customizable contraction hierarchy (Dibbelt, Strasser and Wagner, 2016):
//! `contraction` and `hierarchy` order the graph once, `metric` weighs it for a set of link costs,
//! and `sweep` then searches from eight origins at a time. A path comes out as a few nested
//! shortcuts, and `segments` stores it in that shape, so routes that overlap share their storage
//! and their sums.

mod block;
mod choices;
mod contraction;
mod expanded_graph;
pub mod game;
mod graph;
mod hierarchy;
mod listed;
mod metric;
mod order;
mod packing;
mod router;
mod routes;
mod segments;
mod skims;
mod sweep;
mod ties;
mod trace;

pub(crate) use block::{Route, RouteBlock, Shift, Sums};
pub(crate) use choices::{ChoiceLayout, PairSlot, Volumes};
pub(crate) use expanded_graph::ExpandedGraph;
pub(crate) use listed::merged;
pub(crate) use order::{CanonicalOrder, Permutation};
pub(crate) use packing::Packed;
pub(crate) use router::Router;
pub(crate) use routes::PerRoute;
pub use routes::Routes;
pub(crate) use skims::Totals;
