//! Spirea.

pub use spirea_builder as builder;
pub use spirea_io as io;
pub use spirea_ir as ir;
pub use spirea_opt as opt;
pub use spirea_validate as validate;

pub use spirea_ir::spec::{self, TargetEnv};
pub use spirea_ir::{Module, view};
