//! `spirea opt`.

use crate::flags::Validation;
use crate::{Status, files, input};
use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches, Command};
use spirea::io::{DisassembleOptions, disassemble};
use spirea::opt::passes::*;
use spirea::opt::{Error, Pipeline, Step};
use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

/// Optimize a module
///
/// Passes run in the order given. With none, the module is validated and written back as it is.
#[derive(clap::Args)]
pub struct Arguments {
    /// A binary or assembly
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the binary goes
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    /// Let dead-code passes remove unused bindings, interface variables and specialization constants
    #[arg(long)]
    remove_unused_interface: bool,
    /// Accepted for compatibility: bindings, interfaces and specialization constants are kept anyway
    #[arg(long = "preserve-bindings", visible_aliases = ["preserve-interface", "preserve-spec-constants"])]
    _preserve: bool,
    /// Validate after each pass, and name the one that breaks the module
    #[arg(long)]
    validate_after_all: bool,
    /// Trust that the input is valid
    #[arg(long)]
    skip_validation: bool,
    /// Print the module to standard error after each pass
    #[arg(long)]
    print_all: bool,
    /// Print the time and the resulting size of each pass to standard error
    #[arg(long)]
    time_report: bool,
    #[command(flatten)]
    passes: Passes,
    #[command(flatten)]
    validation: Validation,
}

/// Appends a flag's passes, given whether the unused interface may go.
type Append = fn(Pipeline, DeadGlobals) -> Pipeline;

/// The flags without a value: their names, what they do, and their passes.
#[rustfmt::skip]
const PLAIN: &[(&[&str], &str, Append)] = &[
    (&["ccp"], "Propagate constants", |to, _| to.then(PropagateConstants)),
    (&["cfg-cleanup"], "Remove unreachable blocks", |to, _| to.then(UnreachableBlocks)),
    (&["compact-ids"], "Number the ids from 1, without gaps", |to, _| to.then(CompactIds)),
    (&["copy-propagate-arrays"], "Read from the original of a copied array", |to, _| to.then(ForwardArrays)),
    (&["eliminate-dead-branches"], "Remove branches that are never taken", |to, _| to.then(DeadBranches)),
    (&["eliminate-dead-code-aggressive"], "Remove code, functions and globals without effect",
        |to, globals| to.then(WriteOnlyVariables).then(DeadCode).then(DeadFunctions).then(globals)),
    (&["eliminate-dead-functions"], "Remove functions that are never called", |to, _| to.then(DeadFunctions)),
    (&["eliminate-dead-variables", "eliminate-dead-const"], "Remove unused global variables, constants and types",
        |to, globals| to.then(globals)),
    (&["fold-spec-const-op-composite"], "Fold specialization operations on fixed constants",
        |to, _| to.then(FoldSpecConstants)),
    (&["freeze-spec-const"], "Fix specialization constants at their defaults", |to, _| to.then(FreezeSpecConstants)),
    (&["if-conversion"], "Replace short selections by OpSelect", |to, _| to.then(IfConversion)),
    (&["inline-entry-points-exhaustive"], "Inline calls", |to, _| to.then(Inline::EXHAUSTIVE)),
    (&["loop-unroll"], "Unroll loops marked Unroll", |to, _| to.then(UnrollLoops)),
    (&["merge-blocks"], "Join blocks, and bypass empty ones", |to, _| to.then(MergeBlocks)),
    (&["merge-return"], "Give each function one return", |to, _| to.then(MergeReturns)),
    (&["private-to-local"], "Move private variables into their entry point", |to, _| to.then(PrivateToLocal)),
    (&["redundancy-elimination", "local-redundancy-elimination"], "Reuse values and loads",
        |to, _| to.then(Simplify::REUSE)),
    (&["simplify-instructions", "eliminate-insert-extract", "combine-access-chains"], "Fold and simplify instructions",
        |to, _| to.then(Simplify::FOLD)),
    (&["ssa-rewrite", "eliminate-local-multi-store", "eliminate-local-single-block", "eliminate-local-single-store",
        "convert-local-access-chains"], "Turn local variables into values", |to, _| to.then(PromoteVariables)),
    (&["strip-debug"], "Remove names, source text, lines and debug info", |to, _| to.then(StripDebug)),
    (&["strip-nonsemantic", "strip-reflect"], "Remove non-semantic instructions and HLSL reflection",
        |to, _| to.then(StripNonSemantic)),
    (&["trim-capabilities"], "Remove unused capabilities", |to, _| to.then(TrimCapabilities)),
];

