//! The rule tests: `.spvasm` files with one instruction a line, and notes in comments.
//!
//! | Note | Meaning |
//! |---|---|
//! | `;[a, b] TEXT` | the line exists only in the variants `a` and `b` |
//! | `; unless: a, b` | the line exists in all others |
//! | `; error: rule/name` | the line's instruction breaks this rule; alone on a line, the error has no place |
//! | `; warning: rule/name` | the same for a warning |
//! | `; flags: ...` | the flags of `spirea val`; the last such note counts |

use spirea_io::{AssembleOptions, Parsed};
use spirea_validate::{DescriptorLayout, Options, Severity};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// One variant of one file.
pub struct Case {
    pub name: String,
    pub text: String,
    pub options: Options,
    /// Instruction indices, rule names and the names of severities.
    pub expected: BTreeSet<(Option<usize>, String, &'static str)>,
}

impl Case {
    pub fn parse(&self) -> Parsed {
        let options = AssembleOptions { env: Some(self.options.env), ..Default::default() };
        spirea_io::parse(self.text.as_bytes(), &options).unwrap_or_else(|errors| panic!("{}: {errors}", self.name))
    }
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Every variant of every file in one group's folder.
pub fn in_group(folder: &Path) -> Vec<Case> {
    let mut cases = Vec::new();
    for path in entries(folder) {
        let text = fs::read_to_string(&path).unwrap();
        let variants: BTreeSet<_> = text.lines().filter_map(conditional).flat_map(|(list, _)| names(list)).collect();
        let file = path.file_stem().unwrap().display();
        cases
            .extend([""].into_iter().chain(variants).map(|variant| case(format!("{file}[{variant}]"), &text, variant)));
    }
    cases
}

fn conditional(line: &str) -> Option<(&str, &str)> {
    line.trim_start().strip_prefix(";[")?.split_once(']')
}

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}

fn note<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    line.split_once(marker)?.1.split(';').next()
}

fn case(name: String, text: &str, variant: &str) -> Case {
    let lists = |list| names(list).any(|name| name == variant);
    let lines = text
        .lines()
        .filter_map(|line| conditional(line).map_or(Some(line), |(list, rest)| lists(list).then_some(rest)));
    let mut case = Case { name, text: String::new(), options: Options::default(), expected: BTreeSet::new() };
    let mut index = 0;
    for line in lines.map(str::trim).filter(|line| !note(line, "; unless:").is_some_and(lists)) {
        let is_code = !line.is_empty() && !line.starts_with(';');
        for severity in [Severity::Error, Severity::Warning].map(Severity::name) {
            let rules = note(line, &format!("; {severity}:")).into_iter().flat_map(names);
            case.expected.extend(rules.map(|rule| (is_code.then_some(index), rule.to_owned(), severity)));
        }
        case.options = note(line, "; flags:").map_or(case.options, options);
        if is_code {
            let noted = ["; error:", "; warning:", "; unless:"].iter().filter_map(|marker| line.find(marker)).min();
            case.text += line[..noted.unwrap_or(line.len())].trim_end();
            case.text.push('\n');
            index += 1;
        }
    }
    case
}

fn options(flags: &str) -> Options {
    let (mut options, mut words) = (Options::default(), flags.split_whitespace());
    while let Some(flag) = words.next() {
        let mut value = || words.next().unwrap();
        let layout = |text: &str| {
            let (size, alignment) = text.split_once(':')?;
            Some(DescriptorLayout { size: size.parse().unwrap(), alignment: alignment.parse().unwrap() })
        };
        let limits = &mut options.limits;
        match flag.trim_start_matches("--") {
            "target-env" => options.env = value().parse().unwrap(),
            "relax-logical-pointer" => options.relax_logical_pointer = true,
            "relax-block-layout" => options.relax_block_layout = true,
            "uniform-buffer-standard-layout" => options.uniform_buffer_standard_layout = true,
            "scalar-block-layout" => options.scalar_block_layout = true,
            "workgroup-scalar-block-layout" => options.workgroup_scalar_block_layout = true,
            "skip-block-layout" => options.skip_block_layout = true,
            "relax-struct-store" => options.relax_struct_store = true,
            "allow-localsizeid" => options.allow_local_size_id = true,
            "allow-offset-texture-operand" => options.allow_offset_texture_operand = true,
            "allow-vulkan-32-bit-bitwise" => options.allow_vulkan_32_bit_bitwise = true,
            "before-hlsl-legalization" => options.before_hlsl_legalization = true,
            "pedantic" => options.pedantic = true,
            "buffer-descriptor-layout" => options.buffer_descriptor = layout(value()),
            "image-descriptor-layout" => options.image_descriptor = layout(value()),
            "sampler-descriptor-layout" => options.sampler_descriptor = layout(value()),
            "tensor-descriptor-layout" => options.tensor_descriptor = layout(value()),
            "max-struct-members" => limits.struct_members = value().parse().unwrap(),
            "max-struct-depth" => limits.struct_depth = value().parse().unwrap(),
            "max-local-variables" => limits.local_variables = value().parse().unwrap(),
            "max-global-variables" => limits.global_variables = value().parse().unwrap(),
            "max-switch-branches" => limits.switch_branches = value().parse().unwrap(),
            "max-function-args" => limits.function_args = value().parse().unwrap(),
            "max-control-flow-nesting-depth" => limits.control_flow_nesting_depth = value().parse().unwrap(),
            "max-access-chain-indexes" => limits.access_chain_indexes = value().parse().unwrap(),
            "max-id-bound" => limits.id_bound = value().parse().unwrap(),
            _ => panic!("unknown flag {flag}"),
        }
    }
    options
}
