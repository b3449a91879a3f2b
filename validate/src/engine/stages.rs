//! Limits on the stages that may reach an instruction, checked over the call graph.

use super::Context;
use crate::Rule;
use spirea_ir::analysis::NodeIndex;
use spirea_ir::petgraph::graph::EdgeIndex;
use spirea_ir::petgraph::visit::EdgeRef;
use spirea_ir::spec::{ExecutionModel, OperandKind};
use spirea_ir::{EntryPoint, Function, InstRef};
use std::fmt;

/// A set of execution models.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stages(u32);

macro_rules! stages {
    ($($stage:ident = $model:ident $bit:literal,)*) => {
        impl Stages {
            $(pub const $stage: Self = Self(1 << $bit);)*

            pub const fn of(model: ExecutionModel) -> Self {
                match model {
                    $(ExecutionModel::$model => Self::$stage,)*
                    _ => Self(1 << 31),
                }
            }
        }
    };
}

stages! {
    VERTEX = Vertex 0,
    TESSELLATION_CONTROL = TessellationControl 1,
    TESSELLATION_EVALUATION = TessellationEvaluation 2,
    GEOMETRY = Geometry 3,
    FRAGMENT = Fragment 4,
    COMPUTE = GLCompute 5,
    KERNEL = Kernel 6,
    TASK_NV = TaskNV 7,
    MESH_NV = MeshNV 8,
    RAY_GENERATION = RayGenerationKHR 9,
    INTERSECTION = IntersectionKHR 10,
    ANY_HIT = AnyHitKHR 11,
    CLOSEST_HIT = ClosestHitKHR 12,
    MISS = MissKHR 13,
    CALLABLE = CallableKHR 14,
    TASK_EXT = TaskEXT 15,
    MESH_EXT = MeshEXT 16,
}

impl Stages {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!0);
    pub const TESSELLATION: Self = Self::TESSELLATION_CONTROL.or(Self::TESSELLATION_EVALUATION);
    pub const TASK: Self = Self::TASK_NV.or(Self::TASK_EXT);
    pub const MESH: Self = Self::MESH_NV.or(Self::MESH_EXT);
    pub const RAY_TRACING: Self = Self::any(&[
        Self::RAY_GENERATION,
        Self::INTERSECTION,
        Self::ANY_HIT,
        Self::CLOSEST_HIT,
        Self::MISS,
        Self::CALLABLE,
    ]);

    pub const fn any(sets: &[Self]) -> Self {
        if let [first, rest @ ..] = sets { first.or(Self::any(rest)) } else { Self::NONE }
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn has(self, model: ExecutionModel) -> bool {
        self.intersects(Self::of(model))
    }
}

/// `Vertex, Geometry or Fragment`, or `stages other than Fragment` where that is shorter.
impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let models = OperandKind::ExecutionModel.enumerants();
        let (inside, outside): (Vec<_>, Vec<_>) = models.iter().partition(|row| self.has(ExecutionModel(row.value)));
        let inverted = outside.len() <= 3 && !outside.is_empty();
        let listed = if inverted { outside } else { inside };
        f.write_str(if inverted { "stages other than " } else { "" })?;
        crate::rules::one_of(listed.iter().map(|row| row.name)).fmt(f)
    }
}

/// A condition on every entry point that can reach some instruction. Declare it as a `static`.
pub(crate) struct Limit {
    pub rule: &'static Rule,
    /// What is limited, to follow the instruction's name: "with Workgroup scope". Empty for the instruction itself.
    pub what: &'static str,
    pub stages: Stages,
    /// A further condition, and what it asks for: "a DerivativeGroupQuadsKHR execution mode".
    pub needs: Option<(Condition, &'static str)>,
}

type Condition = for<'m> fn(EntryPoint<'m>) -> bool;

impl Limit {
    pub const fn new(rule: &'static Rule, what: &'static str, stages: Stages) -> Self {
        Self { rule, what, stages, needs: None }
    }

    pub const fn needs(self, holds: Condition, what: &'static str) -> Self {
        Self { needs: Some((holds, what)), ..self }
    }

    fn allows(&self, entry: EntryPoint<'_>) -> bool {
        self.stages.has(entry.model()) && self.needs.is_none_or(|(holds, _)| holds(entry))
    }
}

