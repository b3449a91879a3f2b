//! Decorations, names and execution modes, indexed by their target and member.

use crate::module::Link;
use crate::spec::{Decoration, Op};
use crate::{Id, IdRef, Inst, InstRef, Module, Operand, Text, Type, view};
use std::ops::Range;

/// A circular list of entries, held by its last one so that appending keeps the module's order. 0 is empty.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct List(u32);

impl List {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Note {
    Decoration(Decoration),
    /// Stands for the decorations of a group, so that the index grows with the module and not with its square.
    Group(Id),
    Name,
    Mode,
}

const WHOLE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    inst: Link<Inst>,
    note: Note,
    member: u32,
    /// The word of a decoration's first extra operand, or 0.
    value: u32,
    next: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Annotations {
    /// Entry number `n` is at `n - 1`.
    entries: Vec<Entry>,
}

impl Annotations {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: Vec::with_capacity(capacity) }
    }

    #[inline]
    fn entry(&mut self, number: u32) -> &mut Entry {
        &mut self.entries[number as usize - 1]
    }

    /// Makes entry `number` the last of the list, and gives the entry that must follow it.
    #[inline]
    fn splice(&mut self, list: &mut List, number: u32) -> u32 {
        match std::mem::replace(list, List(number)) {
            List(0) => number,
            List(last) => std::mem::replace(&mut self.entry(last).next, number),
        }
    }

    /// Removes the first entry made by `inst`.
    fn remove(&mut self, list: &mut List, inst: Link<Inst>) {
        let mut previous = list.0;
        while previous != 0 {
            let number = self.entry(previous).next;
            let entry = *self.entry(number);
            if entry.inst == inst {
                self.entry(previous).next = entry.next;
                if number == list.0 {
                    *list = List(if number == previous { 0 } else { previous });
                }
                return;
            }
            previous = if number == list.0 { 0 } else { number };
        }
    }

    #[inline]
    fn walk(&self, list: List) -> Walk<'_> {
        let next = if list.0 == 0 { 0 } else { self.entries[list.0 as usize - 1].next };
        Walk { entries: &self.entries, next, last: list.0 }
    }
}

#[derive(Clone)]
struct Walk<'m> {
    entries: &'m [Entry],
    next: u32,
    last: u32,
}

impl<'m> Iterator for Walk<'m> {
    type Item = &'m Entry;

    #[inline]
    fn next(&mut self) -> Option<&'m Entry> {
        let entry = self.entries.get((self.next as usize).wrapping_sub(1))?;
        self.next = if self.next == self.last { 0 } else { entry.next };
        Some(entry)
    }
}

/// The decorations in one list, with groups expanded.
#[derive(Clone)]
struct Decorations<'m> {
    module: &'m Module,
    member: u32,
    walk: Walk<'m>,
    /// While `walk` is in a group's list, the rest of the own one: its next and its last entry.
    own: Option<(u32, u32)>,
}

impl<'m> Decorations<'m> {
    #[inline]
    fn new(module: &'m Module, list: List, member: u32) -> Self {
        Self { module, member, walk: module.annotations.walk(list), own: None }
    }
}

impl<'m> Iterator for Decorations<'m> {
    type Item = DecorationRef<'m>;

    #[inline(always)]
    fn next(&mut self) -> Option<DecorationRef<'m>> {
        loop {
            let Some(entry) = self.walk.next() else {
                (self.walk.next, self.walk.last) = self.own.take()?;
                continue;
            };
            let wanted = if self.own.is_some() { WHOLE } else { self.member };
            match entry.note {
                Note::Decoration(kind) if entry.member == wanted => {
                    let (module, member) = (self.module, (self.member != WHOLE).then_some(self.member));
                    return Some(DecorationRef { module, entry, kind, member });
                }
                Note::Group(group) if entry.member == wanted && self.own.is_none() => {
                    std::hint::cold_path();
                    self.own = Some((self.walk.next, self.walk.last));
                    self.walk = self.module.annotations.walk(self.module.ids[group].annotations);
                }
                _ => {}
            }
        }
    }
}

/// One decoration of an id or of a structure's member, applied directly or through a group.
#[derive(Clone, Copy)]
pub struct DecorationRef<'m> {
    module: &'m Module,
    entry: &'m Entry,
    /// Which decoration it is.
    pub kind: Decoration,
    /// The member that it applies to.
    pub member: Option<u32>,
}

