//! What the fuzz targets share.
//!
//! A binary input is a module as it stands. Its generator word, which means nothing to Spirea, selects the options.

mod detours;
mod grammar;
mod mutator;

pub use mutator::{hide_mistake, mutate, mutate_toward_valid};

use spirea::validate::DescriptorLayout;
use spirea::{Document, Options, Renderer, TargetEnv};

/// Where the generator word is.
pub const GENERATOR: usize = 2;

/// The options that a generator word selects: the environment by its low byte, and a switch by each bit above.
pub fn options(generator: u32) -> Options {
    let mut options = Options::new(TargetEnv::ALL[(generator & 0xFF) as usize % TargetEnv::ALL.len()]);
    let switches = [
        &mut options.relax_logical_pointer,
        &mut options.relax_block_layout,
        &mut options.uniform_buffer_standard_layout,
        &mut options.scalar_block_layout,
        &mut options.workgroup_scalar_block_layout,
        &mut options.skip_block_layout,
        &mut options.relax_struct_store,
        &mut options.allow_local_size_id,
        &mut options.allow_offset_texture_operand,
        &mut options.allow_vulkan_32_bit_bitwise,
        &mut options.before_hlsl_legalization,
    ];
    for (switch, bit) in switches.into_iter().zip(8..) {
        *switch = generator >> bit & 1 == 1;
    }
    let layout = (generator >> 20 & 1 == 1).then_some(DescriptorLayout { size: 32, alignment: 16 });
    (options.buffer_descriptor, options.image_descriptor) = (layout, layout);
    (options.sampler_descriptor, options.tensor_descriptor) = (layout, layout);
    options
}

/// Validates and renders. No control character of the input may reach the text.
pub fn validate_and_render(document: &Document, options: &Options) {
    let mut report = spirea::validate(&document.module, options);
    // Rendering costs far more than validating, and any error can be made the first.
    report.diagnostics.truncate(2);
    assert_printable(&Renderer::for_document(document, "input").report(&report));
    assert_printable(&report.to_string());
}

/// Fails if the text could drive a terminal.
pub fn assert_printable(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "a control character in {text:?}");
}
