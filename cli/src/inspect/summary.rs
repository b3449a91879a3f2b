//! What an engine needs to know about a module.

use super::id::{name, value};
use serde_json::{Value, json};
use spirea::ir::analysis::CallGraph;
use spirea::ir::analysis::globals::GlobalUses;
use spirea::ir::analysis::layout::{LayoutRules, Layouts, MatrixLayout};
use spirea::ir::analysis::requirements::CapabilityUse;
use spirea::ir::{EntryPoint, IdRef, InstRef, Type};
use spirea::spec::{self, BuiltIn, Decoration, Dim, ExecutionMode, Op, Section, StorageClass};
use spirea::{Module, view};

pub fn describe(module: &Module) -> Value {
    let globals = || module.section(Section::Globals).filter_map(InstRef::result);
    let variables = || globals().filter(|id| id.opcode().is_variable());
    let stored_in = |class| variables().filter(move |id| id.ty().storage_class() == Some(class));
    let size_built_in =
        globals().find(|&id| id.is_constant() && number(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0));
    let calls = CallGraph::new(module);
    let resources = GlobalUses::filtered(module, &calls, |id| id.has_decoration(Decoration::Binding));
    // Sizes come from the declared offsets and strides, which no set of rules changes.
    let mut layouts = Layouts::new(LayoutRules::Scalar);
    let mut size = |ty: Type<'_>| ty.is_struct().then(|| layouts.of(ty, MatrixLayout::default()).size);

    let entry_points = resources.by_entry_points().map(|(entry, used)| {
        json!({
            "name": entry.name().to_str(),
            "stage": entry.model().to_string(),
            "workgroup_size": workgroup_size(entry, size_built_in),
            "binding_ids": used.iter().map(|id| id.0).collect::<Vec<_>>(),
        })
    });
    let bindings: Vec<_> = (variables().filter(|id| id.has_decoration(Decoration::Binding)))
        .map(|id| {
            json!({
                "set": number(id, Decoration::DescriptorSet),
                "binding": number(id, Decoration::Binding),
                "id": id.id().0,
                "name": name(id),
                "kind": descriptor_kind(id),
                "type": data_type(id).to_string(),
                "size": size(data_type(id).without_arrays()),
            })
        })
        .collect();
    let push_constants = stored_in(StorageClass::PushConstant).map(
        |id| json!({"id": id.id().0, "name": name(id), "type": data_type(id).to_string(), "size": size(data_type(id))}),
    );
    let specialization = globals().filter_map(|id| {
        let spec_id = number(id, Decoration::SpecId)?;
        Some(json!({"spec_id": spec_id, "id": id.id().0, "name": name(id), "type": id.ty().to_string(), "default": value(id)}))
    });
    let generator =
        spec::generator((module.header().generator >> 16) as u16).filter(|_| module.header().generator != 0);
    json!({
        "version": module.version().to_string(),
        "generator": generator.map(|(vendor, tool)| format!("{vendor} {tool}").trim_end().to_owned()),
        "instructions": module.len(),
        "memory_model": format!("{} {}", module.addressing_model(), module.memory_model()),
        "extensions": module.section(Section::Extensions).filter_map(|inst| Some(inst.operands().last()?.text().to_str())).collect::<Vec<_>>(),
        "entry_points": entry_points.collect::<Vec<_>>(),
        "bindings": bindings,
        "push_constants": push_constants.collect::<Vec<_>>(),
        "inputs": interface(module, StorageClass::Input),
        "outputs": interface(module, StorageClass::Output),
        "specialization_constants": specialization.collect::<Vec<_>>(),
        "capabilities": capabilities(module),
    })
}

fn number(id: IdRef<'_>, decoration: Decoration) -> Option<u32> {
    id.decoration(decoration).map(|found| found.value())
}

fn data_type(variable: IdRef<'_>) -> Type<'_> {
    let untyped = variable.cast::<view::UntypedVariableKHR>().and_then(view::UntypedVariableKHR::data_type);
    untyped.map_or(variable.ty().pointee(), IdRef::as_type)
}

/// The `WorkgroupSize` built-in overrides the execution modes. A specialization constant gives its default.
fn workgroup_size(entry: EntryPoint<'_>, built_in: Option<IdRef<'_>>) -> Value {
    let modes = [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId];
    let declared = entry.modes().map(view::ExecutionMode::mode).find(|mode| modes.contains(&mode.value));
    let has_workgroups = declared.is_some() || entry.model() == spec::ExecutionModel::GLCompute;
    match (built_in.filter(|_| has_workgroups), declared) {
        (Some(constant), _) => value(constant),
        (None, Some(mode)) if mode.value == ExecutionMode::LocalSize => {
            mode.parameters().map(|size| size.word()).collect()
        }
        (None, Some(mode)) => mode.parameters().map(|size| value(size.id())).collect(),
        (None, None) => Value::Null,
    }
}

fn descriptor_kind(variable: IdRef<'_>) -> &'static str {
    let ty = data_type(variable).without_arrays();
    let image = ty.image().map(|image| (image.dim, image.sampled == 2));
    match (variable.ty().storage_class(), ty.opcode(), image) {
        (Some(StorageClass::StorageBuffer), ..) => "storage buffer",
        (Some(StorageClass::Uniform), ..) if ty.as_id().has_decoration(Decoration::BufferBlock) => "storage buffer",
        (Some(StorageClass::Uniform), ..) => "uniform buffer",
        (_, _, Some((Dim::Buffer, true))) => "storage texel buffer",
        (_, _, Some((Dim::Buffer, false))) => "uniform texel buffer",
        (_, _, Some((Dim::SubpassData, _))) => "input attachment",
        (_, Op::TypeSampledImage, _) => "combined image sampler",
        (_, _, Some((_, true))) => "storage image",
        (_, _, Some((_, false))) => "sampled image",
        (_, Op::TypeSampler, _) => "sampler",
        (_, Op::TypeAccelerationStructureKHR, _) => "acceleration structure",
        (_, Op::TypeTensorARM, _) => "tensor",
        _ => "other",
    }
}

fn interface(module: &Module, class: StorageClass) -> Vec<Value> {
    let listed = module.entry_points().flat_map(|entry| entry.interface().map(move |id| (entry, id)));
    let describe = |(entry, id): (EntryPoint<'_>, IdRef<'_>)| {
        let decorations = id.decorations().chain(data_type(id).without_arrays().all_member_decorations());
        let built_ins = decorations
            .filter(|found| found.kind == Decoration::BuiltIn)
            .map(|found| BuiltIn(found.value()).to_string());
        json!({
            "entry_point": entry.name().to_str(),
            "location": number(id, Decoration::Location),
            "component": number(id, Decoration::Component),
            "id": id.id().0,
            "name": name(id),
            "type": data_type(id).to_string(),
            "built_ins": built_ins.collect::<Vec<_>>(),
        })
    };
    listed.filter(|(_, id)| id.ty().storage_class() == Some(class)).map(describe).collect()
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
