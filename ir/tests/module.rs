//! Reading: decoding, the graph, and the way back to the same bytes.

use pretty_assertions::assert_eq;
use spirea_io::binary::{ReadErrorKind, Stream};
use spirea_io::{read_bytes, read_words, write_bytes, write_words};
use spirea_ir::decode::Role;
use spirea_ir::spec::{Capability, Category, Decoration, MAGIC, Op, OperandKind, Quantity};
use spirea_ir::{Contents, Fault, Id, IdRef, Module, view};

const SAMPLE: &str = r#"
    OpCapability Geometry
    OpCapability Int64
    OpMemoryModel Logical GLSL450
    OpName %light "Lumière"
    OpMemberName %light 1 "range"
    OpDecorate %group RelaxedPrecision
    %group = OpDecorationGroup
    OpGroupMemberDecorate %group %light 1
    OpMemberDecorate %light 1 Offset 12
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %float = OpTypeFloat 32
    %long = OpTypeInt 64 1
    %vec3 = OpTypeVector %float 3
    %minus_two = OpConstant %long -2
    %length = OpSpecConstant %long 4
    %light = OpTypeStruct %vec3 %float
    %lights = OpTypeArray %light %length
    %pointer = OpTypePointer Private %lights
    %all = OpVariable %pointer Private
    %main = OpFunction %void None %action
    OpNoLine
    %entry = OpLabel
    %loaded = OpLoad %lights %all Volatile|Aligned 16
    OpStore %all %loaded Aligned 4
    OpSwitch %minus_two %end 0x100000001 %end
    OpNoLine
    %end = OpLabel
    OpReturn
    OpFunctionEnd"#;

fn sample() -> Module {
    spirea_io::parse(SAMPLE.as_bytes(), &Default::default()).unwrap().module
}

fn named<'m>(module: &'m Module, name: &str) -> IdRef<'m> {
    module.instructions().filter_map(|inst| inst.result()).find(|id| id.spelling() == Some(name)).unwrap()
}

fn binary(instructions: &[(Op, &[u32])]) -> Vec<u32> {
    let encode =
        |&(opcode, words): &(Op, &[u32])| [&[(words.len() as u32 + 1) << 16 | u32::from(opcode.0)], words].concat();
    [MAGIC, 0x0001_0000, 0, u32::MAX, 0].into_iter().chain(instructions.iter().flat_map(encode)).collect()
}

#[test]
fn types_constants_and_capabilities_are_decoded() {
    let module = sample();
    let pointer = named(&module, "all").ty();
    assert_eq!(pointer.to_string(), "ptr<Private, array<struct %light, %length>>");
    assert!(pointer.pointee().contains(Contents::FLOAT32) && !pointer.contains(Contents::FLOAT32));
    assert_eq!(pointer.pointee().count(), 0, "a specialization constant is not its default");
    assert_eq!(named(&module, "minus_two").const_i64(), Some(-2));
    assert_eq!(named(&module, "length").const_u64(), None);
    assert!(module.has_capability(Capability::Matrix) && !module.has_capability(Capability::Kernel));
}

#[test]
fn decorations_are_found_by_member_and_through_groups() {
    let module = sample();
    let light = named(&module, "light").as_type();
    let of = |member| light.member_decorations(member).map(|found| (found.kind, found.value())).collect::<Vec<_>>();
    assert_eq!(of(0), []);
    assert_eq!(of(1), [(Decoration::RelaxedPrecision, 0), (Decoration::Offset, 12)]);
    assert_eq!(light.member_name(1).unwrap(), "range");
}

#[test]
fn uses_come_in_order_and_operands_have_names() {
    let module = sample();
    let uses: Vec<_> = named(&module, "all").uses().map(|operand| (operand.inst().opcode(), operand.name())).collect();
    assert_eq!(uses, [(Op::Load, "Pointer"), (Op::Store, "Pointer")]);
    let access = named(&module, "loaded").cast::<view::Load>().unwrap().memory_access().unwrap();
    assert_eq!(access.parameter(spirea_ir::spec::MemoryAccess::Aligned).unwrap().word(), 16);
    let switch = view::Switch(named(&module, "entry").as_block().unwrap().last());
    assert_eq!(switch.target().collect::<Vec<_>>(), [(0x1_0000_0001, named(&module, "end"))]);
}

#[test]
fn lines_between_blocks_belong_to_the_function_alone() {
    let module = sample();
    let lines = module.instructions().filter(|inst| inst.opcode() == Op::NoLine);
    assert_eq!(
        lines.map(|line| (line.function().is_some(), line.block().is_some())).collect::<Vec<_>>(),
        [(true, false); 2]
    );
    assert_eq!(module.functions().flat_map(|function| function.blocks()).count(), 2);
}

#[test]
fn a_big_endian_unaligned_file_means_the_same_and_is_written_back() {
    let swapped = write_words(&sample()).into_iter().flat_map(u32::to_be_bytes);
    let file: Vec<u8> = [0].into_iter().chain(swapped).collect();
    let module = read_bytes(&file[1..]).unwrap();
    assert_eq!(module.id(named(&sample(), "light").id()).name().unwrap(), "Lumière");
    assert_eq!(write_bytes(&module), file[1..]);
}

