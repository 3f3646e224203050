//! A TNTP node file: an id and two coordinates per row, with or without titles above.

use super::fields::fields;
use super::header::Header;
use crate::io::formats::text::{number, whole_number};
use crate::model::network::Network;
use crate::support::error::Result;

/// Places the network's nodes. Rows for ids that no link uses are passed over.
pub fn read_positions(text: &str, network: &mut Network) -> Result<()> {
    let header = Header::read(text)?;
    let starts_with_id = |row: &str| row.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let rows = (header.body_line..).zip(header.body.lines());
    for (line, row) in rows.skip_while(|(_, row)| !starts_with_id(row)) {
        place(row, network).map_err(|error| error.on_line(line))?;
    }
    Ok(())
}

fn place(row: &str, network: &mut Network) -> Result<()> {
    let mut values = fields(row);
    let Some(id) = values.next() else { return Ok(()) };
    let id = whole_number("the node", id)?;
    let mut coordinate = |name| number(name, values.next().unwrap_or_default());
    let position = [coordinate("x")?, coordinate("y")?];
    let node = network.find_node(itoa::Buffer::new().format(id));
    node.map_or(Ok(()), |node| network.place(node, position))
}
