//! Copying functions and blocks with fresh ids.

use crate::spec::{Decoration, Op, OperandKind};
use crate::{At, Block, Fault, Function, Id, Inst, InstRef, Module, view};

/// Copies code within a module. It knows which id of the copy stands for which of the original.
///
/// An id without a substitute is used by the copy as it is. A copied result gets the decorations of its original.
#[derive(Clone, Default, Debug)]
pub struct Copier {
    substitutes: foldhash::HashMap<Id, Id>,
    words: Vec<u32>,
}

impl Copier {
    /// Forgets all substitutes, to start on another copy.
    pub fn clear(&mut self) {
        // Clearing costs as much as the largest copy so far.
        let used = self.substitutes.len();
        self.substitutes.clear();
        self.substitutes.shrink_to(used.max(64) * 4);
    }

    /// Makes copies use `new` for `old`.
    pub fn substitute(&mut self, old: Id, new: Id) {
        self.substitutes.insert(old, new);
    }

    /// What stands for `old` in the copy.
    #[inline]
    pub fn get(&self, old: Id) -> Id {
        self.substitutes.get(&old).copied().unwrap_or(old)
    }

    /// The id that the copy of a definition will have, chosen now so that earlier copies can refer to it.
    #[inline]
    pub fn reserve(&mut self, module: &mut Module, old: Id) -> Id {
        *self.substitutes.entry(old).or_insert_with(|| module.fresh_id())
    }

    /// Reserves ids for the labels and results in a block.
    pub fn reserve_block(&mut self, module: &mut Module, block: Block) {
        let (mut next, last) = (Some(module.block(block).label().handle()), module.block(block).last().handle());
        while let Some(inst) = next.map(|inst| module.inst(inst)) {
            next = inst.next().map(InstRef::handle).filter(|_| inst.handle() != last);
            if let Some(result) = inst.result().map(Id::from) {
                self.reserve(module, result);
            }
        }
    }

    /// Copies one instruction.
    pub fn copy(&mut self, module: &mut Module, original: Inst, at: At) -> Result<Inst, Fault> {
        module.refuse_opaque_words()?;
        let result = module.inst(original).result().map(Id::from);
        let result = result.map(|old| (old, self.reserve(module, old)));
        let original = module.inst(original);
        let mut words = std::mem::take(&mut self.words);
        words.clear();
        words.extend(original.words().iter().zip(original.tags()).map(|(&word, tag)| match (tag.kind, result) {
            (OperandKind::IdResult, Some((_, new))) => new.0,
            (OperandKind::IdResultType, _) => word,
            (kind, _) if kind.is_id_use() => self.get(Id(word)).0,
            _ => word,
        }));
        let copy = module.insert(at, original.opcode(), &words);
        self.words = words;
        if let (Ok(_), Some((old, new))) = (copy, result) {
            module.copy_decorations(old, new, |_| true)?;
        }
        copy
    }

    /// Copies blocks into a function, in order, after `after` or else at its end.
    ///
    /// `keep` chooses the instructions; one that it leaves out should have a substitute if the others use it.
    pub fn copy_blocks(
        &mut self,
        module: &mut Module,
        blocks: &[Block],
        into: Function,
        mut after: Option<Block>,
        mut keep: impl FnMut(InstRef<'_>) -> bool,
    ) -> Result<Vec<Block>, Fault> {
        blocks.iter().for_each(|&block| self.reserve_block(module, block));
        let mut copies = Vec::with_capacity(blocks.len());
        for &block in blocks {
            let original = module.block(block);
            let (mut current, last) = (original.label().handle(), original.last().handle());
            let copy = module.add_block(into, self.get(original.id().id()), after)?;
            while let Some(inst) = module.inst(current).next().filter(|_| current != last) {
                current = inst.handle();
                if keep(inst) {
                    self.copy(module, current, At::End(copy))?;
                }
            }
            copies.push(copy);
            after = Some(copy);
        }
        Ok(copies)
    }
}

impl Module {
    /// Gives `to` those decorations of `from` that `keep` accepts. Members' decorations are not copied.
    #[inline]
    pub fn copy_decorations(&mut self, from: Id, to: Id, keep: impl Fn(Decoration) -> bool) -> Result<(), Fault> {
        let kept = self.id(from).decorations().filter(|decoration| keep(decoration.kind));
        for original in kept.map(|decoration| decoration.inst().handle()).collect::<Vec<_>>() {
            let original = self.inst(original);
            let mut words = original.words().to_vec();
            words[0] = to.0;
            self.insert(At::Global, original.opcode(), &words)?;
        }
        Ok(())
    }

    /// Copies a function with fresh ids, and puts the copy after it.
    ///
    /// The copy has the original's decorations but for its linkage, and no names. Debug info keeps describing the
    /// original, so `DebugFunctionDefinition` is left out.
    pub fn clone_function(&mut self, function: Function) -> Result<Function, Fault> {
        self.refuse_opaque_words()?;
        let original = self.function(function);
        let header = original.first().cast::<view::Function>().ok_or(Fault::Misplaced(Op::GraphARM))?;
        let (old, ty, control) = (header.id(), header.function_type().id(), header.function_control());
        let parameters: Vec<Inst> = original.parameters().map(InstRef::handle).collect();
        let blocks: Vec<Block> = original.blocks().map(|block| block.handle()).collect();
        let before = original.next().filter(|next| !next.is_graph()).map(|next| next.handle());

        let (mut copier, id) = (Copier::default(), self.fresh_id());
        let copy = self.add_function(id, ty, control, before)?;
        self.copy_decorations(old, id, |kind| kind != Decoration::LinkageAttributes)?;
        let end = self.function(copy).last().handle();
        for parameter in parameters {
            copier.copy(self, parameter, At::Before(end))?;
        }
        let keep = |inst: InstRef<'_>| inst.cast::<view::shader_debug::DebugFunctionDefinition>().is_none();
        copier.copy_blocks(self, &blocks, copy, None, keep)?;
        Ok(copy)
    }
}
