//! Types.

mod display;
mod flags;
mod table;

pub use flags::{Class, Contents};
pub(crate) use table::Types;

use crate::spec::{AccessQualifier, Dim, FPEncoding, ImageFormat, Op, StorageClass};
use crate::view::{self, View};
use crate::{Id, IdRef, InstRef, Module};
use table::{Member, TypeData};

/// A type of a module, or no type. Two are equal when they are the same declaration.
///
/// No type is what a question without an answer gives, such as the pointee of an integer. It is of no class and
/// has no parts, so questions chain without checks in between.
#[derive(Clone, Copy)]
pub struct Type<'m> {
    module: &'m Module,
    pub(crate) data: &'m TypeData,
}

/// A type, to be matched on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TypeKind<'m> {
    /// No type.
    None,
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// The encoding is IEEE 754 unless one is given.
    Float {
        width: u32,
        encoding: Option<FPEncoding>,
    },
    /// The count is unknown if a specialization constant gives it.
    Vector {
        component: Type<'m>,
        count: Option<u32>,
    },
    Matrix {
        column: Type<'m>,
        count: u32,
    },
    Array {
        element: Type<'m>,
        length: IdRef<'m>,
    },
    RuntimeArray {
        element: Type<'m>,
    },
    /// See [`Type::members`].
    Struct,
    /// An untyped pointer has no pointee.
    Pointer {
        storage_class: StorageClass,
        pointee: Option<Type<'m>>,
    },
    /// See [`Type::members`] for the parameters.
    Function {
        returns: Type<'m>,
    },
    Image(ImageType<'m>),
    Sampler,
    SampledImage {
        image: Type<'m>,
    },
    /// Any other type; a [`view`] of its definition has the operands.
    Other(Op),
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageType<'m> {
    /// The type of the components that sampling or reading gives.
    pub sampled_type: Type<'m>,
    /// The dimensionality.
    pub dim: Dim,
    /// 0 for no depth image, 1 for one, 2 if unknown.
    pub depth: u32,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it is multisampled.
    pub multisampled: bool,
    /// 1 if it is used with a sampler, 2 if without, 0 if that is known only at run time.
    pub sampled: u32,
    /// The texel format.
    pub format: ImageFormat,
    /// The access that a kernel has.
    pub access: Option<AccessQualifier>,
}

macro_rules! tests {
    ($($(#[$doc:meta])* $name:ident = |$data:ident| $test:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(self) -> bool {
            let $data = self.data;
            $test
        }
    )*};
}

impl<'m> Type<'m> {
    #[inline]
    pub(crate) fn in_slot(module: &'m Module, slot: u32) -> Self {
        Self { module, data: &module.types.slots[slot as usize] }
    }

    #[inline]
    fn inner_if(self, applies: bool) -> Self {
        Self::in_slot(self.module, if applies { self.data.inner } else { 0 })
    }

