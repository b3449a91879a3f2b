//! Makes up the buffers for a compute shader from its declarations.

use super::driver::{Binding, Job};
use ash::vk::PhysicalDeviceLimits;
use spirea::Module;
use spirea::ir::analysis::CallGraph;
use spirea::ir::analysis::globals::GlobalUses;
use spirea::ir::analysis::layout::{LayoutRules, Layouts, MatrixLayout, MemberDecorations};
use spirea::ir::{IdRef, Type};
use spirea::spec::{Capability as C, Decoration, ExecutionModel, StorageClass};

/// The room for a runtime array, and the most that a buffer's other members may take, in bytes.
const RUNTIME_ARRAY: u64 = 16 << 10;
const MAX_SIZE: u64 = 1 << 20;
const MAX_DESCRIPTORS: u32 = 16;

/// What Vulkan 1.3 has without any extension. Some compilers declare those for images whether or not they use any.
#[rustfmt::skip]
const CAPABILITIES: &[C] = &[
    C::Matrix, C::Shader, C::Float16, C::Float64, C::Int8, C::Int16, C::Int64, C::Int64Atomics,
    C::StorageBuffer16BitAccess, C::UniformAndStorageBuffer16BitAccess, C::StoragePushConstant16,
    C::StorageBuffer8BitAccess, C::UniformAndStorageBuffer8BitAccess, C::StoragePushConstant8,
    C::UniformBufferArrayDynamicIndexing, C::StorageBufferArrayDynamicIndexing, C::ShaderNonUniform,
    C::UniformBufferArrayNonUniformIndexing, C::StorageBufferArrayNonUniformIndexing,
    C::GroupNonUniform, C::GroupNonUniformVote, C::GroupNonUniformArithmetic, C::GroupNonUniformBallot,
    C::GroupNonUniformShuffle, C::GroupNonUniformShuffleRelative, C::GroupNonUniformClustered, C::GroupNonUniformQuad,
    C::VariablePointers, C::VariablePointersStorageBuffer, C::VulkanMemoryModel, C::VulkanMemoryModelDeviceScope,
    C::DotProduct, C::DotProductInputAll, C::DotProductInput4x8Bit, C::DotProductInput4x8BitPacked,
    C::SignedZeroInfNanPreserve, C::RoundingModeRTE, C::DeviceGroup,
    C::Sampled1D, C::Image1D, C::SampledBuffer, C::ImageBuffer, C::ImageQuery, C::StorageImageExtendedFormats,
    C::StorageImageWriteWithoutFormat, C::RuntimeDescriptorArray,
];

/// What a word of a buffer holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Content {
    /// An integer, the upper half of a wide one, or padding.
    Integer,
    Halves,
    Float,
    /// The lower half of a 64-bit number.
    Low,
    /// The upper half of a double, or of a 64-bit integer.
    DoubleHigh,
    IntegerHigh,
}

/// A job for the module's first compute entry point, and what each word of its buffers holds; or why there is none.
pub fn job(module: &Module, limits: &PhysicalDeviceLimits) -> Result<(Job, Vec<Vec<Content>>), &'static str> {
    let calls = CallGraph::new(module);
    let uses = GlobalUses::new(module, &calls);
    let (entry, variables) = (uses.by_entry_points().find(|(entry, _)| entry.model() == ExecutionModel::GLCompute))
        .ok_or("no compute shader")?;
    if !module.declared_capabilities().all(|capability| CAPABILITIES.contains(&capability)) {
        return Err("needs another capability");
    }
    let mut job = Job { entry_point: entry.name().to_str().into(), workgroups: 2, ..Job::default() };
    let (mut contents, mut rng) = (Vec::new(), fastrand::Rng::with_seed(0));
    let mut fill = |contents: &[Content]| contents.iter().map(|&content| word(content, &mut rng)).collect::<Vec<_>>();
    for variable in variables.into_iter().map(|id| module.id(id)) {
        let ty = variable.ty().pointee();
        match variable.ty().storage_class() {
            Some(StorageClass::UniformConstant) => return Err("needs more than buffers"),
            Some(StorageClass::PushConstant) => {
                job.push_constants = fill(&block_contents(ty, limits.max_push_constants_size.into())?);
            }
            Some(class @ (StorageClass::Uniform | StorageClass::StorageBuffer)) => {
                let (set, binding) =
                    (number(variable, Decoration::DescriptorSet), number(variable, Decoration::Binding));
                let count = if ty.is_array() { ty.length().and_then(IdRef::const_u32) } else { Some(1) };
                let count = count.filter(|&count| count <= MAX_DESCRIPTORS && set < limits.max_bound_descriptor_sets);
                let (count, block) = (count.ok_or("needs too many descriptors")? as usize, ty.without_arrays());
                let is_uniform = class == StorageClass::Uniform && block.as_id().has_decoration(Decoration::Block);
                match job.bindings.iter().find(|other| (other.set, other.binding) == (set, binding)) {
                    Some(other) if (other.is_uniform, other.buffers.len()) == (is_uniform, count) => continue,
                    Some(_) => return Err("has two kinds of descriptor at one binding"),
                    None => {}
                }
                let words =
                    block_contents(block, if is_uniform { limits.max_uniform_buffer_range.into() } else { MAX_SIZE })?;
                job.bindings.push(Binding {
                    set,
                    binding,
                    is_uniform,
                    buffers: (contents.len()..).take(count).collect(),
                });
                job.buffers.extend((0..count).map(|_| fill(&words)));
                contents.extend(vec![words; count]);
            }
            _ => {}
        }
    }
    if job.bindings.iter().all(|binding| binding.is_uniform) {
        Err("has no storage buffer")
    } else {
        Ok((job, contents))
    }
}

