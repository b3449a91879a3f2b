//! The command under the names of SPIRV-Tools.
#![cfg(unix)]

use crate::*;
use pretty_assertions::assert_eq;

const LINKS: &str = r#"
    mkdir bin
    for tool in as val dis opt; do ln -s "$SPIREA" bin/spirv-$tool; done
    PATH="$PWD/bin:$PATH"
"#;

const BUILD: &str = r#"
    spirv-as --target-env vulkan1.2 good.spvasm -o shader.spv
    spirv-as --target-env=vulkan1.2 < good.spvasm
    cmp shader.spv out.spv

    spirv-val --target-env vulkan1.2 --scalar-block-layout --max-struct-members 4 shader.spv
    spirv-val shader.spv --target-env=spv1.0 --target-env=vulkan1.2 --max-struct-members=4
    if spirv-val --max-struct-members=0 shader.spv 2> log; then exit 9; fi
    if spirv-val --target-env vulkan1.0 shader.spv 2> log; then exit 9; fi

    spirv-opt -O --target-env=vulkan1.2 --preserve-bindings shader.spv -o fast.spv
    spirv-opt --target-env vulkan1.2 -Os --strip-debug --set-spec-const-default-value "7:0.5" shader.spv -o small.spv
    spirv-val --target-env vulkan1.2 < small.spv
    spirv-dis fast.spv -o fast.txt
    spirv-dis --no-color --no-header small.spv > small.txt

    spirv-dis --raw-id shader.spv | spirv-as --preserve-numeric-ids --target-env spv1.5 - -o - | cmp - shader.spv
"#;

#[test]
fn a_build_script_runs_unchanged() {
    let folder = Folder::new();
    folder.shell(&[LINKS, BUILD].concat()).succeeds_silently();
    let [fast, small] = ["fast.txt", "small.txt"].map(|name| String::from_utf8(folder.read(name)).unwrap());
    assert!(fast.contains("; Version: 1.5") && fast.contains("OpName") && !fast.contains("OpFNegate"), "{fast}");
    assert!(small.contains("OpSpecConstant %float 0.5") && !small.contains("OpName"), "{small}");
}

#[test]
fn each_link_has_its_own_help_and_a_version() {
    for (tool, flag) in [("as", "--preserve-numeric-ids"), ("val", "--jobs"), ("dis", "--raw-id"), ("opt", "--ccp")] {
        let run = Folder::new().shell(&format!("{LINKS} spirv-{tool} -h; spirv-{tool} --version"));
        assert_eq!(run.prints(flag).prints(env!("CARGO_PKG_VERSION")).status, 0);
    }
}
