//! The variables that an entry point lists and uses.

use super::locations::Locations;
use super::transform_feedback::Captures;
use super::variable::{Variable, is_input_or_output, storage_of};
use super::{Kinds, built_ins, locations, stage_io, title};
use crate::Report;
use crate::rules::prelude::*;
use spirea_ir::analysis::globals::GlobalUses;
use spirea_ir::analysis::provenance::data_type;

rules! {
    VARIABLE = "interface/variable", "OpEntryPoint", "An interface lists global variables; before SPIR-V 1.4, only inputs and outputs.";
    DUPLICATE = "interface/duplicate", "OpEntryPoint", "From SPIR-V 1.4 on, an interface lists each variable once.";
    UNLISTED = "interface/unlisted", "OpEntryPoint", "An interface lists the global variables that its entry point uses; before SPIR-V 1.4, the inputs and outputs.";
    COUNT = "interface/at-most-one", "Vulkan: Standalone SPIR-V Validation", "An entry point has at most one push constant block, incoming payload, hit attribute and task payload.",
        "VUID-StandaloneSpirv-OpVariable-06673", "VUID-StandaloneSpirv-OpEntryPoint-06674",
        "VUID-StandaloneSpirv-IncomingRayPayloadKHR-04700", "VUID-StandaloneSpirv-HitAttributeKHR-04702",
        "VUID-StandaloneSpirv-IncomingCallableDataKHR-04706";
    POINTER = "interface/buffer-pointer", "Vulkan: Standalone SPIR-V Validation", "Inputs and outputs hold no PhysicalStorageBuffer pointers.", "VUID-StandaloneSpirv-Input-09557";
}

pub(super) const FAMILY: Family = Family { rules: RULES, on_module: &[(Phase::EntryPoints, check)], ..Family::EMPTY };

/// The storage classes of which an entry point lists at most one variable, with the VUIDs of those that Vulkan limits.
const SINGLE: [(StorageClass, Option<&str>); 5] = [
    (StorageClass::PushConstant, Some("06673")),
    (StorageClass::IncomingRayPayloadKHR, Some("04700")),
    (StorageClass::HitAttributeKHR, Some("04702")),
    (StorageClass::IncomingCallableDataKHR, Some("04706")),
    (StorageClass::TaskPayloadWorkgroupEXT, None),
];

fn is_listable(cx: &Context<'_>, storage: StorageClass) -> bool {
    if cx.version < Version::V1_4 { is_input_or_output(storage) } else { storage != StorageClass::Function }
}

fn limits_push_constants(cx: &Context<'_>) -> bool {
    cx.vulkan && !cx.has(Capability::PushConstantBanksNV)
}

#[inline]
pub(super) fn variable<'m>(cx: &Context<'m>, id: IdRef<'m>, storage: StorageClass) -> Check {
    let state = &cx.state.entry_points;
    state.listable.update(|count| count + usize::from(is_listable(cx, storage)));
    state.push_constants.update(|count| count + usize::from(storage == StorageClass::PushConstant));
    if cx.vulkan && is_input_or_output(storage) {
        ensure!(
            !data_type(id).contains(Contents::BUFFER_POINTER),
            POINTER, id, "the {storage} variable {id} cannot hold a PhysicalStorageBuffer pointer";
            .help("pass the address between stages as a `u64` or a `vec2<u32>`")
        );
    }
    Ok(())
}

/// Walks the interfaces, with memory that is reused from one to the next.
#[derive(Default)]
struct Walk<'m> {
    /// The current interface, sorted by id.
    listed: Vec<IdRef<'m>>,
    built_ins: built_ins::Listed<'m>,
    locations: Locations<'m>,
    captures: Captures<'m>,
    /// The variables that have had their error, perhaps under another entry point.
    reported: foldhash::HashSet<Id>,
}

fn check(cx: &Context<'_>) {
    let mut walk = Walk::default();
    let mut all_list_all = true;
    for entry in cx.module.entry_points() {
        all_list_all &= walk.interface(cx, entry) >= cx.state.entry_points.listable.get();
    }
    if !all_list_all {
        walk.lists_what_it_uses(cx);
    }
    if cx.version < Version::V1_4 && limits_push_constants(cx) && cx.state.entry_points.push_constants.get() > 1 {
        cx.report(uses_one_push_constant(cx));
    }
}

impl<'m> Walk<'m> {
    fn load(&mut self, entry: EntryPoint<'m>) {
        self.listed.clear();
        self.listed.reserve(entry.0.words().len());
        self.listed.extend(entry.interface());
        self.listed.sort_by_key(|id| id.id());
    }

    /// Checks one interface, and returns how many different variables it rightly lists.
    fn interface(&mut self, cx: &Context<'m>, entry: EntryPoint<'m>) -> usize {
        self.load(entry);
        self.built_ins.clear();
        let (mut count, mut singles) = (0, [None; SINGLE.len()]);
        for at in 0..self.listed.len() {
            let id = self.listed[at];
            let is_repeat = at > 0 && self.listed[at - 1] == id;
            let outcome = listable(cx, id, is_repeat).and_then(|storage| {
                count += usize::from(!is_repeat);
                if cx.is_faulty(id.id()) || self.reported.contains(&id.id()) {
                    return Ok(());
                }
                if let Some(row) = SINGLE.iter().position(|&(single, _)| single == storage) {
                    is_only_one(cx, entry, SINGLE[row], singles[row].replace(id), id)?;
                }
                self.stage_variable(cx, entry, id, storage, is_repeat)
            });
            if outcome.is_err() && self.reported.insert(id.id()) {
                cx.report(outcome);
            }
        }
        cx.report(self.locations.finish(entry));
        cx.report(self.captures.finish());
        cx.report(self.built_ins.finish(entry));
        count
    }

