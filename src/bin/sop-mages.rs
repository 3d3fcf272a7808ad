//! The server of Mages' Chess.

#[cfg(not(loom))]
fn main() -> std::process::ExitCode {
    lockfree_games::mages::server::main(clap::Parser::parse())
}

#[cfg(loom)]
fn main() {}
