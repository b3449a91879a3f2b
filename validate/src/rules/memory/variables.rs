//! Variables.

use super::{descriptor_type, logical, small_types};
use crate::rules::is_handle;
use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::{data_type, is_logical};

rules! {
    TYPE = "variable/type", "OpVariable", "A variable's result type is a pointer into the variable's own storage class.";
    DATA_TYPE = "variable/data-type", "SPV_KHR_untyped_pointers", "An untyped variable has a data type, unless its storage class and environment let it go without.", "VUID-StandaloneSpirv-OpUntypedVariableKHR-11167", "VUID-StandaloneSpirv-OpUntypedVariableKHR-11347";
    ELEMENT = "variable/array-element", "SPV_INTEL_variable_length_array", "The Element Type of an untyped variable-length array is a type that holds data.";
    CLASS = "variable/storage-class", "OpVariable", "Variables in functions, and only those, are in Function storage; none is in Generic or PhysicalStorageBuffer.";
    COUNT = "variable/count", "Universal Limits", "A module has no more local and global variables than the limits allow.";
    INITIALIZER = "variable/initializer", "OpVariable", "An initializer is a constant or a global variable, of the type that the variable holds.";
    INITIALIZED_CLASS = "variable/initializer-storage-class", "OpVariable", "Only variables in some storage classes have initializers.", "VUID-StandaloneSpirv-OpVariable-04651", "VUID-StandaloneSpirv-OpVariable-04734";
    BOOL = "variable/boolean", "OpTypeBool", "Booleans have no layout, so they are not stored where the application or another stage sees them.", "VUID-StandaloneSpirv-Input-07290";
    POINTER = "variable/holds-pointer", "Universal Validation Rules", "A variable holds a logical pointer only in Function or Private storage, and with a variable pointers capability.";
    COOPERATIVE = "variable/cooperative-type", "SPV_KHR_cooperative_matrix", "Cooperative matrices and vectors are stored in Function or Private storage.";
    LONG_VECTOR = "variable/long-vector", "Vulkan: Standalone SPIR-V Validation", "Long vectors stay out of stage interfaces, and those of specialized length out of explicit layouts.", "VUID-StandaloneSpirv-Type-12297", "VUID-StandaloneSpirv-Function-12294";
    SMALL_FLOAT = "variable/small-float", "SPV_EXT_ocp_microscaling_types", "Floats below 8 bits are stored in Function or Private storage, and no alternative encoding is an input or an output.", "VUID-StandaloneSpirv-OpTypeFloat-10370", "VUID-StandaloneSpirv-OpTypeFloat-10823";
    RESOURCE = "variable/resource-type", "Vulkan: Standalone SPIR-V Validation", "UniformConstant variables hold opaque handles, and buffers and push constants hold structures.", "VUID-StandaloneSpirv-UniformConstant-04655", "VUID-StandaloneSpirv-Uniform-06807", "VUID-StandaloneSpirv-PushConstant-06808";
    RUNTIME_ARRAY = "variable/runtime-array", "Vulkan: Standalone SPIR-V Validation", "A runtime array is the end of a buffer's block, or an array of descriptors.", "VUID-StandaloneSpirv-OpTypeRuntimeArray-04680";
    TILE_IMAGE = "variable/tile-image", "SPV_EXT_shader_tile_image", "TileImageEXT variables hold images whose Dim is TileImageDataEXT.", "VUID-StandaloneSpirv-None-08724";
    TILE_ATTACHMENT = "variable/tile-attachment", "SPV_QCOM_tile_shading", "A TileAttachmentQCOM variable is a 2D image with a descriptor set and a binding, and is not queried.", "VUID-StandaloneSpirv-OpTypeImage-10693", "VUID-StandaloneSpirv-TileAttachmentQCOM-10695", "VUID-StandaloneSpirv-TileAttachmentQCOM-10697";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        Variable => |cx, inst| if counts_as_plain_local(cx, inst) { Ok(()) } else { variable(cx, inst) },
        UntypedVariableKHR => variable,
        UntypedVariableLengthArrayINTEL => array_element,
    },
    ..Family::EMPTY
};

