//! A cursor that edits while it walks.
