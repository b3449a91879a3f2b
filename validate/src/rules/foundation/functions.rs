//! Functions, their parameters and variables, and calls.

use super::counted;
use super::debug::only_describes;
use super::ids::describe;
use super::opcodes::function_operands;
use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::is_logical;

rules! {
    TYPE = "function/type", "OpFunction", "A function has a function type, and that type's return type as its result type.";
    PARAMETERS = "function/parameters", "OpFunctionParameter", "Each parameter of a function is one that its function type lists, in that order.";
    USE = "function/use", "OpFunction", "A function's id is only called, made an entry point, or described.";
    VARIABLES = "function/variables-first", "Logical Layout of a Module", "A function's variables are the first instructions of its first block.";
    CALLEE = "function/callee", "OpFunctionCall", "A call names a function, and has its return type.";
    INVOKE = "function/invoke", "Device-Side Enqueue Instructions", "What is enqueued, or asked about as a kernel, is a function.";
    ARGUMENTS = "function/arguments", "OpFunctionCall", "A call has one argument for each parameter, and of the same type.";
    POINTER_ARGUMENT = "function/pointer-argument", "Validation Rules", "With logical addressing a pointer argument is a whole variable or a parameter, in a storage class that can be passed.";
    POINTER_RESULT = "function/pointer-result", "Validation Rules", "With logical addressing a call returns a pointer only as the variable pointer capabilities allow.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        Function => function,
        FunctionCall => call,
        EnqueueKernel | GetKernelWorkGroupSize | GetKernelPreferredWorkGroupSizeMultiple | GetKernelMaxNumSubgroups
        | GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize | GetKernelLocalSizeForSubgroupCount => invoke,
        Variable | UntypedVariableKHR => variable,
    },
    ..Family::EMPTY
};

fn function<'m>(cx: &Context<'m>, inst: view::Function<'m>) -> Check {
    let (id, declared) = (inst.id_at(1), inst.function_type());
    let ty = declared.as_type();
    ensure!(
        ty.opcode() == Op::TypeFunction,
        TYPE,
        declared,
        "a function's type must be an OpTypeFunction, but {declared} is {}",
        describe(declared)
    );
    ensure!(
        inst.ty() == ty.return_type(),
        TYPE, inst.result_type(), "{id} has the result type {}, but its type returns {}", inst.ty(), ty.return_type();
        .related(ty, "its type")
    );
    for operand in id.uses() {
        cx.report(function_use(operand));
    }

    let mut wanted = ty.members();
    for parameter in inst.function().into_iter().flat_map(FunctionRef::parameters) {
        let Some(wanted) = wanted.next() else {
            fail!(PARAMETERS, parameter, "this parameter is one too many: the type of {id} has {}", counted(ty.count(), "parameter"); .related(ty, "its type"));
        };
        if parameter.ty() != wanted {
            let error = error!(
                PARAMETERS,
                parameter.result_type(),
                "the parameter is {}, but the function's type says {wanted}",
                parameter.ty()
            );
            cx.report_at(parameter, error.related(ty, "the function's type"));
        }
    }

    Ok(())
}

fn function_use(operand: Operand<'_>) -> Check {
    let user = operand.inst();
    ensure!(
        function_operands(user.opcode()).contains(operand.position() as u16) || only_describes(operand) || user.is_debug_info(),
        USE, operand, "{} cannot use the function {} as a value", user.title(), operand.id();
        .related(operand.id().def(), "the function")
    );
    Ok(())
}

fn variable<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    if inst.is_global() {
        return Ok(());
    }
    let may_precede = |inst: &InstRef<'_>| inst.opcode().is_line() || inst.is_debug_info() && !inst.is_non_semantic();
    let mut earlier = std::iter::successors(inst.previous(), |inst| inst.previous()).filter(|inst| !may_precede(inst));
    let Some(mut before) = earlier.next().filter(|before| !before.opcode().is_variable()) else { return Ok(()) };
    if before.opcode() == Op::Label {
        ensure!(
            inst.block().and_then(BlockRef::previous).is_none(),
            VARIABLES, inst, "a variable must be in its function's first block";
            .related(inst.function().and_then(FunctionRef::entry), "the first block")
        );
        let Some(stray) = earlier.next().filter(|inst| inst.opcode().is_ext_inst()) else { return Ok(()) };
        before = stray;
    }
    fail!(
        VARIABLES, inst, "a variable must be at the start of its function's first block, but this one follows {}", before.title();
        .related(before, "this comes before it")
    )
}

fn invoke<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    let positions = function_operands(inst.opcode());
    for id in inst.operands().filter(|operand| positions.contains(operand.position() as u16)).map(Operand::id) {
        ensure!(
            id.opcode() == Op::Function,
            INVOKE, id, "the Invoke of {} must be a function, but {id} is {}", inst.title(), describe(id);
            .related(id.def(), "defined here")
        );
    }
    Ok(())
}

