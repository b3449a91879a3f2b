//! Builds SPIR-V modules, for compiler back ends, and adds to modules that were read.
//!
//! Result types are inferred, types and constants are interned, and capabilities, extensions, imports, interfaces and
//! the order of sections follow from what is built. All methods take `&self`, so calls nest. A call that cannot be
//! carried out is remembered, and finishing reports it with its place in the Rust source.
//!
//! ```
//! use spirea_builder::Builder;
//! use spirea_ir::spec::{ExecutionMode, ExecutionModel, TargetEnv};
//!
//! let b = Builder::new(TargetEnv::VULKAN_1_1);
//! let data = b.storage_buffer("data", 0, 0, &[("items", b.type_runtime_array(b.scalar::<f32>()))]);
//!
//! let f = b.function("main", b.type_void(), &[]);
//! f.for_range(0u32, f.array_length(data, 0), |i| {
//!     let item = f.access_chain(data, (0, i));
//!     f.store(item, f.glsl().sqrt(f.load(item)));
//! });
//! b.entry_point(ExecutionModel::GLCompute, f.func(), "main");
//! b.execution_mode(f.func(), (ExecutionMode::LocalSize, (1, 1, 1)));
//!
//! let built = b.finish_unvalidated()?;
//! assert_eq!(built.module.entry_points().count(), 1);
//! # Ok::<(), spirea_builder::BuildError>(())
//! ```
//!
//! The `spirea` crate adds `finish`, which also validates.

#[macro_use]
mod emit;

pub mod arg;
pub mod methods;

mod builder;
mod constants;
mod error;
mod finish;
mod function;
mod handles;
mod infer;
mod needs;
mod origins;
mod replacements;
mod resources;
mod ssa;
mod state;
mod structured;
mod variables;

pub use builder::Builder;
pub use constants::Scalar;
pub use emit::Operands;
pub use error::BuildError;
pub use finish::Built;
pub use function::FunctionBuilder;
pub use handles::{Func, Label, Ty, Value, Var};
pub use spirea_ir::analysis::layout::LayoutRules;
pub use structured::Cases;
