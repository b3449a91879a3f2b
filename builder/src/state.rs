//! What a builder keeps, and the steps that every method shares.

use crate::function::Body;
use crate::origins::{Origin, Origins};
use crate::{BuildError, Ty};
use spirea_ir::analysis::layout::LayoutRules;
use spirea_ir::spec::{ExtSet, Op, OperandKind, StorageClass, TargetEnv};
use spirea_ir::{At, Fault, Id, Inst, Module, Text};

pub(crate) struct State {
    pub module: Module,
    pub env: TargetEnv,
    pub bodies: Vec<Body>,
    pub error: Option<BuildError>,
    /// The call that is being carried out.
    pub origin: Origin,
    pub origins: Option<Origins>,
    /// The operands of the instruction that is being made.
    pub words: Vec<u32>,
    /// The parameters that its last enumerant still awaits, in reverse.
    pub expected: Vec<OperandKind>,
    /// How many instructions the module has been given room for.
    pub room: usize,
    /// How many labels have no block yet.
    pub unstarted: usize,
    /// Whether the module may have instructions that the builder did not make.
    pub has_foreign_code: bool,
    /// What the builder made that may need a capability or an extension.
    pub may_need: Vec<Inst>,
    /// Whether a block may lack its terminator without having a cursor in it.
    pub may_have_loose_ends: bool,
    pub boolean: Id,
    /// The pointer types that were asked for last, by the low bits of their pointee.
    pub pointers: [Id; 64],
    pub imports: Vec<(ExtSet, Id)>,
    pub forwards: Vec<(Id, Origin)>,
    pub resolutions: Vec<(Id, Id, Origin)>,
    pub laid_out: foldhash::HashMap<(Ty, LayoutRules), Ty>,
}

impl State {
    /// Keeps the first error. Its id, 0, stands for whatever the call should have made.
    #[cold]
    pub fn fail(&mut self, message: impl ToString) -> Id {
        self.error.get_or_insert_with(|| BuildError { message: message.to_string(), origin: self.origin });
        Id(0)
    }

    #[inline]
    pub fn check<T>(&mut self, opcode: Op, outcome: Result<T, Fault>) -> Option<T> {
        outcome.map_err(|fault| self.refuse(opcode, fault)).ok()
    }

    #[cold]
    pub fn refuse(&mut self, opcode: Op, fault: Fault) -> Id {
        self.fail(format_args!("{opcode}: {fault}"))
    }

    /// Arrays that grow fourfold copy half as much as those that double, and their spare pages are never touched.
    #[inline]
    pub fn make_room(&mut self) {
        const MOST_SPARE: usize = 1 << 20;
        if self.module.len() > self.room {
            let more = (3 * self.module.len()).min(MOST_SPARE);
            self.module.reserve(more);
            self.room = self.module.len() + more / 8 * 7;
        }
    }

    #[inline(always)]
    pub fn record(&mut self, inst: Inst) {
        if let Some(origins) = &mut self.origins {
            origins.record(inst, self.origin);
        }
    }

    pub fn insert(&mut self, at: At, opcode: Op, results: &[u32], inputs: &[u32]) -> Option<Inst> {
        let inserted = self.module.insert_parts(at, opcode, results, inputs);
        let inst = self.check(opcode, inserted)?;
        self.may_need.extend((at != At::Global).then_some(inst));
        self.record(inst);
        Some(inst)
    }

    /// Adds an instruction with a fresh result, whose type is `ty` unless that is 0.
    pub fn define(&mut self, at: At, opcode: Op, ty: Id, inputs: &[u32]) -> Id {
        let results = [ty.0, self.module.fresh_id().0];
        self.insert(at, opcode, &results[usize::from(ty.0 == 0)..], inputs).map_or(Id(0), |_| Id(results[1]))
    }

    pub fn intern(&mut self, opcode: Op, ty: Id, inputs: &[u32]) -> Id {
        let before = self.module.len();
        let interned = self.module.intern_constant(opcode, ty, inputs);
        let id = self.check(opcode, interned).unwrap_or_default();
        if self.module.len() > before
            && let Some(inst) = self.module.id(id).def()
        {
            self.record(inst.handle());
        }
        id
    }

    pub fn ty(&mut self, opcode: Op, inputs: &[u32]) -> Id {
        self.intern(opcode, Id(0), inputs)
    }

    /// Every comparison asks for this type, so it is spared the search.
    pub fn boolean(&mut self) -> Id {
        if self.module.id(self.boolean).opcode() != Op::TypeBool {
            self.boolean = self.ty(Op::TypeBool, &[]);
        }
        self.boolean
    }

    /// Every access chain asks for one of these, so most are spared the search too.
    #[inline]
    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        let slot = pointee.0 as usize % self.pointers.len();
        let known = self.module.id(self.pointers[slot]);
        let ty = known.as_type();
        if (ty.storage_class(), ty.pointee().id()) != (Some(class), pointee) || known.is_annotated() {
            self.pointers[slot] = self.ty(Op::TypePointer, &[class.0, pointee.0]);
        }
        self.pointers[slot]
    }

    /// A vector of `count` components, or the scalar itself for one.
    pub fn vector(&mut self, scalar: Id, count: u32) -> Id {
        if count == 1 { scalar } else { self.ty(Op::TypeVector, &[scalar.0, count]) }
    }

    /// `words` and then `text`.
    pub fn with_text(&mut self, words: &[u32], text: &str) -> Vec<u32> {
        if text.contains('\0') {
            self.fail(format_args!("the string {text:?} has a null character"));
        }
        let mut words = words.to_vec();
        Text::encode(text.as_bytes(), &mut words);
        words
    }

    /// The import of a set: the module's own, or a new one.
    pub fn import(&mut self, set: ExtSet) -> Id {
        if let Some(&(_, id)) = self.imports.iter().find(|known| known.0 == set) {
            return id;
        }
        let version = match set {
            ExtSet::ShaderDebug => "100",
            ExtSet::ClspvReflection => "6",
            _ => "1",
        };
        let name = self.with_text(&[], &set.import_pattern().replace('*', version));
        let id = self.ty(Op::ExtInstImport, &name);
        self.imports.push((set, id));
        id
    }
}
