//! Typed construction of SPIR-V modules.
