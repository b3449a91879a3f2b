//! What the builder hands out.

use spirea_ir::Id;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub struct $name(pub(crate) Id);

        impl $name {
            /// The handle for an id that the module already has.
            pub const fn from_id(id: Id) -> Self {
                Self(id)
            }

            /// Its id in the module.
            pub const fn id(self) -> Id {
                self.0
            }
        }

        impl From<$name> for Id {
            fn from(handle: $name) -> Id {
                handle.0
            }
        }
    )*};
}

handles! {
    /// A type.
    Ty;
    /// A value: a constant, a pointer to a variable, or an instruction's result.
    Value;
    /// A basic block.
    Label;
    /// A function.
    Func;
}

/// A mutable variable that lives in SSA values, not in memory. See [`FunctionBuilder::var`](crate::FunctionBuilder::var).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Var {
    pub(crate) number: u32,
    pub(crate) ty: Ty,
    pub(crate) body: usize,
}
