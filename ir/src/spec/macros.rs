//! The shapes that the generated tables expand into.

/// An open newtype with named constants: a value without a name is still a value.
macro_rules! open_enum {
    ($(#[$doc:meta])* $name:ident: $word:ty; $($(#[$about:meta])* $constant:ident = $value:expr,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
        pub struct $name(pub $word);

        #[allow(non_upper_case_globals, missing_docs)]
        impl $name {
            $($(#[$about])* pub const $constant: Self = Self($value);)*
        }
    };
}

macro_rules! set_operations {
    ($name:ident) => {
        impl $name {
            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether some bit of `other` is set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The bits of both: `|` for constants.
            #[inline]
            pub const fn or(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// The bits that `other` lacks.
            #[inline]
            pub const fn without(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }

            /// Whether no bit is set.
            #[inline]
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;
            #[inline]
            fn bitor(self, other: Self) -> Self {
                self.or(other)
            }
        }

        impl std::ops::BitOrAssign for $name {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;
            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }
    };
}

macro_rules! debug_as_display {
    ($name:ident) => {
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

macro_rules! operand_enum {
    ($name:ident $($constant:ident = $value:literal,)*) => {
        open_enum! {
            #[doc = concat!("The operand kind `", stringify!($name), "`.")]
            $name: u32; $($constant = $value,)*
        }

        impl Enumerant for $name {
            const KIND: OperandKind = OperandKind::$name;
            #[inline]
            fn from_word(word: u32) -> Self {
                Self(word)
            }
            #[inline]
            fn word(self) -> u32 {
                self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                Self::KIND.display(self.0).fmt(f)
            }
        }
        debug_as_display!($name);
    };
}

macro_rules! operand_mask {
    ($name:ident $($constants:tt)*) => {
        operand_enum!($name $($constants)*);
        set_operations!($name);
    };
}

macro_rules! opcodes {
    ($name:ident: $word:ty; $($constants:tt)*) => {
        open_enum! {
            #[doc = concat!("An opcode of the instruction set `", stringify!($name), "`.")]
            $name: $word; $($constants)*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.info() {
                    Some(info) => f.pad(info.name),
                    None => write!(f, "opcode {}", self.0),
                }
            }
        }
        debug_as_display!($name);
    };
}

macro_rules! classes {
    ($($class:ident),*) => {
        /// The heading that the specification lists an instruction under.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[allow(missing_docs)]
        #[non_exhaustive]
        pub enum OpClass { $($class),* }
    };
}

macro_rules! operand_kinds {
    ($($kind:ident: $category:ident = $table:expr;)*) => {
        /// What the words of an operand mean.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[allow(missing_docs)]
        #[non_exhaustive]
        pub enum OperandKind {
            /// A word that the grammar cannot explain. It may be an id.
            Opaque,
            $($kind),*
        }

        impl OperandKind {
            /// Every kind of the grammars.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The name in the grammar.
            pub const fn name(self) -> &'static str {
                match self { Self::Opaque => "opaque word", $(Self::$kind => stringify!($kind)),* }
            }

            /// The broad class of the kind.
            #[inline]
            pub const fn category(self) -> Category {
                static CATEGORIES: [Category; OperandKind::ALL.len() + 1] = [Category::Literal, $(Category::$category),*];
                CATEGORIES[self as usize]
            }

            /// The kind's enumerants, sorted by value; none unless it is an enumeration or a mask.
            #[inline]
            pub const fn enumerants(self) -> &'static [EnumerantInfo] {
                static TABLES: [&[EnumerantInfo]; OperandKind::ALL.len() + 1] = [&[], $($table),*];
                TABLES[self as usize]
            }
        }
    };
}

macro_rules! sets {
    ($($set:ident = $import:literal, $table:ident;)*) => {
        /// An extended instruction set.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
        #[non_exhaustive]
        pub enum ExtSet {
            /// A set that the grammars lack.
            #[default]
            Unknown,
            /// A `NonSemantic.` set that the grammars lack. All of its operands are ids.
            UnknownNonSemantic,
            $(#[doc = concat!("`", $import, "`")] $set),*
        }

        impl ExtSet {
            /// Every set that has a grammar.
            pub const ALL: &[Self] = &[$(Self::$set),*];

            /// The name that imports the set. A trailing `*` stands for a version.
            pub const fn import_pattern(self) -> &'static str {
                match self { Self::Unknown => "*", Self::UnknownNonSemantic => "NonSemantic.*", $(Self::$set => $import),* }
            }

            /// The set's instructions, sorted by opcode.
            #[inline]
            pub const fn instructions(self) -> &'static [InstructionInfo] {
                static TABLES: [&[InstructionInfo]; ExtSet::ALL.len() + 2] = [&[], &[], $($table),*];
                TABLES[self as usize]
            }
        }

        $(impl ExtOp for $set {
            const SET: ExtSet = ExtSet::$set;
            #[inline]
            fn from_number(number: u32) -> Self {
                Self(number)
            }
            #[inline]
            fn number(self) -> u32 {
                self.0
            }
        })*
    };
}

macro_rules! extensions {
    ($($extension:ident,)*) => {
        /// An extension that the grammars know.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[allow(missing_docs, non_camel_case_types)]
        #[non_exhaustive]
        pub enum Extension { $($extension),* }

        impl Extension {
            /// Every known extension, sorted by name.
            pub const ALL: &[Self] = &[$(Self::$extension),*];

            /// The name that `OpExtension` gives.
            pub fn name(self) -> &'static str {
                static NAMES: &[&str] = &[$(stringify!($extension)),*];
                NAMES[self as usize]
            }
        }
    };
}
