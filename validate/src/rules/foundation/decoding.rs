//! The header, and words that the grammar cannot explain.

use crate::rules::prelude::*;
use spirea_ir::Fault;

rules! {
    VERSION = "header/version", "Physical Layout of a SPIR-V Module and Instruction", "The header names a version of SPIR-V that the target environment accepts.";
    BOUND = "header/id-bound-limit", "Universal Limits", "The header's id bound is at least 1 and within the limit.";
    MALFORMED = "binary/instruction", "Binary Form", "Each instruction has a known opcode and exactly the operands that the grammar gives it.";
    UNKNOWN_SET = "binary/unknown-instruction-set", "OpExtInstImport", "An imported instruction set is a known one, or is non-semantic.";
    REDEFINED = "id/redefined", "Validation Rules", "Each id is the result of one instruction at most.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, on_module: &[(Phase::Decoding, check)], ..Family::EMPTY };

fn check(cx: &Context<'_>) {
    cx.report_fatal(version(cx));
    cx.report_fatal(bound(cx));
    // What follows a malformed instruction is often misread because of it.
    cx.report_fatal(cx.module.section(Section::Imports).try_for_each(import).and_then(|()| first_fault(cx)));
}

fn version(cx: &Context<'_>) -> Check {
    let (word, version, newest) = (cx.module.header().version, cx.version, cx.env.spirv_version());
    ensure!(
        version <= Version::LATEST || version.word() != word,
        VERSION,
        cx.module,
        "the module is SPIR-V {version}, which is newer than Spirea's grammar of {}",
        Version::LATEST
    );
    ensure!(
        version.word() == word && (Version::V1_0..=Version::LATEST).contains(&version),
        VERSION,
        cx.module,
        "the version word {word:#010x} names no version of SPIR-V from 1.0 to {}",
        Version::LATEST
    );
    ensure!(
        version <= newest,
        VERSION, cx.module, "the module is SPIR-V {version}, but {} accepts nothing after {newest}", cx.env;
        .help(format!("compile for SPIR-V {newest}, or name a later environment with `--target-env`"))
    );
    Ok(())
}

fn bound(cx: &Context<'_>) -> Check {
    let (bound, limit) = (cx.module.header().bound, cx.options.limits.id_bound);
    ensure!(bound > 0, BOUND, cx.module, "the id bound is 0, but must be at least 1, even in a module without ids");
    ensure!(
        bound <= limit,
        BOUND, cx.module, "the id bound is {bound}, above the limit of {limit}";
        .help("compact the ids, or raise the limit with `--max-id-bound`")
    );
    Ok(())
}

fn import(inst: InstRef<'_>) -> Check {
    ensure!(
        inst.result().and_then(IdRef::as_ext_set) != Some(ExtSet::Unknown),
        UNKNOWN_SET, inst, "\"{}\" is not a known extended instruction set", view::ExtInstImport(inst).name();
        .help("check the spelling; only sets whose names start with `NonSemantic.` may be unknown")
    );
    Ok(())
}

fn first_fault(cx: &Context<'_>) -> Check {
    let Some((inst, fault)) = cx.module.faults().next() else { return Ok(()) };
    match fault {
        Fault::Redefinition(id) => fail!(
            REDEFINED, inst, "{} is defined a second time", cx.module.id(id);
            .related(cx.module.id(id), "the first definition")
        ),
        Fault::UnknownOpcode(_) => fail!(MALFORMED, inst, "{fault}"),
        _ => fail!(MALFORMED, inst, "{} is malformed: {fault}", inst.title()),
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::prelude::*;
    use pretty_assertions::assert_eq;

    /// An assembler writes the version that its environment has, so no assembly file can show these.
    #[test]
    fn the_version_is_known_and_accepted() {
        let first_error = |word, env: TargetEnv| {
            let mut module = spirea_ir::Module::new(Version::V1_0);
            module.header_mut().version = word;
            crate::validate(&module, &env.into()).diagnostics[0].rule.name
        };
        assert_eq!(first_error(0x0001_0300, TargetEnv::VULKAN_1_1), "layout/memory-model");
        assert_eq!(first_error(0x0001_0300, TargetEnv::VULKAN_1_0), "header/version");
        assert_eq!(first_error(0x0001_0700, TargetEnv::SPIRV_1_6), "header/version");
        assert_eq!(first_error(0x0001_0001, TargetEnv::SPIRV_1_6), "header/version");
    }

    #[test]
    fn the_bound_is_not_zero() {
        let mut module = spirea_ir::Module::new(Version::V1_0);
        module.header_mut().bound = 0;
        let report = crate::validate(&module, &TargetEnv::SPIRV_1_6.into());
        assert_eq!(report.diagnostics[0].rule.name, "header/id-bound-limit");
    }
}