/// What some storage class or capability may forbid a variable to hold.
const RESTRICTED: Contents = Contents::BOOL
    .or(Contents::POINTER)
    .or(Contents::COOPERATIVE_MATRIX)
    .or(Contents::ID_VECTOR)
    .or(Contents::LONG_VECTOR)
    .or(Contents::RUNTIME_ARRAY)
    .or(Contents::TINY_FLOAT)
    .or(Contents::FLOAT8)
    .or(Contents::BFLOAT16);

#[derive(Clone, Copy)]
struct Variable<'m> {
    inst: InstRef<'m>,
    id: IdRef<'m>,
    class: StorageClass,
    /// What it holds.
    ty: Type<'m>,
}

/// Counts a variable of the frequent kind that [`variable`] accepts at a glance, and no other.
#[cfg_attr(not(debug_assertions), inline(always))]
fn counts_as_plain_local(cx: &Context<'_>, variable: view::Variable<'_>) -> bool {
    let (pointer, count) = (variable.ty(), &cx.state.memory.local_variables);
    let ty = pointer.pointee();
    let is_plain = !variable.is_global()
        && variable.storage_class() == StorageClass::Function
        && pointer.storage_class() == Some(StorageClass::Function)
        && ty.exists()
        && !ty.contains(Contents::RUNTIME_ARRAY)
        && !(ty.contains(Contents::OTHER_POINTER) && is_logical(pointer))
        && !(ty.contains(small_types::INDIRECT.or(small_types::SMALL)) && small_types::any(cx))
        && variable.initializer().is_none_or(|value| value.is_constant() && value.ty() == ty)
        && count.get() < cx.options.limits.local_variables;
    count.set(count.get() + u32::from(is_plain));
    is_plain
}

#[inline(never)]
fn variable<'m>(cx: &Context<'m>, declared: view::Variable<'m>) -> Check {
    let (inst, class, pointer) = (*declared, declared.storage_class(), declared.ty());
    let (id, untyped) = (cx.module.id(inst.id()), inst.cast::<view::UntypedVariableKHR>());
    ensure!(
        if untyped.is_some() { pointer.is_untyped_pointer() } else { pointer.is_typed_pointer() },
        TYPE,
        inst.result_type(),
        "the result type of {} must be an {}, but is {pointer}",
        inst.title(),
        if untyped.is_some() { Op::TypeUntypedPointerKHR } else { Op::TypePointer }
    );
    ensure!(
        pointer.storage_class() == Some(class),
        TYPE, inst, "{id} is declared in {class} storage, but its type is {pointer}"; .related(pointer, "the type")
    );
    let variable = Variable { inst, id, class, ty: data_type(id) };
    variable.place(cx)?;
    if let Some(untyped) = untyped {
        variable.data_type(cx, untyped.data_type())?;
    }
    if let Some(initializer) = untyped.map_or(declared.initializer(), view::UntypedVariableKHR::initializer) {
        variable.initializer(cx, initializer)?;
    }
    if class != StorageClass::Function && variable.ty.exists() {
        variable.resource(cx)?;
    }
    if variable.ty.contains(RESTRICTED) {
        variable.booleans()?;
        variable.pointers(cx)?;
        variable.special_types(cx)?;
        variable.runtime_arrays(cx)?;
    }
    if small_types::any(cx) { small_types::variable(cx, inst, class, variable.ty) } else { Ok(()) }
}

fn array_element<'m>(_: &Context<'m>, array: view::UntypedVariableLengthArrayINTEL<'m>) -> Check {
    let element = array.element_type();
    ensure!(
        element.is_type() && !matches!(element.opcode(), Op::TypeVoid | Op::TypeFunction),
        ELEMENT, element, "the Element Type of a variable-length array must be a type that holds data, but {element} is an {}", element.opcode();
        .related(element.def(), "defined here")
    );
    Ok(())
}

