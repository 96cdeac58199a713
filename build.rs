fn main() {
    // The migrations are embedded, and a new one touches no Rust file.
    println!("cargo:rerun-if-changed=src/store/migrations");
    if std::env::var("PROFILE").is_ok_and(|profile| profile == "debug") {
        println!("cargo:rustc-link-arg-bins=-no-pie");
    }
}
