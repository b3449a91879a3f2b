//! Library calls, in this process and on this thread. Each side's time includes dropping what it made.

use super::reference::Reference;
use super::samples::Sample;
use super::{Work, race, row};
use anyhow::Result;
use rspirv::binary::Assemble;
use spirea::io::{self, AssembleOptions, DisassembleOptions};
use spirea::spec::Op;
use std::collections::BTreeMap;
use std::hint::black_box;

pub fn run(work: Work, samples: &[Sample], reference: &Reference, rounds: u32) -> Result<()> {
    let mut groups: BTreeMap<String, Vec<&Sample>> = BTreeMap::new();
    samples.iter().for_each(|sample| groups.entry(sample.group()).or_default().push(sample));
    let mut totals = Vec::new();
    for (name, samples) in &groups {
        let group = Group { work, name, samples, rounds };
        let text = |sample: &Sample| io::disassemble(&sample.words, &DisassembleOptions::default()).ok();
        let total = match work {
            Work::Validate => group.time(
                "SPIRV-Tools",
                |_| Some(()),
                |sample, ()| spirea::validate_words(&sample.words, &sample.env.into()).is_ok(),
                |sample, ()| reference.validate(&sample.words, sample.env),
            ),
            Work::Reject => group.time(
                "SPIRV-Tools",
                with_mistake,
                |sample, words| rendered_errors(sample, words).is_some_and(|text| !text.is_empty()),
                |sample, words| !reference.validate(words, sample.env),
            ),
            Work::Read => group.time(
                "rspirv",
                |_| Some(()),
                |sample, ()| io::read_words(&sample.words).is_ok(),
                |sample, ()| rspirv::dr::load_words(&sample.words).is_ok(),
            ),
            Work::Write => group.time(
                "rspirv",
                |sample| {
                    io::read_words(&sample.words).ok().and_then(edited).zip(rspirv::dr::load_words(&sample.words).ok())
                },
                |_, (module, _)| !black_box(io::write_words(module)).is_empty(),
                |_, (_, module)| !black_box(module.assemble()).is_empty(),
            ),
            Work::Dis => group.time(
                "SPIRV-Tools",
                |_| Some(()),
                |sample, ()| text(sample).is_some(),
                |sample, ()| reference.disassemble(&sample.words, sample.env),
            ),
            _ => group.time(
                "SPIRV-Tools",
                text,
                |sample, text| {
                    io::assemble(text.as_bytes(), &AssembleOptions { env: Some(sample.env), ..Default::default() })
                        .is_ok()
                },
                |sample, text| reference.assemble(text.as_bytes(), sample.env),
            ),
        };
        totals.extend(total.map(|total| (name, total)));
    }
    for size in ["large", "small"] {
        let parts = || totals.iter().filter(|(name, _)| name.starts_with(size)).map(|(_, total)| total);
        let Some(peer) = parts().next().map(|total| total.peer) else { continue };
        let instructions: usize = parts().map(|total| total.instructions).sum();
        let mean =
            |side: usize| parts().map(|it| it.times[side] * it.instructions as f64).sum::<f64>() / instructions as f64;
        let modules = format!("all {size}, {instructions} instructions");
        row(&format!("{work:?}"), &modules, peer, [mean(0), mean(1)], "ns/instruction");
    }
    Ok(())
}

/// What one group took.
struct Total {
    peer: &'static str,
    instructions: usize,
    /// Ours and the peer's, for each instruction.
    times: [f64; 2],
}

struct Group<'a> {
    work: Work,
    name: &'a str,
    samples: &'a [&'a Sample],
    rounds: u32,
}

impl Group<'_> {
    /// Times both sides on the samples on which both succeed.
    fn time<T>(
        &self,
        peer: &'static str,
        prepare: impl Fn(&Sample) -> Option<T>,
        ours: impl Fn(&Sample, &T) -> bool,
        theirs: impl Fn(&Sample, &T) -> bool,
    ) -> Option<Total> {
        let prepared = self.samples.iter().filter_map(|&sample| Some((sample, prepare(sample)?)));
        let inputs: Vec<_> = prepared.filter(|(sample, input)| ours(sample, input) && theirs(sample, input)).collect();
        if inputs.is_empty() {
            return None;
        }
        let each = |side: &dyn Fn(&Sample, &T) -> bool| {
            inputs.iter().for_each(|(sample, input)| assert!(side(sample, black_box(input))))
        };
        let instructions = inputs.iter().map(|(sample, _)| sample.instructions).sum();
        let times = race(self.rounds, instructions, [&mut || each(&ours), &mut || each(&theirs)]);
        row(&format!("{:?}", self.work), &format!("{} {}", inputs.len(), self.name), peer, times, "ns/instruction");
        Some(Total { peer, instructions, times })
    }
}

/// An untouched module is written with one copy. One that was edited has its order walked, which is the fair case.
fn edited(mut module: spirea::Module) -> Option<spirea::Module> {
    let first = module.instructions().next()?;
    let (inst, word) = (first.handle(), first.word(0));
    module.set_operand(inst, 0, word).ok().map(|()| module)
}

/// The module with its last store storing the pointer into itself.
fn with_mistake(sample: &Sample) -> Option<Vec<u32>> {
    let mut module = io::read_words(&sample.words).ok()?;
    let store = spirea::view::Store(module.instructions().filter(|inst| inst.opcode() == Op::Store).last()?);
    module.set_operand(store.handle(), store.object().operand()?.position(), store.pointer().id().0).ok()?;
    Some(io::write_words(&module))
}

fn rendered_errors(sample: &Sample, words: &[u32]) -> Option<String> {
    let module = io::read_words(words).ok()?;
    Some(spirea::Renderer::new(&module, "module.spv").report(&spirea::validate(&module, &sample.env.into())))
}