    #[inline]
    pub(crate) fn member_slots(self) -> &'m [Member] {
        &self.module.types.members[self.data.members.0 as usize..self.data.members.1 as usize]
    }

    /// The module.
    #[inline]
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// Its id; 0 for no type.
    #[inline]
    pub fn id(self) -> Id {
        self.data.id
    }

    /// Its id, to ask for its decorations, name and uses.
    #[inline]
    pub fn as_id(self) -> IdRef<'m> {
        self.module.id(self.data.id)
    }

    /// Its declaration.
    #[inline]
    pub fn def(self) -> Option<InstRef<'m>> {
        self.as_id().def()
    }

    /// Its declaration, if that is the instruction that `V` views.
    #[inline]
    pub fn cast<V: View<'m>>(self) -> Option<V> {
        self.as_id().cast()
    }

    /// The opcode of its declaration; `OpNop` for no type.
    #[inline]
    pub fn opcode(self) -> Op {
        self.data.opcode
    }

    /// Its shape and component type.
    #[inline]
    pub fn class(self) -> Class {
        self.data.class
    }

    /// Whether it has one of the `shapes` and one of the `components`.
    #[inline]
    pub fn is(self, shapes: Class, components: Class) -> bool {
        self.data.class.matches(shapes, components)
    }

    /// Whether it is, or holds at any depth, one of `contents`.
    #[inline]
    pub fn contains(self, contents: Contents) -> bool {
        self.data.contents.intersects(contents)
    }

    tests! {
        /// Whether it is a type at all.
        exists = |data| data.opcode != Op::Nop;
        /// `OpTypeVoid`.
        is_void = |data| data.opcode == Op::TypeVoid;
        /// A Boolean scalar.
        is_bool = |data| data.opcode == Op::TypeBool;
        /// An integer scalar.
        is_int = |data| data.opcode == Op::TypeInt;
        /// An integer scalar whose signedness is 0.
        is_unsigned = |data| data.class.contains(Class::SCALAR.or(Class::UNSIGNED));
        /// A 32-bit integer scalar.
        is_int32 = |data| data.opcode == Op::TypeInt && data.width == 32;
        /// A floating-point scalar.
        is_float = |data| data.opcode == Op::TypeFloat;
        /// A 32-bit floating-point scalar.
        is_float32 = |data| data.opcode == Op::TypeFloat && data.width == 32;
        /// A Boolean, integer or floating-point scalar.
        is_scalar = |data| data.class.intersects(Class::SCALAR);
        /// A vector, whether its count is a literal or an id.
        is_vector = |data| data.class.intersects(Class::VECTOR);
        /// `OpTypeMatrix`.
        is_matrix = |data| data.opcode == Op::TypeMatrix;
        /// A KHR or NV cooperative matrix.
        is_cooperative_matrix = |data| data.class.intersects(Class::COOPERATIVE_MATRIX);
        /// `OpTypeArray`.
        is_sized_array = |data| data.opcode == Op::TypeArray;
        /// `OpTypeRuntimeArray`.
        is_runtime_array = |data| data.opcode == Op::TypeRuntimeArray;
        /// A sized or a runtime array.
        is_array = |data| matches!(data.opcode, Op::TypeArray | Op::TypeRuntimeArray);
        /// `OpTypeStruct`.
        is_struct = |data| data.opcode == Op::TypeStruct;
        /// A typed or an untyped pointer.
        is_pointer = |data| data.storage_class.is_some();
        /// `OpTypePointer`.
        is_typed_pointer = |data| data.opcode == Op::TypePointer;
        /// `OpTypeUntypedPointerKHR`.
        is_untyped_pointer = |data| data.opcode == Op::TypeUntypedPointerKHR;
        /// A vector, a matrix, a cooperative matrix, an array or a structure.
        is_composite = |data| data.depth > 0 || data.opcode == Op::TypeStruct;
    }

    /// The bits of a number, or of the components of a vector or a matrix; otherwise 0.
    #[inline]
    pub fn width(self) -> u32 {
        self.data.width
    }

    /// How many components, columns, elements, members or parameters it has: 1 for a scalar, and 0 where that is
    /// unknown, does not fit, or does not apply.
    #[inline]
    pub fn count(self) -> u32 {
        self.data.count
    }

    /// How many composites are nested in it, itself included.
    #[inline]
    pub fn depth(self) -> u32 {
        self.data.depth
    }

    /// The encoding of its floating-point components, unless that is IEEE 754.
    #[inline]
    pub fn encoding(self) -> Option<FPEncoding> {
        self.data.encoding
    }

    /// The scalar that a vector, a matrix or a cooperative matrix is made of; a scalar itself.
    #[inline]
    pub fn scalar(self) -> Self {
        Self::in_slot(self.module, self.data.scalar)
    }

    /// The component, column or element of a composite other than a structure, or the element of a tensor.
    #[inline]
    pub fn element(self) -> Self {
        self.inner_if(self.data.depth > 0 || self.opcode() == Op::TypeTensorARM)
    }

    /// The type inside all levels of arrays; itself if it is no array.
    pub fn without_arrays(mut self) -> Self {
        // The depth bounds the walk even where edits have made a cycle.
        for _ in 0..self.depth() {
            if !self.is_array() {
                break;
            }
            self = self.element();
        }
        self
    }

    /// The length operand of a sized array.
    #[inline]
    pub fn length(self) -> Option<IdRef<'m>> {
        self.cast::<view::TypeArray>().map(view::TypeArray::length)
    }

    /// The members of a structure, or the parameters of a function type.
    #[inline]
    pub fn members(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.member_slots().iter().map(move |member| Self::in_slot(self.module, member.slot))
    }

    /// One of [`Type::members`].
    #[inline]
    pub fn member(self, index: u32) -> Self {
        Self::in_slot(self.module, self.member_slots().get(index as usize).map_or(0, |member| member.slot))
    }

    /// What indexing a composite gives: a structure's member, or any other's element whatever the index.
    #[inline]
    pub fn part(self, index: u32) -> Self {
        if self.is_struct() { self.member(index) } else { self.element() }
    }

    /// What a typed pointer points to.
    #[inline]
    pub fn pointee(self) -> Self {
        self.inner_if(self.is_typed_pointer())
    }

    /// The storage class of a pointer.
    #[inline]
    pub fn storage_class(self) -> Option<StorageClass> {
        self.data.storage_class
    }

    /// What a function type returns.
    #[inline]
    pub fn return_type(self) -> Self {
        self.inner_if(self.opcode() == Op::TypeFunction)
    }

    /// The image type of a sampled image; an image type itself.
    #[inline]
    pub fn image_type(self) -> Self {
        if self.opcode() == Op::TypeImage { self } else { self.inner_if(self.opcode() == Op::TypeSampledImage) }
    }

    /// The operands of an image type, or of a sampled image's.
    pub fn image(self) -> Option<ImageType<'m>> {
        let image = self.image_type().cast::<view::TypeImage>()?;
        Some(ImageType {
            sampled_type: image.sampled_type().as_type(),
            dim: image.dim(),
            depth: image.depth(),
            arrayed: image.arrayed() != 0,
            multisampled: image.ms() != 0,
            sampled: image.sampled(),
            format: image.image_format(),
            access: image.access_qualifier(),
        })
    }

    /// The type as an enum.
    pub fn kind(self) -> TypeKind<'m> {
        let (width, count, inner) = (self.width(), self.count(), self.inner_if(true));
        match (self.opcode(), self.storage_class()) {
            (_, Some(storage_class)) => {
                TypeKind::Pointer { storage_class, pointee: self.is_typed_pointer().then_some(inner) }
            }
            (Op::Nop, _) => TypeKind::None,
            (Op::TypeVoid, _) => TypeKind::Void,
            (Op::TypeBool, _) => TypeKind::Bool,
            (Op::TypeInt, _) => TypeKind::Int { width, signed: !self.is_unsigned() },
            (Op::TypeFloat, _) => TypeKind::Float { width, encoding: self.encoding() },
            (Op::TypeVector | Op::TypeVectorIdEXT, _) => {
                TypeKind::Vector { component: inner, count: (count > 0).then_some(count) }
            }
            (Op::TypeMatrix, _) => TypeKind::Matrix { column: inner, count },
            (Op::TypeArray, _) => {
                self.length().map_or(TypeKind::None, |length| TypeKind::Array { element: inner, length })
            }
            (Op::TypeRuntimeArray, _) => TypeKind::RuntimeArray { element: inner },
            (Op::TypeStruct, _) => TypeKind::Struct,
            (Op::TypeFunction, _) => TypeKind::Function { returns: inner },
            (Op::TypeImage, _) => self.image().map_or(TypeKind::None, TypeKind::Image),
            (Op::TypeSampler, _) => TypeKind::Sampler,
            (Op::TypeSampledImage, _) => TypeKind::SampledImage { image: inner },
            (other, _) => TypeKind::Other(other),
        }
    }
}

impl PartialEq for Type<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.data, other.data)
    }
}

impl Eq for Type<'_> {}

impl From<Type<'_>> for Id {
    #[inline]
    fn from(ty: Type<'_>) -> Self {
        ty.id()
    }
}
