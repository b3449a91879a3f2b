//! The grammar files, as data.

use anyhow::{Context, Result, ensure};
use heck::ToSnakeCase;
use serde::Deserialize;
use std::fs;
use std::path::Path;

/// The grammar files do not say how a set is imported. Each row has the file, our name for the set, and the
/// import name; a trailing `*` stands for a version.
const SETS: &[(&str, &str, &str)] = &[
    ("glsl.std.450", "Glsl", "GLSL.std.450"),
    ("opencl.std.100", "OpenCl", "OpenCL.std"),
    ("debuginfo", "DebugInfo", "DebugInfo"),
    ("opencl.debuginfo.100", "OpenClDebug", "OpenCL.DebugInfo.100"),
    ("nonsemantic.shader.debuginfo", "ShaderDebug", "NonSemantic.Shader.DebugInfo.*"),
    ("nonsemantic.graph.debuginfo", "GraphDebug", "NonSemantic.Graph.DebugInfo.*"),
    ("nonsemantic.clspvreflection", "ClspvReflection", "NonSemantic.ClspvReflection.*"),
    ("nonsemantic.vkspreflection", "VkspReflection", "NonSemantic.VkspReflection.*"),
    ("nonsemantic.debugprintf", "DebugPrintf", "NonSemantic.DebugPrintf"),
    ("nonsemantic.debugbreak", "DebugBreak", "NonSemantic.DebugBreak"),
    ("spv-amd-gcn-shader", "AmdGcn", "SPV_AMD_gcn_shader"),
    ("spv-amd-shader-ballot", "AmdBallot", "SPV_AMD_shader_ballot"),
    ("spv-amd-shader-explicit-vertex-parameter", "AmdVertexParameter", "SPV_AMD_shader_explicit_vertex_parameter"),
    ("spv-amd-shader-trinary-minmax", "AmdMinMax", "SPV_AMD_shader_trinary_minmax"),
    ("tosa.001000.1", "Tosa", "TOSA.001000.1"),
    ("arm.motion-engine.100", "ArmMotionEngine", "Arm.MotionEngine.100"),
    ("arm.experimental-ml-operations", "ArmMl", "Arm.ExperimentalMLOperations.*"),
];

/// Earlier versions of a set whose later grammar covers them.
const SUPERSEDED: &[&str] = &["nonsemantic.shader.debuginfo.100"];

pub struct Grammar {
    pub core: File,
    pub sets: Vec<Set>,
    pub generators: Vec<Generator>,
}

pub struct Set {
    pub name: &'static str,
    pub import: &'static str,
    pub file: File,
}

pub struct Generator {
    pub id: u16,
    pub vendor: String,
    pub tool: String,
}

#[derive(Deserialize)]
pub struct File {
    pub instructions: Vec<Instruction>,
    #[serde(default)]
    pub operand_kinds: Vec<Kind>,
}

#[derive(Deserialize)]
pub struct Instruction {
    pub opname: String,
    pub opcode: u32,
    pub class: Option<String>,
    #[serde(default)]
    pub operands: Vec<Operand>,
    #[serde(flatten)]
    pub common: Common,
}

/// What instructions and enumerants have in common.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Common {
    pub aliases: Vec<String>,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub version: Option<String>,
    pub last_version: Option<String>,
}

#[derive(Deserialize)]
pub struct Operand {
    pub kind: String,
    name: Option<String>,
    pub quantifier: Option<String>,
}

#[derive(Deserialize)]
pub struct Kind {
    pub kind: String,
    pub category: String,
    #[serde(default)]
    pub enumerants: Vec<Enumerant>,
}

#[derive(Deserialize)]
pub struct Enumerant {
    pub enumerant: String,
    value: serde_json::Value,
    #[serde(default)]
    pub parameters: Vec<Operand>,
    #[serde(flatten)]
    pub common: Common,
}

impl Grammar {
    pub fn files(&self) -> impl Iterator<Item = &File> {
        std::iter::once(&self.core).chain(self.sets.iter().map(|set| &set.file))
    }

    pub fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.files().flat_map(|file| &file.operand_kinds)
    }
}

impl Instruction {
    /// The name without `Op`.
    pub fn short_name(&self) -> &str {
        if self.class.is_some() { &self.opname[2..] } else { &self.opname }
    }