#[test]
fn what_the_grammar_lacks_is_kept_and_marked() {
    let words =
        binary(&[(Op(0x7FFF), &[7]), (Op::Decorate, &[4_000_000_000, 99_999, 5]), (Op::TypeVoid, &[4_000_000_000])]);
    let module = read_words(&words).unwrap();
    let faults: Vec<_> = module.faults().map(|(inst, fault)| (inst.tags().last().unwrap().kind, fault)).collect();
    let unknown = [Fault::UnknownOpcode(Op(0x7FFF)), Fault::UnknownEnumerant(OperandKind::Decoration, 99_999)];
    assert_eq!(faults, unknown.map(|fault| (OperandKind::Opaque, fault)));
    assert_eq!(module.id(Id(4_000_000_000)).uses().count(), 1);
    assert_eq!(write_words(&module), words);
}

#[test]
fn broken_framing_is_located() {
    let mut words = binary(&[(Op::Capability, &[1]), (Op::MemoryModel, &[0, 1])]);
    let error = read_words(&words[..9]).unwrap_err();
    assert_eq!(
        (error.offset, error.kind),
        (7, ReadErrorKind::Truncated { opcode: Op::MemoryModel, claimed: 3, left: 2 })
    );
    words[7] &= 0xFFFF;
    assert_eq!(read_words(&words).unwrap_err().kind, ReadErrorKind::ZeroWordCount(Op::MemoryModel));
}

/// For opcodes whose operands are single words, the grammar's rows alone say which lengths are right.
#[test]
fn every_length_of_every_simple_opcode_decodes_as_the_grammar_says() {
    let is_simple = |kind: OperandKind| kind.category() == Category::Id || kind == OperandKind::LiteralInteger;
    for info in Op::all().iter().filter(|info| info.operands.iter().all(|operand| is_simple(operand.kind))) {
        let mandatory = info.operands.iter().filter(|operand| operand.quantity == Quantity::One).count();
        let repeats = info.operands.last().is_some_and(|last| last.quantity == Quantity::Many);
        for length in 0..20 {
            let words = binary(&[(Op(info.opcode as u16), &vec![9; length])]);
            let mut stream = Stream::new(&words).unwrap();
            let found = stream
                .next_instruction()
                .ok()
                .flatten()
                .map(|inst| inst.tags.iter().map(|tag| (tag.kind, tag.role)).collect());
            let kinds = (0..length).map(|at| (info.operands[at.min(info.operands.len() - 1)].kind, Role::First));
            let expected =
                (length >= mandatory && (repeats || length <= info.operands.len())).then(|| kinds.collect::<Vec<_>>());
            assert_eq!(found, expected, "{} with {length} words", info.name);
        }
    }
}

#[test]
fn a_module_can_be_cloned_sent_and_shared() {
    let module = sample();
    let copy = module.clone();
    let [shared, sent] = std::thread::scope(|scope| {
        [scope.spawn(|| write_words(&module)), scope.spawn(move || write_words(&copy))].map(|run| run.join().unwrap())
    });
    assert_eq!(shared, sent);
}

#[test]
fn ids_and_enumerants_are_found_at_any_position() {
    let members: Vec<u32> = (100..140).collect();
    let image = [1, 2, 1, 0, 0, 0, 1, 0, 2];
    let entry = [[5, 3].as_slice(), &[0x6161_6161; 20], &[0, 7, 8]].concat();
    let structure = [[4].as_slice(), &members].concat();
    let module =
        read_words(&binary(&[(Op::EntryPoint, &entry), (Op::TypeImage, &image), (Op::TypeStruct, &structure)]))
            .unwrap();

    let ids: Vec<Vec<u32>> = module.instructions().map(|inst| inst.input_ids().map(|id| id.id().0).collect()).collect();
    assert_eq!(ids, [vec![3, 7, 8], vec![2], members]);
    let enumerants: Vec<Vec<usize>> =
        module.instructions().map(|inst| inst.enumerants().map(|operand| operand.position()).collect()).collect();
    assert_eq!(enumerants, [vec![0], vec![2, 7, 8], vec![]]);
    assert_eq!(module.id(Id(139)).uses().map(|used| used.position()).collect::<Vec<_>>(), [40]);
}

#[test]
fn a_long_string_is_whole_and_so_is_what_follows_it() {
    let text = "0123456789".repeat(1000);
    let mut words = vec![5, 3];
    spirea_ir::Text::encode(text.as_bytes(), &mut words);
    words.push(7);
    let original = binary(&[(Op::EntryPoint, &words), (Op::TypeVoid, &[1])]);
    let module = read_words(&original).unwrap();

    let entry = module.entry_points().next().unwrap();
    assert_eq!(entry.name(), text.as_str());
    assert_eq!(entry.0.operands().map(|operand| operand.words().len()).collect::<Vec<_>>(), [1, 1, 2501, 1]);
    assert_eq!(entry.interface().map(Id::from).collect::<Vec<_>>(), [Id(7)]);
    assert_eq!(module.id(Id(7)).users().collect::<Vec<_>>(), [entry.0]);
    assert_eq!(write_words(&module), original);
}

#[test]
fn every_enumerant_and_extended_instruction_is_found_by_its_number() {
    for &kind in OperandKind::ALL {
        for value in 0..8000 {
            let listed = kind.enumerants().binary_search_by_key(&value, |row| row.value).is_ok();
            assert_eq!(kind.enumerant(value).map(|row| row.value), listed.then_some(value), "{kind:?}");
        }
    }
    for &set in spirea_ir::spec::ExtSet::ALL {
        for number in (0..300).chain([u32::MAX]) {
            let listed = set.instructions().iter().any(|row| row.opcode == number);
            assert_eq!(set.instruction(number).map(|row| row.opcode), listed.then_some(number), "{set:?}");
        }
    }
}