const SCALAR_REPLACEMENT: &str = "scalar-replacement";
const SET_SPEC_CONSTANTS: &str = "set-spec-const-default-value";
const PERFORMANCE: &str = "O";
/// `-Os` and `-Oconfig=FILE` parse as `-O` followed by these.
const SIZE: &str = "Os";
const CONFIG: &str = "Oconfig";

/// The passes of `spirv-opt` that Spirea lacks.
#[rustfmt::skip]
const LACKING: &[&str] = &[
    "amd-ext-to-khr", "canonicalize-ids", "convert-relaxed-to-half", "convert-to-sampled-image",
    "descriptor-array-scalar-replacement", "descriptor-composite-scalar-replacement", "descriptor-scalar-replacement",
    "eliminate-dead-input-components", "eliminate-dead-inserts", "fix-func-call-param", "flatten-decorations",
    "graphics-robust-access", "legalize-hlsl", "legalize-multidim-array", "loop-fission", "loop-fusion",
    "loop-invariant-code-motion", "loop-peeling", "loop-peeling-threshold", "loop-unroll-partial", "loop-unswitch",
    "modify-maximal-reconvergence", "reduce-load-size", "relax-float-ops", "remove-duplicates",
    "remove-unused-interface-variables", "replace-desc-array-access-using-var-index", "replace-invalid-opcode",
    "resolve-binding-conflicts", "split-combined-image-sampler", "spread-volatile-semantics", "strength-reduction",
    "struct-packing", "switch-descriptorset", "unify-const", "upgrade-memory-model", "vector-dce", "workaround-1209",
    "wrap-opkill",
];

