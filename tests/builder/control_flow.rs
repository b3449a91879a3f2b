//! Merges, phis and raw blocks.

use crate::{compute, listing, named, vulkan};
use pretty_assertions::assert_eq;
use spirea::prelude::*;

/// The listing of a function of a Boolean `c` and an integer `n` that returns what `body` gives.
fn built(body: impl Fn(FunctionBuilder<'_>, Value, Value) -> Value) -> Vec<String> {
    let b = vulkan();
    let f = b.function("f", b.scalar::<u32>(), &[b.scalar::<bool>(), b.scalar::<u32>()]);
    let result = body(f, named(&b, "c", f.parameter(0)), named(&b, "n", f.parameter(1)));
    f.return_value(result);
    let function = f.func();
    compute(&b);
    listing(&b.finish().unwrap(), function)
}

#[test]
fn a_phi_joins_only_values_that_differ() {
    let found = built(|f, c, n| {
        let (changed, kept, reset) = (f.var(1u32), f.var(n), f.var(5u32));
        let then = || {
            f.set(changed, 2u32);
            f.set(reset, 6u32);
        };
        f.if_else(c, then, || f.set(reset, 6u32));
        f.i_add(f.i_add(f.get(changed), f.get(kept)), f.get(reset))
    });
    let merge = "v0 = Phi b1:2 b2:1; v1 = IAdd v0 n; v2 = IAdd v1 6; ReturnValue v2";
    assert_eq!(found, ["SelectionMerge b3; BranchConditional c b1 b2", "Branch b3", "Branch b3", merge]);
}

#[test]
fn an_arm_that_returns_gives_nothing_to_the_merge() {
    let found = built(|f, c, n| {
        let x = f.var(n);
        f.if_then(c, || {
            f.set(x, 9u32);
            f.return_value(f.get(x));
        });
        f.get(x)
    });
    assert_eq!(found, ["SelectionMerge b2; BranchConditional c b1 b2", "ReturnValue 9", "ReturnValue n"]);
}

#[test]
fn a_loop_carries_only_what_it_changes() {
    let found = built(|f, _, n| {
        let (sum, step) = (f.var(0u32), f.var(3u32));
        f.for_range(0u32, n, |_| f.set(sum, named(&f, "more", f.i_add(f.get(sum), f.get(step)))));
        f.get(sum)
    });
    let expected = [
        "Branch b1",
        "v0 = Phi b0:0 b4:v4; v1 = Phi b0:0 b4:more; LoopMerge b5 b4; Branch b2",
        "v2 = ULessThan v0 n; BranchConditional v2 b3 b5",
        "more = IAdd v1 3; Branch b4",
        "v4 = IAdd v0 1; Branch b1",
        "ReturnValue v1",
    ];
    assert_eq!(found, expected);
}

#[test]
fn nested_loops_need_no_phi_for_what_they_only_read() {
    let found = built(|f, c, n| {
        let x = f.var(n);
        f.while_(|| c, || f.while_(|| c, || f.if_then(c, || f.set(x, f.get(x)))));
        f.get(x)
    });
    assert_eq!(found.concat().matches("Phi").count(), 0, "{found:#?}");
    assert_eq!(found.last().unwrap(), "ReturnValue n");
}

#[test]
fn break_leaves_a_switch_and_continue_its_loop() {
    let found = built(|f, c, n| {
        let x = f.var(0u32);
        let body = || {
            f.switch_on(n, |cases| {
                cases.case(&[1, 2], || f.break_());
                cases.case(&[3], || {
                    f.set(x, 3u32);
                    f.continue_();
                });
                cases.default(|| f.break_unless(c));
            });
            f.set(x, 7u32);
            f.break_();
        };
        f.loop_(LoopControl::None, body, || ());
        f.get(x)
    });
    let expected = [
        "Branch b1",
        "v0 = Phi b0:0 b8:3; LoopMerge b9 b8; Branch b2",
        "SelectionMerge b7; Switch n b5 b3 b3 b4",
        "Branch b7",
        "Branch b8",
        "BranchConditional c b6 b9",
        "Branch b7",
        "Branch b9",
        "Branch b1",
        "v1 = Phi b5:v0 b7:7; ReturnValue v1",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_range_compares_by_its_type() {
    let found = built(|f, _, n| {
        f.for_range(-2, 2, |_| ());
        n
    });
    assert!(found[2].contains("SLessThan"), "{found:#?}");
}

#[test]
fn a_merge_that_nothing_reaches_is_closed() {
    let b = vulkan();
    let f = b.function("f", b.scalar::<u32>(), &[b.scalar::<bool>()]);
    f.if_else(f.parameter(0), || f.return_value(1u32), || f.return_value(2u32));
    let function = f.func();
    compute(&b);
    assert_eq!(listing(&b.finish().unwrap(), function)[1..], ["ReturnValue 1", "ReturnValue 2", "Unreachable"]);
}

#[test]
fn raw_blocks_take_forward_values_and_variables() {
    let found = built(|f, _, n| {
        let (entry, header, merge) = (f.current_block().unwrap(), f.new_label(), f.new_label());
        let (later, product) = (f.forward(f.scalar::<u32>()), f.var(1u32));
        f.branch(header);
        f.start_block(header);
        let next = f.i_add(named(&f, "i", f.phi([(f.value(0u32), entry), (later, header)])), 1u32);
        f.resolve(later, next);
        f.set(product, f.i_mul(f.get(product), next));
        let again = f.u_less_than(next, n);
        f.loop_merge(merge, header, LoopControl::None);
        f.branch_conditional(again, header, merge, ());
        assert!(f.is_terminated());
        f.start_block(merge);
        f.get(product)
    });
    let header = "v0 = Phi b0:1 b1:v3; i = Phi b0:0 b1:v2; v2 = IAdd i 1; v3 = IMul v0 v2; v4 = ULessThan v2 n; \
                  LoopMerge b2 b1; BranchConditional v4 b1 b2";
    assert_eq!(found, ["Branch b1", header, "ReturnValue v3"]);
}

#[test]
fn locals_go_to_the_first_block() {
    let found = built(|f, c, n| {
        f.if_then(c, || f.store(f.local(f.scalar::<u32>()), n));
        n
    });
    assert_eq!(found[..2], ["v0 = Variable; SelectionMerge b2; BranchConditional c b1 b2", "Store v0 n; Branch b2"]);
}

#[test]
fn several_functions_are_built_at_once() {
    let b = vulkan();
    let (main, word) = (compute(&b), b.scalar::<u32>());
    let x = main.var(1u32);
    let mut functions = vec![main.func()];
    main.if_then(true, || {
        let helper = b.function("helper", word, &[word]);
        let y = helper.var(named(&b, "p", helper.parameter(0)));
        main.set(x, main.function_call(helper.func(), [main.get(x)]));
        helper.set(y, helper.i_mul(helper.get(y), 2u32));
        main.set(x, main.not(main.get(x)));
        helper.return_value(helper.get(y));
        functions.push(helper.func());
    });
    main.bit_count(main.get(x));
    let module = b.finish().unwrap();
    let expected =
        ["v0 = FunctionCall helper 1; v1 = Not v0; Branch b2", "v2 = Phi b0:1 b1:v1; v3 = BitCount v2; Return"];
    assert_eq!(listing(&module, functions[0])[1..], expected);
    assert_eq!(listing(&module, functions[1]), ["v0 = IMul p 2; ReturnValue v0"]);
}
