//! The dynamic system optimum.
