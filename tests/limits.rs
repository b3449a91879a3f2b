//! Extreme modules end cleanly on a small stack: read, validated, rendered, disassembled and optimized.

use pretty_assertions::assert_eq;
use spirea::io::{DisassembleOptions, disassemble, read_bytes, read_words, write_bytes, write_words};
use spirea::opt::Pipeline;
use spirea::spec::{MAGIC, Version};
use spirea::validate::Limits;
use spirea::{Module, Options, Renderer, Report};

const STACK: usize = 256 << 10;
/// Any recursion to this depth overflows the stack.
const DEEP: u32 = 10_000;

fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let named = std::thread::Builder::new().name(std::thread::current().name().unwrap_or_default().to_owned());
        named.stack_size(STACK).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

/// Does all that can be done with the module, and gives the validator's report.
fn exercise(module: Module, options: &Options) -> Report {
    on_small_stack(|| {
        let words = write_words(&module);
        let structured =
            DisassembleOptions { nested_indent: true, reorder_blocks: true, comments: true, ..Default::default() };
        for options in [DisassembleOptions::default(), structured] {
            let text = disassemble(&words, &options).unwrap_or_else(|error| error.partial);
            assert!(text.as_bytes().starts_with(b"; SPIR-V"));
        }
        let module = read_words(&words).unwrap();
        let report = spirea::validate(&module, options);
        assert_eq!(Renderer::new(&module, "input").report(&report).is_empty(), report.is_valid());
        for pipeline in [Pipeline::performance(), Pipeline::size()].iter().filter(|_| report.is_valid()) {
            let mut optimized = module.clone();
            pipeline.run(&mut optimized).unwrap();
            spirea::validate_words(&write_words(&optimized), options).unwrap_or_else(|error| panic!("{error}"));
        }
        report
    })
}

fn parse(text: &str) -> Module {
    let options = spirea::io::AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
    on_small_stack(|| spirea::io::parse(text.as_bytes(), &options).unwrap_or_else(|errors| panic!("{errors}")).module)
}

/// A compute shader. `%sink` is a place for results that must be kept, and `%unknown` a condition that cannot be folded.
fn shader(globals: &str, body: &str, functions: &str) -> String {
    format!(
        r#"OpCapability Shader OpCapability PhysicalStorageBufferAddresses
        OpMemoryModel PhysicalStorageBuffer64 GLSL450
        OpEntryPoint GLCompute %main "main" %sink OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0 %one = OpConstant %uint 1
        %shared = OpTypePointer Workgroup %uint %sink = OpVariable %shared Workgroup
        {globals}
        %main = OpFunction %void None %action %entry = OpLabel
        {}
        OpReturn OpFunctionEnd
        {functions}"#,
        body.replace("INPUTS", "%v0 = OpLoad %uint %sink %unknown = OpIEqual %bool %v0 %one"),
    )
}

fn check(globals: &str, body: &str, functions: &str) -> Report {
    exercise(parse(&shader(globals, body, functions)), &Options::default())
}

/// The pattern for each number from 1 to `count`, where `#` is that number and `<` the one before.
fn repeat(count: u32, pattern: &str) -> String {
    (1..=count).map(|n| pattern.replace('#', &n.to_string()).replace('<', &(n - 1).to_string()) + "\n").collect()
}

fn reversed(lines: &str) -> String {
    lines.split_inclusive('\n').rev().collect()
}

#[track_caller]
fn assert_valid(report: Report) {
    assert!(report.is_valid(), "{report}");
}

#[track_caller]
fn assert_says(report: Report, part: &str) {
    assert!(report.to_string().contains(part), "{part:?} is not in: {report}");
}

#[test]
fn a_header_that_claims_four_billion_ids() {
    let module = read_words(&[MAGIC, Version::V1_6.word(), 0, u32::MAX, 0]).unwrap();
    assert_says(exercise(module, &Options::default()), &Limits::default().id_bound.to_string());
}

#[test]
fn the_highest_ids() {
    let text = shader("", "INPUTS %4294967294 = OpIAdd %uint %v0 %v0 OpStore %sink %4294967294", "");
    let mut options = Options::default();
    assert_says(exercise(parse(&text), &options), &options.limits.id_bound.to_string());
    options.limits.id_bound = u32::MAX;
    assert_valid(exercise(parse(&text), &options));
}

