//! Explicit layout: the alignment and the size that a type's decorations give it, and the decorations to give it.

use crate::spec::{Decoration, Op};
use crate::{DecorationRef, Id, IdRef, Type, view};

/// How types are aligned in a buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum LayoutRules {
    /// Vulkan's extended alignment: as `Std430`, with arrays, matrices and structures aligned to 16 bytes.
    Std140,
    /// Vulkan's base alignment: a vector is aligned to two or to four components.
    Std430,
    /// Vulkan's scalar alignment: everything is aligned as its largest scalar.
    Scalar,
}

impl LayoutRules {
    /// The alignment of a vector; a count of 1 stands for a scalar.
    #[inline]
    fn vector_alignment(self, component_size: u64, count: u32) -> u64 {
        let components = if self == Self::Scalar { 1 } else { count.clamp(1, 4).next_power_of_two() };
        component_size * u64::from(components)
    }

    /// The alignment of an array, a matrix or a structure whose parts need `alignment`.
    fn aggregate_alignment(self, alignment: u64) -> u64 {
        if self == Self::Std140 { round_up(alignment, 16) } else { alignment }
    }
}

/// Whether a vector crosses a 16-byte boundary in the way that relaxed block layout forbids.
#[inline]
pub fn improperly_straddles(offset: u64, size: u64) -> bool {
    if size <= 16 { offset % 16 + size > 16 } else { !offset.is_multiple_of(16) }
}

/// The room that a type takes, in bytes. Numbers that do not fit saturate.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Layout {
    /// What its offset is a multiple of; at least 1.
    pub alignment: u64,
    /// From its first byte to its last, without padding after that, except that each column of a column-major
    /// matrix takes its whole stride. An array whose length is not fixed has none.
    pub size: u64,
}

impl Layout {
    /// What a type without a representation in memory has.
    const NONE: Self = Self { alignment: 1, size: 0 };

    /// The size with the padding up to the next multiple of the alignment.
    pub fn padded_size(self) -> u64 {
        round_up(self.size, self.alignment)
    }
}

/// How the matrices in one member of a structure are stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct MatrixLayout {
    /// `MatrixStride`: the bytes from one column to the next, or from one row to the next.
    pub stride: u32,
    /// `RowMajor`, rather than `ColMajor`.
    pub row_major: bool,
}

/// The layout decorations of one member of a structure.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct MemberLayout {
    /// `Offset`.
    pub offset: u64,
    /// Present for a matrix, and for arrays of them.
    pub matrix: Option<MatrixLayout>,
}

/// The layout decorations that one member of a structure has.
#[derive(Clone, Copy, Default)]
pub struct MemberDecorations<'m> {
    /// `Offset` or `OffsetIdEXT`.
    pub offset: Option<DecorationRef<'m>>,
    /// `MatrixStride`.
    pub matrix_stride: Option<DecorationRef<'m>>,
    /// `RowMajor` or `ColMajor`.
    pub majorness: Option<DecorationRef<'m>>,
}

impl<'m> MemberDecorations<'m> {
    /// Finds them.
    #[inline(always)]
    pub fn of(structure: Type<'m>, member: u32) -> Self {
        let mut found = Self::default();
        for decoration in structure.member_decorations(member) {
            match decoration.kind {
                Decoration::Offset | Decoration::OffsetIdEXT => found.offset = Some(decoration),
                Decoration::MatrixStride => found.matrix_stride = Some(decoration),
                Decoration::RowMajor | Decoration::ColMajor => found.majorness = Some(decoration),
                _ => {}
            }
        }
        found
    }

    /// What they say of matrices: column-major with a stride of 0 where they say nothing.
    #[inline]
    pub fn matrix(&self) -> MatrixLayout {
        MatrixLayout {
            stride: self.matrix_stride.map_or(0, DecorationRef::value),
            row_major: self.majorness.is_some_and(|majorness| majorness.kind == Decoration::RowMajor),
        }
    }
}