fn call<'m>(cx: &Context<'m>, inst: view::FunctionCall<'m>) -> Check {
    let callee = inst.function();
    let Some(function) = callee.cast::<view::Function>() else {
        fail!(CALLEE, callee, "only a function can be called, but {callee} is {}", describe(callee); .related(callee.def(), "defined here"));
    };
    let ty = function.function_type().as_type();
    if ty.return_type() != function.ty() {
        // The function has an error of its own.
        return Ok(());
    }
    ensure!(
        inst.ty() == function.ty(),
        CALLEE, inst.result_type(), "{callee} returns {}, but the call's result type is {}", function.ty(), inst.ty();
        .related(*function, "the function")
    );
    let given = inst.arguments().len();
    ensure!(
        given == ty.members().len(),
        ARGUMENTS, *inst, "{callee} takes {}, but the call passes {given}", counted(ty.count(), "argument"); .related(*function, "the function")
    );
    let logical =
        |ty: Type<'m>| ty.storage_class().filter(|_| is_logical(ty) && !cx.options.relaxes_logical_pointers());
    for (argument, wanted) in inst.arguments().zip(ty.members()) {
        ensure!(
            argument.ty() == wanted || cx.options.before_hlsl_legalization && pointees_match(argument.ty(), wanted),
            ARGUMENTS, argument, "{callee} takes {wanted} here, but {argument} is {}", argument.ty();
            .related(argument.def(), "defined here").related(*function, "the function")
        );
        if let Some(class) = logical(wanted) {
            pointer_argument(cx, argument, class)?;
        }
    }
    logical(inst.ty()).map_or(Ok(()), |class| pointer_result(cx, *inst, class))
}

/// The capability that lets pointers into the storage class vary.
fn variable_pointers(class: StorageClass) -> Option<Capability> {
    match class {
        StorageClass::StorageBuffer => Some(Capability::VariablePointersStorageBuffer),
        StorageClass::Workgroup => Some(Capability::VariablePointers),
        _ => None,
    }
}

fn pointer_argument<'m>(cx: &Context<'m>, argument: IdRef<'m>, class: StorageClass) -> Check {
    use StorageClass as S;
    let whole = matches!(argument.opcode(), Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter);
    let problem = match class {
        S::UniformConstant => return Ok(()),
        S::Function | S::Private | S::Workgroup | S::AtomicCounter | S::TileImageEXT | S::ShaderRecordBufferKHR => {
            if whole {
                return Ok(());
            }
            "must be a whole variable or a parameter, not a pointer computed from one"
        }
        _ => "is in a storage class that cannot be passed",
    };
    let help = match variable_pointers(class) {
        Some(needed) if cx.has(needed) => return Ok(()),
        Some(needed) => format!("declare `OpCapability {needed}`"),
        None => "copy the value into a Function variable and pass that, or inline the call".to_owned(),
    };
    fail!(
        POINTER_ARGUMENT, argument, "the argument {argument}, of type {}, {problem}", argument.ty();
        .related(argument.def(), "defined here").help(help)
    )
}

fn pointer_result<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: StorageClass) -> Check {
    let Some(needed) = variable_pointers(class) else {
        fail!(POINTER_RESULT, inst.result_type(), "with logical addressing no call can return a pointer into {class}");
    };
    ensure!(
        cx.has(needed),
        POINTER_RESULT, inst.result_type(), "a call that returns a pointer into {class} needs the {needed} capability";
        .help(format!("declare `OpCapability {needed}`"))
    );
    Ok(())
}

/// Before legalization a pointer may stand for one to a type of the same shape, if it has all of its decorations.
#[cold]
fn pointees_match<'m>(given: Type<'m>, wanted: Type<'m>) -> bool {
    let decorated_alike = |given: Type<'m>, wanted: Type<'m>| {
        let all = |ty: Type<'m>| ty.as_id().decorations().chain(ty.all_member_decorations());
        let key = |decoration: DecorationRef<'m>| &decoration.inst().words()[1..];
        let present: foldhash::HashSet<_> = all(given).map(key).collect();
        all(wanted).all(|decoration| present.contains(key(decoration)))
    };
    if !(given.is_typed_pointer() && wanted.is_typed_pointer() && decorated_alike(given, wanted)) {
        return false;
    }
    let (mut pending, mut seen) = (vec![(given.pointee(), wanted.pointee())], foldhash::HashSet::default());
    while let Some((given, wanted)) = pending.pop() {
        match given.opcode() {
            _ if given == wanted || !seen.insert((given.id(), wanted.id())) => {}
            opcode if opcode != wanted.opcode() || !decorated_alike(given, wanted) => return false,
            Op::TypeArray if given.length() == wanted.length() => pending.push((given.element(), wanted.element())),
            Op::TypeStruct if given.count() == wanted.count() => pending.extend(given.members().zip(wanted.members())),
            _ => return false,
        }
    }
    true
}
