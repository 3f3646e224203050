//! What jobs find: the summary, the tables, and what the report draws.

pub mod equity;
pub mod junctions;
pub mod record;
pub mod report_data;
pub mod score;
pub mod statistics;
pub mod summary;
pub mod tables;
pub mod vehicle_tables;
