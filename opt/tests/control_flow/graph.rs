//! Two functions of random blocks. The first calls the second.

use fastrand::Rng;
use std::fmt::{self, Formatter};

const VARIABLES: usize = 3;
const MOST_BLOCKS: usize = 14;

/// Each block starts by loading a variable, and others name that value by the block's label.
#[derive(Clone, Copy)]
enum Statement {
    Increment { variable: usize },
    SetConstant { variable: usize, constant: usize },
    SetValue { variable: usize, block: usize },
    Output { block: usize },
    Call { variable: usize, is_constant: bool },
}

#[derive(Clone, Copy)]
enum Merge {
    Selection(usize),
    Loop { exit: usize, next: usize, unrolls: bool },
}

#[derive(Clone, Copy)]
enum Exit {
    Branch,
    Conditional,
    EmptySwitch,
    Switch,
    Return,
    Unreachable,
    Kill,
}

#[derive(Clone)]
struct Block {
    label: usize,
    body: Vec<Statement>,
    merge: Option<Merge>,
    exit: Exit,
    /// 0 and 1 are constants. Above that, the block's value decides.
    condition: u8,
    targets: [usize; 3],
}

impl Block {
    fn new(label: usize, target: usize) -> Self {
        Self { label, body: Vec::new(), merge: None, exit: Exit::Branch, condition: 2, targets: [target; 3] }
    }

    fn labels(&mut self) -> impl Iterator<Item = &mut usize> {
        let declared = match &mut self.merge {
            Some(Merge::Selection(exit)) => vec![exit],
            Some(Merge::Loop { exit, next, .. }) => vec![exit, next],
            None => Vec::new(),
        };
        self.targets.iter_mut().chain(declared)
    }
}

#[derive(Clone)]
pub struct Program {
    functions: [Vec<Block>; 2],
    labels: usize,
    is_kernel: bool,
}

impl Program {
    pub fn new(is_kernel: bool) -> Self {
        let body = vec![Statement::Call { variable: 0, is_constant: false }];
        let function = |label| vec![Block { body: body.clone(), exit: Exit::Return, ..Block::new(label, label) }];
        Self { functions: [0, 1].map(function), labels: 2, is_kernel }
    }

    /// Makes one change, which may leave the program invalid.
    pub fn mutate(&mut self, rng: &mut Rng) {
        let blocks = &mut self.functions[rng.usize(..2)];
        let [at, other, third] = [(); 3].map(|()| rng.usize(..blocks.len()));
        let (label, next, variable) = (blocks[other].label, blocks[third].label, rng.usize(..VARIABLES));
        let has_room = blocks.len() < MOST_BLOCKS;
        let block = &mut blocks[at];
        match rng.u8(..14) {
            0..3 if has_room => {
                let added = construct(block, self.labels, rng);
                self.labels += added.len();
                blocks.splice(at + 1..at + 1, added);
            }
            3..6 => block.targets[rng.usize(..3)] = label,
            6 => {
                use Exit::*;
                block.exit = [Branch, Conditional, EmptySwitch, Switch, Return, Unreachable, Kill][rng.usize(..7)];
            }
            7 => {
                (block.exit, block.targets[1], block.condition) = (Exit::Conditional, label, rng.u8(..5));
                rng.shuffle(&mut block.targets[..2]);
            }
            8 => block.condition = rng.u8(..5),
            9 => block.body.push(match rng.u8(..8) {
                0 | 1 => Statement::Increment { variable },
                2 => Statement::SetConstant { variable, constant: rng.usize(..4) },
                3 => Statement::SetValue { variable, block: label },
                4 | 5 => Statement::Output { block: if rng.bool() { label } else { block.label } },
                _ => Statement::Call { variable, is_constant: rng.bool() },
            }),
            10 => _ = block.body.pop(),
            11 => {
                let repeated = Merge::Loop { exit: label, next, unrolls: rng.bool() };
                block.merge = [None, Some(Merge::Selection(label)), Some(repeated)][rng.usize(..3)];
            }
            12 if at > 0 && other > 0 => {
                let moved = blocks.remove(at);
                blocks.insert(other, moved);
            }
            _ if at > 0 => {
                let gone = blocks.remove(at);
                let named = blocks.iter_mut().flat_map(Block::labels).filter(|label| **label == gone.label);
                named.for_each(|label| *label = gone.targets[0]);
            }
            _ => {}
        }
    }
}

