//! What an engine needs to know about a module.

use super::id::{name, number};
use super::resources::Resources;
use super::value;
use serde_json::{Value, json};
use spirea::ir::analysis::CallGraph;
use spirea::ir::analysis::evaluate::Evaluator;
use spirea::ir::analysis::globals::GlobalUses;
use spirea::ir::analysis::provenance::data_type;
use spirea::ir::analysis::requirements::CapabilityUse;
use spirea::ir::{DecorationRef, EntryPoint, Id, IdMap, IdRef, InstRef};
use spirea::spec::{self, BuiltIn, Decoration, ExecutionMode, ExecutionModel, Section, StorageClass};
use spirea::{Module, view};
use std::collections::HashMap;

const SIZE_MODES: [ExecutionMode; 2] = [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId];

pub fn describe(module: &Module) -> Value {
    let globals = || module.section(Section::Globals).filter_map(InstRef::result);
    let is_bound = |id: IdRef<'_>| id.opcode().is_variable() && id.has_decoration(Decoration::Binding);
    let is_pushed =
        |id: IdRef<'_>| id.opcode().is_variable() && id.ty().storage_class() == Some(StorageClass::PushConstant);
    let slot = |id: IdRef<'_>| [Decoration::DescriptorSet, Decoration::Binding].map(|kind| number(id, kind));
    let size_built_in =
        globals().find(|&id| id.is_constant() && number(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0));
    let (constants, calls) = (Evaluator::with_defaults(module), CallGraph::new(module));

    let (mut entry_points, mut stages) = (Vec::new(), IdMap::<Vec<ExecutionModel>>::default());
    for (entry, mut used) in GlobalUses::filtered(module, &calls, |id| is_bound(id) || is_pushed(id)).by_entry_points()
    {
        for &id in &used {
            if !stages[id].contains(&entry.model()) {
                stages[id].push(entry.model());
            }
        }
        used.retain(|&id| is_bound(module.id(id)));
        used.sort_by_cached_key(|&id| slot(module.id(id)));
        entry_points.push(entry_point(entry, &used, size_built_in, &constants));
    }

    let mut resources = Resources::new(&constants);
    let mut bound: Vec<_> = globals().filter(|&id| is_bound(id)).collect();
    bound.sort_by_cached_key(|&id| slot(id));
    let bindings: Vec<_> = bound.into_iter().map(|id| resources.binding(id, &stages[id.id()])).collect();
    let push_constants = globals().filter(|&id| is_pushed(id)).map(|id| resources.push_constant(id, &stages[id.id()]));

    let mut specializable: Vec<_> = globals().filter_map(|id| Some((number(id, Decoration::SpecId)?, id))).collect();
    specializable.sort_by_key(|&(spec_id, _)| spec_id);
    let specialization = specializable.into_iter().map(|(spec_id, id)| {
        json!({
            "spec_id": spec_id,
            "id": id.id().0,
            "name": name(id),
            "type": id.ty().to_string(),
            "default": value::of(id, &constants),
        })
    });
    let generator =
        spec::generator((module.header().generator >> 16) as u16).filter(|_| module.header().generator != 0);
    let extensions =
        module.section(Section::Extensions).filter_map(|inst| Some(inst.operands().last()?.text().to_str()));
    let mut facts = json!({
        "version": module.version().to_string(),
        "generator": generator.map(|(vendor, tool)| format!("{vendor} {tool}").trim_end().to_owned()),
        "instructions": module.len(),
        "memory_model": format!("{} {}", module.addressing_model(), module.memory_model()),
        "extensions": extensions.collect::<Vec<_>>(),
    });
    // Inside `json!`, each list would be copied.
    facts["entry_points"] = entry_points.into();
    facts["bindings"] = bindings.into();
    facts["push_constants"] = push_constants.collect();
    facts["inputs"] = interface(module, StorageClass::Input).into();
    facts["outputs"] = interface(module, StorageClass::Output).into();
    facts["specialization_constants"] = specialization.collect();
    facts["capabilities"] = capabilities(module).into();
    facts
}

fn entry_point(entry: EntryPoint<'_>, bound: &[Id], size_built_in: Option<IdRef<'_>>, constants: &Evaluator) -> Value {
    let (size, size_ids) = workgroup_size(entry, size_built_in, constants);
    let spec_ids: Vec<_> = size_ids.into_iter().map(|id| number(id, Decoration::SpecId)).collect();
    let modes = entry.modes().map(view::ExecutionMode::mode).filter(|mode| !SIZE_MODES.contains(&mode.value));
    let modes = modes.map(|mode| {
        let parameters = mode
            .parameters()
            .map(|parameter| format!(" {}{}", if parameter.kind().is_id_use() { "%" } else { "" }, parameter.word()));
        format!("{}{}", mode.value, parameters.collect::<String>())
    });
    let parameters = entry.function().into_iter().flat_map(|function| function.parameters());
    json!({
        "name": entry.name().to_str(),
        "stage": entry.model().to_string(),
        "workgroup_size": size,
        "size_spec_ids": spec_ids.iter().any(Option::is_some).then_some(spec_ids),
        "id": entry.id().id().0,
        "modes": modes.collect::<Vec<_>>(),
        "binding_ids": bound.iter().map(|id| id.0).collect::<Vec<_>>(),
        "parameters": parameters.map(|parameter| parameter.ty().to_string()).collect::<Vec<_>>(),
    })
}

