//! The capabilities and extensions that a module needs.
