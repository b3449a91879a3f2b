//! The core type declarations.

use super::ids::describe;
use super::opcodes::Traits;
use crate::rules::innermost;
use crate::rules::prelude::*;
use foldhash::HashMap;

rules! {
    DUPLICATE = "type/duplicate", "Types and Variables", "Only structures, arrays and pointers are declared twice with the same operands.";
    INTEGER = "type/integer", "OpTypeInt", "An integer has some bits, and a signedness of 0 or 1; in a kernel, 0.";
    FLOAT = "type/float", "OpTypeFloat", "A floating-point type has the width of its encoding; without one, 16, 32 or 64 bits.";
    VECTOR = "type/vector", "OpTypeVector", "A vector has one or more scalar components.", "VUID-StandaloneSpirv-None-12295";
    MATRIX = "type/matrix", "OpTypeMatrix", "A matrix has 2, 3 or 4 columns, which are floating-point vectors.";
    PART = "type/part", "Type-Declaration Instructions", "Elements, members, pointees, parameters and return types are types; only the last of these and pointees may be void.";
    LENGTH = "type/length", "OpTypeArray", "The length of an array or a vector is an integer constant of at least 1.";
    RUNTIME_ARRAY = "type/runtime-array", "Vulkan: Standalone SPIR-V Validation", "In Vulkan a runtime array is no array's element, and in a structure it is the last member of a block.", "VUID-StandaloneSpirv-OpTypeRuntimeArray-04680";
    OPAQUE_MEMBER = "type/opaque-member", "Vulkan: Standalone SPIR-V Validation", "In Vulkan a structure holds no images, no samplers and none of the opaque types of kernels.", "VUID-StandaloneSpirv-None-04667", "VUID-StandaloneSpirv-DescriptorHeapEXT-11482";
    UNTYPED_POINTER = "type/untyped-pointer", "Vulkan: Standalone SPIR-V Validation", "In Vulkan an untyped pointer points into memory with an explicit layout.", "VUID-StandaloneSpirv-OpTypeUntypedPointerKHR-11417";
    FORWARD_POINTER = "type/forward-pointer", "OpTypeForwardPointer", "A forward pointer announces a later pointer to a structure, in the same storage class; in Vulkan, PhysicalStorageBuffer.", "VUID-StandaloneSpirv-OpTypeForwardPointer-04711";
    FUNCTION_TYPE_USE = "type/function-type-use", "OpTypeFunction", "A function type is used only as the type of a function.";
    MEMBERS_LIMIT = "limit/struct-members", "Universal Limits", "A structure has no more members than the limit.";
    DEPTH_LIMIT = "limit/struct-depth", "Universal Limits", "Structures nest no deeper than the limit.";
    PARAMETERS_LIMIT = "limit/function-parameters", "Universal Limits", "A function has no more parameters than the limit.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        TypeInt => integer,
        TypeFloat => float,
        TypeVector => vector,
        TypeMatrix => matrix,
        TypeArray | TypeRuntimeArray => array,
        TypeNodePayloadArrayAMDX => |_, inst: view::TypeNodePayloadArrayAMDX<'_>| data(inst.payload_type(), "a payload").map(drop),
        TypeStruct => structure,
        TypePointer => |_, inst: view::TypePointer<'_>| any_type(inst.type_(), "a pointer's pointee").map(drop),
        TypeUntypedPointerKHR => untyped_pointer,
        TypeForwardPointer => forward_pointer,
        TypeFunction => function,
    },
    ..Family::EMPTY
};

/// The types that must be unique, as the walk comes to them.
#[derive(Default)]
pub(super) struct Unique<'m> {
    /// A bit for each type's hash. Most modules have few enough types for no two to share one.
    seen: [u64; 32],
    /// All of them, once two have.
    exact: Option<HashMap<(Op, &'m [u32]), InstRef<'m>>>,
}

