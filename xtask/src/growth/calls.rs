//! Call graphs and entry points.

use super::shader::{Id, Shader, Shape, emit};

pub const SHAPES: &[Shape] = &[
    Shape::new("call-chain", 5_000, |s, size, value| call_levels(s, size, value, 1)),
    Shape::new("doubling-calls", 4_000, |s, size, value| call_levels(s, size, value, 2)),
    Shape::new("many-calls", 40_000, many_calls),
    Shape::new("entry-points", 90, entry_points),
    Shape::new("private-variables", 4_000, private_variables),
    Shape::new("bindings", 4_000, bindings),
];

fn call(s: &mut Shader, function: Id, argument: Id) -> Id {
    s.value(format!("OpFunctionCall %uint {function} {argument}"))
}

/// A function that reads the buffer at its argument.
fn leaf(s: &mut Shader) -> Id {
    s.function(|s, index| {
        let element = s.value(format!("OpAccessChain %buffer_uint %data %c0 {index}"));
        s.add_loaded(index, element)
    })
}

/// The first of many functions, of which each calls the next `calls` times.
fn levels(s: &mut Shader, size: u32, calls: u32) -> Id {
    (0..size).fold(leaf(s), |callee, _| {
        s.function(|s, parameter| {
            let result = (0..calls).fold(parameter, |value, _| call(s, callee, value));
            s.square(result)
        })
    })
}

fn call_levels(s: &mut Shader, size: u32, value: Id, calls: u32) -> Id {
    let top = levels(s, size, calls);
    call(s, top, value)
}

/// One block that calls one function again and again.
fn many_calls(s: &mut Shader, size: u32, value: Id) -> Id {
    let function = leaf(s);
    (0..size).fold(value, |value, _| call(s, function, value))
}

/// Compute shaders that all call one chain of functions, which grows with their number.
fn entry_points(s: &mut Shader, size: u32, value: Id) -> Id {
    let shared = levels(s, size * 50, 1);
    for number in 0..size {
        let ([function, label, result, element], argument) = (s.ids(), s.constant(number));
        emit!(s.entry_points, r#"OpEntryPoint GLCompute {function} "kernel{number}" %data"#);
        emit!(s.modes, "OpExecutionMode {function} LocalSize 64 1 1");
        emit!(
            s.functions,
            "{function} = OpFunction %void None %procedure
             {label} = OpLabel
             {result} = OpFunctionCall %uint {shared} {argument}
             {element} = OpAccessChain %buffer_uint %data %c0 {argument}
             OpStore {element} {result}
             OpReturn
             OpFunctionEnd"
        );
    }
    value
}

/// A chain of calls in which each function reads and writes a variable of its own.
fn private_variables(s: &mut Shader, size: u32, value: Id) -> Id {
    let pointer = s.global("OpTypePointer Private %uint");
    let top = (0..size).fold(leaf(s), |callee, _| {
        let variable = s.global(format!("OpVariable {pointer} Private"));
        emit!(s.interface, "{variable}");
        s.function(|s, parameter| {
            emit!(s.code, "OpStore {variable} {parameter}");
            let result = call(s, callee, parameter);
            let sum = s.add_loaded(result, variable);
            s.square(sum)
        })
    });
    call(s, top, value)
}

/// One entry point that lists and reads many buffers.
fn bindings(s: &mut Shader, size: u32, value: Id) -> Id {
    (0..size).fold(value, |value, _| {
        let block = s.global("OpTypeStruct %uint");
        emit!(s.decorations, "OpMemberDecorate {block} 0 Offset 0");
        let buffer = s.buffer(block);
        let member = s.value(format!("OpAccessChain %buffer_uint {buffer} %c0"));
        s.add_loaded(value, member)
    })
}