impl<'m> Variable<'m> {
    fn is_private(self) -> bool {
        matches!(self.class, StorageClass::Function | StorageClass::Private)
    }

    #[inline]
    fn place(self, cx: &Context<'m>) -> Check {
        let Self { inst, id, class, .. } = self;
        let (state, limits) = (&cx.state.memory, &cx.options.limits);
        let (count, limit, kind) = if inst.is_global() {
            ensure!(
                class != StorageClass::Function,
                CLASS, inst, "{id} is in Function storage, but is declared outside every function";
                .help("move it to the start of a function, or use Private storage")
            );
            ensure!(
                !matches!(class, StorageClass::Generic | StorageClass::PhysicalStorageBuffer),
                CLASS,
                inst,
                "{id} cannot be in {class} storage, which only pointers refer to"
            );
            (&state.global_variables, limits.global_variables, "global")
        } else {
            ensure!(
                class == StorageClass::Function,
                CLASS,
                inst,
                "{id} is declared in a function, so it must be in Function storage, not {class}"
            );
            (&state.local_variables, limits.local_variables, "local")
        };
        ensure!(
            count.replace(count.get().saturating_add(1)) != limit,
            COUNT, inst, "the module has more than {limit} {kind} variables";
            .help(format!("`--max-{kind}-variables` raises the limit"))
        );
        Ok(())
    }

    fn data_type(self, cx: &Context<'m>, data_type: Option<IdRef<'m>>) -> Check {
        let Self { inst, id, class, .. } = self;
        match data_type {
            Some(ty) => ensure!(ty.is_type(), DATA_TYPE, ty, "the data type of {id} must be a type, but {ty} is not"),
            None if cx.vulkan && class == StorageClass::UniformConstant => ensure!(
                super::heaps::heap_of(id).is_some(),
                DATA_TYPE, inst, "{id} needs a data type, since it is not a descriptor heap";
                .vuid("11347").help("give a data type, or decorate it with BuiltIn ResourceHeapEXT or SamplerHeapEXT")
            ),
            None => ensure!(
                !(cx.vulkan || self.is_private() || class == StorageClass::Workgroup),
                DATA_TYPE, inst, "{id} needs a data type, since it is in {class} storage"; .vuid("11167")
            ),
        }
        Ok(())
    }

    fn initializer(self, cx: &Context<'m>, value: IdRef<'m>) -> Check {
        let Self { id, class, ty, .. } = self;
        ensure!(
            value.is_constant() || value.opcode().is_variable() && value.def().is_some_and(InstRef::is_global),
            INITIALIZER, value, "an initializer must be a constant or a global variable, but {value} comes from {}", value.opcode();
            .related(value.def(), "defined here").help("store the value with OpStore instead")
        );
        ensure!(
            value.ty() == ty,
            INITIALIZER, value, "{id} holds {ty}, but its initializer {value} is {}", value.ty();
            .related(value.def(), "defined here")
        );
        let allowed = match class {
            StorageClass::Function | StorageClass::Private | StorageClass::Output | StorageClass::Workgroup => true,
            StorageClass::Input
            | StorageClass::TaskPayloadWorkgroupEXT
            | StorageClass::HitObjectAttributeNV
            | StorageClass::HitObjectAttributeEXT => false,
            _ => !cx.vulkan,
        };
        ensure!(allowed, INITIALIZED_CLASS, value, "{id} is in {class} storage, so it cannot have an initializer";
            .vuid("04651").help("remove it; initializers are for Function, Private, Output and Workgroup storage"));
        ensure!(
            !cx.vulkan || class != StorageClass::Workgroup || value.opcode() == Op::ConstantNull,
            INITIALIZED_CLASS, value, "in Vulkan, only OpConstantNull initializes Workgroup storage, but {value} comes from {}", value.opcode();
            .vuid("04734").related(value.def(), "defined here")
        );
        Ok(())
    }

