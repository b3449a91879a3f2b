//! What the SPIR-V grammars say: opcodes, enumerants, operand shapes, and what enables each.
//!
//! Constants are spelt as in the specification: [`Op::Load`], [`StorageClass::Uniform`], [`Glsl::Sin`].

#[macro_use]
mod macros;
mod env;
mod generated;
mod info;
mod opcode;

pub use env::{Api, TargetEnv, UnknownTargetEnv, Version};
pub use generated::*;
pub use info::{Availability, Category, Enumerant, EnumerantInfo, ExtOp, InstructionInfo, OperandInfo, Quantity};
pub use opcode::{OpcodeTable, Section};

pub(crate) use info::Shape;

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;

/// The number of words before the first instruction.
pub const HEADER_WORDS: usize = 5;

/// The most words that one instruction can have, its first included.
pub const MAX_INSTRUCTION_WORDS: usize = 0xFFFF;

/// The vendor and the tool (which may be empty) registered for the high half of a header's generator word.
pub fn generator(id: u16) -> Option<(&'static str, &'static str)> {
    GENERATORS.iter().find(|row| row.0 == id).map(|&(_, vendor, tool)| (vendor, tool))
}
