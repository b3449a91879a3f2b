//! Group and subgroup instructions, which all invocations of the group reach together.

use super::prelude::*;

rules! {
    TYPES = "group/types", "Group and Subgroup Instructions", "A group instruction's result and operands have the types that its opcode works on.";
    ASYNC_COPY = "group/async-copy", "OpGroupAsyncCopy", "An asynchronous copy moves numbers between Workgroup and CrossWorkgroup memory, and counts them in integers as wide as an address.";
}

const EVENT: Want = Want::custom("an event", |ty, _| ty.opcode() == Op::TypeEvent);
const EVENTS: Want = Want::custom("a pointer to an event", |ty, _| ty.pointee().opcode() == Op::TypeEvent);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(TYPES);
        GroupAll | GroupAny: (INT32, BOOL) -> BOOL;
        GroupBroadcast: (INT32, RESULT) -> COMPONENTS;
        GroupFAdd | GroupFMin | GroupFMax | GroupFMulKHR: (INT32, ANY, RESULT) -> FLOATS;
        GroupIAdd | GroupUMin | GroupSMin | GroupUMax | GroupSMax | GroupIMulKHR | GroupBitwiseAndKHR
        | GroupBitwiseOrKHR | GroupBitwiseXorKHR: (INT32, ANY, RESULT) -> INTS;
        GroupLogicalAndKHR | GroupLogicalOrKHR | GroupLogicalXorKHR: (INT32, ANY, RESULT) -> BOOLS;
        SubgroupAllKHR | SubgroupAnyKHR: (BOOL) -> BOOL;
        SubgroupAllEqualKHR: () -> BOOL;
        SubgroupBallotKHR: (BOOL) -> INT32.vector().counts(&[4]);
        SubgroupFirstInvocationKHR | SubgroupReadInvocationKHR: (RESULT, INT);
        GroupAsyncCopy: (INT32, ANY, ANY, ANY, ANY, EVENT) -> EVENT => async_copy;
        GroupWaitEvents: (INT32, INT32, EVENTS);
    },
    ..Family::EMPTY
};

fn async_copy(cx: &Context<'_>, copy: view::GroupAsyncCopy<'_>) -> Check {
    let (destination, source) = (copy.destination(), copy.source());
    let (element, storage) = (destination.ty().pointee(), destination.ty().storage_class());
    must_be!(
        matches!(storage, Some(StorageClass::Workgroup | StorageClass::CrossWorkgroup))
            && element.is(Class::SCALAR_OR_VECTOR, Class::NUMBER),
        ASYNC_COPY,
        destination,
        "a pointer to a number or a vector of numbers, in Workgroup or CrossWorkgroup"
    );
    let other =
        if storage == Some(StorageClass::Workgroup) { StorageClass::CrossWorkgroup } else { StorageClass::Workgroup };
    must_be!(
        source.ty().storage_class() == Some(other) && source.ty().pointee() == element,
        ASYNC_COPY,
        source,
        "ptr<{other}, {element}> to copy to {}",
        destination.ty()
    );
    let model = cx.module.addressing_model();
    let width = if model == AddressingModel::Physical64 { 64 } else { 32 };
    for count in [copy.num_elements(), copy.stride()] {
        must_be!(
            count.ty().is_int() && count.ty().width() == width,
            ASYNC_COPY,
            count,
            "a {width}-bit integer under the {model} addressing model"
        );
    }
    Ok(())
}
