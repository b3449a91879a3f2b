//! Runs the few instructions that the random programs have, before and after they are optimized.

use spirea_ir::spec::Op;
use spirea_ir::{FunctionRef, Id, IdRef, Module, view};
use std::collections::HashMap;

/// Stands for an undefined value, which no result may depend on.
const UNDEFINED: u32 = 0xDEAD;

#[derive(PartialEq, Debug)]
pub struct Outcome {
    /// Nothing if the invocation was killed.
    returned: Option<u32>,
    outputs: Vec<u32>,
}

/// What the first function does, unless it runs through more than `blocks` or reaches `OpUnreachable`.
pub fn run(module: &Module, argument: u32, mut blocks: u32) -> Option<Outcome> {
    let mut outputs = Vec::new();
    let returned = call(module.functions().next()?, argument, &mut outputs, &mut blocks)?;
    Some(Outcome { returned, outputs })
}

/// A variable's id stands for what it holds.
fn value(values: &HashMap<Id, u32>, id: IdRef<'_>) -> u32 {
    id.const_u32().or(id.const_bool().map(u32::from)).or(values.get(&id.id()).copied()).unwrap_or(UNDEFINED)
}

fn call(function: FunctionRef<'_>, argument: u32, outputs: &mut Vec<u32>, blocks: &mut u32) -> Option<Option<u32>> {
    let mut values = HashMap::from([(function.parameters().next()?.id(), argument)]);
    let (mut block, mut previous) = (function.entry()?, Id(0));
    loop {
        *blocks = blocks.checked_sub(1)?;
        let chosen = |phi: view::Phi<'_>| {
            phi.variables()
                .find(|(_, parent)| parent.id() == previous)
                .map(|(input, _)| (phi.id(), value(&values, input)))
        };
        let entered: Vec<(Id, u32)> = block.phis().filter_map(chosen).collect();
        values.extend(entered);
        previous = block.id().id();
        for inst in block.instructions() {
            let mut inputs = inst.input_ids().map(|id| value(&values, id));
            let [a, b, c] = [(); 3].map(|()| inputs.next().unwrap_or(UNDEFINED));
            let result = match inst.opcode() {
                Op::Label | Op::Phi | Op::LoopMerge | Op::SelectionMerge => continue,
                Op::Variable | Op::Load => a,
                Op::IAdd => a.wrapping_add(b),
                Op::ULessThan => (a < b).into(),
                Op::Select => [c, b][a as usize & 1],
                Op::Store => {
                    let pointer = view::Store(inst).pointer();
                    if pointer.def()?.is_global() {
                        outputs.push(b)
                    } else {
                        _ = values.insert(pointer.id(), b)
                    }
                    continue;
                }
                Op::FunctionCall => match call(view::FunctionCall(inst).function().as_function()?, b, outputs, blocks)?
                {
                    Some(returned) => returned,
                    None => return Some(None),
                },
                Op::ReturnValue => return Some(Some(a)),
                Op::Kill => return Some(None),
                Op::Unreachable => return None,
                Op::Branch | Op::BranchConditional => {
                    block = block.successors().nth(usize::from(inst.opcode() != Op::Branch && a == 0))?;
                    break;
                }
                Op::Switch => {
                    let switch = view::Switch(inst);
                    let case = switch.target().find(|&(case, _)| case == u64::from(a));
                    block = case.map_or(switch.default(), |(_, target)| target).as_block()?;
                    break;
                }
                opcode => panic!("{opcode} cannot be run"),
            };
            values.insert(inst.id(), result);
        }
    }
}
