//! Memory semantics.

use super::scopes::known_value;
use crate::rules::prelude::*;
use MemorySemantics as S;

rules! {
    OPERAND = "semantics/operand", "Memory Semantics <id>", "Memory semantics are a 32-bit integer, and in a shader a constant.";
    CAPABILITY = "semantics/capability", "Memory Semantics <id>", "Each bit of memory semantics has the capability that it needs.";
    ONE_ORDER = "semantics/one-order", "Memory Semantics <id>", "Memory semantics name at most one memory order.", "VUID-StandaloneSpirv-MemorySemantics-10865";
    SEQUENTIAL = "semantics/sequentially-consistent", "Vulkan: Standalone SPIR-V Validation", "Vulkan and its memory model have no SequentiallyConsistent order.", "VUID-StandaloneSpirv-MemorySemantics-10866";
    ORDER = "semantics/order", "Memory Semantics <id>", "The memory order suits the instruction: what only reads does not release, and what only writes does not acquire.", "VUID-StandaloneSpirv-MemorySemantics-10867", "VUID-StandaloneSpirv-MemorySemantics-10868", "VUID-StandaloneSpirv-MemorySemantics-10869", "VUID-StandaloneSpirv-MemorySemantics-13556", "VUID-StandaloneSpirv-MemorySemantics-13557";
    STORAGE = "semantics/storage-classes", "Vulkan: Standalone SPIR-V Validation", "Memory semantics have an order exactly when they name storage classes.", "VUID-StandaloneSpirv-MemorySemantics-10870", "VUID-StandaloneSpirv-MemorySemantics-10871";
    AVAILABILITY = "semantics/availability", "Memory Semantics <id>", "MakeAvailable goes with a release, and MakeVisible with an acquire.", "VUID-StandaloneSpirv-MemorySemantics-10872", "VUID-StandaloneSpirv-MemorySemantics-10873";
    VOLATILE = "semantics/volatile", "Memory Semantics <id>", "Only atomic instructions are Volatile.", "VUID-StandaloneSpirv-MemorySemantics-13551";
    INVOCATION = "semantics/invocation-scope", "Vulkan: Standalone SPIR-V Validation", "At Invocation scope, memory semantics are relaxed.", "VUID-StandaloneSpirv-None-04641";
    UNEQUAL = "semantics/unequal", "OpAtomicCompareExchange", "A failed exchange only reads, and its semantics are no stronger than those of a successful one.", "VUID-StandaloneSpirv-UnequalMemorySemantics-10875", "VUID-StandaloneSpirv-UnequalMemorySemantics-10876", "VUID-StandaloneSpirv-UnequalMemorySemantics-10877", "VUID-StandaloneSpirv-UnequalMemorySemantics-10878", "VUID-StandaloneSpirv-UnequalMemorySemantics-10879";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

const ACQUIRES: S = S::Acquire.or(S::AcquireRelease);
const RELEASES: S = S::Release.or(S::AcquireRelease);
const ORDERS: S = ACQUIRES.or(RELEASES).or(S::SequentiallyConsistent);
const VULKAN_STORAGE: S = S::UniformMemory.or(S::WorkgroupMemory).or(S::ImageMemory).or(S::OutputMemory);
const VULKAN_MODEL_ONLY: S = S::OutputMemory.or(S::MakeAvailable).or(S::MakeVisible).or(S::Volatile);

fn follows_vulkan(cx: &Context<'_>) -> bool {
    cx.vulkan || cx.module.memory_model() == MemoryModel::Vulkan
}

/// Checks a memory scope and the semantics that go with it.
pub(super) fn ordering<'m>(cx: &Context<'m>, inst: InstRef<'m>, scope: IdRef<'m>, semantics: IdRef<'m>) -> Check {
    super::memory_scope(cx, inst, scope)?;
    let Some(bits) = well_formed(cx, inst, semantics)? else { return Ok(()) };
    at_scope(cx, scope, semantics, bits)
}

/// Checks the semantics of a failed exchange, after [`ordering`] has checked those of a successful one.
pub(super) fn unequal<'m>(cx: &Context<'m>, exchange: view::AtomicCompareExchange<'m>) -> Check {
    let id = exchange.unequal();
    let Some(bits) = well_formed(cx, *exchange, id)? else { return Ok(()) };
    ensure!(
        !bits.intersects(RELEASES),
        UNEQUAL, id, "a failed exchange writes nothing, so it cannot release, but {id} is {bits}"; .vuid("10875")
    );
    if let Some(equal) = exchange.equal().const_u32().map(S) {
        let is_stronger = bits.intersects(ORDERS) && !equal.intersects(ORDERS)
            || bits.without(equal).contains(S::SequentiallyConsistent);
        ensure!(
            !is_stronger,
            UNEQUAL, id, "the Unequal semantics ({bits}) cannot have a stronger order than the Equal ones ({equal})"; .vuid("10876")
        );
        let storage = if follows_vulkan(cx) { VULKAN_STORAGE } else { S::Relaxed };
        for (compared, vuid) in [(storage, "10877"), (S::MakeVisible, "10878"), (S::Volatile, "10879")] {
            let extra = bits.without(equal) & compared;
            ensure!(extra.is_empty(), UNEQUAL, id, "the Unequal semantics have {extra}, which the Equal ones ({equal}) lack"; .vuid(vuid));
        }
        ensure!(
            !equal.without(bits).contains(S::Volatile),
            UNEQUAL, id, "the Equal semantics are Volatile, so the Unequal ones ({bits}) must be too"; .vuid("10879")
        );
    }
    at_scope(cx, exchange.memory(), id, bits)
}

