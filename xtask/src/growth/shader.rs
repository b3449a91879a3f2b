//! The shader that shapes are written into, as assembly.
//!
//! It loads `%seed` from a buffer, passes it through the shape and stores the result at `%cell`. The optimizer knows
//! no value and may drop none.

use std::fmt;

/// The name of the id that `inspect --id` is asked about.
pub const FOCUS: &str = "focus";

/// Appends formatted lines to a section.
macro_rules! emit {
    ($section:expr, $($format:tt)*) => {{
        let lines = format!($($format)*);
        $section.push_str(&lines);
        $section.push('\n');
    }};
}
pub(super) use emit;

/// A kind of module that can be made at any size.
#[derive(Clone, Copy)]
pub struct Shape {
    pub name: &'static str,
    /// The smaller size.
    pub size: u32,
    /// Where a universal limit caps the size, the shape is repeated, equally often at both sizes.
    pub copies: u32,
    /// Writes the shape at a size, and gives a `%uint` that depends on all of it and on the given one.
    pub write: fn(&mut Shader, u32, Id) -> Id,
}

impl Shape {
    pub const fn new(name: &'static str, size: u32, write: fn(&mut Shader, u32, Id) -> Id) -> Self {
        Self { name, size, copies: 1, write }
    }

    pub const fn times(self, copies: u32) -> Self {
        Self { copies, ..self }
    }

    pub fn generate(&self, size: u32) -> String {
        let mut shader = Shader::new();
        let first = shader.square("%seed");
        let result = (0..self.copies).fold(first, |value, _| (self.write)(&mut shader, size, value));
        shader.finish(Some(result))
    }
}

#[derive(Clone, Copy)]
pub struct Id(u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// The sections of a module with a vertex shader, `%main`.
#[derive(Default)]
pub struct Shader {
    /// Capabilities, extensions and imports.
    pub preamble: String,
    pub entry_points: String,
    /// The variables that `%main` lists.
    pub interface: String,
    pub modes: String,
    pub strings: String,
    pub names: String,
    pub decorations: String,
    pub globals: String,
    pub functions: String,
    pub locals: String,
    /// The body of the function that is being written.
    pub code: String,
    /// What `inspect --id` is asked about, in place of `%seed`.
    pub focus: Option<Id>,
    /// The integer constants `%c0`, `%c1` and so on that are declared.
    constants: u32,
    ids: u32,
}

impl Shader {
    pub fn new() -> Self {
        Self { constants: 5, ..Self::default() }
    }

    pub fn ids<const N: usize>(&mut self) -> [Id; N] {
        [(); N].map(|()| {
            self.ids += 1;
            Id(self.ids)
        })
    }

    /// The constant with this value. All smaller ones are declared with it.
    pub fn constant(&mut self, value: u32) -> String {
        self.constants = self.constants.max(value + 1);
        format!("%c{value}")
    }

    /// Adds an instruction with a result to the code.
    pub fn value(&mut self, instruction: impl fmt::Display) -> Id {
        let [id] = self.ids();
        emit!(self.code, "{id} = {instruction}");
        id
    }

    /// Declares a type, a constant or a variable.
    pub fn global(&mut self, instruction: impl fmt::Display) -> Id {
        let [id] = self.ids();
        emit!(self.globals, "{id} = {instruction}");
        id
    }

    /// Declares a variable of `%main`, given its pointer type.
    pub fn local(&mut self, pointer: impl fmt::Display) -> Id {
        let [id] = self.ids();
        emit!(self.locals, "{id} = OpVariable {pointer} Function");
        id
    }

    /// Declares a storage buffer that `%main` uses, given its structure.
    pub fn buffer(&mut self, block: Id) -> Id {
        let pointer = self.global(format!("OpTypePointer StorageBuffer {block}"));
        let buffer = self.global(format!("OpVariable {pointer} StorageBuffer"));
        emit!(self.interface, "{buffer}");
        emit!(
            self.decorations,
            "OpDecorate {block} Block
             OpDecorate {buffer} DescriptorSet 1
             OpDecorate {buffer} Binding {}",
            buffer.0
        );
        buffer
    }

    /// Adds a function from `%uint` to `%uint`.
    pub fn function(&mut self, body: impl FnOnce(&mut Self, Id) -> Id) -> Id {
        let [function, parameter, entry] = self.ids();
        let outer = std::mem::take(&mut self.code);
        let result = body(self, parameter);
        let code = std::mem::replace(&mut self.code, outer);
        emit!(
            self.functions,
            "{function} = OpFunction %uint None %uint_to_uint
             {parameter} = OpFunctionParameter %uint
             {entry} = OpLabel
             {code}OpReturnValue {result}
             OpFunctionEnd"
        );
        function
    }

    /// Starts a new block, so that a phi can name it.
    pub fn block(&mut self) -> Id {
        let [label] = self.ids();
        emit!(self.code, "OpBranch {label}\n{label} = OpLabel");
        label
    }

    /// A new value that nothing folds.
    pub fn square(&mut self, value: impl fmt::Display) -> Id {
        self.value(format!("OpIMul %uint {value} {value}"))
    }

    /// The sum of a value and what a pointer points to.
    pub fn add_loaded(&mut self, value: Id, pointer: impl fmt::Display) -> Id {
        let loaded = self.value(format!("OpLoad %uint {pointer}"));
        self.value(format!("OpIAdd %uint {value} {loaded}"))
    }

    /// A condition that nothing decides.
    pub fn test(&mut self, value: Id) -> Id {
        self.value(format!("OpULessThan %bool {value} %c4"))
    }

    pub fn finish(self, result: Option<Id>) -> String {
        let Self { preamble, entry_points, interface, modes, strings, names, decorations, globals, .. } = &self;
        let Self { functions, locals, code, .. } = &self;
        let constants: String = (0..self.constants).map(|n| format!("%c{n} = OpConstant %uint {n}\n")).collect();
        let focus = self.focus.map_or("%seed".to_owned(), |id| id.to_string());
        let store = result.map(|result| format!("OpStore %cell {result}")).unwrap_or_default();
        let addressing = if preamble.contains("PhysicalStorageBuffer") { "PhysicalStorageBuffer64" } else { "Logical" };
        format!(
            r#"OpCapability Shader
            {preamble}OpMemoryModel {addressing} GLSL450
            OpEntryPoint Vertex %main "main" %data
            {interface}{entry_points}{modes}{strings}OpName {focus} "{FOCUS}"
            {names}OpDecorate %words ArrayStride 4
            OpDecorate %Data Block
            OpMemberDecorate %Data 0 Offset 0
            OpDecorate %data DescriptorSet 0
            OpDecorate %data Binding 0
            {decorations}%void = OpTypeVoid
            %bool = OpTypeBool
            %uint = OpTypeInt 32 0
            %procedure = OpTypeFunction %void
            %uint_to_uint = OpTypeFunction %uint %uint
            %words = OpTypeRuntimeArray %uint
            %Data = OpTypeStruct %words
            %buffer_Data = OpTypePointer StorageBuffer %Data
            %buffer_uint = OpTypePointer StorageBuffer %uint
            %local_uint = OpTypePointer Function %uint
            %data = OpVariable %buffer_Data StorageBuffer
            {constants}{globals}{functions}%main = OpFunction %void None %procedure
            %entry = OpLabel
            {locals}%cell = OpAccessChain %buffer_uint %data %c0 %c0
            %seed = OpLoad %uint %cell
            {code}{store}
            OpReturn
            OpFunctionEnd
            "#
        )
    }
}
