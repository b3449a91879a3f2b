//! Entry points, execution modes, interfaces and built-ins.

mod built_ins;
mod components;
mod fast_math;
mod functions;
mod interfaces;
mod locations;
mod modes;
mod stage_io;
mod transform_feedback;
mod variable;
mod workgroup_size;

pub(super) use built_ins::{views_are_constant, workgroup_size as workgroup_size_built_in};
pub(super) use locations::has_vertex_array;
pub(super) use transform_feedback::Sizes as CapturedSizes;
pub(super) use variable::{Variable, is_input_or_output, storage_of};

use super::decorations::{Kinds, Pass};
use super::prelude::*;
use spirea_ir::petgraph::visit::Dfs;
use std::cell::{Cell, OnceCell, RefCell};

pub(super) const FAMILIES: &[Family] = &[
    Family { on_instruction: checks! { Variable | UntypedVariableKHR => variable }, ..Family::EMPTY },
    functions::FAMILY,
    modes::FAMILY,
    fast_math::FAMILY,
    workgroup_size::FAMILY,
    components::FAMILY,
    interfaces::FAMILY,
    stage_io::FAMILY,
    locations::FAMILY,
    transform_feedback::FAMILY,
    built_ins::FAMILY,
    built_ins::TABLE_FAMILY,
    built_ins::USES_FAMILY,
    built_ins::MESH_FAMILY,
    built_ins::ACCESSES_FAMILY,
];

#[derive(Default)]
pub(super) struct State<'m> {
    distinct: OnceCell<Vec<EntryPoint<'m>>>,
    /// How many variables an entry point would have to list if it used them all.
    listable: Cell<usize>,
    push_constants: Cell<usize>,
    /// The structures that may have a `BuiltIn` or a `Component` on a member.
    structures: RefCell<Vec<Type<'m>>>,
    /// What the members of each large block are decorated with.
    large_blocks: RefCell<foldhash::HashMap<Id, variable::Marks<'m>>>,
    /// The pointer types that lead to each structure, once some structure holds a pointer to built-ins.
    holders: OnceCell<foldhash::HashMap<Id, built_ins::Holders<'m>>>,
    /// Whether some entry point lists a built-in that it could not use.
    lists_unusable_built_in: Cell<bool>,
    /// The object decorated with `WorkgroupSize`.
    workgroup_size: Cell<Option<IdRef<'m>>>,
    /// The first cooperative matrix type with `Workgroup` scope.
    workgroup_matrix: Cell<Option<InstRef<'m>>>,
}

/// The number of members from which a block is studied once, rather than for each entry point that lists it.
const LARGE_BLOCK: u32 = 16;

fn variable<'m>(cx: &Context<'m>, inst: view::Variable<'m>) -> Check {
    let (id, storage) = (cx.module.id(inst.id()), inst.storage_class());
    let kinds = cx.kinds(id.id());
    if storage == StorageClass::Function
        && !kinds.may_have(const { Kinds::any(&[Decoration::Component, Decoration::BuiltIn]) })
    {
        return Ok(());
    }
    if kinds.may_have(Kinds::of(Decoration::Component)) {
        components::object(cx, *inst)?;
    }
    interfaces::variable(cx, id, storage)?;
    if cx.vulkan && storage == StorageClass::TileImageEXT && inst.opcode() == Op::Variable {
        locations::tile_image(id)?;
    }
    if cx.vulkan && kinds.may_have(Kinds::of(Decoration::BuiltIn)) {
        built_ins::variable(cx, inst)?;
    }
    if cx.vulkan && is_input_or_output(storage) {
        built_ins::accesses(cx, id, storage);
    }
    Ok(())
}

/// The object decorated with `WorkgroupSize`.
pub(super) fn workgroup_size_object<'m>(cx: &Context<'m>) -> Option<IdRef<'m>> {
    cx.state.entry_points.workgroup_size.get()
}

/// Notes a type that may have a `BuiltIn` or a `Component` on a member.
pub(super) fn note_structure<'m>(cx: &Context<'m>, ty: Type<'m>) {
    if ty.is_struct() && cx.is_first_visit(ty, Pass::InterfaceMembers) {
        cx.state.entry_points.structures.borrow_mut().push(ty);
    }
}

/// One entry point for each function and stage, sorted by function. Those left out differ only in name and interface.
fn distinct_entry_points<'c, 'm>(cx: &'c Context<'m>) -> &'c [EntryPoint<'m>] {
    cx.state.entry_points.distinct.get_or_init(|| {
        let key = |entry: &EntryPoint<'m>| (entry.id().id(), entry.model());
        let mut entries: Vec<_> = cx.module.entry_points().collect();
        entries.sort_by_key(key);
        entries.dedup_by_key(|entry| key(entry));
        entries
    })
}

/// For each node of the call graph, the first of `entries` that reaches it.
fn first_to_reach<'m>(cx: &Context<'m>, entries: impl Iterator<Item = EntryPoint<'m>>) -> Vec<Option<EntryPoint<'m>>> {
    let (calls, graph) = (cx.call_graph(), cx.call_graph().graph());
    let (mut reached, mut search) = (vec![None; graph.node_count()], Dfs::empty(graph));
    for entry in entries {
        search.stack.extend(entry.function().and_then(|function| calls.node(function.handle())));
        while let Some(node) = search.next(graph) {
            reached[node.index()] = Some(entry);
        }
    }
    reached
}

/// Names an entry point in a message: `the Fragment entry point "main"`.
pub(super) fn title(entry: EntryPoint<'_>) -> String {
    format!("the {} entry point \"{}\"", entry.model(), entry.name())
}