/// For each limit that has come up, the first instruction under it in each function; nothing if every entry point
/// meets it.
pub(super) type Limited<'m> = Vec<(&'static Limit, Option<Vec<(Function, InstRef<'m>)>>)>;

impl<'m> Context<'m> {
    /// Notes that only entry points that meet `limit` may reach `inst`.
    #[inline]
    pub fn limit(&self, inst: InstRef<'m>, limit: &'static Limit) {
        if limit.needs.is_some() || self.stages.without(limit.stages) != Stages::NONE {
            self.note_limit(inst, limit);
        }
    }

    fn note_limit(&self, inst: InstRef<'m>, limit: &'static Limit) {
        let mut limited = self.limited.borrow_mut();
        let at = limited.iter().position(|&(known, _)| std::ptr::eq(known, limit)).unwrap_or_else(|| {
            limited.push((limit, (!self.module.entry_points().all(|entry| limit.allows(entry))).then(Vec::new)));
            limited.len() - 1
        });
        if let (Some(witnesses), Some(function)) = (&mut limited[at].1, inst.function())
            && witnesses.last().is_none_or(|last| last.0 != function.handle())
        {
            witnesses.push((function.handle(), inst));
        }
    }
}

/// How a function was first reached.
#[derive(Clone, Copy)]
enum Arrival<'m> {
    Entry(EntryPoint<'m>),
    Call(EdgeIndex),
}

pub(super) fn check_limits(cx: &Context<'_>) {
    for (limit, witnesses) in cx.limited.take() {
        let Some(witnesses) = witnesses else { continue };
        let arrivals = reach(cx, limit);
        let reached =
            witnesses.into_iter().filter_map(|(function, inst)| Some((cx.call_graph().node(function)?, inst)));
        // One entry point of the wrong stage is one mistake, however many functions show it.
        for (node, inst) in reached.filter(|(node, _)| arrivals[node.index()].is_some()).take(1) {
            report(cx, limit, inst, node, &arrivals);
        }
    }
}

/// A breadth-first search from all entry points that break the limit.
fn reach<'m>(cx: &Context<'m>, limit: &Limit) -> Vec<Option<Arrival<'m>>> {
    let calls = cx.call_graph();
    let mut arrivals = vec![None; calls.graph().node_count()];
    let offenders = cx.module.entry_points().filter(|&entry| !limit.allows(entry));
    let starts = offenders.filter_map(|entry| Some((calls.node(entry.function()?.handle())?, Arrival::Entry(entry))));
    let mut queue: std::collections::VecDeque<_> = starts.collect();
    while let Some((node, arrival)) = queue.pop_front() {
        if arrivals[node.index()].is_none() {
            arrivals[node.index()] = Some(arrival);
            queue.extend(calls.graph().edges(node).map(|call| (call.target(), Arrival::Call(call.id()))));
        }
    }
    arrivals
}

#[cold]
fn report<'m>(
    cx: &Context<'m>,
    limit: &Limit,
    inst: InstRef<'m>,
    mut node: NodeIndex,
    arrivals: &[Option<Arrival<'m>>],
) {
    const CALLS_SHOWN: usize = 6;
    let graph = cx.call_graph().graph();
    let mut calls = Vec::new();
    while let Some(Arrival::Call(edge)) = arrivals[node.index()] {
        calls.push((cx.module.inst(graph[edge]), cx.module.function(graph[node])));
        node = graph.raw_edges()[edge.index()].source();
    }
    let Some(Arrival::Entry(entry)) = arrivals[node.index()] else { return };
    let (subject, name, model) = (format!("{} {}", inst.title(), limit.what), entry.name(), entry.model());
    let subject = subject.trim_end();
    let mut error = match limit.needs.filter(|_| limit.stages.has(model)) {
        Some((_, needed)) => {
            error!(*limit.rule, inst, "{subject} needs {needed}, which the {model} entry point \"{name}\" lacks")
        }
        None => error!(
            *limit.rule,
            inst, "{subject} is only for {}, but the {model} entry point \"{name}\" reaches it", limit.stages
        ),
    };
    error = error.related(entry, "the entry point").related(entry.function(), "its function");
    if !calls.is_empty() {
        error = error.related(inst.function(), "the function that has the instruction");
    }
    for (call, callee) in calls.into_iter().rev().take(CALLS_SHOWN) {
        error = error.related(call, format!("calls {callee}"));
    }
    cx.report(Err(error));
}
