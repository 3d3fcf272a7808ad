//! Explains and audits the loom tests of any crate.

#[cfg(all(unix, not(loom)))]
#[path = "../loom_explain/mod.rs"]
mod loom_explain;

#[cfg(all(unix, not(loom)))]
fn main() -> std::process::ExitCode {
    loom_explain::command::main()
}

#[cfg(all(not(unix), not(loom)))]
fn main() -> std::process::ExitCode {
    eprintln!("loom-explain: this program needs Unix; on Windows, run it in WSL");
    std::process::ExitCode::from(2)
}

#[cfg(loom)]
fn main() {}
