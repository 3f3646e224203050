//! Turns a restriction between ways into bans on sequences of links.

use petgraph::visit::EdgeRef;

use super::elements::Restriction;
use super::pieces::Pieces;
use crate::model::network::LinkId;

/// The search along a restriction's via ways gives up after this many steps.
const STEP_LIMIT: usize = 2000;

/// Says whether the restriction fits the roads that were kept.
pub fn apply(restriction: &Restriction, pieces: &mut Pieces) -> bool {
    let named = manoeuvres(restriction, pieces);
    let mut bans = named.clone();
    if restriction.is_only {
        // Every way of leaving a named manoeuvre before its end.
        let starts = named.iter().flat_map(|links| (1..links.len()).map(|length| &links[..length]));
        bans = starts
            .flat_map(|start| extensions(start, pieces))
            .filter(|other| !named.iter().any(|links| links.starts_with(other)))
            .collect();
    }
    !named.is_empty() && bans.into_iter().all(|ban| pieces.network.ban(ban).is_ok())
}

fn extensions(links: &[LinkId], pieces: &Pieces) -> Vec<Vec<LinkId>> {
    let onward = pieces.network.graph().edges(pieces.network.ends(links[links.len() - 1]).1);
    onward.map(|next| [links, &[next.id()]].concat()).collect()
}

/// The sequences of links that go from a `from` way, through all that is `via`, onto a `to` way.
fn manoeuvres(restriction: &Restriction, pieces: &Pieces) -> Vec<Vec<LinkId>> {
    let Restriction { from, via_nodes, via_ways, to, .. } = restriction;
    let (way, piece) = (
        |link: &LinkId| pieces.origins[link.index()].way_id,
        |link: &LinkId| pieces.origins[link.index()].piece,
    );
    let via_node = via_nodes
        .first()
        .filter(|_| via_ways.is_empty())
        .and_then(|id| pieces.network.find_node(&id.to_string()));
    let firsts = from.iter().filter_map(|way| pieces.by_way.get(way)).flatten();
    let mut open: Vec<_> = firsts
        .filter(|&&link| !via_ways.is_empty() || Some(pieces.network.ends(link).1) == via_node)
        .map(|&link| vec![link])
        .collect();
    let mut found = Vec::new();
    for _ in 0..STEP_LIMIT {
        let Some(start) = open.pop() else { break };
        let has_passed = via_ways.iter().all(|via| start[1..].iter().any(|link| way(link) == *via));
        for links in extensions(&start, pieces) {
            let (first, next) = (&links[0], &links[start.len()]);
            // From a way onto itself at a node means turning back, not driving on.
            let drives_on =
                via_ways.is_empty() && way(first) == way(next) && piece(first) != piece(next);
            if has_passed && to.contains(&way(next)) && (restriction.is_only || !drives_on) {
                found.push(links);
            } else if via_ways.contains(&way(next))
                && start.iter().all(|link| piece(link) != piece(next))
            {
                open.push(links);
            }
        }
    }
    found
}
