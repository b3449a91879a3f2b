//! Instructions that compute values.

mod arithmetic;
mod bitwise;
mod composites;
mod conversions;
mod cooperative_arrays;
mod cooperative_matrices;
mod cooperative_vectors;
mod dot_products;
mod encodings;
mod graphics;
mod groups;
mod hit_objects;
mod logical_match;
mod miscellaneous;
mod non_uniform;
mod pipes;
mod pointer_casts;
mod ray_queries;
mod ray_tracing;
mod relational;
mod shapes;
mod tensors;

use crate::rules::prelude::*;
pub(super) use encodings::has_encodings;
pub(super) use graphics::{WITH_DERIVATIVES, has_neighbors};
pub(super) use shapes::{Layout, same_kind, same_shape};
use std::cell::{Cell, RefCell};

pub(super) const FAMILIES: &[Family] = &[
    arithmetic::FAMILY,
    bitwise::FAMILY,
    composites::FAMILY,
    conversions::FAMILY,
    cooperative_arrays::FAMILY,
    cooperative_matrices::FAMILY,
    cooperative_vectors::FAMILY,
    dot_products::FAMILY,
    encodings::FAMILY,
    graphics::FAMILY,
    groups::FAMILY,
    hit_objects::FAMILY,
    miscellaneous::FAMILY,
    non_uniform::FAMILY,
    pipes::FAMILY,
    pointer_casts::FAMILY,
    ray_queries::FAMILY,
    ray_tracing::FAMILY,
    relational::FAMILY,
    shapes::FAMILY,
    tensors::FAMILY,
];

#[derive(Default)]
pub(super) struct State<'m> {
    /// Whether some float type is not IEEE 754.
    has_encodings: Cell<bool>,
    /// Whether ids give the size of some vector or matrix type.
    has_sizes_by_id: Cell<bool>,
    /// Whether two aggregates match logically.
    matches: RefCell<foldhash::HashMap<(Id, Id), bool>>,
    /// For a structure, the first member whose type is not that of member 0.
    odd_members: RefCell<foldhash::HashMap<Id, Option<Type<'m>>>>,
    mesh_outputs: graphics::MeshOutputs<'m>,
}

/// What the files of this group need.
mod prelude {
    pub(super) use crate::rules::prelude::*;
    pub(super) use crate::rules::signature::*;

    /// The shapes whose size is given by ids.
    pub(super) const SIZED_BY_ID: Class = Class::ID_VECTOR.or(Class::COOPERATIVE_MATRIX);

    pub(super) const BOOLS: Want = BOOL.or_vector();
    pub(super) const INTS: Want = INT.or_vector();
    pub(super) const UNSIGNEDS: Want = UNSIGNED.or_vector();
    pub(super) const FLOATS: Want = FLOAT.or_vector();
    /// Any scalar or vector.
    pub(super) const COMPONENTS: Want = Want::scalar(Class::ANY_COMPONENT).or_vector();
    /// Integers that differ from the result in signedness at most.
    pub(super) const RESULT_SIZED: Want = INTS.count_of(Subject::Result).width_of(Subject::Result);
    pub(super) const INT32: Want = INT.bits(&[32]);
    pub(super) const UINT32: Want = UNSIGNED.bits(&[32]);
    pub(super) const FLOAT32: Want = FLOAT.bits(&[32]);
    /// What holds 64 bits in shaders with and without 64-bit integers.
    pub(super) const UINT64_OR_PAIR: Want = Want::custom("u64 or vec2<u32>", |ty, _| {
        ty.is(Class::SCALAR_OR_VECTOR, Class::UNSIGNED)
            && matches!((ty.is_vector(), ty.count(), ty.width()), (false, 1, 64) | (true, 2, 32))
    });

    /// A check that puts its instruction under a [`Limit`].
    macro_rules! limited {
        ($limit:ident) => {
            |cx, inst| {
                cx.limit(inst, &$limit);
                Ok(())
            }
        };
    }
    pub(super) use limited;

    /// A pointer that is a whole variable.
    pub(super) const fn variable(pointer: Want) -> Want {
        pointer.defined_by("an OpVariable", |opcode| opcode == Op::Variable)
    }

    /// The first operand after the result.
    #[inline]
    pub(super) fn first_operand(inst: InstRef<'_>) -> IdRef<'_> {
        view::CopyObject(inst).operand()
    }

    /// Whether two numbers are equal, or specialization may make them so.
    pub(super) fn may_equal<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.zip(b).is_none_or(|(a, b)| a == b)
    }

    /// The number of a vector's components or an array's elements, unless specialization decides it.
    #[inline]
    pub(super) fn fixed_count(ty: Type<'_>) -> Option<u64> {
        #[cold]
        fn long_length(ty: Type<'_>) -> Option<u64> {
            ty.length()?.const_u64()
        }
        match ty.count() {
            0 => long_length(ty),
            count => Some(count.into()),
        }
    }
}