#[test]
fn cyclic_types_and_constants() {
    let cycles = [
        "%a = OpTypeStruct %a",
        "%a = OpTypeArray %b %one %b = OpTypeArray %a %one",
        "%a = OpTypeVector %a 2 %b = OpTypeMatrix %b 2",
        "%a = OpTypePointer Private %a",
        "%a = OpTypeFunction %a %a",
        "%a = OpTypeArray %uint %b %b = OpConstantNull %a",
        "%t = OpTypeArray %uint %one %a = OpConstantComposite %t %a",
        "%a = OpSpecConstantOp %uint IAdd %b %one %b = OpSpecConstantOp %uint IAdd %a %one %t = OpTypeArray %uint %a",
        "OpTypeForwardPointer %a PhysicalStorageBuffer %a = OpTypeStruct %a",
    ];
    for cycle in cycles {
        assert!(!check(cycle, "", "").is_valid(), "{cycle}");
    }
}

#[test]
fn a_type_that_points_to_itself() {
    let list = "OpTypeForwardPointer %link PhysicalStorageBuffer %node = OpTypeStruct %link %uint
        %link = OpTypePointer PhysicalStorageBuffer %node %local = OpTypePointer Function %node";
    let decorations = "OpMemberDecorate %node 0 Offset 0 OpMemberDecorate %node 1 Offset 8 %void =";
    let check = |body| exercise(parse(&shader(list, body, "").replace("%void =", decorations)), &Options::default());
    assert_valid(check("%p = OpUndef %link %x = OpLoad %node %p Aligned 8 OpStore %p %x Aligned 8"));
    assert_says(check("%p = OpUndef %link OpStore %sink %p"), "ptr<PhysicalStorageBuffer");
}

#[test]
fn handles_behind_long_chains_of_pointers() {
    let mut options = Options::new(spirea::spec::TargetEnv::VULKAN_1_3);
    options.relax_logical_pointer = true;
    let errors = |core: &str, globals: &str, body: &str| {
        let pointers = repeat(DEEP, "%p# = OpTypePointer Function %p<");
        let globals = format!("%p0 = {core} {pointers} %beyond = OpTypePointer Function %p{DEEP} {globals}");
        let text =
            shader(&globals, body, "").replacen("OpMemoryModel", "OpCapability VariablePointers OpMemoryModel", 1);
        exercise(parse(&text), &options).diagnostics.iter().map(|error| error.rule.name).collect::<Vec<_>>()
    };
    let members = format!("%near = OpTypeStruct %p100 %far = OpTypeStruct %p{DEEP}");
    assert_eq!(errors("OpTypeSampler", &members, ""), ["type/opaque-member"; 2]);
    assert_eq!(errors("OpTypeFloat 32", &members, ""), [""; 0]);
    let store =
        format!("%place = OpVariable %beyond Function %pointer = OpLoad %p{DEEP} %place OpStore %place %pointer");
    assert_eq!(errors("OpTypeSampler", "", &store), ["memory/handle-store"]);
    assert_eq!(errors("OpTypeFloat 32", "", &store), [""; 0]);
}

#[test]
fn recursive_and_deep_calls() {
    let function =
        "%f# = OpFunction %void None %action %l# = OpLabel %c# = OpFunctionCall %void %f< OpReturn OpFunctionEnd";
    let calls = |depth: u32, innermost: &str| {
        let last = format!("%f0 = OpFunction %void None %action %l0 = OpLabel {innermost} OpReturn OpFunctionEnd\n");
        parse(&shader("", &format!("%c = OpFunctionCall %void %f{depth}"), &(last + &repeat(depth, function))))
    };
    assert_valid(exercise(calls(DEEP, "OpStore %sink %one"), &Options::default()));
    for depth in [0, 1, DEEP] {
        let cycle = calls(depth, &format!("OpStore %sink %one %c0 = OpFunctionCall %void %f{depth}"));
        assert_valid(exercise(cycle.clone(), &Options::default()));
        assert_says(exercise(cycle, &spirea::TargetEnv::VULKAN_1_3.into()), "recursion");
    }
}

