//! Finds or adds types, constants and the other declarations that a module needs only once.

use crate::module::Link;
use crate::spec::{Capability, Extension, Op, Section};
use crate::{At, Fault, Id, Inst, InstRef, Module, Text, view};

/// Declarations by their opcode, result type and inputs. An entry is a hint, checked against the module when used.
#[derive(Clone, Default)]
pub(crate) struct Interner {
    known: indexmap::IndexMap<Box<[u32]>, Inst, foldhash::fast::RandomState>,
    key: Vec<u32>,
    /// Strings may hold whole source files, so they are indexed only once one is asked for.
    knows_strings: bool,
}

impl Interner {
    fn set_key(&mut self, opcode: Op, ty: Id, inputs: &[u32]) {
        self.key.clear();
        self.key.extend([u32::from(opcode.0), ty.0]);
        self.key.extend_from_slice(inputs);
    }

    fn find(&self, module: &Module) -> Option<Id> {
        let inst = module.get(*self.known.get(self.key.as_slice())?)?;
        let same =
            [u32::from(inst.opcode().0), result_type(inst).0] == self.key[..2] && *inst.input_words() == self.key[2..];
        (same && is_shareable(inst)).then(|| inst.id())
    }

    fn offer(&mut self, inst: InstRef<'_>) {
        if (self.knows_strings || inst.opcode() != Op::String) && is_shareable(inst) {
            self.set_key(inst.opcode(), result_type(inst), inst.input_words());
            if self.find(inst.module()).is_none() {
                self.known.insert(self.key.as_slice().into(), inst.handle());
            }
        }
    }
}

fn result_type(inst: InstRef<'_>) -> Id {
    inst.result_type().map_or(Id(0), Id::from)
}

/// Decorations set a declaration apart from its twins, except for the types that a module may declare only once.
fn is_shareable(inst: InstRef<'_>) -> bool {
    let Some(result) = inst.result().filter(|result| !result.entry().distinct) else { return false };
    let (opcode, ty) = (inst.opcode(), result.as_type());
    if opcode.is_type() && !(ty.is_struct() || ty.is_array() || ty.is_pointer()) {
        return true;
    }
    let constant = opcode.is_constant() && !opcode.is_spec_constant();
    (constant || opcode.is_type() || matches!(opcode, Op::Undef | Op::String | Op::ExtInstImport))
        && result.decorations().chain(ty.all_member_decorations()).next().is_none()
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
        let mut interner = self.interned.take().unwrap_or_else(|| {
            let mut interner = Box::<Interner>::default();
            let sections = [Section::Imports, Section::Globals];
            sections.into_iter().flat_map(|section| self.section(section)).for_each(|inst| interner.offer(inst));
            interner
        });
        if opcode == Op::String && !std::mem::replace(&mut interner.knows_strings, true) {
            self.section(Section::Sources).for_each(|inst| interner.offer(inst));
        }
        interner.set_key(opcode, ty, inputs);
        let id = interner.find(self).map_or_else(
            || {
                let results = [ty.0, self.fresh_id().0];
                let inst = self.insert_parts(At::Global, opcode, &results[usize::from(ty.0 == 0)..], inputs)?;
                interner.known.insert(interner.key.as_slice().into(), inst);
                Ok(Id(results[1]))
            },
            Ok,
        );
        self.interned = Some(interner);
        id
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