impl<'m> Unique<'m> {
    fn twin(&mut self, inst: InstRef<'m>) -> Option<InstRef<'m>> {
        let key = |inst: InstRef<'m>| (inst.opcode(), inst.input_words());
        let mix = |hash: u32, &word: &u32| (hash.rotate_left(5) ^ word).wrapping_mul(0x9E37_79B1);
        let bit = (inst.input_words().iter().fold(mix(0, &inst.opcode().0.into()), mix) >> 21) as usize;
        let before = self.seen[bit / 64];
        self.seen[bit / 64] |= 1 << (bit % 64);
        if self.exact.is_none() && self.seen[bit / 64] != before {
            return None;
        }
        let earlier = inst.module().instructions().take_while(|&other| other != inst);
        let unique = earlier.filter(|other| Traits::of_opcode(other.opcode()).unique);
        self.exact.get_or_insert_with(|| unique.map(|other| (key(other), other)).collect()).insert(key(inst), inst)
    }

    #[inline(never)]
    pub fn check(&mut self, cx: &Context<'m>, inst: InstRef<'m>) -> Check {
        let Some(first) = self.twin(inst) else { return Ok(()) };
        let waives = |inst: view::Extension<'_>| inst.name() == "SPV_VALIDATOR_ignore_type_decl_unique";
        ensure!(
            cx.module.section(Section::Extensions).filter_map(InstRef::cast).any(waives),
            DUPLICATE, inst, "the type {} is declared a second time", inst.id_at(0).as_type();
            .related(first, "the first declaration").help("use the first declaration throughout")
        );
        Ok(())
    }
}

/// The type that `id` is, where `what` must be one.
#[inline(always)]
fn any_type<'m>(id: IdRef<'m>, what: &str) -> Check<Type<'m>> {
    ensure!(id.is_type(), PART, id, "{what} must be a type, but {id} is {}", describe(id); .related(id.def(), "defined here"));
    Ok(id.as_type())
}

#[inline(always)]
fn data<'m>(id: IdRef<'m>, what: &str) -> Check<Type<'m>> {
    ensure!(!any_type(id, what)?.is_void(), PART, id, "{what} cannot be void");
    Ok(id.as_type())
}

fn integer<'m>(cx: &Context<'m>, inst: view::TypeInt<'m>) -> Check {
    let signedness = inst.signedness();
    ensure!(inst.width() > 0, INTEGER, *inst, "an integer type cannot have 0 bits");
    ensure!(signedness <= 1, INTEGER, *inst, "the signedness must be 0 or 1, but is {signedness}");
    ensure!(
        signedness == 0 || !cx.has(Capability::Kernel),
        INTEGER,
        *inst,
        "in a kernel the signedness must be 0, but is 1: there the instructions, not the types, are signed"
    );
    Ok(())
}

fn float<'m>(_: &Context<'m>, inst: view::TypeFloat<'m>) -> Check {
    let width = inst.width();
    let Some(encoding) = inst.floating_point_encoding() else {
        ensure!(
            matches!(width, 16 | 32 | 64),
            FLOAT,
            *inst,
            "a floating-point type without an encoding has 16, 32 or 64 bits, not {width}"
        );
        return Ok(());
    };
    let needed = match encoding {
        FPEncoding::BFloat16KHR => 16,
        FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT => 6,
        FPEncoding::Float4E2M1EXT => 4,
        _ => 8,
    };
    ensure!(width == needed, FLOAT, *inst, "the encoding {encoding} has {needed} bits, not {width}");
    Ok(())
}

fn vector<'m>(cx: &Context<'m>, inst: view::TypeVector<'m>) -> Check {
    let component = inst.component_type();
    let ty = component.as_type();
    ensure!(
        ty.is_scalar() || ty.is_typed_pointer() && cx.has(Capability::MaskedGatherScatterINTEL),
        VECTOR, component, "a vector's components must be scalars, but {component} is {}", describe(component); .vuid(None)
    );
    ensure!(inst.component_count() > 0, VECTOR, *inst, "a vector cannot have 0 components");
    Ok(())
}

