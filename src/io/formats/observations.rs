//! A table of observed choices: `player, day, route, share, loss` and perhaps `moved`, with rows in any order.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::notes::Notes;
use super::table::read_table;
use crate::calibration::learning_rates::Choice;
use crate::support::error::{Result, error, non_negative};

/// Observed shares may miss a total of one by this much, through rounding or measurement.
const TOTAL_TOLERANCE: f64 = 0.04;
/// Losses stay below this, so that their differences and products are finite.
const LOSS_LIMIT: f64 = 1e150;

struct Entry {
    player: usize,
    day: u64,
    route: usize,
    share: f64,
    loss: f64,
    moved: Option<u64>,
    line: usize,
}

/// Numbers names in order of first sight.
#[derive(Default)]
struct Names {
    numbers: FxHashMap<String, usize>,
    in_order: Vec<String>,
}

impl Names {
    fn number(&mut self, name: &str) -> usize {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.in_order.len());
            self.in_order.push(name.into());
            self.in_order.len() - 1
        })
    }
}

/// Each player's name and choices, in the order of the file.
pub fn read_observations(path: &Path, notes: &mut Notes) -> Result<Vec<(String, Vec<Choice>)>> {
    read_table(path, &["player", "day", "route", "share", "loss"], notes, |table, notes| {
        let column = |name| table.column(name);
        let (player, day, route) = (column("player")?, column("day")?, column("route")?);
        let (share, loss) = (column("share")?, column("loss")?);
        let moved = table.optional("moved")?;
        let (mut players, mut routes, mut entries) =
            (Names::default(), Names::default(), Vec::new());
        table.for_each_row(|row| {
            let entry = Entry {
                player: players.number(row.text(player)?),
                day: row.whole_number(day)?,
                route: routes.number(row.text(route)?),
                share: non_negative("share", row.number(share)?)?,
                loss: row.number(loss)?,
                moved: moved.map(|moved| row.whole_number(moved)).transpose()?,
                line: row.line,
            };
            if entry.day == 0 {
                return Err(error!("day is 0, but days are counted from 1"));
            }
            if let Some(moved @ 2..) = entry.moved {
                return Err(error!("moved must be 0 or 1, but is {moved}"));
            }
            if entry.loss.abs() > LOSS_LIMIT {
                return Err(error!(Limit: "loss passes the limit of {LOSS_LIMIT:e}"));
            }
            entries.push(entry);
            Ok(())
        })?;
        if entries.is_empty() {
            return Err(error!("there are no observations below the header"));
        }
        entries.sort_by_key(|entry| (entry.player, entry.day, entry.route));
        if let Some([lone, usual]) = likely_typo(&entries, routes.in_order.len()) {
            let [lone_name, name] = [lone, usual].map(|entry| &routes.in_order[entry.route]);
            notes.warn(path, format!(
                "line {} alone has the route {lone_name:?}, in place of {name:?}. Days between which the routes change are not fitted; if it is one route, spell it one way",
                lone.line
            ));
        }
        (entries.chunk_by(|a, b| a.player == b.player).zip(players.in_order))
            .map(|(entries, name)| {
                choices(&name, entries, &routes.in_order).map(|choices| (name, choices))
            })
            .collect()
    })
}

/// A row whose route no other row has, and a row of the day before or after whose route it displaces.
fn likely_typo(entries: &[Entry], route_count: usize) -> Option<[&Entry; 2]> {
    let mut uses = vec![0_usize; route_count];
    entries.iter().for_each(|entry| uses[entry.route] += 1);
    let days = || entries.chunk_by(|a, b| (a.player, a.day) == (b.player, b.day));
    let neighbours = days().zip(days().skip(1)).filter(|(a, b)| a[0].player == b[0].player);
    neighbours.flat_map(|(a, b)| [(a, b), (b, a)]).find_map(|(day, other)| {
        let lone = day.iter().find(|entry| uses[entry.route] == 1)?;
        let is_displaced = |entry: &&Entry| {
            uses[entry.route] > 1
                && day.binary_search_by_key(&entry.route, |own| own.route).is_err()
        };
        Some([lone, other.iter().find(is_displaced)?])
    })
}

fn choices(player: &str, entries: &[Entry], route_names: &[String]) -> Result<Vec<Choice>> {
    let mut choices: Vec<Choice> = Vec::new();
    for entries in entries.chunk_by(|a, b| a.day == b.day) {
        let (day, line) =
            (entries[0].day, entries.iter().map(|entry| entry.line).min().unwrap_or(0));
        if let Some(last) = choices.last().filter(|last| last.day + 1 < day) {
            return Err(error!("player {player:?} has a gap: day {day} follows day {}", last.day)
                .on_line(line));
        }
        if let Some([first, second]) =
            entries.windows(2).find(|both| both[0].route == both[1].route)
        {
            let route = &route_names[first.route];
            return Err(error!(
                "player {player:?} has route {route:?} on day {day} on line {} too",
                first.line
            )
            .on_line(second.line));
        }
        if let Some(other) = entries.iter().find(|entry| entry.moved != entries[0].moved) {
            let cause = error!("moved differs between the rows of player {player:?} on day {day}");
            return Err(cause.on_line(other.line));
        }
        let total: f64 = entries.iter().map(|entry| entry.share).sum();
        if (total - 1.0).abs() > TOTAL_TOLERANCE {
            return Err(error!(
                "the shares of player {player:?} on day {day} add up to {total:.4}, not to 1"
            )
            .on_line(line));
        }
        choices.push(Choice {
            day,
            moved: entries[0].moved.map(|moved| moved == 1),
            routes: entries
                .iter()
                .map(|entry| (entry.route, entry.share / total, entry.loss))
                .collect(),
        });
    }
    Ok(choices)
}
