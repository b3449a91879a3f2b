//! Any binary is disassembled under any flags, and a valid module's text assembles to the same module.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use spirea::io::{AssembleOptions, DisassembleOptions, IdStyle, Printer, assemble, binary, disassemble};

fuzz_target!(|bytes: &[u8]| {
    let Ok(words) = binary::words_of(bytes) else { return };
    let flags = words.get(spirea_fuzz::GENERATOR).copied().unwrap_or_default();
    let flag = |bit: u32| flags >> bit & 1 == 1;
    let options = DisassembleOptions {
        ids: [IdStyle::Friendly, IdStyle::Raw, IdStyle::Spelled][(flags >> 8) as usize % 3],
        header: flag(0),
        indent: flag(1),
        nested_indent: flag(2),
        reorder_blocks: flag(3),
        offsets: flag(4),
        comments: flag(5),
        color: flag(6),
        unknown_opcodes: flag(7),
    };
    let text = disassemble(&words, &options).unwrap_or_else(|error| error.partial);
    let mut streamed = Vec::new();
    _ = spirea::io::disassemble_to(&words, &options, &mut streamed).unwrap();
    assert_eq!(text.as_bytes(), streamed);

    let Ok(module) = spirea::io::read_words(&words) else { return };
    let printer = Printer::new(&module, options);
    printer.module();
    module.functions().for_each(|function| drop(printer.function(function)));

    if spirea::validate(&module, &Default::default()).is_valid() {
        let raw = DisassembleOptions { ids: IdStyle::Raw, header: false, ..Default::default() };
        let text = disassemble(&words, &raw).unwrap();
        let again = assemble(text.as_bytes(), &AssembleOptions { env: None, preserve_numeric_ids: true }).unwrap();
        assert_eq!(disassemble(&again, &raw).unwrap(), text);
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    spirea_fuzz::mutate(data, size, max_size, seed, 4)
});