fn number(id: IdRef<'_>, decoration: Decoration) -> u32 {
    id.decoration(decoration).map_or(0, |found| found.value())
}

/// Integers are small, since they may be indices or loop bounds. Floats are multiples of a quarter.
fn word(content: Content, rng: &mut fastrand::Rng) -> u32 {
    let float = rng.i32(-16..48) as f32 / 4.0;
    match content {
        Content::Integer => rng.u32(..16),
        Content::Halves => rng.u32(..) & 0x8700_0700 | 0x3800_4000,
        Content::Float => float.to_bits(),
        Content::Low => rng.u32(..4),
        Content::DoubleHigh => (f64::from(float).to_bits() >> 32) as u32,
        Content::IntegerHigh => 0,
    }
}

fn block_contents(block: Type<'_>, limit: u64) -> Result<Vec<Content>, &'static str> {
    // Sizes come from the declared offsets and strides, which no set of rules changes.
    let fixed = Layouts::new(LayoutRules::Scalar).of(block, MatrixLayout::default()).size;
    if fixed > limit {
        return Err("needs too large a buffer");
    }
    let is_open =
        block.members().any(|member| member.is_array() && member.length().and_then(IdRef::const_u32).is_none());
    let size = (fixed + if is_open { RUNTIME_ARRAY } else { 0 }).next_multiple_of(16).clamp(16, limit);
    let mut contents = vec![Content::Integer; size as usize / 4];
    let mut pending = vec![(block, 0, MatrixLayout::default())];
    while let Some((ty, offset, matrix)) = pending.pop() {
        let mut repeat = |part, count: u32, stride: u32| {
            let offsets = (offset..size).step_by(stride.max(1) as usize).take(count as usize);
            pending.extend(offsets.map(|offset| (part, offset, matrix)));
        };
        if ty.is_array() {
            let length = ty.length().and_then(IdRef::const_u32).unwrap_or(u32::MAX);
            repeat(ty.element(), length, number(ty.as_id(), Decoration::ArrayStride));
        } else if ty.is_matrix() {
            let lines = if matrix.row_major { ty.element().count() } else { ty.count() };
            repeat(ty.scalar(), lines * matrix.stride * 8 / ty.width(), ty.width() / 8);
        } else if ty.is_vector() {
            repeat(ty.scalar(), ty.count(), ty.width() / 8);
        } else if ty.is_struct() {
            pending.extend((0..).zip(ty.members()).map(|(index, member)| {
                let within = ty.member_decoration(index, Decoration::Offset).map_or(0, |found| found.value());
                (member, offset + u64::from(within), MemberDecorations::of(ty, index).matrix())
            }));
        } else {
            let words: &[Content] = match (ty.is_float(), ty.width()) {
                (true, 16) => &[Content::Halves],
                (true, 32) => &[Content::Float],
                (true, 64) => &[Content::Low, Content::DoubleHigh],
                (false, 64) => &[Content::Low, Content::IntegerHigh],
                _ => &[],
            };
            contents.iter_mut().skip(offset as usize / 4).zip(words).for_each(|(slot, &content)| *slot = content);
        }
    }
    Ok(contents)
}
