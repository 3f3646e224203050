//! Tests of the report and the game.
//!
//! Those that open a page need Chromium, and its driver's command in `WARDROP_CHROMEDRIVER`.

mod browser;
#[allow(dead_code)]
#[path = "../suite/common.rs"]
mod common;
mod game;
mod play;
mod report;

// Tests are marked ignored at compile time, so a change in these must recompile them.
const _: [Option<&str>; 2] = [option_env!("WARDROP_CHROMEDRIVER"), option_env!("WARDROP_DATA")];

/// Text that would run a script if a page took it for markup.
const MARKUP: &str = "</script><img src=x onerror=alert(1)>";
