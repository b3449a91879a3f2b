//! Straight code and control flow.

use super::shader::{Id, Shader, Shape, emit};

pub const SHAPES: &[Shape] = &[
    Shape::new("straight", 20_000, straight),
    Shape::new("loads-and-stores", 10_000, loads_and_stores),
    Shape::new("block-chain", 10_000, block_chain),
    Shape::new("ifs", 4_000, ifs),
    Shape::new("ifs-with-variables", 3_000, ifs_with_variables),
    Shape::new("decided-ifs", 3_000, decided_ifs),
    Shape::new("loops", 2_000, loops),
    Shape::new("counted-loops", 2_000, counted_loops),
    Shape::new("nested-ifs", 100, nested_ifs).times(40),
    Shape::new("nested-loops", 100, nested_loops).times(20),
    Shape::new("nested-variables", 100, nested_variables).times(15),
    Shape::new("rotating-variables", 8_000, rotating_variables),
    Shape::new("switch", 1_000, switch).times(10),
    Shape::new("fall-through", 1_000, fall_through).times(10),
    Shape::new("wide-phis", 1_000, wide_phis).times(5),
    Shape::new("early-returns", 1_000, early_returns).times(5),
];

/// One block in which every other instruction uses `%seed`.
fn straight(s: &mut Shader, size: u32, value: Id) -> Id {
    (0..size).fold(value, |value, _| {
        let square = s.square(value);
        s.value(format!("OpIAdd %uint {square} %seed"))
    })
}

/// Accesses to one buffer that may all alias.
fn loads_and_stores(s: &mut Shader, size: u32, value: Id) -> Id {
    (0..size).fold(value, |value, _| {
        let element = s.value(format!("OpAccessChain %buffer_uint %data %c0 {value}"));
        let sum = s.add_loaded(value, element);
        emit!(s.code, "OpStore {element} {sum}");
        sum
    })
}

/// Blocks that merge into one.
fn block_chain(s: &mut Shader, size: u32, value: Id) -> Id {
    (0..size).fold(value, |value, _| {
        s.block();
        effect(s, value)
    })
}

/// An `if` on `value`. It gives the body's result where that ran, and `value` elsewhere.
fn selection(s: &mut Shader, value: Id, body: impl FnOnce(&mut Shader) -> Id) -> Id {
    let open = OpenSelection::new(s, value);
    let result = body(s);
    open.close(s, result)
}

/// An `if` whose body is being written.
pub struct OpenSelection {
    value: Id,
    header: Id,
    merge: Id,
}

impl OpenSelection {
    pub fn new(s: &mut Shader, value: Id) -> Self {
        let (header, condition, [then, merge]) = (s.block(), s.test(value), s.ids());
        emit!(
            s.code,
            "OpSelectionMerge {merge} None
             OpBranchConditional {condition} {then} {merge}
             {then} = OpLabel"
        );
        Self { value, header, merge }
    }

    fn close(self, s: &mut Shader, result: Id) -> Id {
        self.join(s, "%uint", [result, self.value])
    }

    /// Ends the body, and gives a phi of two values of type `ty`.
    pub fn join(&self, s: &mut Shader, ty: &str, [taken, skipped]: [Id; 2]) -> Id {
        let (Self { header, merge, .. }, last) = (self, s.block());
        emit!(s.code, "OpBranch {merge}\n{merge} = OpLabel");
        s.value(format!("OpPhi {ty} {skipped} {header} {taken} {last}"))
    }
}

/// The store keeps a branch from becoming a select.
fn effect(s: &mut Shader, value: Id) -> Id {
    emit!(s.code, "OpStore %cell {value}");
    s.square(value)
}

fn ifs(s: &mut Shader, size: u32, value: Id) -> Id {
    (0..size).fold(value, |value, _| selection(s, value, |s| effect(s, value)))
}

