//! Variables in any control flow hold what they would in Rust, and cost little.

use crate::vulkan;
use pretty_assertions::assert_eq;
use spirea::ir::{Id, Module};
use spirea::prelude::*;
use spirea::view;
use std::collections::HashMap;

const VARIABLES: usize = 4;

/// What a block does with variables.
enum Step {
    Set(usize, Id),
    Copy {
        to: usize,
        from: usize,
    },
    /// The result of an `OpCopyObject` of the variable.
    Read(usize, Id),
}

/// Any graph, with cycles of several entries and unreachable blocks. Each block comes with its steps.
fn random_function(random: &mut fastrand::Rng) -> (Module, Id, HashMap<Id, Vec<Step>>) {
    let b = vulkan();
    let f = b.function("f", b.type_void(), &[]);
    let entry = f.current_block().unwrap();
    let labels: Vec<Label> = (0..random.usize(1..12)).map(|_| f.new_label()).collect();
    let (mut variables, mut blocks) = (Vec::new(), HashMap::new());
    for label in [entry].into_iter().chain(labels.iter().copied()) {
        f.start_block(label);
        let mut steps = Vec::new();
        for _ in 0..random.usize(..4) + usize::from(label == entry) {
            let (to, constant) = (random.usize(..VARIABLES).min(variables.len()), f.constant(random.u32(..3)));
            let from = random.usize(..variables.len().max(1));
            steps.push(match (variables.get(to), random.u8(..4)) {
                (None, _) => {
                    variables.push(f.var(constant));
                    Step::Set(to, constant.id())
                }
                (Some(&variable), 0) => {
                    f.set(variable, constant);
                    Step::Set(to, constant.id())
                }
                (Some(&variable), 1) => {
                    f.set(variable, f.get(variables[from]));
                    Step::Copy { to, from }
                }
                (Some(&variable), _) => Step::Read(to, f.copy_object(f.get(variable)).id()),
            });
        }
        let [one, other] = [(); 2].map(|()| labels[random.usize(..labels.len())]);
        match random.u8(..8) {
            0 => f.return_(),
            1..4 => f.branch(one),
            _ => f.branch_conditional(true, one, other, ()),
        }
        blocks.insert(label.id(), steps);
    }
    (b.finish_unvalidated().unwrap().module, entry.id(), blocks)
}

#[test]
fn along_any_path_a_read_gives_the_last_value_that_was_set() {
    let mut compared = 0;
    for seed in 0..1500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (module, entry, blocks) = random_function(&mut random);
        let (mut block, mut held, mut phis) = (module.id(entry).as_block().unwrap(), [None; VARIABLES], HashMap::new());
        let value = |phis: &HashMap<Id, Id>, id: Id| phis.get(&id).copied().unwrap_or(id);
        for _ in 0..30 {
            for step in &blocks[&block.id().id()] {
                match *step {
                    Step::Set(variable, constant) => held[variable] = Some(constant),
                    Step::Copy { to, from } => held[to] = held[from],
                    Step::Read(variable, copy) => {
                        let Some(expected) = held[variable] else { continue };
                        let read = module.id(copy).cast::<view::CopyObject>().unwrap().operand().id();
                        assert_eq!(value(&phis, read), expected, "seed {seed}: {module:?}");
                        compared += 1;
                    }
                }
            }
            let Some(next) = random.choice(Vec::from_iter(block.targets())).and_then(|next| next.as_block()) else {
                break;
            };
            let taken = next.instructions().filter_map(|inst| inst.cast::<view::Phi>()).map(|phi| {
                let (input, _) = phi.variables().find(|&(_, from)| from == block.id()).unwrap();
                (phi.id(), value(&phis, input.id()))
            });
            let taken: Vec<_> = taken.collect();
            phis.extend(taken);
            block = next;
        }
    }
    assert!(compared > 5000, "only {compared} reads were compared");
}

#[test]
fn the_blocks_between_an_assignment_and_a_read_take_no_ids() {
    const COUNT: u32 = 2000;
    let b = vulkan();
    let f = b.function("f", b.type_void(), &[]);
    let variables: Vec<Var> = (0..COUNT).map(|number| f.var(number)).collect();
    (0..COUNT).for_each(|_| f.if_then(true, || ()));
    variables.into_iter().for_each(|variable| _ = f.copy_object(f.get(variable)));
    crate::compute(&b);
    let bound = b.finish().unwrap().header().bound;
    assert!(bound < 6 * COUNT, "the bound is {bound}");
}

#[test]
fn a_pointer_stays_a_pointer_in_code_that_nothing_reaches() {
    let b = vulkan();
    let f = crate::compute(&b);
    let before = f.var(f.local(b.scalar::<u32>()));
    f.if_else(true, || f.return_(), || f.return_());
    let after = f.var(f.local(b.scalar::<u32>()));
    f.if_then(true, || f.store(f.get(before), f.load(f.get(after))));
    let module = b.finish().unwrap();
    assert_eq!(module.instructions().filter(|inst| inst.opcode() == Op::Undef).count(), 0);
}

#[test]
fn a_decoration_on_a_read_or_a_forward_value_reaches_the_value() {
    let b = vulkan();
    let f = crate::compute(&b);
    let (sum, product, later) = (f.i_add(1, 2), f.i_mul(1, 2), f.forward(b.scalar::<i32>()));
    let (index, fixed) = (f.var(sum), f.var(7));
    f.resolve(later, product);
    b.decorate(later, Decoration::NonUniform);
    for variable in [index, index, fixed] {
        f.if_then(true, || b.decorate(f.get(variable), Decoration::NonUniform));
    }
    let module = b.finish().unwrap();
    let decorated = module.instructions().filter_map(|inst| Some(inst.cast::<view::Decorate>()?.target().id()));
    assert_eq!(decorated.collect::<Vec<_>>(), [product.id(), sum.id()]);
}
