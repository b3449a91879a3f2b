//! The tables that `cargo xtask generate` writes, and the constructors that keep their rows short.

#[rustfmt::skip]
mod instructions;
#[rustfmt::skip]
mod operands;
#[rustfmt::skip]
mod registry;
#[rustfmt::skip]
mod sets;

pub use {instructions::*, operands::*, registry::*, sets::*};

use super::{
    Availability, Category, Enumerant, EnumerantInfo, ExtOp, InstructionInfo, OperandInfo, Quantity, Shape, Version,
};
use {Capability as C, Extension as E, OperandKind as K};

const ALWAYS: Availability =
    Availability { since: Some(Version::V1_0), until: None, capabilities: &[], extensions: &[] };

const fn instruction(
    name: &'static str,
    opcode: u32,
    class: OpClass,
    operands: &'static [OperandInfo],
) -> InstructionInfo {
    InstructionInfo { name, aliases: &[], opcode, class, operands, availability: ALWAYS, shape: Shape::of(operands) }
}

const fn enumerant(name: &'static str, value: u32, parameters: &'static [OperandInfo]) -> EnumerantInfo {
    EnumerantInfo { name, aliases: &[], value, parameters, availability: ALWAYS }
}

const fn one(kind: K, name: &'static str) -> OperandInfo {
    OperandInfo { kind, name, quantity: Quantity::One }
}

const fn optional(kind: K, name: &'static str) -> OperandInfo {
    OperandInfo { kind, name, quantity: Quantity::Optional }
}

const fn many(kind: K, name: &'static str) -> OperandInfo {
    OperandInfo { kind, name, quantity: Quantity::Many }
}

macro_rules! row_modifiers {
    ($($row:ty),*) => {$(
        impl $row {
            const fn aliases(mut self, aliases: &'static [&'static str]) -> Self {
                self.aliases = aliases;
                self
            }

            const fn since(mut self, major: u8, minor: u8) -> Self {
                self.availability.since = Some(Version { major, minor });
                self
            }

            const fn until(mut self, major: u8, minor: u8) -> Self {
                self.availability.until = Some(Version { major, minor });
                self
            }

            const fn not_core(mut self) -> Self {
                self.availability.since = None;
                self
            }

            const fn capabilities(mut self, capabilities: &'static [C]) -> Self {
                self.availability.capabilities = capabilities;
                self
            }

            const fn extensions(mut self, extensions: &'static [E]) -> Self {
                self.availability.extensions = extensions;
                self
            }
        }
    )*};
}
row_modifiers!(InstructionInfo, EnumerantInfo);
