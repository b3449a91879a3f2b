//! Pointer provenance and aliasing.

use pretty_assertions::assert_eq;
use spirea_io::{AssembleOptions, parse};
use spirea_ir::analysis::alias::{Alias, alias};
use spirea_ir::analysis::provenance::{
    Found, Reach, RootKind, Step, Tracer, access_path, is_logical, is_root, origins,
};
use spirea_ir::{IdRef, Module};
use std::collections::BTreeSet;

const DECLARATIONS: &str = "
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %bool = OpTypeBool
    %u32 = OpTypeInt 32 0
    %i32 = OpTypeInt 32 1
    %flag = OpUndef %bool
    %i = OpUndef %u32
    %j = OpUndef %u32
    %zero = OpConstant %u32 0
    %one = OpConstant %u32 1
    %signed_one = OpConstant %i32 1
    %two = OpConstant %u32 2
    %Pair = OpTypeStruct %u32 %u32
    %Pairs = OpTypeArray %Pair %two
    %Data = OpTypeStruct %u32 %Pairs
    %Datas = OpTypeArray %Data %two
    %to_data = OpTypePointer StorageBuffer %Data
    %to_datas = OpTypePointer StorageBuffer %Datas
    %to_pair = OpTypePointer StorageBuffer %Pair
    %to_word = OpTypePointer StorageBuffer %u32
    %to_bytes = OpTypeUntypedPointerKHR StorageBuffer
    %to_far = OpTypePointer PhysicalStorageBuffer %Pairs
    %to_far_pair = OpTypePointer PhysicalStorageBuffer %Pair
    %to_far_word = OpTypePointer PhysicalStorageBuffer %u32
    %to_local = OpTypePointer Function %u32
    %to_private = OpTypePointer Private %u32
    %to_shared = OpTypePointer Workgroup %u32
    %to_shared_data = OpTypePointer Workgroup %Data
    %to_holder = OpTypePointer Private %to_word
    %null = OpConstantNull %to_word
    %first = OpVariable %to_data StorageBuffer
    %second = OpVariable %to_data StorageBuffer
    %restricted = OpVariable %to_data StorageBuffer
    %bindings = OpVariable %to_datas StorageBuffer
    %private = OpVariable %to_private Private
    %shared = OpVariable %to_shared Workgroup
    %other_shared = OpVariable %to_shared Workgroup
    %shared_block = OpVariable %to_shared_data Workgroup
    %other_shared_block = OpVariable %to_shared_data Workgroup
    %holder = OpVariable %to_holder Private
    %getter = OpTypeFunction %to_word %to_word
    %taker = OpTypeFunction %void %to_local %to_local %to_local
";

/// A module whose `%main` has `body`, and which has `functions` after that.
fn module(body: &str, functions: &str) -> Module {
    let text = format!(
        "OpMemoryModel PhysicalStorageBuffer64 GLSL450
         OpDecorate %Data Block
         OpDecorate %restricted Restrict
         OpDecorate %only Restrict
         {DECLARATIONS}
         %main = OpFunction %void None %action
         %entry = OpLabel
         {body}
         OpReturn
         OpFunctionEnd
         {functions}
         %take = OpFunction %void None %taker
         %left = OpFunctionParameter %to_local
         %right = OpFunctionParameter %to_local
         %only = OpFunctionParameter %to_local
         %take_entry = OpLabel
         %own = OpVariable %to_local Function
         %other_own = OpVariable %to_local Function
         OpReturn
         OpFunctionEnd"
    );
    parse(text.as_bytes(), &AssembleOptions::default()).unwrap().module
}

fn named<'m>(module: &'m Module, name: &str) -> IdRef<'m> {
    module.instructions().filter_map(|inst| inst.result()).find(|id| id.spelling() == Some(name)).unwrap()
}

fn names<'m>(ids: impl Iterator<Item = IdRef<'m>>) -> BTreeSet<&'m str> {
    ids.filter_map(IdRef::spelling).collect()
}

