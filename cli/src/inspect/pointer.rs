//! Where a pointer comes from.

use serde_json::{Value, json};
use spirea::ir::IdRef;
use spirea::ir::analysis::provenance::{AccessChain, RootKind, Step, access_path, data_type, origins};

/// Many roots can share one long path, so both are cut short.
const MOST_ROOTS: usize = 64;
const MOST_STEPS: usize = 256;

/// The way from the last select or phi, or else from the root. Nothing for a root itself.
pub fn path(pointer: IdRef<'_>) -> Option<String> {
    let path = access_path(pointer);
    (path.base != pointer).then(|| spell(path.base, &path.steps))
}

/// Each root with the way from it, and whether there are more roots.
pub fn roots(pointer: IdRef<'_>) -> (Vec<Value>, bool) {
    let mut origins = origins(pointer);
    let rows = origins.by_ref().take(MOST_ROOTS).map(|origin| {
        let kind = match origin.kind {
            RootKind::Variable => "variable",
            RootKind::Parameter => "parameter",
            RootKind::Loaded => "loaded pointer",
            RootKind::Returned => "returned pointer",
            RootKind::Integer => "integer cast",
            RootKind::Null => "null",
            RootKind::Undefined => "undefined",
            _ => origin.root.def().map_or("other", |def| def.title()),
        };
        json!({
            "id": origin.root.id().0,
            "name": super::id::name(origin.root),
            "kind": kind,
            "storage_class": origin.root.ty().storage_class().map(|class| class.to_string()),
            "path": origin.steps.map_or("one of several".to_owned(), |steps| spell(origin.root, &steps)),
        })
    });
    (rows.collect(), origins.next().is_some())
}

/// As a shader has it: `scene.lights[%12].color`.
fn spell(base: IdRef<'_>, steps: &[Step]) -> String {
    let word = |id: IdRef<'_>| {
        let name = || super::id::name(id).map_or_else(|| id.id().to_string(), |name| format!("%{name}"));
        id.const_i64().map_or_else(name, |number| number.to_string())
    };
    let (module, mut ty) = (base.module(), data_type(base));
    let mut text = super::id::name(base).unwrap_or_else(|| base.id().to_string());
    for &step in steps.iter().take(MOST_STEPS) {
        match step {
            Step::Member(member) => {
                let name = ty.member_name(member).filter(|name| !name.is_empty());
                text += &name.map_or_else(|| format!(".{member}"), |name| format!(".{}", name.to_str()));
                ty = ty.member(member);
            }
            Step::Index(index) => {
                text += &format!("[{}]", word(module.id(index)));
                ty = ty.element();
            }
            Step::Offset(by) => text += &format!(".offset({})", word(module.id(by))),
            Step::Reinterpret(result) => {
                let result = module.id(result);
                ty = result.def().and_then(AccessChain::of).map_or(result.ty().pointee(), |chain| chain.start());
                text += &format!(".as({})", if ty.exists() { ty } else { result.ty() });
            }
            _ => text += ".?",
        }
    }
    if steps.len() > MOST_STEPS {
        text += &format!(" and {} more steps", steps.len() - MOST_STEPS);
    }
    text
}
