//! Friendly names: `%v4float`, `%uint_3`, `%gl_Position`, and those that `OpName` gives.

use super::format::{PIECE, Padded};
use crate::text::integer;
use crate::text::meaning::{Meaning, Meanings, NumberType};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use spirea_ir::spec::{BuiltIn, Enumerant, Op, OperandKind};
use spirea_ir::{Id, IdMap, Text};
use std::hash::BuildHasher;

/// An id whose name would be longer keeps its number. Names of types can double with each level.
const LONGEST_NAME: usize = 256;
/// No more names are given once they take this many bytes together.
const ALL_NAMES: usize = 1 << 31;

/// A place in [`Names::bytes`].
#[derive(Clone, Copy, Default)]
struct Name {
    start: u32,
    length: u16,
    /// Whether it is the id's own number. Those are not in [`Names::taken`] until another name is a number too.
    is_number: bool,
}

impl Name {
    #[inline]
    fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start as usize..][..self.length.into()]
    }
}

/// A name in use.
struct Taken {
    name: Name,
    /// The first suffix that has not been tried on it.
    suffix: u32,
    /// Kept so that the table can grow without reading every name again.
    hash: u32,
}

/// The table takes bits from both ends of a hash.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Names are given in the module's order. The first name of an id stays, and a name that is taken gets a suffix.
#[derive(Default)]
pub struct Names {
    bytes: Vec<u8>,
    by_id: IdMap<Name>,
    taken: HashTable<Taken>,
    hasher: RandomState,
    /// Whether some name is a number, which an id without a name could collide with.
    has_numbers: bool,
}

