//! Where a rule has several VUIDs for one condition, the module decides which is cited.

use pretty_assertions::assert_eq;
use spirea_ir::spec::TargetEnv;
use spirea_validate::validate;

/// The numbers of the VUIDs that a fragment shader breaks. It has one variable, `%it`, and uses it.
fn cited(preamble: &str, decorations: &str, class: &str, ty: &str) -> Vec<&'static str> {
    let text = format!(
        "OpCapability Shader {preamble} OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main \"main\" %it OpExecutionMode %main OriginUpperLeft {decorations}
        %void = OpTypeVoid %plain = OpTypeFunction %void %f32 = OpTypeFloat 32
        %held = {ty} %pointer = OpTypePointer {class} %held %it = OpVariable %pointer {class}
        %main = OpFunction %void None %plain %start = OpLabel %value = OpLoad %held %it OpReturn OpFunctionEnd"
    );
    let module = spirea_io::parse(text.as_bytes(), &Default::default()).unwrap().module;
    let report = validate(&module, &TargetEnv::VULKAN_1_4.into());
    report.errors().map(|error| error.vuid.and_then(|vuid| vuid.rsplit('-').next()).unwrap_or("none")).collect()
}

#[test]
fn a_built_in_with_two_names_is_cited_by_that_of_the_declared_extension() {
    for (extension, vuid) in [("SPV_EXT_fragment_invocation_density", "04222"), ("SPV_NV_shading_rate", "04228")] {
        let preamble = format!("OpCapability FragmentDensityEXT OpExtension \"{extension}\"");
        assert_eq!(cited(&preamble, "OpDecorate %it BuiltIn FragSizeEXT", "Input", "OpTypeVector %f32 2"), [vuid]);
    }
}

#[test]
fn a_built_in_whose_specifications_disagree_may_follow_either() {
    let preamble = "OpExtension \"SPV_AMD_shader_explicit_vertex_parameter\"";
    let decoration = "OpDecorate %it BuiltIn BaryCoordNoPerspCentroidAMD";
    let found = [2, 3, 4].map(|count| cited(preamble, decoration, "Input", &format!("OpTypeVector %f32 {count}")));
    assert_eq!(found, [vec![], vec![], vec!["04165"]]);
}

#[test]
fn general_rules_cite_the_ids_of_their_special_cases() {
    let bound = "OpDecorate %it DescriptorSet 0 OpDecorate %it Binding 0";
    let extension = "OpExtension \"SPV_QCOM_tile_shading\"";
    let image = "OpTypeImage %f32 2D 0 0 0 2 Rgba8";
    assert_eq!(cited(extension, bound, "TileAttachmentQCOM", image), ["10689"]);

    let mode = format!("OpExecutionMode %main NonCoherentTileAttachmentReadQCOM {bound}");
    assert_eq!(cited(extension, &mode, "UniformConstant", image), ["10690"]);
    assert_eq!(cited("", "OpDecorate %it BuiltIn WorkgroupSize", "Input", "OpTypeVector %f32 3")[0], "04426");
    let member = "OpDecorate %held Block OpMemberDecorate %held 0 BuiltIn WorkgroupSize";
    assert_eq!(cited("", member, "Input", "OpTypeStruct %f32")[0], "04426");
}
