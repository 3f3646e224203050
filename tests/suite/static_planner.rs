//! The static planner against simpler policies.
