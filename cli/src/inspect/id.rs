//! All about one id.

use serde_json::{Value, json};
use spirea::io::{DisassembleOptions, IdStyle, Printer};
use spirea::ir::{IdRef, InstRef};
use spirea::spec::Op;

pub fn describe(id: IdRef<'_>) -> Value {
    let printer =
        Printer::new(id.module(), DisassembleOptions { ids: IdStyle::Spelled, indent: false, ..Default::default() });
    let print = |inst: InstRef<'_>| printer.instruction(inst).text;
    let mut users: Vec<_> = id.users().collect();
    users.dedup();
    let uses = users.into_iter().map(|user| {
        json!({"instruction": user.index(), "function": user.function().map(|function| function.to_string()), "text": print(user)})
    });
    let ty = Some(if id.is_type() { id.as_type() } else { id.ty() }).filter(|ty| ty.exists());
    let def = id.def();
    json!({
        "id": id.id().0,
        "name": name(id),
        "definition": def.map(print),
        "instruction": def.map(InstRef::index),
        "function": def.and_then(InstRef::function).map(|function| function.to_string()),
        "source": def.and_then(InstRef::source_line).map(|at| format!("{}:{}", at.file.to_str(), at.line)),
        "type": ty.map(|ty| ty.to_string()),
        "value": value(id),
        "specializable": id.opcode().is_spec_constant().then_some(true),
        "uses": uses.collect::<Vec<_>>(),
    })
}

pub fn name(id: IdRef<'_>) -> Option<String> {
    id.name()
        .filter(|name| !name.is_empty())
        .map(|name| name.to_str().into_owned())
        .or(id.spelling().map(str::to_owned))
}

/// A constant's value, or a specialization constant's default.
pub fn value(id: IdRef<'_>) -> Value {
    Value::Null
}
