//! Files as their owners write them.
