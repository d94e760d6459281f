//! For the page and the worker. Stripping would take the section from which wasm-bindgen reads their features.

fn main() {
    println!("cargo::rerun-if-changed=../build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        println!("cargo::rustc-link-arg=--keep-section=target_features");
    }
}
