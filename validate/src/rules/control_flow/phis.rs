//! `OpPhi`.

use crate::rules::prelude::*;
use spirea_ir::Block;

rules! {
    PLACEMENT = "phi/placement", "OpPhi", "Phis come first in their block, which is not the function's first.";
    RESULT = "phi/result-type", "OpPhi", "A phi does not choose between voids, images, samplers or, without variable pointers, logical pointers.";
    VALUE = "phi/value-type", "OpPhi", "Each value of a phi has the phi's type.";
    PARENTS = "phi/parents", "OpPhi", "A phi has exactly one value for each block that branches to its block.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, on_instruction: checks! { Phi => phi }, ..Family::EMPTY };

fn phi<'m>(cx: &Context<'m>, phi: view::Phi<'m>) -> Check {
    let Some(block) = phi.block() else { return Ok(()) };
    let mut parents = cx.state.control_flow.parents.borrow_mut();
    if parents.block != Some(block.handle()) {
        parents.gather(block);
    }
    placement(phi, block, parents.count)?;
    result_type(cx, phi)?;
    // A branch to something other than a label has left some block without the parent that was meant.
    let is_comparable = !cx.state.control_flow.malformed.get();
    let (ty, mut listed) = (phi.ty(), 0);
    for (value, parent) in phi.variables() {
        ensure!(parent.is_defined(), PARENTS, value, "{value} is not followed by the block that it comes from");
        ensure!(
            value.ty() == ty,
            VALUE, value, "the phi is {ty}, but its value {value} is {}", value.ty();
            .related(value.def(), "defined here")
        );
        if is_comparable {
            parents.claim(phi, block, parent)?;
        }
        listed += 1;
    }
    if is_comparable && listed < parents.count {
        let missing = block
            .predecessors()
            .find(|parent| parents.marks.get(parent.number()).is_none_or(|mark| mark.listed_by != phi.id()));
        let Some(missing) = missing else { return Ok(()) };
        fail!(
            PARENTS, *phi, "the phi has no value for {missing}, which branches to its block";
            .related(missing.last(), "the branch")
        );
    }
    Ok(())
}

fn placement<'m>(phi: view::Phi<'m>, block: BlockRef<'m>, parents: usize) -> Check {
    ensure!(
        parents > 0 || block.previous().is_some(),
        PLACEMENT,
        *phi,
        "the first block of a function cannot have phis, since nothing branches to it"
    );
    // The debug instructions of the older, semantic sets may stand wherever lines may.
    let may_precede = |inst: &InstRef<'m>| inst.opcode().is_line() || inst.is_debug_info() && !inst.is_non_semantic();
    let before = std::iter::successors(phi.previous(), |inst| inst.previous()).find(|inst| !may_precede(inst));
    ensure!(
        before.is_none_or(|before| matches!(before.opcode(), Op::Label | Op::Phi)),
        PLACEMENT, *phi, "a phi must come before the other instructions of its block";
        .related(before, "this comes before it")
    );
    Ok(())
}

fn result_type<'m>(cx: &Context<'m>, phi: view::Phi<'m>) -> Check {
    let (ty, place) = (phi.ty(), phi.result_type());
    ensure!(!ty.is_void(), RESULT, place, "a phi cannot be void");
    ensure!(
        !ty.is_pointer()
            || cx.module.addressing_model() != AddressingModel::Logical
            || cx.has(Capability::VariablePointersStorageBuffer),
        RESULT, place, "under logical addressing, a phi cannot choose between pointers such as {ty}";
        .help("declare `OpCapability VariablePointers` or `VariablePointersStorageBuffer`")
    );
    ensure!(
        !matches!(ty.opcode(), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
            || cx.has(Capability::BindlessTextureNV)
            || cx.options.before_hlsl_legalization,
        RESULT, place, "a phi cannot choose between images or samplers such as {ty}";
        .help("choose the index into an array of them instead, and load after the phi")
    );
    Ok(())
}

/// The blocks that branch to one block, found once for all of its phis.
#[derive(Default)]
pub(super) struct Parents {
    block: Option<Block>,
    count: usize,
    /// By block number. Ids differ among functions, so what an earlier one left here matches nothing.
    marks: Vec<Mark>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    label: Id,
    branches_to: Id,
    listed_by: Id,
}

impl Parents {
    fn gather(&mut self, block: BlockRef<'_>) {
        let label = block.id().id();
        (self.block, self.count) = (Some(block.handle()), 0);
        let function = block.function();
        self.marks.resize(self.marks.len().max(function.block_bound()), Mark::default());
        for parent in block.predecessors().filter(|parent| parent.is_in(function.handle())) {
            let mark = &mut self.marks[parent.number()];
            mark.label = parent.id().id();
            let before = std::mem::replace(&mut mark.branches_to, label);
            self.count += usize::from(before != label);
        }
    }

    #[inline]
    fn claim<'m>(&mut self, phi: view::Phi<'m>, block: BlockRef<'m>, parent: IdRef<'m>) -> Check {
        let mark = parent.as_block().and_then(|parent| self.marks.get_mut(parent.number()));
        let Some(mark) = mark.filter(|mark| (mark.label, mark.branches_to) == (parent.id(), block.id().id())) else {
            fail!(
                PARENTS, parent, "{parent} is not a block that branches to {block}, so no value comes from it";
                .related(parent.as_block().map(BlockRef::last).or(parent.def()), "this does not go there")
            );
        };
        let listed_by = std::mem::replace(&mut mark.listed_by, phi.id());
        ensure!(listed_by != phi.id(), PARENTS, parent, "the phi has more than one value for {parent}");
        Ok(())
    }
}
