//! Edits keep a module's indexes, and its phis, right.

use pretty_assertions::assert_eq;
use spirea_ir::analysis::{Cfg, Dominators};
use spirea_ir::spec::{Decoration, Op, Section};
use spirea_ir::{At, Block, BlockRef, Fault, Id, IdRef, InstRef, Module};
use std::collections::BTreeSet;
use std::fmt::Write;

const TEXT: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
%file = OpString "a"
OpName %sum "sum"
OpDecorate %group RelaxedPrecision
%group = OpDecorationGroup
OpGroupDecorate %group %sum %product
OpMemberDecorate %record 1 Offset 4
%bool = OpTypeBool
%int = OpTypeInt 32 1
%unary = OpTypeFunction %int %int
%one = OpConstant %int 1
%two = OpConstant %int 2
%array = OpTypeArray %int %one
%record = OpTypeStruct %int %array
%main = OpFunction %int None %unary
%x = OpFunctionParameter %int
%entry = OpLabel
OpBranch %head
%head = OpLabel
%n = OpPhi %int %x %entry %next %join
OpLine %file 1 0
%more = OpSLessThan %bool %n %two
OpBranchConditional %more %body %exit
%body = OpLabel
%sum = OpIAdd %int %n %x
OpSwitch %x %join 1 %side 2 %side
%side = OpLabel
OpLine %file 2 0
%product = OpIMul %int %sum %sum
OpBranch %join
%join = OpLabel
%next = OpPhi %int %sum %body %product %side
OpBranch %head
%exit = OpLabel
OpReturnValue %n
OpFunctionEnd
"#;

fn module() -> Module {
    spirea_io::parse(TEXT.as_bytes(), &Default::default()).unwrap().module
}

fn named<'m>(module: &'m Module, name: &str) -> IdRef<'m> {
    module.instructions().filter_map(InstRef::result).find(|id| id.spelling() == Some(name)).unwrap()
}

fn block(module: &Module, name: &str) -> Block {
    named(module, name).as_block().unwrap().handle()
}

/// All that the indexes and the analyses say.
fn knowledge(module: &Module) -> String {
    let mut text = String::new();
    for inst in module.instructions() {
        let (block, function) = (inst.block().map(Id::from), inst.function().map(Id::from));
        write!(text, "{} {inst:?}: {} in {block:?} of {function:?}", inst.index(), inst.ty().id()).unwrap();
        if let Some(id) = inst.result() {
            let uses: BTreeSet<_> = id.uses().map(|at| (at.inst().index(), at.position())).collect();
            let notes: BTreeSet<_> = id.annotations().map(InstRef::index).collect();
            let facts = (id.def().map(InstRef::index), id.ty().id(), id.as_type().count(), id.decorations().count());
            write!(text, " {uses:?} {notes:?} {facts:?}").unwrap();
        }
        text.push('\n');
    }
    for section in [Section::Names, Section::Annotations, Section::Globals, Section::Functions] {
        writeln!(text, "{section:?} {:?}", module.section(section).map(InstRef::index).collect::<Vec<_>>()).unwrap();
    }
    for function in module.functions() {
        let cfg = Cfg::new(function);
        let tree = Dominators::new(&cfg);
        for (node, block) in cfg.graph().node_indices().zip(function.blocks()) {
            write!(text, "beside {:?} ", [block.previous(), block.next()].map(|it| it.map(Id::from))).unwrap();
            let before: BTreeSet<_> = block.predecessors().map(Id::from).collect();
            writeln!(
                text,
                "{} to {} after {before:?} under {:?}",
                block.id().id(),
                block.last().index(),
                tree.parent(node)
            )
            .unwrap();
        }
    }
    text
}

fn assert_phis_match_predecessors(module: &Module) {
    for block in module.functions().flat_map(|function| function.blocks()) {
        let predecessors: BTreeSet<Id> = block.predecessors().map(Id::from).collect();
        for phi in block.phis() {
            let mut parents: Vec<Id> = phi.variables().map(|(_, parent)| parent.id()).collect();
            parents.sort_unstable();
            assert_eq!(parents, Vec::from_iter(predecessors.iter().copied()), "{module:?}");
        }
    }
}

