//! `-O` and `-Os` turn a valid module into a valid module.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use spirea::opt::Pipeline;

fuzz_target!(|bytes: &[u8]| -> Corpus {
    let Ok(mut module) = spirea::io::read_bytes(bytes) else { return Corpus::Reject };
    let generator = module.header().generator;
    let options = spirea_fuzz::options(generator);
    if !spirea::validate(&module, &options).is_valid() {
        return Corpus::Reject;
    }
    let pipeline = if generator >> 31 == 0 { Pipeline::performance() } else { Pipeline::size() };
    if let Err(error) = pipeline.run(&mut module) {
        panic!("{error}");
    }
    if let Err(error) = spirea::validate_words(&spirea::io::write_words(&module), &options) {
        panic!("the result is invalid: {error}");
    }
    Corpus::Keep
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    spirea_fuzz::mutate_toward_valid(data, size, max_size, seed)
});
