//! Declares the capabilities and extensions that what was built needs.

use crate::state::State;
use spirea_ir::analysis::requirements::{self, Need, Screen};
use spirea_ir::spec::{
    AddressingModel, Capability as C, Decoration, Dim, ImageFormat, Op, OpClass, OpcodeTable, Section, StorageClass,
};
use spirea_ir::{Contents, Inst, InstRef, Type, view};

impl State {
    pub fn require(&mut self, capability: C) {
        let outcome = self.module.add_capability(capability);
        self.check(Op::Capability, outcome);
    }

    pub fn require_extension(&mut self, name: &str) {
        let outcome = self.module.add_extension(name);
        self.check(Op::Extension, outcome);
    }

    pub fn declare_needs(&mut self) {
        let uses_buffer_pointers =
            |inst: InstRef<'_>| inst.result().is_some_and(|id| id.as_type().contains(Contents::BUFFER_POINTER));
        if self.module.addressing_model() == AddressingModel::Logical
            && self.module.section(Section::Globals).any(uses_buffer_pointers)
        {
            self.set_memory_model(AddressingModel::PhysicalStorageBuffer64, self.module.memory_model());
        }
        if self.module.entry_points().next().is_none() {
            self.require(C::Linkage);
        }
        let (mut by_type, mut unmet, mut screen) = (Vec::new(), Vec::new(), Screen::new(&self.module));
        for inst in self.with_possible_needs() {
            by_type.extend(capability_for_types(inst));
            if let Some(variable) = inst.cast() {
                by_type.extend(small_storage(variable).into_iter().flatten());
            }
            note_unmet(inst, &mut screen, &mut unmet);
        }
        let is_small = |inst: InstRef<'_>| {
            inst.opcode().is_type() && matches!(inst.result().map(|id| id.as_type().width()), Some(8 | 16))
        };
        if !self.module.has_capability(C::Kernel) && self.module.section(Section::Globals).any(is_small) {
            by_type.extend(self.module.instructions().flat_map(small_arithmetic));
        }
        by_type.into_iter().for_each(|capability| self.require(capability));
        // What is declared may itself need an extension.
        loop {
            // A need with one way to meet it goes first, as that may meet those with several.
            unmet.sort_by_key(|&(_, need)| need.capabilities().len());
            unmet.drain(..).for_each(|(inst, need)| self.meet(inst, need));
            let declarations =
                self.module.section(Section::Capabilities).chain(self.module.section(Section::Extensions));
            declarations.for_each(|inst| note_unmet(inst, &mut screen, &mut unmet));
            if unmet.is_empty() || self.error.is_some() {
                return;
            }
        }
    }

    /// Most of what is in functions needs nothing, and the builder has noted the rest of what it put there.
    fn with_possible_needs(&self) -> Box<dyn Iterator<Item = InstRef<'_>> + '_> {
        let module = &self.module;
        if self.has_foreign_code {
            return Box::new(module.instructions());
        }
        let noted = self.may_need.iter().filter_map(|&inst| module.get(inst));
        Box::new(module.preamble().chain(module.functions().map(|function| function.first())).chain(noted))
    }

    fn meet(&mut self, inst: Inst, need: Need) {
        let foreign = if self.module.has_capability(C::Kernel) { C::Shader } else { C::Kernel };
        let capability = need
            .capabilities()
            .iter()
            .min_by_key(|&&capability| (capability == foreign, vendor_rank(&capability.to_string())));
        let extension = need.extensions().iter().min_by_key(|extension| vendor_rank(&extension.name()[..7]));
        match (capability, extension) {
            _ if need.is_met(&self.module) => {}
            (Some(&capability), _) => self.require(capability),
            (None, Some(extension)) => self.require_extension(extension.name()),
            (None, None) => {
                let found =
                    requirements::of(self.module.inst(inst)).into_iter().find(|found| !found.need.is_met(&self.module));
                let message = found.map(|found| format!("{found}, but the module is SPIR-V {}", self.module.version()));
                self.origin = self.origins.as_ref().and_then(|origins| origins.get(inst)).unwrap_or(self.origin);
                self.fail(message.unwrap_or_default());
            }
        }
    }
}

#[inline]
fn note_unmet(inst: InstRef<'_>, screen: &mut Screen, unmet: &mut Vec<(Inst, Need)>) {
    if !screen.passes(inst) {
        requirements::visit(inst, |found| {
            unmet.extend((!found.need.is_met(inst.module())).then_some((inst.handle(), found.need)))
        });
        screen.learn(inst);
    }
}

