//! Whether two pointers can address the same memory.
//!
//! The answers lean to [`Alias::May`]. The shader memory models let a consumer assume that declarations without
//! `Aliased` are apart, but applications do bind one buffer twice, so only `Restrict` separates buffers or parameters.

use super::provenance::{Origin, RootKind, Step, access_path, data_type, is_logical, origins};
use crate::IdRef;
use crate::spec::{Decoration, StorageClass};

/// How the objects that two pointers point to lie.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alias {
    /// They share no memory.
    Cannot,
    /// They may overlap, in whole or in part.
    May,
    /// They are the same object.
    Must,
}

/// Compares two pointers that are both live at some point, with the values that they have there.
///
/// An untyped pointer stands for the object that its variable or access chain names.
pub fn alias<'m>(a: IdRef<'m>, b: IdRef<'m>) -> Alias {
    /// Comparing all pairs of roots is quadratic, and gains little where there are many.
    const MOST_PAIRS: usize = 256;
    if a == b {
        return Alias::Must;
    }
    let (Some(class_a), Some(class_b)) = (a.ty().storage_class(), b.ty().storage_class()) else { return Alias::May };
    let is_generic = class_a == StorageClass::Generic || class_b == StorageClass::Generic;
    if class_a != class_b && !is_generic && !(is_bound(class_a) && is_bound(class_b)) {
        return Alias::Cannot;
    }
    let (path_a, path_b) = (access_path(a), access_path(b));
    if path_a.base == path_b.base {
        return compare_steps(path_a.base, &path_a.steps, &path_b.steps);
    }
    let [from_a, from_b] = [&path_a, &path_b].map(|path| origins(path.base).collect::<Vec<_>>());
    let apart = from_a.len().saturating_mul(from_b.len()) <= MOST_PAIRS
        && from_a.iter().all(|a| from_b.iter().all(|b| excludes(a, b) || excludes(b, a)));
    if apart { Alias::Cannot } else { Alias::May }
}

/// Whether the application supplies the memory, and so may supply the same twice, even to different classes.
fn is_bound(class: StorageClass) -> bool {
    !matches!(
        class,
        StorageClass::Function
            | StorageClass::Private
            | StorageClass::Workgroup
            | StorageClass::Input
            | StorageClass::Output
            | StorageClass::PushConstant
    )
}

fn compare_steps(base: IdRef<'_>, a: &[Step], b: &[Step]) -> Alias {
    let value = |index| base.module().id(index).const_i64();
    let same = |(a, b): &(&Step, &Step)| match (**a, **b) {
        (Step::Index(a), Step::Index(b)) | (Step::Offset(a), Step::Offset(b)) => {
            a == b || value(a).is_some() && value(a) == value(b)
        }
        (a, b) => a == b,
    };
    let shared = a.iter().zip(b).take_while(same).count();
    let (a, b) = (&a[shared..], &b[shared..]);
    if a.is_empty() && b.is_empty() {
        return Alias::Must;
    }
    // Parts are apart only while later steps stay inside them, which a physical pointer's index need not.
    let stays =
        |step: &Step| matches!(step, Step::Member(_)) || matches!(step, Step::Index(_)) && is_logical(base.ty());
    let parts = |(a, b): (&Step, &Step)| match (*a, *b) {
        (Step::Member(a), Step::Member(b)) => a != b,
        (Step::Index(a), Step::Index(b)) => value(a).zip(value(b)).is_some_and(|(a, b)| a != b),
        _ => false,
    };
    let (Some(first_a), Some(first_b)) = (a.first(), b.first()) else { return Alias::May };
    let alike = matches!((first_a, first_b), (Step::Member(_), Step::Member(_)) | (Step::Index(_), Step::Index(_)));
    // The elements of an array of blocks are bindings, which may overlap at any offset.
    let between_bindings = shared == 0 && is_block_array(base) && !base.has_decoration(Decoration::Restrict);
    let apart = alike && !between_bindings && a[1..].iter().chain(&b[1..]).all(stays) && a.iter().zip(b).any(parts);
    if apart { Alias::Cannot } else { Alias::May }
}

fn is_block_array(pointer: IdRef<'_>) -> bool {
    data_type(pointer).is_array() && holds_blocks(pointer)
}

fn holds_blocks(pointer: IdRef<'_>) -> bool {
    data_type(pointer).without_arrays().is_block()
}

/// Whether what is known of `a` keeps it apart from `b`.
fn excludes<'m>(a: &Origin<'m>, b: &Origin<'m>) -> bool {
    let function = |origin: &Origin<'m>| origin.root.def()?.function().map(|function| function.handle());
    let is_restrict = a.root.has_decoration(Decoration::Restrict);
    match (a.kind, b.kind) {
        (RootKind::Null | RootKind::Undefined, _) => is_logical(a.root.ty()),
        _ if a.root == b.root => false,
        (RootKind::Variable, RootKind::Variable) => is_restrict || owns_its_memory(a.root) && owns_its_memory(b.root),
        // A call's arguments exist before its variables do.
        (RootKind::Variable, RootKind::Parameter) => function(a) == function(b),
        (RootKind::Parameter, RootKind::Variable) => is_restrict,
        (RootKind::Parameter, RootKind::Parameter) => is_restrict && function(a) == function(b),
        _ => false,
    }
}

/// `Workgroup` blocks all start at the same address.
fn owns_its_memory(variable: IdRef<'_>) -> bool {
    variable.ty().storage_class().is_some_and(|class| !is_bound(class))
        && !holds_blocks(variable)
        && !variable.has_decoration(Decoration::Aliased)
}