/// The size by default, and the constants that give it. The `WorkgroupSize` built-in overrides the execution modes.
fn workgroup_size<'m>(
    entry: EntryPoint<'m>,
    built_in: Option<IdRef<'m>>,
    constants: &Evaluator,
) -> (Value, Vec<IdRef<'m>>) {
    let declared = entry.modes().map(view::ExecutionMode::mode).find(|mode| SIZE_MODES.contains(&mode.value));
    let has_workgroups = declared.is_some() || entry.model() == ExecutionModel::GLCompute;
    match (built_in.filter(|_| has_workgroups), declared) {
        (Some(constant), _) => {
            let parts = constant.cast::<view::SpecConstantComposite>().into_iter().flat_map(|it| it.constituents());
            (value::of(constant, constants), parts.take(3).collect())
        }
        (None, Some(mode)) if mode.value == ExecutionMode::LocalSize => {
            (mode.parameters().map(|size| size.word()).collect(), Vec::new())
        }
        (None, Some(mode)) => {
            let sizes: Vec<_> = mode.parameters().map(|size| size.id()).collect();
            (sizes.iter().map(|&size| value::of(size, constants)).collect(), sizes)
        }
        (None, None) => (Value::Null, Vec::new()),
    }
}

/// What the decorations of a variable, or of its block's members, say of its place between two stages.
#[derive(Clone, Default)]
struct Placement {
    location: Option<u32>,
    built_ins: Vec<BuiltIn>,
    qualifiers: Vec<Decoration>,
}

impl Placement {
    /// Of several locations, the first counts.
    fn with<'m>(mut self, decorations: impl Iterator<Item = DecorationRef<'m>>) -> Self {
        use Decoration as D;
        for found in decorations {
            match found.kind {
                D::Location => self.location = self.location.or(Some(found.value())),
                D::BuiltIn => self.built_ins.push(BuiltIn(found.value())),
                D::Flat
                | D::NoPerspective
                | D::Centroid
                | D::Sample
                | D::Patch
                | D::Invariant
                | D::PerPrimitiveEXT
                | D::PerVertexKHR
                    if !self.qualifiers.contains(&found.kind) =>
                {
                    self.qualifiers.push(found.kind);
                }
                _ => {}
            }
        }
        self
    }
}

/// The variables of each entry point by location, and then its built-ins.
fn interface(module: &Module, class: StorageClass) -> Vec<Value> {
    let (mut rows, mut blocks) = (Vec::new(), HashMap::<Id, Placement>::new());
    for entry in module.entry_points() {
        let place = |id: IdRef<'_>| {
            let members = || Placement::default().with(data_type(id).without_arrays().all_member_decorations());
            let mut placement = blocks.entry(data_type(id).id()).or_insert_with(members).clone().with(id.decorations());
            placement.location = number(id, Decoration::Location).or(placement.location);
            (id.id(), placement, number(id, Decoration::Component))
        };
        let mut placed: Vec<_> =
            entry.interface().filter(|id| id.ty().storage_class() == Some(class)).map(place).collect();
        placed.sort_by_key(|(_, placement, component)| (placement.location.is_none(), placement.location, *component));
        rows.extend(placed.into_iter().map(|(id, placement, component)| {
            let id = module.id(id);
            json!({
                "entry_point": entry.name().to_str(),
                "location": placement.location,
                "component": component,
                "index": number(id, Decoration::Index),
                "id": id.id().0,
                "name": name(id),
                "type": data_type(id).to_string(),
                "qualifiers": placement.qualifiers.iter().map(ToString::to_string).collect::<Vec<_>>(),
                "built_ins": placement.built_ins.iter().map(ToString::to_string).collect::<Vec<_>>(),
            })
        }));
    }
    rows
}

fn capabilities(module: &Module) -> Vec<Value> {
    let found = CapabilityUse::new(module);
    let row =
        |name: String, status: &str, reason: Option<String>| json!({"name": name, "status": status, "reason": reason});
    let needed = found
        .needed
        .iter()
        .map(|(capability, why)| row(capability.to_string(), "needed", Some(why.feature.to_string())));
    let unused = found.unused.iter().map(|capability| row(capability.to_string(), "unused", None));
    let undecided = found.undecided.iter().map(|capability| row(capability.to_string(), "perhaps needed", None));
    let missing = found.missing.iter().filter_map(|why| {
        Some(row(why.need.capabilities().first()?.to_string(), "missing", Some(why.feature.to_string())))
    });
    needed.chain(undecided).chain(unused).chain(missing).collect()
}
