//! The channels and queues.

mod contenders;
mod ends;
mod mutex_queue;
mod new_channels;
mod other_capacities;
mod paced;
mod pipelines;
mod round_trips;
mod saturated;
mod select;
mod streams;
mod suspended;
mod tasks;

pub use mutex_queue::ParkingQueue;

use super::case::Group;

pub fn groups() -> Vec<Group> {
    let mut groups = saturated::groups();
    groups.extend(paced::groups());
    groups.extend([pipelines::group(), round_trips::group(), select::group(), suspended::group()]);
    groups.extend(new_channels::groups());
    groups.extend(other_capacities::groups());
    groups.extend(tasks::groups());
    groups.push(streams::group());
    groups
}
