//! Ids, tables over them, and what can be asked of one.

use crate::module::{InstData, Link};
use crate::spec::{ExtOp, ExtSet, Op, OperandKind};
use crate::view::View;
use crate::{Block, BlockRef, FunctionRef, Inst, InstRef, Module, Operand, Type};
use std::fmt;
use std::ops::{Index, IndexMut};

/// A result id, with the number that it has in the binary.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Id(pub u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}
debug_as_display!(Id);

/// A value for every id, `T::default()` until it is set.
///
/// Low ids index an array and the rest are hashed, so memory follows the number of ids and never their size.
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    dense: Vec<T>,
    sparse: Option<Box<foldhash::HashMap<u32, T>>>,
    unset: T,
}

impl<T: Clone + Default> IdMap<T> {
    /// How far past the array's end an id may lie and still extend it.
    const REACH: usize = 16;

    /// A table that is an array for the module's ids. It costs as much as they do: make one, not one for each function.
    pub fn for_module(module: &Module) -> Self {
        Self::with_dense_len(module.ids.dense.len())
    }

    /// A table that is an array for the ids below `length`.
    pub fn with_dense_len(length: usize) -> Self {
        Self::with_room(length, 0)
    }

    /// As [`IdMap::with_dense_len`], where the array can grow by `spare` ids in place.
    pub(crate) fn with_room(length: usize, spare: usize) -> Self {
        // Memory that comes zeroed from the system costs two faults for each page that is read before it is written.
        let mut map = Self::default();
        map.dense.reserve_exact(length + spare);
        map.dense.resize(length, T::default());
        map
    }

    /// Whether the array ends just before `id`, and holds all that has been set.
    #[inline]
    pub(crate) fn ends_at(&self, id: Id) -> bool {
        id.0 as usize == self.dense.len() && self.sparse.is_none()
    }

    /// Extends the array to `id`, if that is near its end.
    #[inline]
    pub(crate) fn reach(&mut self, id: Id) {
        if self.ends_at(id) {
            self.dense.push(T::default());
        } else {
            let _ = &mut self[id];
        }
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.dense.reserve(more);
    }

    pub(crate) fn dense_len(&self) -> usize {
        self.dense.len()
    }

    #[cold]
    fn sparse(&self, id: Id) -> &T {
        self.sparse.as_ref().and_then(|sparse| sparse.get(&id.0)).unwrap_or(&self.unset)
    }

    #[cold]
    fn sparse_mut(&mut self, id: Id) -> &mut T {
        if id.0 as usize >= self.dense.len() + Self::REACH {
            return self.sparse.get_or_insert_default().entry(id.0).or_default();
        }
        for next in self.dense.len() as u32..=id.0 {
            let known = self.sparse.as_mut().and_then(|sparse| sparse.remove(&next));
            self.dense.push(known.unwrap_or_default());
        }
        &mut self.dense[id.0 as usize]
    }
}

impl<T: Clone + Default> Index<Id> for IdMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        self.dense.get(id.0 as usize).unwrap_or_else(|| self.sparse(id))
    }
}

impl<T: Clone + Default> IndexMut<Id> for IdMap<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        if (id.0 as usize) < self.dense.len() { &mut self.dense[id.0 as usize] } else { self.sparse_mut(id) }
    }
}

#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct IdEntry {
    pub definition: Link<Inst>,
    pub first_use: u32,
    pub last_use: u32,
    /// The slot of the type that a value has, of the type that the id is, or of the block that it labels.
    pub slot: u32,
    pub annotations: crate::annotations::List,
    pub opcode: Op,
    pub sort: Sort,
    /// The set that an import names.
    pub set: ExtSet,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub(crate) enum Sort {
    /// Or anything else, with no type.
    #[default]
    Value,
    Type,
    Label,
    Import,
}

impl IdEntry {
    #[inline]
    pub fn is_type(&self) -> bool {
        matches!(self.sort, Sort::Type)
    }

    /// The slot of the type that the id is, or 0.
    #[inline]
    pub fn type_slot(&self) -> u32 {
        if self.is_type() { self.slot } else { 0 }
    }

    /// The slot of the type that the id has, or 0.
    #[inline]
    pub fn value_slot(&self) -> u32 {
        if matches!(self.sort, Sort::Value) { self.slot } else { 0 }
    }

    #[inline(always)]
    pub fn define(&mut self, inst: Link<Inst>, data: &InstData) {
        (self.definition, self.opcode) = (inst, data.opcode);
        // A type keeps the slot that a forward declaration or an earlier form of it had.
        if !(self.is_type() && data.opcode.is_type()) {
            (self.slot, self.sort) = (data.ty, Sort::Value);
        }
    }

    /// Notes the block that a label starts, if that label defines the id.
    #[inline]
    pub fn note_block(&mut self, label: Link<Inst>, block: Link<Block>) {
        if self.definition == label {
            (self.sort, self.slot) = (Sort::Label, block.slot());
        }
    }

    #[inline]
    pub fn set(&self) -> Option<ExtSet> {
        (self.sort == Sort::Import).then_some(self.set)
    }
}