#[test]
fn calls_that_double_at_each_level() {
    let leaf = "%f0 = OpFunction %void None %action %l0 = OpLabel OpStore %sink %one OpReturn OpFunctionEnd\n";
    let twice = "%f# = OpFunction %void None %action %l# = OpLabel \
        %a# = OpFunctionCall %void %f< %b# = OpFunctionCall %void %f< OpReturn OpFunctionEnd";
    assert_valid(check("", "%c = OpFunctionCall %void %f64", &(leaf.to_owned() + &repeat(64, twice))));
}

#[test]
fn a_file_cut_at_every_length() {
    let body =
        "INPUTS OpSelectionMerge %end None OpSwitch %v0 %end 1 %case %case = OpLabel OpBranch %end %end = OpLabel";
    let text = shader("%pair = OpTypeVector %uint 2 %both = OpConstantComposite %pair %zero %one", body, "");
    let bytes = write_bytes(&parse(&text));
    for length in 0..=bytes.len() {
        let is_valid =
            read_bytes(&bytes[..length]).is_ok_and(|module| exercise(module, &Options::default()).is_valid());
        assert_eq!(is_valid, length == bytes.len(), "at {length} bytes");
    }
    let text = text.trim_end().as_bytes();
    for length in 0..=text.len() {
        let shown = on_small_stack(|| match spirea::load(&text[..length], &Default::default()) {
            Ok(document) => Renderer::for_document(&document, "input")
                .report(&spirea::validate(&document.module, &Options::default())),
            Err(error) => error.to_string(),
        });
        assert_eq!(shown.is_empty(), length == text.len(), "at {length} bytes");
    }
}

/// `open` and `close` nest once for each number.
fn assert_nests_to_the_limit(open: &str, close: &str) {
    let limit = Limits::default().control_flow_nesting_depth;
    let nest =
        |depth| format!("INPUTS {} OpStore %sink %zero {}", repeat(depth, open), reversed(&repeat(depth, close)));
    assert_valid(check("", &nest(limit), ""));
    assert_says(check("", &nest(limit + 1), ""), &limit.to_string());
}

#[test]
fn the_deepest_selections() {
    let open = "%v# = OpLoad %uint %sink %c# = OpIEqual %bool %v# %v< OpSelectionMerge %m# None \
        OpBranchConditional %c# %t# %m# %t# = OpLabel";
    assert_nests_to_the_limit(open, "OpBranch %m# %m# = OpLabel OpStore %sink %v#");
}

#[test]
fn the_deepest_switches() {
    assert_nests_to_the_limit(
        "OpSelectionMerge %m# None OpSwitch %v0 %m# # %t# %t# = OpLabel",
        "OpBranch %m# %m# = OpLabel",
    );
}

#[test]
fn the_deepest_loops() {
    let open =
        "OpBranch %h# %h# = OpLabel OpLoopMerge %m# %n# Unroll OpBranchConditional %unknown %t# %m# %t# = OpLabel";
    assert_nests_to_the_limit(open, "OpBranch %n# %n# = OpLabel OpBranch %h# %m# = OpLabel");
}

/// Nests a type and a constant of it. A copy of the constant is read at its innermost part.
fn nested_types(depth: u32, pattern: &str) -> (String, String) {
    let innermost = "%t0 = OpTypeVector %uint 2 %k0 = OpConstantComposite %t0 %one %one\n";
    let globals = format!("{innermost}{} %local = OpTypePointer Function %t{depth}", repeat(depth, pattern));
    let parts = repeat(depth, "%x< = OpCompositeExtract %t< %x# 0");
    let body = format!(
        "%copy = OpVariable %local Function OpStore %copy %k{depth} %x{depth} = OpLoad %t{depth} %copy
        {} %x = OpCompositeExtract %uint %x0 0 OpStore %sink %x",
        reversed(&parts)
    );
    (globals, body)
}

#[test]
fn the_deepest_structures_doubling_at_each_level() {
    let limit = Limits::default().struct_depth;
    let nest = |depth| nested_types(depth, "%t# = OpTypeStruct %t< %t< %k# = OpConstantComposite %t# %k< %k<");
    let ((globals, body), (too_deep, _)) = (nest(limit), nest(limit + 1));
    assert_valid(check(&globals, &body, ""));
    assert_says(check(&globals, &format!("OpStore %sink %k{limit}"), ""), "memory/store-type");
    assert_says(check(&too_deep, "", ""), &limit.to_string());
}

