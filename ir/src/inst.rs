//! Reading one instruction.

use crate::decode::{Positions, Role, Tag, is_enumerant};
use crate::module::{InstData, Link, Parent};
use crate::spec::{Category, ExtOp, ExtSet, InstructionInfo, Op, OperandKind};
use crate::view::View;
use crate::{BlockRef, FunctionRef, Id, IdRef, Inst, Module, Operand, Type};
use std::fmt;

/// An instruction, borrowed from its module.
///
/// Positions count the words after the first, so a result type is at 0 and its result at 1.
#[derive(Clone, Copy)]
pub struct InstRef<'m> {
    pub(crate) module: &'m Module,
    pub(crate) data: &'m InstData,
}

impl<'m> InstRef<'m> {
    /// The module.
    #[inline]
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// The handle, which outlives the borrow.
    #[inline]
    pub fn handle(self) -> Inst {
        self.link().key()
    }

    #[inline]
    pub(crate) fn link(self) -> Link<Inst> {
        self.module.pool.owner(self.data.start)
    }

    /// The opcode.
    #[inline]
    pub fn opcode(self) -> Op {
        self.data.opcode
    }

    /// The instruction with named operands, if it is the one that `V` views.
    #[inline]
    pub fn cast<V: View<'m>>(self) -> Option<V> {
        V::matches(self).then(|| V::wrap(self))
    }

    /// Its place in the module, from 0. The first call after an edit walks the whole module.
    #[inline]
    pub fn index(self) -> usize {
        self.module.index_of(self.link())
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.data.range()
    }

    /// The words as a binary has them, the first included.
    #[inline]
    pub fn encoded(self) -> &'m [u32] {
        &self.module.pool.words[self.range().start - 1..self.range().end]
    }

    /// The words after the first.
    #[inline]
    pub fn words(self) -> &'m [u32] {
        &self.module.pool.words[self.range()]
    }

    /// What each of [`InstRef::words`] is. Far into a long string, tags may be [`Tag::BLANK`].
    #[inline]
    pub fn tags(self) -> &'m [Tag] {
        &self.module.pool.tags[self.range()]
    }

    /// The position of the first word after the result type and the result.
    #[inline]
    pub fn first_input(self) -> usize {
        self.data.outline.results() as usize
    }

    /// The words after the result type and the result.
    #[inline]
    pub fn input_words(self) -> &'m [u32] {
        self.words().get(self.first_input()..).unwrap_or_default()
    }

    /// The word at a position, or 0 past the end.
    #[inline]
    pub fn word(self, position: usize) -> u32 {
        self.operand(position).map_or(0, Operand::word)
    }

    /// The operand that starts at a position.
    #[inline]
    pub fn operand(self, position: usize) -> Option<Operand<'m>> {
        (position < usize::from(self.data.length))
            .then(|| Operand { module: self.module, at: self.data.start + position as u32 })
    }

    /// The word at a position as an id; id 0 past the end.
    #[inline]
    pub fn id_at(self, position: usize) -> IdRef<'m> {
        self.operand(position).map_or(self.module.id(Id(0)), Operand::id)
    }

    /// Every operand: the result type, the result, the inputs, and the parameters that enumerants bring.
    #[inline]
    pub fn operands(self) -> impl Iterator<Item = Operand<'m>> + Clone {
        self.select(|tag| tag.role != Role::Continuation)
    }

    /// Every id that it uses, its result type included.
    #[inline]
    pub fn used_ids(self) -> impl Iterator<Item = IdRef<'m>> + Clone {
        self.outlined(self.data.outline.used_ids(self.data.length), OperandKind::is_id_use).map(Operand::id)
    }

    /// Every id that it uses, except its result type.
    #[inline]
    pub fn input_ids(self) -> impl Iterator<Item = IdRef<'m>> + Clone {
        self.outlined(self.data.outline.input_ids(self.data.length), OperandKind::is_id_use).map(Operand::id)
    }

    /// Every operand that is an enumerant or a mask.
    #[inline]
    pub fn enumerants(self) -> impl Iterator<Item = Operand<'m>> + Clone {
        self.outlined(self.data.outline.enumerants(self.data.length), is_enumerant)
    }

    #[inline(always)]
    pub(crate) fn outlined(
        self,
        mut positions: Positions,
        is_wanted: impl Fn(OperandKind) -> bool + Clone,
    ) -> impl Iterator<Item = Operand<'m>> + Clone {
        let (module, start) = (self.module, self.data.start);
        let operand = move |position| Operand { module, at: start + position };
        std::iter::from_fn(
            #[inline(always)]
            move || positions.next(|position| is_wanted(operand(position).kind())).map(operand),
        )
    }

    #[inline]
    pub(crate) fn select(self, keep: impl Fn(&Tag) -> bool + Clone) -> impl Iterator<Item = Operand<'m>> + Clone {
        let (module, start) = (self.module, self.data.start);
        let kept = self.tags().iter().filter(move |tag| keep(tag));
        kept.map(move |tag| Operand { module, at: start + u32::from(tag.position) })
    }

    /// The id that it defines.
    #[inline]
    pub fn result(self) -> Option<IdRef<'m>> {
        Some(Operand { module: self.module, at: self.data.start + self.first_input().checked_sub(1)? as u32 }.id())
    }

    /// The id that it defines, or id 0.
    #[inline]
    pub fn id(self) -> Id {
        self.result().map_or(Id(0), IdRef::id)
    }

    /// Its result type operand.
    #[inline]
    pub fn result_type(self) -> Option<IdRef<'m>> {
        (self.first_input() == 2).then(|| Operand { module: self.module, at: self.data.start }.id())
    }

    /// The type of its result; no type if it has none.
    #[inline(always)]
    pub fn ty(self) -> Type<'m> {
        Type::in_slot(self.module, self.data.ty)
    }

    /// For an extended instruction, its set and its number there.
    #[inline(always)]
    pub fn ext(self) -> Option<(ExtSet, u32)> {
        if !self.opcode().is_ext_inst() {
            return None;
        }
        let &[_, _, import, number, ..] = self.words() else { return None };
        Some((self.module.id(Id(import)).as_ext_set()?, number))
    }

    /// Its number, if it is an instruction of `E`'s extended set.
    #[inline]
    pub fn ext_op<E: ExtOp>(self) -> Option<E> {
        self.ext().filter(|&(set, _)| set == E::SET).map(|(_, number)| E::from_number(number))
    }

    /// Whether it is an instruction of a `NonSemantic.` set.
    #[inline]
    pub fn is_non_semantic(self) -> bool {
        self.ext().is_some_and(|(set, _)| set.is_non_semantic())
    }

    /// Whether it is an instruction of one of the debug-info sets.
    #[inline]
    pub fn is_debug_info(self) -> bool {
        self.ext().is_some_and(|(set, _)| set.is_debug_info())
    }

    /// The grammar's row: that of the extended instruction, if it is a known one.
    pub fn info(self) -> Option<&'static InstructionInfo> {
        self.ext().and_then(|(set, number)| set.instruction(number)).or(self.opcode().info())
    }

    /// What people call it: `OpLoad`, or `Sin` for an extended instruction.
    pub fn title(self) -> &'static str {
        self.info().map_or("an unknown instruction", |info| info.name)
    }

    /// The next instruction in the module.
    #[inline]
    pub fn next(self) -> Option<Self> {
        self.module.follow(self.data.next)
    }

    /// The previous instruction in the module.
    #[inline]
    pub fn previous(self) -> Option<Self> {
        self.module.follow(self.data.previous)
    }

    /// Whether it stands outside every function.
    #[inline]
    pub fn is_global(self) -> bool {
        self.data.parent == Parent::MODULE
    }

    /// The block that it is in, from the label to the terminator.
    #[inline]
    pub fn block(self) -> Option<BlockRef<'m>> {
        self.module.get_block(self.data.parent.block().key())
    }

    /// The function that it is in, from `OpFunction` to `OpFunctionEnd`.
    #[inline]
    pub fn function(self) -> Option<FunctionRef<'m>> {
        let function = self.block().map_or(self.data.parent.function(), |block| block.data.function);
        self.module.get_function(function.key())
    }
}

