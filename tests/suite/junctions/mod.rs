//! Turn penalties, signals and giving way.

mod engine;
mod readers;
mod studies;
