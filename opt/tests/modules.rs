//! The passes over declarations, and the pipeline itself.

use pretty_assertions::assert_eq;
use spirea_ir::spec::{Capability, Op, Section, StorageClass, Version};
use spirea_ir::{At, IdRef, InstRef, Module};
use spirea_opt::passes::*;
use spirea_opt::{Context, Error, Pass, Pipeline};
use spirea_validate::Options;

const SHADER: &str = r#"
OpCapability Shader
OpCapability Float64
OpCapability Float16
OpExtension "SPV_KHR_non_semantic_info"
%printing = OpExtInstImport "NonSemantic.DebugPrintf"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %unused_input %color %scratch %shared
OpExecutionMode %main OriginUpperLeft
%file = OpString "a.frag"
%format = OpString "hello"
OpName %main "main"
OpDecorate %unused_input Location 0
OpDecorate %color Location 0
OpDecorate %count SpecId 1
OpDecorate %flag SpecId 2
OpDecorate %small SpecId 3
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%half = OpTypeFloat 16
%float = OpTypeFloat 32
%one = OpConstant %float 1
%two = OpConstant %float 2
%count = OpSpecConstant %int 4
%flag = OpSpecConstantFalse %bool
%small = OpSpecConstant %half 0
%square = OpSpecConstantOp %int IMul %count %count
%array = OpTypeArray %float %square
%input = OpTypePointer Input %float
%output = OpTypePointer Output %float
%private = OpTypePointer Private %float
%unused_input = OpVariable %input Input
%color = OpVariable %output Output
%scratch = OpVariable %private Private %one
%shared = OpVariable %private Private
%main = OpFunction %void None %action
%entry = OpLabel
OpLine %file 3 0
%printed = OpExtInst %void %printing 1 %format
%called = OpFunctionCall %void %helper
%kept = OpLoad %float %scratch
%passed = OpLoad %float %shared
%sum = OpFAdd %float %kept %passed
OpStore %color %sum
OpReturn
OpFunctionEnd
%helper = OpFunction %void DontInline %action
%start = OpLabel
OpStore %shared %one
OpReturn
OpFunctionEnd
"#;

fn shader() -> Module {
    spirea_io::parse(SHADER.as_bytes(), &Default::default()).unwrap().module
}

fn run(pipeline: Pipeline) -> Result<Module, Error> {
    let mut module = shader();
    pipeline.validate_after_all(Options::default()).run(&mut module).map(|_| module)
}

fn after(pass: impl Pass + 'static) -> Module {
    run(Pipeline::new().then(pass)).unwrap()
}

fn named<'m>(module: &'m Module, name: &str) -> Option<IdRef<'m>> {
    module.instructions().filter_map(InstRef::result).find(|id| id.spelling() == Some(name))
}

/// Those of `names` that the module still defines.
fn surviving<'a>(module: &Module, names: &[&'a str]) -> Vec<&'a str> {
    names.iter().copied().filter(|name| named(module, name).is_some()).collect()
}

#[test]
fn the_interface_stays_unless_asked() {
    let names = ["two", "array", "square", "count", "flag", "unused_input", "color"];
    assert_eq!(surviving(&after(DeadGlobals::default()), &names), ["count", "flag", "unused_input", "color"]);
    let bare = after(DeadGlobals { remove_interface: true });
    assert_eq!(surviving(&bare, &names), ["color"]);
    assert_eq!(bare.entry_points().next().unwrap().interface().len(), 3);
}

#[test]
fn only_a_private_variable_of_the_entry_point_alone_becomes_local() {
    let module = after(PrivateToLocal);
    let classes = ["scratch", "shared"].map(|name| named(&module, name).unwrap().ty().storage_class());
    assert_eq!(classes, [Some(StorageClass::Function), Some(StorageClass::Private)]);
}

#[test]
fn stripping_debug_info_keeps_what_prints() {
    let module = after(StripDebug);
    assert_eq!(surviving(&module, &["file", "format", "printed"]), ["format", "printed"]);
    assert!(module.instructions().all(|inst| !matches!(inst.opcode(), Op::Name | Op::Line)));
}

#[test]
fn stripping_non_semantic_instructions_keeps_lines() {
    let module = after(StripNonSemantic);
    assert_eq!(surviving(&module, &["file", "format", "printed", "printing"]), ["file"]);
    assert!(module.instructions().all(|inst| inst.opcode() != Op::Extension));
}

