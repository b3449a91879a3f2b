//! The bit sets that answer common questions about a type in one load.

macro_rules! flags {
    ($(#[$doc:meta])* $name:ident; $($constants:tt)*) => {
        open_enum! { $(#[$doc])* $name: u32; $($constants)* }
        set_operations!($name);

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({:#x})", stringify!($name), self.0)
            }
        }
    };
}

flags! {
    /// The shape and the component type of a scalar, vector, matrix or cooperative matrix. Other types have no bits.
    Class;
    BOOL = 1,
    UNSIGNED = 1 << 1,
    SIGNED = 1 << 2,
    FLOAT = 1 << 3,
    INT = Self::UNSIGNED.0 | Self::SIGNED.0,
    NUMBER = Self::INT.0 | Self::FLOAT.0,
    ANY_COMPONENT = Self::NUMBER.0 | Self::BOOL.0,

    SCALAR = 1 << 8,
    /// `OpTypeVector`.
    LITERAL_VECTOR = 1 << 9,
    /// `OpTypeVectorIdEXT`, also called `OpTypeCooperativeVectorNV`.
    ID_VECTOR = 1 << 10,
    MATRIX = 1 << 11,
    COOPERATIVE_MATRIX_KHR = 1 << 12,
    COOPERATIVE_MATRIX_NV = 1 << 13,
    VECTOR = Self::LITERAL_VECTOR.0 | Self::ID_VECTOR.0,
    SCALAR_OR_VECTOR = Self::SCALAR.0 | Self::VECTOR.0,
    COOPERATIVE_MATRIX = Self::COOPERATIVE_MATRIX_KHR.0 | Self::COOPERATIVE_MATRIX_NV.0,
}

impl Class {
    /// Whether it has one of the `shapes` and one of the `components`.
    #[inline]
    pub const fn matches(self, shapes: Self, components: Self) -> bool {
        self.intersects(shapes) & self.intersects(components)
    }
}

flags! {
    /// What a type is or holds, at any depth. Pointers and function types are not looked through.
    Contents;
    BOOL = 1,
    INT8 = 1 << 1,
    INT16 = 1 << 2,
    INT32 = 1 << 3,
    INT64 = 1 << 4,
    /// An integer of any other width.
    ODD_INT = 1 << 5,
    /// A float narrower than 8 bits.
    TINY_FLOAT = 1 << 6,
    /// An 8-bit float in any encoding.
    FLOAT8 = 1 << 7,
    /// An IEEE 754 half.
    FLOAT16 = 1 << 8,
    BFLOAT16 = 1 << 9,
    FLOAT32 = 1 << 10,
    FLOAT64 = 1 << 11,
    /// A vector whose count is an id.
    ID_VECTOR = 1 << 12,
    /// A vector with more than four components.
    LONG_VECTOR = 1 << 13,
    MATRIX = 1 << 14,
    COOPERATIVE_MATRIX = 1 << 15,
    ARRAY = 1 << 16,
    RUNTIME_ARRAY = 1 << 17,
    /// An array or a vector whose size is not a fixed constant.
    SPECIALIZED_SIZE = 1 << 18,
    STRUCT = 1 << 19,
    /// A pointer into `PhysicalStorageBuffer`, typed or not.
    BUFFER_POINTER = 1 << 20,
    /// A pointer into any other storage class, typed or not.
    OTHER_POINTER = 1 << 21,
    UNTYPED_POINTER = 1 << 22,
    IMAGE = 1 << 23,
    SAMPLER = 1 << 24,
    SAMPLED_IMAGE = 1 << 25,
    ACCELERATION_STRUCTURE = 1 << 26,
    TENSOR = 1 << 27,
    /// Any other type without a visible representation: events, queues, ray queries and the like.
    OTHER_OPAQUE = 1 << 28,
    VOID = 1 << 29,

    POINTER = Self::BUFFER_POINTER.0 | Self::OTHER_POINTER.0,
    OPAQUE = Self::IMAGE.0 | Self::SAMPLER.0 | Self::SAMPLED_IMAGE.0 | Self::ACCELERATION_STRUCTURE.0 | Self::TENSOR.0 | Self::OTHER_OPAQUE.0,
}
