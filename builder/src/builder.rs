//! The builder itself, and what a module declares once.

use crate::arg::Arg;
use crate::emit::Site;
use crate::state::State;
use crate::{Func, Ty, Value};
use spirea_ir::spec::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op, Section, TargetEnv};
use spirea_ir::{At, Id, Module};
use std::cell::{Ref, RefCell, RefMut};
use std::panic::Location;

/// A module under construction.
///
/// Besides the methods written out here, it has [one for each instruction](crate::methods) that stands outside
/// functions.
pub struct Builder {
    pub(crate) state: RefCell<State>,
}

impl Builder {
    /// Starts a module of the newest SPIR-V version that `env` accepts.
    ///
    /// For OpenCL it is a kernel with 64-bit physical addressing. Otherwise it is a shader with logical addressing.
    #[track_caller]
    pub fn new(env: TargetEnv) -> Self {
        let builder = Self::edit(Module::new(env.spirv_version()), env);
        builder.capability(if env.is_opencl() { Capability::Kernel } else { Capability::Shader });
        if env.is_opencl() {
            builder.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
        } else {
            builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        }
        builder
    }

    /// Adds to a module that exists. Its types, constants and imports are reused.
    #[track_caller]
    pub fn edit(module: Module, env: TargetEnv) -> Self {
        let imports =
            module.section(Section::Imports).filter_map(|import| Some((import.result()?.as_ext_set()?, import.id())));
        let state = State {
            imports: imports.collect(),
            room: 2 * module.len() + 256,
            unstarted: 0,
            has_foreign_code: !module.is_empty(),
            may_need: Vec::new(),
            may_have_loose_ends: false,
            module,
            env,
            bodies: Vec::new(),
            error: None,
            origin: Location::caller(),
            origins: Some(Default::default()),
            words: Vec::new(),
            expected: Vec::new(),
            boolean: Id(0),
            pointers: [Id(0); _],
            forwards: Vec::new(),
            resolutions: Vec::new(),
            laid_out: Default::default(),
        };
        Self { state: RefCell::new(state) }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn enter(&self) -> RefMut<'_, State> {
        let mut state = self.state.borrow_mut();
        state.origin = Location::caller();
        state
    }

    #[inline]
    pub(crate) fn site(&self) -> Site<'_> {
        Site { builder: self, body: None }
    }

    /// The environment that the module is built for.
    pub fn env(&self) -> TargetEnv {
        self.state.borrow().env
    }

    /// Whether to remember the line of Rust that makes each instruction, for diagnostics. It starts on.
    pub fn track_origins(&self, on: bool) {
        let origins = &mut self.state.borrow_mut().origins;
        *origins = on.then(|| origins.take().unwrap_or_default());
    }

    /// The module as it is so far, to be asked about.
    ///
    /// # Panics
    /// Building while the guard is alive panics.
    pub fn module(&self) -> Ref<'_, Module> {
        Ref::map(self.state.borrow(), |state| &state.module)
    }

    /// Edits the module directly. The builder cannot be used within `edit`, and blocks that it has a cursor in must stay.
    pub fn with_module<T>(&self, edit: impl FnOnce(&mut Module) -> T) -> T {
        let mut state = self.state.borrow_mut();
        (state.has_foreign_code, state.pointers) = (true, [Id(0); _]);
        edit(&mut state.module)
    }

    /// A value, or the constant for a Rust number.
    #[track_caller]
    pub fn value(&self, value: impl Arg<Value>) -> Value {
        let mut operands = self.site().begin();
        value.encode(&mut operands);
        Value(Id(operands.state.words.last().copied().unwrap_or(0)))
    }

    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Ty {
        Ty(self.module().id(value.0).ty().id())
    }

    /// Declares a capability. Those that instructions need are declared without being asked for.
    #[track_caller]
    pub fn capability(&self, capability: Capability) {
        self.enter().require(capability);
    }

    /// Declares an extension. Those that instructions need are declared without being asked for.
    #[track_caller]
    pub fn extension(&self, name: &str) {
        self.enter().require_extension(name);
    }

    /// Sets the addressing model and the memory model.
    #[track_caller]
    pub fn memory_model(&self, addressing: AddressingModel, memory: MemoryModel) {
        self.enter().set_memory_model(addressing, memory);
    }

    /// Makes a function an entry point. Its interface is filled in from the variables that it uses.
    #[track_caller]
    pub fn entry_point(&self, model: ExecutionModel, function: Func, name: &str) {
        let mut state = self.enter();
        let words = state.with_text(&[model.0, function.0.0], name);
        state.insert(At::Global, Op::EntryPoint, &[], &words);
    }

    #[track_caller]
    pub(crate) fn name_unless_empty(&self, target: Id, name: &str) {
        if !name.is_empty() {
            self.name(Value(target), name);
        }
    }
}

impl State {
    pub fn set_memory_model(&mut self, addressing: AddressingModel, memory: MemoryModel) {
        if let Some(old) = self.module.section(Section::MemoryModel).next().map(|old| old.handle()) {
            self.module.remove(old);
        }
        self.insert(At::Global, Op::MemoryModel, &[], &[addressing.0, memory.0]);
    }
}
