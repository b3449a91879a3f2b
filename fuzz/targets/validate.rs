//! Any module gets a verdict that can be shown, in any environment and under any flags.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use spirea::Document;

fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = spirea::io::read_bytes(bytes) else { return };
    let options = spirea_fuzz::options(module.header().generator);
    spirea_fuzz::validate_and_render(&Document { module, source: None }, &options);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    spirea_fuzz::mutate(data, size, max_size, seed, 32)
});
