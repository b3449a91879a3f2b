//! The offsets and strides of types that have an explicit layout.

use super::{Kinds, Pass, is_block};
use crate::rules::prelude::*;
use crate::{DescriptorLayout, Diagnostic};
use spirea_ir::analysis::layout::{
    Layout, LayoutRules, Layouts, MatrixLayout, MemberDecorations, improperly_straddles, stride_decoration,
};

rules! {
    MISSING = "explicit-layout/missing", "Explicit Layout", "In a buffer, each member has an offset, each array a stride, and each matrix a stride and a majorness.";
    OFFSET = "explicit-layout/offset", "Offset and Stride Assignment", "A member's offset is a multiple of its alignment.",
        "VUID-RuntimeSpirv-samplerDescriptorAlignment-11476", "VUID-RuntimeSpirv-imageDescriptorAlignment-11477",
        "VUID-RuntimeSpirv-bufferDescriptorAlignment-11478", "VUID-RuntimeSpirv-bufferDescriptorAlignment-11479",
        "VUID-RuntimeSpirv-tensorDescriptorAlignment-11480";
    STRIDE = "explicit-layout/stride", "Offset and Stride Assignment", "A stride is a positive multiple of the alignment, and leaves room for an element.";
    OVERLAP = "explicit-layout/overlap", "Offset and Stride Assignment", "A member starts after the one before it, and after the padding of an array or a structure.";
    STRADDLE = "explicit-layout/straddle", "Offset and Stride Assignment", "Under relaxed block layout, a vector does not cross a 16-byte boundary that it could stay within.";
    RUNTIME_ARRAY = "explicit-layout/runtime-array", "Vulkan Environment for SPIR-V", "A runtime array has the highest offset in its structure.", "VUID-StandaloneSpirv-OpTypeRuntimeArray-04680";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// A type that some instruction puts into a storage class.
#[derive(Clone, Copy)]
pub(super) struct Placed<'m> {
    pub ty: Type<'m>,
    pub class: StorageClass,
    pub by: InstRef<'m>,
}

/// An array or a structure, with what its surroundings decide about it.
#[derive(Clone, Copy)]
struct Part<'m> {
    ty: Type<'m>,
    /// Its offset from a 16-byte boundary where that matters, and otherwise 0.
    phase: u8,
    matrix: MatrixLayout,
}

#[derive(Clone, Copy)]
struct Member {
    index: u32,
    offset: u64,
    matrix: MatrixLayout,
}

/// What has been measured and checked so far.
#[derive(Default)]
pub(super) struct Memo<'m> {
    /// By [`LayoutRules`].
    layouts: [Option<Layouts>; 3],
    /// A bit for each phase at which a type was checked; all of them once it has an error. [`Pass::Offsets`] stands for
    /// the usual case of phase 0 without matrices.
    checked: foldhash::HashMap<(Id, LayoutRules, MatrixLayout), u16>,
    pending: Vec<Part<'m>>,
    members: Vec<Member>,
}

pub(super) fn check<'m>(cx: &Context<'m>, Placed { mut ty, class, by }: Placed<'m>) {
    // Each element of an array of descriptors is a buffer of its own.
    if class != StorageClass::PhysicalStorageBuffer && ty.is_array() && is_block(cx, ty.element()) {
        ty = ty.element();
    }
    let rules = rules_for(cx, ty, class);
    check_under(cx, ty, rules, &|error| explain(error, by, class, rules));
}

