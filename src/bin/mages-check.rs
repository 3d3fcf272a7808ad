//! Checks a server of Mages' Chess against the lab's statement.

#[cfg(not(loom))]
fn main() -> std::process::ExitCode {
    lockfree_games::mages::check::main(clap::Parser::parse())
}

#[cfg(loom)]
fn main() {}
