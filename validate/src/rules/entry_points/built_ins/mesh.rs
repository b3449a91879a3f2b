//! The built-ins that a mesh shader writes for each primitive.

use super::super::variable::Variable;
use super::Declared;
use super::table::Shape;
use crate::rules::prelude::*;

rules! {
    FORM = "built-in/per-primitive-type", "Vulkan: Built-In Variables", "A mesh shader's per-primitive built-in is an array of scalars, or a scalar member of a block.",
        "VUID-CullPrimitiveEXT-CullPrimitiveEXT-07036", "VUID-Layer-Layer-10592", "VUID-PrimitiveId-PrimitiveId-10595",
        "VUID-PrimitiveShadingRateKHR-PrimitiveShadingRateKHR-10598", "VUID-ViewportIndex-ViewportIndex-10601";
    DECORATION = "built-in/per-primitive", "Vulkan: Built-In Variables", "A mesh shader's per-primitive built-in is decorated with PerPrimitiveEXT.",
        "VUID-CullPrimitiveEXT-CullPrimitiveEXT-07038", "VUID-Layer-Layer-07039", "VUID-PrimitiveId-PrimitiveId-07040",
        "VUID-PrimitiveShadingRateKHR-PrimitiveShadingRateKHR-07059", "VUID-ViewportIndex-ViewportIndex-07060";
    LENGTH = "built-in/primitive-count", "Vulkan: Built-In Variables", "A mesh shader's per-primitive built-ins and indices have as many elements as OutputPrimitivesEXT says.",
        "VUID-CullPrimitiveEXT-CullPrimitiveEXT-10589", "VUID-CullPrimitiveEXT-CullPrimitiveEXT-10590",
        "VUID-Layer-Layer-10593", "VUID-Layer-Layer-10594",
        "VUID-PrimitiveId-PrimitiveId-10596", "VUID-PrimitiveId-PrimitiveId-10597",
        "VUID-PrimitiveShadingRateKHR-PrimitiveShadingRateKHR-10599", "VUID-PrimitiveShadingRateKHR-PrimitiveShadingRateKHR-10600",
        "VUID-ViewportIndex-ViewportIndex-10602", "VUID-ViewportIndex-ViewportIndex-10603",
        "VUID-PrimitivePointIndicesEXT-PrimitivePointIndicesEXT-07046", "VUID-PrimitiveLineIndicesEXT-PrimitiveLineIndicesEXT-07052",
        "VUID-PrimitiveTriangleIndicesEXT-PrimitiveTriangleIndicesEXT-07058";
    INDEX_COUNT = "built-in/index-count", "Vulkan: Built-In Variables", "PrimitiveIndicesNV has an element for each vertex of each primitive.",
        "VUID-PrimitiveIndicesNV-OutputPoints-04342", "VUID-PrimitiveIndicesNV-OutputLinesNV-04343", "VUID-PrimitiveIndicesNV-OutputTrianglesNV-04344";
    TOPOLOGY = "built-in/primitive-topology", "Vulkan: Built-In Variables", "A mesh shader's indices are those of the primitives that it outputs.",
        "VUID-PrimitivePointIndicesEXT-PrimitivePointIndicesEXT-07042", "VUID-PrimitiveLineIndicesEXT-PrimitiveLineIndicesEXT-07048",
        "VUID-PrimitiveTriangleIndicesEXT-PrimitiveTriangleIndicesEXT-07054";
}

pub(crate) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