#[test]
fn only_unused_capabilities_are_trimmed() {
    let kept: Vec<_> = after(TrimCapabilities).declared_capabilities().collect();
    assert_eq!(kept, [Capability::Shader, Capability::Float16]);
}

#[test]
fn specialization_constants_are_set_frozen_and_folded() {
    let values: SetSpecConstants = "1:-3 2:true 3:-1.5 9:0".parse().unwrap();
    let module = run(Pipeline::new().then(values).then(FreezeSpecConstants).then(FoldSpecConstants)).unwrap();
    let id = |name| named(&module, name).unwrap();
    assert_eq!(id("count").const_i64(), Some(-3));
    assert_eq!(id("flag").const_bool(), Some(true));
    assert_eq!(id("small").literal_bits(), Some(0xBE00));
    assert_eq!(id("array").as_type().count(), 9);
    assert_eq!(named(&after(FoldSpecConstants), "square").unwrap().opcode(), Op::SpecConstantOp);
}

#[test]
fn a_value_of_the_wrong_type_is_refused() {
    for text in ["1:1.5", "1:2147483648", "2:1.0", "3:70000"] {
        let outcome = run(Pipeline::new().then(text.parse::<SetSpecConstants>().unwrap()));
        assert!(matches!(outcome, Err(Error::Refused(_))), "{text}");
    }
    assert!("1".parse::<SetSpecConstants>().is_err() && "1:2 1:3".parse::<SetSpecConstants>().is_err());
}

#[test]
fn ids_are_compacted_on_request_and_at_the_limit() {
    let results = |module: &Module| module.instructions().filter_map(InstRef::result).count() as u32;
    let module = run(Pipeline::performance().then(CompactIds)).unwrap();
    assert_eq!(module.header().bound, results(&module) + 1);

    let limit = shader().header().bound;
    assert!(run(Pipeline::performance()).unwrap().header().bound > limit);
    assert!(run(Pipeline::performance().max_id_bound(limit)).unwrap().header().bound <= limit);
    assert!(matches!(run(Pipeline::performance().max_id_bound(5)), Err(Error::OutOfIds { limit: 5 })));
}

#[test]
fn validation_names_the_pass_at_fault() {
    struct Vandal;
    impl Pass for Vandal {
        fn name(&self) -> &str {
            "vandal"
        }

        fn run(&self, module: &mut Module, _: &mut Context) -> spirea_opt::Result {
            module.insert(At::Global, Op::TypeVoid, &[module.header().bound])?;
            Ok(true)
        }
    }
    let outcome = run(Pipeline::new().then(DeadCode).then(Vandal).then(DeadGlobals::default()));
    assert!(matches!(outcome, Err(Error::Broken { pass, .. }) if pass == "vandal"));
}

#[test]
fn opaque_words_are_refused() {
    let mut words = spirea_io::write_words(&shader());
    words.extend([2 << 16 | 0xFFF0, 1]);
    assert!(matches!(spirea_opt::optimize(&mut spirea_io::read_words(&words).unwrap()), Err(Error::Fault(_))));
}

#[test]
fn a_function_stays_while_a_note_outside_it_names_its_block() {
    let text = r#"OpCapability Shader OpCapability Linkage %notes = OpExtInstImport "NonSemantic.Notes"
        OpMemoryModel Logical GLSL450 %void = OpTypeVoid %action = OpTypeFunction %void
        %unused = OpFunction %void None %action %block = OpLabel OpReturn OpFunctionEnd
        %note = OpExtInst %void %notes 1 %block"#;
    let mut module = spirea_io::parse(text.as_bytes(), &Default::default()).unwrap().module;
    assert!(!spirea_opt::optimize(&mut module).unwrap());
}

fn stays_valid(text: &str, version: Version, pipeline: Pipeline) -> Module {
    let mut module = spirea_io::parse(text.as_bytes(), &Default::default()).unwrap().module;
    module.header_mut().version = version.word();
    spirea_validate::validate(&module, &Options::default()).into_result().unwrap();
    assert!(pipeline.validate_after_all(Options::default()).run(&mut module).unwrap());
    module
}

