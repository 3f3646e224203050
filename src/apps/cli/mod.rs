//! The command line: the only part that prints.

mod arguments;
mod bars;
mod commands;
mod day;
mod equilibrium;
#[cfg(feature = "play")]
mod hosting;
mod input;
mod simulate;

use std::ffi::OsString;
use std::io::Write;

use clap::Parser;

use crate::report;
use crate::support::error::Result;
use crate::support::threads;
use arguments::{Arguments, Command};
use bars::Bars;
use commands::Outcome;

const FAILED: u8 = 1;
const INTERRUPTED: i32 = 130;

/// Runs the command that the arguments give, the first being its own name, and returns its exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(usage) => {
            _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    _ = ctrlc::set_handler(|| report::abandon_writes(|| std::process::exit(INTERRUPTED)));
    // A closed pipe is no reason to fail, so printing errors are ignored.
    match in_pool(&arguments) {
        Ok(Outcome { text, warnings, code }) => {
            warnings
                .iter()
                .for_each(|warning| _ = writeln!(std::io::stderr(), "warning: {warning}"));
            if !arguments.quiet || matches!(arguments.command, Command::Inspect { .. }) {
                _ = write!(std::io::stdout(), "{text}");
            }
            code
        }
        Err(error) => {
            _ = writeln!(std::io::stderr(), "error: {error}");
            FAILED
        }
    }
}

fn in_pool(arguments: &Arguments) -> Result<Outcome> {
    let pool = threads::pool(arguments.threads.map(usize::from))?;
    pool.install(|| commands::execute(arguments, &Bars::new(arguments.quiet)))
}