impl<'m> DecorationRef<'m> {
    /// The instruction that states it; for a group's decoration, the one that targets the group.
    #[inline]
    pub fn inst(self) -> InstRef<'m> {
        self.module.linked(self.entry.inst)
    }

    /// Its extra operands.
    #[inline]
    pub fn parameters(self) -> impl Iterator<Item = Operand<'m>> + Clone {
        self.inst().operands().filter(|operand| operand.is_parameter())
    }

    /// The word of its first extra operand, such as an offset, a location or a built-in; 0 if it has none.
    #[inline]
    pub fn value(self) -> u32 {
        self.entry.value
    }
}

impl<'m> IdRef<'m> {
    /// Its decorations, without those of its members.
    #[inline]
    pub fn decorations(self) -> impl Iterator<Item = DecorationRef<'m>> + Clone {
        Decorations::new(self.module, self.entry().annotations, WHOLE)
    }

    /// Its first decoration of one kind.
    #[inline]
    pub fn decoration(self, kind: Decoration) -> Option<DecorationRef<'m>> {
        self.decorations().find(|decoration| decoration.kind == kind)
    }

    /// Whether it has a decoration of one kind.
    #[inline]
    pub fn has_decoration(self, kind: Decoration) -> bool {
        self.decoration(kind).is_some()
    }

    /// Its `OpName`.
    pub fn name(self) -> Option<Text<'m>> {
        self.noted(Note::Name).next().map(|inst| view::Name(inst).name())
    }

    /// The execution modes declared for this function. `OpExecutionModeId` has the same layout as the view.
    pub fn execution_modes(self) -> impl Iterator<Item = view::ExecutionMode<'m>> + Clone {
        self.noted(Note::Mode).map(view::ExecutionMode)
    }

    /// The instructions that name or decorate it or its members, or give it an execution mode.
    pub fn annotations(self) -> impl Iterator<Item = InstRef<'m>> {
        let members = self.as_type().member_slots().iter().map(|member| member.annotations);
        let lists = std::iter::once(self.entry().annotations).chain(members);
        lists.flat_map(move |list| self.module.annotations.walk(list)).map(move |entry| self.module.linked(entry.inst))
    }

    /// Whether it, or one of its members, has a name, a decoration or an execution mode.
    #[inline]
    pub fn is_annotated(self) -> bool {
        !self.entry().annotations.is_empty()
            || self.as_type().member_slots().iter().any(|member| !member.annotations.is_empty())
    }

    fn noted(self, note: Note) -> impl Iterator<Item = InstRef<'m>> + Clone {
        let entries = self.module.annotations.walk(self.entry().annotations);
        entries
            .filter(move |entry| entry.note == note && entry.member == WHOLE)
            .map(move |entry| self.module.linked(entry.inst))
    }
}

impl<'m> Type<'m> {
    #[inline]
    fn member_list(self, member: u32) -> List {
        self.member_slots().get(member as usize).map_or(List(0), |member| member.annotations)
    }

    /// The `Block` or `BufferBlock` decoration of a structure.
    #[inline]
    pub fn block_decoration(self) -> Option<DecorationRef<'m>> {
        let makes_block = |found: &DecorationRef<'_>| matches!(found.kind, Decoration::Block | Decoration::BufferBlock);
        self.is_struct().then(|| self.as_id().decorations().find(makes_block)).flatten()
    }

    /// Whether it is a structure that is decorated `Block` or `BufferBlock`.
    #[inline]
    pub fn is_block(self) -> bool {
        self.block_decoration().is_some()
    }

    /// The decorations of one member of a structure.
    #[inline]
    pub fn member_decorations(self, member: u32) -> impl Iterator<Item = DecorationRef<'m>> + Clone {
        Decorations::new(self.module(), self.member_list(member), member)
    }

    /// A member's first decoration of one kind.
    #[inline]
    pub fn member_decoration(self, member: u32, kind: Decoration) -> Option<DecorationRef<'m>> {
        self.member_decorations(member).find(|decoration| decoration.kind == kind)
    }

    /// The decorations of all members of a structure, member by member.
    pub fn all_member_decorations(self) -> impl Iterator<Item = DecorationRef<'m>> + Clone {
        (0..self.member_slots().len() as u32).flat_map(move |member| self.member_decorations(member))
    }

    /// A member's `OpMemberName`.
    pub fn member_name(self, member: u32) -> Option<Text<'m>> {
        let entry = self.module().annotations.walk(self.member_list(member)).find(|entry| entry.note == Note::Name)?;
        Some(view::MemberName(self.module().linked(entry.inst)).name())
    }
}

