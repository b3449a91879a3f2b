//! Cases are judged in child processes, so that a crash or an endless shader costs one case and not the run.
//!
//! The parent writes a [`Case`] a line, and the child answers with a [`Message`] a line.

use super::Arguments;
use super::case::{Case, Judge, Verdict};
use super::driver::Driver;
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

#[derive(Serialize, Deserialize)]
enum Message {
    Ready {
        device: String,
    },
    /// The verdict if nothing more is heard.
    IfLost(Verdict),
    Done(Verdict),
}

/// The child's side.
pub fn serve(arguments: &Arguments) -> Result<()> {
    let loader = arguments.vulkan.as_ref().map(|prefix| prefix.join("lib/libvulkan.so.1"));
    let driver = Driver::open(loader.as_deref())?;
    let send = |message: Message| println!("{}", serde_json::json!(message));
    send(Message::Ready { device: driver.name.clone() });
    let judge = Judge {
        driver: &driver,
        passes: arguments.passes,
        output: &arguments.output,
        if_lost: &|verdict| send(Message::IfLost(verdict)),
    };
    for line in std::io::stdin().lines() {
        send(Message::Done(judge.judge(&serde_json::from_str(&line?)?)));
    }
    Ok(())
}

/// The parent's side. Dropping it ends the child.
pub struct Worker {
    child: Child,
    cases: ChildStdin,
    messages: Receiver<Message>,
    time_limit: Duration,
    pub device: String,
}

impl Worker {
    pub fn start(arguments: &Arguments) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).arg("--worker").env("LP_NUM_THREADS", "1");
        if let Some(prefix) = &arguments.vulkan {
            command.env("VK_DRIVER_FILES", prefix.join("share/vulkan/icd.d"));
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (cases, replies) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            // The driver may print too.
            let lines = BufReader::new(replies).split(b'\n').map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_slice(&line).ok()).try_for_each(|message| sender.send(message))
        });
        let time_limit = Duration::from_secs(arguments.time_limit);
        let mut worker = Self { child, cases, messages, time_limit, device: String::new() };
        let Ok(Message::Ready { device }) = worker.messages.recv_timeout(time_limit) else {
            bail!("cannot start a Vulkan driver; name its prefix with --vulkan")
        };
        worker.device = device;
        Ok(worker)
    }

    /// Gives the case's verdict, and the worker if it is still of use.
    pub fn judge(mut self, case: &Case) -> Result<(Verdict, Option<Self>)> {
        writeln!(self.cases, "{}", serde_json::to_string(case)?)?;
        let mut if_lost = Verdict::Failed("the worker does not answer".into());
        loop {
            match self.messages.recv_timeout(self.time_limit) {
                Ok(Message::IfLost(verdict)) => if_lost = verdict,
                Ok(Message::Done(verdict)) => return Ok((verdict, Some(self))),
                Ok(Message::Ready { .. }) | Err(_) => return Ok((if_lost, None)),
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
