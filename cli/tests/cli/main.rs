//! The command, run as people and build scripts run it.

mod contract;
mod drop_in;
mod inputs;
mod names;
mod output;
mod passes;
mod sarif;
mod views;

use serde_json::Value;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const SPIREA: &str = env!("CARGO_BIN_EXE_spirea");
const SHADER: &str = include_str!("shader.spvasm");

/// The shader with one part of its text replaced.
#[track_caller]
fn changed(text: &str, from: &str, to: &str) -> String {
    assert_eq!(text.matches(from).count(), 1, "{from}");
    text.replace(from, to)
}

/// The shader with one mistake: an integer is multiplied as a float.
fn broken() -> String {
    changed(SHADER, "OpFMul %float %old", "OpFMul %float %at")
}

/// The index of the instruction that has `part` in its line. Only the first line is a comment.
fn index_of(text: &str, part: &str) -> usize {
    text.lines().position(|line| line.contains(part)).unwrap() - 1
}

fn binary(text: &str) -> Vec<u8> {
    spirea::io::write_bytes(&spirea::io::parse(text.as_bytes(), &Default::default()).unwrap().module)
}

/// A temporary folder to run in, with `good.spv`, `good.spvasm` and `bad.spv`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("good.spv", binary(SHADER));
        folder.write("good.spvasm", SHADER);
        folder.write("bad.spv", binary(&broken()));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.0).stdout(Stdio::piped()).stderr(Stdio::piped());
        for variable in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
            command.env_remove(variable);
        }
        command
    }

    /// Runs `spirea` with arguments that have no spaces.
    fn run(&self, line: &str) -> Run {
        self.pipe(line, b"")
    }

    fn pipe(&self, line: &str, input: &[u8]) -> Run {
        Run::of(&mut self.command(SPIREA, &line.split_whitespace().collect::<Vec<_>>()), input)
    }

    /// Runs a script, in which `$SPIREA` is the command.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> Run {
        Run::of(self.command("sh", &["-ec", script]).env("SPIREA", SPIREA), b"")
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
struct Run {
    status: i32,
    out: Vec<u8>,
    err: String,
}

impl Run {
    fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let status = output.status.code().expect("a signal ended the command");
        Self { status, out: output.stdout, err: String::from_utf8(output.stderr).unwrap() }
    }

    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.err);
        self
    }

    #[track_caller]
    fn complains(self, part: &str) -> Self {
        assert!(self.err.contains(part), "{part:?} is not in:\n{}", self.err);
        self
    }

    #[track_caller]
    fn prints(self, part: &str) -> Self {
        assert!(self.text().contains(part), "{part:?} is not in:\n{}", self.text());
        self
    }

    #[track_caller]
    fn succeeds_silently(self) {
        assert_eq!((self.status, self.text(), self.err.as_str()), (0, "", ""));
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.out).unwrap()
    }

    fn json(&self) -> Value {
        serde_json::from_slice(&self.out).unwrap()
    }

    fn json_lines(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// One field of each object.
fn column<'a>(objects: impl IntoIterator<Item = &'a Value>, field: &str) -> Value {
    objects.into_iter().map(|object| object[field].clone()).collect()
}
