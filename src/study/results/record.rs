//! Everything that a job found, ready to be written or shown.

use std::sync::Arc;

use rayon::prelude::*;

use super::report_data::ReportData;
use super::summary::Summary;
use crate::io::formats::SavedPlan;
use crate::io::table::Table;
use crate::model::network::Network;
use crate::routing::game::Game;
use crate::routing::{RouteBlock, Routes};
use crate::scenario::OutputSection;

/// What a row of `routes.csv` takes besides its links.
const ROW_BYTES: f64 = 35.0;

/// The results of a job.
#[derive(Debug, Clone)]
pub struct Record {
    /// The headline figures.
    pub summary: Summary,
    /// The scenario with every default filled in, as TOML.
    pub scenario: Option<String>,
    /// Inputs that have no file elsewhere, each with the name that the scenario knows it by.
    pub inputs: Vec<(String, Arc<str>)>,
    /// What the tables' nodes and links refer to.
    pub game: Option<Arc<Game>>,
    /// The same, where there are roads but no trips on them.
    pub roads: Option<Arc<Network>>,
    /// Each with its name, which is that of its file without `.csv`.
    pub tables: Vec<(&'static str, Table)>,
    /// What only the report shows.
    pub report_data: ReportData,
    /// Every known route on the last day.
    pub routes: Option<RouteFlows>,
    /// The plan, if the policy has one that can be replayed.
    pub plan: Option<SavedPlan>,
    /// Whether the links are to be written as GeoJSON too, if their place on the Earth is known.
    pub wants_geojson: bool,
    /// Whether the report is to be written.
    pub wants_report: bool,
}

impl Record {
    pub(crate) fn new(summary: Summary, tables: Vec<(&'static str, Table)>) -> Self {
        Self {
            summary,
            scenario: None,
            inputs: Vec::new(),
            game: None,
            roads: None,
            tables,
            report_data: ReportData::default(),
            routes: None,
            plan: None,
            wants_geojson: true,
            wants_report: true,
        }
    }

    /// The network that the tables refer to.
    pub fn network(&self) -> Option<&Network> {
        self.game.as_ref().map(|game| game.network()).or(self.roads.as_deref())
    }

    /// Leaves out what the scenario does not want written.
    pub(crate) fn limit_output(&mut self, output: &OutputSection) {
        (self.wants_geojson, self.wants_report) = (output.geojson, output.report);
        self.routes.take_if(|_| !output.routes);
        let Some((routes, network)) = self.routes.as_ref().zip(self.network()) else { return };
        let megabytes = routes.csv_bytes(network) / 1e6;
        if megabytes > output.max_routes_mb as f64 {
            self.routes = None;
            self.summary.warnings.push(format!(
                "routes.csv would have about {} MB, so it is left out; to get it, raise output.max_routes_mb in a scenario",
                megabytes.ceil()
            ));
        }
    }

    /// Adds columns to the table with this name.
    pub(crate) fn extend_table(&mut self, name: &str, more: Table) {
        if let Some((_, table)) = self.tables.iter_mut().find(|table| table.0 == name) {
            table.columns.extend(more.columns);
        }
    }

    /// The table with this name.
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.0 == name).map(|table| &table.1)
    }
}

/// Routes with their flows.
#[derive(Debug, Clone)]
pub struct RouteFlows {
    /// With all their flow.
    pub all: Routes,
    /// The same routes with the controlled part of it, if there is one.
    pub controlled: Option<Routes>,
}

impl RouteFlows {
    pub(crate) fn new(mut selfish: Routes, controlled: Option<&Routes>) -> Self {
        let controlled = controlled.map(|controlled| {
            let mut used = controlled.clone();
            used.drop_unused();
            let mut aligned = selfish.clone().scaled(|_| 0.0);
            aligned.absorb(&used, 1.0);
            selfish.absorb(&used, 1.0);
            aligned
        });
        Self { all: selfish, controlled }
    }

    /// About how long `routes.csv` would be.
    fn csv_bytes(&self, network: &Network) -> f64 {
        let link_bytes = (network.link_count().to_string().len() + 1) as f64;
        let per_link = vec![link_bytes; self.all.link_count()];
        let of_block = |block: &RouteBlock| block.totals(&per_link).iter().sum::<f64>();
        let blocks: Vec<_> = self.all.blocks.par_iter().map(of_block).collect();
        blocks.iter().sum::<f64>() + ROW_BYTES * self.all.count() as f64
    }
}
