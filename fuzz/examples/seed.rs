//! Fills each target's corpus from the validator's tests, and writes the assembler's dictionary.

#[allow(dead_code)]
#[path = "../../validate/tests/support/cases.rs"]
mod cases;

use spirea::spec::{Op, OperandKind, TargetEnv};
use std::fs;
use std::path::Path;

/// In how many ways the mistake of each test is hidden.
const DETOURS: u32 = 32;

fn main() -> std::io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let save = |target: &str, number: usize, bytes: &[u8]| {
        let folder = root.join("corpus").join(target);
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(format!("seed-{number}")), bytes))
    };
    let groups = cases::entries(&root.join("../validate/tests/rules"));
    for (number, case) in groups.iter().flat_map(|group| cases::in_group(group)).enumerate() {
        let mut module = case.parse().module;
        module.header_mut().generator = TargetEnv::ALL.iter().position(|&env| env == case.options.env).unwrap() as u32;
        let bytes = spirea::io::write_bytes(&module);
        ["read", "disassemble", "validate", "optimize"].iter().try_for_each(|target| save(target, number, &bytes))?;
        save("assemble", number, case.text.as_bytes())?;
        for seed in 0..DETOURS {
            let is_valid = |bytes: &Vec<u8>| {
                spirea::io::read_bytes(bytes).is_ok_and(|hidden| spirea::validate(&hidden, &case.options).is_valid())
            };
            if let Some(bytes) = spirea_fuzz::hide_mistake(&module, seed).filter(is_valid) {
                save("optimize", (number + 1) << 16 | seed as usize, &bytes)?;
            }
        }
    }

    let enumerants = OperandKind::ALL.iter().flat_map(|kind| kind.enumerants()).map(|enumerant| enumerant.name);
    let names = Op::all().iter().map(|info| info.name).chain(enumerants).chain(["OpUnknown(", "0x1p+", "1e-", " !"]);
    fs::write(root.join("corpus/assemble.dict"), names.map(|name| format!("\"{name}\"\n")).collect::<String>())
}
