//! The global variables that functions and entry points use.