/// As front ends write it: each `if` assigns a variable of its own, and all are read at the end.
fn ifs_with_variables(s: &mut Shader, size: u32, mut value: Id) -> Id {
    let variables: Vec<_> = (0..size).map(|_| s.local("%local_uint")).collect();
    variables.iter().for_each(|variable| emit!(s.code, "OpStore {variable} %seed"));
    for variable in &variables {
        value = selection(s, value, |s| {
            emit!(s.code, "OpStore {variable} {value}");
            effect(s, value)
        });
    }
    variables.iter().fold(value, |value, variable| s.add_loaded(value, variable))
}

/// Each condition is constant once the `if` before it is gone.
fn decided_ifs(s: &mut Shader, size: u32, mut value: Id) -> Id {
    let mut known = s.square("%c1");
    for _ in 0..size {
        known = selection(s, known, |s| s.value(format!("OpISub %uint %c3 {known}")));
        let sum = s.value(format!("OpIAdd %uint {value} {known}"));
        value = effect(s, sum);
    }
    value
}

fn nested_ifs(s: &mut Shader, size: u32, mut value: Id) -> Id {
    let mut open = Vec::new();
    for _ in 0..size {
        open.push(OpenSelection::new(s, value));
        value = effect(s, value);
    }
    open.into_iter().rfold(value, |value, selection| selection.close(s, value))
}

/// A loop that counts up to a bound and carries one value.
struct OpenLoop {
    carried: Id,
    next: Id,
    header: Id,
    latch: Id,
    merge: Id,
}

impl OpenLoop {
    fn new(s: &mut Shader, value: Id, bound: &str, control: &str) -> Self {
        let (before, [header, body, latch, merge, count, counted, carried, next, goes_on]) = (s.block(), s.ids());
        emit!(
            s.code,
            "OpBranch {header}
             {header} = OpLabel
             {count} = OpPhi %uint %c0 {before} {counted} {latch}
             {carried} = OpPhi %uint {value} {before} {next} {latch}
             {goes_on} = OpULessThan %bool {count} {bound}
             OpLoopMerge {merge} {latch} {control}
             OpBranchConditional {goes_on} {body} {merge}
             {body} = OpLabel
             {counted} = OpIAdd %uint {count} %c1"
        );
        Self { carried, next, header, latch, merge }
    }

    fn close(self, s: &mut Shader, result: Id) -> Id {
        let Self { carried, next, header, latch, merge } = self;
        emit!(
            s.code,
            "OpBranch {latch}
             {latch} = OpLabel
             {next} = OpIMul %uint {result} {carried}
             OpBranch {header}
             {merge} = OpLabel"
        );
        carried
    }
}

fn loops_in_a_row(s: &mut Shader, size: u32, value: Id, bound: &str, control: &str) -> Id {
    (0..size).fold(value, |value, _| {
        let open = OpenLoop::new(s, value, bound, control);
        let result = effect(s, open.carried);
        open.close(s, result)
    })
}

fn loops(s: &mut Shader, size: u32, value: Id) -> Id {
    loops_in_a_row(s, size, value, "%seed", "None")
}

/// Loops that ask to be unrolled, into more code than the budget allows.
fn counted_loops(s: &mut Shader, size: u32, value: Id) -> Id {
    let bound = s.constant(64);
    loops_in_a_row(s, size, value, &bound, "Unroll")
}

/// Unrolled in full, these would grow fourfold at each level.
fn nested_loops(s: &mut Shader, size: u32, mut value: Id) -> Id {
    let mut open = Vec::new();
    for _ in 0..size {
        let inner = OpenLoop::new(s, value, "%c4", "Unroll");
        value = effect(s, inner.carried);
        open.push(inner);
    }
    open.into_iter().rfold(value, |value, inner| inner.close(s, value))
}

/// Each level of loops assigns a variable of its own. In SSA form, each would need a phi at all levels around it.
fn nested_variables(s: &mut Shader, size: u32, mut value: Id) -> Id {
    let mut open = Vec::new();
    for _ in 0..size {
        let (inner, variable) = (OpenLoop::new(s, value, "%seed", "None"), s.local("%local_uint"));
        value = s.add_loaded(inner.carried, variable);
        emit!(s.code, "OpStore {variable} {value}");
        open.push(inner);
    }
    open.into_iter().rfold(value, |value, inner| inner.close(s, value))
}

