//! The graphs of `SPV_ARM_graph`.

use super::counted;
use super::ids::describe;
use crate::rules::prelude::*;
use foldhash::HashMap;
use std::borrow::Cow;

rules! {
    TYPE = "graph/type", "OpTypeGraphARM", "A graph has a graph type, whose inputs and whose one or more outputs are tensors or arrays of tensors.";
    CONSTANT = "graph/constant", "OpGraphConstantARM", "A graph constant is a tensor, and no other has its number.";
    ENTRY_POINT = "graph/entry-point", "OpGraphEntryPointARM", "A module with the GraphARM capability has graph entry points; each names a graph, under a name of its own.";
    INTERFACE = "graph/interface", "OpGraphEntryPointARM", "A graph entry point lists a UniformConstant variable of the right type for each input and output.";
    INDEX = "graph/index", "OpGraphInputARM", "The indexes of a graph's input or output are 32-bit integers within range; in Vulkan, constants.", "VUID-StandaloneSpirv-OpGraphInputARM-09931", "VUID-StandaloneSpirv-OpGraphSetOutputARM-09932";
    VALUE = "graph/value-type", "OpGraphSetOutputARM", "An input or an output has the type that the graph's type gives it.";
    REPEATED = "graph/repeated-index", "SPV_ARM_graph", "A graph reads each input, and sets each output, once.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_module: &[(Phase::EntryPoints, |cx| cx.report(has_entry_point(cx)))],
    on_instruction: checks! {
        TypeGraphARM => graph_type,
        GraphConstantARM => constant,
        GraphEntryPointARM => entry_point,
        GraphARM => graph,
    },
    ..Family::EMPTY
};

/// What must be unique within the module.
#[derive(Default)]
pub(super) struct Names<'m> {
    constants: HashMap<u32, InstRef<'m>>,
    entry_points: HashMap<Cow<'m, [u8]>, InstRef<'m>>,
}

fn graph_type<'m>(_: &Context<'m>, inst: view::TypeGraphARM<'m>) -> Check {
    let (inputs, listed) = (inst.num_inputs() as usize, inst.in_out_types().len());
    ensure!(
        listed > inputs,
        TYPE,
        *inst,
        "the graph type lists {}, too few for {} and at least one output",
        counted(listed, "type"),
        counted(inputs, "input")
    );
    for id in inst.in_out_types() {
        let ty = id.as_type();
        ensure!(
            if ty.is_array() { ty.element() } else { ty }.opcode() == Op::TypeTensorARM,
            TYPE,
            id,
            "a graph's inputs and outputs must be tensors or arrays of them, but {id} is {}",
            describe(id)
        );
    }
    Ok(())
}

fn constant<'m>(cx: &Context<'m>, inst: view::GraphConstantARM<'m>) -> Check {
    let (ty, number) = (inst.ty(), inst.graph_constant_id());
    ensure!(
        ty.opcode() == Op::TypeTensorARM,
        CONSTANT,
        inst.result_type(),
        "a graph constant must be a tensor, but is {ty}"
    );
    if let Some(first) = cx.state.foundation.graphs.borrow_mut().constants.insert(number, *inst) {
        fail!(CONSTANT, *inst, "two graph constants have the number {number}"; .related(first, "the other one"));
    }
    Ok(())
}

fn has_entry_point(cx: &Context<'_>) -> Check {
    ensure!(
        !cx.has(Capability::GraphARM) || !cx.state.foundation.graphs.borrow().entry_points.is_empty(),
        ENTRY_POINT,
        cx.module,
        "the module declares the GraphARM capability, but has no OpGraphEntryPointARM"
    );
    Ok(())
}

fn entry_point<'m>(cx: &Context<'m>, inst: view::GraphEntryPointARM<'m>) -> Check {
    let (graph, name) = (inst.graph(), inst.name());
    if let Some(first) = cx.state.foundation.graphs.borrow_mut().entry_points.insert(name.bytes(), *inst) {
        fail!(ENTRY_POINT, *inst, "two graph entry points are named \"{name}\""; .related(first, "the other one"));
    }
    ensure!(
        graph.opcode() == Op::GraphARM,
        ENTRY_POINT,
        graph,
        "the entry point must name a graph, but {graph} is {}",
        describe(graph)
    );
    let Some(ty) = graph.ty().cast::<view::TypeGraphARM>() else { return Ok(()) };
    let (listed, wanted) = (inst.interface().len(), ty.in_out_types().len());
    ensure!(
        listed == wanted,
        INTERFACE, *inst, "the entry point lists {}, but the graph's inputs and outputs need {wanted}", counted(listed, "variable");
        .related(*ty, "the graph's type")
    );
    for (id, wanted) in inst.interface().zip(ty.in_out_types().map(IdRef::as_type)) {
        ensure!(
            id.opcode() == Op::Variable
                && id.ty().storage_class() == Some(StorageClass::UniformConstant)
                && id.ty().pointee() == wanted,
            INTERFACE, id, "this must be a UniformConstant variable that holds {wanted}, but {id} is {}", describe(id);
            .related(id.def(), "defined here").related(*ty, "the graph's type")
        );
    }
    Ok(())
}

