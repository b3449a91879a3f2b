//! The modules to time.

use anyhow::{Result, ensure};
use spirea::io::AssembleOptions;
use spirea::spec::Api;
use spirea::{Module, TargetEnv};
use std::path::PathBuf;

pub struct Sample {
    pub path: PathBuf,
    pub words: Vec<u32>,
    pub instructions: usize,
    pub env: TargetEnv,
    pub has_debug_info: bool,
}

/// Modules above this many bytes are large.
pub const LARGE: usize = 20_000;

impl Sample {
    pub fn bytes(&self) -> usize {
        self.words.len() * 4
    }

    /// The group that it is timed in.
    pub fn group(&self) -> String {
        let kind = match self.env.api() {
            _ if self.has_debug_info => "debug info",
            Api::Vulkan => "Vulkan",
            Api::Universal => "no API",
            _ => "OpenCL",
        };
        format!("{}, {kind}", if self.bytes() > LARGE { "large" } else { "small" })
    }
}

/// The valid modules below the paths. Assembly is assembled.
pub fn load(paths: &[PathBuf]) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for entry in paths.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name()) {
        let path = entry?.into_path();
        if !path.is_file() || path.extension().is_none_or(|extension| extension != "spv" && extension != "spvasm") {
            continue;
        }
        let Ok(document) = spirea::load(&std::fs::read(&path)?, &AssembleOptions::default()) else { continue };
        let module = document.module;
        if let Some(env) = environment(&module) {
            let has_debug_info = module.instructions().any(|inst| inst.is_debug_info());
            samples.push(Sample {
                path,
                words: spirea::io::write_words(&module),
                instructions: module.len(),
                env,
                has_debug_info,
            });
        }
    }
    ensure!(!samples.is_empty(), "found no valid module");
    Ok(samples)
}

fn environment(module: &Module) -> Option<TargetEnv> {
    let of_apis = TargetEnv::ALL.iter().filter(|env| matches!(env.api(), Api::Vulkan | Api::OpenCl)).copied();
    let mut candidates = of_apis.chain([TargetEnv::default()]).filter(|env| env.spirv_version() >= module.version());
    candidates.find(|&env| spirea::validate(module, &env.into()).is_valid())
}
