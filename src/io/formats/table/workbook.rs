//! Excel workbooks.

use std::io::Cursor;
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, Xlsx, XlsxError};
use csv::StringRecord;

use super::sheet::Records;
use crate::io::formats::text::read_bytes;
use crate::support::error::{Result, error};

/// The most columns that Excel has.
const COLUMN_LIMIT: u32 = 16_384;

/// The sheets that hold anything. Cells are read one by one, so empty rows take no memory.
pub fn read(path: &Path) -> Result<Vec<Records>> {
    sheets(read_bytes(path)?).map_err(|cause| error!("this is not a whole Excel workbook: {cause}"))
}

/// With a fourth decimal, a true number such as 1.234 cannot be mistaken for thousands.
fn unmistakable(number: String) -> String {
    let has_three = number.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3);
    if has_three { number + "0" } else { number }
}

fn sheets(bytes: Vec<u8>) -> std::result::Result<Vec<Records>, XlsxError> {
    let (mut workbook, mut sheets) = (Xlsx::new(Cursor::new(bytes))?, Vec::new());
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet {
            continue;
        }
        let mut cells = workbook.worksheet_cells_reader(&sheet.name)?;
        let mut rows: Vec<(usize, StringRecord)> = Vec::new();
        while let Some(cell) = cells.next_cell()? {
            let (row, column) = cell.get_position();
            let text = match cell.get_value() {
                DataRef::Empty => continue,
                // A date's serial number must not pass for a quantity.
                DataRef::DateTime(_) => "a date".into(),
                DataRef::Float(number) => unmistakable(number.to_string()),
                value => calamine::Data::from(value.clone()).to_string(),
            };
            if rows.last().is_none_or(|last| last.0 != row as usize + 1) {
                rows.push((row as usize + 1, StringRecord::new()));
            }
            if let Some((_, record)) = rows.last_mut() {
                (record.len()..column.min(COLUMN_LIMIT) as usize)
                    .for_each(|_| record.push_field(""));
                record.push_field(&text);
            }
        }
        if !rows.is_empty() {
            sheets.push(Records { name: sheet.name, rows, is_layer: false });
        }
    }
    Ok(sheets)
}
