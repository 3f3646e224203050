//! The dynamic user equilibrium and system optimum, on queues.
