//! Where a pointer may come from.
