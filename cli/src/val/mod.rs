//! `spirea val`.

mod record;
mod sarif;

pub use record::INPUT_RULES;

use crate::flags::Validation;
use crate::input::{self, Loaded};
use crate::{Status, files};
use anyhow::Result;
use rayon::prelude::*;
use record::Record;
use spirea::{Renderer, Report};
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Check modules against the specification and a target environment
#[derive(clap::Args)]
pub struct Arguments {
    /// Binaries, assembly files, or folders to search for .spv files
    #[arg(default_value = "-")]
    paths: Vec<PathBuf>,
    /// How to report. Human reports go to standard error, and the others to standard output
    #[arg(long, default_value = "human")]
    format: Format,
    /// How many files to check at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Warn where a valid module breaks a rule of Vulkan that spirv-val does not enforce
    #[arg(long)]
    pedantic: bool,
    #[command(flatten)]
    validation: Validation,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Human,
    /// One line for each file
    Json,
    /// One SARIF 2.1.0 log
    Sarif,
}

/// A file to check, or a folder that could not be searched.
type Job = (PathBuf, Option<walkdir::Error>);

struct Outcome {
    status: Status,
    text: String,
    record: Option<Record>,
}

/// Results are printed in order, after each batch of this many files.
const BATCH: usize = 512;
const PROGRESS_AFTER: Duration = Duration::from_millis(500);
const PROGRESS_WIDTH: usize = 32;

pub fn run(arguments: &Arguments) -> Result<Status> {
    let jobs: Vec<Job> = arguments.paths.iter().flat_map(|path| expand(path)).collect();
    let threads = arguments.jobs.map_or(0, NonZeroUsize::get).min(jobs.len());
    let pool = (jobs.len() > 1 && threads != 1)
        .then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build())
        .transpose()?;
    let check = |job: &Job| check(job, arguments);

    let (start, mut shows_progress) = (Instant::now(), false);
    let (mut statuses, mut records) = (Vec::new(), Vec::new());
    for batch in jobs.chunks(BATCH) {
        let outcomes: Vec<Outcome> = match &pool {
            Some(pool) => pool.install(|| batch.par_iter().with_max_len(8).map(check).collect()),
            None => batch.iter().map(check).collect(),
        };
        let text: String = outcomes.iter().map(|outcome| outcome.text.as_str()).collect();
        if std::mem::take(&mut shows_progress) {
            files::complain(&format!("\r{:PROGRESS_WIDTH$}\r", ""))?;
        }
        print(arguments.format, &text)?;
        statuses.extend(outcomes.iter().map(|outcome| outcome.status));
        records.extend(outcomes.into_iter().filter_map(|outcome| outcome.record));
        if statuses.len() < jobs.len() && start.elapsed() > PROGRESS_AFTER && std::io::stderr().is_terminal() {
            files::complain(&format!("{} of {} files", statuses.len(), jobs.len()))?;
            shows_progress = true;
        }
    }
    let is_one_file = matches!((&arguments.paths[..], &jobs[..]), ([given], [(found, _)]) if given == found);
    match arguments.format {
        Format::Sarif => print(Format::Sarif, &format!("{:#}\n", sarif::log(&records)))?,
        Format::Human if !is_one_file => print(Format::Human, &summary(&statuses))?,
        Format::Human | Format::Json => {}
    }
    Ok(statuses.into_iter().max().unwrap_or(Status::Success))
}

fn print(format: Format, text: &str) -> Result<()> {
    match format {
        Format::Human => files::complain(text),
        Format::Json | Format::Sarif => files::write(Path::new("-"), text.as_bytes()),
    }
}

fn expand(path: &Path) -> Vec<Job> {
    if files::is_standard(path) || !path.is_dir() {
        return vec![(path.to_owned(), None)];
    }
    let mut jobs: Vec<Job> = Vec::new();
    for entry in walkdir::WalkDir::new(path) {
        match entry {
            Ok(entry) if entry.path().extension().is_none_or(|extension| extension != "spv") => {}
            // A link counts as what it leads to, and a broken one is reported. Pipes and devices would block.
            Ok(entry)
                if entry.file_type().is_file() || !entry.path().metadata().is_ok_and(|found| !found.is_file()) =>
            {
                jobs.push((entry.into_path(), None));
            }
            Ok(_) => {}
            Err(error) => jobs.push((error.path().unwrap_or(path).to_owned(), Some(error))),
        }
    }
    jobs.sort_unstable_by(|one, other| one.0.as_os_str().cmp(other.0.as_os_str()));
    jobs
}

fn check((path, unsearchable): &Job, arguments: &Arguments) -> Outcome {
    let loaded = match unsearchable {
        Some(error) => Loaded::Unreadable(anyhow::anyhow!("cannot search a folder: {error}")),
        None => Loaded::from(path, &arguments.validation.assembly()),
    };
    let report = match &loaded {
        Loaded::Module(document) => {
            let mut options = arguments.validation.options();
            options.pedantic = arguments.pedantic;
            spirea::validate(&document.module, &options)
        }
        _ => Report::default(),
    };
    let status = if report.is_valid() { Status::from(&loaded) } else { Status::Invalid };
    let (text, record) = match (arguments.format, &loaded) {
        (Format::Human, _) if status == Status::Success && report.diagnostics.is_empty() => (String::new(), None),
        (Format::Human, Loaded::Module(document)) => {
            (Renderer::for_document(document, &input::display_name(path)).color(true).report(&report), None)
        }
        (Format::Human, Loaded::Malformed(error)) => (input::render_malformed(path, error), None),
        (Format::Human, Loaded::Unreadable(error)) => (input::render_failure(error), None),
        (Format::Json, _) => (Record::new(path, &loaded, &report).to_line(), None),
        (Format::Sarif, _) => (String::new(), Some(Record::new(path, &loaded, &report))),
    };
    Outcome { status, text, record }
}

fn summary(statuses: &[Status]) -> String {
    let count = |status| statuses.iter().filter(|&&found| found == status).count();
    let files = if statuses.len() == 1 { "file" } else { "files" };
    let unreadable =
        Some(count(Status::Failure)).filter(|&count| count > 0).map(|count| format!(", {count} unreadable"));
    let (valid, invalid) = (count(Status::Success), count(Status::Invalid));
    format!("{} {files}: {valid} valid, {invalid} invalid{}\n", statuses.len(), unreadable.unwrap_or_default())
}
