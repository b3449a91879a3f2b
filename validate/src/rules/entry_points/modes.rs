//! Execution modes: their form, their stages, and which ones an entry point needs.

use super::{distinct_entry_points, fast_math, title};
use crate::rules::prelude::*;
use ExecutionMode as Mode;

rules! {
    TARGET = "mode/target", "OpExecutionMode", "An execution mode is declared for an entry point.";
    FORM = "mode/form", "OpExecutionModeId", "OpExecutionModeId declares exactly those modes whose operands are ids.";
    OPERAND = "mode/operand", "Execution Mode", "An execution mode's operands are constants of the kind that it asks for.";
    STAGE = "mode/stage", "Execution Mode", "An execution mode is only declared for the stages that it applies to.",
        "VUID-StandaloneSpirv-Execution-10687", "VUID-StandaloneSpirv-Execution-10688";
    DUPLICATE = "mode/duplicate", "Universal Validation Rules", "An entry point declares each execution mode once, or once for each type or width.";
    MISSING = "mode/missing", "Validation Rules for Shader Capabilities", "An entry point declares the execution modes that its stage needs.";
    CONFLICT = "mode/conflict", "Validation Rules for Shader Capabilities", "An entry point declares at most one of a set of alternative execution modes.";
    ORIGIN = "mode/fragment-origin", "Vulkan: Standalone SPIR-V Validation", "Fragment coordinates start at the upper left, with pixels centered on half-integers.",
        "VUID-StandaloneSpirv-OriginLowerLeft-04653", "VUID-StandaloneSpirv-PixelCenterInteger-04654";
    MESH_OUTPUTS = "mode/empty-mesh", "Vulkan: Standalone SPIR-V Validation", "A mesh shader has room for at least one vertex and one primitive.",
        "VUID-StandaloneSpirv-MeshEXT-07330", "VUID-StandaloneSpirv-MeshEXT-07331";
    REPACKING = "mode/reconvergence-repacking", "SPV_KHR_maximal_reconvergence", "An entry point with maximal reconvergence uses no instruction that may regroup invocations.", "VUID-StandaloneSpirv-MaximallyReconvergesKHR-09565";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_module: &[(Phase::EntryPoints, check)],
    on_instruction: checks! {
        TraceRayKHR | TraceRayMotionNV | ExecuteCallableKHR | ReportIntersectionKHR
        | ReorderThreadWithHintNV | ReorderThreadWithHitObjectNV | ReorderThreadWithHintEXT | ReorderThreadWithHitObjectEXT
        | HitObjectTraceRayEXT | HitObjectTraceRayMotionEXT | HitObjectReorderExecuteShaderEXT
        | HitObjectTraceReorderExecuteEXT | HitObjectTraceMotionReorderExecuteEXT => repacks,
    },
    ..Family::EMPTY
};

const FRAGMENT: Stages = Stages::FRAGMENT;
const GEOMETRY: Stages = Stages::GEOMETRY;
const TESSELLATION: Stages = Stages::TESSELLATION;

/// Execution modes that exclude each other.
struct Choice {
    stages: Stages,
    is_required: bool,
    modes: &'static [Mode],
}

macro_rules! choices {
    ($($stages:expr, $how:ident: $($mode:ident)|+;)*) => {
        &[$(Choice { stages: $stages, is_required: $how, modes: &[$(Mode::$mode),+] }),*]
    };
}

const REQUIRED: bool = true;
const OPTIONAL: bool = false;

