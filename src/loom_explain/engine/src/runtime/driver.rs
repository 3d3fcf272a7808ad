//! What the program that runs this test has asked for, if there is one.

use std::env;
use std::sync::LazyLock;

use super::Site;
use crate::steps::protocol::{CALLERS, Change, Line, SEARCH, SIMPLEST};
use crate::steps::{Effective, Place};

static WANTED: LazyLock<Option<String>> = LazyLock::new(|| env::var(SEARCH).ok());
static WANTS_CALLERS: LazyLock<bool> = LazyLock::new(|| env::var_os(CALLERS).is_some());
static CHANGES: LazyLock<Vec<Change>> = LazyLock::new(Change::from_variable);

pub fn is_present() -> bool {
    WANTED.is_some()
}

pub fn wants_the_simplest() -> bool {
    WANTED.as_deref() == Some(SIMPLEST)
}

#[inline]
pub fn wants_callers() -> bool {
    *WANTS_CALLERS
}

pub fn send(line: impl FnOnce() -> Line) {
    if is_present() {
        line().send();
    }
}

/// What an ordering of the call at `site` is to run as.
pub fn effective(site: Site, callers: &[i32], as_written: Effective) -> Effective {
    let found = CHANGES.iter().find(|change| change.applies(Place::of(site), as_written, callers));
    found.map_or(as_written, |change| change.order)
}
