//! Under `--cfg loom`, hands the real source of `ArrayQueue` to the models. Otherwise does nothing.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(loom)]
    {
        // Rustdoc doesn't get `RUSTFLAGS`, but it does get this.
        println!("cargo::rustc-cfg=loom");
        // `include!` accepts no inner doc comments.
        let source = std::fs::read_to_string(array_queue_path()).unwrap().replace("//!", "//");
        let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
        std::fs::write(out.join("array_queue.rs"), source).unwrap();
    }
}

/// `ArrayQueue::new(0)` panics, and the panic names its file. Unlike `cargo metadata`, this works
/// offline without every other dependency, and follows `[patch]` and vendoring.
#[cfg(loom)]
fn array_queue_path() -> &'static str {
    static PATH: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    std::panic::set_hook(Box::new(|panic| {
        PATH.get_or_init(|| panic.location().map_or("", |at| at.file()).into());
    }));
    let _ = std::panic::catch_unwind(|| crossbeam_queue::ArrayQueue::<()>::new(0));
    drop(std::panic::take_hook());
    PATH.get().filter(|path| path.ends_with("array_queue.rs")).expect("a panic in array_queue.rs")
}
