//! Tables, built at compile time, from each opcode and each phase to its checks.

use super::{Check, Context, FunctionCheck, ModuleCheck, Phase};
use crate::rules::GROUPS;
use spirea_ir::InstRef;
use spirea_ir::spec::{Op, OpcodeTable};
use spirea_ir::view::View;

type Run = for<'m> fn(&Context<'m>, InstRef<'m>) -> Check;

/// One row of `checks!`.
pub(crate) struct Handler {
    pub opcodes: &'static [Op],
    pub run: Run,
}

/// Gives a check the view that it asks for.
#[inline(always)]
pub(crate) fn call<'m, V: View<'m>>(
    cx: &Context<'m>,
    inst: InstRef<'m>,
    check: impl Fn(&Context<'m>, V) -> Check,
) -> Check {
    check(cx, V::wrap(inst))
}

/// `for`, in constants.
macro_rules! each {
    ($item:ident in $slice:expr => $body:expr) => {{
        let mut rest: &[_] = $slice;
        while let [$item, tail @ ..] = rest {
            $body;
            rest = tail;
        }
    }};
}

macro_rules! each_family {
    ($family:ident => $body:expr) => {
        each!(group in GROUPS => each!($family in group => $body))
    };
}

/// Sorts what `$visit` yields by key: `STARTS[key]..STARTS[key + 1]` of `ITEMS` are one key's items.
macro_rules! table {
    ($starts:ident, $items:ident: [$ty:ty; $keys:expr] = $filler:expr, $visit:ident) => {
        static $starts: [u16; $keys + 1] = {
            let mut starts = [0; $keys + 1];
            $visit!(|key, _item| starts[key + 1] += 1);
            let mut key = 0;
            while key < $keys {
                starts[key + 1] += starts[key];
                key += 1;
            }
            starts
        };

        static $items: [$ty; $starts[$keys] as usize] = {
            let (mut items, mut next): ([$ty; $starts[$keys] as usize], _) = ([$filler; _], $starts);
            $visit!(|key, item| {
                items[next[key] as usize] = item;
                next[key] += 1;
            });
            items
        };
    };
}

macro_rules! handlers {
    (|$key:ident, $item:ident| $body:expr) => {
        each_family!(family => each!(handler in family.on_instruction => each!(opcode in handler.opcodes => {
            let ($key, $item) = (opcode.slot(), handler.run);
            $body
        })))
    };
}

macro_rules! phases {
    (|$key:ident, $item:ident| $body:expr) => {
        each_family!(family => each!(entry in family.on_module => {
            let ($key, $item) = (entry.0 as usize, entry.1);
            $body
        }))
    };
}

macro_rules! functions {
    (|$key:ident, $item:ident| $body:expr) => {
        each_family!(family => if let Some($item) = family.on_function {
            let $key = 0;
            $body
        })
    };
}

table!(OPCODE_STARTS, HANDLERS: [Run; Op::SLOTS] = |_, _| Ok(()), handlers);
table!(PHASE_STARTS, MODULE_CHECKS: [ModuleCheck; Phase::EntryPoints as usize + 1] = |_| (), phases);
table!(FUNCTION_STARTS, FUNCTION_CHECKS: [FunctionCheck; 1] = |_, _| (), functions);

/// The checks on one opcode.
#[derive(Clone, Copy)]
pub(super) struct Checks {
    pub run: Option<Run>,
    /// Whether it declares a type or a constant.
    pub is_declaration: bool,
}

impl Checks {
    #[inline]
    pub const fn of(opcode: Op) -> Self {
        const fn checks(opcode: Op) -> Checks {
            let run = match handlers_of(opcode) {
                [] => None,
                &[only] => Some(only),
                _ => Some(run_all as Run),
            };
            Checks {
                run,
                is_declaration: opcode.is_type() || opcode.is_constant() || matches!(opcode, Op::TypeForwardPointer),
            }
        }
        static CHECKS: OpcodeTable<Checks> = spirea_ir::opcode_table!(checks);
        *CHECKS.get(opcode)
    }
}

#[inline]
const fn handlers_of(opcode: Op) -> &'static [Run] {
    let (start, end) = (OPCODE_STARTS[opcode.slot()], OPCODE_STARTS[opcode.slot() + 1]);
    HANDLERS.split_at(end as usize).0.split_at(start as usize).1
}

fn run_all<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    handlers_of(inst.opcode()).iter().try_for_each(|run| run(cx, inst))
}

pub(super) fn module_checks(phase: Phase) -> impl Iterator<Item = &'static ModuleCheck> {
    MODULE_CHECKS[PHASE_STARTS[phase as usize].into()..PHASE_STARTS[phase as usize + 1].into()].iter()
}

pub(super) fn function_checks() -> impl Iterator<Item = &'static FunctionCheck> {
    FUNCTION_CHECKS.iter()
}
