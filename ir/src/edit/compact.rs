//! Renumbering ids.
