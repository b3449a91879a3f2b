//! One word for each id that says which decorations are worth looking for, and which passes have met it.
//!
//! It is filled in as the annotations are checked, so it is complete for the variables and all that follows them.
//! It only spares work: an error always comes from the module's own index of decorations.

use crate::rules::prelude::*;
use Decoration as D;
use spirea_ir::analysis::layout::LayoutRules;
use std::cell::{RefCell, RefMut};

/// A set of decorations of one id. Those of extensions share a bit.
#[derive(Clone, Copy)]
pub(crate) struct Kinds(u64);

impl Kinds {
    const EXTENSION_BIT: u32 = 48;
    /// Whatever a group brings.
    const GROUPED: Self = Self(1 << 49);
    pub const ON_MEMBER: Self = Self(1 << 50);
    pub const LAYOUT_ON_MEMBER: Self = Self(1 << 51);
    pub const INVARIANT_ON_MEMBER: Self = Self(1 << 52);
    const FIRST_PASS_BIT: u32 = 53;

    pub const LAYOUT: Self = Self::any(LAYOUT);

    pub const fn of(kind: Decoration) -> Self {
        Self(1 << if kind.0 < Self::EXTENSION_BIT { kind.0 } else { Self::EXTENSION_BIT })
    }

    pub const fn any(kinds: &[Decoration]) -> Self {
        if let [first, rest @ ..] = kinds { Self::of(*first).or(Self::any(rest)) } else { Self(0) }
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// False only if the id has none of `kinds`.
    pub const fn may_have(self, kinds: Self) -> bool {
        self.intersects(kinds.or(Self::GROUPED))
    }

    /// True only if the id has all of `kinds`, which must be of the core specification.
    pub const fn surely_has(self, kinds: Self) -> bool {
        self.0 & kinds.0 == kinds.0
    }
}

/// The decorations that lay a type out.
pub(super) const LAYOUT: &[Decoration] = &[
    D::Block,
    D::BufferBlock,
    D::Offset,
    D::OffsetIdEXT,
    D::ArrayStride,
    D::ArrayStrideIdEXT,
    D::MatrixStride,
    D::RowMajor,
    D::ColMajor,
];

/// Work that is done once for each type.
#[derive(Clone, Copy)]
pub(crate) enum Pass {
    NestedBlocks,
    UnwantedLayout,
    InvariantMembers,
    InterfaceMembers,
    Offsets(LayoutRules),
}

pub(crate) struct Summary(RefCell<IdMap<u64>>);

impl Summary {
    pub fn new(module: &spirea_ir::Module) -> Self {
        Self(IdMap::for_module(module).into())
    }
}

impl Context<'_> {
    #[inline]
    fn summary(&self) -> RefMut<'_, IdMap<u64>> {
        self.summary.0.borrow_mut()
    }

    /// Adds to what is known of an id, and returns what was known before.
    #[inline]
    fn add_kinds(&self, id: Id, kinds: Kinds) -> Kinds {
        let word = &mut self.summary()[id];
        Kinds(std::mem::replace(word, *word | kinds.0))
    }

    /// The decorations that have been applied to an id.
    #[inline]
    pub(in crate::rules) fn kinds(&self, id: Id) -> Kinds {
        Kinds(self.summary()[id])
    }

    /// True the first time that it is asked of a type and a pass.
    #[inline]
    pub(in crate::rules) fn is_first_visit(&self, ty: Type<'_>, pass: Pass) -> bool {
        let number = match pass {
            Pass::NestedBlocks => 0,
            Pass::UnwantedLayout => 1,
            Pass::InvariantMembers => 2,
            Pass::InterfaceMembers => 3,
            Pass::Offsets(rules) => 4 + rules as u32,
        };
        let visit = Kinds(1 << (Kinds::FIRST_PASS_BIT + number));
        !self.add_kinds(ty.id(), visit).intersects(visit)
    }
}

/// Notes a decoration of an id, and returns those before it.
#[inline]
pub(super) fn note(cx: &Context<'_>, target: IdRef<'_>, kind: Decoration) -> Kinds {
    cx.add_kinds(target.id(), Kinds::of(kind))
}

#[inline(always)]
pub(super) fn note_member<'m>(cx: &Context<'m>, target: IdRef<'m>, kind: Decoration) {
    let particular = match kind {
        D::Invariant => Kinds::INVARIANT_ON_MEMBER,
        _ if Kinds::LAYOUT.intersects(Kinds::of(kind)) => Kinds::LAYOUT_ON_MEMBER,
        _ => Kinds(0),
    };
    cx.add_kinds(target.id(), Kinds::ON_MEMBER.or(particular));
    if matches!(kind, D::BuiltIn | D::Component) {
        crate::rules::entry_points::note_structure(cx, target.as_type());
    }
}

/// Notes the targets of an `OpGroupDecorate` or an `OpGroupMemberDecorate`.
pub(super) fn note_group<'m>(cx: &Context<'m>, inst: InstRef<'m>) {
    for target in inst.used_ids().skip(1) {
        cx.add_kinds(target.id(), Kinds::GROUPED);
        crate::rules::entry_points::note_structure(cx, target.as_type());
    }
}
