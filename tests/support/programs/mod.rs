//! Seeded random compute programs, made with the builder.
//!
//! Every program terminates, and has one result on every driver:
//! - variables are written before they are read, and indices stay in range;
//! - divisors, shifts and bit fields stay where SPIR-V and Vulkan define them;
//! - floats are small whole numbers, so nothing rounds, and their bits are never seen, so neither is a zero's sign;
//! - an invocation writes only its own part of each buffer, and whatever may alias is decorated `Aliased`.
//!
//! | Binding of set 0 | Holds |
//! |---|---|
//! | 0 | [`INPUT_WORDS`] words that are only read |
//! | 1 and 2 | one buffer, as a structure and as [`RECORD_WORDS`] words for each invocation |
//! | 3 | [`TRACE_WORDS`] checksums for each invocation |

mod control;
mod expressions;
mod memory;
mod shapes;
mod statements;

use memory::Place;
pub use shapes::RECORD_WORDS;
use shapes::{AGGREGATES, NUMBERS, RECORD, Shape, UINT};
use spirea::prelude::*;
use spirea::{FinishError, Module};
use std::cell::{Cell, RefCell};

/// The size of the one workgroup that a program is run with.
pub const INVOCATIONS: u32 = 16;
pub const INPUT_WORDS: u32 = 64;
pub const TRACE_WORDS: u32 = 4;

/// The environment that a seed's program is built for.
pub fn environment(seed: u64) -> TargetEnv {
    [TargetEnv::VULKAN_1_1, TargetEnv::VULKAN_1_2, TargetEnv::VULKAN_1_3][(seed % 3) as usize]
}

/// Builds and validates a seed's program.
pub fn program(seed: u64) -> Result<Module, FinishError> {
    let b = Builder::new(environment(seed));
    let dice = Dice(RefCell::new(fastrand::Rng::with_seed(seed)));
    let globals = Globals::declare(&b, &dice);
    let mut callees = Vec::new();
    for number in 0..dice.below(4) {
        callees.push(helper(&b, &dice, &globals, &callees, number));
    }

    let (main, work) = (b.function("main", b.type_void(), &[]), Work::default());
    let mut scope = Scope::new(main, &dice, &globals, &callees, &work, None);
    for private in &globals.privates {
        if dice.one_in(2) || !private.has_initializer {
            main.store(private.pointer, scope.fresh(private.shape));
        }
    }
    scope.body(14);
    b.entry_point(ExecutionModel::GLCompute, main.func(), "main");
    b.execution_mode(main.func(), (ExecutionMode::LocalSize, (INVOCATIONS, 1, 1)));
    b.finish()
}

/// Random choices behind a shared reference, as the builder's closures need them.
struct Dice(RefCell<fastrand::Rng>);

impl Dice {
    fn below(&self, end: u32) -> u32 {
        self.0.borrow_mut().u32(..end)
    }

    fn one_in(&self, odds: u32) -> bool {
        self.below(odds) == 0
    }

    fn any<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        self.0.borrow_mut().choice(items)
    }

    fn pick<T: Copy>(&self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }

    fn shape(&self) -> Shape {
        self.pick(if self.one_in(4) { AGGREGATES } else { NUMBERS })
    }
}

struct Private {
    pointer: Value,
    shape: Shape,
    has_initializer: bool,
    /// Only such a variable is passed to functions, which also see it by its name.
    aliased: bool,
}

struct Globals {
    invocation: Value,
    input: Value,
    records: Value,
    words: Value,
    trace: Value,
    privates: Vec<Private>,
    /// Whether each statement starts with an `OpLine`.
    has_lines: bool,
}

impl Globals {
    fn declare(b: &Builder, dice: &Dice) -> Self {
        let buffer = |name, binding, item: Shape, decoration| {
            let variable = b.storage_buffer(name, 0, binding, &[("items", b.type_runtime_array(item.ty(b)))]);
            b.decorate(variable, decoration);
            variable
        };
        let private = |_| {
            let (shape, has_initializer, aliased) = (dice.shape(), dice.one_in(2), dice.one_in(3));
            let pointer = if has_initializer {
                b.global_with("", StorageClass::Private, expressions::constant(b, dice, shape))
            } else {
                b.global("", StorageClass::Private, shape.ty(b))
            };
            if aliased {
                b.decorate(pointer, Decoration::Aliased);
            }
            Private { pointer, shape, has_initializer, aliased }
        };
        Self {
            invocation: b.built_in(BuiltIn::LocalInvocationIndex, StorageClass::Input, UINT.ty(b)),
            input: buffer("input", 0, UINT, Decoration::NonWritable),
            records: buffer("records", 1, RECORD, Decoration::Aliased),
            words: buffer("words", 2, Shape::Array(&UINT, RECORD_WORDS), Decoration::Aliased),
            trace: buffer("trace", 3, Shape::Array(&UINT, TRACE_WORDS), Decoration::Restrict),
            privates: (0..dice.below(4)).map(private).collect(),
            has_lines: dice.one_in(4),
        }
    }
}