/// The flags that name passes, in the order given, each with its value.
struct Passes(Vec<(&'static str, String)>);

/// Whether the call has `-O` or `-Os`, and no flag that could name a pass or ask for their list. Defining all those
/// flags takes longer than optimizing a shader.
fn is_usual_call() -> bool {
    let is_level = |flag: &[u8]| matches!(flag, b"-O" | b"-Os");
    let arguments: Vec<_> = std::env::args_os().map(OsString::into_encoded_bytes).collect();
    let mut flags = arguments.iter().map(Vec::as_slice).filter(|argument| argument.starts_with(b"-"));
    flags.clone().any(is_level)
        && flags.all(|flag| is_level(flag) || matches!(flag, b"-" | b"-o") || flag.starts_with(b"--target-env"))
}

fn add_pass_flags(command: Command) -> Command {
    let flag =
        |name| Arg::new(name).action(ArgAction::Append).num_args(0).default_missing_value("").help_heading("Passes");
    let optional = |name| flag(name).long(name).num_args(0..=1).require_equals(true);
    let plain =
        PLAIN.iter().map(|&(names, help, _)| flag(names[0]).long(names[0]).visible_aliases(&names[1..]).help(help));
    let command = command
        .arg(flag(PERFORMANCE).short('O').help("Optimize for speed; as -Os, for size"))
        .arg(flag(SIZE).short('s').hide(true))
        .arg(flag(CONFIG).short('c').num_args(1).hide(true));
    if is_usual_call() {
        return command;
    }
    command
        .args(plain)
        .arg(
            optional(SCALAR_REPLACEMENT)
                .value_name("N")
                .help("Split local aggregates of up to N parts; 0 for any [default: 100]"),
        )
        .arg(
            flag(SET_SPEC_CONSTANTS)
                .long(SET_SPEC_CONSTANTS)
                .num_args(1)
                .value_name("ID:VALUE ...")
                .help("Set the defaults of specialization constants"),
        )
        .args(LACKING.iter().map(|&name| optional(name).require_equals(false).hide(true)))
}

impl clap::Args for Passes {
    fn augment_args(command: Command) -> Command {
        // The other subcommands should not pay for this many flags.
        command.defer(add_pass_flags)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let special = [PERFORMANCE, SIZE, CONFIG, SCALAR_REPLACEMENT, SET_SPEC_CONSTANTS];
        let mut given = Vec::new();
        let names = PLAIN.iter().map(|row| row.0[0]).chain(special).chain(LACKING.iter().copied());
        for name in names.filter(|name| matches.try_contains_id(name).is_ok_and(|is_given| is_given)) {
            let (places, values) = (matches.indices_of(name), matches.get_many::<String>(name));
            given.extend(
                places.into_iter().flatten().zip(values.into_iter().flatten()).map(|(at, value)| (at, name, value)),
            );
        }
        given.sort_unstable();
        Ok(Self(given.into_iter().map(|(_, name, value)| (name, value.clone())).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|passes| *self = passes)
    }
}

impl Passes {
    fn pipeline(&self, globals: DeadGlobals) -> Result<Pipeline> {
        let (mut pipeline, mut flags) = (Pipeline::new(), self.0.iter().peekable());
        while let Some((name, value)) = flags.next() {
            pipeline = match *name {
                PERFORMANCE => {
                    let is_for_size = flags.next_if(|(next, _)| *next == SIZE).is_some();
                    let optimized =
                        pipeline.then_all(if is_for_size { Pipeline::size() } else { Pipeline::performance() });
                    if globals.remove_interface { optimized.then(globals) } else { optimized }
                }
                SIZE => bail!("-s is not a flag; -Os optimizes for size"),
                CONFIG => bail!("Spirea does not read flags from a file (-Oconfig); give them on the command line"),
                SCALAR_REPLACEMENT => pipeline.then(match value.parse() {
                    _ if value.is_empty() => ScalarReplacement::default(),
                    Ok(0) => ScalarReplacement { max_parts: usize::MAX },
                    Ok(max_parts) => ScalarReplacement { max_parts },
                    Err(_) => bail!("--{name} takes a number, not `{value}`"),
                }),
                SET_SPEC_CONSTANTS => pipeline.then(value.parse::<SetSpecConstants>().map_err(anyhow::Error::msg)?),
                _ => match PLAIN.iter().find(|row| row.0[0] == *name) {
                    Some((_, _, append)) => append(pipeline, globals),
                    None => bail!(
                        "--{name} is a pass of spirv-opt that Spirea lacks; `spirea opt --help` lists those that it has"
                    ),
                },
            };
        }
        Ok(pipeline)
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let options = arguments.validation.options();
    let globals = DeadGlobals { remove_interface: arguments.remove_unused_interface };
    let mut pipeline = arguments.passes.pipeline(globals)?.max_id_bound(options.limits.id_bound);
    if arguments.validate_after_all {
        pipeline = pipeline.validate_after_all(options);
    }
    let module = if arguments.skip_validation {
        input::load_to_edit(&arguments.input, &arguments.validation.assembly())?.map(|document| document.module)
    } else {
        input::load_valid(&arguments.input, &arguments.validation)?
    };
    // The process is about to end, which frees the module sooner than dropping it would.
    let Some(mut module) = module.map(ManuallyDrop::new) else { return Ok(Status::Invalid) };

    // Standard error may be closed; that is no reason to lose the output.
    let outcome = pipeline.run_observed(&mut module, |step| _ = report(arguments, step));
    match outcome {
        Ok(_) => {
            files::write_with(&arguments.output, |out| spirea::io::write_to(&module, out)).map(|()| Status::Success)
        }
        Err(wrong_call @ Error::Refused(_)) => Err(wrong_call.into()),
        Err(error) => files::complain(&format!("error: {error}\n")).map(|()| Status::Invalid),
    }
}

fn report(arguments: &Arguments, step: Step<'_>) -> Result<()> {
    if arguments.print_all && step.changed {
        files::complain(&format!(
            "; After {}:\n{}\n",
            step.pass,
            disassemble(&spirea::io::write_words(step.module), &DisassembleOptions::default())?
        ))?;
    } else if arguments.print_all {
        files::complain(&format!("; {} changed nothing\n\n", step.pass))?;
    }
    if arguments.time_report {
        let (time, size) = (step.time.as_secs_f64() * 1e3, step.module.len());
        files::complain(&format!("{:<22}{time:>10.3} ms{size:>10} instructions\n", step.pass))?;
    }
    Ok(())
}
