//! Files as their owners mean them. The inputs are in `tests/cases`.

mod cases;
mod gmns;
mod idle_keys;
mod jobs;
mod networks;
mod osm;
mod tables;
