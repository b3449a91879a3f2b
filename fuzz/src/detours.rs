//! Mutations that keep what a module does but make its way longer, which gives the optimizer work to undo.

use crate::grammar::Words;
use crate::mutator::{Edit, copy, instruction};
use spirea::ir::{InstRef, Operand};
use spirea::spec::{Op, OperandKind, StorageClass};

fn is_value(operand: &Operand<'_>) -> bool {
    let is_input = operand.kind().is_id_use() && operand.kind() != OperandKind::IdResultType;
    is_input && operand.id().ty().exists() && operand.id().opcode() != Op::Function
}

impl Edit<'_> {
    /// A type, or with `ty` a constant, which is added if the module lacks it.
    pub fn declare(&mut self, opcode: Op, ty: Option<u32>, inputs: &[u32]) -> Option<u32> {
        let is_same = |inst: InstRef<'_>| {
            inst.opcode() == opcode && inst.input_words() == inputs && ty.is_none_or(|ty| inst.word(0) == ty)
        };
        if let Some(at) = self.source.find(is_same) {
            return Some(self.source.insts[at].id().0);
        }
        let (at, id) = (self.source.insts.iter().position(|inst| !inst.is_global())?, self.source.fresh_id());
        self.precede(at, [instruction(opcode, &[ty.as_slice(), &[id], inputs].concat())]);
        Some(id)
    }

    /// A Boolean that is defined before `at`.
    pub fn condition(&mut self, at: usize) -> Option<u32> {
        let found = self.source.find(|other| other.index() < at && other.ty().is_bool());
        if let Some(found) = found.filter(|_| self.source.rng.bool()) {
            return Some(self.source.insts[found].id().0);
        }
        let ty = self.declare(Op::TypeBool, None, &[])?;
        let opcode = self.source.rng.choice([Op::ConstantTrue, Op::ConstantFalse, Op::SpecConstantTrue])?;
        self.declare(opcode, Some(ty), &[])
    }

    /// Leads an operand, or any if none is given, through a copy, a selection, a variable, a composite or a call.
    pub fn detour(&mut self, inst: InstRef<'_>, position: Option<usize>) -> Option<()> {
        let (at, entry) = (inst.index(), inst.block()?.function().entry()?.label().index());
        let values = inst.operands().filter(is_value).filter(|it| position.is_none_or(|only| it.position() == only));
        let operand = self.source.rng.choice(values.collect::<Vec<_>>())?;
        let (value, ty) = (operand.word(), operand.id().ty().id().0);
        let [result, between] = [(); 2].map(|()| self.source.fresh_id());
        let made = match self.source.rng.u8(..7) {
            0 => vec![instruction(Op::Select, &[ty, result, self.condition(at)?, value, value])],
            1 | 2 => {
                let class = StorageClass::Function.0;
                let pointer = self.declare(Op::TypePointer, None, &[class, ty])?;
                self.insert((entry + 1).min(at), instruction(Op::Variable, &[pointer, between, class]));
                vec![instruction(Op::Store, &[between, value]), instruction(Op::Load, &[ty, result, between])]
            }
            3 => vec![
                instruction(Op::CompositeConstruct, &[self.declare(Op::TypeStruct, None, &[ty])?, between, value]),
                instruction(Op::CompositeExtract, &[ty, result, between, 0]),
            ],
            4 => {
                let function = self.add_function(ty, &[(ty, between)], [instruction(Op::ReturnValue, &[between])])?;
                vec![instruction(Op::FunctionCall, &[ty, result, function, value])]
            }
            _ if operand.id().ty().is_pointer() && self.source.rng.bool() => {
                vec![instruction(Op::AccessChain, &[ty, result, value])]
            }
            _ => vec![instruction(Op::CopyObject, &[ty, result, value])],
        };
        let mut words = copy(inst);
        words[operand.position() + 1] = result;
        self.replace(at, words);
        self.precede(at, made);
        Some(())
    }

    /// Moves an instruction into a function of its own, to which most of its values are passed.
    pub fn outline(&mut self, inst: InstRef<'_>) -> Option<()> {
        let opcode = inst.opcode();
        inst.block().filter(|_| opcode != Op::Label && !opcode.is_terminator() && !opcode.is_merge())?;
        let (mut moved, mut parameters, mut arguments) = (copy(inst), Vec::new(), Vec::new());
        for operand in inst.operands().filter(is_value) {
            if !operand.id().def()?.is_global() || self.source.rng.bool() {
                moved[operand.position() + 1] = self.source.fresh_id();
                parameters.push((operand.id().ty().id().0, moved[operand.position() + 1]));
                arguments.push(operand.word());
            }
        }
        let inner = self.source.fresh_id();
        let (ty, result, exit) = match inst.result_type() {
            Some(ty) => {
                *moved.get_mut(2)? = inner;
                let is_void = inst.ty().is_void();
                let exit = if is_void { instruction(Op::Return, &[]) } else { instruction(Op::ReturnValue, &[inner]) };
                (ty.id().0, inst.id().0, exit)
            }
            None => (self.declare(Op::TypeVoid, None, &[])?, inner, instruction(Op::Return, &[])),
        };
        let function = self.add_function(ty, &parameters, [moved, exit])?;
        self.replace(inst.index(), instruction(Op::FunctionCall, &[&[ty, result, function], &*arguments].concat()));
        Some(())
    }

    /// Calls some function before an instruction.
    pub fn add_call(&mut self, inst: InstRef<'_>) -> Option<()> {
        let (caller, at) = (inst.block()?.function().handle(), inst.index());
        let callee = self.source.find(|other| other.opcode() == Op::Function)?;
        let callee = self.source.insts[callee].function()?;
        let mut words =
            instruction(Op::FunctionCall, &[callee.first().word(0), self.source.fresh_id(), callee.id().id().0]);
        for parameter in callee.parameters() {
            let is_visible = |other: InstRef<'_>| other.function().is_none_or(|home| home.handle() == caller);
            words.push(self.source.id(|other| other.index() < at && other.ty() == parameter.ty() && is_visible(other)));
        }
        self.insert(at, words);
        Some(())
    }

    /// A function of one block, from the type and the id of each parameter.
    fn add_function(
        &mut self,
        returned: u32,
        parameters: &[(u32, u32)],
        body: impl IntoIterator<Item = Words>,
    ) -> Option<u32> {
        let types: Vec<u32> = [returned].into_iter().chain(parameters.iter().map(|&(ty, _)| ty)).collect();
        let signature = self.declare(Op::TypeFunction, None, &types)?;
        let [function, label] = [(); 2].map(|()| self.source.fresh_id());
        let mut made = vec![instruction(Op::Function, &[returned, function, 0, signature])];
        made.extend(parameters.iter().map(|&(ty, id)| instruction(Op::FunctionParameter, &[ty, id])));
        made.extend([instruction(Op::Label, &[label])].into_iter().chain(body));
        made.push(instruction(Op::FunctionEnd, &[]));
        let last = self.source.insts.iter().rposition(|inst| inst.opcode() == Op::FunctionEnd)?;
        self.place(last).extend(made);
        Some(function)
    }
}