/// Makes a block go on to a new selection, switch, loop or run of blocks, the last of which ends as it did.
fn construct(block: &mut Block, first: usize, rng: &mut Rng) -> [Block; 4] {
    let [head, body, next, exit] = [0, 1, 2, 3].map(|offset| first + offset);
    let last = Block { label: exit, body: Vec::new(), ..block.clone() };
    (block.merge, block.exit, block.targets) = (None, Exit::Branch, [head; 3]);
    let [mut header, mut one, mut two] = [head, body, next].map(|label| Block::new(label, exit));
    (header.condition, header.targets) = (rng.u8(..6), [body, next, next]);
    match rng.u8(..5) {
        0 => (header.merge, header.exit) = (Some(Merge::Selection(exit)), Exit::Conditional),
        1 => {
            header.merge = Some(Merge::Selection(exit));
            header.exit = if rng.bool() { Exit::Switch } else { Exit::EmptySwitch };
            header.targets = [if rng.bool() { exit } else { body }, body, next];
        }
        2 => one.targets = [next; 3],
        _ => {
            header.merge = Some(Merge::Loop { exit, next, unrolls: rng.bool() });
            (header.targets, one.targets, two.targets) = ([body, exit, exit], [next; 3], [head, exit, exit]);
            [header.exit, two.exit] = [(); 2].map(|()| if rng.bool() { Exit::Conditional } else { Exit::Branch });
            (two.condition, two.body) = (rng.u8(..4), vec![Statement::Increment { variable: head % VARIABLES }]);
        }
    }
    [header, one, two, last]
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (start, class) = match self.is_kernel {
            true => ("OpCapability Kernel OpCapability Addresses OpMemoryModel Physical32 OpenCL", "CrossWorkgroup"),
            false => ("OpCapability Shader OpMemoryModel Logical GLSL450", "Output"),
        };
        writeln!(
            f,
            r#"OpCapability Linkage {start} OpDecorate %f0 LinkageAttributes "main" Export
            %int = OpTypeInt 32 0 %bool = OpTypeBool %unary = OpTypeFunction %int %int
            %local = OpTypePointer Function %int %global = OpTypePointer {class} %int %out = OpVariable %global {class}
            %k0 = OpConstantTrue %bool %k1 = OpConstantFalse %bool
            %c0 = OpConstant %int 0 %c1 = OpConstant %int 1 %c2 = OpConstant %int 2 %c3 = OpConstant %int 3"#
        )?;
        for (n, blocks) in self.functions.iter().enumerate() {
            writeln!(f, "%f{n} = OpFunction %int None %unary %a{n} = OpFunctionParameter %int %start{n} = OpLabel")?;
            (0..VARIABLES).try_for_each(|at| writeln!(f, "%v{n}_{at} = OpVariable %local Function %c0"))?;
            writeln!(f, "OpStore %v{n}_0 %a{n} OpBranch %b{}", blocks[0].label)?;
            blocks.iter().try_for_each(|block| write_block(f, n, block))?;
            writeln!(f, "OpFunctionEnd")?;
        }
        Ok(())
    }
}

fn write_block(f: &mut Formatter<'_>, function: usize, block: &Block) -> fmt::Result {
    let &Block { label, condition, targets: [first, second, third], .. } = block;
    let (own, v) = (format!("%x{label}"), format!("%v{function}_"));
    writeln!(f, "%b{label} = OpLabel {own} = OpLoad %int {v}{}", label % VARIABLES)?;
    for (at, &statement) in block.body.iter().enumerate() {
        let made = format!("%s{label}_{at}");
        match statement {
            Statement::Increment { variable } => writeln!(
                f,
                "{made}_old = OpLoad %int {v}{variable} {made} = OpIAdd %int {made}_old %c1 OpStore {v}{variable} {made}"
            ),
            Statement::SetConstant { variable, constant } => writeln!(f, "OpStore {v}{variable} %c{constant}"),
            Statement::SetValue { variable, block } => writeln!(f, "OpStore {v}{variable} %x{block}"),
            Statement::Output { block } => writeln!(f, "OpStore %out %x{block}"),
            Statement::Call { .. } if function != 0 => Ok(()),
            Statement::Call { variable, is_constant } => {
                let argument = if is_constant { "%c1" } else { &own };
                writeln!(f, "{made} = OpFunctionCall %int %f1 {argument} OpStore {v}{variable} {made}")
            }
        }?;
    }
    writeln!(f, "%less{label} = OpULessThan %bool {own} %c{}", condition % 3 + 1)?;
    let (holds, selector) = match condition {
        0 | 1 => (format!("%k{condition}"), format!("%c{condition}")),
        _ => (format!("%less{label}"), own.clone()),
    };
    match block.merge {
        Some(Merge::Selection(exit)) => writeln!(f, "OpSelectionMerge %b{exit} None")?,
        Some(Merge::Loop { exit, next, unrolls }) => {
            writeln!(f, "OpLoopMerge %b{exit} %b{next} {}", if unrolls { "Unroll" } else { "None" })?
        }
        None => {}
    }
    match block.exit {
        Exit::Branch => writeln!(f, "OpBranch %b{first}"),
        Exit::Conditional => writeln!(f, "OpBranchConditional {holds} %b{first} %b{second}"),
        Exit::EmptySwitch => writeln!(f, "OpSwitch {selector} %b{first}"),
        Exit::Switch => writeln!(f, "OpSwitch {selector} %b{first} 0 %b{second} 1 %b{third}"),
        Exit::Return => writeln!(f, "OpReturnValue {own}"),
        Exit::Unreachable => writeln!(f, "OpUnreachable"),
        Exit::Kill => writeln!(f, "OpKill"),
    }
}
