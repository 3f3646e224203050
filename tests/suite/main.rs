//! Tests of the whole product, through its command and its library.
//!
//! Those on public data need `WARDROP_DATA`. Those that call the independent reference scripts
//! in `tools` need a Python with numpy and scipy in `WARDROP_PYTHON`.

mod adjoint;
mod bad_input;
mod calibration;
mod classes;
mod common;
mod control;
mod convert;
mod counts;
mod demand;
mod demand_by_period;
mod departure_choice;
mod docs;
mod dynamic_equilibrium;
mod edits;
mod elastic;
mod equilibrium;
mod events;
mod fetch;
mod fit;
mod gmns;
mod junctions;
mod layout;
mod learning;
mod loaders;
mod oracle;
mod osm;
mod players;
mod public_control;
mod public_equilibrium;
mod public_formats;
mod public_learning;
mod queue_adjoint;
mod queue_control;
mod readers;
mod results;
mod skims;
mod static_planner;
mod stepping;
mod stored;
mod sweep;
mod tntp;
mod uncertainty;
mod vehicle_days;
mod vehicle_laws;
mod vehicles;

// Tests are marked ignored at compile time, so a change in these must recompile them.
const _: [Option<&str>; 2] = [option_env!("WARDROP_DATA"), option_env!("WARDROP_PYTHON")];