/// One `OpGraphInputARM` or `OpGraphSetOutputARM`.
struct Port<'m> {
    inst: InstRef<'m>,
    is_input: bool,
    index: IdRef<'m>,
    element: Option<IdRef<'m>>,
    ty: Type<'m>,
}

impl<'m> Port<'m> {
    fn of(inst: InstRef<'m>) -> Option<Self> {
        if let Some(input) = inst.cast::<view::GraphInputARM>() {
            let (index, element) = (input.input_index(), input.element_index().next());
            return Some(Self { inst, is_input: true, index, element, ty: inst.ty() });
        }
        let output = inst.cast::<view::GraphSetOutputARM>()?;
        let (index, element) = (output.output_index(), output.element_index().next());
        Some(Self { inst, is_input: false, index, element, ty: output.value().ty() })
    }

    fn noun(&self) -> &'static str {
        if self.is_input { "input" } else { "output" }
    }

    fn check(&self, cx: &Context<'m>, graph: view::TypeGraphARM<'m>) -> Check {
        let noun = self.noun();
        for id in [self.index].into_iter().chain(self.element) {
            ensure!(
                id.ty().is_int32(),
                INDEX,
                id,
                "an {noun}'s index must be a 32-bit integer, but {id} is {}",
                id.ty()
            );
            ensure!(
                id.is_constant() || !cx.vulkan,
                INDEX, id, "in Vulkan an {noun}'s index must be a constant, but {id} is an {}", id.opcode();
                .vuid(if self.is_input { "09931" } else { "09932" })
            );
        }
        let Some(index) = self.index.const_u32().map(|index| index as usize) else { return Ok(()) };
        let (inputs, all) = (graph.num_inputs() as usize, graph.in_out_types());
        let (first, count) = if self.is_input { (0, inputs) } else { (inputs, all.len() - inputs) };
        let Some(mut wanted) = all.get(first + index).filter(|_| index < count).map(IdRef::as_type) else {
            fail!(INDEX, self.index, "there is no {noun} {index}: the graph has {}, counted from 0", counted(count, noun); .related(*graph, "its type"));
        };
        if let Some(element) = self.element {
            ensure!(wanted.is_array(), INDEX, element, "{noun} {index} is {wanted}, which has no elements to index");
            if let Some(at) = element.const_u32().filter(|&at| wanted.count() > 0 && at >= wanted.count()) {
                fail!(INDEX, element, "{noun} {index} is {wanted}, which has no element {at}");
            }
            wanted = wanted.element();
        }
        ensure!(
            self.ty == wanted,
            VALUE, self.inst, "this {noun} must be {wanted}, as the graph's type says, but is {}", self.ty; .related(*graph, "the graph's type")
        );
        Ok(())
    }
}

fn graph<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(ty) = inst.ty().cast::<view::TypeGraphARM>() else {
        fail!(TYPE, inst.result_type(), "a graph's type must be an OpTypeGraphARM, but is {}", inst.ty());
    };
    let (mut whole, mut elements) = (HashMap::default(), HashMap::default());
    for port in inst.function().into_iter().flat_map(FunctionRef::instructions).filter_map(Port::of) {
        let mut unique = |port: &Port<'m>| {
            let Some(index) = port.index.const_u32() else { return Ok(()) };
            let element = port.element.map(IdRef::const_u32);
            let same_element = element.flatten().and_then(|at| elements.insert((port.is_input, index, at), port.inst));
            let same_port = whole.insert((port.is_input, index), (port.inst, element.is_some()));
            let overlap = same_port.filter(|&(_, partial)| !partial || element.is_none()).map(|(other, _)| other);
            match same_element.or(overlap) {
                Some(other) => {
                    fail!(REPEATED, port.inst, "the graph names its {} {index} a second time", port.noun(); .related(other, "the first time"))
                }
                None => Ok(()),
            }
        };
        if let Err(error) = port.check(cx, ty).and_then(|()| unique(&port)) {
            cx.report_at(port.inst, error);
        }
    }
    Ok(())
}
