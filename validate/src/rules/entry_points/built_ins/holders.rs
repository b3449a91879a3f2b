//! The types that are built on a structure of built-ins.

use crate::rules::prelude::*;
use foldhash::HashMap;

/// For each storage class, one pointer type into it, or one untyped variable in it.
pub(crate) type Holders<'m> = Vec<(StorageClass, InstRef<'m>)>;

/// The users of a structure and of the types that wrap it, where each of those wraps one type only.
fn users_through(structure: Type<'_>, wraps: fn(Op) -> bool) -> impl Iterator<Item = InstRef<'_>> {
    let (mut users, mut next, mut pending) = (structure.as_id().users(), None, Vec::new());
    std::iter::from_fn(move || {
        loop {
            let Some(user) = users.next() else {
                users = IdRef::users(next.take().or_else(|| pending.pop())?);
                continue;
            };
            if let Some(wrapper) = user.result().filter(|_| wraps(user.opcode())) {
                pending.extend(next.replace(wrapper));
            }
            return Some(user);
        }
    })
}

fn is_array(opcode: Op) -> bool {
    matches!(opcode, Op::TypeArray | Op::TypeRuntimeArray)
}

/// A structure that has this one, or an array of it, as a member.
pub(super) fn enclosing_structure(structure: Type<'_>) -> Option<InstRef<'_>> {
    users_through(structure, is_array).find(|user| user.opcode() == Op::TypeStruct)
}

/// The pointer types that lead to the structure, through any arrays, pointers and other structures.
pub(super) fn pointers_to<'m>(cx: &Context<'m>, structure: Type<'m>) -> Holders<'m> {
    gather(structure, |outer| cx.state.entry_points.holders.get_or_init(|| of_all_structures(cx)).get(&outer))
}

fn gather<'a, 'm: 'a>(structure: Type<'m>, of_outer: impl Fn(Id) -> Option<&'a Holders<'m>>) -> Holders<'m> {
    let mut holders = Holders::new();
    let mut add = |(storage, pointer)| {
        if holders.iter().all(|&(known, _)| known != storage) {
            holders.push((storage, pointer));
        }
    };
    for user in users_through(structure, |opcode| opcode == Op::TypePointer || is_array(opcode)) {
        match user.opcode() {
            Op::TypePointer => add((view::TypePointer(user).storage_class(), user)),
            Op::UntypedVariableKHR => add((view::UntypedVariableKHR(user).storage_class(), user)),
            Op::TypeStruct => of_outer(user.id()).into_iter().flatten().copied().for_each(&mut add),
            _ => {}
        }
    }
    holders
}

/// Goes backwards, so that each structure finds the answers for those that hold it.
#[cold]
fn of_all_structures<'m>(cx: &Context<'m>) -> HashMap<Id, Holders<'m>> {
    let structures: Vec<_> =
        cx.module.section(Section::Globals).filter(|inst| inst.opcode() == Op::TypeStruct).collect();
    let mut known = HashMap::default();
    for structure in structures.into_iter().rev().filter_map(InstRef::result) {
        let holders = gather(structure.as_type(), |outer| known.get(&outer));
        known.insert(structure.id(), holders);
    }
    known
}
