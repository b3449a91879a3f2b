//! A cursor that edits while it walks.

use crate::module::Link;
use crate::spec::Op;
use crate::{At, Block, Fault, Function, Id, Inst, InstRef, Module};

/// Walks over instructions and edits around the current one.
///
/// The walk visits what was there when it began: it skips what the cursor inserts, and it goes on from the old place
/// after the current instruction is moved or removed.
///
/// ```
/// use spirea_ir::{At, Module, spec::{Op, Version}};
///
/// let mut module = Module::new(Version::V1_0);
/// module.insert(At::Global, Op::NoLine, &[])?;
/// module.intern_type(Op::TypeBool, &[])?;
///
/// let mut cursor = module.cursor();
/// while let Some(inst) = cursor.advance() {
///     if inst.opcode() == Op::NoLine {
///         cursor.remove()?;
///     }
/// }
/// assert_eq!(module.len(), 1);
/// # Ok::<(), spirea_ir::Fault>(())
/// ```
pub struct Cursor<'m> {
    module: &'m mut Module,
    current: Link<Inst>,
    next: Link<Inst>,
    last: Link<Inst>,
}

impl Module {
    /// A cursor before the first instruction.
    pub fn cursor(&mut self) -> Cursor<'_> {
        Cursor { current: Link::NONE, next: self.first, last: self.last, module: self }
    }

    /// A cursor over one function.
    pub fn function_cursor(&mut self, function: Function) -> Cursor<'_> {
        let data = &self.functions[function];
        Cursor { current: Link::NONE, next: data.first, last: data.last, module: self }
    }

    /// A cursor over one block.
    pub fn block_cursor(&mut self, block: Block) -> Cursor<'_> {
        let data = &self.blocks[block];
        Cursor { current: Link::NONE, next: data.label, last: data.last, module: self }
    }
}

impl Cursor<'_> {
    /// Goes to the next instruction.
    #[inline]
    pub fn advance(&mut self) -> Option<InstRef<'_>> {
        self.current = std::mem::take(&mut self.next);
        let inst = self.module.follow(self.current)?;
        self.next = if self.current == self.last { Link::NONE } else { inst.data.next };
        Some(inst)
    }

    /// The current instruction, unless it was removed or the walk is not under way.
    #[inline]
    pub fn current(&self) -> Option<InstRef<'_>> {
        self.module.follow(self.current)
    }

    /// The module, for any other edit. Removing the instruction after the current one ends the walk.
    #[inline]
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    fn handle(&self) -> Result<Inst, Fault> {
        self.current().map(InstRef::handle).ok_or(Fault::Misplaced(Op::Nop))
    }

    /// Adds an instruction before the current one, on its source line.
    pub fn insert_before(&mut self, opcode: Op, words: &[u32]) -> Result<Inst, Fault> {
        self.module.insert(At::Before(self.handle()?), opcode, words)
    }

    /// Adds an instruction after the current one, on its source line.
    pub fn insert_after(&mut self, opcode: Op, words: &[u32]) -> Result<Inst, Fault> {
        self.module.insert(At::After(self.handle()?), opcode, words)
    }

    /// Adds an instruction with a fresh result before the current one.
    pub fn insert_value(&mut self, opcode: Op, ty: Id, inputs: &[u32]) -> Result<Id, Fault> {
        self.module.insert_value(At::Before(self.handle()?), opcode, ty, inputs)
    }

    /// Gives the current instruction another opcode and other inputs. Its result and the result's type stay.
    pub fn replace(&mut self, opcode: Op, inputs: &[u32]) -> Result<(), Fault> {
        self.module.replace_inputs(self.handle()?, opcode, inputs)
    }

    /// Changes one word of the current instruction.
    pub fn set_operand(&mut self, position: usize, word: u32) -> Result<(), Fault> {
        self.module.set_operand(self.handle()?, position, word)
    }

    /// Makes the users of the current instruction use `value`, and removes it.
    pub fn replace_with(&mut self, value: Id) -> Result<(), Fault> {
        self.module.refuse_opaque_words()?;
        self.module.replace_all_uses(self.module.inst(self.handle()?).id(), value)?;
        self.remove()
    }

    /// Moves the current instruction, with its source line and debug scope.
    pub fn move_to(&mut self, at: At) -> Result<(), Fault> {
        self.module.move_inst(self.handle()?, at)
    }

    /// Removes the current instruction, as [`Module::remove`] does. This refuses a module with faults.
    pub fn remove(&mut self) -> Result<(), Fault> {
        self.module.refuse_opaque_words()?;
        let inst = self.module.inst(self.handle()?);
        let end = match inst.opcode() {
            Op::Label => inst.block().map(|block| block.last()),
            Op::Function | Op::GraphARM => inst.function().map(|function| function.last()),
            _ => None,
        };
        let (inst, behind) = (inst.handle(), end.map_or(self.next, |end| end.data.next));
        self.module.remove(inst);
        self.next = self.module.follow(self.last).map_or(Link::NONE, |_| behind);
        Ok(())
    }
}