/// The `ArrayStride` or `ArrayStrideIdEXT` of an array or a pointer type.
pub fn stride_decoration(ty: Type<'_>) -> Option<DecorationRef<'_>> {
    ty.as_id().decorations().find(|found| matches!(found.kind, Decoration::ArrayStride | Decoration::ArrayStrideIdEXT))
}

#[derive(Clone, Copy, Debug)]
enum Measured {
    Struct(Layout),
    /// Arrays in arrays around `leaf`, whose layout may depend on the member that holds them. `last` is the offset of
    /// the last leaf.
    Array {
        leaf: Id,
        last: u64,
        /// Whether all lengths are fixed. If not, `last` is where the last array without a fixed length starts.
        is_sized: bool,
    },
}

/// Measures the types of one module under one set of rules, each of them once.
///
/// It remembers arrays and structures by id, so decorate each before asking about it. A missing offset or stride
/// counts as 0.
#[derive(Clone, Debug)]
pub struct Layouts {
    rules: LayoutRules,
    relaxed: bool,
    opaque: Vec<(Op, Layout)>,
    measured: foldhash::HashMap<Id, Measured>,
}

impl Layouts {
    /// Nothing is measured until it is asked for.
    #[inline]
    pub fn new(rules: LayoutRules) -> Self {
        Self { rules, relaxed: false, opaque: Vec::new(), measured: foldhash::HashMap::default() }
    }

    /// Applies relaxed block layout: a vector outside an array is aligned as its components. As in `spirv-val`, that
    /// also lowers the alignment of the structures around it. See [`improperly_straddles`] for the other half.
    #[inline]
    pub fn relaxed(self) -> Self {
        Self { relaxed: true, ..self }
    }

    /// Gives a layout to the opaque types that `opcode` declares, as a device does to its descriptors.
    pub fn with_opaque(mut self, opcode: Op, layout: Layout) -> Self {
        self.opaque.push((opcode, Layout { alignment: layout.alignment.max(1), ..layout }));
        self
    }

    /// The rules.
    pub fn rules(&self) -> LayoutRules {
        self.rules
    }

    /// The layout of a type as it is decorated. `matrix` applies if it is a matrix or arrays of them.
    #[inline]
    pub fn of(&mut self, ty: Type<'_>, matrix: MatrixLayout) -> Layout {
        if let Some(pending) = self.pending(ty) {
            self.measure(pending);
        }
        self.known(ty, matrix)
    }

    /// The layout of one member of a structure.
    pub fn of_member(&mut self, structure: Type<'_>, member: u32) -> Layout {
        self.of(structure.member(member), MemberDecorations::of(structure, member).matrix())
    }

    /// The bytes that an offset or a stride decoration states, unless specialization or the device decides them.
    #[inline]
    pub fn bytes(&self, decoration: DecorationRef<'_>) -> Option<u64> {
        match decoration.kind {
            Decoration::OffsetIdEXT | Decoration::ArrayStrideIdEXT => {
                self.constant(decoration.parameters().next()?.id())
            }
            _ => Some(decoration.value().into()),
        }
    }

    /// The smallest `MatrixStride` for a matrix, or for arrays of them.
    pub fn matrix_stride(&self, ty: Type<'_>, row_major: bool) -> u32 {
        self.matrix_line(ty.without_arrays(), row_major).0.padded_size().try_into().unwrap_or(u32::MAX)
    }

    /// The smallest `ArrayStride` for an array of `element`. Matrices are taken to be column-major, with
    /// [`Layouts::matrix_stride`].
    pub fn array_stride(&mut self, element: Type<'_>) -> u64 {
        let layout = self.of(element, self.column_major(element).unwrap_or_default());
        round_up(layout.size, self.array_alignment(element, layout))
    }

    /// The decorations that pack `members` into a structure, in order, with column-major matrices.
    ///
    /// An array whose length is not fixed leaves no room for members after it.
    pub fn place_members<'m>(&mut self, members: impl IntoIterator<Item = Type<'m>>) -> Vec<MemberLayout> {
        let mut end = 0;
        let place = |member: Type<'m>| {
            let matrix = self.column_major(member);
            let layout = self.of(member, matrix.unwrap_or_default());
            let mut offset = round_up(end, layout.alignment);
            if self.limits_straddling() && member.is_vector() && improperly_straddles(offset, layout.size) {
                offset = round_up(offset, 16);
            }
            end = offset.saturating_add(self.reserved_size(member, layout));
            MemberLayout { offset, matrix }
        };
        members.into_iter().map(place).collect()
    }

    /// The bytes of a member in which no other may start: aggregates keep their padding, except under scalar rules.
    #[inline]
    pub fn reserved_size(&self, member: Type<'_>, layout: Layout) -> u64 {
        let is_padded = self.rules != LayoutRules::Scalar && is_aggregate(member);
        if is_padded { layout.padded_size() } else { layout.size }
    }

    /// Whether vectors are aligned so loosely that they must be kept from straddling.
    #[inline]
    pub fn limits_straddling(&self) -> bool {
        self.relaxed && self.rules != LayoutRules::Scalar
    }

    /// The alignment of an array whose elements have `layout`.
    pub fn array_alignment(&self, element: Type<'_>, layout: Layout) -> u64 {
        let alignment =
            if element.is_vector() { self.vector(element, element.count()).alignment } else { layout.alignment };
        self.rules.aggregate_alignment(alignment)
    }

    fn column_major(&self, ty: Type<'_>) -> Option<MatrixLayout> {
        ty.without_arrays()
            .is_matrix()
            .then(|| MatrixLayout { stride: self.matrix_stride(ty, false), row_major: false })
    }

    fn constant(&self, id: IdRef<'_>) -> Option<u64> {
        match id.cast::<view::ConstantSizeOfEXT>() {
            Some(size_of) => self.opaque(size_of.type_().as_type()).map(Layout::padded_size),
            None => id.const_u64(),
        }
    }

    fn opaque(&self, ty: Type<'_>) -> Option<Layout> {
        self.opaque.iter().find(|(opcode, _)| *opcode == ty.opcode()).map(|&(_, layout)| layout)
    }

    /// What must be measured before `ty` is known. An array of one dimension is not worth remembering.
    #[inline]
    fn pending<'m>(&self, ty: Type<'m>) -> Option<Type<'m>> {
        let ty = if is_flat_array(ty) { ty.element() } else { ty };
        (is_aggregate(ty) && !self.measured.contains_key(&ty.id())).then_some(ty)
    }

    fn measured(&self, ty: Type<'_>) -> Option<Measured> {
        if is_flat_array(ty) { Some(self.measure_array(ty)) } else { self.measured.get(&ty.id()).copied() }
    }

    /// Measures `root` and the aggregates in it, parts first.
    fn measure(&mut self, root: Type<'_>) {
        let mut stack = Vec::new();
        let (mut ty, mut next) = (root, 0);
        loop {
            let parts = if ty.is_struct() { ty.count() } else { 1 };
            // A part that is no shallower than its whole closes a cycle, which only an invalid module has.
            let due = |index| Some((index, self.pending(ty.part(index)).filter(|part| part.depth() < ty.depth())?));
            if let Some((index, part)) = (next..parts).find_map(due) {
                stack.push((ty, index + 1));
                (ty, next) = (part, 0);
                continue;
            }
            let measured = if ty.is_struct() { self.measure_struct(ty) } else { self.measure_array(ty) };
            self.measured.insert(ty.id(), measured);
            let Some(outer) = stack.pop() else { return };
            (ty, next) = outer;
        }
    }

    fn measure_struct(&self, structure: Type<'_>) -> Measured {
        let mut whole = Layout::NONE;
        for (member, index) in structure.members().zip(0..) {
            let decorations = MemberDecorations::of(structure, index);
            let offset = decorations.offset.and_then(|offset| self.bytes(offset)).unwrap_or(0);
            let layout = self.known(member, decorations.matrix());
            whole.alignment = whole.alignment.max(self.rules.aggregate_alignment(layout.alignment));
            whole.size = whole.size.max(offset.saturating_add(layout.size));
        }
        Measured::Struct(whole)
    }

    fn measure_array(&self, array: Type<'_>) -> Measured {
        let element = array.element();
        let (leaf, inner_last, is_sized) = match element.is_array().then(|| self.measured(element)) {
            None => (element.id(), 0, true),
            Some(Some(Measured::Array { leaf, last, is_sized })) => (leaf, last, is_sized),
            Some(_) => (Id(0), 0, true),
        };
        let Some(length) = array.length().and_then(IdRef::const_u64) else {
            return Measured::Array { leaf, last: 0, is_sized: false };
        };
        let stride = stride_decoration(array).and_then(|stride| self.bytes(stride)).unwrap_or(0);
        Measured::Array {
            leaf,
            last: length.saturating_sub(1).saturating_mul(stride).saturating_add(inner_last),
            is_sized,
        }
    }

    /// The layout of a type whose aggregates have been measured.
    #[inline]
    fn known(&self, ty: Type<'_>, matrix: MatrixLayout) -> Layout {
        if !ty.is_scalar() && !ty.is_vector() {
            return self.known_compound(ty, matrix);
        }
        let vector = self.vector(ty, ty.count());
        if self.relaxed { Layout { alignment: self.vector(ty, 1).alignment, ..vector } } else { vector }
    }

    fn known_compound(&self, ty: Type<'_>, matrix: MatrixLayout) -> Layout {
        if ty.is_matrix() {
            let (line, lines) = self.matrix_line(ty, matrix.row_major);
            let last_line = if matrix.row_major { line.size } else { matrix.stride.into() };
            let last = u64::from(lines.saturating_sub(1)) * u64::from(matrix.stride);
            Layout { size: last.saturating_add(last_line), ..line }
        } else if ty.is_pointer() {
            let size = if ty.module().addressing_model() == crate::spec::AddressingModel::Physical32 { 4 } else { 8 };
            Layout { alignment: size, size }
        } else {
            match self.measured(ty) {
                Some(Measured::Struct(layout)) => layout,
                Some(Measured::Array { leaf, last, is_sized }) => {
                    let leaf = ty.module().id(leaf).as_type();
                    let layout = self.known(leaf, matrix);
                    let size = last.saturating_add(if is_sized { layout.size } else { 0 });
                    Layout { alignment: self.array_alignment(leaf, layout), size }
                }
                None => self.opaque(ty).unwrap_or(Layout::NONE),
            }
        }
    }

    /// `count` components of `ty`.
    #[inline]
    fn vector(&self, ty: Type<'_>, count: u32) -> Layout {
        let component = u64::from(ty.width().div_ceil(8));
        Layout { alignment: self.rules.vector_alignment(component, count).max(1), size: component * u64::from(count) }
    }

    /// One column or row of a matrix, aligned as the matrix is, and how many of them there are.
    fn matrix_line(&self, matrix: Type<'_>, row_major: bool) -> (Layout, u32) {
        let (columns, rows) = (matrix.count(), matrix.element().count());
        let (components, lines) = if row_major { (columns, rows) } else { (rows, columns) };
        let line = self.vector(matrix, components);
        (Layout { alignment: self.rules.aggregate_alignment(line.alignment), ..line }, lines)
    }
}

#[inline]
fn is_flat_array(ty: Type<'_>) -> bool {
    ty.is_array() && !ty.element().is_array()
}

#[inline]
fn is_aggregate(ty: Type<'_>) -> bool {
    ty.is_struct() || ty.is_array()
}

fn round_up(bytes: u64, alignment: u64) -> u64 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}
