//! Decodes type declarations, once each, into a dense table.

use super::{Class, Contents};
use crate::annotations::List;
use crate::id::Sort;
use crate::module::Link;
use crate::spec::{FPEncoding, Op, StorageClass};
use crate::{Id, IdRef, Inst, InstRef, Module, view};

/// Aligned so that its size is a power of two, and finding a slot is a shift.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(16))]
pub(crate) struct TypeData {
    pub id: Id,
    pub opcode: Op,
    pub class: Class,
    pub contents: Contents,
    /// The bits of the scalar, or of the components.
    pub width: u32,
    /// Components, columns, members or parameters; 1 for a scalar; 0 if unknown.
    pub count: u32,
    pub depth: u32,
    /// The slot of the component, column, element, pointee, image, sampled or return type.
    pub inner: u32,
    /// The slot of the scalar at the bottom of a type that has a class.
    pub scalar: u32,
    pub storage_class: Option<StorageClass>,
    pub encoding: Option<FPEncoding>,
    pub members: (u32, u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub slot: u32,
    pub annotations: List,
}

/// Slot 0 is no type.
#[derive(Clone)]
pub(crate) struct Types {
    pub slots: Vec<TypeData>,
    pub members: Vec<Member>,
}

impl Default for Types {
    fn default() -> Self {
        let mut slots = Vec::with_capacity(32);
        slots.push(TypeData::default());
        Self { slots, members: Vec::with_capacity(32) }
    }
}

impl Types {
    #[inline]
    pub fn member_range(&self, slot: u32) -> std::ops::Range<usize> {
        let (start, end) = self.slots[slot as usize].members;
        start as usize..end as usize
    }
}

impl Module {
    /// Decodes a type declaration into its id's slot.
    #[inline(never)]
    pub(crate) fn declare_type(&mut self, inst: Link<Inst>) {
        let inst = self.linked(inst);
        let (id, opcode, words) = (inst.id_at(0), inst.opcode(), inst.range());
        if id.id().0 == 0 || opcode == Op::TypeForwardPointer && id.is_defined() {
            return;
        }
        let (id, mut data) = (id.id(), describe(inst));
        let listed = if matches!(opcode, Op::TypeStruct | Op::TypeFunction) { data.count as usize } else { 0 };
        if listed > 0 {
            data.members = self.list_members(words.end - listed..words.end);
        }
        let entry = &mut self.ids[id];
        let known = entry.is_type().then_some(entry.slot);
        (entry.sort, entry.slot) = (Sort::Type, known.unwrap_or(self.types.slots.len() as u32));
        if data.class.contains(Class::SCALAR) {
            data.scalar = entry.slot;
        }
        let own = if listed > 0 { std::mem::take(&mut entry.annotations) } else { List::default() };
        let mut old_members = 0..0;
        match known {
            None => self.types.slots.push(data),
            Some(slot) => {
                old_members = self.types.member_range(slot);
                self.types.slots[slot as usize] = data;
            }
        }
        if !own.is_empty() {
            self.refile(id, own);
        }
        old_members.for_each(|member| self.refile(id, self.types.members[member].annotations));
    }

    /// Adds the types that these words of the pool name to the members, and gives their range there.
    fn list_members(&mut self, words: std::ops::Range<usize>) -> (u32, u32) {
        let first = self.types.members.len() as u32;
        let member = |&word: &u32| Member { slot: self.ids[Id(word)].type_slot(), annotations: List::default() };
        self.types.members.extend(self.pool.words[words].iter().map(member));
        (first, self.types.members.len() as u32)
    }

