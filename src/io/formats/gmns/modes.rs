//! The tables that define uses and modes.

use std::path::{Path, PathBuf};

use crate::io::formats::links::Context;
use crate::io::formats::notes::Notes;
use crate::io::formats::source::CapacityPer;
use crate::io::formats::table::read_table;
use crate::io::formats::text::table_in;
use crate::support::error::{Result, error};

/// Reads `use_definition.csv` and `use_group.csv`. Beside the spec's columns they may have
/// AequilibraE's letter for each mode, or Emme's letter and type.
pub fn read_uses(folder: &Path, context: &mut Context, notes: &mut Notes) -> Result<()> {
    // Each name, with the words that say what it stands for.
    let mut definitions: Vec<[String; 2]> = Vec::new();
    for path in
        ["use_definition", "use_group"].into_iter().filter_map(|name| table_in(folder, name))
    {
        read_table(&path, &["use_group use mode"], notes, |table, _| {
            let (name, letter) = (table.column("use_group use mode")?, table.optional("mode_id")?);
            let (members, kind) = (table.optional("uses")?, table.optional("type")?);
            table.harmless("persons_per_vehicle pce special_conditions free_speed_constant");
            if letter.is_some() {
                // AequilibraE writes its own capacities, which are for the whole link.
                context.capacity_per.get_or_insert(CapacityPer::Link);
            }
            table.for_each_row(|row| {
                let name = row.text(name)?;
                let meaning = [row.words(members), row.words(kind), name];
                let meaning = meaning.into_iter().find(|words| !words.is_empty()).unwrap_or(name);
                let names = [name, row.words(letter)].into_iter().filter(|name| !name.is_empty());
                definitions.extend(names.map(|name| [name.into(), meaning.into()]));
                Ok(())
            })
        })?;
    }
    let uses = &mut context.uses;
    // A letter means what the file says, whatever it means in other tools.
    for [name, meaning] in &definitions {
        let is_car = uses.has_car(meaning) || (name.len() > 1 && uses.has_car(name));
        uses.define(name, is_car);
    }
    // Groups may hold other groups, in any order.
    while let Some([group, _]) = definitions.iter().find(|[group, members]| {
        !uses.has_car(group) && uses.has_car(members) && !group.contains([' ', ',', ';', '|'])
    }) {
        uses.define(group, true);
    }
    Ok(())
}

/// TAPLite's `mode_type.csv`: each mode's table of trips, and how many cars one of them counts as.
pub fn read_trip_tables(path: &Path, notes: &mut Notes) -> Result<Vec<(PathBuf, f64)>> {
    read_table(path, &["demand_file"], notes, |table, _| {
        let (file, size) = (table.column("demand_file")?, table.optional("pce")?);
        table.harmless("mode_type_id mode_type occ dedicated_shortest_path");
        let mut tables = Vec::new();
        table.for_each_row(|row| {
            let name = row.text(file)?;
            if Path::new(name).file_name().is_none_or(|plain| plain != name) {
                return Err(error!("demand_file must name a file in this folder, but is {name:?}"));
            }
            tables.push((path.with_file_name(name), row.amount(size)?.unwrap_or(1.0)));
            Ok(())
        })?;
        Ok(tables)
    })
}