#[test]
fn deep_arrays() {
    let (globals, body) = nested_types(DEEP, "%t# = OpTypeArray %t< %one %k# = OpConstantComposite %t# %k<");
    assert_valid(check(&globals, &body, ""));
    assert_says(check(&globals, &format!("OpStore %sink %k{DEEP}"), ""), "array<");
}

#[test]
fn the_longest_arrays() {
    let pattern = "%t# = OpTypeArray %t< %most %k# = OpConstantNull %t#";
    let (globals, body) = nested_types(8, pattern);
    assert_valid(check(&format!("%most = OpConstant %uint 0xffffffff {globals}"), &body, ""));
}

#[test]
fn long_chains_of_values_constants_and_pointers() {
    let constants = repeat(DEEP, "%s# = OpSpecConstantOp %uint IAdd %s< %one");
    let globals = format!("%s0 = OpSpecConstant %uint 1 {constants} %sized = OpTypeArray %uint %s{DEEP}");
    let chains = repeat(DEEP, "%p# = OpAccessChain %shared %p< %v# = OpIMul %uint %v< %s#");
    assert_valid(check(
        &globals,
        &format!("INPUTS %p0 = OpCopyObject %shared %sink {chains} OpStore %p{DEEP} %v{DEEP}"),
        "",
    ));
}

#[test]
fn chains_that_use_the_pointer_before_them_twice() {
    let text = format!(
        r#"OpCapability RayTracingKHR OpCapability GroupNonUniform OpExtension "SPV_KHR_ray_tracing"
        OpMemoryModel Logical GLSL450 OpEntryPoint RayGenerationKHR %main "main" %p0 OpDecorate %p0 BuiltIn SubgroupSize
        %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0
        %input = OpTypePointer Input %uint %p0 = OpVariable %input Input
        %main = OpFunction %void None %action %entry = OpLabel {} OpReturn OpFunctionEnd"#,
        repeat(100, "%p# = OpAccessChain %input %p< %p<")
    );
    assert_says(exercise(parse(&text), &spirea::TargetEnv::VULKAN_1_3.into()), "access-chain/");
}

#[test]
fn one_long_list_of_decorations_or_modes_for_many_targets() {
    let variables = repeat(DEEP, "%x# = OpVariable %shared Workgroup");
    let group =
        repeat(DEEP, "OpDecorate %g Restrict") + "%g = OpDecorationGroup OpGroupDecorate %g " + &repeat(DEEP, "%x#");
    let entries = repeat(DEEP, "OpEntryPoint GLCompute %main \"m#\" %sink");
    let modes = entries + &repeat(DEEP, "OpExecutionMode %main LocalSize 1 1 1") + "OpExecutionMode";
    let text = shader(&variables, "", "");
    for text in [text.replace("%void =", &(group + "%void =")), text.replace("OpExecutionMode", &modes)] {
        assert_says(exercise(parse(&text), &Options::default()), "256");
    }
}

#[test]
fn a_source_text_far_longer_than_its_module() {
    let continued = repeat(DEEP, "%more# = OpExtInst %void %debug DebugSourceContinued %text");
    let globals = format!("%source = OpExtInst %void %debug DebugSource %file %text {continued}");
    let body = "%line = OpExtInst %void %debug DebugLine %source %one %one %zero %zero OpStore %sink %sink";
    let strings = format!("%file = OpString \"a\" %text = OpString \"{}\" %void =", "x".repeat(250_000));
    let import = "%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\" OpMemoryModel";
    let text = shader(&globals, body, "").replace("%void =", &strings).replace("OpMemoryModel", import);
    assert_says(exercise(parse(&text), &Options::default()), "memory/store-type");
}

#[test]
fn a_variable_read_after_many_blocks() {
    let diamonds = repeat(
        DEEP / 2,
        "OpSelectionMerge %m# None OpBranchConditional %unknown %t# %m# \
        %t# = OpLabel OpStore %sink %zero OpBranch %m# %m# = OpLabel",
    );
    let body = format!(
        "%x = OpVariable %local Function INPUTS OpStore %x %v0 {diamonds} %y = OpLoad %uint %x OpStore %sink %y"
    );
    assert_valid(check("%local = OpTypePointer Function %uint", &body, ""));
}
