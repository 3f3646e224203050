//! Tables as dicts of columns, ready for pandas.

use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::io::table::{Cell, Column, Table};
use crate::model::network::Network;
use crate::routing::Routes;
use crate::routing::game::Game;

/// The `varied` columns hold a sweep's values as they were typed.
pub fn columns<'py>(
    py: Python<'py>,
    table: &Table,
    network: Option<&Network>,
    varied: &[String],
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (name, column) in &table.columns {
        let values = match column {
            Column::Numbers(values) => values.clone().into_pyarray(py).into_any(),
            Column::Counts(values) => {
                Vec::from_iter(values.iter().map(|&count| count as i64)).into_pyarray(py).into_any()
            }
            _ => {
                let texts = (0..table.rows()).filter_map(|row| match column.cell(row, network) {
                    Cell::Text(text) => Some(text),
                    _ => None,
                });
                let texts: Vec<_> = texts.collect();
                let is_varied = varied.contains(name);
                let may_be_whole = is_varied
                    || !matches!(column, Column::Text(_) | Column::Routes(_) | Column::Entries(_));
                // An id such as 007 has to stay text.
                let whole = |text: &str| {
                    text.parse::<i64>().ok().filter(|&id| itoa::Buffer::new().format(id) == text)
                };
                if let Some(ids) = all(&texts, |text| whole(text).filter(|_| may_be_whole)) {
                    ids.into_pyarray(py).into_any()
                } else if let Some(numbers) =
                    all(&texts, |text| text.parse::<f64>().ok().filter(|_| is_varied))
                {
                    numbers.into_pyarray(py).into_any()
                } else {
                    texts.into_bound_py_any(py)?
                }
            }
        };
        dict.set_item(name, values)?;
    }
    Ok(dict)
}

fn all<T>(texts: &[impl AsRef<str>], parse: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
    texts.iter().map(|text| parse(text.as_ref())).collect()
}

/// The pair of each route, counted from 0.
pub fn pairs_of(routes: &Routes) -> Vec<usize> {
    let by_pair = routes.blocks.iter().flat_map(|block| block.by_pair());
    by_pair.enumerate().flat_map(|(pair, own)| std::iter::repeat_n(pair, own.len())).collect()
}

/// A row per route, with its ends and its links.
pub fn route_table(game: &Game, routes: &Routes) -> Table {
    let (pairs, rows) = (game.demand().pairs(), pairs_of(routes));
    let links = (0..pairs.len()).flat_map(|pair| routes.of_pair(pair));
    Table::default()
        .ends(game.demand(), rows.iter().copied())
        .text("links", links.map(|(links, _)| game.network().route_words(links)))
}

/// The flow on each route.
pub fn flows(routes: &Routes) -> impl Iterator<Item = f64> {
    routes.blocks.iter().flat_map(|block| &block.routes).map(|route| route.flow)
}