pub(super) fn check<'m>(entry: EntryPoint<'m>, variable: &Variable<'m>, declared: Declared<'m>, shape: Shape) -> Check {
    let attribute = |vuids| attribute(entry, variable, declared, shape, vuids);
    let indices = |topology, vuids| indices(entry, declared, topology, vuids);
    match declared.built_in {
        BuiltIn::CullPrimitiveEXT => attribute(["07036", "07038", "10589", "10590"]),
        BuiltIn::Layer => attribute(["10592", "07039", "10593", "10594"]),
        BuiltIn::PrimitiveId => attribute(["10595", "07040", "10596", "10597"]),
        BuiltIn::PrimitiveShadingRateKHR => attribute(["10598", "07059", "10599", "10600"]),
        BuiltIn::ViewportIndex => attribute(["10601", "07060", "10602", "10603"]),
        BuiltIn::PrimitivePointIndicesEXT => indices(ExecutionMode::OutputPoints, ["07042", "07046"]),
        BuiltIn::PrimitiveLineIndicesEXT => indices(ExecutionMode::OutputLinesEXT, ["07048", "07052"]),
        BuiltIn::PrimitiveTriangleIndicesEXT => indices(ExecutionMode::OutputTrianglesEXT, ["07054", "07058"]),
        _ => Ok(()),
    }
}

fn attribute<'m>(
    entry: EntryPoint<'m>,
    variable: &Variable<'m>,
    declared: Declared<'m>,
    shape: Shape,
    [form, decoration, length, block_length]: [&str; 4],
) -> Check {
    let (ty, scalar) = (declared.ty, shape.description);
    let (marks, length) = if declared.is_member() {
        declared.has_shape(&FORM, (shape, None), false).map_err(|error| error.vuid(form))?;
        if !declared.target.has_decoration(Decoration::Block) {
            declared.fail(
                &FORM,
                Some(form),
                format_args!("is a member of {}, which must be a block", variable.block),
            )?;
        }
        (&variable.members, block_length)
    } else {
        if !(ty.is_sized_array() && ty.count() > 0 && (shape.accepts)(ty.element())) {
            let message = format_args!("must be an array of fixed length with {scalar} for each primitive, not {ty}");
            declared.fail(&FORM, Some(form), message)?;
        }
        (&variable.marks, length)
    };
    if !marks.per_primitive {
        let message = format_args!("must also be decorated with PerPrimitiveEXT in a mesh shader");
        declared.fail(&DECORATION, Some(decoration), message)?;
    }
    has_primitive_count(entry, declared, variable.ty, length)
}

fn indices<'m>(entry: EntryPoint<'m>, declared: Declared<'m>, topology: ExecutionMode, vuids: [&str; 2]) -> Check {
    let [mode, length] = vuids;
    if !entry.has_mode(topology) {
        declared.fail(&TOPOLOGY, Some(mode), format_args!("needs the execution mode {topology}"))?;
    }
    has_primitive_count(entry, declared, declared.ty, length)
}

fn primitive_count(entry: EntryPoint<'_>) -> Option<Operand<'_>> {
    entry.mode(ExecutionMode::OutputPrimitivesEXT)?.mode().parameters().next()
}

/// Checks the length of `PrimitiveIndicesNV`.
pub(super) fn has_index_count<'m>(entry: EntryPoint<'m>, declared: Declared<'m>) -> Check {
    let topology = entry.modes().find_map(|mode| match mode.mode().value {
        ExecutionMode::OutputPoints => Some((1, "04342")),
        ExecutionMode::OutputLinesEXT => Some((2, "04343")),
        ExecutionMode::OutputTrianglesEXT => Some((3, "04344")),
        _ => None,
    });
    match (declared.ty.length().and_then(IdRef::const_u64), primitive_count(entry), topology) {
        (Some(length), Some(count), Some((each, vuid))) if length != u64::from(count.word()) * each => {
            let message =
                format_args!("has {length} elements, but needs {each} for each of {} primitives", count.word());
            declared.fail(&INDEX_COUNT, Some(vuid), message).map_err(|error| error.related(count, "declared here"))
        }
        _ => Ok(()),
    }
}

fn has_primitive_count<'m>(entry: EntryPoint<'m>, declared: Declared<'m>, array: Type<'m>, vuid: &str) -> Check {
    match (array.length().and_then(IdRef::const_u64), primitive_count(entry)) {
        (Some(length), Some(count)) if length != count.number() => {
            let message = format_args!(
                "has {length} elements, but needs one for each of the {} primitives that the shader outputs",
                count.word()
            );
            declared.fail(&LENGTH, Some(vuid), message).map_err(|error| error.related(count, "declared here"))
        }
        _ => Ok(()),
    }
}
