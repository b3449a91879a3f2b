//! Changing a module. Definitions, def-use chains, types and decorations are current after every call.
//!
//! The methods are on [`Module`](crate::Module). They keep the graph consistent, not the module valid.

mod blocks;
mod clone;
mod compact;
mod cursor;
mod insert;
mod instructions;
mod intern;
mod markers;
mod order;
mod structure;

pub(crate) use intern::Interner;
pub use {clone::Copier, cursor::Cursor};
pub use {instructions::is_annotation_target, order::At};