/// A loop that moves each variable into the next, so that an unknown value takes one trip for each to spread.
fn rotating_variables(s: &mut Shader, size: u32, value: Id) -> Id {
    let variables: Vec<_> = (0..=size).map(|_| s.local("%local_uint")).collect();
    variables.iter().for_each(|variable| emit!(s.code, "OpStore {variable} %c0"));
    let open = OpenLoop::new(s, value, "%seed", "None");
    for pair in variables.windows(2) {
        let loaded = s.value(format!("OpLoad %uint {}", pair[1]));
        let square = s.square(loaded);
        emit!(s.code, "OpStore {} {square}", pair[0]);
    }
    emit!(s.code, "OpStore {} {}", variables[size as usize], open.carried);
    let result = open.close(s, value);
    s.add_loaded(result, variables[0])
}

/// Starts a switch, and gives its cases and its merge block, which is also its default.
fn open_switch(s: &mut Shader, size: u32, value: Id) -> (Vec<Id>, Id) {
    let cases: Vec<_> = (0..size).flat_map(|_| s.ids::<1>()).collect();
    let targets: String = cases.iter().enumerate().map(|(number, case)| format!(" {number} {case}")).collect();
    let [merge] = s.ids();
    emit!(s.code, "OpSelectionMerge {merge} None\nOpSwitch {value} {merge}{targets}");
    (cases, merge)
}

fn switch(s: &mut Shader, size: u32, value: Id) -> Id {
    let mut inputs = format!("{value} {}", s.block());
    let (cases, merge) = open_switch(s, size, value);
    for (number, case) in (0..).zip(cases) {
        emit!(s.code, "{case} = OpLabel");
        let factor = s.constant(number);
        let product = s.value(format!("OpIMul %uint {value} {factor}"));
        emit!(s.code, "OpStore %cell {product}\nOpBranch {merge}");
        inputs += &format!(" {product} {case}");
    }
    emit!(s.code, "{merge} = OpLabel");
    s.value(format!("OpPhi %uint {inputs}"))
}

/// Each case changes a variable and runs on into the next.
fn fall_through(s: &mut Shader, size: u32, value: Id) -> Id {
    let variable = s.local("%local_uint");
    emit!(s.code, "OpStore {variable} %seed");
    let (cases, merge) = open_switch(s, size, value);
    for (case, next) in cases.iter().zip(cases.iter().skip(1).chain([&merge])) {
        emit!(s.code, "{case} = OpLabel");
        let sum = s.add_loaded(value, variable);
        emit!(s.code, "OpStore {variable} {sum}\nOpBranch {next}");
    }
    emit!(s.code, "{merge} = OpLabel");
    s.add_loaded(value, variable)
}

/// A loop with many breaks. Each is an input of a phi, and of another once the variable is promoted.
fn wide_phis(s: &mut Shader, size: u32, value: Id) -> Id {
    let (variable, open) = (s.local("%local_uint"), OpenLoop::new(s, value, "%seed", "None"));
    let (mut value, mut block) = (open.carried, s.block());
    let mut inputs = format!("{value} {}", open.header);
    for _ in 0..size {
        let ([next], condition) = (s.ids(), s.test(value));
        value = effect(s, value);
        emit!(
            s.code,
            "OpStore {variable} {value}
             OpBranchConditional {condition} {} {next}
             {next} = OpLabel",
            open.merge
        );
        inputs += &format!(" {value} {block}");
        block = next;
    }
    open.close(s, value);
    let phi = s.value(format!("OpPhi %uint {inputs}"));
    s.add_loaded(phi, variable)
}

/// A function with many returns, which inlining has to merge.
fn early_returns(s: &mut Shader, size: u32, value: Id) -> Id {
    let function = s.function(|s, parameter| {
        (0..size).fold(parameter, |value, _| {
            let merge = OpenSelection::new(s, value).merge;
            emit!(s.code, "OpReturnValue {value}\n{merge} = OpLabel");
            s.square(value)
        })
    });
    s.value(format!("OpFunctionCall %uint {function} {value}"))
}
