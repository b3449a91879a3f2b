//! Types as people write them: `vec3<f32>`, `ptr<Uniform, Light>`.

use super::{Type, TypeKind};
use crate::spec::{FPEncoding, Op};
use crate::view;
use std::fmt;

/// Types can be deep or cyclic, so what lies below this many levels is shown by its id.
const LEVELS: u32 = 5;
const PARAMETERS: usize = 6;

struct Shown<'m>(Type<'m>, u32);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(ty, levels) = *self;
        let inner = |inner| Shown(inner, levels - 1);
        let size = |id: crate::IdRef<'_>| id.const_u64().map_or_else(|| id.to_string(), |size| size.to_string());
        match ty.kind() {
            TypeKind::None => f.write_str("no type"),
            TypeKind::Void => f.write_str("void"),
            TypeKind::Bool => f.write_str("bool"),
            TypeKind::Int { width, signed } => write!(f, "{}{width}", if signed { 'i' } else { 'u' }),
            TypeKind::Float { width, encoding: None } => write!(f, "f{width}"),
            TypeKind::Float { width, encoding: Some(FPEncoding::BFloat16KHR) } => write!(f, "bf{width}"),
            TypeKind::Float { width, encoding: Some(encoding) } => write!(f, "f{width}<{encoding}>"),
            TypeKind::Sampler => f.write_str("sampler"),
            TypeKind::Struct => match (ty.as_id().name().filter(|name| !name.is_empty()), ty.as_id().spelling()) {
                (Some(name), None) => write!(f, "{name}"),
                _ => write!(f, "struct {}", ty.as_id()),
            },
            _ if levels == 0 => write!(f, "{}", ty.as_id()),
            TypeKind::Vector { component, count } if ty.opcode() == Op::TypeVector => {
                write!(f, "vec{}<{}>", count.unwrap_or(0), inner(component))
            }
            TypeKind::Vector { component, .. } => {
                let count = ty.cast::<view::TypeVectorIdEXT>().map(|vector| size(vector.component_count()));
                write!(f, "vec<{}, {}>", inner(component), count.unwrap_or_default())
            }
            TypeKind::Matrix { column, count } => write!(f, "mat{count}x{}<{}>", column.count(), inner(ty.scalar())),
            TypeKind::Array { element, length } => write!(f, "array<{}, {}>", inner(element), size(length)),
            TypeKind::RuntimeArray { element } => write!(f, "array<{}>", inner(element)),
            TypeKind::Pointer { storage_class, pointee: Some(pointee) } => {
                write!(f, "ptr<{storage_class}, {}>", inner(pointee))
            }
            TypeKind::Pointer { storage_class, pointee: None } => write!(f, "ptr<{storage_class}>"),
            TypeKind::Function { returns } => {
                let listed: Vec<_> =
                    ty.members().take(PARAMETERS).map(|parameter| inner(parameter).to_string()).collect();
                let more = if ty.members().len() > PARAMETERS { ", ..." } else { "" };
                write!(f, "fn({}{more}) -> {}", listed.join(", "), inner(returns))
            }
            TypeKind::Image(image) => {
                write!(f, "image<{}, {}", image.dim, inner(image.sampled_type))?;
                let traits = [
                    (image.depth == 1, "depth"),
                    (image.arrayed, "arrayed"),
                    (image.multisampled, "multisampled"),
                    (image.sampled == 2, "storage"),
                ];
                traits.iter().filter(|(has, _)| *has).try_for_each(|(_, name)| write!(f, ", {name}"))?;
                f.write_str(">")
            }
            TypeKind::SampledImage { image } => write!(f, "sampled<{}>", inner(image)),
            TypeKind::Other(_) if ty.is_cooperative_matrix() => {
                let Some(matrix) = ty.def().map(view::TypeCooperativeMatrixNV) else { return Ok(()) };
                write!(
                    f,
                    "coopmat<{}, {}x{}> {}",
                    inner(ty.element()),
                    size(matrix.rows()),
                    size(matrix.columns()),
                    ty.as_id()
                )
            }
            TypeKind::Other(opcode) => {
                let name = opcode.to_string();
                f.write_str(name.trim_start_matches("OpType"))?;
                // Only a type with operands can have a sibling to be told from.
                if ty.def().is_some_and(|def| !def.input_words().is_empty()) {
                    write!(f, " {}", ty.as_id())
                } else {
                    Ok(())
                }
            }
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Shown(*self, LEVELS).fmt(f)
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
