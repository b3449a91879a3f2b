//! All about one id.

use super::{pointer, resources, value};
use serde_json::{Value, json};
use spirea::io::{DisassembleOptions, IdStyle, Printer};
use spirea::ir::analysis::evaluate::Evaluator;
use spirea::ir::analysis::provenance::data_type;
use spirea::ir::{IdRef, InstRef};
use spirea::spec::Decoration;

/// `namesakes` are the other ids that the user may have meant.
pub fn describe<'m>(id: IdRef<'m>, namesakes: impl Iterator<Item = IdRef<'m>>) -> Value {
    let printer =
        Printer::new(id.module(), DisassembleOptions { ids: IdStyle::Spelled, indent: false, ..Default::default() });
    let print = |inst: InstRef<'_>| printer.instruction(inst).text;
    let function = |inst: InstRef<'_>| inst.function().map(|function| function.to_string());
    let mut users: Vec<_> = id.users().collect();
    users.sort_by_cached_key(|user| user.index());
    users.dedup();
    let uses = users.into_iter();
    let uses = uses.map(|user| json!({"instruction": user.index(), "function": function(user), "text": print(user)}));

    let (def, ty) = (id.def(), if id.is_type() { id.as_type() } else { id.ty() });
    let is_pointer = !id.is_type() && ty.is_pointer() && id.as_function().is_none();
    let (roots, has_more_roots) = if is_pointer { pointer::roots(id) } else { Default::default() };
    let mut facts = json!({
        "id": id.id().0,
        "name": name(id),
        "also_so_called": namesakes.map(|other| other.id().0).collect::<Vec<_>>(),
        "definition": def.map(print),
        "instruction": def.map(InstRef::index),
        "function": def.and_then(function),
        "source": def.and_then(InstRef::source_line).map(|at| format!("{}:{}", at.file.to_str(), at.line)),
        "type": ty.exists().then(|| ty.to_string()),
        "value": id.is_constant().then(|| value::of(id, &Evaluator::with_defaults(id.module()))),
        "specializable": id.opcode().is_spec_constant().then_some(true),
        "access_path": is_pointer.then(|| pointer::path(id)),
        "roots": roots,
        "has_more_roots": has_more_roots.then_some(true),
    });
    // Inside `json!`, each list would be copied.
    facts["members"] = resources::members(if is_pointer { data_type(id) } else { ty }.without_arrays()).into();
    facts["uses"] = uses.collect();
    facts
}

pub fn name(id: IdRef<'_>) -> Option<String> {
    id.name()
        .filter(|name| !name.is_empty())
        .map(|name| name.to_str().into_owned())
        .or(id.spelling().map(str::to_owned))
}

/// The literal of a decoration such as `Binding`.
pub fn number(id: IdRef<'_>, decoration: Decoration) -> Option<u32> {
    id.decoration(decoration).map(|found| found.value())
}
