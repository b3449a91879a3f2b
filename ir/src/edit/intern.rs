//! Finds or adds types, constants and the other declarations that a module needs only once.

use crate::spec::{Capability, Extension, Op, Section};
use crate::{At, Fault, Id, Inst, InstRef, Module, Text, module::Link, view};
use foldhash::fast::RandomState;
use indexmap::map::raw_entry_v1::{RawEntryApiV1, RawEntryMut};
use std::hash::{BuildHasher, Hasher};

/// What makes two declarations the same.
#[derive(Clone, Copy)]
struct Key<'a> {
    opcode: Op,
    ty: Id,
    inputs: &'a [u32],
}

impl<'a> Key<'a> {
    #[inline]
    fn of(inst: InstRef<'a>) -> Self {
        Self { opcode: inst.opcode(), ty: inst.result_type().map_or(Id(0), Id::from), inputs: inst.input_words() }
    }

    #[inline]
    fn is(self, other: Key<'_>) -> bool {
        // These are a few words, which a call to compare them would take longer over.
        (self.opcode, self.ty) == (other.opcode, other.ty) && self.inputs.iter().eq(other.inputs)
    }

    #[inline]
    fn hash(self, state: &RandomState) -> u64 {
        let mut hasher = state.build_hasher();
        hasher.write_u64(u64::from(self.opcode.0) << 32 | u64::from(self.ty.0));
        hasher.write_usize(self.inputs.len());
        self.inputs.iter().for_each(|&word| hasher.write_u32(word));
        hasher.finish()
    }
}

/// Declarations, each with the hash that its key had. Edits do not update it, so an entry is checked when it is used.
#[derive(Clone, Default)]
pub(crate) struct Interner {
    known: indexmap::IndexMap<(u64, Link<Inst>), (), RandomState>,
    /// Strings may hold whole source files, so they are indexed only once one is asked for.
    knows_strings: bool,
}

impl Interner {
    #[inline]
    fn find(&self, module: &Module, key: Key<'_>) -> Option<Id> {
        let has_key = |&(_, inst): &(u64, Link<Inst>)| module.follow(inst).is_some_and(|inst| key.is(Key::of(inst)));
        let (&(_, inst), ()) = self.known.raw_entry_v1().from_hash(key.hash(self.known.hasher()), has_key)?;
        module.follow(inst).filter(|&inst| is_shareable(inst)).map(InstRef::id)
    }

    /// Notes a declaration, unless a twin that can be shared is known. It takes the place of one that cannot.
    fn offer(&mut self, inst: InstRef<'_>) {
        if inst.opcode() == Op::String && !self.knows_strings || !is_shareable(inst) {
            return;
        }
        let (module, key, state) = (inst.module(), Key::of(inst), self.known.hasher().clone());
        let hash = key.hash(&state);
        let is_twin = |known: InstRef<'_>| key.is(Key::of(known));
        let is_twin_or_stale = |&(filed_under, known): &(u64, Link<Inst>)| {
            filed_under == hash && module.follow(known).is_none_or(|it| is_twin(it) || Key::of(it).hash(&state) != hash)
        };
        match self.known.raw_entry_mut_v1().from_hash(hash, is_twin_or_stale) {
            RawEntryMut::Vacant(entry) => _ = entry.insert_hashed_nocheck(hash, (hash, inst.link()), ()),
            RawEntryMut::Occupied(mut entry) => {
                if !module.follow(entry.key().1).is_some_and(|known| is_twin(known) && is_shareable(known)) {
                    entry.insert_key((hash, inst.link()));
                }
            }
        }
    }
}

/// Decorations set a declaration apart from its twins, except for the types that a module may declare only once.
#[inline]
fn is_shareable(inst: InstRef<'_>) -> bool {
    let Some(result) = inst.result().filter(|result| !inst.module().distinct[result.id()]) else { return false };
    let (opcode, ty) = (inst.opcode(), result.as_type());
    if opcode.is_type() && !(ty.is_struct() || ty.is_array() || ty.is_pointer()) {
        return true;
    }
    let constant = opcode.is_constant() && !opcode.is_spec_constant();
    (constant || opcode.is_type() || matches!(opcode, Op::Undef | Op::String | Op::ExtInstImport))
        && (!result.is_annotated() || result.decorations().chain(ty.all_member_decorations()).next().is_none())
}

impl Module {
    /// The undecorated type with this opcode and these operands, which is added if the module lacks it.
    ///
    /// `OpString` and `OpExtInstImport` work too. The first call indexes the module; later ones are O(1).
    pub fn intern_type(&mut self, opcode: Op, inputs: &[u32]) -> Result<Id, Fault> {
        self.intern_constant(opcode, Id(0), inputs)
    }

    /// The undecorated fixed constant or `OpUndef` of type `ty` with these operands, added if the module lacks it.
    pub fn intern_constant(&mut self, opcode: Op, ty: Id, inputs: &[u32]) -> Result<Id, Fault> {
        if self.interned.as_ref().is_none_or(|interner| opcode == Op::String && !interner.knows_strings) {
            self.index_declarations(opcode == Op::String);
        }
        if let Some(id) = self.interned.as_ref().and_then(|interner| interner.find(self, Key { opcode, ty, inputs })) {
            return Ok(id);
        }
        let results = [ty.0, self.fresh_id().0];
        self.insert_parts(At::Global, opcode, &results[usize::from(ty.0 == 0)..], inputs).map(|_| Id(results[1]))
    }

    #[cold]
    fn index_declarations(&mut self, knows_strings: bool) {
        let mut interner = Interner { knows_strings, ..Interner::default() };
        let sections = [Section::Imports, Section::Sources, Section::Globals];
        sections.into_iter().flat_map(|section| self.section(section)).for_each(|inst| interner.offer(inst));
        self.interned = Some(Box::new(interner));
    }

    pub(super) fn offer_for_interning(&mut self, inst: Link<Inst>) {
        if let Some(mut interner) = self.interned.take() {
            interner.offer(self.linked(inst));
            self.interned = Some(interner);
        }
    }

    /// Declares a capability, unless it is declared or implied already.
    pub fn add_capability(&mut self, capability: Capability) -> Result<(), Fault> {
        if !self.has_capability(capability) {
            self.insert(At::Global, Op::Capability, &[capability.0])?;
        }
        Ok(())
    }

    /// Declares an extension by name, unless it is declared already.
    pub fn add_extension(&mut self, name: &str) -> Result<(), Fault> {
        let declared = match Extension::from_name(name.as_bytes()) {
            Some(known) => self.has_extension(known),
            None => self.section(Section::Extensions).any(|inst| view::Extension(inst).name() == name),
        };
        if !declared {
            let mut words = Vec::new();
            Text::encode(name.as_bytes(), &mut words);
            self.insert(At::Global, Op::Extension, &words)?;
        }
        Ok(())
    }
}