#[derive(Clone, Copy)]
enum Parameter {
    Value(Shape),
    Pointer(StorageClass, Shape),
}

struct Callee {
    function: Func,
    parameters: Vec<Parameter>,
    returns: Option<Shape>,
    /// Whether one local variable may be passed twice.
    aliased: bool,
    /// How many statements a call may run.
    steps: u32,
}

/// What a function has used up.
#[derive(Default)]
struct Work {
    /// The statements that are still to be written.
    left: Cell<u32>,
    /// The most statements that a call may run, counting loops and callees.
    steps: Cell<u32>,
    calls: Cell<u32>,
}

fn helper(b: &Builder, dice: &Dice, globals: &Globals, callees: &[Callee], number: u32) -> Callee {
    let pointee = dice.shape();
    let parameter = |_| match dice.any(globals.privates.iter().filter(|private| private.aliased)) {
        Some(private) if dice.one_in(4) => Parameter::Pointer(StorageClass::Private, private.shape),
        _ if dice.one_in(2) => Parameter::Pointer(StorageClass::Function, pointee),
        _ => Parameter::Value(dice.shape()),
    };
    let parameters: Vec<_> = (0..dice.below(5)).map(parameter).collect();
    let ty = |&parameter| match parameter {
        Parameter::Value(shape) => shape.ty(b),
        Parameter::Pointer(class, shape) => b.type_pointer(class, shape.ty(b)),
    };
    let (returns, aliased) = ((!dice.one_in(4)).then(|| dice.shape()), dice.one_in(2));
    let return_type = returns.map_or(b.type_void(), |shape| shape.ty(b));
    let f = b.function(&format!("helper{number}"), return_type, &parameters.iter().map(ty).collect::<Vec<_>>());
    f.set_control(dice.pick(&[FunctionControl::None, FunctionControl::Inline, FunctionControl::DontInline]));

    let work = Work::default();
    let mut scope = Scope::new(f, dice, globals, callees, &work, returns);
    for (index, &parameter) in parameters.iter().enumerate() {
        let value = f.parameter(index);
        match parameter {
            Parameter::Value(shape) => scope.values.push((shape, value)),
            Parameter::Pointer(class, shape) => {
                let aliased = aliased || class == StorageClass::Private;
                if aliased {
                    b.decorate(value, Decoration::Aliased);
                }
                // Twice, so that they are chosen more often.
                scope.places.extend([Place { pointer: value, shape, class, aliased }; 2]);
            }
        }
    }
    scope.body(7);
    Callee { function: f.func(), parameters, returns, aliased, steps: work.steps.get() }
}

/// Where a `break` or a `continue` goes.
#[derive(Clone, Copy)]
enum Exit {
    /// The builder made the construct, and knows.
    Structured,
    To(Label),
}

/// What code can use at one point of a function. A nested block works on a copy.
#[derive(Clone)]
struct Scope<'a> {
    f: FunctionBuilder<'a>,
    dice: &'a Dice,
    globals: &'a Globals,
    callees: &'a [Callee],
    work: &'a Work,
    returns: Option<Shape>,
    values: Vec<(Shape, Value)>,
    vars: Vec<(Shape, Var)>,
    places: Vec<Place>,
    /// Loop counters, which are below [`control::MAX_TRIPS`].
    counters: Vec<Value>,
    break_to: Option<Exit>,
    leave_loop: Option<Exit>,
    continue_to: Option<Exit>,
    depth: u32,
    /// How often this point may be reached in one call.
    trips: u32,
}

impl<'a> Scope<'a> {
    fn new(
        f: FunctionBuilder<'a>,
        dice: &'a Dice,
        globals: &'a Globals,
        callees: &'a [Callee],
        work: &'a Work,
        returns: Option<Shape>,
    ) -> Self {
        Self {
            f,
            dice,
            globals,
            callees,
            work,
            returns,
            values: Vec::new(),
            vars: Vec::new(),
            places: memory::global_places(f, globals),
            counters: Vec::new(),
            break_to: None,
            leave_loop: None,
            continue_to: None,
            depth: 0,
            trips: 1,
        }
    }

    fn ty(&self, shape: Shape) -> Ty {
        shape.ty(&self.f)
    }

    /// Whether the module has SPIR-V 1.4's operations on whole structures and arrays.
    fn has_aggregate_operations(&self) -> bool {
        self.f.env().spirv_version() >= Version::V1_4
    }
}
