//! Links the command so that it starts sooner on Linux.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let is_static = target("FEATURE").contains("crt-static");
    if target("OS") == "linux" && target("ENV") == "gnu" && !is_static {
        // The grammar tables hold some 20,000 pointers, which at a fixed address need no relocation.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // Code for errors goes apart from the rest, so that fewer pages are mapped.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,keep-text-section-prefix");
        // With the unwinder inside, the C library is the only one to load.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
