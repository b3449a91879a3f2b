//! Spirea's one representation of SPIR-V: an arena-allocated, typed SSA graph with def-use chains.
//!
//! A [`Module`] holds instructions under stable handles ([`Inst`], [`Block`], [`Function`]). Reading goes through
//! borrowed forms of these ([`InstRef`], [`BlockRef`], [`FunctionRef`]) and through [`IdRef`] and [`Type`]; the
//! [`view`] module names each instruction's operands. A module may be invalid, so queries never panic on its
//! contents: an absent operand reads as id 0, whose type is no type.
//!
//! ```
//! use spirea_ir::spec::{Op, Version};
//! use spirea_ir::Module;
//!
//! let mut module = Module::new(Version::V1_3);
//! let float = module.intern_type(Op::TypeFloat, &[32])?;
//! let vec3 = module.intern_type(Op::TypeVector, &[float.0, 3])?;
//!
//! assert_eq!(module.id(vec3).as_type().to_string(), "vec3<f32>");
//! assert_eq!(module.id(float).uses().count(), 1);
//! # Ok::<(), spirea_ir::Fault>(())
//! ```

#[macro_use]
pub mod spec;

pub mod analysis;
pub mod decode;
pub mod edit;
pub mod view;

mod annotations;
mod constant;
mod entry_point;
mod function;
mod id;
mod inst;
mod module;
mod operand;
mod types;

pub use annotations::DecorationRef;
pub use constant::Constant;
pub use decode::Fault;
pub use edit::At;
pub use entry_point::EntryPoint;
pub use function::{BlockRef, FunctionRef};
pub use id::{Id, IdMap, IdRef, Uses};
pub use inst::{InstRef, Insts};
pub use module::{Block, ByteOrder, Function, Header, Inst, Loader, Module};
pub use operand::{Ids, Many, Operand, Text, WithParameters};
pub use petgraph;
pub use types::{Class, Contents, ImageType, Type, TypeKind};