#[test]
fn a_path_goes_through_chains_copies_and_casts() {
    let module = module(
        "%pair = OpAccessChain %to_pair %first %one %i
         %copy = OpCopyObject %to_pair %pair
         %next = OpPtrAccessChain %to_word %copy %j %zero
         %bytes = OpUntypedAccessChainKHR %to_bytes %Pair %next %one
         %far = OpConvertUToPtr %to_far %i
         %cast = OpBitcast %to_far_word %far",
        "",
    );
    let id = |name| named(&module, name);
    let path = access_path(id("bytes"));
    assert_eq!(path.base, id("first"));
    let (i, j, read_as_pair) =
        (Step::Index(id("i").id()), Step::Offset(id("j").id()), Step::Reinterpret(id("bytes").id()));
    assert_eq!(path.steps, [Step::Member(1), i, j, Step::Member(0), read_as_pair, Step::Member(1)]);

    let [origin] = &origins(id("cast")).collect::<Vec<_>>()[..] else { panic!("a cast has one origin") };
    assert_eq!((origin.root, origin.kind), (id("far"), RootKind::Integer));
    assert_eq!(origin.steps, Some(vec![Step::Reinterpret(id("cast").id())]));
    assert!(is_logical(id("first").ty()) && !is_logical(id("far").ty()));
}

