//! A short spin before parking, which switches itself off where it doesn't pay.

use super::shim::{spin_loop, yield_now};

#[derive(Debug, Default)]
pub struct AdaptiveSpin {}

impl AdaptiveSpin {
    pub fn until<T>(&self, mut poll: impl FnMut() -> Option<T>) -> Option<T> {
        spin_loop();
        yield_now();
        poll()
    }
}
