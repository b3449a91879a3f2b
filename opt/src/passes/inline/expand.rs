//! Copies callees into one caller.

use super::Summaries;
use super::debug::InlinedScopes;
use crate::passes::merge_returns::is_return;
use crate::passes::unreachable::{remove_unreachable, restore_order};
use crate::rewrite::{self, MAX_DEPTH, MAX_VARIABLES, handles};
use crate::{Context, Result};
use slotmap::SecondaryMap;
use spirea_ir::analysis::source::{Marker, Markers};
use spirea_ir::edit::Copier;
use spirea_ir::spec::{Op, ShaderDebug};
use spirea_ir::{At, Block, BlockRef, Contents, Function, Id, Inst, InstRef, Module, view};
use std::rc::Rc;

/// Where a block stands among the constructs of its function.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: u32,
    in_loop: bool,
    in_continue: bool,
}

impl Place {
    fn within(self, outer: Self) -> Self {
        Self {
            depth: self.depth + outer.depth,
            in_loop: self.in_loop || outer.in_loop,
            in_continue: self.in_continue || outer.in_continue,
        }
    }
}

/// A function, ready to be copied.
struct Body {
    blocks: Vec<Block>,
    places: Vec<Place>,
    depth: u32,
    parameters: Vec<Id>,
    /// Each with its `OpLine`.
    variables: Vec<(Inst, Option<Inst>)>,
    has_markers: bool,
}

/// A call that is to be inlined.
#[derive(Clone, Copy)]
struct Site {
    call: Inst,
    callee: Function,
    place: Place,
    markers: Markers,
}

pub(super) struct Expander<'a> {
    summaries: &'a Summaries,
    bodies: SecondaryMap<Function, Rc<Body>>,
    copier: Copier,
    /// Taken from the end, so that splitting a block moves only what lies between two calls.
    sites: Vec<Site>,
}

impl<'a> Expander<'a> {
    pub fn new(summaries: &'a Summaries) -> Self {
        Self { summaries, bodies: SecondaryMap::new(), copier: Copier::default(), sites: Vec::new() }
    }

    /// Inlines the calls in a function, and those that this brings into it.
    pub fn expand(&mut self, module: &mut Module, cx: &mut Context, caller: Function) -> Result {
        if !self.summaries[caller].calls_inlined {
            return Ok(false);
        }
        let mut changed = remove_unreachable(module, cx, caller)?;
        let body = describe(module, cx, caller);
        for (&block, &place) in body.blocks.iter().zip(&body.places) {
            self.find_sites(module.block(block).instructions(), place, Markers::default());
        }
        let (mut variables, mut may_stop) = (body.variables.len(), false);
        while let Some(site) = self.sites.pop() {
            let body = match self.bodies.get(site.callee) {
                Some(body) => body.clone(),
                None => Rc::new(describe(module, cx, site.callee)),
            };
            self.bodies.insert(site.callee, body.clone());
            if variables + body.variables.len() <= MAX_VARIABLES && self.fits(module, &site, &body) {
                variables += body.variables.len();
                may_stop |= self.summaries[site.callee].never_returns;
                self.inline(module, body.as_ref(), site, caller)?;
                changed = true;
            }
        }
        // Where the code after a call is not reached, others come to dominate what follows.
        if may_stop {
            remove_unreachable(module, cx, caller)?;
            restore_order(module, cx, caller)?;
        }
        if changed {
            rewrite::localize_sampled_images(module, caller)?;
        }
        Ok(changed)
    }

