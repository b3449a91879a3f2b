//! What needs a capability, an extension or a version has it.

use crate::rules::prelude::*;
use spirea_ir::analysis::requirements::{self, Feature, Need, Requirement, Screen};

rules! {
    CAPABILITY = "capability/missing", "Capability", "The module declares a capability that enables each instruction, operand and type that it uses.", "VUID-StandaloneSpirv-None-12295",
        "VUID-StandaloneSpirv-TileAttachmentQCOM-10689", "VUID-StandaloneSpirv-NonCoherentTileAttachmentReadQCOM-10690", "VUID-StandaloneSpirv-TileShadingRateQCOM-10691";
    EXTENSION = "capability/missing-extension", "Extending SPIR-V", "What is not part of the module's version of SPIR-V comes from an extension that the module declares.";
    VERSION = "capability/version", "Unified Specification", "Each instruction, operand and extension exists in the module's version of SPIR-V.";
    RESERVED = "capability/reserved", "Instructions", "No reserved instruction is used.";
}

pub(super) const FAMILY: Family =
    Family { rules: RULES, on_module: &[(Phase::Layout, conditional_order)], ..Family::EMPTY };

const SIXTEEN_BIT_STORAGE: Need = Need::Any {
    capabilities: &[
        Capability::StorageBuffer16BitAccess,
        Capability::StoragePushConstant16,
        Capability::StorageInputOutput16,
    ],
    extensions: &[],
    since: None,
};

pub(super) struct Gates {
    /// One declaration would meet each of these at every use.
    reported: Vec<Need>,
    pub screen: Screen,
}

impl Gates {
    pub fn new(module: &spirea_ir::Module) -> Self {
        let mut screen = Screen::new(module);
        screen.stop(Decoration::FPRoundingMode);
        Self { reported: Vec::new(), screen }
    }

    #[inline(never)]
    pub fn check<'m>(&mut self, cx: &Context<'m>, inst: InstRef<'m>) {
        self.check_rounding(cx, inst);
        self.screen.learn(inst);
        requirements::visit(inst, |requirement| {
            if !requirement.need.is_met(cx.module) {
                self.report(cx, requirement);
            }
        });
    }

    /// Vulkan has rounding modes only for conversions into 16-bit storage.
    fn check_rounding<'m>(&mut self, cx: &Context<'m>, inst: InstRef<'m>) {
        let [.., decoration, mode] = inst.tags() else { return };
        let rounds = (decoration.kind, mode.kind) == (OperandKind::Decoration, OperandKind::FPRoundingMode);
        if rounds && cx.vulkan && !SIXTEEN_BIT_STORAGE.is_met(cx.module) {
            let feature = Feature::Enumerant(OperandKind::Decoration, Decoration::FPRoundingMode.0);
            self.report(cx, Requirement { inst, operand: None, feature, need: SIXTEEN_BIT_STORAGE });
        }
    }

    #[cold]
    fn report<'m>(&mut self, cx: &Context<'m>, requirement: Requirement<'m>) {
        let need = requirement.need;
        let same_fix = |known: &Need| {
            *known == need
                || known.capabilities().first().is_some_and(|first| need.capabilities().contains(first))
                || known.extensions().first().is_some_and(|first| need.extensions().contains(first))
        };
        if self.reported.iter().any(same_fix) {
            return;
        }
        self.reported.push(need);

        let (rule, help) = match (need.capabilities(), need.extensions(), need.first_version()) {
            ([capability, ..], ..) => (&CAPABILITY, Some(format!("declare `OpCapability {capability}`"))),
            (_, [extension, ..], _) => (&EXTENSION, Some(format!("declare `OpExtension \"{extension}\"`"))),
            (.., Some(first)) => (&VERSION, Some(format!("the module is SPIR-V {}; compile for {first}", cx.version))),
            _ if matches!(need, Need::Until(_)) => (&VERSION, Some(format!("the module is SPIR-V {}", cx.version))),
            _ => (&RESERVED, None),
        };
        let mut error = match requirement.operand {
            Some(operand) => error!(*rule, operand, "{requirement}"),
            None => error!(*rule, requirement.inst, "{requirement}"),
        };
        error.help = help;
        let failure = Err(error.vuid(vuid(requirement.feature).filter(|_| *rule == CAPABILITY)));
        // A reserved instruction has no meaning that later rules could check.
        if *rule == RESERVED { cx.report_fatal(failure) } else { cx.report(failure) }
    }
}

/// Vulkan repeats some of the needs for a capability as rules of its own.
fn vuid(feature: Feature) -> Option<&'static str> {
    use OperandKind as K;
    match feature {
        Feature::Vector(_) => Some("12295"),
        Feature::Enumerant(K::StorageClass, class) if class == StorageClass::TileAttachmentQCOM.0 => Some("10689"),
        Feature::Enumerant(K::ExecutionMode, mode) => match ExecutionMode(mode) {
            ExecutionMode::NonCoherentTileAttachmentReadQCOM => Some("10690"),
            ExecutionMode::TileShadingRateQCOM => Some("10691"),
            _ => None,
        },
        _ => None,
    }
}

/// `OpConditionalCapabilityINTEL` is enabled only by what was declared before it.
fn conditional_order(cx: &Context<'_>) {
    if !cx.has(Capability::SpecConditionalINTEL) {
        return;
    }
    let enables = |inst: &InstRef<'_>| {
        let declared = inst.cast::<view::Capability>().map(view::Capability::capability);
        matches!(declared, Some(Capability::SpecConditionalINTEL | Capability::FunctionVariantsINTEL))
    };
    let mut before = cx.module.section(Section::Capabilities).take_while(|inst| !enables(inst));
    if let Some(early) = before.find(|inst| inst.opcode() == Op::ConditionalCapabilityINTEL) {
        let error =
            error!(CAPABILITY, early, "a conditional capability must follow `OpCapability SpecConditionalINTEL`");
        cx.report(Err(error.vuid(None)));
    }
}
