//! Tests of the report and the game.
//!
//! Those that open a page need Chromium's driver in `WARDROP_CHROMEDRIVER`, or Firefox's in
//! `WARDROP_GECKODRIVER`.

mod answer;
mod browser;
#[allow(dead_code)]
#[path = "../suite/common.rs"]
mod common;
mod game;
mod game_page;
mod play;
mod report;

// Tests are marked ignored at compile time, so a change in these must recompile them.
const _: [Option<&str>; 3] = [
    option_env!("WARDROP_CHROMEDRIVER"),
    option_env!("WARDROP_GECKODRIVER"),
    option_env!("WARDROP_DATA"),
];

/// Text that would run a script if a page took it for markup.
const MARKUP: &str = "</script><img src=x onerror=alert(1)>";
