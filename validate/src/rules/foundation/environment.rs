//! The capabilities and the memory model that a module declares, against each other and against the environment.

use crate::rules::prelude::*;
use Capability as C;

rules! {
    CAPABILITY = "environment/capability", "Validation Rules of the client API", "The target environment supports each declared capability, by itself or through a declared extension.";
    ADDRESSING = "environment/addressing-model", "Validation Rules of the client API", "Vulkan takes Logical or PhysicalStorageBuffer64 addressing, and OpenCL takes Physical32 or Physical64.", "VUID-StandaloneSpirv-None-04635";
    MEMORY_MODEL = "environment/memory-model", "OpenCL SPIR-V Environment, Common Validation Rules", "OpenCL takes only the OpenCL memory model.";
    VULKAN_MODEL = "capability/vulkan-memory-model", "SPV_KHR_vulkan_memory_model", "The VulkanMemoryModel capability goes with the Vulkan memory model, and shaders with cooperative matrices use both.";
    SAMPLER_ADDRESSING = "capability/sampler-addressing-mode", "SPV_NV_bindless_texture", "A module with BindlessTextureNV has one OpSamplerImageAddressingModeNV, of 32 or 64 bits.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_module: &[(Phase::Layout, declarations)],
    on_instruction: checks! { SamplerImageAddressingModeNV => sampler_addressing },
    ..Family::EMPTY
};

/// These run before the types are checked, since a wrong one of them explains much that follows.
fn declarations(cx: &Context<'_>) {
    for inst in cx.module.section(Section::Capabilities).filter_map(InstRef::cast) {
        cx.report(capability(cx, inst));
    }
    if let Some(inst) = cx.module.section(Section::MemoryModel).find_map(InstRef::cast) {
        cx.report(memory_model(cx, inst));
    }
}

fn capability<'m>(cx: &Context<'m>, inst: view::Capability<'m>) -> Check {
    let capability = inst.capability();
    let supported = match cx.env.api() {
        Api::Vulkan => in_vulkan(cx.env, capability),
        Api::OpenCl | Api::OpenClEmbedded => in_opencl(cx, capability),
        Api::Universal | Api::OpenGl => true,
    };
    let extensions = if supported { &[] } else { capability.info().map_or(&[][..], |row| row.availability.extensions) };
    // One that needs an extension everywhere has had its error.
    let core = || capability.info().and_then(|row| row.availability.since).is_some_and(|since| since <= cx.version);
    if !supported
        && !extensions.iter().any(|&extension| cx.has_extension(extension))
        && (extensions.is_empty() || core())
    {
        let error = error!(CAPABILITY, *inst, "{} does not support the {capability} capability", cx.env);
        let help = extensions.first().map(|extension| format!("declare `OpExtension \"{extension}\"`"));
        return Err(help.into_iter().fold(error, |error, help| error.help(help)));
    }
    match capability {
        C::CooperativeMatrixKHR => ensure!(
            !cx.has(C::Shader) || cx.has(C::VulkanMemoryModel),
            VULKAN_MODEL, *inst, "a shader with cooperative matrices must use the Vulkan memory model";
            .help("declare `OpCapability VulkanMemoryModel`, and name `Vulkan` in OpMemoryModel")
        ),
        C::BindlessTextureNV => ensure!(
            cx.module.section(Section::SamplerImageAddressing).next().is_some() || cx.has_errors(),
            SAMPLER_ADDRESSING, *inst, "a module with the BindlessTextureNV capability must say whether its handles have 32 or 64 bits";
            .help("add `OpSamplerImageAddressingModeNV 64` after OpMemoryModel")
        ),
        _ => {}
    }
    Ok(())
}

/// Vulkan has nearly all core capabilities of the SPIR-V versions that it accepts.
fn in_vulkan(env: TargetEnv, capability: Capability) -> bool {
    let unsupported = matches!(
        capability,
        C::Addresses
            | C::AtomicStorage
            | C::DeviceEnqueue
            | C::Float16Buffer
            | C::GenericPointer
            | C::Groups
            | C::ImageBasic
            | C::ImageMipmap
            | C::ImageReadWrite
            | C::ImageRect
            | C::Kernel
            | C::Linkage
            | C::LiteralSampler
            | C::NamedBarrier
            | C::PipeStorage
            | C::Pipes
            | C::SampledRect
            | C::SubgroupDispatch
            | C::UniformDecoration
            | C::Vector16
    );
    // `spirv-val` has no list for this environment.
    !unsupported || env == TargetEnv::VULKAN_1_1_SPIRV_1_4
}

fn in_opencl(cx: &Context<'_>, capability: Capability) -> bool {
    let since = |major, minor| cx.env.api_version() >= Version::new(major, minor);
    match capability {
        C::Addresses | C::Float16Buffer | C::Int8 | C::Int16 | C::Kernel | C::Linkage | C::Vector16 => true,
        C::Float16 | C::Float64 | C::ImageBasic => true,
        C::Int64 => cx.env.api() == Api::OpenCl,
        C::DeviceEnqueue | C::GenericPointer | C::Groups | C::Pipes => since(2, 0),
        C::SubgroupDispatch | C::PipeStorage => since(2, 2),
        C::LiteralSampler | C::Sampled1D | C::Image1D | C::SampledBuffer | C::ImageBuffer => declares_images(cx),
        C::ImageReadWrite => since(2, 0) && declares_images(cx),
        _ => false,
    }
}

fn declares_images(cx: &Context<'_>) -> bool {
    cx.module.declared_capabilities().any(|capability| capability == C::ImageBasic)
}

fn memory_model<'m>(cx: &Context<'m>, inst: view::MemoryModel<'m>) -> Check {
    let (addressing, model, env) = (inst.addressing_model(), inst.memory_model(), cx.env);
    ensure!(
        model == MemoryModel::Vulkan || !cx.has(C::VulkanMemoryModel),
        VULKAN_MODEL, *inst, "the module declares the VulkanMemoryModel capability, but its memory model is {model}";
        .help("name `Vulkan` as the memory model, or remove the capability")
    );
    let allowed = match env.api() {
        Api::Vulkan => [AddressingModel::Logical, AddressingModel::PhysicalStorageBuffer64],
        Api::OpenCl | Api::OpenClEmbedded => [AddressingModel::Physical32, AddressingModel::Physical64],
        Api::Universal | Api::OpenGl => return Ok(()),
    };
    ensure!(
        allowed.contains(&addressing),
        ADDRESSING,
        *inst,
        "{env} needs {} addressing, but the module has {addressing}",
        one_of(allowed)
    );
    ensure!(
        model == MemoryModel::OpenCL || !env.is_opencl(),
        MEMORY_MODEL,
        *inst,
        "{env} needs the OpenCL memory model, but the module has {model}"
    );
    Ok(())
}

fn sampler_addressing<'m>(_: &Context<'m>, inst: view::SamplerImageAddressingModeNV<'m>) -> Check {
    ensure!(
        inst.previous().is_none_or(|previous| previous.opcode() != inst.opcode()),
        SAMPLER_ADDRESSING, *inst, "the width of handles is given a second time"; .related(inst.previous(), "the first")
    );
    let width = inst.bit_width();
    ensure!(matches!(width, 32 | 64), SAMPLER_ADDRESSING, *inst, "handles have 32 or 64 bits, not {width}");
    Ok(())
}