const CHOICES: &[Choice] = choices! {
    FRAGMENT, REQUIRED: OriginUpperLeft | OriginLowerLeft;
    FRAGMENT, OPTIONAL: DepthGreater | DepthLess | DepthUnchanged;
    FRAGMENT, OPTIONAL: StencilRefUnchangedFrontAMD | StencilRefGreaterFrontAMD | StencilRefLessFrontAMD;
    FRAGMENT, OPTIONAL: StencilRefUnchangedBackAMD | StencilRefGreaterBackAMD | StencilRefLessBackAMD;
    FRAGMENT, OPTIONAL: PixelInterlockOrderedEXT | PixelInterlockUnorderedEXT | SampleInterlockOrderedEXT
        | SampleInterlockUnorderedEXT | ShadingRateInterlockOrderedEXT | ShadingRateInterlockUnorderedEXT;
    TESSELLATION, OPTIONAL: SpacingEqual | SpacingFractionalEven | SpacingFractionalOdd;
    TESSELLATION, OPTIONAL: Triangles | Quads | Isolines;
    TESSELLATION, OPTIONAL: VertexOrderCw | VertexOrderCcw;
    GEOMETRY, REQUIRED: InputPoints | InputLines | InputLinesAdjacency | Triangles | InputTrianglesAdjacency;
    GEOMETRY, REQUIRED: OutputPoints | OutputLineStrip | OutputTriangleStrip;
    Stages::MESH_EXT, REQUIRED: OutputPoints | OutputLinesEXT | OutputTrianglesEXT;
    Stages::MESH_EXT, REQUIRED: OutputVertices;
    Stages::MESH_EXT, REQUIRED: OutputPrimitivesEXT;
};

#[rustfmt::skip]
fn stages_of(mode: Mode, vulkan: bool) -> Stages {
    match mode {
        Mode::OriginUpperLeft | Mode::OriginLowerLeft | Mode::PixelCenterInteger | Mode::EarlyFragmentTests
        | Mode::EarlyAndLateFragmentTestsAMD | Mode::PostDepthCoverage | Mode::RequireFullQuadsKHR
        | Mode::DepthReplacing | Mode::DepthGreater | Mode::DepthLess | Mode::DepthUnchanged
        | Mode::NonCoherentColorAttachmentReadEXT | Mode::NonCoherentDepthAttachmentReadEXT
        | Mode::NonCoherentStencilAttachmentReadEXT | Mode::StencilRefReplacingEXT
        | Mode::StencilRefUnchangedFrontAMD | Mode::StencilRefGreaterFrontAMD | Mode::StencilRefLessFrontAMD
        | Mode::StencilRefUnchangedBackAMD | Mode::StencilRefGreaterBackAMD | Mode::StencilRefLessBackAMD
        | Mode::PixelInterlockOrderedEXT | Mode::PixelInterlockUnorderedEXT
        | Mode::SampleInterlockOrderedEXT | Mode::SampleInterlockUnorderedEXT
        | Mode::ShadingRateInterlockOrderedEXT | Mode::ShadingRateInterlockUnorderedEXT => FRAGMENT,
        Mode::Invocations | Mode::InputPoints | Mode::InputLines | Mode::InputLinesAdjacency
        | Mode::InputTrianglesAdjacency | Mode::OutputLineStrip | Mode::OutputTriangleStrip => GEOMETRY,
        Mode::SpacingEqual | Mode::SpacingFractionalEven | Mode::SpacingFractionalOdd | Mode::VertexOrderCw
        | Mode::VertexOrderCcw | Mode::PointMode | Mode::Quads | Mode::Isolines => TESSELLATION,
        Mode::Triangles => GEOMETRY.or(TESSELLATION),
        Mode::OutputVertices => GEOMETRY.or(TESSELLATION).or(Stages::MESH),
        Mode::OutputPoints => GEOMETRY.or(Stages::MESH),
        Mode::OutputLinesEXT | Mode::OutputTrianglesEXT | Mode::OutputPrimitivesEXT => Stages::MESH,
        Mode::LocalSize | Mode::LocalSizeId => super::workgroup_size::STAGES.or(Stages::KERNEL),
        Mode::LocalSizeHint | Mode::LocalSizeHintId | Mode::VecTypeHint | Mode::ContractionOff => Stages::KERNEL,
        Mode::QuadDerivativesKHR => FRAGMENT.or(Stages::COMPUTE),
        Mode::NonCoherentTileAttachmentReadQCOM if vulkan => FRAGMENT,
        Mode::TileShadingRateQCOM if vulkan => Stages::COMPUTE,
        _ => Stages::ALL,
    }
}