fn at_scope<'m>(cx: &Context<'m>, scope: IdRef<'m>, id: IdRef<'m>, bits: S) -> Check {
    ensure!(
        !bits.intersects(ORDERS) || scope.const_u32() != Some(Scope::Invocation.0) || !follows_vulkan(cx),
        INVOCATION,
        id,
        "at Invocation scope, memory semantics must be relaxed, but {id} is {bits}"
    );
    Ok(())
}

fn well_formed<'m>(cx: &Context<'m>, inst: InstRef<'m>, id: IdRef<'m>) -> Check<Option<S>> {
    let Some(bits) = known_value(cx, inst, id, &OPERAND)?.map(S) else { return Ok(None) };
    for (gated, capability) in
        [(S::UniformMemory, Capability::Shader), (VULKAN_MODEL_ONLY, Capability::VulkanMemoryModel)]
    {
        ensure!(
            !bits.intersects(gated) || cx.has(capability),
            CAPABILITY, id, "{id} has {}, which needs the {capability} capability", bits & gated;
            .help(format!("declare `OpCapability {capability}`"))
        );
    }
    let (order, title, vulkan) = (bits & ORDERS, inst.title(), follows_vulkan(cx));
    ensure!(
        order.0.count_ones() <= 1,
        ONE_ORDER, id, "memory semantics have at most one order, but {id} has {order}";
        .help("to both acquire and release, use AcquireRelease (8)")
    );
    ensure!(
        !vulkan || order != S::SequentiallyConsistent,
        SEQUENTIAL, id, "{id} is SequentiallyConsistent, an order that Vulkan lacks"; .help("use AcquireRelease (8)")
    );
    let unsuited = match inst.opcode() {
        Op::AtomicStore if order.intersects(ACQUIRES) => Some(Some("10867")),
        Op::AtomicFlagClear if order.intersects(ACQUIRES) => Some(None),
        Op::AtomicLoad if order.intersects(RELEASES) => Some(Some("10868")),
        Op::MemoryBarrier if vulkan && order.is_empty() => Some(Some("10869")),
        Op::ControlBarrierArriveEXT if vulkan && order.intersects(ACQUIRES) => Some(Some("13556")),
        Op::ControlBarrierWaitEXT if vulkan && order.intersects(RELEASES) => Some(Some("13557")),
        _ => None,
    };
    if let Some(vuid) = unsuited {
        let suited = if order.is_empty() {
            "Acquire, Release or AcquireRelease"
        } else if matches!(inst.opcode(), Op::AtomicLoad | Op::ControlBarrierWaitEXT) {
            "Relaxed or Acquire"
        } else {
            "Relaxed or Release"
        };
        fail!(ORDER, id, "{title} cannot have {order} order, which {id} gives it"; .vuid(vuid).help(format!("use {suited}")));
    }
    if vulkan {
        let storage = bits & VULKAN_STORAGE;
        ensure!(
            order.is_empty() || !storage.is_empty(),
            STORAGE, id, "{id} has {order} order, but names no memory for it to apply to";
            .vuid("10870").help("add UniformMemory, WorkgroupMemory, ImageMemory or OutputMemory")
        );
        ensure!(
            storage.is_empty() || !order.is_empty(),
            STORAGE, id, "{id} names {storage}, but has no order to apply to it";
            .vuid("10871").help("add Acquire, Release or AcquireRelease, or use 0 for relaxed semantics")
        );
    }
    for (bit, orders, name, vuid) in
        [(S::MakeAvailable, RELEASES, "Release", "10872"), (S::MakeVisible, ACQUIRES, "Acquire", "10873")]
    {
        ensure!(
            !bits.contains(bit) || order.intersects(orders),
            AVAILABILITY, id, "{bit} needs {name} or AcquireRelease order, but {id} is {bits}"; .vuid(vuid)
        );
    }
    ensure!(
        !bits.contains(S::Volatile) || title.starts_with("OpAtomic"),
        VOLATILE,
        id,
        "{id} is Volatile, which is for atomic instructions and not for {title}"
    );
    Ok(Some(bits))
}
