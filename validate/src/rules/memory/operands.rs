//! The memory operands of loads, stores and copies.

use super::memory_scope;
use crate::rules::prelude::*;
use spirea_ir::WithParameters;

rules! {
    ALIGNMENT = "memory/alignment", "Memory Operands", "An Aligned memory operand is a power of two.";
    BUFFER_ALIGNMENT = "memory/physical-alignment", "SPV_KHR_physical_storage_buffer", "An access through a PhysicalStorageBuffer pointer is Aligned to at least its largest scalar.", "VUID-StandaloneSpirv-PhysicalStorageBuffer64-04708", "VUID-StandaloneSpirv-PhysicalStorageBuffer64-06314";
    AVAILABILITY = "memory/availability", "Memory Operands", "MakePointerAvailable is for writes and MakePointerVisible for reads, and both need NonPrivatePointer.";
    NON_PRIVATE = "memory/non-private", "Universal Validation Rules", "NonPrivatePointer is for storage classes that invocations share.";
    TWO_MASKS = "memory/two-masks", "OpCopyMemory", "A copy has separate memory operands for its source only from SPIR-V 1.4 on.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

type Mask<'m> = WithParameters<'m, MemoryAccess>;

/// Whether the memory operands are right for any access outside `PhysicalStorageBuffer`: none, or a valid alignment.
#[inline]
pub(super) fn are_plain(mask: Option<Mask<'_>>) -> bool {
    mask.is_none_or(|mask| {
        let alignment = || mask.parameter(MemoryAccess::Aligned).map_or(0, Operand::word);
        mask.value == MemoryAccess::None || mask.value == MemoryAccess::Aligned && alignment().is_power_of_two()
    })
}

/// One access through one pointer.
#[derive(Clone, Copy)]
pub(super) struct Access<'m> {
    inst: InstRef<'m>,
    pointer: IdRef<'m>,
    ty: Type<'m>,
    /// The operand that is for the other direction.
    forbidden: MemoryAccess,
}

impl<'m> Access<'m> {
    /// `ty` is the result type, which says what an untyped pointer points to.
    #[inline]
    pub fn read(inst: InstRef<'m>, pointer: IdRef<'m>, ty: Type<'m>) -> Self {
        Self { inst, pointer, ty, forbidden: MemoryAccess::MakePointerAvailable }
    }

    #[inline]
    pub fn write(inst: InstRef<'m>, pointer: IdRef<'m>) -> Self {
        Self { inst, pointer, ty: pointer.ty().pointee(), forbidden: MemoryAccess::MakePointerVisible }
    }

    #[inline]
    pub fn check(self, cx: &Context<'m>, class: StorageClass, mask: Option<Mask<'m>>) -> Check {
        if mask.is_none() && class != StorageClass::PhysicalStorageBuffer {
            return Ok(());
        }
        self.alignment(class, mask)?;
        mask.map_or(Ok(()), |mask| self.availability(cx, class, mask))
    }

    /// One mask is for both directions. Of two, the first is for the write and the second for the read, but each must
    /// suit both pointers.
    pub fn check_copy(
        cx: &Context<'m>,
        inst: InstRef<'m>,
        target: IdRef<'m>,
        source: IdRef<'m>,
        [first, second]: [Option<Mask<'m>>; 2],
    ) -> Check {
        ensure!(
            second.is_none() || cx.version >= Version::V1_4,
            TWO_MASKS,
            second.and_then(Mask::operand),
            "a second memory operand needs SPIR-V 1.4, but the module is {}",
            cx.version
        );
        for pointer in [target, source] {
            let Some(class) = pointer.ty().storage_class() else { continue };
            let write = Self::write(inst, pointer);
            if second.is_some() {
                write.check(cx, class, first)?;
                Self::read(inst, pointer, write.ty).check(cx, class, second)?;
            } else {
                Self { forbidden: MemoryAccess::None, ..write }.check(cx, class, first)?;
            }
        }
        Ok(())
    }

    fn alignment(self, class: StorageClass, mask: Option<Mask<'m>>) -> Check {
        let Self { inst, pointer, .. } = self;
        let ty = if pointer.ty().is_typed_pointer() { pointer.ty().pointee() } else { self.ty };
        let is_physical = class == StorageClass::PhysicalStorageBuffer;
        let Some(aligned) = mask.and_then(|mask| mask.parameter(MemoryAccess::Aligned)) else {
            ensure!(
                !is_physical,
                BUFFER_ALIGNMENT, pointer, "{} through the PhysicalStorageBuffer pointer {pointer} must state its alignment", inst.title();
                .vuid("04708").help(format!("add the memory operand `Aligned {}`", largest_scalar(ty)))
            );
            return Ok(());
        };
        let bytes = aligned.word();
        ensure!(bytes.is_power_of_two(), ALIGNMENT, aligned, "an alignment must be a power of two, but is {bytes}");
        ensure!(
            !is_physical || bytes >= largest_scalar(ty),
            BUFFER_ALIGNMENT, aligned, "an access to {ty} must be aligned to at least {} bytes, but is aligned to {bytes}", largest_scalar(ty);
            .vuid("06314")
        );
        Ok(())
    }

    fn availability(self, cx: &Context<'m>, class: StorageClass, mask: Mask<'m>) -> Check {
        let is_non_private = mask.value.contains(MemoryAccess::NonPrivatePointer);
        let (write, read) = ((MemoryAccess::MakePointerAvailable, "write"), (MemoryAccess::MakePointerVisible, "read"));
        for ((bit, purpose), (other_bit, other)) in [(write, read), (read, write)] {
            let Some(scope) = mask.parameter(bit) else { continue };
            ensure!(
                bit != self.forbidden,
                AVAILABILITY, mask.operand(), "{bit} is only for a {purpose}, but this access is a {other}";
                .help(format!("a {other} takes {other_bit}"))
            );
            ensure!(is_non_private, AVAILABILITY, mask.operand(), "{bit} needs NonPrivatePointer as well");
            memory_scope(cx, self.inst, scope.id())?;
        }
        let is_shared = matches!(
            class,
            StorageClass::Uniform
                | StorageClass::Workgroup
                | StorageClass::CrossWorkgroup
                | StorageClass::Generic
                | StorageClass::Image
                | StorageClass::StorageBuffer
                | StorageClass::PhysicalStorageBuffer
        );
        ensure!(
            is_shared || !is_non_private,
            NON_PRIVATE, mask.operand(), "NonPrivatePointer is for shared memory, but {} points into {class} storage", self.pointer;
            .related(self.pointer.def(), "the pointer")
        );
        Ok(())
    }
}

/// In bytes.
fn largest_scalar(ty: Type<'_>) -> u32 {
    let sizes = [
        (Contents::INT64 | Contents::FLOAT64 | Contents::BUFFER_POINTER, 8),
        (Contents::INT32 | Contents::FLOAT32, 4),
        (Contents::INT16 | Contents::FLOAT16 | Contents::BFLOAT16, 2),
    ];
    sizes.into_iter().find(|&(scalars, _)| ty.contains(scalars)).map_or(1, |(_, bytes)| bytes)
}
