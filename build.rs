//! Links the code that `serve` runs into one stretch. The kernel maps a file in large pieces, so
//! scattered among the rest it would bring most of the binary into the webhook's memory.

use std::env;

const SCRIPT: &str = "bench/serving.ld";

fn main() {
    println!("cargo::rerun-if-changed={SCRIPT}");
    let setting = |name| env::var(name).unwrap_or_default();
    // GNU ld and lld read the script, but gold and mold don't.
    let has_own_linker = !setting("RUSTC_LINKER").is_empty()
        || ["link-arg", "linker"]
            .iter()
            .any(|flag| setting("CARGO_ENCODED_RUSTFLAGS").contains(flag));
    if setting("CARGO_CFG_TARGET_OS") == "linux"
        && setting("PROFILE") == "release"
        && !has_own_linker
    {
        println!(
            "cargo::rustc-link-arg-bins=-T{}/{SCRIPT}",
            setting("CARGO_MANIFEST_DIR")
        );
    }
}