/// Whether the mode is declared anew for each type or width, which is its first operand.
#[rustfmt::skip]
fn is_per_type(mode: Mode) -> bool {
    matches!(
        mode,
        Mode::DenormPreserve | Mode::DenormFlushToZero | Mode::SignedZeroInfNanPreserve | Mode::FPFastMathDefault
        | Mode::RoundingModeRTE | Mode::RoundingModeRTZ | Mode::RoundingModeRTPINTEL | Mode::RoundingModeRTNINTEL
        | Mode::FloatingPointModeALTINTEL | Mode::FloatingPointModeIEEEINTEL
    )
}

fn declarations<'m>(cx: &Context<'m>) -> impl Iterator<Item = view::ExecutionMode<'m>> + use<'m> {
    cx.module.section(Section::ExecutionModes).map(view::ExecutionMode)
}

fn check(cx: &Context<'_>) {
    let entries = distinct_entry_points(cx);
    let mut is_target_reported = entries.iter().any(|entry| entry.function().is_none());
    let (mut is_misplaced, mut count) = (false, 0);
    for declared in declarations(cx) {
        count += 1;
        let target = declared.entry_point();
        let later = &entries[entries.partition_point(|entry| entry.id().id() < target.id())..];
        let targeted = &later[..later.partition_point(|entry| entry.id() == target)];
        let placement = stage(cx, declared, targeted);
        is_misplaced |= targeted.is_empty() || placement.is_err();
        if !targeted.is_empty() {
            cx.report(operands(cx, declared).and(placement));
        } else if !std::mem::replace(&mut is_target_reported, true) {
            let error = error!(TARGET, target, "only entry points have execution modes, and {target} is none");
            cx.report(Err(error.help("name a function that an `OpEntryPoint` declares")));
        }
    }
    // A mode in the wrong place, or an entry point of the wrong stage, would also show as modes that are missing.
    for &entry in entries.iter().filter(|_| !is_misplaced) {
        let stage = Stages::of(entry.model());
        for choice in
            CHOICES.iter().filter(|choice| choice.stages.intersects(stage) && (choice.is_required || count > 1))
        {
            cx.report(if entry.function().is_some() { choice.check(entry) } else { Ok(()) });
        }
    }
    if count > 1 {
        no_duplicates(cx);
    }
}

fn operands<'m>(cx: &Context<'m>, declared: view::ExecutionMode<'m>) -> Check {
    let (mode, place) = (declared.mode().value, declared.mode().operand());
    let first = declared.mode().parameters().next();
    let takes_ids = first.is_some_and(|operand| operand.kind().is_id_use());
    let (form, has) = if takes_ids { (Op::ExecutionModeId, "has") } else { (Op::ExecutionMode, "has no") };
    ensure!(declared.opcode() == form, FORM, place, "{mode} {has} id operands, so it must be declared with {form}");
    if mode == Mode::FPFastMathDefault {
        return fast_math::default_operands(declared);
    }
    for id in declared.used_ids().skip(1) {
        ensure!(
            id.is_constant() || matches!(id.opcode(), Op::ConstantStringAMDX | Op::SpecConstantStringAMDX),
            OPERAND, id, "the operands of {mode} must be constants, but {id} is an {}", id.opcode();
            .related(id.def(), "defined here")
        );
        ensure!(
            mode != Mode::OpacityMicromapIdKHR || id.ty().is_bool(),
            OPERAND, id, "the operand of {mode} must be a bool, but {id} is {}", id.ty();
            .related(id.def(), "defined here")
        );
    }
    match mode {
        _ if !cx.vulkan => {}
        Mode::OriginLowerLeft => {
            fail!(ORIGIN, place, "Vulkan has no {mode}"; .vuid("04653").help("declare `OriginUpperLeft` instead"));
        }
        Mode::PixelCenterInteger => {
            fail!(ORIGIN, place, "Vulkan has no {mode}: pixel centers are at half-integers"; .vuid("04654"));
        }
        Mode::OutputVertices | Mode::OutputPrimitivesEXT if cx.has(Capability::MeshShadingEXT) => ensure!(
            first.is_some_and(|count| count.word() > 0),
            MESH_OUTPUTS, first, "{mode} must be at least 1, not 0";
            .vuid(if mode == Mode::OutputVertices { "07330" } else { "07331" })
        ),
        Mode::TileShadingRateQCOM => {
            if let Some(rate) = declared.mode().parameters().take(2).find(|rate| rate.word().count_ones() > 1) {
                fail!(OPERAND, rate, "the x and y rates of {mode} must be powers of two, not {}", rate.word());
            }
        }
        _ => {}
    }
    Ok(())
}

