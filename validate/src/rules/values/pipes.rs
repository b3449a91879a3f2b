//! Pipes.

use super::prelude::*;

rules! {
    TYPES = "pipe/types", "Pipe Instructions", "A pipe instruction takes a pipe that is open in its direction, a Generic pointer to the packet, and 32-bit sizes.";
}

const PIPE: Want = Want::custom("a pipe", |ty, _| access(ty).is_some());
const READER: Want = Want::custom("a ReadOnly pipe", |ty, _| access(ty) == Some(AccessQualifier::ReadOnly));
const WRITER: Want = Want::custom("a WriteOnly pipe", |ty, _| access(ty) == Some(AccessQualifier::WriteOnly));
const ONE_WAY: Want = Want::custom("a ReadOnly or a WriteOnly pipe", |ty, _| {
    access(ty).is_some_and(|access| access != AccessQualifier::ReadWrite)
});
const RESERVATION: Want = Want::custom("a reservation id", |ty, _| ty.opcode() == Op::TypeReserveId);
const PACKET: Want = Want::custom("a typed pointer into Generic", |ty, _| {
    ty.is_typed_pointer() && ty.storage_class() == Some(StorageClass::Generic)
});

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(TYPES);
        ReadPipe: (READER, PACKET, INT32, INT32) -> INT32;
        WritePipe: (WRITER, PACKET, INT32, INT32) -> INT32;
        ReservedReadPipe: (READER, RESERVATION, INT32, PACKET, INT32, INT32) -> INT32;
        ReservedWritePipe: (WRITER, RESERVATION, INT32, PACKET, INT32, INT32) -> INT32;
        ReserveReadPipePackets: (READER, INT32, INT32, INT32) -> RESERVATION;
        ReserveWritePipePackets: (WRITER, INT32, INT32, INT32) -> RESERVATION;
        CommitReadPipe: (READER, RESERVATION, INT32, INT32);
        CommitWritePipe: (WRITER, RESERVATION, INT32, INT32);
        GroupReserveReadPipePackets: (INT32, READER, INT32, INT32, INT32) -> RESERVATION;
        GroupReserveWritePipePackets: (INT32, WRITER, INT32, INT32, INT32) -> RESERVATION;
        GroupCommitReadPipe: (INT32, READER, RESERVATION, INT32, INT32);
        GroupCommitWritePipe: (INT32, WRITER, RESERVATION, INT32, INT32);
        IsValidReserveId: (RESERVATION) -> BOOL;
        GetNumPipePackets | GetMaxPipePackets: (ONE_WAY, INT32, INT32) -> INT32;
        CreatePipeFromPipeStorage: () -> PIPE;
    },
    ..Family::EMPTY
};

fn access(pipe: Type<'_>) -> Option<AccessQualifier> {
    pipe.cast::<view::TypePipe>().map(view::TypePipe::qualifier)
}