    fn resource(self, cx: &Context<'m>) -> Check {
        let Self { inst, id, class, ty } = self;
        let (fits, wanted, vuid) = match class {
            StorageClass::TileAttachmentQCOM => return self.tile_attachment(),
            StorageClass::TileImageEXT => {
                ensure!(
                    ty.without_arrays().image().is_some_and(|image| image.dim == Dim::TileImageDataEXT),
                    TILE_IMAGE,
                    inst,
                    "TileImageEXT storage is for images whose Dim is TileImageDataEXT, but {id} holds {ty}"
                );
                return Ok(());
            }
            _ if !cx.vulkan => return Ok(()),
            StorageClass::UniformConstant => (
                is_handle(descriptor_type(ty)),
                "an image, a sampler, a sampled image, an acceleration structure or a tensor, or an array of one",
                "04655",
            ),
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                (descriptor_type(ty).is_struct(), "a structure or an array of structures", "06807")
            }
            StorageClass::PushConstant => (ty.is_struct(), "a structure", "06808"),
            _ => return Ok(()),
        };
        ensure!(
            fits,
            RESOURCE, inst, "in Vulkan, a {class} variable must hold {wanted}, but {id} holds {ty}";
            .vuid(vuid).related(ty, "the type")
        );
        Ok(())
    }

    fn tile_attachment(self) -> Check {
        let Self { inst, id, ty, .. } = self;
        if let Some(image) = ty.image() {
            ensure!(
                image.dim == Dim::Dim2D,
                TILE_ATTACHMENT, inst, "a tile attachment must be a 2D image, but {id} is {}", image.dim;
                .vuid("10693").related(ty, "the type")
            );
            ensure!(
                image.sampled != 0,
                TILE_ATTACHMENT, inst, "a tile attachment must be a sampled image (1) or a storage image (2), but {id} has Sampled 0";
                .vuid(None).related(ty, "the type")
            );
        }
        let loads = id.users().filter(|user| user.opcode() == Op::Load);
        let is_query = |user: &InstRef<'_>| user.title().starts_with("OpImageQuery");
        if let Some(query) = loads.flat_map(super::users_of).find(is_query) {
            fail!(
                TILE_ATTACHMENT, query, "{} cannot query the tile attachment {id}", query.title();
                .vuid("10697").related(inst, "declared here")
            );
        }
        for needed in [Decoration::DescriptorSet, Decoration::Binding] {
            ensure!(id.has_decoration(needed), TILE_ATTACHMENT, inst, "the tile attachment {id} needs a {needed} decoration"; .vuid("10695"));
        }
        Ok(())
    }

    fn booleans(self) -> Check {
        let Self { inst, id, class, ty } = self;
        let (allowed, vuid) = match class {
            _ if !ty.contains(Contents::BOOL) => return Ok(()),
            StorageClass::Input | StorageClass::Output => {
                let of_member = ty.without_arrays().member_decoration(0, Decoration::BuiltIn);
                (id.has_decoration(Decoration::BuiltIn) || of_member.is_some(), Some("07290"))
            }
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PushConstant
            | StorageClass::ShaderRecordBufferKHR
            | StorageClass::AtomicCounter
            | StorageClass::Image
            | StorageClass::TileAttachmentQCOM
            | StorageClass::CodeSectionINTEL
            | StorageClass::DeviceOnlyALTERA
            | StorageClass::HostOnlyALTERA => (false, None),
            _ => return Ok(()),
        };
        ensure!(
            allowed,
            BOOL, inst, "{id} holds a Boolean, which has no representation in {class} storage";
            .vuid(vuid).related(ty, "its type").help("hold an integer, and compare it with 0")
        );
        Ok(())
    }

    fn pointers(self, cx: &Context<'m>) -> Check {
        let Self { inst, id, class, ty } = self;
        if !ty.contains(Contents::OTHER_POINTER) || !is_logical(inst.ty()) || cx.options.relaxes_logical_pointers() {
            return Ok(());
        }
        let Some(held) = logical::forbidden_pointer_in(cx, ty) else {
            ensure!(
                self.is_private(),
                POINTER,
                inst,
                "{id} holds a logical pointer, so it must be in Function or Private storage, not {class}"
            );
            return Ok(());
        };
        fail!(
            POINTER, inst, "{id} cannot hold {held}, which is a logical pointer";
            .related(held, "the pointer type").help(logical::advice(held))
        )
    }

    fn special_types(self, cx: &Context<'m>) -> Check {
        let Self { inst, id, class, ty } = self;
        if self.is_private() {
            return Ok(());
        }
        let id_vectors_are_cooperative = cx.vulkan && !cx.has(Capability::LongVectorEXT);
        ensure!(
            !(ty.contains(Contents::COOPERATIVE_MATRIX)
                || id_vectors_are_cooperative && ty.contains(Contents::ID_VECTOR)),
            COOPERATIVE,
            inst,
            "{id} holds {ty}, but cooperative types are only for Function and Private storage, not {class}"
        );
        ensure!(
            !ty.contains(Contents::TINY_FLOAT),
            SMALL_FLOAT,
            inst,
            "{id} holds {ty}, but floats below 8 bits are only for Function and Private storage, not {class}"
        );
        if !cx.vulkan {
            return Ok(());
        }
        ensure!(
            !matches!(class, StorageClass::Input | StorageClass::Output) || !ty.contains(Contents::BFLOAT16 | Contents::FLOAT8),
            SMALL_FLOAT, inst, "{id} holds {ty}, but in Vulkan only IEEE 754 floats can be in {class} storage";
            .vuid(if ty.contains(Contents::BFLOAT16) { "10370" } else { "10823" })
        );
        let is_buffer = matches!(
            class,
            StorageClass::Uniform
                | StorageClass::StorageBuffer
                | StorageClass::PushConstant
                | StorageClass::ShaderRecordBufferKHR
        );
        ensure!(
            is_buffer || class == StorageClass::Workgroup || !ty.contains(Contents::LONG_VECTOR),
            LONG_VECTOR, inst, "{id} holds {ty}, but vectors in {class} storage have at most four components"; .vuid("12297")
        );
        let is_specialized = |part: Type<'_>| part.is_vector() && part.count() == 0;
        if ty.contains(Contents::ID_VECTOR)
            && (is_buffer || ty.is_block())
            && let Some(vector) = super::find_part(&cx.state.memory.memos().specialized_vectors, ty, is_specialized)
        {
            fail!(
                LONG_VECTOR, inst, "{id} has an explicit layout, so the length of {vector} cannot be a specialization constant";
                .vuid("12294").related(vector, "the vector type")
            );
        }
        Ok(())
    }

    fn runtime_arrays(self, cx: &Context<'m>) -> Check {
        let Self { inst, id, class, ty } = self;
        if !cx.vulkan || !ty.contains(Contents::RUNTIME_ARRAY) {
            return Ok(());
        }
        let is_buffer = matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer);
        ensure!(
            is_buffer || class == StorageClass::UniformConstant || ty.is_sized_array(),
            RUNTIME_ARRAY, inst, "{id} holds a runtime array, but nothing gives that a length in {class} storage";
            .related(ty, "its type").help("give the array a length with `OpTypeArray`, or put it in a StorageBuffer block")
        );
        ensure!(
            !ty.is_runtime_array() || cx.has(Capability::RuntimeDescriptorArray),
            RUNTIME_ARRAY, inst, "{id} is a runtime array of descriptors, which needs a capability";
            .help("declare `OpCapability RuntimeDescriptorArray`")
        );
        ensure!(
            !ty.is_struct() || class != StorageClass::StorageBuffer || ty.as_id().has_decoration(Decoration::Block),
            RUNTIME_ARRAY, inst, "{id} ends in a runtime array, so {ty} must be decorated with Block"; .related(ty, "the structure")
        );
        Ok(())
    }
}