    fn find_sites<'m>(&mut self, insts: impl Iterator<Item = InstRef<'m>>, place: Place, mut markers: Markers) {
        for inst in insts {
            let callee = inst.cast::<view::FunctionCall>().and_then(|call| call.function().as_function());
            if let Some(callee) =
                callee.map(|callee| callee.handle()).filter(|&callee| self.summaries[callee].is_inlined)
            {
                self.sites.push(Site { call: inst.handle(), callee, place, markers });
            }
            markers.advance(inst);
        }
    }

    fn fits(&self, module: &Module, site: &Site, body: &Body) -> bool {
        let call = view::FunctionCall(module.inst(site.call));
        // A continue construct may only end in its back edge.
        let is_trapped = site.place.in_continue && self.summaries[site.callee].stops;
        // The branch of a loop header moves away from its merge instruction, so it must be a break or a continue.
        let needs_header = |block: BlockRef<'_>| {
            let is_exit = |target| block.merge_target() == Some(target) || block.continue_target() == Some(target);
            block.continue_target().is_some() && block.last().opcode() != Op::Branch && !block.targets().any(is_exit)
        };
        call.arguments().map(|argument| argument.ty()).eq(body.parameters.iter().map(|&id| module.id(id).ty()))
            && site.place.depth + body.depth <= MAX_DEPTH
            && !is_trapped
            && (body.blocks.len() == 1 || !call.block().is_some_and(needs_header))
    }

    fn inline(&mut self, module: &mut Module, body: &Body, site: Site, caller: Function) -> Result<()> {
        self.copier.clear();
        let call = view::FunctionCall(module.inst(site.call));
        body.parameters.iter().zip(call.arguments()).for_each(|(&old, new)| self.copier.substitute(old, new.id()));
        self.copy_variables(module, body, site, caller)?;

        let keep = |inst: InstRef<'_>| {
            inst.opcode() != Op::Variable && inst.debug_op() != Some(ShaderDebug::DebugFunctionDefinition)
        };
        let mut scopes = InlinedScopes::new(site.markers);
        let returned = if let [block] = body.blocks[..] {
            let (mut copies, last) = (Vec::new(), module.block(block).last().handle());
            if body.has_markers {
                module.switch_markers(site.call, site.markers, Markers::default())?;
            }
            for inst in
                handles(module.block(block).instructions().skip(1).filter(|&inst| keep(inst) && inst.handle() != last))
            {
                copies.push(self.copier.copy(module, inst, At::Before(site.call))?);
            }
            // Code without lines of its own stays on the line of the call.
            let mut markers = site.markers;
            if body.has_markers {
                markers = Markers::default();
                copies.iter().try_for_each(|&copy| scopes.adapt(module, copy))?;
                let mut at_end = markers;
                copies.iter().filter_map(|&copy| module.get(copy)).for_each(|copy| at_end.advance(copy));
                module.switch_markers(site.call, at_end, site.markers)?;
            }
            self.find_sites(copies.iter().filter_map(|&copy| module.get(copy)), site.place, markers);
            module.inst(last).cast::<view::ReturnValue>().map(|last| self.copier.get(last.value().id()))
        } else {
            let Some(head) = module.inst(site.call).block().map(BlockRef::handle) else { return Ok(()) };
            let tail = module.split_block_under(site.call, site.markers)?;
            let copies = self.copier.copy_blocks(module, &body.blocks, caller, Some(head), keep)?;
            module.set_operand(module.block(head).last().handle(), 0, module.block(copies[0]).id().id().0)?;
            let mut returned = None;
            for (&copy, &place) in copies.iter().zip(&body.places) {
                let last = module.block(copy).last();
                if is_return(last.opcode()) {
                    returned = last.cast::<view::ReturnValue>().map(|last| last.value().id());
                    module.replace(last.handle(), Op::Branch, &[module.block(tail).id().id().0])?;
                }
                if body.has_markers {
                    handles(module.block(copy).instructions())
                        .into_iter()
                        .try_for_each(|inst| scopes.adapt(module, inst))?;
                }
                self.find_sites(module.block(copy).instructions(), place.within(site.place), Markers::default());
            }
            returned
        };
        match returned {
            Some(value) => _ = rewrite::replace_value(module, site.call, value)?,
            None => module.remove(site.call),
        }
        Ok(())
    }

    /// The callee's variables go to the caller's first block, so they are initialized at the call.
    fn copy_variables(&mut self, module: &mut Module, body: &Body, site: Site, caller: Function) -> Result<()> {
        let Some(entry) = module.function(caller).entry().map(BlockRef::handle) else { return Ok(()) };
        for &(variable, line) in body.variables.iter().rev() {
            let original = view::Variable(module.inst(variable));
            let (class, pointee) = (original.storage_class(), original.ty().pointee());
            let is_forgettable = site.place.in_loop && !pointee.contains(Contents::OPAQUE | Contents::POINTER);
            let (initializer, pointee) = (original.initializer().map(Id::from), pointee.id());
            let copy = self.copier.copy(module, variable, At::Start(entry))?;
            if initializer.is_some() {
                module.replace_inputs(copy, Op::Variable, &[class.0])?;
            }
            // Saying that nothing is left from the last time round a loop saves a phi.
            let value = if initializer.is_none() && is_forgettable {
                Some(rewrite::undef(module, pointee)?)
            } else {
                initializer
            };
            if let Some(value) = value {
                module.insert(At::Before(site.call), Op::Store, &[module.inst(copy).id().0, value.0])?;
            }
            if let Some(line) = line {
                self.copier.copy(module, line, At::Before(copy))?;
                module.insert(At::After(copy), Op::NoLine, &[])?;
            }
        }
        Ok(())
    }
}

fn describe(module: &Module, cx: &mut Context, handle: Function) -> Body {
    let (function, blocks) = (module.function(handle), cx.blocks(module.function(handle)));
    let mut places = vec![Place::default(); blocks.len()];
    if blocks.len() > 1 {
        let structure = cx.structure(function);
        for (place, node) in places.iter_mut().zip(structure.cfg().graph().node_indices()) {
            if let Some(inner) = structure.innermost(node) {
                let (in_loop, in_continue) = (inner.innermost_loop.is_some(), inner.innermost_continue.is_some());
                *place = Place { depth: inner.depth, in_loop, in_continue };
            }
        }
    }
    let (mut variables, mut markers) = (Vec::new(), Markers::default());
    for inst in function.entry().into_iter().flat_map(BlockRef::instructions) {
        markers.advance(inst);
        variables.extend((inst.opcode() == Op::Variable).then(|| (inst.handle(), markers.get(Marker::Line))));
    }
    Body {
        depth: places.iter().map(|place| place.depth).max().unwrap_or(0),
        parameters: function.parameters().map(InstRef::id).collect(),
        has_markers: module.may_have_markers()
            && function.instructions().any(|inst| inst.marker().is_some() || inst.is_debug_info()),
        blocks,
        places,
        variables,
    }
}
