//! The dynamic user equilibrium.
