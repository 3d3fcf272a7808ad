//! What throughput doesn't show of a queue: its cost and latency when quiet, and its fairness.

#![cfg_attr(loom, no_main)]
#![cfg(not(loom))]

#[path = "../common/mod.rs"]
mod common;
mod fairness;
mod quiet;
mod wake_calls;

fn main() {
    // Like criterion, measure only under `cargo bench`, and take a filter.
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let filter = arguments.first().filter(|argument| !argument.starts_with('-'));
    let measuring = arguments.iter().any(|argument| argument == "--bench");
    for (group, run) in [("quiet", quiet::run as fn()), ("fairness", fairness::run)] {
        if measuring && filter.is_none_or(|filter| group.contains(filter)) {
            run();
        }
    }
}
