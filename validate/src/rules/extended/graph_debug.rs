//! `NonSemantic.Graph.DebugInfo`.

use super::origin::{Origin, Origins, STRING, U32};
use crate::rules::prelude::*;

rules! {
    EXTENSION = "graph-debug/extension", "NonSemantic.Graph.DebugInfo", "Debug information for graphs needs SPV_ARM_graph.";
    OPERANDS = "graph-debug/operands", "NonSemantic.Graph.DebugInfo", "The operands name a graph, instructions inside that graph, and tensors, with an index exactly where one is part of a composite.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

const GRAPH: Origin = Origin::new("an OpGraphARM", |id| id.opcode() == Op::GraphARM);
const DEBUG_GRAPH: Origin = Origin::new("a DebugGraph", |id| id.ext_op() == Some(GraphDebug::DebugGraph));
const TENSORS: Origin = Origin::new("a tensor or a composite of tensors", |id| {
    let (ty, is_tensor) = (id.ty(), |ty: Type<'_>| ty.opcode() == Op::TypeTensorARM);
    is_tensor(ty) || is_tensor(ty.part(0)) && ty.members().all(is_tensor)
});

origins! { GraphDebug;
    DebugGraph => [GRAPH, STRING];
    DebugOperation => [DEBUG_GRAPH, STRING];
    DebugTensor => [TENSORS, STRING, U32];
}

pub(super) fn check<'m>(cx: &Context<'m>, inst: view::ExtInst<'m>, op: GraphDebug) -> Check {
    ensure!(
        cx.has_extension(Extension::SPV_ARM_graph),
        EXTENSION, inst.set().def(), "debug information for graphs needs an extension";
        .related(inst.set().users().find(|user| user.opcode().is_ext_inst()), "first used here")
        .help("declare `OpExtension \"SPV_ARM_graph\"`")
    );
    origins(op).check(inst, &OPERANDS)?;
    match op {
        GraphDebug::DebugOperation => operation(view::graph_debug::DebugOperation(*inst)),
        GraphDebug::DebugTensor => tensor(view::graph_debug::DebugTensor(*inst)),
        _ => Ok(()),
    }
}

fn operation(inst: view::graph_debug::DebugOperation<'_>) -> Check {
    let Some(graph) = inst.debug_graph().cast().map(view::graph_debug::DebugGraph::graph) else { return Ok(()) };
    ensure!(
        !inst.instructions().is_empty(),
        OPERANDS,
        *inst,
        "DebugOperation must list at least one instruction of {graph}"
    );
    for id in inst.instructions() {
        ensure!(
            id.def().and_then(InstRef::function).is_some_and(|owner| owner.id() == graph),
            OPERANDS, id, "DebugOperation describes a part of the graph {graph}, but {id} is outside it";
            .related(id.def(), "defined here")
        );
    }
    Ok(())
}

fn tensor(inst: view::graph_debug::DebugTensor<'_>) -> Check {
    let (tensor, ty) = (inst.tensor(), inst.tensor().ty());
    let (is_single, index) = (ty.opcode() == Op::TypeTensorARM, inst.index());
    ensure!(
        is_single == index.is_none(),
        OPERANDS,
        tensor,
        "{tensor} is {ty}, so DebugTensor takes {} Index",
        if is_single { "no" } else { "an" }
    );
    Ok(())
}
