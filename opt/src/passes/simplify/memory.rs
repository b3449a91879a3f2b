//! What is known to be in memory.
//!
//! Each space has a version, which changes with whatever may write to it. What was loaded or stored through a pointer
//! holds for as long as the version does.

use crate::Flow;
use crate::effects::{Space, Traits};
use spirea_ir::analysis::NodeIndex;
use spirea_ir::{Id, IdMap, IdRef, Module, view};

type Versions = [u32; Space::COUNT];

#[derive(Clone, Copy, Default)]
struct Known {
    /// 0 if nothing is known.
    version: u32,
    node: NodeIndex,
    value: Id,
    /// Whether it came from a load at relaxed precision.
    is_relaxed: bool,
}

pub(super) struct Memory {
    /// By pointer, its place in `known`. The first there is for all pointers that have not been used.
    places: IdMap<u32>,
    known: Vec<Known>,
    current: Versions,
    /// The versions at the end of each block that has been walked.
    at_exit: Vec<Option<Versions>>,
    latest: u32,
}

impl Memory {
    pub fn new(module: &Module) -> Self {
        Self {
            places: IdMap::for_module(module),
            known: vec![Known::default()],
            current: Versions::default(),
            at_exit: Vec::new(),
            latest: 0,
        }
    }

    fn fresh(&mut self) -> u32 {
        self.latest += 1;
        self.latest
    }

    /// Starts on a function.
    pub fn start(&mut self, flow: &Flow) {
        self.at_exit.clear();
        self.at_exit.resize(flow.cfg.len(), None);
        self.current = [self.fresh(); Space::COUNT];
    }

    /// Starts on a block. Says whether one that has not been walked leads to it.
    pub fn enter(&mut self, flow: &Flow, node: NodeIndex) -> bool {
        let (fresh, mut is_first, mut is_reentered) = (self.fresh(), true, false);
        for before in flow.cfg.predecessors(node).filter(|&before| flow.dominators.is_reachable(before)) {
            let Some(versions) = self.at_exit[before.index()] else {
                is_reentered = true;
                continue;
            };
            for (current, version) in self.current.iter_mut().zip(versions) {
                *current = if is_first || *current == version { version } else { fresh };
            }
            is_first = false;
        }
        if is_reentered {
            self.clobber();
        }
        is_reentered
    }

    pub fn leave(&mut self, node: NodeIndex) {
        self.at_exit[node.index()] = Some(self.current);
    }

    /// Forgets all that can change.
    pub fn clobber(&mut self) {
        let constant = self.current[Space::Constant as usize];
        self.current = [self.fresh(); Space::COUNT];
        self.current[Space::Constant as usize] = constant;
    }

    /// Changes whenever images, or the invocations that run together, may have.
    pub fn moment(&self) -> u32 {
        self.current[Space::Shared as usize]
    }

    fn recall(&self, flow: &Flow, node: NodeIndex, pointer: IdRef<'_>, space: Space) -> Option<Known> {
        let known = self.known[self.places[pointer.id()] as usize];
        (known.version == self.current[space as usize] && flow.dominators.dominates(known.node, node)).then_some(known)
    }

    fn learn(&mut self, pointer: IdRef<'_>, known: Known) {
        match &mut self.places[pointer.id()] {
            place @ 0 => {
                *place = self.known.len() as u32;
                self.known.push(known);
            }
            place => self.known[*place as usize] = known,
        }
    }

    /// The value that a load gives, if that is known.
    pub fn load(
        &mut self,
        flow: &Flow,
        node: NodeIndex,
        load: view::Load<'_>,
        space: Space,
        traits: Traits,
    ) -> Option<Id> {
        let known = self.recall(flow, node, load.pointer(), space).filter(|known| {
            let value = load.module().id(known.value);
            let keeps_mark = !traits.non_uniform || Traits::of(value).is_some_and(|traits| traits.non_uniform);
            value.ty() == load.ty() && (traits.relaxed || !known.is_relaxed) && keeps_mark
        });
        if known.is_none() {
            let version = self.current[space as usize];
            self.learn(load.pointer(), Known { version, node, value: load.id(), is_relaxed: traits.relaxed });
        }
        known.map(|known| known.value)
    }

    /// Notes a store, and says whether it may change anything.
    pub fn store(&mut self, flow: &Flow, node: NodeIndex, store: view::Store<'_>, space: Space) -> bool {
        let (pointer, object) = (store.pointer(), store.object());
        let is_own = matches!(space, Space::Function | Space::Private);
        if is_own && self.recall(flow, node, pointer, space).is_some_and(|known| known.value == object.id()) {
            return false;
        }
        let version = self.fresh();
        self.current[space as usize] = version;
        // Robust buffer access may discard a store, so that a load does not give back what was stored.
        let is_read_back = space != Space::Shared && !object.ty().contains(spirea_ir::Contents::OPAQUE);
        if is_read_back && (object.is_constant() || Traits::of(object).is_some()) {
            self.learn(pointer, Known { version, node, value: object.id(), is_relaxed: false });
        }
        true
    }
}
