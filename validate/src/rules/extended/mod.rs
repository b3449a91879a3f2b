//! Extended instruction sets.

/// Defines `check_types`, from rows of instructions, their result and their operands. It has no answer for others.
macro_rules! types {
    ($set:ident; $($($op:ident)|+ => $result:expr, $inputs:expr;)*) => {
        #[inline]
        fn check_types(inst: view::ExtInst<'_>, op: $set) -> Option<Check> {
            match op {
                $($($set::$op)|+ => {
                    Some(const { Signature::new($result, &const { $inputs }) }.check_extended(inst, &TYPES))
                })*
                _ => None,
            }
        }
    };
}

/// Defines `origins`, from rows of instructions, their operands, and those that repeat after them.
macro_rules! origins {
    ($set:ident $(, $flag:ident)?; $($($op:ident)|+ $(if $guard:expr)? => $fixed:expr $(, many $repeated:expr)?;)*) => {
        #[inline]
        fn origins(op: $set $(, $flag: bool)?) -> Origins {
            match op {
                $($($set::$op)|+ $(if $guard)? => const { Origins::new(&const { $fixed })$(.then_many(&const { $repeated }))? },)*
                _ => Origins::new(&[]),
            }
        }
    };
}

mod clspv;
mod debug_info;
mod glsl;
mod graph_debug;
mod opencl;
mod origin;
mod source_text;

use super::prelude::*;
use super::signature::must_be;
use origin::{Origins, STRING};
use std::ops::RangeInclusive;

rules! {
    IMPORT_VERSION = "extended/import-version", "Extended Instruction Sets", "The name of a versioned instruction set ends in a version that exists.";
    TOO_NEW = "extended/instruction-version", "Extended Instruction Sets", "An extended instruction and its operands exist in the imported version of their set.";
    VOID = "extended/void-result", "Extended Instruction Sets", "Instructions of the debug and reflection sets have a void result type.";
    ENCODING = "extended/float-encoding", "Extended Instruction Sets", "GLSL.std.450 and OpenCL.std work on IEEE 754 floats, not on bfloat16 or other encodings.";
    PRINTF = "extended/printf-format", "NonSemantic.DebugPrintf", "The format of DebugPrintf is an OpString.";
}

pub(super) const FAMILIES: &[Family] = &[
    Family {
        rules: RULES,
        on_instruction: checks! {
            ExtInstImport => import,
            ExtInst | ExtInstWithForwardRefsKHR => instruction,
        },
        ..Family::EMPTY
    },
    glsl::FAMILY,
    opencl::FAMILY,
    debug_info::FAMILY,
    source_text::FAMILY,
    graph_debug::FAMILY,
    clspv::FAMILY,
];

#[derive(Default)]
pub(super) struct State<'m> {
    sources: source_text::Sources,
    module: std::marker::PhantomData<&'m ()>,
}

fn instruction<'m>(cx: &Context<'m>, inst: view::ExtInst<'m>) -> Check {
    let number = inst.instruction();
    match inst.set().as_ext_set() {
        Some(ExtSet::Glsl) => ieee_only(cx, inst).and_then(|()| glsl::check(cx, inst, Glsl(number))),
        Some(ExtSet::OpenCl) => ieee_only(cx, inst).and_then(|()| opencl::check(cx, inst, OpenCl(number))),
        Some(set @ (ExtSet::ShaderDebug | ExtSet::OpenClDebug)) => {
            void(inst)?;
            debug_info::check(cx, inst, set, ShaderDebug(number))
        }
        Some(ExtSet::GraphDebug) => void(inst).and_then(|()| graph_debug::check(cx, inst, GraphDebug(number))),
        Some(ExtSet::ClspvReflection) => void(inst).and_then(|()| clspv::check(inst, ClspvReflection(number))),
        Some(ExtSet::DebugPrintf) if DebugPrintf(number) == DebugPrintf::DebugPrintf => {
            void(inst)?;
            Origins::new(&[STRING]).check(inst, &PRINTF)
        }
        Some(ExtSet::DebugPrintf | ExtSet::DebugBreak) => void(inst),
        _ => Ok(()),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn void(inst: view::ExtInst<'_>) -> Check {
    must_be!(inst.ty().is_void(), VOID, inst.result_type(), "void");
    Ok(())
}

#[inline]
fn ieee_only(cx: &Context<'_>, inst: view::ExtInst<'_>) -> Check {
    if super::values::has_encodings(cx) { each_is_ieee(inst) } else { Ok(()) }
}

#[cold]
fn each_is_ieee(inst: view::ExtInst<'_>) -> Check {
    let result = inst.result_type().map(|id| (id, id.as_type()));
    for (id, ty) in result.into_iter().chain(inst.input_ids().map(|id| (id, id.ty()))) {
        ensure!(
            ty.encoding().is_none(),
            ENCODING, id, "{} cannot work on {ty}", inst.title();
            .help("convert to an IEEE 754 float first, using `OpFConvert`")
        );
    }
    Ok(())
}

/// The versions that can be imported. Later versions of the shader debug info only add to earlier ones.
fn versions(set: ExtSet) -> Option<RangeInclusive<u32>> {
    match set {
        ExtSet::ShaderDebug => Some(100..=u32::MAX),
        ExtSet::ClspvReflection => Some(1..=7),
        ExtSet::GraphDebug | ExtSet::ArmMl => Some(1..=1),
        _ => None,
    }
}

/// The number that ends the name of a versioned set.
fn version(import: IdRef<'_>) -> Option<u32> {
    let prefix = import.as_ext_set()?.import_pattern().strip_suffix('*')?;
    import.cast::<view::ExtInstImport>()?.name().to_str().strip_prefix(prefix)?.parse().ok()
}

fn import<'m>(_: &Context<'m>, inst: view::ExtInstImport<'m>) -> Check {
    let Some(known) = inst.result().and_then(IdRef::as_ext_set).and_then(versions) else { return Ok(()) };
    if inst.result().and_then(version).is_some_and(|version| known.contains(&version)) {
        return Ok(());
    }
    let wanted = match known.into_inner() {
        (first, u32::MAX) => format!("{first} or later"),
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("from {first} to {last}"),
    };
    fail!(IMPORT_VERSION, *inst, "the name \"{}\" must end in the set's version, which is {wanted}", inst.name())
}

/// `what` precedes the instruction's name in the message.
fn require_version(inst: view::ExtInst<'_>, what: &str, needed: u32) -> Check {
    let imported = version(inst.set()).unwrap_or(needed);
    ensure!(
        imported >= needed,
        TOO_NEW, *inst, "{what}{} came with version {needed} of its set, but version {imported} is imported", inst.title();
        .related(inst.set().def(), "imported here")
    );
    Ok(())
}
