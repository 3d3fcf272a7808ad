//! Gives one call in the source another ordering than it was written with, usually a weaker one.

use std::env;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use super::protocol::WEAKEN;
use super::steps::{Effective, Place, ordering_named};

/// It holds for every model in this process. A Relaxed fence is no fence.
static WEAKENING: LazyLock<Option<(Place, Effective)>> = LazyLock::new(|| {
    let request = env::var(WEAKEN).ok()?;
    Some(parse(&request).unwrap_or_else(|| panic!("{WEAKEN}={request:?} makes no sense")))
});

fn parse(request: &str) -> Option<(Place, Effective)> {
    let mut fields = request.splitn(4, ' ');
    let position = fields.next()?.parse().ok()?;
    let (written, ordering) = (ordering_named(fields.next()?)?, ordering_named(fields.next()?)?);
    Some((Place::parse(fields.next()?)?, Effective { ordering, written, position }))
}

/// The ordering that the caller's `position`-th is to run with.
#[track_caller]
pub fn effective(position: usize, written: Ordering) -> Effective {
    let place = Place::caller();
    let change = WEAKENING.filter(|(at, change)| {
        (change.position, change.written) == (position, written) && *at == place
    });
    change.map_or(Effective { ordering: written, written, position }, |change| change.1)
}