fn matrix<'m>(_: &Context<'m>, inst: view::TypeMatrix<'m>) -> Check {
    let (column, count) = (inst.column_type(), inst.column_count());
    ensure!(
        column.as_type().is(Class::LITERAL_VECTOR, Class::FLOAT),
        MATRIX,
        column,
        "a matrix's columns must be floating-point vectors, but {column} is {}",
        describe(column)
    );
    ensure!((2..=4).contains(&count), MATRIX, *inst, "a matrix has 2, 3 or 4 columns, not {count}");
    Ok(())
}

fn array<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let element = view::TypeArray(inst).element_type();
    ensure!(
        !(data(element, "an array's element")?.is_runtime_array() && cx.vulkan),
        RUNTIME_ARRAY,
        element,
        "Vulkan has no arrays of runtime arrays, such as {}",
        element.as_type()
    );
    inst.cast::<view::TypeArray>().map_or(Ok(()), |array| length(array.length(), "an array's length"))
}

/// Checks an id that counts something, where `what` names it.
pub(super) fn length(id: IdRef<'_>, what: &str) -> Check {
    let ty = id.ty();
    ensure!(
        id.is_constant() && ty.is_int(),
        LENGTH, id, "{what} must be an integer constant, but {id} is {}", describe(id); .related(id.def(), "defined here")
    );
    let value = if ty.is_unsigned() { id.const_u64().map(i128::from) } else { id.const_i64().map(i128::from) };
    if let Some(value @ ..=0) = value {
        fail!(LENGTH, id, "{what} must be at least 1, but is {value}"; .related(id.def(), "defined here"));
    }
    Ok(())
}

fn structure<'m>(cx: &Context<'m>, inst: view::TypeStruct<'m>) -> Check {
    let (limits, ty, count) = (&cx.options.limits, inst.id_at(0).as_type(), inst.members().len());
    ensure!(
        count <= limits.struct_members as usize,
        MEMBERS_LIMIT, *inst, "the structure has {count} members, above the limit of {}", limits.struct_members;
        .help("raise the limit with `--max-struct-members`")
    );
    for (index, member) in inst.members().enumerate() {
        if data(member, "a structure's member")?.is_runtime_array() && cx.vulkan {
            ensure!(
                index + 1 == count,
                RUNTIME_ARRAY,
                member,
                "a runtime array must be the last member of its structure"
            );
            ensure!(
                ty.is_block(),
                RUNTIME_ARRAY, member, "{ty} ends in a runtime array, so it must be a block";
                .help("decorate the structure with Block")
            );
        }
    }
    // An empty structure has no depth as a type, but is a level of nesting.
    if ty.depth() >= limits.struct_depth {
        let depth = cx.state.foundation.struct_depths.get_or_init(|| struct_depths(cx))[&ty.id()];
        ensure!(
            depth <= limits.struct_depth,
            DEPTH_LIMIT, *inst, "structures nest {depth} deep in this one, above the limit of {}", limits.struct_depth;
            .help("raise the limit with `--max-struct-depth`")
        );
    }
    if cx.vulkan && ty.contains(Contents::OPAQUE | Contents::POINTER) && !cx.options.before_hlsl_legalization {
        inst.members().try_for_each(|member| opaque_member(cx, member))?;
    }
    Ok(())
}

#[cold]
fn struct_depths(cx: &Context<'_>) -> HashMap<Id, u32> {
    let mut depths = HashMap::default();
    for inst in cx.module.section(Section::Globals).filter_map(InstRef::cast::<view::TypeStruct>) {
        let deepest = inst.members().filter_map(|member| depths.get(&member.id()).copied()).max();
        depths.insert(inst.id(), deepest.unwrap_or(0) + 1);
    }
    depths
}

