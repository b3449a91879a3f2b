//! What a module declares about itself: capabilities, extensions, its memory model and its entry points.

use super::Link;
use crate::spec::{AddressingModel, Capability, Enumerant, Extension, MemoryModel, Op, Section};
use crate::{EntryPoint, Inst, InstRef, Module, view};

/// Above every capability that has been assigned, with room to spare.
const CAPABILITY_END: usize = 8192;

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
    capabilities: Box<Bits<{ CAPABILITY_END / 64 }>>,
    extensions: Bits<{ Extension::ALL.len().div_ceil(64) }>,
    addressing_model: AddressingModel,
    memory_model: MemoryModel,
    entry_points: Vec<Link<Inst>>,
}

impl Facts {
    fn enable(&mut self, capability: Capability) {
        if let Some(info) = capability.info().filter(|_| !self.capabilities.contains(capability.0 as usize)) {
            self.capabilities.insert(capability.0 as usize);
            info.availability.capabilities.iter().for_each(|&implied| self.enable(implied));
        }
    }
}

impl Module {
    /// Whether the capability is declared, or implied by one that is.
    #[inline]
    pub fn has_capability(&self, capability: Capability) -> bool {
        self.facts.capabilities.contains(capability.0 as usize)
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
            Op::EntryPoint | Op::ConditionalEntryPointINTEL
                if !self.is_edited() || !self.facts.entry_points.contains(&handle) =>
            {
                self.facts.entry_points.push(handle);
            }
            _ => {}
        }
    }

    /// Capabilities imply each other, so they are worked out again from the declarations that remain.
    pub(crate) fn forget_fact(&mut self, gone: Link<Inst>) {
        let section = self.insts[gone].opcode.section();
        match section {
            Section::Capabilities => *self.facts.capabilities = Default::default(),
            Section::Extensions => self.facts.extensions = Default::default(),
            _ => return,
        }
        let remaining: Vec<_> = self.section(section).map(InstRef::link).filter(|&inst| inst != gone).collect();
        remaining.into_iter().for_each(|inst| self.note_fact(inst));
    }
}