/// An id of a module. One that came from an operand remembers which, so it also stands for that use.
#[derive(Clone, Copy)]
pub struct IdRef<'m> {
    pub(crate) module: &'m Module,
    pub(crate) id: Id,
    /// The operand's position in the pool, or 0.
    pub(crate) at: u32,
}

impl<'m> IdRef<'m> {
    #[inline]
    pub(crate) fn entry(self) -> &'m IdEntry {
        &self.module.ids[self.id]
    }

    /// The module.
    #[inline]
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// The bare id.
    #[inline]
    pub fn id(self) -> Id {
        self.id
    }

    /// The instruction that defines it.
    #[inline(always)]
    pub fn def(self) -> Option<InstRef<'m>> {
        self.module.follow(self.entry().definition)
    }

    /// Whether some instruction defines it.
    #[inline]
    pub fn is_defined(self) -> bool {
        self.entry().definition.is_some()
    }

    /// The opcode of its definition, or `OpNop` if it has none.
    #[inline]
    pub fn opcode(self) -> Op {
        self.entry().opcode
    }

    /// Its definition, if that is the instruction that `V` views.
    #[inline]
    pub fn cast<V: View<'m>>(self) -> Option<V> {
        self.def()?.cast()
    }

    /// The number of its definition, if that is an instruction of `E`'s extended set.
    #[inline]
    pub fn ext_op<E: ExtOp>(self) -> Option<E> {
        self.def()?.ext_op()
    }

    /// The type that the value *has*; no type (see [`Type::exists`]) if it is not a typed value.
    #[inline]
    pub fn ty(self) -> Type<'m> {
        Type::in_slot(self.module, self.entry().value_slot())
    }

    /// The type that the id *is*; no type if it is not a type.
    #[inline]
    pub fn as_type(self) -> Type<'m> {
        let entry = self.entry();
        Type::in_slot(self.module, entry.type_slot())
    }

    /// Whether the id is a type, or is declared to become one by `OpTypeForwardPointer`.
    #[inline]
    pub fn is_type(self) -> bool {
        self.entry().is_type()
    }

    /// The block that it labels.
    #[inline]
    pub fn as_block(self) -> Option<BlockRef<'m>> {
        let entry = Some(self.entry()).filter(|entry| matches!(entry.sort, Sort::Label))?;
        self.module.get_block(Link::to_slot(entry.slot).key())
    }

    /// The function or graph that it names.
    #[inline]
    pub fn as_function(self) -> Option<FunctionRef<'m>> {
        self.def().filter(|def| matches!(def.opcode(), Op::Function | Op::GraphARM))?.function()
    }

    /// The extended instruction set that it imports.
    #[inline]
    pub fn as_ext_set(self) -> Option<ExtSet> {
        self.entry().set()
    }

    /// The operands that refer to it, names and decorations included, in the order in which they were made.
    #[inline]
    pub fn uses(self) -> Uses<'m> {
        Uses { module: self.module, at: self.entry().first_use }
    }

    /// The instructions that refer to it, once for each use.
    #[inline]
    pub fn users(self) -> impl Iterator<Item = InstRef<'m>> + Clone {
        self.uses().map(Operand::inst)
    }

    /// The operand that this reference came from.
    #[inline]
    pub fn operand(self) -> Option<Operand<'m>> {
        (self.at != 0).then_some(Operand { module: self.module, at: self.at })
    }

    /// Whether this reference is the result type of its instruction.
    #[inline]
    pub fn is_result_type(self) -> bool {
        self.operand().is_some_and(|operand| operand.kind() == OperandKind::IdResultType)
    }

    /// How the id was written in assembly, without the `%`, if the module came from text and it had a name there.
    pub fn spelling(self) -> Option<&'m str> {
        self.module.spellings[self.id].as_deref()
    }
}

impl PartialEq for IdRef<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for IdRef<'_> {}

impl From<IdRef<'_>> for Id {
    #[inline]
    fn from(id: IdRef<'_>) -> Self {
        id.id
    }
}

/// Shows the id as its author knows it: `%color` from assembly, `%12 (color)` with an `OpName`, or `%12`.
impl fmt::Display for IdRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.spelling(), self.name().filter(|name| !name.is_empty())) {
            (Some(spelling), _) => write!(f, "%{}", spelling.escape_debug()),
            (None, Some(name)) => write!(f, "{} ({name})", self.id),
            (None, None) => self.id.fmt(f),
        }
    }
}

impl fmt::Debug for IdRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

/// The uses of one id.
#[derive(Clone)]
pub struct Uses<'m> {
    module: &'m Module,
    at: u32,
}

impl<'m> Iterator for Uses<'m> {
    type Item = Operand<'m>;

    #[inline]
    fn next(&mut self) -> Option<Operand<'m>> {
        let at = Some(self.at).filter(|&at| at != 0)?;
        self.at = self.module.pool.next_use(at);
        Some(Operand { module: self.module, at })
    }
}

impl Module {
    /// Keeps interning from handing out this declaration, so that it stays apart from others with the same operands.
    pub fn keep_distinct(&mut self, id: Id) {
        self.distinct[id] = true;
    }
}