fn opaque_member<'m>(cx: &Context<'m>, member: IdRef<'m>) -> Check {
    let heap = cx.has(Capability::DescriptorHeapEXT);
    let bindless = cx.has(Capability::BindlessTextureNV);
    let forbidden = match innermost(cx, member.as_type()).opcode() {
        Op::TypeImage | Op::TypeSampler => !heap && !bindless,
        Op::TypeSampledImage => !bindless,
        Op::TypeOpaque | Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeQueue | Op::TypeNamedBarrier => true,
        Op::TypePipe | Op::TypePipeStorage | Op::TypeReserveId => true,
        _ => false,
    };
    ensure!(
        !forbidden,
        OPAQUE_MEMBER, member, "in Vulkan a structure cannot have a member of type {}", member.as_type();
        .vuid(if heap { "11482" } else { "04667" }).help("declare it as a variable of its own; for HLSL, let the compiler legalize the module, which does that")
    );
    Ok(())
}

fn untyped_pointer<'m>(cx: &Context<'m>, inst: view::TypeUntypedPointerKHR<'m>) -> Check {
    use StorageClass as S;
    let class = inst.storage_class();
    let needed = match class {
        _ if !cx.vulkan => return Ok(()),
        S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform | S::PushConstant => return Ok(()),
        S::Workgroup => Capability::WorkgroupMemoryExplicitLayoutKHR,
        S::UniformConstant | S::Image => Capability::DescriptorHeapEXT,
        _ => fail!(UNTYPED_POINTER, *inst, "Vulkan has no untyped pointers into {class}, which has no explicit layout"),
    };
    ensure!(
        cx.has(needed),
        UNTYPED_POINTER, *inst, "in Vulkan an untyped pointer into {class} needs the {needed} capability";
        .help(format!("declare `OpCapability {needed}`"))
    );
    Ok(())
}

fn forward_pointer<'m>(cx: &Context<'m>, inst: view::TypeForwardPointer<'m>) -> Check {
    let (id, class) = (inst.pointer_type(), inst.storage_class());
    let failure =
        |message: String| Err(error!(FORWARD_POINTER, id, "{message}").related(id.def(), "defined here").vuid(None));
    let Some(pointer) = id.cast::<view::TypePointer>() else {
        return failure(format!("OpTypeForwardPointer must announce an OpTypePointer, but {id} is an {}", id.opcode()));
    };
    if pointer.index() < inst.index() {
        return failure(format!("OpTypeForwardPointer must come before the declaration of {id}"));
    }
    if pointer.storage_class() != class {
        return failure(format!("{id} is announced in {class}, but declared in {}", pointer.storage_class()));
    }
    if pointer.type_().opcode() != Op::TypeStruct {
        return failure(format!("a forward pointer must point to a structure, but {id} points to {}", pointer.type_()));
    }
    ensure!(
        class == StorageClass::PhysicalStorageBuffer || !cx.vulkan,
        FORWARD_POINTER,
        *inst,
        "in Vulkan a forward pointer must point into PhysicalStorageBuffer, not {class}"
    );
    Ok(())
}

fn function<'m>(cx: &Context<'m>, inst: view::TypeFunction<'m>) -> Check {
    any_type(inst.return_type(), "a function's return type")?;
    for parameter in inst.parameters() {
        any_type(parameter, "a function's parameter")?;
        // Later rules can work past this one.
        cx.report(data(parameter, "a function's parameter").map(drop));
    }
    let (count, limit) = (inst.parameters().len(), cx.options.limits.function_args);
    ensure!(
        count <= limit as usize,
        PARAMETERS_LIMIT, *inst, "the function type has {count} parameters, above the limit of {limit}";
        .help("raise the limit with `--max-function-args`")
    );
    for operand in inst.id_at(0).uses() {
        let user = operand.inst();
        let allowed = match user.opcode() {
            Op::Function | Op::AsmINTEL => true,
            Op::TypePointer => cx.has(Capability::FunctionPointersINTEL),
            _ => super::debug::only_describes(operand),
        };
        ensure!(
            allowed,
            FUNCTION_TYPE_USE, operand, "{} cannot use {}: a function type is only for declaring functions", user.title(), operand.id().as_type();
            .related(*inst, "declared here")
        );
    }
    Ok(())
}
