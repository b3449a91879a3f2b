//! Misuse and invalid modules, each with the line of Rust at fault.

// `fault` marks calls that give nothing, too.
#![allow(clippy::unit_arg)]

use crate::{compute, vulkan};
use pretty_assertions::assert_eq;
use spirea::FinishError;
use spirea::prelude::*;
use std::cell::Cell;

thread_local!(static FAULTY_LINE: Cell<u32> = const { Cell::new(0) });

/// Notes that the error belongs to the line of this call.
#[track_caller]
fn fault<T>(result: T) -> T {
    FAULTY_LINE.set(std::panic::Location::caller().line());
    result
}

#[track_caller]
fn misuse<T>(message: &str, body: impl FnOnce(FunctionBuilder<'_>) -> T) {
    let b = vulkan();
    body(compute(&b));
    let Err(FinishError::Misuse(error)) = b.finish() else { panic!("no misuse was reported") };
    assert_eq!((error.origin.file(), error.origin.line()), (file!(), FAULTY_LINE.take()), "{error}");
    assert!(error.message.contains(message), "{error}");
}

#[test]
fn a_type_that_cannot_be_inferred() {
    misuse("OpLoad needs a typed pointer, but was given u32", |f| fault(f.load(1u32)));
    misuse("OpCompositeExtract needs a composite", |f| fault(f.composite_extract(1.0, [0])));
    misuse("OpTranspose needs vectors or matrices", |f| fault(f.transpose(1.0)));
    misuse("OpFunctionCall needs a function", |f| fault(f.function_call(Func::from_id(f.value(1).id()), ())));
    let pair = |f: FunctionBuilder<'_>| f.local(f.type_struct([f.scalar::<u32>(); 2]));
    misuse("indexes that stay within it", |f| fault(f.access_chain(pair(f), [2])));
    misuse("constants for structures", |f| fault(f.access_chain(pair(f), [f.i_add(0, 1)])));
}

#[test]
fn operands_of_the_wrong_kind() {
    misuse("has no parameter 0", |f| fault(f.parameter(0)));
    misuse("null character", |f| fault(f.function("a\0b", f.type_void(), &[]).func()));
    misuse("not an id", |f| fault(f.decorate(f.func(), (Decoration::Location, f.value(1)))));
    misuse("a string was given", |f| fault(f.decorate(f.func(), (Decoration::Location, "one"))));
    misuse("OpDecorate", |f| fault(f.decorate(f.func(), Decoration::Location)));
    misuse("does not fit a 32-bit selector", |f| fault(f.switch_on(0u32, |cases| cases.case(&[1 << 32], || ()))));
}

#[test]
fn a_layout_that_does_not_fit() {
    misuse("does not fit 32 bits", |f| {
        let huge = f.type_array(f.vector::<f32>(4), u32::MAX);
        fault(f.block("Block", LayoutRules::Std430, &[("first", huge), ("second", huge)]))
    });
}

#[test]
fn an_instruction_that_the_version_lacks() {
    misuse("but the module is SPIR-V 1.3", |f| fault(f.copy_logical(f.scalar::<u32>(), 1u32)));
}

#[test]
fn code_after_a_terminator() {
    misuse("OpIAdd follows the terminator", |f| {
        f.return_();
        fault(f.i_add(1, 2))
    });
    misuse("a variable is used after the terminator", |f| {
        let x = f.var(1);
        f.return_();
        fault(f.get(x))
    });
    misuse("the block is complete", |f| {
        let entry = f.current_block().unwrap();
        f.return_();
        fault(f.start_block(entry))
    });
}

#[test]
fn jumps_with_nowhere_to_go() {
    misuse("no loop body to break from", |f| fault(f.break_()));
    misuse("no loop body to continue from", |f| f.switch_on(0u32, |cases| cases.default(|| fault(f.continue_()))));
    misuse("no loop body to break from", |f| f.loop_(LoopControl::None, || (), || fault(f.break_())));
    misuse("has a default already", |f| {
        f.switch_on(0u32, |cases| {
            cases.default(|| ());
            fault(cases.default(|| ()));
        })
    });
}

#[test]
fn unfinished_functions_are_reported_where_they_start() {
    misuse("ends without a branch or a return", |f| fault(f.function("f", f.scalar::<u32>(), &[])).func());
    misuse("a block that was never started", |f| {
        let other = fault(f.function("f", f.type_void(), &[]));
        other.branch(other.new_label());
    });
}

#[test]
fn variables_keep_their_type_and_their_function() {
    misuse("the variable is u32, but was set to f32", |f| fault(f.set(f.var(1u32), 1.0)));
    misuse("belongs to another function", |f| fault(f.function("f", f.type_void(), &[]).get(f.var(1u32))));
    misuse("another cursor", |f| {
        let (x, sum) = (f.var(1u32), f.i_add(1, 2));
        let inst = f.module().id(sum.id()).def().unwrap().handle();
        fault(f.before(inst).get(x))
    });
}

#[test]
fn forward_values_are_resolved_once() {
    misuse("never resolved", |f| fault(f.forward(f.scalar::<u32>())));
    misuse("is u32, but was resolved to f32", |f| {
        let later = f.forward(f.scalar::<u32>());
        fault(f.resolve(later, f.value(1.0)))
    });
    misuse("resolved twice", |f| {
        let later = f.forward(f.scalar::<u32>());
        f.resolve(later, f.value(1u32));
        fault(f.resolve(later, f.value(2u32)))
    });
    misuse("not a forward value", |f| fault(f.resolve(f.value(1u32), f.value(2u32))));
}

#[test]
fn a_cursor_needs_a_block() {
    misuse("not within a block", |f| {
        let first = f.module().instructions().next().unwrap().handle();
        fault(f.before(first)).i_add(1, 2)
    });
}

#[test]
fn the_first_misuse_is_reported_and_building_goes_on() {
    misuse("OpLoad", |f| {
        let broken = fault(f.load(1u32));
        let x = f.var(broken);
        f.for_range(broken, f.get(x), |i| f.store(f.access_chain(broken, [i]), f.glsl().sin(i)));
        f.switch_on(broken, |cases| cases.case(&[0], || f.continue_()));
        f.storage_buffer("data", 0, 0, &[("items", f.type_runtime_array(f.type_of(broken)))])
    });
}

/// The error for an addition of floats as integers.
fn invalid(track_origins: bool) -> FinishError {
    let b = vulkan();
    b.track_origins(track_origins);
    let f = compute(&b);
    f.if_then(true, || _ = fault(f.i_add(1.0, 2.0)));
    b.finish().unwrap_err()
}

#[test]
fn a_validation_failure_names_the_line() {
    let error = invalid(true);
    assert!(matches!(&error, FinishError::Invalid(errors) if errors.len() == 1), "{error}");
    assert!(error.to_string().starts_with(&format!("{}:{}:", file!(), FAULTY_LINE.get())), "{error}");
}

#[test]
fn each_of_many_instructions_keeps_its_line() {
    let (b, mut random) = (vulkan(), fastrand::Rng::with_seed(7));
    let (f, mut lines) = (compute(&b), Vec::new());
    for _ in 0..3000 {
        let value = match random.u8(..5) {
            0 => fault(f.i_add(1, 2)),
            1 => fault(f.i_sub(1, 2)),
            2 => fault(f.constant(lines.len() as f32)),
            3 => fault(f.i_mul(1, 2)),
            _ => {
                let ty = b.scalar::<u32>().id();
                let foreign = b.with_module(|module| module.insert_value(spirea::ir::At::Global, Op::Undef, ty, &[]));
                lines.push((foreign.unwrap(), None));
                continue;
            }
        };
        lines.push((value.id(), Some(FAULTY_LINE.get())));
    }
    let built = b.finish_unvalidated().unwrap();
    let line = |id| Some(built.origin(built.module.id(id).def()?.handle())?.line());
    assert_eq!(lines.iter().map(|&(id, _)| (id, line(id))).collect::<Vec<_>>(), lines);
}

#[test]
fn it_names_no_line_when_origins_are_not_tracked() {
    let error = invalid(false);
    assert!(matches!(&error, FinishError::Invalid(errors) if matches!(errors[..], [(None, _)])), "{error}");
    assert!(!error.to_string().contains(file!()), "{error}");
}
