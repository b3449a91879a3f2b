//! Constants, and undefined values.

use super::counted;
use super::ids::describe;
use super::shaped_types::shape_of;
use crate::rules::prelude::*;

rules! {
    TYPE = "constant/type", "Constant-Creation Instructions", "A constant's result type is one that its opcode can make.";
    LITERAL = "constant/literal-bits", "Instruction Operands", "The unused high bits of a literal number are 0, or repeat the sign of a signed integer.";
    CONSTITUENT = "constant/constituent", "OpConstantComposite", "A composite constant is made of constants and undefined values, and a fixed one of none that can be specialized.";
    SHAPE = "constant/composite-shape", "OpConstantComposite", "A composite constant has one constituent of the right type for each of its parts.";
    NULL = "constant/null", "OpConstantNull", "The type of a null constant has a null value.";
    NARROW = "constant/storage-only-type", "SPV_KHR_16bit_storage", "No constant or undefined value has an 8-bit or 16-bit type that the module may only load, store and convert.";
    UNDEFINED = "constant/undefined-void", "OpUndef", "An undefined or a poison value is not void.";
    DATA = "constant/data", "SPV_KHR_constant_data", "Constant data fills a tightly packed array of integers exactly.";
    SIZE_OF = "constant/size-of", "SPV_EXT_descriptor_heap", "OpConstantSizeOfEXT gives the size of a descriptor type, as a 32-bit or 64-bit integer.";
    FUNCTION_POINTER = "constant/function-pointer", "SPV_INTEL_function_pointers", "A function pointer constant points to a function, and has that function's type as its pointee.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse => |_, inst| of_type(inst, Op::TypeBool),
        SpecConstantTargetINTEL | SpecConstantArchitectureINTEL | SpecConstantCapabilitiesINTEL => |_, inst| of_type(inst, Op::TypeBool),
        ConstantSampler => |_, inst| of_type(inst, Op::TypeSampler),
        ConstantPipeStorage => |_, inst| of_type(inst, Op::TypePipeStorage),
        Constant | SpecConstant => number,
        Switch => cases,
        ConstantComposite | SpecConstantComposite => composite,
        ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT => replicated,
        ConstantNull => null,
        Undef | PoisonKHR => undefined,
        ConstantDataKHR | SpecConstantDataKHR => data,
        ConstantSizeOfEXT => size_of,
        ConstantFunctionPointerINTEL => function_pointer,
    },
    ..Family::EMPTY
};

fn of_type(inst: InstRef<'_>, wanted: Op) -> Check {
    let ty = inst.ty();
    ensure!(
        ty.opcode() == wanted,
        TYPE, inst.result_type(), "the result type of {} must be an {wanted}, but is {ty}", inst.title();
        .related(ty, "declared here")
    );
    Ok(())
}

fn number<'m>(cx: &Context<'m>, inst: view::Constant<'m>) -> Check {
    let ty = inst.ty();
    if ty.width() == 32 {
        return Ok(());
    }
    inst.operands().last().map_or(Ok(()), |literal| high_bits(literal, ty))?;
    full_use(cx, *inst)
}

fn cases<'m>(_: &Context<'m>, inst: view::Switch<'m>) -> Check {
    let ty = inst.selector().ty();
    if ty.width().is_multiple_of(32) {
        return Ok(());
    }
    let mut literals = inst.operands().filter(|operand| operand.kind() == OperandKind::LiteralContextDependentNumber);
    literals.try_for_each(|literal| high_bits(literal, ty))
}

fn high_bits<'m>(literal: Operand<'m>, ty: Type<'m>) -> Check {
    let (word, unused) = (literal.words().last().copied().unwrap_or(0), ty.width().wrapping_neg() % 32);
    let signed = ty.is_int() && !ty.is_unsigned();
    let extended = if signed { ((word << unused) as i32 >> unused) as u32 } else { word << unused >> unused };
    ensure!(
        word == extended,
        LITERAL,
        literal,
        "the word {word:#010x} does not fit {ty}: its high {unused} bits must {}",
        if signed { "repeat the sign" } else { "be 0" }
    );
    Ok(())
}

