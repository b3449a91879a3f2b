//! Result types that the operands decide.

use crate::state::State;
use spirea_ir::spec::Op;
use spirea_ir::{Id, Type};

/// How a result type follows from the operands. Numbers count operand words.
#[derive(Clone, Copy)]
pub(crate) enum Infer {
    /// The type of one operand.
    Like(usize),
    /// A Boolean for each component of the first operand.
    Comparison,
    Bool,
    Void,
    /// A scalar or a vector with this many components.
    U32(u32),
    F32(u32),
    Pointee,
    /// The component type of the first operand.
    Scalar,
    /// An access chain whose indexes start here.
    Chain(usize),
    Extract,
    Shuffle,
    Transpose,
    /// A product of vectors and matrices.
    Product,
    /// A structure with two of the first operand's type.
    Twice,
    Call,
    SampledImage,
    Image,
    /// This many components of the image's sampled type.
    Texel(u32),
}

impl State {
    #[inline]
    fn operand_type(&self, at: usize) -> Type<'_> {
        self.module.id(Id(self.words.get(at).copied().unwrap_or(0))).ty()
    }

    #[inline(always)]
    pub fn infer(&mut self, rule: Infer, opcode: Op) -> Id {
        let ty = match rule {
            Infer::Like(at) => self.operand_type(at).id(),
            Infer::Pointee => self.operand_type(0).pointee().id(),
            _ => self.derive(rule, opcode).unwrap_or_default(),
        };
        if ty.0 == 0 { self.cannot_infer(rule, opcode) } else { ty }
    }

    fn derive(&mut self, rule: Infer, opcode: Op) -> Option<Id> {
        let first = self.operand_type(0);
        let (id, count, scalar) = (first.id(), first.count(), first.scalar().id());
        let known = |id: Id| (id.0 != 0).then_some(id);
        Some(match rule {
            Infer::Like(_) | Infer::Pointee => return None,
            Infer::Bool => self.boolean(),
            Infer::Void => self.ty(Op::TypeVoid, &[]),
            Infer::Comparison => {
                let boolean = known(scalar).map(|_| self.boolean())?;
                self.vector(boolean, count)
            }
            Infer::U32(count) => self.shaped(Op::TypeInt, &[32, 0], count),
            Infer::F32(count) => self.shaped(Op::TypeFloat, &[32], count),
            Infer::Scalar => scalar,
            Infer::Chain(start) => {
                let mut target = first.pointee();
                for &index in self.words.get(start..)? {
                    target = target.part(if target.is_struct() { self.module.id(Id(index)).const_u32()? } else { 0 });
                }
                self.pointer(first.storage_class()?, known(target.id())?)
            }
            Infer::Extract => self.words.get(1..)?.iter().fold(first, |whole, &index| whole.part(index)).id(),
            Infer::Shuffle => self.ty(Op::TypeVector, &[known(scalar)?.0, self.words.len() as u32 - 2]),
            Infer::Transpose => {
                let rows = Some(first.element().count()).filter(|_| first.is_matrix())?;
                let column = self.vector(scalar, count);
                self.ty(Op::TypeMatrix, &[column.0, rows])
            }
            Infer::Product => {
                let (columns, column) = (self.operand_type(1).count(), first.element().id());
                match opcode {
                    Op::VectorTimesMatrix => self.vector(known(scalar)?, columns),
                    Op::MatrixTimesVector => column,
                    Op::MatrixTimesMatrix => self.ty(Op::TypeMatrix, &[known(column)?.0, columns]),
                    _ => self.ty(Op::TypeMatrix, &[known(id)?.0, columns]),
                }
            }
            Infer::Twice => self.ty(Op::TypeStruct, &[known(id)?.0; 2]),
            Infer::Call => self.module.id(Id(*self.words.first()?)).as_function()?.return_type().id(),
            Infer::SampledImage => self.ty(Op::TypeSampledImage, &[known(id)?.0]),
            Infer::Image => first.image_type().id(),
            Infer::Texel(count) => match first.image()?.sampled_type {
                sampled if sampled.is_void() => self.shaped(Op::TypeFloat, &[32], count),
                sampled => self.vector(sampled.id(), count),
            },
        })
    }

    fn shaped(&mut self, scalar: Op, inputs: &[u32], count: u32) -> Id {
        let scalar = self.ty(scalar, inputs);
        self.vector(scalar, count)
    }

    #[cold]
    fn cannot_infer(&mut self, rule: Infer, opcode: Op) -> Id {
        let found = self.operand_type(if let Infer::Like(at) = rule { at } else { 0 }).to_string();
        let wanted = match rule {
            Infer::Pointee => "a typed pointer",
            Infer::Chain(_) => "a typed pointer, and indexes that stay within it (constants for structures)",
            Infer::Extract => "a composite, and indexes that stay within it",
            Infer::Transpose | Infer::Product => "vectors or matrices",
            Infer::Call => "a function",
            Infer::SampledImage | Infer::Image | Infer::Texel(_) => "an image",
            Infer::Comparison | Infer::Scalar | Infer::Shuffle => "a scalar or a vector",
            _ => "a value",
        };
        self.fail(format_args!("{opcode} needs {wanted}, but was given {found}"))
    }
}