impl PartialEq for InstRef<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.data, other.data)
    }
}

impl Eq for InstRef<'_> {}

/// A rough form for debugging. `spirea_io` prints real assembly.
impl fmt::Debug for InstRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.opcode())?;
        self.operands().try_for_each(|operand| match operand.kind() {
            OperandKind::LiteralString => write!(f, " \"{}\"", operand.text()),
            kind if kind.category() == Category::Id => write!(f, " {:?}", operand.id()),
            kind if kind.enumerants().is_empty() => write!(f, " {}", operand.number()),
            kind => write!(f, " {}", kind.display(operand.word())),
        })
    }
}

/// A run of instructions, in order.
#[derive(Clone)]
pub struct Insts<'m> {
    module: &'m Module,
    next: Link<Inst>,
    last: Link<Inst>,
}

impl<'m> Insts<'m> {
    /// From `first` through `last`, or through the module's end.
    #[inline]
    pub(crate) fn new(module: &'m Module, first: Link<Inst>, last: Link<Inst>) -> Self {
        Self { module, next: first, last }
    }
}

impl<'m> Iterator for Insts<'m> {
    type Item = InstRef<'m>;

    #[inline]
    fn next(&mut self) -> Option<InstRef<'m>> {
        let inst = self.module.follow(self.next)?;
        self.next = if self.next == self.last { Link::NONE } else { inst.data.next };
        Some(inst)
    }
}
