//! Pointers that are far from their roots. Each is accessed, so each has to be traced.

use super::control::OpenSelection;
use super::shader::{Id, Shader, Shape, emit};

pub const SHAPES: &[Shape] = &[
    Shape::new("linked-list", 8_000, linked_list),
    Shape::new("pointer-loads", 6_000, pointer_loads),
    Shape::new("pointer-copies", 10_000, pointer_copies),
    Shape::new("pointer-offsets", 10_000, pointer_offsets),
    Shape::new("pointer-selects", 6_000, pointer_selects),
    Shape::new("pointer-phis", 3_000, pointer_phis),
    Shape::new("pointer-roots", 3_000, pointer_roots),
];

/// Loads of physical pointers, through a type that points to itself.
fn linked_list(s: &mut Shader, size: u32, mut value: Id) -> Id {
    emit!(s.preamble, "OpCapability PhysicalStorageBufferAddresses");
    emit!(
        s.decorations,
        "OpDecorate %Node Block
         OpMemberDecorate %Node 0 Offset 0
         OpMemberDecorate %Node 1 Offset 8"
    );
    emit!(
        s.globals,
        "OpTypeForwardPointer %link PhysicalStorageBuffer
         %Node = OpTypeStruct %link %uint
         %link = OpTypePointer PhysicalStorageBuffer %Node
         %to_link = OpTypePointer PhysicalStorageBuffer %link
         %to_uint = OpTypePointer PhysicalStorageBuffer %uint
         %address = OpTypeVector %uint 2"
    );
    let address = s.value(format!("OpCompositeConstruct %address {value} %seed"));
    let mut node = s.value(format!("OpBitcast %link {address}"));
    for _ in 0..size {
        let next = s.value(format!("OpAccessChain %to_link {node} %c0"));
        node = s.value(format!("OpLoad %link {next} Aligned 8"));
        let payload = s.value(format!("OpAccessChain %to_uint {node} %c1"));
        let loaded = s.value(format!("OpLoad %uint {payload} Aligned 4"));
        value = s.value(format!("OpIAdd %uint {value} {loaded}"));
    }
    s.focus = Some(node);
    value
}

/// Derives each pointer into the buffer from the one before and the running value, and updates what it points to.
fn chain(s: &mut Shader, size: u32, mut value: Id, derive: impl Fn(&mut Shader, Id, Id) -> Id) -> Id {
    emit!(s.preamble, "OpCapability VariablePointers");
    let mut pointer = element(s, value);
    for _ in 0..size {
        pointer = derive(s, pointer, value);
        value = s.add_loaded(value, pointer);
        emit!(s.code, "OpStore {pointer} {value}");
    }
    s.focus = Some(pointer);
    value
}

fn element(s: &mut Shader, index: Id) -> Id {
    s.value(format!("OpAccessChain %buffer_uint %data %c0 {index}"))
}

/// The pointer passes through one variable after another.
fn pointer_loads(s: &mut Shader, size: u32, value: Id) -> Id {
    let holder = s.global("OpTypePointer Function %buffer_uint");
    chain(s, size, value, |s, pointer, _| {
        let variable = s.local(holder);
        emit!(s.code, "OpStore {variable} {pointer}");
        s.value(format!("OpLoad %buffer_uint {variable}"))
    })
}

fn pointer_copies(s: &mut Shader, size: u32, value: Id) -> Id {
    chain(s, size, value, |s, pointer, _| s.value(format!("OpCopyObject %buffer_uint {pointer}")))
}

fn pointer_offsets(s: &mut Shader, size: u32, value: Id) -> Id {
    emit!(s.decorations, "OpDecorate %buffer_uint ArrayStride 4");
    chain(s, size, value, |s, pointer, value| s.value(format!("OpPtrAccessChain %buffer_uint {pointer} {value}")))
}

fn pointer_selects(s: &mut Shader, size: u32, value: Id) -> Id {
    chain(s, size, value, |s, pointer, value| {
        let (condition, other) = (s.test(value), element(s, value));
        s.value(format!("OpSelect %buffer_uint {condition} {pointer} {other}"))
    })
}

/// Each step may switch to a buffer of its own, so the last pointer has many roots, with long paths from them.
fn pointer_roots(s: &mut Shader, size: u32, value: Id) -> Id {
    emit!(s.decorations, "OpDecorate %buffer_uint ArrayStride 4");
    chain(s, size, value, |s, pointer, value| {
        let block = s.global("OpTypeStruct %words");
        emit!(s.decorations, "OpMemberDecorate {block} 0 Offset 0");
        let (condition, buffer) = (s.test(value), s.buffer(block));
        let other = s.value(format!("OpAccessChain %buffer_uint {buffer} %c0 %c0"));
        let chosen = s.value(format!("OpSelect %buffer_uint {condition} {pointer} {other}"));
        s.value(format!("OpPtrAccessChain %buffer_uint {chosen} {value}"))
    })
}

fn pointer_phis(s: &mut Shader, size: u32, value: Id) -> Id {
    chain(s, size, value, |s, pointer, value| {
        let open = OpenSelection::new(s, value);
        emit!(s.code, "OpStore %cell {value}");
        let other = element(s, value);
        open.join(s, "%buffer_uint", [other, pointer])
    })
}
