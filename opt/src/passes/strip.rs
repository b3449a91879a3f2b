//! Passes that remove or renumber declarations without looking into code.

use crate::rewrite::{handles, real_uses};
use spirea_ir::analysis::requirements::CapabilityUse;
use spirea_ir::spec::{Decoration, ExtSet, Op, Section, Version};
use spirea_ir::{InstRef, Module, view};

/// Removes names, source text, lines, and the instructions of the debug-info sets.
///
/// Strings that other instructions use, such as the formats of `DebugPrintf`, stay.
#[derive(Clone, Copy, Debug)]
pub struct StripDebug;

pass!(StripDebug = "strip-debug", |self, module, _| {
    let is_debug = |inst: InstRef<'_>| match inst.opcode().section() {
        Section::Sources => inst.opcode() != Op::String,
        Section::Names | Section::Processes => true,
        _ => inst.opcode().is_line() || is_of_set(inst, ExtSet::is_debug_info),
    };
    Ok(remove_all(module, is_debug) | remove_all(module, is_unused_string))
});

/// Removes the instructions of `NonSemantic.` sets, and the decorations that only serve reflection of HLSL.
#[derive(Clone, Copy, Debug)]
pub struct StripNonSemantic;

pass!(StripNonSemantic = "strip-non-semantic", |self, module, _| {
    let is_reflection =
        |kind| matches!(kind, Decoration::UserSemantic | Decoration::UserTypeGOOGLE | Decoration::CounterBuffer);
    let is_non_semantic = |inst: InstRef<'_>| match inst.opcode() {
        Op::Decorate | Op::DecorateId | Op::DecorateString => is_reflection(view::Decorate(inst).decoration().value),
        Op::MemberDecorate | Op::MemberDecorateString => is_reflection(view::MemberDecorate(inst).decoration().value),
        _ => is_of_set(inst, ExtSet::is_non_semantic),
    };
    let changed = remove_all(module, is_non_semantic) | remove_all(module, is_unused_string);
    // Before SPIR-V 1.4, the extension for HLSL also allows other decorations to have ids and strings.
    let is_late =
        |inst: InstRef<'_>| matches!(inst.opcode(), Op::DecorateId | Op::DecorateString | Op::MemberDecorateString);
    let keeps_hlsl = module.version() < Version::V1_4 && module.section(Section::Annotations).any(is_late);
    let is_needless = |extension: view::Extension<'_>| match &*extension.name().bytes() {
        b"SPV_GOOGLE_hlsl_functionality1" => !keeps_hlsl,
        name => matches!(name, b"SPV_KHR_non_semantic_info" | b"SPV_GOOGLE_user_type"),
    };
    Ok(changed | remove_all(module, |inst| inst.cast().is_some_and(is_needless)))
});

/// Removes the capabilities that are known to be unused.
#[derive(Clone, Copy, Debug)]
pub struct TrimCapabilities;

pass!(TrimCapabilities = "trim-capabilities", |self, module, _| {
    let unused = CapabilityUse::new(module).unused;
    Ok(remove_all(module, |inst| inst.cast::<view::Capability>().is_some_and(|it| unused.contains(&it.capability()))))
});

/// Numbers the ids from 1, without gaps.
#[derive(Clone, Copy, Debug)]
pub struct CompactIds;

pass!(CompactIds = "compact-ids", |self, module, _| Ok(module.compact_ids()?));

/// Whether it imports such a set, or is one of its instructions.
fn is_of_set(inst: InstRef<'_>, is_chosen: fn(ExtSet) -> bool) -> bool {
    inst.ext().map(|(set, _)| set).or_else(|| inst.result()?.as_ext_set()).is_some_and(is_chosen)
}

fn is_unused_string(inst: InstRef<'_>) -> bool {
    inst.opcode() == Op::String && inst.result().is_some_and(|string| real_uses(string).next().is_none())
}

fn remove_all(module: &mut Module, is_gone: impl Fn(InstRef<'_>) -> bool) -> bool {
    let mut gone = handles(module.instructions().filter(|&inst| is_gone(inst)));
    let changed = !gone.is_empty();
    while let Some(handle) = gone.pop() {
        // A decoration may have gone with its target.
        let Some(inst) = module.get(handle) else { continue };
        // Only other non-semantic instructions can refer to what is stripped.
        gone.extend(inst.result().into_iter().flat_map(real_uses).map(|used| used.inst().handle()));
        module.remove(handle);
    }
    changed
}