#[test]
fn a_root_has_steps_only_if_all_ways_from_it_agree() {
    let module = module(
        "%a = OpAccessChain %to_word %first %zero
         %again = OpAccessChain %to_word %first %zero
         %start = OpAccessChain %to_word %second %zero
         %same = OpSelect %to_word %flag %a %again
         %loaded = OpLoad %to_word %holder
         OpBranch %loop
         %loop = OpLabel
         %cursor = OpPhi %to_word %start %entry %advanced %loop
         %advanced = OpPtrAccessChain %to_word %cursor %one
         OpBranchConditional %flag %loop %end
         %end = OpLabel
         %either = OpSelect %to_word %flag %same %cursor
         %unknown = OpSelect %to_word %flag %null %loaded
         %any = OpSelect %to_word %flag %either %unknown",
        "",
    );
    let found: Vec<_> =
        origins(named(&module, "any")).map(|it| (it.root.spelling().unwrap(), it.kind, it.steps)).collect();
    let expected = [
        ("first", RootKind::Variable, Some(vec![Step::Member(0)])),
        ("second", RootKind::Variable, None),
        ("null", RootKind::Null, Some(vec![])),
        ("loaded", RootKind::Loaded, Some(vec![])),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_tracer_looks_as_far_as_its_reach() {
    let module = module(
        "%copy = OpCopyObject %to_data %first
         %word = OpAccessChain %to_word %copy %zero
         OpStore %holder %word
         %loaded = OpLoad %to_word %holder
         %result = OpFunctionCall %to_word %identity %loaded",
        "%identity = OpFunction %to_word None %getter
         %parameter = OpFunctionParameter %to_word
         %body = OpLabel
         OpReturnValue %parameter
         OpFunctionEnd",
    );
    let variable = Found::One(named(&module, "first"));
    let find = |reach, name| Tracer::new(reach, |pointer| pointer.opcode().is_variable()).find(named(&module, name));
    assert_eq!([find(Reach::SameAddress, "copy"), find(Reach::SameAddress, "word")], [variable, Found::Nothing]);
    assert_eq!([find(Reach::Roots, "word"), find(Reach::Roots, "result")], [variable, Found::Nothing]);
    assert_eq!(find(Reach::Module, "result"), variable);
}

#[test]
fn a_tracer_agrees_with_origins_on_graphs_with_cycles() {
    const SIZE: usize = 12;
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..100 {
        let mut body = String::new();
        for number in 0..SIZE {
            let (a, b) = (random.usize(..SIZE), random.usize(..SIZE));
            let definition = match random.u8(..5) {
                0 => "OpLoad %to_word %holder".to_owned(),
                1 => format!("OpPhi %to_word %p{a} %entry %p{b} %entry"),
                2 => format!("OpPtrAccessChain %to_word %p{a} %one"),
                _ => format!("OpCopyObject %to_word %p{a}"),
            };
            body += &format!("%p{number} = {definition}\n");
        }
        let module = module(&body, "");
        let mut tracer = Tracer::new(Reach::Roots, is_root);
        for number in 0..SIZE {
            let pointer = named(&module, &format!("p{number}"));
            let (all, found) = (names(origins(pointer).map(|it| it.root)), names(tracer.find(pointer).iter()));
            assert!(found.is_subset(&all) && found.len() == all.len().min(2), "{found:?} of {all:?} in\n{body}");
        }
    }
}

#[test]
fn long_chains_need_no_deep_stack() {
    const LENGTH: usize = 10_000;
    let links = (0..LENGTH).map(|number| format!("%p{} = OpPtrAccessChain %to_word %p{number} %i\n", number + 1));
    let module = module(&format!("%p0 = OpAccessChain %to_word %first %zero\n{}", links.collect::<String>()), "");
    let last = named(&module, &format!("p{LENGTH}"));
    assert_eq!(origins(last).next().unwrap().steps.as_ref().map(Vec::len), Some(LENGTH + 1));

    let (mut tracer, root) = (Tracer::new(Reach::Roots, is_root), Found::One(named(&module, "first")));
    let chains = module.instructions().filter(|inst| inst.opcode() == last.opcode()).filter_map(|inst| inst.result());
    assert_eq!(chains.filter(|&pointer| tracer.find(pointer) == root).count(), LENGTH);
}

#[test]
fn aliasing() {
    let module = module(
        "%head = OpAccessChain %to_word %first %zero
         %pair0 = OpAccessChain %to_pair %first %one %zero
         %pair1 = OpAccessChain %to_pair %first %one %one
         %pair1_again = OpAccessChain %to_pair %first %one %signed_one
         %pair_i = OpAccessChain %to_pair %first %one %i
         %x_i = OpAccessChain %to_word %pair_i %zero
         %x_i_again = OpAccessChain %to_word %first %one %i %zero
         %x_j = OpAccessChain %to_word %first %one %j %zero
         %y_j = OpAccessChain %to_word %first %one %j %one
         %past_head = OpPtrAccessChain %to_word %head %one
         %reread = OpUntypedAccessChainKHR %to_bytes %Pair %first %one
         %second_x = OpAccessChain %to_word %second %one %i %zero
         %restricted_head = OpAccessChain %to_word %restricted %zero
         %binding0 = OpAccessChain %to_word %bindings %zero %zero
         %binding1 = OpAccessChain %to_word %bindings %one %one %zero %zero
         %either = OpSelect %to_word %flag %head %restricted_head
         %optional = OpSelect %to_word %flag %restricted_head %null
         %loaded = OpLoad %to_word %holder
         %far = OpConvertUToPtr %to_far %i
         %far_x0 = OpAccessChain %to_far_word %far %zero %zero
         %far_x1 = OpAccessChain %to_far_word %far %one %zero
         %far_next = OpPtrAccessChain %to_far_pair %far %one %zero",
        "",
    );
    let must = ["head head", "pair1 pair1_again", "x_i x_i_again"];
    let may = [
        "first head",
        "pair_i x_i",
        "pair0 pair_i",
        "x_i x_j",
        "past_head x_i",
        "reread head",
        "head second_x",
        "binding0 binding1",
        "either restricted_head",
        "loaded restricted_head",
        "far_x0 head",
        "far_next far_x1",
        "shared_block other_shared_block",
        "left right",
    ];
    let cannot = [
        "head pair0",
        "pair0 pair1",
        "x_i y_j",
        "head restricted_head",
        "optional head",
        "null head",
        "far_x0 far_x1",
        "private shared",
        "private far_x0",
        "shared other_shared",
        "own other_own",
        "own left",
        "only left",
    ];
    for (pairs, expected) in [(&must[..], Alias::Must), (&may, Alias::May), (&cannot, Alias::Cannot)] {
        for pair in pairs {
            let (a, b) = pair.split_once(' ').map(|(a, b)| (named(&module, a), named(&module, b))).unwrap();
            assert_eq!([alias(a, b), alias(b, a)], [expected; 2], "{pair}");
        }
    }
}
