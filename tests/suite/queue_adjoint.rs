//! The gradient through the queues, and the dynamic optimum.