    /// The operands after the result type and the result, each with a distinct Rust name.
    pub fn inputs(&self) -> Vec<(String, &Operand)> {
        let mut inputs: Vec<(String, &Operand)> = Vec::new();
        for operand in self.operands.iter().filter(|operand| !operand.kind.starts_with("IdResult")) {
            let stem = snake_case(&operand.title());
            let free = |name: &String| inputs.iter().all(|(taken, _)| taken != name);
            let name = std::iter::once(stem.clone()).chain((2..).map(|n| format!("{stem}_{n}"))).find(free);
            inputs.push((name.unwrap_or(stem), operand));
        }
        inputs
    }
}

impl Operand {
    /// The name as a person would say it: `Argument 0, Argument 1, ...` becomes `Arguments`.
    pub fn title(&self) -> String {
        let name = self.name.as_deref().unwrap_or(match self.kind.as_str() {
            "IdResultType" => "Result Type",
            "IdResult" => "Result",
            kind => kind,
        });
        let name = name.replace(['~', '\''], "");
        match name.split_once("...") {
            Some(_) => format!("{}s", name.split([' ', ',']).next().unwrap_or_default().trim_end_matches('s')),
            None if name.ends_with('.') => "Name".to_owned(),
            None => name,
        }
    }
}

/// A name of the grammar as a Rust identifier in lower case.
pub fn snake_case(name: &str) -> String {
    const KEYWORDS: &[&str] = &["type", "use", "in", "ref", "box", "mod", "macro", "return", "const"];
    match name.replace("OpenCl", "Opencl").replace("DPd", "Dpd").to_snake_case() {
        name if KEYWORDS.contains(&name.as_str()) => format!("{name}_"),
        name if name.starts_with(|c: char| c.is_ascii_digit()) => format!("operand_{name}"),
        name => name,
    }
}

impl Enumerant {
    pub fn value(&self) -> u32 {
        let parsed = match self.value.as_str() {
            Some(text) if text.starts_with("0x") => u32::from_str_radix(&text[2..], 16).ok(),
            Some(text) => text.parse().ok(),
            None => self.value.as_u64().and_then(|value| value.try_into().ok()),
        };
        parsed.unwrap_or_else(|| panic!("{} has no 32-bit value", self.enumerant))
    }
}

pub fn load(folder: &Path) -> Result<Grammar> {
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if let Some(stem) = name.strip_prefix("extinst.").and_then(|rest| rest.strip_suffix(".grammar.json")) {
            let known = SUPERSEDED.contains(&stem) || SETS.iter().any(|set| set.0 == stem);
            ensure!(known, "{name} is a new instruction set: give it a row in SETS, in {}", file!());
        }
    }
    let mut sets = Vec::new();
    for &(stem, name, import) in SETS {
        let mut file = load_file(&folder.join(format!("extinst.{stem}.grammar.json")))?;
        qualify_kinds(&mut file, name);
        sets.push(Set { name, import, file });
    }
    let registry = fs::read_to_string(folder.join("spir-v.xml")).context("cannot read spir-v.xml")?;
    let generators = roxmltree::Document::parse(&registry)?
        .descendants()
        .filter(|node| node.has_tag_name("id"))
        .filter_map(|node| {
            Some(Generator {
                id: node.attribute("value")?.parse().ok()?,
                vendor: node.attribute("vendor")?.to_owned(),
                tool: node.attribute("tool").unwrap_or_default().to_owned(),
            })
        })
        .collect();
    Ok(Grammar { core: load_file(&folder.join("spirv.core.grammar.json"))?, sets, generators })
}

fn load_file(path: &Path) -> Result<File> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut file: File = serde_json::from_str(&text).with_context(|| format!("cannot parse {}", path.display()))?;
    file.instructions.sort_by_key(|instruction| instruction.opcode);
    for kind in &mut file.operand_kinds {
        kind.enumerants.sort_by_key(Enumerant::value);
    }
    Ok(file)
}

/// Several sets define kinds of one name with different values, so each gets its set's name in front.
fn qualify_kinds(file: &mut File, set: &str) {
    let own: Vec<String> = file.operand_kinds.iter().map(|kind| kind.kind.clone()).collect();
    let qualify = |kind: &mut String| {
        if own.contains(kind) {
            *kind = format!("{set}{}", kind.trim_start_matches("DebugInfo").trim_start_matches("Debug"));
        }
    };
    file.operand_kinds.iter_mut().for_each(|kind| qualify(&mut kind.kind));
    for operand in file.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands) {
        qualify(&mut operand.kind);
    }
}
