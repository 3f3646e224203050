//! Tables as people, spreadsheets and GIS programs save them.
//!
//! The header is the first row that names the wanted columns, in any letter case and under any
//! usual separator. Cells are trimmed, and blank rows are passed over. A table remembers which
//! columns its reader asked for, so that the others can be named.

mod decimal_marks;
mod header;
mod row;
mod sheet;
mod workbook;

use std::path::Path;

pub use header::Table;
pub use row::{Column, Row};
pub use sheet::{Records, Sheet};

use super::notes::{Notes, unsettled};
use super::text::{extension, parse_file};
use super::vocabulary::Names;
use crate::support::error::Result;

/// Reads the table with the `required` columns from a file, and names the columns left unused.
pub fn read_table<T>(
    path: &Path,
    required: &[Names],
    notes: &mut Notes,
    read: impl FnOnce(&Table, &mut Notes) -> Result<T>,
) -> Result<T> {
    read_sheet(path, (None, ""), |sheet| Table::new(sheet, required), notes, read)
}

/// The same, for the table that `find` finds. In a workbook it looks at the `chosen` sheet if there
/// is one of that name, and else at all. `key` is the option that chooses, if there is one.
pub fn read_sheet<T>(
    path: &Path,
    (chosen, key): (Option<&str>, &str),
    find: impl for<'a> Fn(Sheet<'a>) -> Result<Table<'a>>,
    notes: &mut Notes,
    read: impl FnOnce(&Table, &mut Notes) -> Result<T>,
) -> Result<T> {
    notes.files.push(path.into());
    let read = |table: Table, notes: &mut Notes| {
        read(&table, notes).inspect(|_| notes.unused(path, "columns", table.unused()))
    };
    if !["xlsx", "xlsm"].contains(&extension(path).as_str()) {
        return parse_file(path, |text| read(find(Sheet::of_text(text)?)?, notes));
    }
    let from_workbook = || {
        let mut sheets = workbook::read(path)?;
        if let Some(position) = sheets.iter().position(|sheet| Some(&*sheet.name) == chosen) {
            sheets = vec![sheets.swap_remove(position)];
        }
        let (tables, others): (Vec<_>, Vec<_>) = (sheets.iter())
            .map(|sheet| (&*sheet.name, find(Sheet::Records(sheet))))
            .partition(|(_, table)| table.is_ok());
        if tables.len() > 1 {
            let names: Vec<_> = tables.iter().map(|table| table.0).collect();
            let doubt = format!("the sheets {} each hold such a table", names.join(", "));
            return Err(match key {
                "" => crate::Error::new(doubt + "; keep only one"),
                key => unsettled(doubt, key, names[0]),
            });
        }
        notes.unused(path, "sheets", others.iter().map(|sheet| sheet.0));
        let first = tables.into_iter().chain(others).next();
        read(first.ok_or(crate::Error::new("the workbook is empty"))?.1?, notes)
    };
    from_workbook().map_err(|error| error.in_file(path))
}