/// Reports the first fault of each array and structure in a type, once.
pub(super) fn check_under<'m>(
    cx: &Context<'m>,
    ty: Type<'m>,
    rules: LayoutRules,
    explain: &dyn Fn(Box<Diagnostic>) -> Box<Diagnostic>,
) {
    if !(ty.is_struct() || ty.is_array()) || cx.options.skip_block_layout {
        return;
    }
    let Memo { layouts, checked, pending, members } = &mut *cx.state.decorations.offsets.borrow_mut();
    let layouts = layouts[rules as usize].get_or_insert_with(|| new_layouts(cx, rules));
    let mut checker = Checker { layouts, pending };
    let mut next = Some(Part { ty, phase: 0, matrix: MatrixLayout::default() });
    while let Some(part) = next {
        let key = (part.ty.id(), rules, part.matrix);
        let is_new = if part.phase == 0 && part.matrix == MatrixLayout::default() {
            cx.is_first_visit(part.ty, Pass::Offsets(rules)) && checked.get(&key) != Some(&u16::MAX)
        } else {
            let phases = checked.entry(key).or_default();
            std::mem::replace(phases, *phases | 1 << part.phase) >> part.phase & 1 == 0
        };
        if is_new
            && let Err(error) = if part.ty.is_struct() { checker.structure(part, members) } else { checker.array(part) }
        {
            checked.insert(key, u16::MAX);
            cx.report(Err(explain(error)));
        }
        next = checker.pending.pop();
    }
}

fn rules_for(cx: &Context<'_>, ty: Type<'_>, class: StorageClass) -> LayoutRules {
    let options = cx.options;
    let is_scalar = if class == StorageClass::Workgroup {
        options.workgroup_scalar_block_layout
    } else {
        options.scalar_block_layout
    };
    let is_uniform = class == StorageClass::Uniform
        && !(cx.kinds(ty.id()).may_have(Kinds::of(Decoration::BufferBlock))
            && ty.as_id().has_decoration(Decoration::BufferBlock));
    if is_scalar {
        LayoutRules::Scalar
    } else if is_uniform && !options.uniform_buffer_standard_layout {
        LayoutRules::Std140
    } else {
        LayoutRules::Std430
    }
}

/// Descriptors have the layouts that the options give them, or else that of a bindless handle.
fn new_layouts(cx: &Context<'_>, rules: LayoutRules) -> Layouts {
    let find_mode = || {
        cx.module.section(Section::SamplerImageAddressing).find_map(InstRef::cast::<view::SamplerImageAddressingModeNV>)
    };
    let addressing = cx.has(Capability::BindlessTextureNV).then(find_mode).flatten();
    let handle =
        addressing.map(|mode| DescriptorLayout { size: mode.bit_width() / 8, alignment: mode.bit_width() / 8 });
    let options = cx.options;
    let descriptors = [
        (Op::TypeSampler, options.sampler_descriptor.or(handle)),
        (Op::TypeImage, options.image_descriptor.or(handle)),
        (Op::TypeSampledImage, options.image_descriptor.or(handle)),
        (Op::TypeBufferEXT, options.buffer_descriptor),
        (Op::TypeAccelerationStructureKHR, options.buffer_descriptor),
        (Op::TypeTensorARM, options.tensor_descriptor),
    ];
    let is_relaxed = options.relax_block_layout || cx.env.api_version() >= Version::V1_1;
    let mut layouts = if is_relaxed { Layouts::new(rules).relaxed() } else { Layouts::new(rules) };
    for (opcode, layout) in descriptors {
        if let Some(DescriptorLayout { size, alignment }) = layout {
            layouts = layouts.with_opaque(opcode, Layout { size: size.into(), alignment: alignment.into() });
        }
    }
    layouts
}

/// Adds why the type is laid out, and which feature has looser rules.
#[cold]
fn explain(error: Box<Diagnostic>, by: InstRef<'_>, class: StorageClass, rules: LayoutRules) -> Box<Diagnostic> {
    let name = match rules {
        LayoutRules::Std140 => "std140",
        LayoutRules::Std430 => "std430",
        LayoutRules::Scalar => "scalar",
    };
    let is_about_alignment = [&OFFSET, &STRIDE, &STRADDLE].contains(&error.rule);
    let error = error.related(by, format!("this puts it in {class} storage, under {name} rules"));
    match rules {
        _ if !is_about_alignment => error,
        LayoutRules::Scalar => error,
        LayoutRules::Std140 => error.help("`--uniform-buffer-standard-layout` and `--scalar-block-layout` align less strictly, on devices with those features"),
        _ if class == StorageClass::Workgroup => error.help("`--workgroup-scalar-block-layout` aligns less strictly, on devices with that feature"),
        _ => error.help("`--scalar-block-layout` aligns less strictly, on devices with that feature"),
    }
}

