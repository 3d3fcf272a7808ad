//! A client for any server of Mages' Chess.

#[cfg(not(loom))]
fn main() -> std::process::ExitCode {
    lockfree_games::mages::client::main(clap::Parser::parse())
}

#[cfg(loom)]
fn main() {}