/// Rejects a value of a type that the module's capabilities allow only in memory.
pub(super) fn full_use<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const NARROW_TYPES: [(Contents, Capability); 3] = [
        (Contents::INT8, Capability::Int8),
        (Contents::INT16, Capability::Int16),
        (Contents::FLOAT16, Capability::Float16),
    ];
    let ty = inst.ty();
    let lacking = NARROW_TYPES.into_iter().find(|&(contents, capability)| ty.contains(contents) && !cx.has(capability));
    // If the type has no capability at all, or another constant showed the lack, that has been said.
    if let Some((_, needed)) = lacking.filter(|_| cx.has(Capability::Shader) && !cx.has_errors()) {
        fail!(
            NARROW, inst.result_type(), "{} cannot make {ty}, which this module may only load, store and convert", inst.title();
            .help(format!("declare `OpCapability {needed}`, or make a 32-bit value and convert it"))
        );
    }
    Ok(())
}

fn undefined<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    ensure!(!inst.ty().is_void(), UNDEFINED, inst.result_type(), "{} cannot make a value of type void", inst.title());
    full_use(cx, inst)
}

/// What both forms of composite constant have in common.
fn constituents<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (ty, fixed) = (inst.ty(), !inst.opcode().is_spec_constant());
    ensure!(
        ty.is_composite() || tensor_shape(ty).is_some(),
        TYPE,
        inst.result_type(),
        "the result type of {} must be a composite of known shape, but is {ty}",
        inst.title()
    );
    for id in inst.input_ids() {
        let opcode = id.opcode();
        ensure!(
            opcode.is_constant() || matches!(opcode, Op::Undef | Op::PoisonKHR),
            CONSTITUENT, id, "a constant's constituents must be constants or undefined, but {id} is an {opcode}";
            .related(id.def(), "defined here")
        );
        ensure!(
            !(fixed && opcode.is_spec_constant()),
            CONSTITUENT, id, "{} cannot hold {id}, which is a specialization constant", inst.title();
            .related(id.def(), "defined here").help("declare the whole as a specialization constant too, as `OpSpecConstantComposite` does")
        );
    }
    full_use(cx, inst)
}

fn tensor_shape(ty: Type<'_>) -> Option<IdRef<'_>> {
    ty.cast::<view::TypeTensorARM>()?.shape()
}

#[inline(always)]
fn part<'m>(id: IdRef<'m>, whole: Type<'m>, wanted: Type<'m>) -> Check {
    ensure!(
        id.ty() == wanted,
        SHAPE, id, "{whole} needs a constituent of type {wanted} here, but {id} is {}", id.ty(); .related(id.def(), "defined here")
    );
    Ok(())
}

fn composite<'m>(cx: &Context<'m>, inst: view::ConstantComposite<'m>) -> Check {
    constituents(cx, *inst)?;
    let (ty, given) = (inst.ty(), inst.constituents().len() as u64);
    let wanted = match ty.opcode() {
        Op::TypeArray => ty.length().and_then(IdRef::const_u64),
        Op::TypeTensorARM => tensor_shape(ty).and_then(|shape| shape_of(shape).next()?),
        _ if ty.is_cooperative_matrix() => Some(1),
        _ => (ty.count() > 0 || ty.is_struct()).then_some(ty.count().into()),
    };
    if let Some(wanted) = wanted.filter(|&wanted| wanted != given) {
        fail!(SHAPE, *inst, "a constant of type {ty} takes {}, but this one has {given}", counted(wanted, "constituent"); .related(ty, "the type"));
    }
    match ty.cast::<view::TypeTensorARM>().and_then(view::TypeTensorARM::rank).map(IdRef::const_u64) {
        Some(None) => Ok(()),
        Some(Some(rank @ 2..)) => inst.constituents().try_for_each(|id| slice(id, ty, rank)),
        _ => inst.constituents().zip(0..).try_for_each(|(id, index)| part(id, ty, ty.part(index))),
    }
}

/// A constituent of a tensor with several dimensions is a tensor of the inner ones.
fn slice<'m>(id: IdRef<'m>, whole: Type<'m>, rank: u64) -> Check {
    let ty = id.ty();
    let sizes = |ty| tensor_shape(ty).into_iter().flat_map(shape_of);
    let fits = ty.cast::<view::TypeTensorARM>().is_some_and(|tensor| {
        ty.element() == whole.element()
            && tensor.rank().and_then(IdRef::const_u64).is_none_or(|inner| inner == rank - 1)
            && sizes(whole).skip(1).zip(sizes(ty)).all(|(outer, inner)| outer.zip(inner).is_none_or(|(a, b)| a == b))
    });
    ensure!(
        fits,
        SHAPE, id, "a part of {whole} must be a tensor with its element type and its inner dimensions, but {id} is {ty}";
        .related(ty, "the part's type").related(whole, "the whole's type")
    );
    Ok(())
}

