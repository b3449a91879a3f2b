//! What is read is written back byte for byte, and the streaming reader sees what the module holds.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use spirea::io::binary::{self, Stream};
use spirea::ir::decode::{Role, Tag};

/// A module leaves the tags blank far into a long operand.
fn is_same_tag((streamed, held): (&Tag, &Tag)) -> bool {
    let is_far = streamed.role == Role::Continuation && usize::from(streamed.position) >= Tag::LONG_OPERAND;
    streamed == held || is_far && *held == Tag::BLANK
}

fuzz_target!(|bytes: &[u8]| {
    let module = match spirea::io::read_bytes(bytes) {
        Ok(module) => module,
        Err(error) => return spirea_fuzz::assert_printable(&error.to_string()),
    };
    assert_eq!(spirea::io::write_bytes(&module), bytes);

    let words = binary::words_of(bytes).unwrap();
    let mut stream = Stream::new(&words).unwrap();
    let is_sound = module.faults().next().is_none();
    for inst in module.instructions() {
        match stream.next_instruction() {
            Ok(raw) => {
                let raw = raw.unwrap();
                assert_eq!((raw.opcode, raw.words), (inst.opcode(), inst.words()));
                let agrees = raw.tags.len() == inst.tags().len() && raw.tags.iter().zip(inst.tags()).all(is_same_tag);
                assert!(!is_sound || agrees, "the readers disagree on {inst:?}");
            }
            Err(error) => assert!(!is_sound, "only the stream finds that {error}"),
        }
    }
    assert!(matches!(stream.next_instruction(), Ok(None)));
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    spirea_fuzz::mutate(data, size, max_size, seed, 2)
});
