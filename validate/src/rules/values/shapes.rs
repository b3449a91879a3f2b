//! Compares the sizes of vectors and cooperative matrices, which specialization may leave open.

use super::prelude::*;
use crate::Rule;

pub(super) const FAMILY: Family = Family {
    on_instruction: checks! { TypeVectorIdEXT | TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV => note_size_by_id },
    ..Family::EMPTY
};

fn note_size_by_id(cx: &Context<'_>, _: InstRef<'_>) -> Check {
    cx.state.values.has_sizes_by_id.set(true);
    Ok(())
}

/// The operands of a cooperative matrix type, as far as they are fixed.
#[derive(Clone, Copy)]
pub(in crate::rules) struct Layout {
    pub scope: Option<u32>,
    pub rows: Option<u32>,
    pub columns: Option<u32>,
    pub role: Option<CooperativeMatrixUse>,
}

impl Layout {
    /// `ty` is a cooperative matrix. Those of NV have no use.
    pub fn of(ty: Type<'_>) -> Self {
        let Some(matrix) = ty.def().map(view::TypeCooperativeMatrixKHR) else {
            return Self { scope: None, rows: None, columns: None, role: None };
        };
        Self {
            scope: matrix.scope().const_u32(),
            rows: matrix.rows().const_u32(),
            columns: matrix.columns().const_u32(),
            role: matrix.use_().const_u32().map(CooperativeMatrixUse),
        }
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }

    pub fn with_role(self, role: impl Into<Option<CooperativeMatrixUse>>) -> Self {
        Self { role: role.into(), ..self }
    }

    /// Checks that the type of `value`, or the result type if it is that operand, can have this layout.
    pub fn check(self, value: IdRef<'_>, rule: &'static Rule) -> Check {
        let found = Self::of(if value.is_result_type() { value.as_type() } else { value.ty() });
        if let (Some(wanted), Some(found)) = (self.scope.map(Scope), found.scope.map(Scope)) {
            must_be!(wanted == found, *rule, value, "a matrix of {wanted} scope rather than {found}");
        }
        for (wanted, found, what) in [(self.rows, found.rows, "rows"), (self.columns, found.columns, "columns")] {
            must_be!(may_equal(wanted, found), *rule, value, "a matrix of {} {what}", wanted.unwrap_or(0));
        }
        if let (Some(wanted), Some(found)) = (self.role, found.role) {
            must_be!(wanted == found, *rule, value, "a matrix with the use {wanted} rather than {found}");
        }
        Ok(())
    }
}

/// Checks that `value` is the same kind of scalar, vector or matrix as the result, and can have as many components.
pub(in crate::rules) fn same_kind(result: Type<'_>, value: IdRef<'_>, rule: &'static Rule) -> Check {
    let (ty, kind) = (value.ty(), result.class() & SIZED_BY_ID);
    must_be!(
        ty.class() & SIZED_BY_ID == kind,
        *rule,
        value,
        "declared by {}, like the result ({result})",
        result.opcode()
    );
    must_be!(
        may_equal(fixed_count(ty), fixed_count(result)),
        *rule,
        value,
        "a value with as many components as the result ({result})"
    );
    Ok(())
}

/// As [`same_kind`], and a cooperative matrix must have the result's layout.
pub(in crate::rules) fn same_shape(result: Type<'_>, value: IdRef<'_>, rule: &'static Rule) -> Check {
    same_kind(result, value, rule)?;
    if result.is_cooperative_matrix() { Layout::of(result).check(value, rule) } else { Ok(()) }
}
