//! One file's result, as `--format json` prints it.

use crate::input::Loaded;
use serde::Serialize;
use spirea::validate::{Rule, Severity};
use spirea::{Diagnostic, Renderer, Report};
use std::path::Path;

/// What can be wrong with an input before there is a module to validate.
pub static INPUT_RULES: [Rule; 3] = [
    Rule { name: "input/unreadable", section: "the command line", explanation: "An input can be read.", vuids: &[] },
    Rule {
        name: "input/binary",
        section: "2.3 Physical Layout of a SPIR-V Module and Instruction",
        explanation: "A binary is a header and whole instructions.",
        vuids: &[],
    },
    Rule {
        name: "input/assembly",
        section: "the assembly syntax",
        explanation: "Text is SPIR-V assembly.",
        vuids: &[],
    },
];

#[derive(Serialize)]
pub struct Record {
    pub file: String,
    pub valid: bool,
    pub diagnostics: Vec<Finding>,
    /// The errors past the cap.
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: usize,
}

#[derive(Serialize, Default)]
pub struct Finding {
    pub severity: &'static str,
    pub rule: &'static str,
    pub message: String,
    pub instruction: Option<usize>,
    pub related: Vec<usize>,
    pub vuid: Option<&'static str>,
    /// What is said of each related instruction.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The place in the file, if that is assembly.
    #[serde(flatten)]
    pub position: Option<Position>,
    /// The place in the shader's own source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

#[derive(Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Serialize)]
pub struct Source {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Record {
    pub fn new(path: &Path, loaded: &Loaded, report: &Report) -> Self {
        let [unreadable, binary, assembly] = &INPUT_RULES;
        let diagnostics: Vec<Finding> = match loaded {
            Loaded::Module(document) => {
                let renderer = Renderer::for_document(document, "");
                report.diagnostics.iter().map(|diagnostic| Finding::of(diagnostic, &renderer)).collect()
            }
            Loaded::Malformed(spirea::Error::Assemble(errors)) => (errors.iter())
                .map(|error| Finding {
                    position: Some(Position { line: error.line, column: error.column }),
                    help: error.help.clone(),
                    ..Finding::new(assembly, &error.message)
                })
                .collect(),
            Loaded::Malformed(error) => vec![Finding::new(binary, error)],
            Loaded::Unreadable(error) => vec![Finding::new(unreadable, format_args!("{error:#}"))],
        };
        Self {
            file: path.to_string_lossy().into_owned(),
            valid: matches!(loaded, Loaded::Module(_)) && report.is_valid(),
            diagnostics,
            omitted: report.omitted,
        }
    }

    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("a record has only strings and numbers") + "\n"
    }
}

impl Finding {
    fn new(rule: &Rule, message: impl ToString) -> Self {
        Self { severity: Severity::Error.name(), rule: rule.name, message: message.to_string(), ..Self::default() }
    }

    fn of(diagnostic: &Diagnostic, renderer: &Renderer<'_>) -> Self {
        let position = diagnostic.location.and_then(|at| renderer.line_and_column(at));
        let source = renderer.shader_line(diagnostic);
        Self {
            severity: diagnostic.severity.name(),
            instruction: diagnostic.location.map(|at| at.index),
            related: diagnostic.related.iter().map(|label| label.location.index).collect(),
            labels: diagnostic.related.iter().map(|label| label.message.clone()).collect(),
            vuid: diagnostic.vuid,
            help: diagnostic.help.clone(),
            position: position.map(|(line, column)| Position { line, column }),
            source: source.map(|at| Source { file: at.file.to_str().into_owned(), line: at.line, column: at.column }),
            ..Self::new(diagnostic.rule, &diagnostic.message)
        }
    }
}