    fn stage_variable(
        &mut self,
        cx: &Context<'m>,
        entry: EntryPoint<'m>,
        id: IdRef<'m>,
        storage: StorageClass,
        is_repeat: bool,
    ) -> Check {
        if !is_input_or_output(storage) && storage != StorageClass::TileImageEXT {
            if cx.vulkan && cx.kinds(id.id()).may_have(Kinds::of(Decoration::BuiltIn)) {
                locations::built_in_is_unplaced(&Variable::new(cx, id, storage))?;
            }
            if cx.has(Capability::MeshShadingEXT) && id.has_decoration(Decoration::PerPrimitiveEXT) {
                stage_io::per_primitive(cx, entry.model(), cx.module.id(id.id()), storage)?;
            }
            return Ok(());
        }
        let variable = Variable::new(cx, id, storage);
        self.built_ins.add(cx, entry, &variable)?;
        if cx.vulkan && !is_repeat {
            self.locations.add(cx, entry, &variable)?;
        }
        stage_io::check(cx, entry, &variable)?;
        if cx.vulkan && !is_repeat && storage == StorageClass::Output && cx.has(Capability::TransformFeedback) {
            self.captures.add(&variable)?;
        }
        Ok(())
    }

    fn lists_what_it_uses(&mut self, cx: &Context<'m>) {
        let wanted = |id| storage_of(id).is_some_and(|storage| is_listable(cx, storage));
        let uses = GlobalUses::filtered(cx.module, cx.call_graph(), wanted);
        let mut errors = 0;
        for (entry, used) in uses.by_entry_points() {
            self.load(entry);
            let is_missing = |id: &Id| self.listed.binary_search_by_key(id, |listed| listed.id()).is_err();
            for id in used.into_iter().filter(is_missing).filter(|&id| !cx.is_faulty(id) && self.reported.insert(id)) {
                let variable = cx.module.id(id);
                let error = error!(UNLISTED, entry, "{} uses {variable}, but does not list it", title(entry))
                    .related(variable, "the variable")
                    .related(entry.function().and_then(|function| uses.first_use(function, id)), "used here")
                    .help(format!("add {variable} to the end of the `OpEntryPoint`"));
                cx.report(Err(error));
                // Each error costs a pass over the call graph.
                errors += 1;
                if errors > Report::MAX_DIAGNOSTICS {
                    return;
                }
            }
        }
    }
}

#[inline]
fn listable<'m>(cx: &Context<'m>, id: IdRef<'m>, is_repeat: bool) -> Check<StorageClass> {
    let Some(storage) = storage_of(id) else {
        fail!(
            VARIABLE, id, "an interface lists only variables, but {id} is an {}", id.opcode();
            .related(id.def(), "defined here")
        );
    };
    ensure!(
        storage != StorageClass::Function,
        VARIABLE, id, "an interface lists only global variables, but {id} is local to a function";
        .related(id.def(), "declared here")
    );
    ensure!(
        is_listable(cx, storage),
        VARIABLE, id, "in SPIR-V {} an interface lists only inputs and outputs, but {id} is in {storage}", cx.version;
        .related(id.def(), "declared here").help("leave it out, or use SPIR-V 1.4 or later")
    );
    ensure!(
        !is_repeat || cx.version < Version::V1_4,
        DUPLICATE, id, "the interface lists {id} twice";
        .related(id.def(), "declared here")
    );
    Ok(storage)
}

fn is_only_one<'m>(
    cx: &Context<'m>,
    entry: EntryPoint<'m>,
    (storage, vuid): (StorageClass, Option<&str>),
    earlier: Option<IdRef<'m>>,
    id: IdRef<'m>,
) -> Check {
    let applies = if storage == StorageClass::PushConstant { limits_push_constants(cx) } else { cx.vulkan };
    let Some(earlier) = earlier.filter(|_| applies || vuid.is_none()) else { return Ok(()) };
    fail!(
        COUNT, id, "{} can have one {storage} variable, but it lists {earlier} and {id}", title(entry);
        .vuid(vuid).related(earlier.def(), "the first").related(id.def(), "the second")
    )
}

fn uses_one_push_constant(cx: &Context<'_>) -> Check {
    let uses =
        GlobalUses::filtered(cx.module, cx.call_graph(), |id| storage_of(id) == Some(StorageClass::PushConstant));
    for (entry, used) in uses.by_entry_points() {
        if let [first, second, ..] = *used {
            let (first, second) = (cx.module.id(first), cx.module.id(second));
            fail!(
                COUNT, second, "{} can use one PushConstant variable, but it uses {first} and {second}", title(entry);
                .vuid("06674").related(first, "the first").related(entry, "the entry point")
                .help("merge them into one block")
            );
        }
    }
    Ok(())
}
