//! A table of the share of each pair to recruit: `origin, destination, share`.

use std::path::Path;

use super::notes::Notes;
use super::table::read_table;
use super::vocabulary::{DESTINATION, ORIGIN};
use crate::routing::game::Game;
use crate::support::error::{Result, error, fraction};

/// Each pair's share. Pairs that are not listed have none, and rows for pairs without trips
/// recruit nobody.
pub fn read_shares(path: &Path, game: &Game, notes: &mut Notes) -> Result<Vec<f64>> {
    let (network, positions) = (game.network(), game.demand().positions());
    let names = [ORIGIN, DESTINATION, "share recruited_share"];
    read_table(path, &names, notes, |table, _| {
        let [origin, destination, share] =
            [table.column(names[0])?, table.column(names[1])?, table.column(names[2])?];
        let mut listed: Vec<Option<(usize, f64)>> = vec![None; game.demand().pairs().len()];
        table.for_each_row(|row| {
            let ends = (row.node(origin, network)?, row.node(destination, network)?);
            let share = fraction("the share", row.number(share)?)?;
            match positions.get(&ends).and_then(|&pair| listed[pair].replace((row.line, share))) {
                Some((line, earlier)) if earlier != share => {
                    Err(error!("this pair has another share on line {line}"))
                }
                _ => Ok(()),
            }
        })?;
        if listed.iter().all(Option::is_none) {
            return Err(error!("no row names a pair that has trips"));
        }
        // A row holds for every class that travels between its two ends.
        let pairs = game.demand().pairs().iter();
        let rows = pairs.map(|pair| listed[positions[&(pair.origin, pair.destination)]]);
        Ok(rows.map(|row| row.map_or(0.0, |row| row.1)).collect())
    })
}
