//! Keeping source lines and debug scopes on the instructions that they belong to.

use crate::analysis::source::{Marker, Markers};
use crate::spec::{Op, Section, ShaderDebug};
use crate::{At, Fault, Function, Inst, InstRef, Module, view};

/// How far an edit looks back to learn that it need not end a line or a scope.
const LOOK_BACK: usize = 16;

impl Module {
    /// Whether any instruction can have a source line or a debug scope. Both name their file by an `OpString`.
    pub fn may_have_markers(&self) -> bool {
        self.section(Section::Sources)
            .take(LOOK_BACK + 1)
            .enumerate()
            .any(|(n, inst)| inst.opcode() == Op::String || n == LOOK_BACK)
    }

    /// Moves an instruction with its source line and debug scope. This walks back through both blocks.
    ///
    /// A phi or a variable keeps its `OpLine` alone, since the other markers may not precede it.
    pub fn move_inst(&mut self, inst: Inst, at: At) -> Result<(), Fault> {
        if !self.may_have_markers() {
            return self.relocate(inst, at);
        }
        let own = Markers::at(self.inst(inst));
        self.relocate(inst, at)?;
        let moved = self.inst(inst);
        let (around, opcode, next) = (Markers::at(moved), moved.opcode(), moved.next().map(InstRef::handle));
        let is_leading = opcode == Op::Phi || opcode.is_variable();
        let first = moved.previous().filter(|before| before.opcode().is_merge()).map_or(inst, InstRef::handle);
        for kind in Marker::ALL.into_iter().filter(|&kind| kind == Marker::Line || !is_leading) {
            self.switch_marker(first, kind, around.get(kind), own.get(kind))?;
            if let Some(next) = next.filter(|_| !opcode.is_terminator() && !opcode.is_merge()) {
                self.switch_marker(next, kind, own.get(kind), around.get(kind))?;
            }
        }
        Ok(())
    }

    /// Inserts markers before `inst` so that `wanted` is in force there instead of `current`.
    pub fn switch_markers(&mut self, inst: Inst, current: Markers, wanted: Markers) -> Result<(), Fault> {
        if current == wanted {
            return Ok(());
        }
        Marker::ALL.into_iter().try_for_each(|kind| self.switch_marker(inst, kind, current.get(kind), wanted.get(kind)))
    }

    fn switch_marker(&mut self, inst: Inst, kind: Marker, from: Option<Inst>, to: Option<Inst>) -> Result<(), Fault> {
        match (from, to) {
            _ if self.state_the_same(from, to) => Ok(()),
            (_, Some(wanted)) => {
                let wanted = self.inst(wanted);
                let (opcode, ty, inputs) = (wanted.opcode(), wanted.ty().id(), wanted.input_words().to_vec());
                match kind {
                    Marker::Line => self.insert(At::Before(inst), opcode, &inputs).map(drop),
                    _ => self.insert_value(At::Before(inst), opcode, ty, &inputs).map(drop),
                }
            }
            (_, None) => self.end_marker(inst, kind, from),
        }
    }

    fn state_the_same(&self, one: Option<Inst>, other: Option<Inst>) -> bool {
        let words = |marker: Option<Inst>| marker.map(|marker| self.inst(marker).input_words());
        words(one) == words(other)
    }

    /// Ends a line or a scope before `inst`, if the module can have one. `current` says which set it is from.
    fn end_marker(&mut self, inst: Inst, kind: Marker, current: Option<Inst>) -> Result<(), Fault> {
        let number = match kind {
            Marker::Line => return self.insert(At::Before(inst), Op::NoLine, &[]).map(drop),
            Marker::DebugLine => ShaderDebug::DebugNoLine,
            Marker::Scope => ShaderDebug::DebugNoScope,
        };
        let imported = || {
            let mut imports = self.section(Section::Imports).filter_map(InstRef::result);
            let fits = |set: crate::spec::ExtSet| set.is_debug_info() && set.instruction(number.0).is_some();
            imports.find(|import| import.as_ext_set().is_some_and(fits))
        };
        if let Some(set) = current.map(|marker| view::ExtInst(self.inst(marker)).set()).or_else(imported) {
            let set = set.id();
            let void = self.intern_type(Op::TypeVoid, &[])?;
            self.insert_value(At::Before(inst), Op::ExtInst, void, &[set.0, number.0])?;
        }
        Ok(())
    }

    /// Ends every line and scope before `inst`, in O(1), at the price of an occasional needless marker.
    pub fn end_markers(&mut self, inst: Inst) -> Result<(), Fault> {
        for kind in Marker::ALL.into_iter().take(if self.may_have_markers() { Marker::ALL.len() } else { 0 }) {
            let of_kind = |inst: &InstRef<'_>| inst.marker().is_some_and(|(found, _)| found == kind);
            let here = self.inst(inst);
            let ahead = std::iter::successors(Some(here), |inst| inst.next());
            if ahead.take(LOOK_BACK).take_while(|inst| inst.marker().is_some()).any(|inst| of_kind(&inst)) {
                continue;
            }
            let mut behind = std::iter::successors(here.previous(), |inst| inst.previous()).take(LOOK_BACK);
            match behind.find(|inst| of_kind(inst) || inst.opcode() == Op::Label) {
                Some(found) if found.marker().is_none_or(|(_, starts)| !starts) => {}
                found => self.end_marker(inst, kind, found.map(InstRef::handle))?,
            }
        }
        Ok(())
    }

    /// Removes the markers in a function that cover no instruction, or repeat what is in force. Says whether any did.
    pub fn prune_markers(&mut self, function: Function) -> bool {
        let first = self.function(function).first();
        let (mut current, mut stated) = (Markers::at(first), Markers::at(first));
        let (mut waiting, mut needless) = ([None; Marker::ALL.len()], Vec::new());
        for inst in self.function(function).instructions() {
            if let Some((kind, _)) = inst.marker() {
                needless.extend(waiting[kind as usize].replace(inst.handle()));
                stated.advance(inst);
                continue;
            }
            for kind in Marker::ALL {
                let marker = waiting[kind as usize].take();
                needless.extend(marker.filter(|_| self.state_the_same(current.get(kind), stated.get(kind))));
            }
            stated.advance(inst);
            current = stated;
        }
        needless.retain(|&marker| self.inst(marker).result().is_none_or(|result| result.uses().next().is_none()));
        needless.iter().for_each(|&marker| self.remove(marker));
        !needless.is_empty()
    }
}