#[test]
fn stripping_reflection_keeps_the_extension_that_another_decoration_needs() {
    let text = r#"OpCapability Shader OpCapability Linkage OpCapability FPGAMemoryAttributesINTEL
        OpExtension "SPV_GOOGLE_hlsl_functionality1" OpExtension "SPV_INTEL_fpga_memory_attributes"
        OpMemoryModel Logical GLSL450
        OpDecorateString %value UserSemantic "COLOR" OpDecorateString %value MemoryINTEL "DEFAULT"
        %int = OpTypeInt 32 1 %pointer = OpTypePointer Private %int %value = OpVariable %pointer Private"#;
    let extensions = |version| {
        stays_valid(text, version, Pipeline::new().then(StripNonSemantic)).section(Section::Extensions).count()
    };
    assert_eq!([Version::V1_3, Version::V1_4].map(extensions), [2, 1]);
}

#[test]
fn the_first_block_of_a_kernel_gets_no_back_edge() {
    let text = r#"OpCapability Kernel OpCapability Addresses OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %main "main" %void = OpTypeVoid %action = OpTypeFunction %void
        %main = OpFunction %void None %action %entry = OpLabel OpLoopMerge %exit %next None OpBranch %exit
        %next = OpLabel OpBranch %exit %exit = OpLabel OpReturn OpFunctionEnd"#;
    stays_valid(text, Version::V1_0, Pipeline::new().then(UnreachableBlocks));
}

#[test]
fn an_import_stays_while_it_is_named_as_a_file() {
    let text = r#"OpCapability Shader OpCapability Linkage %notes = OpExtInstImport "NonSemantic.Notes"
        OpMemoryModel Logical GLSL450 OpSource GLSL 450 %notes"#;
    let mut module = spirea_io::parse(text.as_bytes(), &Default::default()).unwrap().module;
    assert!(!Pipeline::new().then(StripNonSemantic).run(&mut module).unwrap());
}

#[test]
fn a_note_on_debug_info_is_stripped_with_it() {
    let text = r#"OpCapability Shader OpCapability Linkage %notes = OpExtInstImport "NonSemantic.Notes"
        %debug = OpExtInstImport "OpenCL.DebugInfo.100" OpMemoryModel Logical GLSL450 %void = OpTypeVoid
        %none = OpExtInst %void %debug DebugInfoNone
        %about = OpExtInst %void %notes 1 %none %other = OpExtInst %void %notes 2"#;
    let module = stays_valid(text, Version::V1_6, Pipeline::new().then(StripDebug));
    assert_eq!(surviving(&module, &["none", "about", "other"]), ["other"]);
}

#[test]
fn a_kernel_whose_hints_do_not_nest_stays_valid() {
    let bodies = [
        // A selection that is a loop.
        "OpBranch %a %a = OpLabel OpSelectionMerge %b None OpBranchConditional %true %c %a
        %c = OpLabel %sum = OpIAdd %int %x %x OpBranchConditional %true %b %a %b = OpLabel OpReturnValue %sum",
        // A loop whose merge block leads straight to its header.
        "OpBranch %a %a = OpLabel OpBranch %b %b = OpLabel OpLoopMerge %a %entry None OpBranch %a",
        // A loop to be unrolled, with a hint in it that names its header and its merge block.
        "OpBranch %a %a = OpLabel %i = OpPhi %int %zero %entry %j %d %more = OpULessThan %bool %i %two
        OpLoopMerge %b %c Unroll OpBranchConditional %more %c %b
        %c = OpLabel %j = OpIAdd %int %i %one OpLoopMerge %a %b None OpBranch %d
        %d = OpLabel OpBranch %a %b = OpLabel OpReturnValue %i",
    ];
    for body in bodies {
        let text = format!(
            r#"OpCapability Kernel OpCapability Addresses OpCapability Linkage OpMemoryModel Physical32 OpenCL
            OpDecorate %main LinkageAttributes "main" Export
            %int = OpTypeInt 32 0 %bool = OpTypeBool %true = OpConstantTrue %bool %unary = OpTypeFunction %int %int
            %zero = OpConstant %int 0 %one = OpConstant %int 1 %two = OpConstant %int 2
            %main = OpFunction %int None %unary %x = OpFunctionParameter %int %entry = OpLabel {body} OpFunctionEnd"#
        );
        stays_valid(&text, Version::V1_0, Pipeline::performance());
    }
}
