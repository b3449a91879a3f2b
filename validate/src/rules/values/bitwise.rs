//! Bit instructions.

use super::prelude::*;

rules! {
    TYPES = "bitwise/types", "Bit Instructions", "A bit instruction takes and gives integers, with the same number of components.";
    VULKAN_WIDTH = "bitwise/vulkan-width", "Vulkan: Runtime SPIR-V Validation", "Without the maintenance9 feature, Vulkan counts, reverses, inserts and extracts bits of 32-bit integers only.", "VUID-RuntimeSpirv-None-10824";
}

const SAME_COUNT: Want = INTS.count_of(Subject::Result);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check_inline(TYPES);
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic: (RESULT_SIZED, SAME_COUNT) -> INTS;
        BitwiseAnd | BitwiseOr | BitwiseXor | Not: (RESULT_SIZED, RESULT_SIZED) -> INTS;
        BitFieldInsert | BitFieldSExtract | BitFieldUExtract | BitReverse | BitCount: (INTS) -> INTS => vulkan_width;
        BitFieldInsert: (RESULT, RESULT, INT, INT);
        BitFieldSExtract | BitFieldUExtract | BitReverse: (RESULT, INT, INT);
        BitCount: (SAME_COUNT);
    },
    ..Family::EMPTY
};

fn vulkan_width(cx: &Context<'_>, inst: view::BitCount<'_>) -> Check {
    must_be!(
        !cx.vulkan || inst.base().ty().width() == 32 || cx.options.allow_vulkan_32_bit_bitwise,
        VULKAN_WIDTH, inst.base(), "made of 32-bit integers in Vulkan";
        .help("pass `--allow-vulkan-32-bit-bitwise` if the device has the maintenance9 feature")
    );
    Ok(())
}