impl Names {
    pub fn new(dense_ids: usize) -> Self {
        let expected = dense_ids.min(512);
        Self {
            bytes: Vec::with_capacity(expected * 16 + dense_ids * 4),
            by_id: IdMap::with_dense_len(dense_ids),
            taken: HashTable::with_capacity(expected / 2),
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn get(&self, id: Id) -> Option<Padded<'_>> {
        let Name { start, length: length @ 1.., .. } = self.by_id[id] else { return None };
        Some(Padded { bytes: &self.bytes[start as usize..], length: length.into() })
    }

    /// Lets the last names be copied in one piece too.
    pub fn padded(mut self) -> Self {
        self.bytes.extend([0; PIECE]);
        self
    }

    #[inline(always)]
    fn is_open(&self, id: Id) -> bool {
        self.by_id[id].length == 0 && self.bytes.len() <= ALL_NAMES
    }

    /// Names an id after the instruction that defines or annotates it.
    #[inline(never)]
    pub fn name(&mut self, id: Id, opcode: Op, words: &[u32], meanings: &Meanings) {
        if !self.is_open(id) {
            return;
        }
        let start = self.bytes.len();
        match self.suggest(opcode, words, meanings) {
            Some(()) if self.bytes.len() - start <= LONGEST_NAME => self.claim(id, start),
            None if opcode == Op::Decorate => {}
            _ => {
                self.bytes.truncate(start);
                self.keep_number(id);
            }
        }
    }

    /// Makes an id's number its name, unless it has one.
    #[inline(always)]
    pub fn keep_number(&mut self, id: Id) {
        if !self.is_open(id) {
            return;
        }
        let start = self.bytes.len();
        self.number(id.0);
        if self.has_numbers {
            return self.claim(id, start);
        }
        self.by_id[id] = Name { is_number: true, ..self.name_from(start) };
    }

    /// Gives `id` the name that the bytes from `start` spell, with a suffix if it is taken.
    fn claim(&mut self, id: Id, start: usize) {
        let base_end = self.bytes.len();
        let number = match &self.bytes[start..] {
            digits @ ([b'0'] | [b'1'..=b'9', ..]) => integer::parse_word(digits),
            _ => None,
        };
        self.has_numbers |= number.is_some();
        let is_an_id = number.is_some_and(|number| self.by_id[Id(number)].is_number);
        let first_suffix = self.take(start).or(is_an_id.then_some(0));
        if let Some(mut suffix) = first_suffix {
            loop {
                self.bytes.push(b'_');
                integer::write(&mut self.bytes, suffix);
                suffix += 1;
                if self.take(start).is_none() {
                    break;
                }
                self.bytes.truncate(base_end);
            }
            let (bytes, base) = (&self.bytes, &self.bytes[start..base_end]);
            let hash = widened(self.hasher.hash_one(base) as u32);
            if let Some(taken) = self.taken.find_mut(hash, |taken| taken.name.of(bytes) == base) {
                taken.suffix = suffix;
            }
        }
        self.by_id[id] = self.name_from(start);
    }

    fn name_from(&self, start: usize) -> Name {
        Name { start: start as u32, length: (self.bytes.len() - start) as u16, is_number: false }
    }

    /// Marks the bytes from `start` as a name in use. If they already are one, this gives its next suffix.
    fn take(&mut self, start: usize) -> Option<u32> {
        let (name, bytes) = (self.name_from(start), &self.bytes);
        let hash = self.hasher.hash_one(name.of(bytes)) as u32;
        let is_same = |taken: &Taken| taken.hash == hash && taken.name.of(bytes) == name.of(bytes);
        match self.taken.entry(widened(hash), is_same, |taken| widened(taken.hash)) {
            hashbrown::hash_table::Entry::Occupied(entry) => Some(entry.get().suffix),
            hashbrown::hash_table::Entry::Vacant(entry) => {
                entry.insert(Taken { name, suffix: 0, hash });
                None
            }
        }
    }

    /// Appends the name that the instruction suggests for its result or its target, if it suggests one.
    fn suggest(&mut self, opcode: Op, words: &[u32], meanings: &Meanings) -> Option<()> {
        match (opcode, words) {
            (Op::Name, [_, name @ ..]) if Text::new(name).is_empty() => self.text("_"),
            (Op::Name, [_, name @ ..]) => self.string(name),
            (Op::Decorate, &[_, _, built_in, ..]) => {
                built_in_name(BuiltIn(built_in))?.iter().fold(self, |names, part| names.text(part))
            }
            (Op::TypeVoid, _) => self.text("void"),
            (Op::TypeBool, _) => self.text("bool"),
            (Op::TypeInt, &[_, width, signedness, ..]) => self.integer_type(width, signedness != 0),
            (Op::TypeFloat, &[_, width, ..]) => match NumberType::declared(opcode, words) {
                Some(NumberType::Float(format)) => self.text(format.name()),
                _ => self.text("fp").number(width),
            },
            (Op::TypeVector, &[_, component, count, ..]) => self.text("v").number(count).id(component),
            (Op::TypeMatrix, &[_, column, count, ..]) => self.text("mat").number(count).id(column),
            (Op::TypeArray, &[_, element, length, ..]) => self.text("_arr_").id(element).text("_").id(length),
            (Op::TypeRuntimeArray, &[_, element, ..]) => self.text("_runtimearr_").id(element),
            (Op::TypeNodePayloadArrayAMDX, &[_, element, ..]) => self.text("_payloadarr_").id(element),
            (Op::TypePointer, &[_, class, pointee, ..]) => {
                self.text("_ptr_").enumerant(OperandKind::StorageClass, class)?.text("_").id(pointee)
            }
            (Op::TypeUntypedPointerKHR, &[_, class, ..]) => {
                self.text("_ptr_").enumerant(OperandKind::StorageClass, class)?
            }
            (Op::TypePipe, &[_, access, ..]) => self.text("Pipe").enumerant(OperandKind::AccessQualifier, access)?,
            (Op::TypeStruct, &[id, ..]) => self.text("_struct_").number(id),
            (Op::TypeOpaque, [_, name @ ..]) => self.text("Opaque_").string(name),
            (Op::TypeEvent, _) => self.text("Event"),
            (Op::TypeDeviceEvent, _) => self.text("DeviceEvent"),
            (Op::TypeReserveId, _) => self.text("ReserveId"),
            (Op::TypeQueue, _) => self.text("Queue"),
            (Op::TypePipeStorage, _) => self.text("PipeStorage"),
            (Op::TypeNamedBarrier, _) => self.text("NamedBarrier"),
            (Op::ConstantTrue, _) => self.text("true"),
            (Op::ConstantFalse, _) => self.text("false"),
            (Op::Constant, &[ty, _, ref value @ ..]) => self.id(ty).text("_").value(meanings[Id(ty)], value)?,
            _ => return None,
        };
        Some(())
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    #[inline(always)]
    fn number(&mut self, number: u32) -> &mut Self {
        integer::write_word(&mut self.bytes, number);
        self
    }

    fn id(&mut self, id: u32) -> &mut Self {
        let Name { start, length: length @ 1.., .. } = self.by_id[Id(id)] else { return self.number(id) };
        self.bytes.extend_from_within(start as usize..start as usize + usize::from(length));
        self
    }

    fn enumerant(&mut self, kind: OperandKind, value: u32) -> Option<&mut Self> {
        Some(self.text(kind.enumerant(value)?.name))
    }

    fn string(&mut self, words: &[u32]) -> &mut Self {
        let allowed = |&byte: &u8| if byte.is_ascii_alphanumeric() { byte } else { b'_' };
        self.bytes.extend(Text::new(words).bytes().iter().map(allowed));
        self
    }

    fn integer_type(&mut self, width: u32, signed: bool) -> &mut Self {
        let name = match width {
            8 => "uchar",
            16 => "ushort",
            32 => "uint",
            64 => "ulong",
            _ => return self.text(if signed { "i" } else { "u" }).number(width),
        };
        self.text(&name[usize::from(signed)..])
    }

    fn value(&mut self, ty: Meaning, words: &[u32]) -> Option<&mut Self> {
        let (Meaning::NumberType(ty), start) = (ty, self.bytes.len()) else { return None };
        ty.write(&mut self.bytes, words)?;
        for byte in &mut self.bytes[start..] {
            match *byte {
                b'-' => *byte = b'n',
                b'+' | b'.' => *byte = b'_',
                _ => {}
            }
        }
        Some(self)
    }
}

/// The parts of the name that GLSL or OpenCL has for a built-in, for those that disassembly has always named.
fn built_in_name(built_in: BuiltIn) -> Option<[&'static str; 2]> {
    use BuiltIn as B;
    let name = built_in.info()?.name;
    Some(match built_in {
        B::VertexId => ["gl_", "VertexID"],
        B::InstanceId => ["gl_", "InstanceID"],
        B::PrimitiveId => ["gl_", "PrimitiveID"],
        B::InvocationId => ["gl_", "InvocationID"],
        B::SampleId => ["gl_", "SampleID"],
        B::NumWorkgroups => ["gl_", "NumWorkGroups"],
        B::WorkgroupSize => ["gl_", "WorkGroupSize"],
        B::WorkgroupId => ["gl_", "WorkGroupID"],
        B::LocalInvocationId => ["gl_", "LocalInvocationID"],
        B::GlobalInvocationId => ["gl_", "GlobalInvocationID"],
        B::VertexIndex | B::InstanceIndex | B::BaseInstance => ["gl_", name],
        _ if built_in <= B::LocalInvocationIndex => ["gl_", name],
        _ if built_in <= B::SubgroupLocalInvocationId => [name, ""],
        _ if (B::SubgroupEqMask..=B::SubgroupLtMask).contains(&built_in) => [name, "KHR"],
        _ => return None,
    })
}