fn stage<'m>(cx: &Context<'m>, declared: view::ExecutionMode<'m>, entries: &[EntryPoint<'m>]) -> Check {
    let mode = declared.mode().value;
    let stages = stages_of(mode, cx.vulkan);
    let Some(&entry) = entries.iter().find(|entry| !stages.has(entry.model())) else { return Ok(()) };
    let vuid = match mode {
        Mode::NonCoherentTileAttachmentReadQCOM => Some("10687"),
        Mode::TileShadingRateQCOM => Some("10688"),
        _ => None,
    };
    fail!(
        STAGE, declared.mode().operand(), "{mode} is only for {stages}, not for {}", title(entry);
        .vuid(vuid).related(entry, "the entry point")
    )
}

fn repacks<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    static LIMIT: Limit = Limit::new(&REPACKING, "", Stages::ALL).needs(
        |entry| !entry.has_mode(Mode::MaximallyReconvergesKHR),
        "the freedom to regroup invocations (no MaximallyReconvergesKHR)",
    );
    cx.limit(inst, &LIMIT);
    Ok(())
}

impl Choice {
    fn check(&self, entry: EntryPoint<'_>) -> Check {
        let mut chosen = entry.modes().filter(|declared| self.modes.contains(&declared.mode().value));
        let Some(first) = chosen.next() else {
            ensure!(
                !self.is_required,
                MISSING, entry, "{} needs the execution mode {}", title(entry), one_of(self.modes);
                .help(format!("add an `OpExecutionMode` for {}, such as `{}`", entry.id(), self.example()))
            );
            return Ok(());
        };
        let mode = first.mode().value;
        if let Some(second) = chosen.find(|declared| declared.mode().value != mode) {
            let other = second.mode();
            fail!(
                CONFLICT, other.operand(), "{} can have only one of {mode} and {}", title(entry), other.value;
                .related(first.mode().operand(), "the first of the two").related(entry, "the entry point")
            );
        }
        Ok(())
    }

    fn example(&self) -> String {
        match self.modes[0] {
            mode @ (Mode::OutputVertices | Mode::OutputPrimitivesEXT) => format!("{mode} 64"),
            mode => mode.to_string(),
        }
    }
}

fn no_duplicates(cx: &Context<'_>) {
    let key = |declared: &view::ExecutionMode<'_>| {
        let mode = declared.mode();
        let ty = if is_per_type(mode.value) { mode.parameters().next().map(Operand::word) } else { None };
        (declared.entry_point().id(), mode.value, ty)
    };
    let mut all: Vec<_> = declarations(cx).collect();
    all.sort_by_key(key);
    for twins in all.chunk_by(|a, b| key(a) == key(b)) {
        if let [first, second, ..] = twins {
            let (mode, entry) = (second.mode(), second.entry_point());
            let scope = if is_per_type(mode.value) { " and the same type" } else { "" };
            let error = error!(DUPLICATE, mode.operand(), "{} is declared twice for {entry}{scope}", mode.value);
            cx.report(Err(error.related(first.0, "first declared here")));
        }
    }
}
