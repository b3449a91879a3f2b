//! A SPIR-V toolkit in pure Rust: a typed SSA graph, and on it a validator, an assembler, a disassembler, a builder
//! and an optimizer.
//!
//! ```
//! use spirea::prelude::*;
//!
//! let b = Builder::new(TargetEnv::VULKAN_1_1);
//! let main = b.function("main", b.type_void(), &[]).func();
//! b.entry_point(ExecutionModel::GLCompute, main, "main");
//! b.execution_mode(main, (ExecutionMode::LocalSize, (64, 1, 1)));
//! let words = spirea::io::into_words(b.finish()?);
//!
//! spirea::validate_words(&words, &TargetEnv::VULKAN_1_1.into())?;
//! println!("{}", spirea::io::disassemble(&words, &Default::default())?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | validate words | [`validate_words`] |
//! | load a binary or assembly | [`load`] |
//! | show diagnostics as the command does | [`Renderer`] |
//! | assemble, disassemble, read and write | [`io`] |
//! | build a module | [`prelude`], [`builder`] |
//! | query and edit a module | [`ir`] |
//! | optimize | [`opt`] |

pub use spirea_builder as builder;
pub use spirea_io as io;
pub use spirea_ir as ir;
pub use spirea_opt as opt;
pub use spirea_validate as validate;

pub use spirea_ir::spec::{self, TargetEnv};
pub use spirea_ir::{Module, view};
pub use spirea_validate::{Diagnostic, Options, Report, validate};

mod build;
mod input;
mod render;

pub use build::{Finish, FinishError};
pub use input::{Document, Error, load, validate_words};
pub use render::Renderer;
pub use spirea_io::printable;

/// What a program that builds modules needs: the builder, its handles, and the specification's enumerants.
pub mod prelude {
    pub use crate::Finish;
    pub use spirea_builder::{Builder, Func, FunctionBuilder, Label, LayoutRules, Ty, Value, Var};
    pub use spirea_ir::spec::*;
}

#[cfg(doctest)]
mod guides {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/generating.md")]
    struct Generating;
    #[doc = include_str!("../docs/passes.md")]
    struct Passes;
    #[doc = include_str!("../docs/migrating.md")]
    struct Migrating;
}
