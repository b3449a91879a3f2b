//! Spirea.

pub use spirea_builder as builder;
pub use spirea_io as io;
pub use spirea_ir as ir;
pub use spirea_opt as opt;
pub use spirea_validate as validate;

pub use spirea_ir::spec::{self, TargetEnv};
pub use spirea_ir::{Module, view};

mod build;

pub use build::{Finish, FinishError};

/// What a program that builds modules needs: the builder, its handles, and the specification's enumerants.
pub mod prelude {
    pub use crate::Finish;
    pub use spirea_builder::{Builder, Func, FunctionBuilder, Label, LayoutRules, Ty, Value, Var};
    pub use spirea_ir::spec::*;
}
