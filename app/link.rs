//! The build script of the page and of its worker, which tells the linker what to leave out.

fn main() {
    // Function names are a third of what a visitor would download. Cargo's own `strip` also takes
    // the section that wasm-bindgen reads.
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg-bins=--strip-all");
        println!("cargo::rustc-link-arg-bins=--keep-section=target_features");
        // With the names gone, this is where to look for what makes a module large.
        let out = std::env::var("OUT_DIR").expect("Cargo sets it");
        println!("cargo::rustc-link-arg-bins=--Map={out}/sizes.map");
        // `scripts/split-page` follows these to find what each view needs.
        if env!("CARGO_PKG_NAME") == "adapbridge-app" {
            println!("cargo::rustc-link-arg-bins=--emit-relocs");
        }
    }
}
