//! The order of a module's sections, and the structure of its functions, blocks and graphs.

use super::opcodes::{Placement, Regions, Traits};
use crate::rules::prelude::*;

rules! {
    ORDER = "layout/section-order", "Logical Layout of a Module", "Instructions come in the order of the module's sections, and functions come last.";
    MEMORY_MODEL = "layout/memory-model", "Logical Layout of a Module", "A module has exactly one OpMemoryModel.";
    OUTSIDE_BLOCK = "layout/outside-block", "Logical Layout of a Module", "An instruction that does something is in a block: after a label, and not after the block's terminator.";
    TERMINATOR = "layout/unterminated-block", "Logical Layout of a Module", "A block ends with a branch or another terminator.";
    FUNCTION = "layout/function", "Logical Layout of a Module", "A function is OpFunction, its parameters, its blocks and OpFunctionEnd; those without blocks come first.";
    DEBUG_INFO = "layout/debug-info", "NonSemantic.Shader.DebugInfo.100", "Debug instructions that describe code are in functions, and all others are among the globals.";
    GRAPH = "layout/graph", "SPV_ARM_graph", "Graphs follow the functions; each has its inputs, then its operations, then at least one output, then OpGraphEndARM.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// Where an instruction is. Blocks, functions and graphs are numbered together, in order.
#[derive(Clone, Copy)]
pub(super) struct Site {
    /// The innermost of them.
    pub block: u32,
    pub function: u32,
    /// No block of the function has a higher number.
    pub last: u32,
}

impl Site {
    pub const GLOBAL: u32 = 1;
    pub const OUTSIDE: Self = Self { block: Self::GLOBAL, function: Self::GLOBAL, last: u32::MAX };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Inside {
    Module,
    Parameters,
    Block,
    /// After a terminator.
    Function,
    GraphInputs,
    GraphBody,
    GraphOutputs,
}

pub(super) struct Layout<'m> {
    section: Section,
    /// The first instruction of the current section.
    opener: Option<InstRef<'m>>,
    inside: Inside,
    /// What `section` and `inside` come to.
    region: Regions,
    site: Site,
    sites: u32,
    memory_model: Option<InstRef<'m>>,
    function: Option<InstRef<'m>>,
    first_definition: Option<InstRef<'m>>,
    first_graph: Option<InstRef<'m>>,
}

impl<'m> Layout<'m> {
    pub fn new() -> Self {
        Self {
            section: Section::Capabilities,
            opener: None,
            inside: Inside::Module,
            region: Regions::of(Section::Capabilities),
            site: Site::OUTSIDE,
            sites: Site::GLOBAL,
            memory_model: None,
            function: None,
            first_definition: None,
            first_graph: None,
        }
    }

    /// Whether such an instruction may come next, and changes nothing here.
    #[inline]
    pub fn takes(&self, traits: &Traits) -> bool {
        traits.regions.intersects(self.region)
    }

    /// Where the instruction that was placed last is.
    #[inline]
    pub fn site(&self) -> Site {
        self.site
    }

    #[inline(never)]
    pub fn advance(&mut self, inst: InstRef<'m>, placement: Placement) -> Check {
        match placement {
            Placement::Section(section) => self.enter(inst, section),
            Placement::GlobalOrBlock if self.section <= Section::Globals => self.enter(inst, Section::Globals),
            Placement::Block if inst.opcode() == Op::CompositeExtract && self.in_graph() => self.operation(inst),
            Placement::Block | Placement::GlobalOrBlock => self.in_block(inst),
            Placement::Special => self.special(inst),
        }?;
        self.region = if self.inside == Inside::Block { Regions::BLOCK } else { Regions::of(self.section) };
        Ok(())
    }

    fn enter(&mut self, inst: InstRef<'m>, section: Section) -> Check {
        if section == Section::MemoryModel {
            ensure!(
                self.memory_model.is_none(),
                MEMORY_MODEL, inst, "a module has one memory model, and this is its second";
                .related(self.memory_model, "the first")
            );
            self.memory_model = Some(inst);
        }
        ensure!(
            section >= self.section,
            ORDER, inst, "{} belongs with the {}, before the {}", inst.title(), name(section), name(self.section);
            .related(self.opener, format!("the {} start here", name(self.section)))
        );
        if section > self.section {
            if section > Section::MemoryModel && self.memory_model.is_none() {
                return Err(no_memory_model(inst));
            }
            (self.section, self.opener) = (section, Some(inst));
        }
        Ok(())
    }

    fn special(&mut self, inst: InstRef<'m>) -> Check {
        match inst.opcode() {
            Op::Label => self.label(inst),
            Op::Line | Op::NoLine => self.enter(inst, self.section.max(Section::Globals)),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended(inst),
            Op::Function => {
                self.open(inst, Inside::Parameters)?;
                ensure!(
                    self.first_graph.is_none(),
                    GRAPH, inst, "functions must come before graphs and their entry points";
                    .related(self.first_graph, "the graphs start here")
                );
                Ok(())
            }
            Op::FunctionParameter => {
                ensure!(
                    self.inside == Inside::Parameters,
                    FUNCTION,
                    inst,
                    "a parameter must come between OpFunction and the function's first label"
                );
                Ok(())
            }
            Op::FunctionEnd => self.end_function(inst),
            Op::GraphARM | Op::GraphEntryPointARM | Op::GraphInputARM | Op::GraphSetOutputARM | Op::GraphEndARM => {
                self.graph(inst)
            }
            _ => {
                self.in_block(inst)?;
                self.inside = Inside::Function;
                Ok(())
            }
        }
    }

    #[inline]
    fn in_block(&self, inst: InstRef<'m>) -> Check {
        if self.inside == Inside::Block { Ok(()) } else { self.outside_block(inst) }
    }

    #[cold]
    fn outside_block(&self, inst: InstRef<'m>) -> Check {
        let title = inst.title();
        match self.inside {
            Inside::Parameters => fail!(OUTSIDE_BLOCK, inst, "{title} must be in a block, but no OpLabel precedes it"),
            Inside::Function => fail!(
                OUTSIDE_BLOCK, inst, "{title} must be in a block, but the block before it has ended";
                .related(last_terminator(inst), "this ends it").help("start a new block with OpLabel")
            ),
            _ if self.in_graph() => fail!(GRAPH, inst, "{title} cannot be part of a graph"),
            _ => fail!(OUTSIDE_BLOCK, inst, "{title} must be in a block, but is outside all functions"),
        }
    }

    fn open(&mut self, inst: InstRef<'m>, inside: Inside) -> Check {
        self.outside_functions(inst)?;
        let (site, blocks) = (self.sites + 1, inst.function().map_or(0, FunctionRef::block_bound) as u32);
        self.sites = site + blocks;
        (self.inside, self.function, self.site) =
            (inside, Some(inst), Site { block: site, function: site, last: self.sites });
        Ok(())
    }

    fn outside_functions(&mut self, inst: InstRef<'m>) -> Check {
        let (rule, end) = if self.in_graph() { (&GRAPH, "OpGraphEndARM") } else { (&FUNCTION, "OpFunctionEnd") };
        ensure!(
            self.inside == Inside::Module,
            *rule, inst, "{end} is missing before this {}", inst.title(); .related(self.function, "this is still open")
        );
        self.enter(inst, Section::Functions)
    }

    fn label(&mut self, inst: InstRef<'m>) -> Check {
        self.between_blocks(inst)?;
        self.first_definition = self.first_definition.or(self.function);
        (self.inside, self.site.block) = (Inside::Block, self.site.block + 1);
        Ok(())
    }

    fn between_blocks(&self, inst: InstRef<'m>) -> Check {
        match self.inside {
            Inside::Parameters | Inside::Function => Ok(()),
            Inside::Block => fail!(
                TERMINATOR, inst, "the block before this {} has no terminator", inst.title();
                .related(inst.previous().and_then(InstRef::block), "the block starts here")
                .help("end it with a branch, a return or OpUnreachable")
            ),
            _ => fail!(FUNCTION, inst, "{} is outside all functions", inst.title()),
        }
    }

    fn end_function(&mut self, inst: InstRef<'m>) -> Check {
        self.between_blocks(inst)?;
        ensure!(
            self.inside != Inside::Parameters || self.first_definition.is_none(),
            FUNCTION, inst, "a function without blocks must come before all functions that have some";
            .related(self.function, "this one has none").related(self.first_definition, "this one has some")
        );
        (self.inside, self.site) = (Inside::Module, Site::OUTSIDE);
        Ok(())
    }

    fn extended(&mut self, inst: InstRef<'m>) -> Check {
        let Some((set, number)) = inst.ext() else { return Ok(()) };
        if set.is_debug_info() {
            let title = || inst.title();
            if describes_code(set, number) {
                ensure!(self.inside != Inside::Module, DEBUG_INFO, inst, "{} must be in a function", title());
                return Ok(());
            }
            ensure!(
                self.section <= Section::Globals,
                DEBUG_INFO,
                inst,
                "{} must be among the types and constants, before the first function",
                title()
            );
        }
        match self.inside {
            Inside::Module if set.is_non_semantic() || set.is_debug_info() => {
                self.enter(inst, self.section.max(Section::Globals))
            }
            _ if self.in_graph() && set.is_non_semantic() => Ok(()),
            _ if self.in_graph() => self.operation(inst),
            _ => self.in_block(inst),
        }
    }

    fn in_graph(&self) -> bool {
        matches!(self.inside, Inside::GraphInputs | Inside::GraphBody | Inside::GraphOutputs)
    }

    fn operation(&mut self, inst: InstRef<'m>) -> Check {
        ensure!(
            self.inside != Inside::GraphOutputs,
            GRAPH, inst, "{} must come before the graph's outputs", inst.title(); .related(inst.previous(), "an output")
        );
        self.inside = Inside::GraphBody;
        Ok(())
    }

    fn graph(&mut self, inst: InstRef<'m>) -> Check {
        self.first_graph.get_or_insert(inst);
        match inst.opcode() {
            Op::GraphEntryPointARM => return self.outside_functions(inst),
            Op::GraphARM => return self.open(inst, Inside::GraphInputs),
            _ => ensure!(self.in_graph(), GRAPH, inst, "{} is outside all graphs", inst.title()),
        }
        match inst.opcode() {
            Op::GraphInputARM => {
                ensure!(self.inside == Inside::GraphInputs, GRAPH, inst, "a graph's inputs must come first in it");
            }
            Op::GraphSetOutputARM => self.inside = Inside::GraphOutputs,
            _ => {
                ensure!(self.inside == Inside::GraphOutputs, GRAPH, inst, "the graph ends without setting an output");
                (self.inside, self.site) = (Inside::Module, Site::OUTSIDE);
            }
        }
        Ok(())
    }

    pub fn finish(&self, cx: &Context<'m>) -> Check {
        ensure!(self.memory_model.is_some(), MEMORY_MODEL, cx.module, "the module has no OpMemoryModel");
        ensure!(!self.in_graph(), GRAPH, self.function, "the module ends before this graph's OpGraphEndARM");
        ensure!(
            self.inside == Inside::Module,
            FUNCTION,
            self.function,
            "the module ends before this function's OpFunctionEnd"
        );
        Ok(())
    }
}

#[cold]
fn no_memory_model(inst: InstRef<'_>) -> Box<crate::Diagnostic> {
    let later = std::iter::successors(Some(inst), |inst| inst.next()).find(|inst| inst.opcode() == Op::MemoryModel);
    match later {
        Some(_) => error!(ORDER, inst, "{} must come after OpMemoryModel", inst.title()).related(later, "it is here"),
        None => error!(MEMORY_MODEL, inst, "the module has no OpMemoryModel, which must come before this instruction"),
    }
}

fn last_terminator(inst: InstRef<'_>) -> Option<InstRef<'_>> {
    std::iter::successors(inst.previous(), |inst| inst.previous()).find(|inst| inst.opcode().is_terminator())
}

/// Whether a debug instruction is about the code around it. The three sets number these alike.
#[inline]
pub(super) fn describes_code(set: ExtSet, number: u32) -> bool {
    match ShaderDebug(number) {
        ShaderDebug::DebugScope | ShaderDebug::DebugNoScope | ShaderDebug::DebugDeclare | ShaderDebug::DebugValue => {
            true
        }
        ShaderDebug::DebugLine | ShaderDebug::DebugNoLine | ShaderDebug::DebugFunctionDefinition => {
            set == ExtSet::ShaderDebug
        }
        _ => false,
    }
}

fn name(section: Section) -> &'static str {
    match section {
        Section::Capabilities => "capabilities",
        Section::Extensions => "extensions",
        Section::Imports => "imported instruction sets",
        Section::MemoryModel => "addressing and memory models",
        Section::SamplerImageAddressing => "sampler addressing modes",
        Section::EntryPoints => "entry points",
        Section::ExecutionModes => "execution modes",
        Section::Sources => "strings and sources",
        Section::Names => "names",
        Section::Processes => "processing notes",
        Section::Annotations => "decorations",
        Section::Globals => "types, constants and global variables",
        Section::Functions => "functions",
    }
}