struct Checker<'a, 'm> {
    layouts: &'a mut Layouts,
    pending: &'a mut Vec<Part<'m>>,
}

impl<'m> Checker<'_, 'm> {
    #[inline]
    fn enqueue(&mut self, ty: Type<'m>, offset: u64, matrix: MatrixLayout) {
        if ty.is_struct() || ty.is_array() {
            let phase =
                if self.layouts.limits_straddling() && ty.contains(Contents::STRUCT) { (offset % 16) as u8 } else { 0 };
            self.pending.push(Part { ty, phase, matrix: if ty.is_array() { matrix } else { MatrixLayout::default() } });
        }
    }

    fn array(&mut self, Part { ty, phase, matrix }: Part<'m>) -> Check {
        let Some(decoration) = stride_decoration(ty) else {
            let smallest = self.layouts.array_stride(ty.element());
            let error = error!(MISSING, ty, "{ty} needs an ArrayStride decoration");
            return Err(if smallest > 0 {
                error.help(format!("its elements fit a stride of {smallest}"))
            } else {
                error
            });
        };
        // Where specialization or the device decides the stride, it may well decide the elements' layout too.
        let Some(stride) = self.layouts.bytes(decoration) else { return Ok(()) };
        let element = self.layouts.of(ty.element(), matrix);
        let (alignment, size) = (self.layouts.array_alignment(ty.element(), element), element.size);
        ensure!(
            stride > 0 && stride.is_multiple_of(alignment),
            STRIDE, decoration, "the stride of {ty} must be a positive multiple of {alignment}, but is {stride}";
            .related(ty, "the array")
        );
        ensure!(
            stride >= size,
            STRIDE, decoration, "the elements of {ty} take {size} bytes each, but its stride is {stride}";
            .related(ty, "the array")
        );
        if !ty.element().is_struct() && !ty.element().is_array() {
            return Ok(());
        }
        // The elements' offsets from a 16-byte boundary repeat after at most 16 of them.
        let step = stride % 16;
        let period = 16 >> step.trailing_zeros().min(4);
        let length = ty.length().and_then(IdRef::const_u64).unwrap_or(1);
        for element in (0..length.min(period)).rev() {
            self.enqueue(ty.element(), u64::from(phase) + element * step, matrix);
        }
        Ok(())
    }

    fn structure(&mut self, Part { ty, phase, .. }: Part<'m>, members: &mut Vec<Member>) -> Check {
        members.clear();
        members.reserve(ty.members().len().max(16));
        for index in 0..ty.count() {
            let decorations = MemberDecorations::of(ty, index);
            let Some(offset) = decorations.offset else {
                fail!(MISSING, ty, "{} needs an Offset decoration", name(ty, index));
            };
            let matrix = decorations.matrix();
            if ty.member(index).contains(Contents::MATRIX) {
                self.matrix(ty, index, &decorations, matrix)?;
            }
            if let Some(offset) = self.layouts.bytes(offset) {
                members.push(Member { index, offset, matrix });
            }
        }
        members.sort_by_key(|member| member.offset);
        let mut previous: Option<(&Member, Layout)> = None;
        for member in members.iter() {
            let (member_type, matrix) = (ty.member(member.index), member.matrix);
            let layout = self.layouts.of(member_type, matrix);
            self.is_aligned(ty, member, layout, phase)?;
            if let Some((previous, layout)) = previous.replace((member, layout)) {
                self.follows(ty, member, previous, layout)?;
            }
            self.enqueue(member_type, member.offset.wrapping_add(phase.into()), matrix);
        }
        Ok(())
    }

    fn matrix(&mut self, ty: Type<'m>, index: u32, decorations: &MemberDecorations<'m>, layout: MatrixLayout) -> Check {
        let matrix = ty.member(index).without_arrays();
        if !matrix.is_matrix() {
            return Ok(());
        }
        let smallest = self.layouts.matrix_stride(matrix, layout.row_major);
        ensure!(
            decorations.majorness.is_some(),
            MISSING,
            ty,
            "{} needs a RowMajor or ColMajor decoration",
            name(ty, index)
        );
        ensure!(
            decorations.matrix_stride.is_some(),
            MISSING, ty, "{} needs a MatrixStride decoration", name(ty, index);
            .help(format!("it fits a stride of {smallest}"))
        );
        let (stride, alignment) = (u64::from(layout.stride), self.layouts.of(matrix, layout).alignment);
        ensure!(
            layout.stride >= smallest && stride.is_multiple_of(alignment),
            STRIDE, decorations.matrix_stride,
            "the matrix stride of {} must be a multiple of {alignment} and at least {smallest}, but is {stride}", name(ty, index);
            .related(ty, "the structure").related(matrix, "the matrix")
        );
        Ok(())
    }

    fn is_aligned(&self, ty: Type<'m>, member: &Member, layout: Layout, phase: u8) -> Check {
        let (Member { index, offset, .. }, member_type) = (*member, ty.member(member.index));
        let alignment = layout.alignment;
        ensure!(
            offset.is_multiple_of(alignment),
            OFFSET, offset_of(ty, index), "the offset of {} must be a multiple of {alignment}, but is {offset}", name(ty, index);
            .related(ty, "the structure").vuid(descriptor_vuid(member_type))
        );
        let start = offset.wrapping_add(phase.into()) % 16;
        ensure!(
            !(member_type.is_vector() && self.layouts.limits_straddling() && improperly_straddles(start, layout.size)),
            STRADDLE, offset_of(ty, index),
            "{} starts {start} bytes after a 16-byte boundary, so its {} bytes cross the next one; it must start at a boundary or end by the next", name(ty, index), layout.size;
            .related(ty, "the structure")
        );
        Ok(())
    }

    fn follows(&self, ty: Type<'m>, member: &Member, previous: &Member, layout: Layout) -> Check {
        let (offset, previous_type) = (member.offset, ty.member(previous.index));
        ensure!(
            !previous_type.is_runtime_array(),
            RUNTIME_ARRAY, offset_of(ty, member.index),
            "{} is at offset {offset}, but the runtime array at offset {} has no end", name(ty, member.index), previous.offset;
            .related(ty, "the structure").related(offset_of(ty, previous.index), "the runtime array's offset")
            .help("give the runtime array the highest offset")
        );
        let end = previous.offset.saturating_add(self.layouts.reserved_size(previous_type, layout));
        ensure!(
            offset >= end,
            OVERLAP, offset_of(ty, member.index),
            "{} is at offset {offset}, but member {} {} up to offset {end}", name(ty, member.index), previous.index,
            if offset - previous.offset < layout.size { "takes the bytes" } else { "is padded" };
            .related(ty, "the structure").related(offset_of(ty, previous.index), "the other member's offset")
            .help(format!("move it to offset {end} or later, keeping its alignment"))
        );
        Ok(())
    }
}

#[cold]
fn offset_of(structure: Type<'_>, index: u32) -> Option<DecorationRef<'_>> {
    MemberDecorations::of(structure, index).offset
}

#[cold]
fn name(structure: Type<'_>, index: u32) -> String {
    let ty = structure.member(index);
    match structure.member_name(index).filter(|name| !name.is_empty()) {
        Some(name) => format!("member {index} ({name}: {ty}) of {structure}"),
        None => format!("member {index} ({ty}) of {structure}"),
    }
}

fn descriptor_vuid(ty: Type<'_>) -> Option<&'static str> {
    Some(match ty.opcode() {
        Op::TypeSampler => "11476",
        Op::TypeImage => "11477",
        Op::TypeBufferEXT => "11478",
        Op::TypeAccelerationStructureKHR => "11479",
        Op::TypeTensorARM => "11480",
        _ => return None,
    })
}
