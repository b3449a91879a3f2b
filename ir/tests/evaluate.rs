//! Operations on constants.

use pretty_assertions::assert_eq;
use spirea_ir::analysis::evaluate::{Evaluator, Numbers, evaluate};
use spirea_ir::{IdRef, InstRef, Module};

const TYPES: &str = r#"
%glsl = OpExtInstImport "GLSL.std.450"
%bool = OpTypeBool
%i8 = OpTypeInt 8 1
%i32 = OpTypeInt 32 1
%u32 = OpTypeInt 32 0
%i64 = OpTypeInt 64 1
%f32 = OpTypeFloat 32
%f64 = OpTypeFloat 64
%pair = OpTypeVector %u32 2
"#;

fn parse(text: &str) -> Module {
    spirea_io::parse(format!("{TYPES}{text}").as_bytes(), &Default::default()).unwrap().module
}

fn named<'m>(module: &'m Module, name: &str) -> IdRef<'m> {
    module.instructions().filter_map(InstRef::result).find(|id| id.spelling() == Some(name)).unwrap()
}

/// Each row is an operation, its operands and its result. A constant is a type and a literal.
#[test]
fn operations() {
    let rows: &[(&str, &[&str], Option<&str>)] = &[
        ("OpIAdd %i8", &["%i8 127", "%i8 1"], Some("%i8 -128")),
        ("OpIMul %i64", &["%i64 -3", "%i64 4000000000"], Some("%i64 -12000000000")),
        ("OpSDiv %i32", &["%i32 -7", "%i32 2"], Some("%i32 -3")),
        ("OpSRem %i32", &["%i32 -7", "%i32 2"], Some("%i32 -1")),
        ("OpSMod %i32", &["%i32 -7", "%i32 2"], Some("%i32 1")),
        ("OpSMod %i32", &["%i32 7", "%i32 -2"], Some("%i32 -1")),
        ("OpSDiv %i8", &["%i8 -128", "%i8 -1"], None),
        ("OpUMod %u32", &["%u32 1", "%u32 0"], None),
        ("OpShiftRightArithmetic %i8", &["%i8 -128", "%u32 7"], Some("%i8 -1")),
        ("OpShiftRightLogical %i8", &["%i8 -128", "%u32 7"], Some("%i8 1")),
        ("OpShiftLeftLogical %i8", &["%i8 1", "%u32 8"], None),
        ("OpBitReverse %i8", &["%i8 1"], Some("%i8 -128")),
        ("OpBitFieldSExtract %i32", &["%i32 48", "%u32 4", "%u32 2"], Some("%i32 -1")),
        ("OpBitFieldUExtract %i32", &["%i32 48", "%u32 31", "%u32 2"], None),
        ("OpSConvert %i64", &["%i8 -2"], Some("%i64 -2")),
        ("OpUConvert %u32", &["%i8 -2"], Some("%u32 254")),
        ("OpFAdd %f32", &["%f32 16777216", "%f32 1"], Some("%f32 16777216")),
        ("OpFDiv %f64", &["%f64 1", "%f64 4"], Some("%f64 0.25")),
        ("OpFNegate %f32", &["%f32 0"], Some("%f32 -0")),
        ("OpFMul %f32", &["%f32 1e30", "%f32 1e30"], None),
        ("OpFMul %f32", &["%f32 1e-20", "%f32 1e-20"], None),
        ("OpFMul %f32", &["%f32 1e-30", "%f32 1e-30"], Some("%f32 0")),
        ("OpConvertFToS %i32", &["%f32 -2.9"], Some("%i32 -2")),
        ("OpConvertFToS %i32", &["%f32 2147483648"], None),
        ("OpConvertFToU %u32", &["%f32 -1"], None),
        ("OpConvertSToF %f32", &["%i64 0x1000001000000001"], Some("%f32 0x1.000002p+60")),
        ("OpBitcast %u32", &["%f32 1"], Some("%u32 0x3F800000")),
        ("OpExtInst %i32 %glsl SClamp", &["%i32 -9", "%i32 -1", "%i32 1"], Some("%i32 -1")),
        ("OpExtInst %i32 %glsl SClamp", &["%i32 0", "%i32 1", "%i32 -1"], None),
        ("OpExtInst %f32 %glsl RoundEven", &["%f32 2.5"], Some("%f32 2")),
        ("OpExtInst %f32 %glsl FMin", &["%f32 0", "%f32 -0"], None),
        ("OpExtInst %f32 %glsl Sqrt", &["%f32 -1"], None),
    ];
    for (operation, operands, result) in rows {
        let constants = operands.iter().chain(result).enumerate().map(|(n, it)| format!("%c{n} = OpConstant {it}\n"));
        let names: String = (0..operands.len()).map(|n| format!(" %c{n}")).collect();
        let module = parse(&format!("{}%r = {operation}{names}", constants.collect::<String>()));
        let expected = result.map(|_| Numbers::of(named(&module, &format!("c{}", operands.len()))).unwrap());
        assert_eq!(evaluate(named(&module, "r").def().unwrap(), Numbers::of), expected, "{operation} {operands:?}");
    }
}

#[test]
fn specialization_reaches_through_operations_and_composites() {
    let module = parse(
        "OpDecorate %n SpecId 1
        OpDecorate %flag SpecId 2
        %record = OpTypeStruct %pair %u32
        %n = OpSpecConstant %u32 3
        %flag = OpSpecConstantFalse %bool
        %two = OpConstant %u32 2
        %both = OpSpecConstantComposite %pair %n %two
        %swapped = OpSpecConstantOp %pair VectorShuffle %both %both 1 0
        %product = OpSpecConstantOp %pair IMul %both %swapped
        %nothing = OpConstantNull %record
        %filled = OpSpecConstantOp %record CompositeInsert %product %nothing 0
        %part = OpSpecConstantOp %u32 CompositeExtract %filled 0 1
        %zero = OpSpecConstantOp %u32 CompositeExtract %filled 1
        %chosen = OpSpecConstantOp %u32 Select %flag %part %zero
        %quotient = OpSpecConstantOp %u32 UDiv %two %chosen",
    );
    let values =
        |evaluator: Evaluator| ["part", "chosen", "quotient"].map(|name| evaluator.scalar(named(&module, name)));
    assert_eq!(values(Evaluator::with_defaults(&module)), [Some(6), Some(0), None]);
    assert_eq!(values(Evaluator::new(&module, |_| Some(1))), [Some(2), Some(2), Some(1)]);
    assert_eq!(Numbers::of(named(&module, "n")), None);
}

#[test]
fn interned_values_are_shared_and_sign_extended() {
    let mut module = parse("%known = OpConstant %i8 -2");
    let (known, narrow, pair) = (named(&module, "known").id(), named(&module, "i8").id(), named(&module, "pair").id());
    assert_eq!(module.intern_scalar(narrow, 0xFE), Ok(known));
    let numbers = Numbers::new(module.id(pair).as_type(), [1, 2]).unwrap();
    let vector = module.intern_numbers(pair, &numbers).unwrap();
    assert_eq!(Numbers::of(module.id(vector)), Some(numbers));
}