fn replicated<'m>(cx: &Context<'m>, inst: view::ConstantCompositeReplicateEXT<'m>) -> Check {
    constituents(cx, *inst)?;
    let ty = inst.ty();
    let mut parts = ty.members().chain((!ty.is_struct()).then(|| ty.element()));
    parts.try_for_each(|wanted| part(inst.value(), ty, wanted))
}

fn null<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let ty = inst.ty();
    if let Some(obstacle) = without_null(cx, ty) {
        let holder = if obstacle == ty { String::new() } else { format!(": it holds {obstacle}, which has none") };
        fail!(NULL, inst.result_type(), "{ty} has no null value{holder}"; .related(obstacle, "declared here"));
    }
    full_use(cx, inst)
}

/// The part of a type that keeps it from having a null value.
fn without_null<'m>(cx: &Context<'m>, ty: Type<'m>) -> Option<Type<'m>> {
    const DOUBTFUL: Contents =
        Contents::OPAQUE.or(Contents::RUNTIME_ARRAY).or(Contents::BUFFER_POINTER).or(Contents::VOID);
    let mut seen = cx.state.foundation.nullable.borrow_mut();
    let (mut pending, mut next) = (Vec::new(), Some(ty));
    while let Some(ty) = next {
        match ty.opcode() {
            _ if !ty.contains(DOUBTFUL) || !seen.insert(ty.id()) => {}
            Op::TypeStruct => pending.extend(ty.members()),
            Op::TypeArray | Op::TypeVector => pending.push(ty.element()),
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => {}
            _ if tensor_shape(ty).is_some() => {}
            _ => return Some(ty),
        }
        next = pending.pop();
    }
    None
}

fn data<'m>(cx: &Context<'m>, inst: view::ConstantDataKHR<'m>) -> Check {
    let (ty, given) = (inst.ty(), inst.data().len() as u128);
    ensure!(
        ty.is_sized_array() && ty.element().is_int(),
        DATA,
        inst.result_type(),
        "constant data must be an array of integers, but is {ty}"
    );
    if let Some(stride) = ty.as_id().decoration(Decoration::ArrayStride) {
        fail!(DATA, inst.result_type(), "constant data is packed, so its type cannot have a stride"; .related(stride, "the stride"));
    }
    let bits =
        ty.length().and_then(IdRef::const_u64).map(|length| u128::from(length) * u128::from(ty.element().width()));
    if let Some(wanted) = bits.map(|bits| bits.div_ceil(32)).filter(|&wanted| wanted != given) {
        fail!(DATA, *inst, "{ty} takes {} of data, but the constant has {given}", counted(wanted, "word"));
    }
    ensure!(given > 0, DATA, *inst, "constant data needs at least one word");
    full_use(cx, *inst)
}

fn size_of<'m>(_: &Context<'m>, inst: view::ConstantSizeOfEXT<'m>) -> Check {
    let (ty, measured) = (inst.ty(), inst.type_());
    ensure!(
        ty.is_int() && matches!(ty.width(), 32 | 64),
        SIZE_OF,
        inst.result_type(),
        "a descriptor's size must be a 32-bit or 64-bit integer, but is {ty}"
    );
    let descriptors =
        [Op::TypeImage, Op::TypeSampler, Op::TypeBufferEXT, Op::TypeAccelerationStructureKHR, Op::TypeTensorARM];
    ensure!(
        descriptors.contains(&measured.opcode()),
        SIZE_OF,
        measured,
        "OpConstantSizeOfEXT measures an {}, but {measured} is {}",
        one_of(descriptors),
        describe(measured)
    );
    Ok(())
}

fn function_pointer<'m>(_: &Context<'m>, inst: view::ConstantFunctionPointerINTEL<'m>) -> Check {
    let (ty, id) = (inst.ty(), inst.function());
    let Some(function) = id.cast::<view::Function>() else {
        fail!(FUNCTION_POINTER, id, "a function pointer must point to a function, but {id} is {}", describe(id));
    };
    let wanted = function.function_type().as_type();
    ensure!(
        ty.is_typed_pointer() && ty.pointee() == wanted,
        FUNCTION_POINTER, inst.result_type(), "the result type must be a pointer to {wanted}, but is {ty}";
        .related(*function, "the function")
    );
    Ok(())
}
