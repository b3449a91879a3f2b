//! Any text assembles or gets errors that can be shown, and the validator's errors can be shown in the text.
#![no_main]

use libfuzzer_sys::fuzz_target;
use spirea::Document;
use spirea::io::AssembleOptions;

fuzz_target!(|text: &[u8]| {
    let options = AssembleOptions { env: None, preserve_numeric_ids: text.len() % 2 == 1 };
    match spirea::io::parse(text, &options) {
        Ok(parsed) => {
            assert_eq!(spirea::io::assemble(text, &options).unwrap(), spirea::io::write_words(&parsed.module));
            let document = Document { module: parsed.module, source: Some(parsed.source) };
            spirea_fuzz::validate_and_render(&document, &Default::default());
        }
        Err(errors) => {
            spirea_fuzz::assert_printable(&errors.render("input", false));
            spirea_fuzz::assert_printable(&errors.to_string());
        }
    }
    if let Err(error) = spirea::io::decode_hex(text) {
        spirea_fuzz::assert_printable(&error.to_string());
    }
});
