//! Variables, pointers, memory accesses, atomics and barriers.

mod accesses;
mod atomics;
mod barriers;
mod chains;
mod cooperative;
mod heaps;
mod logical;
mod operands;
mod pointers;
mod scopes;
mod semantics;
mod small_types;
mod storage;
mod variables;

use super::descriptor_type;
use super::prelude::*;
pub(super) use cooperative::cooperative_vector_pointer;
pub(super) use scopes::{execution_scope, known_scope, memory_scope, uniform_scope};
use spirea_ir::analysis::provenance::{AccessChain, Found, Reach, Tracer, is_root};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::hash_map::Entry;

pub(super) const FAMILIES: &[Family] = &[
    variables::FAMILY,
    accesses::FAMILY,
    operands::FAMILY,
    chains::FAMILY,
    pointers::FAMILY,
    logical::FAMILY,
    storage::FAMILY,
    small_types::FAMILY,
    scopes::FAMILY,
    semantics::FAMILY,
    atomics::FAMILY,
    barriers::FAMILY,
    cooperative::FAMILY,
    heaps::FAMILY,
];

#[derive(Default)]
pub(super) struct State<'m> {
    local_variables: Cell<u32>,
    global_variables: Cell<u32>,
    /// The 8-bit and 16-bit types that a shader declares without the capabilities for their general use.
    storage_only: Cell<Contents>,
    memos: OnceCell<Box<Memos<'m>>>,
}

/// What few modules need, and so is made on demand.
struct Memos<'m> {
    roots: RefCell<Tracer<'m>>,
    copied_variables: RefCell<Tracer<'m>>,
    chain_bases: RefCell<Tracer<'m>>,
    variable_pointers: RefCell<logical::VariablePointers<'m>>,
    small_types: OnceCell<small_types::Reached>,
    forbidden_pointers: Parts<'m>,
    handle_pointers: Parts<'m>,
    specialized_vectors: Parts<'m>,
    /// The pairs of structures whose layouts have been compared, and whether they are in a last member.
    compared: RefCell<foldhash::HashSet<(Id, Id, bool)>>,
}

impl<'m> State<'m> {
    fn memos(&self) -> &Memos<'m> {
        let is_no_chain = |pointer: IdRef<'m>| pointer.def().and_then(AccessChain::of).is_none();
        self.memos.get_or_init(|| {
            Box::new(Memos {
                roots: Tracer::new(Reach::Roots, is_root).into(),
                copied_variables: Tracer::new(Reach::SameAddress, |pointer| pointer.opcode().is_variable()).into(),
                chain_bases: Tracer::new(Reach::Roots, is_no_chain).into(),
                variable_pointers: logical::VariablePointers::new().into(),
                small_types: OnceCell::new(),
                forbidden_pointers: Parts::default(),
                handle_pointers: Parts::default(),
                specialized_vectors: Parts::default(),
                compared: RefCell::default(),
            })
        })
    }

    fn roots(&self, pointer: IdRef<'m>) -> Found<'m> {
        self.memos().roots.borrow_mut().find(pointer)
    }

    /// What `pointer` is computed from, access chains left out.
    fn chain_bases(&self, pointer: IdRef<'m>) -> Found<'m> {
        self.memos().chain_bases.borrow_mut().find(pointer)
    }

    /// The variables whose own address `pointer` may hold.
    fn copied_variables(&self, pointer: IdRef<'m>) -> Found<'m> {
        self.memos().copied_variables.borrow_mut().find(pointer)
    }
}

fn is_block_array(ty: Type<'_>) -> bool {
    ty.is_array() && ty.element().is_block()
}

/// What [`find_part`] has found in each type, for one test.
pub(super) type Parts<'m> = RefCell<foldhash::HashMap<Id, Option<Type<'m>>>>;

/// A type that `ty` is or holds at any depth, and that passes the test.
pub(super) fn find_part<'m>(known: &Parts<'m>, ty: Type<'m>, test: impl Fn(Type<'m>) -> bool) -> Option<Type<'m>> {
    if let Some(&found) = known.borrow().get(&ty.id()) {
        return found;
    }
    let parts = |ty: Type<'m>| ty.members().chain([ty.element()]).filter(|part| part.exists());
    let (mut known, mut pending) = (known.borrow_mut(), vec![(ty, false)]);
    while let Some((ty, parts_are_known)) = pending.pop() {
        if parts_are_known {
            let found = if test(ty) { Some(ty) } else { parts(ty).find_map(|part| *known.get(&part.id())?) };
            known.insert(ty.id(), found);
        } else if let Entry::Vacant(entry) = known.entry(ty.id()) {
            entry.insert(None);
            pending.push((ty, true));
            pending.extend(parts(ty).map(|part| (part, false)));
        }
    }
    *known.get(&ty.id())?
}

/// The instructions whose result has the type.
fn values_of(ty: Type<'_>) -> impl Iterator<Item = InstRef<'_>> {
    ty.as_id().uses().filter(|used| used.kind() == OperandKind::IdResultType).map(Operand::inst)
}

fn users_of(inst: InstRef<'_>) -> impl Iterator<Item = InstRef<'_>> {
    inst.module().id(inst.id()).users()
}
