fn main() {
    // The migrations are embedded, and a new one touches no Rust file.
    println!("cargo:rerun-if-changed=src/store/migrations");
}