impl Module {
    /// The list for a member of a declared structure, or else the target's own.
    #[inline]
    fn list_of(&mut self, target: Id, member: u32) -> (&mut Annotations, &mut List) {
        let entry = &mut self.ids[target];
        if member != WHOLE && entry.is_type() && (member as usize) < self.types.member_range(entry.slot).len() {
            let at = self.types.member_range(entry.slot).start + member as usize;
            return (&mut self.annotations, &mut self.types.members[at].annotations);
        }
        (&mut self.annotations, &mut entry.annotations)
    }

    /// Calls `visit` with the target, the member and the note of everything that `inst` says.
    #[inline(always)]
    fn for_each_note(&mut self, opcode: Op, words: Range<usize>, mut visit: impl FnMut(&mut Self, Id, u32, Note, u32)) {
        let (start, length) = (words.start, words.len());
        let word =
            |module: &Self, position: usize| if position < length { module.pool.words[start + position] } else { 0 };
        let (first, second, third) = (Id(word(self, 0)), word(self, 1), word(self, 2));
        // No structure has that many members, so nothing is lost by telling this index from the whole.
        let member = |index: u32| index.min(WHOLE - 1);
        let (member, note, value) = match opcode {
            Op::Name => (WHOLE, Note::Name, 0),
            Op::MemberName => (member(second), Note::Name, 0),
            Op::ExecutionMode | Op::ExecutionModeId => (WHOLE, Note::Mode, 0),
            Op::Decorate | Op::DecorateId | Op::DecorateString => (WHOLE, Note::Decoration(Decoration(second)), third),
            Op::MemberDecorate | Op::MemberDecorateIdEXT | Op::MemberDecorateString => {
                (member(second), Note::Decoration(Decoration(third)), word(self, 3))
            }
            Op::GroupDecorate | Op::GroupMemberDecorate => {
                let by_member = opcode == Op::GroupMemberDecorate;
                for at in (1..length).step_by(1 + usize::from(by_member)) {
                    let member = if by_member { member(word(self, at + 1)) } else { WHOLE };
                    visit(self, Id(word(self, at)), member, Note::Group(first), 0);
                }
                return;
            }
            _ => return,
        };
        visit(self, first, member, note, value);
    }

    #[inline]
    pub(crate) fn annotate(&mut self, inst: Link<Inst>, opcode: Op, words: Range<usize>) {
        self.for_each_note(
            opcode,
            words,
            #[inline(always)]
            |module, target, member, note, value| {
                let (annotations, list) = module.list_of(target, member);
                let number = annotations.entries.len() as u32 + 1;
                let next = annotations.splice(list, number);
                annotations.entries.push(Entry { inst, note, member, value, next });
            },
        );
    }

    pub(crate) fn unannotate(&mut self, inst: Link<Inst>) {
        self.for_each_note(self.insts[inst].opcode, self.insts[inst].range(), |module, target, member, _, _| {
            let (annotations, list) = module.list_of(target, member);
            annotations.remove(list, inst);
        });
    }

    /// Sorts the entries of `list` into the lists that they belong to now that `target` has its members.
    pub(crate) fn refile(&mut self, target: Id, list: List) {
        let entry = &mut self.ids[target];
        let members = self.types.member_range(entry.type_slot());
        let members = &mut self.types.members[members];
        let mut next = self.annotations.walk(list).next;
        while next != 0 {
            let Entry { member, next: following, .. } = *self.annotations.entry(next);
            let new_list = members.get_mut(member as usize).map_or(&mut entry.annotations, |it| &mut it.annotations);
            self.annotations.entry(next).next = self.annotations.splice(new_list, next);
            next = if next == list.0 { 0 } else { following };
        }
    }
}
