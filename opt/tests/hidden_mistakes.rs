//! Runs the cases in `cases/hidden_mistakes.spvasm`.
//!
//! A case starts with `; case: RULE ENVIRONMENT [relaxed] OPCODE`, and is a module less what [`SHARED`] has. It breaks
//! the rule without its lines that end in `; hidden`, and is valid without those that end in `; plain`. The valid one
//! must stay valid, and keep its `OPCODE` unless that is written `-OPCODE`.

use pretty_assertions::assert_eq;
use spirea_ir::Module;
use spirea_ir::spec::Op;
use spirea_opt::Pipeline;
use spirea_validate::{Options, validate};

const SHARED: &str = "
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%vec4 = OpTypeVector %float 4
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u4 = OpConstant %uint 4
%f0 = OpConstantNull %float
%uv = OpConstantNull %vec2
%xyz = OpConstantNull %vec3
";

fn assemble(text: &str, left_out: &str) -> Module {
    let (before, after) = text.split_once("; types\n").expect("a case says where the shared types go");
    let lines = [before, SHARED, after].into_iter().flat_map(str::lines).filter(|line| !line.ends_with(left_out));
    let text = lines.collect::<Vec<_>>().join("\n");
    spirea_io::parse(text.as_bytes(), &Default::default()).unwrap_or_else(|errors| panic!("{errors}\n{text}")).module
}

#[test]
fn hidden_mistakes_stay_hidden() {
    for case in include_str!("cases/hidden_mistakes.spvasm").split("; case: ").skip(1) {
        let (title, text) = case.split_once('\n').expect("a case has code");
        let [rule, env, .., opcode] = title.split(' ').collect::<Vec<_>>()[..] else { panic!("{title}") };
        let mut options = Options::new(env.parse().expect("the environment exists"));
        options.relax_logical_pointer = title.contains(" relaxed ");
        let version = options.env.spirv_version().word();
        let errors = |module: &Module| validate(module, &options).errors().map(|it| it.rule.name).collect::<Vec<_>>();

        let [mut plain, mut hidden] = ["; hidden", "; plain"].map(|left_out| assemble(text, left_out));
        (plain.header_mut().version, hidden.header_mut().version) = (version, version);
        assert_eq!(errors(&plain), [rule], "{title}: {}", validate(&plain, &options));
        validate(&hidden, &options).into_result().unwrap_or_else(|report| panic!("{title}: {report}"));
        for pipeline in [Pipeline::performance(), Pipeline::size().validate_after_all(options.clone())] {
            let mut module = hidden.clone();
            pipeline.run(&mut module).unwrap_or_else(|error| panic!("{title}: {error}"));
            validate(&module, &options).into_result().unwrap_or_else(|report| panic!("{title}: {report}"));
            let is_kept = module.instructions().any(|inst| inst.title() == opcode.trim_start_matches('-'));
            assert_eq!(is_kept, !opcode.starts_with('-'), "{title}");
        }
    }
}

#[test]
fn a_scope_that_turns_out_right_becomes_a_constant() {
    let kernel = r#"OpCapability Kernel OpCapability Addresses OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %main "main" ; types
        %main = OpFunction %void None %action %entry = OpLabel
        %scope = OpIAdd %uint %u1 %u1 OpControlBarrier %scope %scope %u0 OpReturn OpFunctionEnd"#;
    let mut module = assemble(kernel, "; plain");
    spirea_opt::optimize(&mut module).unwrap();
    let barrier = module.instructions().find(|inst| inst.opcode() == Op::ControlBarrier).unwrap();
    assert_eq!(barrier.input_ids().map(|id| id.const_u32()).collect::<Vec<_>>(), [Some(2), Some(2), Some(0)]);
}
