//! Checks a server of Mages' Chess against the lab's statement.

#[cfg(all(target_os = "linux", not(loom)))]
fn main() -> std::process::ExitCode {
    lockfree_games::mages::check::main(clap::Parser::parse())
}

#[cfg(all(unix, not(target_os = "linux"), not(loom)))]
fn main() -> std::process::ExitCode {
    eprintln!("mages-check: this needs Linux's /proc: run it in a Linux container");
    std::process::ExitCode::from(2)
}

#[cfg(all(not(unix), not(loom)))]
fn main() -> std::process::ExitCode {
    eprintln!("mages-check: this program needs Unix; on Windows, run it in WSL");
    std::process::ExitCode::FAILURE
}

#[cfg(loom)]
fn main() {}