/// Whether an instruction with this many input words is sure to need nothing.
#[inline(always)]
pub(crate) fn is_free(opcode: Op, inputs: usize) -> bool {
    /// The least number of inputs that may need something.
    const fn limit(opcode: Op) -> u16 {
        let Some(row) = opcode.row() else { return 0 };
        let info = &Op::all()[row];
        let is_by_type = opcode.is_variable() || matches!(info.class, OpClass::Atomic | OpClass::Image);
        if is_by_type || requirements::is_gated(opcode) || opcode.is_ext_inst() {
            return 0;
        }
        let mut at = 0;
        while at < info.operands.len() && info.operands[at].kind.enumerants().is_empty() {
            at += 1;
        }
        let results = info.has_result() as usize + info.has_result_type() as usize;
        if at == info.operands.len() { u16::MAX } else { (at - results + 1) as u16 }
    }
    static LIMITS: OpcodeTable<u16> = spirea_ir::opcode_table!(limit);
    inputs < usize::from(*LIMITS.get(opcode))
}

/// Core and Khronos features are the most widely supported, and then those of several vendors.
fn vendor_rank(name: &str) -> u8 {
    match name {
        _ if name.ends_with("KHR") || !name.ends_with(|c: char| c.is_ascii_uppercase() || c == '_') => 0,
        _ if name.ends_with("EXT") => 1,
        _ => 2,
    }
}

/// What the grammar cannot say, because it depends on the types of operands.
#[inline]
fn capability_for_types(inst: InstRef<'_>) -> Option<C> {
    let by_width = |choices: [C; 3]| {
        [16, 32, 64].into_iter().zip(choices).find(|choice| choice.0 == inst.ty().width()).map(|choice| choice.1)
    };
    let without_format = |needed| {
        let image = inst.input_ids().next()?.ty().image()?;
        let shader = !inst.module().has_capability(C::Kernel);
        (shader && image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData).then_some(needed)
    };
    match inst.opcode() {
        Op::AtomicFAddEXT => by_width([C::AtomicFloat16AddEXT, C::AtomicFloat32AddEXT, C::AtomicFloat64AddEXT]),
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
            by_width([C::AtomicFloat16MinMaxEXT, C::AtomicFloat32MinMaxEXT, C::AtomicFloat64MinMaxEXT])
        }
        Op::ImageRead | Op::ImageSparseRead => without_format(C::StorageImageReadWithoutFormat),
        Op::ImageWrite => without_format(C::StorageImageWriteWithoutFormat),
        opcode if opcode.class() == OpClass::Atomic => {
            inst.input_ids().next()?.ty().pointee().contains(Contents::INT64).then_some(C::Int64Atomics)
        }
        _ => None,
    }
}

/// The storage capabilities only let small numbers be loaded, stored, copied, and converted in width.
fn small_arithmetic(inst: InstRef<'_>) -> impl Iterator<Item = C> {
    let is_plain = |ty: Type<'_>| !ty.is_struct() && !ty.is_array();
    let ty = if inst.opcode() == Op::Variable { inst.ty().pointee() } else { inst.ty() };
    let is_storage = match inst.opcode() {
        Op::Variable => small_storage(view::Variable(inst)) != [None; 2],
        Op::Load | Op::Store => is_plain(ty) && inst.input_ids().all(|id| is_plain(id.ty())),
        Op::CopyObject | Op::UConvert | Op::SConvert | Op::FConvert | Op::Name | Op::Decorate => true,
        _ => false,
    };
    let uses = move |small| ty.contains(small) || inst.input_ids().any(|id| id.ty().contains(small));
    let general = [(Contents::INT8, C::Int8), (Contents::INT16, C::Int16), (Contents::FLOAT16, C::Float16)];
    general.into_iter().filter(move |&(small, _)| !is_storage && uses(small)).map(|(_, capability)| capability)
}

fn small_storage(variable: view::Variable<'_>) -> [Option<C>; 2] {
    let ty = variable.ty().pointee();
    let (bytes, halves) = match variable.storage_class() {
        StorageClass::Uniform if !ty.without_arrays().as_id().has_decoration(Decoration::BufferBlock) => {
            (Some(C::UniformAndStorageBuffer8BitAccess), C::UniformAndStorageBuffer16BitAccess)
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => {
            (Some(C::StorageBuffer8BitAccess), C::StorageBuffer16BitAccess)
        }
        StorageClass::PushConstant => (Some(C::StoragePushConstant8), C::StoragePushConstant16),
        StorageClass::Input | StorageClass::Output if !variable.module().has_capability(C::Kernel) => {
            (None, C::StorageInputOutput16)
        }
        _ => return [None; 2],
    };
    [bytes.filter(|_| ty.contains(Contents::INT8)), ty.contains(Contents::INT16 | Contents::FLOAT16).then_some(halves)]
}
