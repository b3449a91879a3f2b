//! What a pipeline layout is made from: bindings, push constants, and the members of their blocks.

use super::id::{name, number};
use serde_json::{Value, json};
use spirea::ir::analysis::evaluate::Evaluator;
use spirea::ir::analysis::layout::{LayoutRules, Layouts, MatrixLayout, MemberDecorations, stride_decoration};
use spirea::ir::analysis::provenance::data_type;
use spirea::ir::{Id, IdRef, Type};
use spirea::spec::{Decoration, Dim, ExecutionModel, ImageFormat, Op, StorageClass};
use std::collections::HashMap;

/// Sizes come from the declared offsets and strides, which no set of rules changes.
fn layouts() -> Layouts {
    Layouts::new(LayoutRules::Scalar)
}

/// What is the same for all variables of one structure type.
#[derive(Clone, Copy)]
struct Block {
    /// Where the first member starts.
    offset: Option<u32>,
    /// Where the last member ends, without a trailing array whose length is not fixed.
    size: u64,
    /// What each element of such an array adds.
    element_size: Option<u32>,
    /// Whether all members are `NonWritable`, and whether all are `NonReadable`.
    forbids: [bool; 2],
}

const FORBIDDING: [Decoration; 2] = [Decoration::NonWritable, Decoration::NonReadable];

pub struct Resources<'e> {
    constants: &'e Evaluator,
    layouts: Layouts,
    blocks: HashMap<Id, Block>,
}

impl<'e> Resources<'e> {
    pub fn new(constants: &'e Evaluator) -> Self {
        Self { constants, layouts: layouts(), blocks: HashMap::new() }
    }

    fn block(&mut self, ty: Type<'_>) -> Option<Block> {
        let members = 0..ty.members().len() as u32;
        let measure = || Block {
            offset: members.clone().filter_map(|at| Some(ty.member_decoration(at, Decoration::Offset)?.value())).min(),
            size: self.layouts.of(ty, MatrixLayout::default()).size,
            element_size: (ty.members().next_back())
                .filter(|last| last.is_array() && last.length().and_then(IdRef::const_u64).is_none())
                .and_then(|last| number(last.as_id(), Decoration::ArrayStride)),
            forbids: FORBIDDING
                .map(|kind| !members.is_empty() && members.clone().all(|at| ty.member_decoration(at, kind).is_some())),
        };
        ty.is_struct().then(|| *self.blocks.entry(ty.id()).or_insert_with(measure))
    }

    /// `stages` are those of the entry points that use the variable.
    pub fn binding(&mut self, variable: IdRef<'_>, stages: &[ExecutionModel]) -> Value {
        let (ty, kind) = (data_type(variable), descriptor_kind(variable));
        let (block, image) = (self.block(ty.without_arrays()), ty.without_arrays().image());
        let forbids =
            |which: usize| variable.has_decoration(FORBIDDING[which]) || block.is_some_and(|it| it.forbids[which]);
        let access = match (forbids(0), forbids(1)) {
            (false, false) => "read-write",
            (true, false) => "read",
            (false, true) => "write",
            (true, true) => "none",
        };
        json!({
            "set": number(variable, Decoration::DescriptorSet),
            "binding": number(variable, Decoration::Binding),
            "id": variable.id().0,
            "name": name(variable),
            "kind": kind,
            "count": self.descriptors(ty),
            "access": kind.starts_with("storage").then_some(access),
            "format": image.map(|image| image.format).filter(|&it| it != ImageFormat::Unknown).map(|it| it.to_string()),
            "attachment": number(variable, Decoration::InputAttachmentIndex),
            "size": block.map(|block| block.size),
            "element_size": block.and_then(|block| block.element_size),
            "stages": stages.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "type": ty.to_string(),
        })
    }

    /// How many descriptors an array has, by the defaults of specialization constants. Nothing for a single one.
    fn descriptors(&self, ty: Type<'_>) -> Value {
        let levels = std::iter::successors(Some(ty), |ty| Some(ty.element())).take(ty.depth() as usize);
        let mut lengths = levels.take_while(|ty| ty.is_array()).map(|array| self.constants.scalar(array.length()?));
        match lengths.try_fold(1u64, |count, length| Some(count.saturating_mul(length?))) {
            _ if !ty.is_array() => Value::Null,
            Some(count) => count.into(),
            None => "unbounded".into(),
        }
    }

    /// The offset and the size are those of a `VkPushConstantRange`.
    pub fn push_constant(&mut self, variable: IdRef<'_>, stages: &[ExecutionModel]) -> Value {
        let block = self.block(data_type(variable));
        json!({
            "id": variable.id().0,
            "name": name(variable),
            "offset": block.and_then(|block| block.offset),
            "size": block.map(|block| block.size.saturating_sub(block.offset.unwrap_or(0).into())),
            "stages": stages.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "type": data_type(variable).to_string(),
        })
    }
}

/// The members of a structure, with their places if it is laid out explicitly.
pub fn members(structure: Type<'_>) -> Vec<Value> {
    let mut layouts = layouts();
    let describe = |(member, ty): (u32, Type<'_>)| {
        let decorations = MemberDecorations::of(structure, member);
        let size = decorations.offset.map(|_| layouts.of_member(structure, member).size).filter(|&size| size > 0);
        let [offset, array_stride, matrix_stride] =
            [decorations.offset, stride_decoration(ty).filter(|_| ty.is_array()), decorations.matrix_stride]
                .map(|found| layouts.bytes(found?));
        json!({
            "member": member,
            "name": structure.member_name(member).map(|name| name.to_str()),
            "offset": offset,
            "size": size,
            "array_stride": array_stride,
            "matrix_stride": matrix_stride,
            "matrix_order": decorations.majorness.map(|found| found.kind.to_string()),
            "type": ty.to_string(),
        })
    };
    (0..).zip(structure.members()).filter(|_| structure.is_struct()).map(describe).collect()
}

fn descriptor_kind(variable: IdRef<'_>) -> &'static str {
    let ty = data_type(variable).without_arrays();
    let image = ty.image().map(|image| (image.dim, image.sampled == 2));
    match (variable.ty().storage_class(), ty.opcode(), image) {
        (Some(StorageClass::StorageBuffer), ..) => "storage buffer",
        (Some(StorageClass::Uniform), ..) if ty.as_id().has_decoration(Decoration::BufferBlock) => "storage buffer",
        (Some(StorageClass::Uniform), ..) => "uniform buffer",
        (_, _, Some((Dim::Buffer, true))) => "storage texel buffer",
        (_, _, Some((Dim::Buffer, false))) => "uniform texel buffer",
        (_, _, Some((Dim::SubpassData, _))) => "input attachment",
        (_, Op::TypeSampledImage, _) => "combined image sampler",
        (_, _, Some((_, true))) => "storage image",
        (_, _, Some((_, false))) => "sampled image",
        (_, Op::TypeSampler, _) => "sampler",
        (_, Op::TypeAccelerationStructureKHR, _) => "acceleration structure",
        (_, Op::TypeTensorARM, _) => "tensor",
        _ => "other",
    }
}