    /// Decodes again the types that are built on `changed`, for as long as that changes them.
    pub(crate) fn refresh_types_over(&mut self, changed: Id) {
        let mut pending = vec![changed];
        let mut budget = self.types.slots.len() * 4;
        while let Some(changed) = pending.pop() {
            let users = self.id(changed).users().filter(|user| user.opcode().is_type());
            for (user, id) in users.map(|user| (user.link(), user.id())).collect::<Vec<_>>() {
                let facts = |module: &Self| TypeData { members: (0, 0), ..*module.id(id).as_type().data };
                let before = facts(self);
                self.declare_type(user);
                // An edit can tie types into a cycle, whose depth would grow for ever.
                if facts(self) != before && budget > 0 {
                    budget -= 1;
                    pending.push(id);
                }
            }
        }
    }
}

#[inline(always)]
fn describe(inst: InstRef<'_>) -> TypeData {
    let mut data = TypeData { id: inst.id_at(0).id(), opcode: inst.opcode(), ..TypeData::default() };
    let own = match inst.opcode() {
        Op::TypeVoid => Contents::VOID,
        Op::TypeBool => data.scalar(Class::BOOL, 0, Contents::BOOL),
        Op::TypeInt => {
            let int = view::TypeInt(inst);
            let contents = match int.width() {
                8 => Contents::INT8,
                16 => Contents::INT16,
                32 => Contents::INT32,
                64 => Contents::INT64,
                _ => Contents::ODD_INT,
            };
            data.scalar(if int.signedness() == 0 { Class::UNSIGNED } else { Class::SIGNED }, int.width(), contents)
        }
        Op::TypeFloat => {
            let float = view::TypeFloat(inst);
            data.encoding = float.floating_point_encoding();
            let contents = match float.width() {
                ..8 => Contents::TINY_FLOAT,
                8 => Contents::FLOAT8,
                16 if data.encoding.is_some() => Contents::BFLOAT16,
                16 => Contents::FLOAT16,
                32 => Contents::FLOAT32,
                _ => Contents::FLOAT64,
            };
            data.scalar(Class::FLOAT, float.width(), contents)
        }
        Op::TypeVector => {
            let vector = view::TypeVector(inst);
            data.count = vector.component_count();
            data.shape(Class::LITERAL_VECTOR, vector.component_type());
            if data.count > 4 { Contents::LONG_VECTOR } else { Contents::default() }
        }
        Op::TypeVectorIdEXT => {
            let vector = view::TypeVectorIdEXT(inst);
            data.shape(Class::ID_VECTOR, vector.component_type());
            data.size(vector.component_count());
            if data.count > 4 { Contents::ID_VECTOR | Contents::LONG_VECTOR } else { Contents::ID_VECTOR }
        }
        Op::TypeMatrix => {
            let matrix = view::TypeMatrix(inst);
            data.count = matrix.column_count();
            data.shape(Class::MATRIX, matrix.column_type());
            Contents::MATRIX
        }
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
            let khr = inst.opcode() == Op::TypeCooperativeMatrixKHR;
            let shape = if khr { Class::COOPERATIVE_MATRIX_KHR } else { Class::COOPERATIVE_MATRIX_NV };
            data.shape(shape, view::TypeCooperativeMatrixKHR(inst).component_type());
            Contents::COOPERATIVE_MATRIX
        }
        Op::TypeArray => {
            let array = view::TypeArray(inst);
            data.hold(array.element_type());
            data.size(array.length());
            Contents::ARRAY
        }
        Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX => {
            data.hold(view::TypeRuntimeArray(inst).element_type());
            if inst.opcode() == Op::TypeRuntimeArray { Contents::RUNTIME_ARRAY } else { Contents::default() }
        }
        Op::TypeStruct => {
            let members = view::TypeStruct(inst).members();
            data.count = members.len() as u32;
            for member in members {
                data.hold(member);
            }
            data.inner = 0;
            Contents::STRUCT
        }
        Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer => {
            let pointer = view::TypePointer(inst);
            data.storage_class = Some(pointer.storage_class());
            data.refer(pointer.type_());
            let buffer = pointer.storage_class() == StorageClass::PhysicalStorageBuffer;
            let place = if buffer { Contents::BUFFER_POINTER } else { Contents::OTHER_POINTER };
            if inst.opcode() == Op::TypeUntypedPointerKHR { place | Contents::UNTYPED_POINTER } else { place }
        }
        Op::TypeFunction => {
            let function = view::TypeFunction(inst);
            data.count = function.parameters().len() as u32;
            data.refer(function.return_type());
            Contents::default()
        }
        Op::TypeImage | Op::TypeSampledImage | Op::TypeTensorARM => {
            data.refer(view::TypeImage(inst).sampled_type());
            match inst.opcode() {
                Op::TypeImage => Contents::IMAGE,
                Op::TypeSampledImage => Contents::SAMPLED_IMAGE,
                _ => Contents::TENSOR,
            }
        }
        Op::TypeSampler => Contents::SAMPLER,
        Op::TypeAccelerationStructureKHR => Contents::ACCELERATION_STRUCTURE,
        _ => Contents::OTHER_OPAQUE,
    };
    data.contents |= own;
    data
}

impl TypeData {
    fn scalar(&mut self, component: Class, width: u32, contents: Contents) -> Contents {
        (self.class, self.width, self.count) = (Class::SCALAR | component, width, 1);
        contents
    }

    #[inline(always)]
    fn refer(&mut self, inner: IdRef<'_>) {
        self.inner = inner.entry().type_slot();
    }

    #[inline(always)]
    fn hold<'m>(&mut self, inner: IdRef<'m>) -> &'m Self {
        self.refer(inner);
        let inner = &inner.module.types.slots[self.inner as usize];
        self.contents |= inner.contents;
        self.depth = self.depth.max(inner.depth.saturating_add(1));
        inner
    }

    #[inline(always)]
    fn shape(&mut self, shape: Class, inner: IdRef<'_>) {
        let inner = self.hold(inner);
        self.class = shape | inner.class & Class::ANY_COMPONENT;
        (self.width, self.scalar, self.encoding) = (inner.width, inner.scalar, inner.encoding);
    }

    #[inline(always)]
    fn size(&mut self, count: IdRef<'_>) {
        match count.const_u64() {
            Some(count) => self.count = count.try_into().unwrap_or(0),
            None => self.contents |= Contents::SPECIALIZED_SIZE,
        }
    }
}
