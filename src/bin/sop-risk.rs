//! Risky Strategies.

#[cfg(not(loom))]
fn main() -> std::process::ExitCode {
    lockfree_games::risk::main(clap::Parser::parse())
}

#[cfg(loom)]
fn main() {}
