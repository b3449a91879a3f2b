//! What a module declares about itself: capabilities, extensions, its memory model and its entry points.

use super::Link;
use crate::spec::{AddressingModel, Capability, Enumerant, EnumerantInfo, Extension, MemoryModel, Op, Section};
use crate::{EntryPoint, Inst, InstRef, Module, view};

const CAPABILITIES: &[EnumerantInfo] = Capability::KIND.enumerants();

/// A capability's row in the grammar; out of range if it has none. That of a constant is found at compile time.
#[inline]
fn row_of(capability: Capability) -> usize {
    const ROWS: &[u16; CAPABILITIES[CAPABILITIES.len() - 1].value as usize + 1] = &{
        let (mut rows, mut row) = ([u16::MAX; _], 0);
        while row < CAPABILITIES.len() {
            rows[CAPABILITIES[row].value as usize] = row as u16;
            row += 1;
        }
        rows
    };
    ROWS.get(capability.0 as usize).map_or(usize::MAX, |&row| row.into())
}

#[derive(Clone)]
struct Bits<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Default for Bits<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

impl<const WORDS: usize> Bits<WORDS> {
    #[inline]
    fn contains(&self, bit: usize) -> bool {
        self.0.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 != 0)
    }

    fn insert(&mut self, bit: usize) {
        self.0[bit / 64] |= 1 << (bit % 64);
    }
}

#[derive(Clone, Default)]
pub(crate) struct Facts {
    capabilities: Bits<{ CAPABILITIES.len().div_ceil(64) }>,
    extensions: Bits<{ Extension::ALL.len().div_ceil(64) }>,
    addressing_model: AddressingModel,
    memory_model: MemoryModel,
    entry_points: Vec<Link<Inst>>,
}

impl Facts {
    fn enable(&mut self, capability: Capability) {
        let row = row_of(capability);
        if let Some(info) = CAPABILITIES.get(row).filter(|_| !self.capabilities.contains(row)) {
            self.capabilities.insert(row);
            info.availability.capabilities.iter().for_each(|&implied| self.enable(implied));
        }
    }
}

impl Module {
    /// Whether the capability is declared, or implied by one that is.
    #[inline]
    pub fn has_capability(&self, capability: Capability) -> bool {
        self.facts.capabilities.contains(row_of(capability))
    }

    /// Whether the extension is declared.
    #[inline]
    pub fn has_extension(&self, extension: Extension) -> bool {
        self.facts.extensions.contains(extension as usize)
    }

    /// The capabilities that `OpCapability` declares, in order.
    pub fn declared_capabilities(&self) -> impl Iterator<Item = Capability> {
        self.section(Section::Capabilities).filter_map(|inst| Some(inst.cast::<view::Capability>()?.capability()))
    }

    /// The addressing model; `Logical` if none is declared.
    #[inline]
    pub fn addressing_model(&self) -> AddressingModel {
        self.facts.addressing_model
    }

    /// The memory model; `Simple` if none is declared.
    #[inline]
    pub fn memory_model(&self) -> MemoryModel {
        self.facts.memory_model
    }

    /// The entry points, in the order in which they were declared.
    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> + Clone {
        self.facts.entry_points.iter().filter_map(|&inst| self.follow(inst)).map(EntryPoint)
    }

    pub(crate) fn note_fact(&mut self, handle: Link<Inst>) {
        let inst = self.linked(handle);
        match inst.opcode() {
            // The conditional forms put their condition first.
            Op::Capability | Op::ConditionalCapabilityINTEL => {
                if let Some(&capability) = inst.words().last() {
                    self.facts.enable(Capability(capability));
                }
            }
            Op::Extension | Op::ConditionalExtensionINTEL => {
                if let Some(known) = inst.operands().last().and_then(|name| Extension::from_name(&name.text().bytes()))
                {
                    self.facts.extensions.insert(known as usize);
                }
            }
            Op::MemoryModel => {
                let model = view::MemoryModel(inst);
                (self.facts.addressing_model, self.facts.memory_model) =
                    (model.addressing_model(), model.memory_model());
            }
            // An entry point that an edit rewrites keeps its place in the list.
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => {
                if let Err(place) = self.facts.entry_points.binary_search_by_key(&handle.slot(), |known| known.slot()) {
                    self.facts.entry_points.insert(place, handle);
                }
            }
            _ => {}
        }
    }

    /// Capabilities imply each other, so they are worked out again from the declarations that remain.
    pub(crate) fn forget_fact(&mut self, gone: Link<Inst>) {
        let section = self.insts[gone].opcode.section();
        match section {
            Section::Capabilities => self.facts.capabilities = Default::default(),
            Section::Extensions => self.facts.extensions = Default::default(),
            _ => return,
        }
        let remaining: Vec<_> = self.section(section).map(InstRef::link).filter(|&inst| inst != gone).collect();
        remaining.into_iter().for_each(|inst| self.note_fact(inst));
    }
}
