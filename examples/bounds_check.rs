//! A pass that clamps indices into the arrays of buffers: `cargo run --example bounds_check -- IN.spv OUT.spv`.

use spirea::ir::{Id, IdRef, Inst, InstRef, Type};
use spirea::prelude::*;
use spirea::{Module, view};

/// How many elements an array has.
enum Length {
    /// The value of a constant, which may be specialized.
    Fixed(Id),
    /// That of the last member of the block which `base` and the first indices point to.
    Runtime { base: Value, indices: Vec<Value>, member: u32 },
}

/// One index to clamp.
struct Site {
    chain: Inst,
    position: usize,
    length: Length,
}

fn is_chain(inst: InstRef<'_>) -> bool {
    matches!(inst.opcode(), Op::AccessChain | Op::InBoundsAccessChain)
}

/// The indices of one access chain that may lie outside an array in a buffer.
fn sites(chain: view::AccessChain<'_>, found: &mut Vec<Site>) {
    let (mut base, mut indices): (_, Vec<IdRef<'_>>) = (chain.base(), chain.indexes().collect());
    if !matches!(base.ty().storage_class(), Some(StorageClass::Uniform | StorageClass::StorageBuffer)) {
        return;
    }
    // Only its block knows the length of a runtime array, so a pointer to one is followed back.
    let own = indices.len();
    while let Some(earlier) = base.def().filter(|&def| is_chain(def) && base.ty().pointee().is_runtime_array()) {
        indices.splice(..0, view::AccessChain(earlier).indexes());
        base = view::AccessChain(earlier).base();
    }
    let (mut outer, mut ty) = (None, base.ty().pointee());
    for (depth, &index) in indices.iter().enumerate() {
        let length = match (ty.length(), outer) {
            _ if depth + own < indices.len() => None,
            // An array of blocks is one of descriptors, and lies in no buffer.
            _ if ty.without_arrays().is_block() => None,
            (Some(length), _) if index.const_u64().zip(length.const_u64()).is_some_and(|(at, end)| at < end) => None,
            (Some(length), _) => Some(Length::Fixed(length.id())),
            (None, Some(block)) if ty.is_runtime_array() && Type::is_block(block) => Some(Length::Runtime {
                base: Value::from_id(base.id()),
                indices: indices[..depth - 1].iter().map(|index| Value::from_id(index.id())).collect(),
                member: block.count() - 1,
            }),
            _ => None,
        };
        if let (Some(length), Some(operand)) = (length, index.operand()) {
            found.push(Site { chain: chain.handle(), position: operand.position(), length });
        }
        (outer, ty) = (Some(ty), ty.part(index.const_u32().unwrap_or(0)));
    }
}

/// Clamps every such index to the last element. An index counts as unsigned, so a negative one is too large.
pub(crate) fn clamp_indices(module: Module, env: TargetEnv) -> Result<Module, Box<dyn std::error::Error>> {
    let mut found = Vec::new();
    module.instructions().filter(|&inst| is_chain(inst)).for_each(|chain| sites(view::AccessChain(chain), &mut found));

    let b = Builder::edit(module, env);
    for Site { chain, position, length } in found {
        let f = b.before(chain);
        let length = match length {
            Length::Fixed(length) => Value::from_id(length),
            Length::Runtime { base, indices, member } if indices.is_empty() => f.array_length(base, member),
            Length::Runtime { base, indices, member } => f.array_length(f.access_chain(base, indices), member),
        };
        let index = Value::from_id(b.module().inst(chain).id_at(position).id());
        let width = |value: Value| b.module().id(value.id()).ty().width();
        let widest = width(index).max(width(length));
        let common = b.type_int(widest, 0);
        let widen = |value| match b.type_of(value) {
            ty if ty == common => value,
            _ if width(value) < widest => f.u_convert(common, value),
            _ => f.bitcast(common, value),
        };
        let clamped = f.glsl().u_min(widen(index), f.i_sub(widen(length), b.constant_bits(common, 1)));
        b.with_module(|module| module.set_operand(chain, position, clamped.id().0))?;
    }
    Ok(b.finish()?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, output, env @ ..] = &arguments[..] else {
        return Err("usage: bounds_check IN.spv OUT.spv [ENV]".into());
    };
    // With no environment given, only the rules of SPIR-V itself are checked.
    let env = env.first().map_or(Ok(TargetEnv::default()), |name| name.parse())?;
    let module = spirea::io::read_bytes(&std::fs::read(input)?)?;
    Ok(std::fs::write(output, spirea::io::write_bytes(&clamp_indices(module, env)?))?)
}
