//! `-O`, `-Os` and any few passes turn a valid module into a valid module.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use spirea::opt::Pipeline;
use spirea::opt::passes::*;

/// Specialization is left out: it can show a module's constants to be wrong, such as an array's length.
fn add_pass(pipeline: Pipeline, number: u8) -> Pipeline {
    match number {
        0 => pipeline.then(DeadBranches),
        1 => pipeline.then(DeadCode),
        2 => pipeline.then(DeadFunctions),
        3 => pipeline.then(DeadGlobals { remove_interface: true }),
        4 => pipeline.then(ForwardArrays),
        5 => pipeline.then(IfConversion),
        6 => pipeline.then(Inline::EXHAUSTIVE),
        7 => pipeline.then(MergeBlocks),
        8 => pipeline.then(MergeReturns),
        9 => pipeline.then(PrivateToLocal),
        10 => pipeline.then(PromoteVariables),
        11 => pipeline.then(PropagateConstants),
        12 => pipeline.then(ScalarReplacement::default()),
        13 => pipeline.then(Simplify::FOLD),
        14 => pipeline.then(Simplify::REUSE),
        15 => pipeline.then(StripDebug),
        16 => pipeline.then(StripNonSemantic),
        17 => pipeline.then(UnreachableBlocks),
        18 => pipeline.then(UnrollLoops),
        _ => pipeline.then(WriteOnlyVariables),
    }
}

fuzz_target!(|bytes: &[u8]| -> Corpus {
    let Ok(module) = spirea::io::read_bytes(bytes) else { return Corpus::Reject };
    let generator = module.header().generator;
    let options = spirea_fuzz::options(generator);
    if !spirea::validate(&module, &options).is_valid() {
        return Corpus::Reject;
    }
    let whole = if generator >> 31 == 0 { Pipeline::performance() } else { Pipeline::size() };
    let mut rng = fastrand::Rng::with_seed(u64::from(generator) << 32 | bytes.len() as u64);
    let few = (0..rng.u8(1..5)).fold(Pipeline::new(), |pipeline, _| add_pass(pipeline, rng.u8(..20)));
    for pipeline in [whole, few] {
        let (mut module, mut names) = (module.clone(), String::new());
        if let Err(error) = pipeline.run_observed(&mut module, |step| names.extend([" ", step.pass])) {
            panic!("{error}\nafter{names}");
        }
        if let Err(error) = spirea::validate_words(&spirea::io::write_words(&module), &options) {
            panic!("the result is invalid: {error}\nafter{names}");
        }
    }
    Corpus::Keep
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    spirea_fuzz::mutate_toward_valid(data, size, max_size, seed)
});