/// Tries one edit. One that is refused must leave the module consistent too.
fn edit(module: &mut Module, random: &mut fastrand::Rng) -> Option<Result<(), Fault>> {
    let function = random.choice(module.functions().collect::<Vec<_>>())?;
    let blocks: Vec<Block> = function.blocks().map(BlockRef::handle).collect();
    let (block, other, function) = (*random.choice(&blocks)?, *random.choice(&blocks[1..])?, function.handle());
    let is_arithmetic = |inst: &InstRef<'_>| matches!(inst.opcode(), Op::IAdd | Op::IMul);
    let arithmetic = random.choice(module.function(function).instructions().filter(is_arithmetic).collect::<Vec<_>>());
    let (int, one, two) = (named(module, "int").id(), named(module, "one").id(), named(module, "two").id());
    let (arithmetic, value) = (arithmetic.map(InstRef::handle), arithmetic.map_or(one, InstRef::id));
    Some(match random.u8(..16) {
        0 | 1 => module.insert_value(At::BeforeExit(block), Op::IAdd, int, &[value.0, one.0]).map(drop),
        2 => module.set_operand(arithmetic?, 2, two.0),
        3 => module.replace_inputs(arithmetic?, Op::IMul, &[two.0, two.0]),
        4 => module.move_inst(arithmetic?, At::BeforeExit(block)),
        5 => {
            let inst = arithmetic?;
            module.replace_all_uses(value, two).map(|()| module.remove(inst))
        }
        6 => module.split_block(arithmetic.unwrap_or(module.block(block).last().handle())).map(drop),
        7 => module.merge_blocks(block),
        8 => {
            let old = random.choice(module.block(block).successors().collect::<Vec<_>>())?.handle();
            module.redirect_edge(block, old, other, |_, _| Ok(one))
        }
        9 if module.block(other).predecessors().next().is_none() => module.delete_blocks(&[other]),
        10 => module.move_block(other, Some(block)),
        11 if module.functions().count() < 3 => module.clone_function(function).map(drop),
        11 => {
            module.remove_function(function);
            Ok(())
        }
        12 => arithmetic
            .map(|_| module.insert(At::Global, Op::Decorate, &[value.0, Decoration::NoContraction.0]))?
            .map(drop),
        13 => module.intern_scalar(int, random.u64(..8)).map(drop),
        14 => module.set_operand(named(module, "one").def()?.handle(), 2, random.u32(1..9)),
        _ => module.compact_ids().map(drop),
    })
}

#[test]
fn after_random_edits_a_module_equals_its_copy_read_back() {
    let mut applied = 0;
    for seed in 0..60 {
        let (mut module, mut random) = (module(), fastrand::Rng::with_seed(seed));
        for step in 0..40 {
            applied += usize::from(edit(&mut module, &mut random) == Some(Ok(())));
            let copy = spirea_io::read_words(&spirea_io::write_words(&module)).unwrap();
            assert_eq!(knowledge(&module), knowledge(&copy), "seed {seed}, step {step}");
            assert_phis_match_predecessors(&module);
        }
        assert_eq!(spirea_io::write_words(&module), spirea_io::into_words(module), "seed {seed}");
    }
    assert!(applied > 1500, "only {applied} edits were applied");
}

#[test]
fn removing_a_definition_takes_its_name_and_its_place_in_a_group() {
    let mut module = module();
    module.remove(named(&module, "sum").def().unwrap().handle());
    assert_eq!(module.section(Section::Names).count(), 0);
    let group = module.instructions().find(|inst| inst.opcode() == Op::GroupDecorate).unwrap();
    assert_eq!(group.input_ids().collect::<Vec<_>>(), [named(&module, "group"), named(&module, "product")]);
}

#[test]
fn a_clone_has_its_own_ids_and_the_same_decorations() {
    let mut module = module();
    let original = module.functions().next().unwrap().handle();
    let copy = module.clone_function(original).unwrap();
    let outline = |function| {
        let relaxed = |id: IdRef<'_>| id.has_decoration(Decoration::RelaxedPrecision);
        module
            .function(function)
            .instructions()
            .map(|inst| (inst.opcode(), inst.result().map(relaxed)))
            .collect::<Vec<_>>()
    };
    assert_eq!(outline(copy), outline(original));
    let used = module.function(copy).instructions().flat_map(InstRef::used_ids);
    assert!(used.filter_map(|id| id.def().unwrap().function()).all(|home| home.handle() == copy));
}

