//! The ways in: the command, the game's server and the Python module.

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "play")]
mod play;
#[cfg(feature = "python")]
mod python;
