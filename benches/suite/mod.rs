//! The workloads of the race. Each runs for a given time, counts completed
//! operations, and checks its result.

pub mod case;
pub mod cores;
pub mod processor;

mod board;
mod channels;
mod graph_lock;
mod latency;
mod locks;
mod pouches;
mod roster;
mod server;
mod territory;
mod threads;

use case::Group;

/// Every group. Making the list builds no structure and starts no thread.
pub fn groups() -> Vec<Group> {
    let mut groups = channels::groups();
    groups.push(graph_lock::group());
    groups.extend(territory::groups());
    groups.extend([board::group(), roster::group()]);
    groups.extend(pouches::groups());
    groups.push(server::group());
    groups
}
