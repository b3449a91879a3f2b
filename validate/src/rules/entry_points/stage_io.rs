//! What each stage asks of the decorations and the shapes of its inputs and outputs.

use super::locations::has_vertex_array;
use super::title;
use super::variable::Variable;
use crate::rules::prelude::*;
use ExecutionModel as Model;

rules! {
    INTERPOLATION = "interface/interpolation", "Vulkan: Standalone SPIR-V Validation", "Vertex inputs and fragment outputs have no interpolation decorations.",
        "VUID-StandaloneSpirv-Flat-06201", "VUID-StandaloneSpirv-Flat-06202";
    FLAT = "interface/flat", "Vulkan: Standalone SPIR-V Validation", "Integer and 64-bit fragment inputs are Flat.", "VUID-StandaloneSpirv-Flat-04744";
    PER_VERTEX = "interface/per-vertex", "Vulkan: Standalone SPIR-V Validation", "PerVertexKHR decorates only fragment inputs that are arrays.",
        "VUID-StandaloneSpirv-PerVertexKHR-06777", "VUID-StandaloneSpirv-Input-06778";
    PER_PRIMITIVE = "interface/per-primitive", "SPV_EXT_mesh_shader", "PerPrimitiveEXT decorates the outputs of a mesh shader and the inputs of a fragment shader.", "VUID-PrimitiveId-PrimitiveId-04336";
    MESH_OUTPUT = "interface/mesh-output", "SPV_EXT_mesh_shader", "A mesh shader's outputs are arrays, with an element for each vertex or primitive.";
    COMPONENT = "interface/component-array", "Vulkan: Standalone SPIR-V Validation", "Component decorates an array of arrays only where the outer one has an element for each vertex or primitive.",
        "VUID-StandaloneSpirv-Execution-10584", "VUID-StandaloneSpirv-Execution-10585";
    OFFSET = "interface/member-offset", "Vulkan: Standalone SPIR-V Validation", "The members of inputs have no Offset, and those of outputs only for transform feedback.",
        "VUID-StandaloneSpirv-Offset-12509", "VUID-StandaloneSpirv-Offset-04716";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

pub(super) fn check<'m>(cx: &Context<'m>, entry: EntryPoint<'m>, variable: &Variable<'m>) -> Check {
    let model = entry.model();
    let outcome = mesh_shading(cx, model, variable).and_then(|()| member_offsets(cx, variable)).and_then(|()| {
        if cx.vulkan { interpolation(model, variable).and_then(|()| component_array(model, variable)) } else { Ok(()) }
    });
    outcome.map_err(|error| error.related(entry, format!("listed by {}", title(entry))))
}

fn interpolation(model: Model, variable: &Variable<'_>) -> Check {
    let &Variable { id, storage, ty, ref marks, .. } = variable;
    match (model, storage, marks.interpolation) {
        (Model::Vertex, StorageClass::Input, Some(decoration))
        | (Model::Fragment, StorageClass::Output, Some(decoration)) => fail!(
            INTERPOLATION, id, "{id} cannot be {}: the {storage} of a {model} shader is not interpolated", decoration.kind;
            .vuid(if model == Model::Vertex { "06202" } else { "06201" }).related(decoration, "decorated here")
        ),
        (Model::Fragment, StorageClass::Input, _) if !marks.flat => ensure!(
            !ty.is(Class::SCALAR_OR_VECTOR, if ty.width() == 64 { Class::NUMBER } else { Class::INT }),
            FLAT, id, "the fragment input {id} must be Flat, because {ty} cannot be interpolated";
            .help("decorate it `Flat`, as `flat` does in GLSL and `nointerpolation` in HLSL")
        ),
        _ => {}
    }
    if marks.per_vertex && storage == StorageClass::Input {
        ensure!(
            model == Model::Fragment,
            PER_VERTEX, id, "{id} cannot be PerVertexKHR in a {model} shader: that is for fragment inputs"; .vuid("06777")
        );
        ensure!(
            ty.is_array(),
            PER_VERTEX, id, "{id} is PerVertexKHR, so it must be an array with an element for each vertex, not {ty}";
            .vuid("06778")
        );
    }
    Ok(())
}

fn component_array(model: Model, variable: &Variable<'_>) -> Check {
    let &Variable { id, storage, ty, ref marks, .. } = variable;
    let is_nested = marks.component.is_some() && ty.is_array() && ty.element().is_array();
    ensure!(
        !is_nested || has_vertex_array(model, variable) || Stages::MESH.has(model),
        COMPONENT, id, "{id} is an array of arrays, which cannot have a Component as an {storage} of a {model} shader";
        .vuid(if storage == StorageClass::Input { "10584" } else { "10585" }).related(marks.component, "decorated here")
        .help("make it an array of one dimension")
    );
    Ok(())
}

/// Checks a listed variable that is `PerPrimitiveEXT`.
pub(super) fn per_primitive(cx: &Context<'_>, model: Model, id: IdRef<'_>, storage: StorageClass) -> Check {
    let wanted = match model {
        Model::Fragment => StorageClass::Input,
        Model::MeshEXT => StorageClass::Output,
        _ => return Ok(()),
    };
    ensure!(
        storage == wanted || !cx.has(Capability::MeshShadingEXT),
        PER_PRIMITIVE, id, "in a {model} shader, PerPrimitiveEXT is for {wanted} variables, but {id} is in {storage}";
        .vuid((model == Model::MeshEXT).then_some("04336"))
    );
    Ok(())
}

fn mesh_shading(cx: &Context<'_>, model: Model, variable: &Variable<'_>) -> Check {
    let &Variable { id, storage, ty, ref marks, .. } = variable;
    if marks.per_primitive {
        per_primitive(cx, model, id, storage)?;
    }
    ensure!(
        (model, storage) != (Model::MeshEXT, StorageClass::Output) || ty.is_sized_array() || marks.built_in.is_some(),
        MESH_OUTPUT,
        id,
        "the mesh output {id} must be an array with an element for each vertex or primitive, not {ty}"
    );
    Ok(())
}

fn member_offsets(cx: &Context<'_>, variable: &Variable<'_>) -> Check {
    let &Variable { id, storage, ty, .. } = variable;
    // SPV_NV_mesh_shader lays out what a task shader passes to its mesh shaders.
    if !ty.is_struct() || cx.has(Capability::MeshShadingNV) {
        return Ok(());
    }
    let misplaced = ty.as_id().decoration(Decoration::Offset);
    if !variable.members.offset && misplaced.is_none() {
        return Ok(());
    }
    let offset = || ty.all_member_decorations().find(|decoration| decoration.kind == Decoration::Offset).or(misplaced);
    ensure!(
        storage != StorageClass::Input,
        OFFSET, id, "the members of the input {id} cannot have an Offset: inputs are not laid out in memory";
        .vuid("12509").related(offset(), "decorated here")
    );
    ensure!(
        cx.has(Capability::TransformFeedback),
        OFFSET, id, "the members of the output {id} can have an Offset only for transform feedback";
        .vuid("04716").related(offset(), "decorated here")
        .help("remove the offsets, or declare `OpCapability TransformFeedback`")
    );
    Ok(())
}
