//! Modules on which a pass that is not linear, or has no budget, would never finish.

use spirea_ir::Module;
use spirea_ir::spec::Op;
use spirea_opt::Pipeline;
use spirea_validate::{Options, validate};

const MANY: usize = 5_000;

fn repeat(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

/// Optimizes `%main`, whose code can use the integer `%x`, and the functions after it.
fn optimized(declarations: &str, main: &str, functions: &str) -> Module {
    let (annotations, declarations) = declarations.split_once("; types").unwrap_or(("", declarations));
    let text = format!(
        r#"OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 %file = OpString "a"
        OpDecorate %main LinkageAttributes "main" Export {annotations}
        %void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 1 %unary = OpTypeFunction %int %int
        %zero = OpConstant %int 0 %one = OpConstant %int 1 %many = OpConstant %int 1000
        %local = OpTypePointer Function %int %output = OpTypePointer Output %int %out = OpVariable %output Output
        {declarations}
        %main = OpFunction %int None %unary %x = OpFunctionParameter %int %entry = OpLabel {main} OpFunctionEnd
        {functions}"#
    );
    let mut module = spirea_io::parse(text.as_bytes(), &Default::default()).unwrap().module;
    validate(&module, &Options::default()).into_result().unwrap();
    Pipeline::performance().run(&mut module).unwrap();
    validate(&module, &Options::default()).into_result().unwrap();
    module
}

fn count(module: &Module, opcode: Op) -> usize {
    module.instructions().filter(|inst| inst.opcode() == opcode).count()
}

fn function(n: usize, body: &str) -> String {
    format!(
        "%f{n} = OpFunction %int None %unary %a{n} = OpFunctionParameter %int %e{n} = OpLabel {body} OpFunctionEnd\n"
    )
}

const CALL_FIRST: &str = "%r = OpFunctionCall %int %f0 %x OpReturnValue %r";

#[test]
fn calls_that_double_at_each_level() {
    let body = |n: usize| {
        let next = n + 1;
        format!(
            "%r{n} = OpFunctionCall %int %f{next} %a{n} %s{n} = OpFunctionCall %int %f{next} %r{n} OpReturnValue %s{n}"
        )
    };
    let functions =
        repeat(80, |n| function(n, &body(n))) + &function(80, "%p = OpIMul %int %a80 %a80 OpReturnValue %p");
    assert!(optimized("", CALL_FIRST, &functions).len() < 100_000);
}

#[test]
fn a_long_chain_of_calls() {
    let body =
        |n: usize| format!("OpStore %out %a{n} %r{n} = OpFunctionCall %int %f{} %a{n} OpReturnValue %r{n}", n + 1);
    let functions = repeat(MANY, |n| function(n, &body(n))) + &function(MANY, "OpReturnValue %one");
    assert_eq!(optimized("", CALL_FIRST, &functions).functions().count(), 1);
}

#[test]
fn a_chain_of_calls_in_selections_stays_within_the_nesting_limit() {
    let body = |n: usize| {
        format!(
            "%c{n} = OpSLessThan %bool %a{n} %many OpSelectionMerge %m{n} None OpBranchConditional %c{n} %t{n} %m{n}
            %t{n} = OpLabel OpStore %out %one %r{n} = OpFunctionCall %int %f{} %a{n} OpBranch %m{n}
            %m{n} = OpLabel OpReturnValue %one",
            n + 1
        )
    };
    let functions = repeat(1500, |n| function(n, &body(n))) + &function(1500, "OpReturnValue %one");
    assert!(count(&optimized("", CALL_FIRST, &functions), Op::FunctionCall) < 10);
}

#[test]
fn many_calls_in_one_block() {
    let calls = repeat(MANY, |n| format!("OpLine %file {n} 0 %r{n} = OpFunctionCall %int %f0 %x\n"));
    let callee = function(0, "OpBranch %next %next = OpLabel OpStore %out %a0 OpReturnValue %a0");
    let module = optimized("", &(calls + "OpReturnValue %x"), &callee.replace("None", "Inline"));
    assert_eq!((count(&module, Op::Label), count(&module, Op::Store)), (1, MANY));
}

#[test]
fn many_selections_in_a_row_with_a_variable_each() {
    let variables = repeat(MANY, |n| format!("%v{n} = OpVariable %local Function %zero\n"));
    let selections = repeat(MANY, |n| {
        format!(
            "OpSelectionMerge %m{n} None OpBranchConditional %c %t{n} %m{n} %t{n} = OpLabel OpStore %v{n} %x OpBranch %m{n} %m{n} = OpLabel\n"
        )
    });
    let loads = repeat(MANY, |n| format!("%l{n} = OpLoad %int %v{n} OpStore %out %l{n}\n"));
    let module =
        optimized("", &format!("{variables} %c = OpSLessThan %bool %x %one {selections} {loads} OpReturnValue %x"), "");
    assert_eq!((count(&module, Op::Label), count(&module, Op::Select)), (1, 1));
}

#[test]
fn many_selections_that_each_decide_the_next() {
    let selections = repeat(MANY, |n| {
        format!(
            "%c{n} = OpIEqual %bool %v{n} %one OpSelectionMerge %m{next} None OpBranchConditional %c{n} %t{n} %m{next}
            %t{n} = OpLabel OpStore %out %x OpBranch %m{next} %m{next} = OpLabel %v{next} = OpPhi %int %x %t{n} %zero %m{n}\n",
            next = n + 1
        )
    });
    let main = format!("OpBranch %m0 %m0 = OpLabel %v0 = OpCopyObject %int %zero {selections} OpReturnValue %x");
    assert_eq!(count(&optimized("", &main, ""), Op::Label), 1);
}

#[test]
fn a_switch_with_many_returns() {
    let cases = repeat(MANY, |n| format!("{n} %k{n} "));
    let bodies = repeat(MANY, |n| format!("%k{n} = OpLabel OpStore %out %a0 OpReturnValue %one\n"));
    let callee = function(
        0,
        &format!("OpSelectionMerge %m None OpSwitch %a0 %m {cases} {bodies} %m = OpLabel OpReturnValue %a0"),
    );
    assert_eq!(count(&optimized("", CALL_FIRST, &callee), Op::ReturnValue), 1);
}

#[test]
fn nested_loops_that_all_ask_to_be_unrolled() {
    let heads = repeat(20, |n| {
        format!(
            "OpBranch %h{n} %h{n} = OpLabel %i{n} = OpPhi %int %zero %b{n} %j{n} %c{n} %p{n} = OpSLessThan %bool %i{n} %many
            OpLoopMerge %m{n} %c{n} Unroll OpBranchConditional %p{n} %b{next} %m{n} %b{next} = OpLabel OpStore %out %i{n}\n",
            next = n + 1
        )
    });
    let tails = repeat(20, |up| {
        format!(
            "OpBranch %c{n} %c{n} = OpLabel %j{n} = OpIAdd %int %i{n} %one OpBranch %h{n} %m{n} = OpLabel\n",
            n = 19 - up
        )
    });
    let module = optimized("", &format!("OpBranch %b0 %b0 = OpLabel {heads} {tails} OpReturnValue %x"), "");
    assert_eq!(count(&module, Op::LoopMerge), 19);
}

#[test]
fn a_variable_whose_type_doubles_at_each_level() {
    let types = repeat(60, |n| format!("%s{} = OpTypeStruct %s{n} %s{n}\n", n + 1));
    let declarations = format!("%s0 = OpTypeStruct %int {types} %big = OpTypePointer Function %s60");
    let path = " %zero".repeat(61);
    let main = format!(
        "%v = OpVariable %big Function %p = OpAccessChain %local %v {path} OpStore %p %x
        %all = OpLoad %s60 %v OpStore %v %all %r = OpLoad %int %p OpReturnValue %r"
    );
    assert!(optimized(&declarations, &main, "").len() < 2_000);
}

#[test]
fn a_decoration_group_with_many_targets() {
    let targets = repeat(MANY, |n| format!(" %r{n}"));
    let group = format!("OpDecorate %g RelaxedPrecision %g = OpDecorationGroup OpGroupDecorate %g {targets} ; types");
    let products = repeat(MANY, |n| format!("%r{n} = OpIMul %int %x %x\n"));
    let module = optimized(&group, &(products + "OpReturnValue %r7"), "");
    let kept = module.instructions().filter(|inst| inst.opcode() == Op::IMul);
    assert_eq!(kept.map(|inst| module.id(inst.id()).decorations().count()).collect::<Vec<_>>(), [1]);
}

#[test]
fn returns_stay_apart_where_one_more_construct_would_be_too_deep() {
    const DEEPEST: usize = 1023;
    let open = |n: usize| {
        format!("OpSelectionMerge %m{n} None OpBranchConditional %c %t{n} %m{n} %t{n} = OpLabel OpStore %out %a0\n")
    };
    let close = |n: usize| format!("%m{} = OpLabel OpReturnValue %one\n", DEEPEST - 1 - n);
    let nest = repeat(DEEPEST, open) + "OpReturnValue %a0\n" + &repeat(DEEPEST, close);
    let callee = function(0, &format!("%c = OpSLessThan %bool %a0 %many {nest}"));
    assert_eq!(count(&optimized("", CALL_FIRST, &callee), Op::Switch), 0);
}