#[test]
fn a_cursor_visits_only_what_was_there() {
    let mut module = module();
    let (int, one, side) = (named(&module, "int").id(), named(&module, "one").id(), block(&module, "side"));
    let (mut cursor, mut seen) = (module.block_cursor(side), Vec::new());
    while let Some(opcode) = cursor.advance().map(InstRef::opcode) {
        seen.push(opcode);
        if opcode == Op::IMul {
            let negated = cursor.insert_value(Op::SNegate, int, &[one.0]).unwrap();
            cursor.insert_after(Op::Nop, &[]).unwrap();
            cursor.replace_with(negated).unwrap();
        }
    }
    assert_eq!(seen, [Op::Label, Op::Line, Op::IMul, Op::Branch]);
    let now: Vec<Op> = module.block(side).instructions().map(InstRef::opcode).collect();
    assert_eq!(now, [Op::Label, Op::Line, Op::SNegate, Op::Nop, Op::Branch]);
    assert_eq!(named(&module, "next").def().unwrap().input_ids().nth(2).unwrap().opcode(), Op::SNegate);
}

#[test]
fn a_graph_goes_stale_with_its_control_flow() {
    let mut module = module();
    let cfg = Cfg::new(module.functions().next().unwrap());
    module.remove(named(&module, "product").def().unwrap().handle());
    assert!(cfg.is_current(&module));
    let mut renumbered = module.clone();
    assert!(renumbered.compact_ids().unwrap() && !cfg.is_current(&renumbered));
    module.split_block(module.block(block(&module, "exit")).last().handle()).unwrap();
    assert!(!cfg.is_current(&module));
}

#[test]
fn words_that_may_hide_ids_forbid_renumbering_and_removal() {
    let mut words = spirea_io::write_words(&module());
    words.extend([2 << 16 | 0xFFF0, 1]);
    let mut module = spirea_io::read_words(&words).unwrap();
    let (function, fault) = (module.functions().next().unwrap(), Fault::UnknownOpcode(Op(0xFFF0)));
    let (entry, function) = (function.entry().unwrap().handle(), function.handle());
    assert_eq!(module.compact_ids(), Err(fault));
    assert_eq!(module.clone_function(function), Err(fault));
    assert_eq!(module.delete_blocks(&[entry]), Err(fault));
    assert_eq!(spirea_io::write_words(&module), words);
}

#[test]
fn appending_checks_what_inserting_does() {
    let mut module = Module::new(spirea_ir::spec::Version::V1_0);
    let int = module.intern_type(Op::TypeInt, &[32, 0]).unwrap();
    let signature = module.intern_type(Op::TypeFunction, &[int.0]).unwrap();
    let [id, label] = [module.fresh_id(), module.fresh_id()];
    let function = module.add_function(id, signature, Default::default(), None).unwrap();
    let block = module.add_block(function, label, None).unwrap();

    let (_, value) = module.append(block, Op::Undef, Some(int), &[]).unwrap();
    assert_eq!(module.append(block, Op::IAdd, Some(int), &[value.0]), Err(Fault::MissingOperand("Operand 2")));
    assert_eq!(module.append(block, Op::Undef, None, &[int.0, value.0]), Err(Fault::Redefinition(value)));
    assert_eq!(module.append(block, Op::Label, None, &[99]), Err(Fault::Misplaced(Op::Label)));
    let revision = module.function(function).revision();
    let (exit, _) = module.append(block, Op::ReturnValue, None, &[value.0]).unwrap();

    assert_eq!(module.block(block).terminator().map(|inst| inst.handle()), Some(exit));
    assert_ne!(module.function(function).revision(), revision);
    assert_eq!(knowledge(&module), knowledge(&spirea_io::read_words(&spirea_io::write_words(&module)).unwrap()));
}

#[test]
fn interning_follows_edits() {
    let mut module = Module::new(spirea_ir::spec::Version::V1_0);
    let int = module.intern_type(Op::TypeInt, &[32, 0]).unwrap();
    let record = |module: &mut Module| module.intern_type(Op::TypeStruct, &[int.0]).unwrap();
    let decorated = record(&mut module);
    module.insert(At::Global, Op::MemberDecorate, &[decorated.0, 0, Decoration::Offset.0, 0]).unwrap();
    let plain = record(&mut module);
    assert_ne!(plain, decorated);
    assert_eq!(record(&mut module), plain);

    let one = module.intern_constant(Op::Constant, int, &[1]).unwrap();
    module.replace_inputs(module.id(one).def().unwrap().handle(), Op::Constant, &[2]).unwrap();
    assert_eq!(module.intern_constant(Op::Constant, int, &[2]), Ok(one));
    assert_ne!(module.intern_constant(Op::Constant, int, &[1]), Ok(one));

    let string = module.fresh_id();
    module.insert(At::Global, Op::String, &[string.0, 0x61]).unwrap();
    assert_eq!(module.intern_type(Op::String, &[0x61]), Ok(string));
}
