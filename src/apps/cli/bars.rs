//! Progress bars, which show only on a terminal.

use std::sync::{Mutex, PoisonError};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::support::progress::Progress;

const STEPS: u64 = 1000;

/// A bar per stage. They vanish when this is dropped.
pub struct Bars {
    display: MultiProgress,
    bars: Mutex<Vec<(&'static str, ProgressBar)>>,
}

impl Bars {
    pub fn new(quiet: bool) -> Self {
        let target =
            if quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        Self { display: MultiProgress::with_draw_target(target), bars: Mutex::default() }
    }
}

impl Progress for Bars {
    fn update(&self, stage: &'static str, done: f64) {
        if self.display.is_hidden() {
            return;
        }
        let mut bars = self.bars.lock().unwrap_or_else(PoisonError::into_inner);
        let position = bars.iter().position(|bar| bar.0 == stage).unwrap_or_else(|| {
            let style =
                ProgressStyle::with_template("{prefix:>12} {bar:40} {percent:>3}% {elapsed}");
            let bar = ProgressBar::new(STEPS)
                .with_prefix(stage)
                .with_style(style.expect("the template is valid"));
            bars.push((stage, self.display.add(bar)));
            bars.len() - 1
        });
        bars[position].1.set_position((done * STEPS as f64) as u64);
    }
}
