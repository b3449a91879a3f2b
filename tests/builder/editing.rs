//! Adding to a module that was read.

use crate::listing;
use pretty_assertions::assert_eq;
use spirea::Module;
use spirea::io::write_words;
use spirea::ir::Inst;
use spirea::prelude::*;

const SHADER: &str = r#"
    OpCapability Shader
    %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %total
    OpExecutionMode %main LocalSize 1 1 1
    OpName %total "total"
    OpName %glsl "glsl"
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %pointer = OpTypePointer Private %uint
    %seven = OpConstant %uint 7
    %total = OpVariable %pointer Private %seven
    %main = OpFunction %void None %action
    %entry = OpLabel
    %old = OpLoad %uint %total
    OpStore %total %old
    OpReturn
    OpFunctionEnd"#;

/// The module, its function, its store, and the value that is stored.
fn read() -> (Module, Func, Inst, Value) {
    let module = spirea::load(SHADER.as_bytes(), &Default::default()).unwrap().module;
    let store = module.instructions().find_map(|inst| inst.cast::<spirea::view::Store<'_>>()).unwrap();
    let (main, stored) = (Func::from_id(store.function().unwrap().id().id()), Value::from_id(store.object().id()));
    let store = store.handle();
    (module, main, store, stored)
}

#[test]
fn a_module_that_is_left_alone_keeps_its_words() {
    let module = read().0;
    let before = write_words(&module);
    assert_eq!(write_words(&Builder::edit(module, TargetEnv::VULKAN_1_3).finish().unwrap()), before);
}

#[test]
fn its_types_constants_and_imports_are_reused() {
    let (module, main, store, stored) = read();
    let size = module.len();
    let b = Builder::edit(module, TargetEnv::VULKAN_1_3);
    let f = b.before(store);
    let limited = f.glsl().u_min(f.not(stored), 7u32);
    b.with_module(|module| module.set_operand(store, 1, limited.id().0)).unwrap();
    let module = b.finish().unwrap();
    assert_eq!(listing(&module, main), ["v0 = Load total; v1 = Not v0; v2 = UMin glsl v1 7; Store total v2; Return"]);
    assert_eq!(module.len(), size + 2);
}

#[test]
fn new_functions_extend_its_interface_and_capabilities() {
    let (module, main, store, stored) = read();
    let b = Builder::edit(module, TargetEnv::VULKAN_1_3);
    let log = b.storage_buffer("log", 0, 0, &[("last", b.scalar::<u64>())]);
    let record = b.function("record", b.type_void(), &[b.scalar::<u32>()]);
    record.store(record.access_chain(log, [0]), record.u_convert(b.scalar::<u64>(), record.parameter(0)));
    b.before(store).function_call(record.func(), [stored]);

    let module = b.finish().unwrap();
    assert_eq!(listing(&module, main), ["v0 = Load total; v1 = FunctionCall record v0; Store total v0; Return"]);
    let interface = module.entry_points().flat_map(|entry| entry.interface());
    assert_eq!(interface.map(|id| id.name().unwrap().to_str()).collect::<Vec<_>>(), ["total", "log"]);
    assert!(module.has_capability(Capability::Int64));
}

#[test]
fn a_block_cannot_end_in_its_middle() {
    let (module, _, store, _) = read();
    let b = Builder::edit(module, TargetEnv::VULKAN_1_3);
    b.before(store).return_();
    assert_eq!(b.finish_unvalidated().err().unwrap().message, "OpReturn would end a block before its last instruction");
}
