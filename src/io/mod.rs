//! Users' files, and the tables that results are made of.

pub mod checksum;
pub mod formats;
pub mod table;
