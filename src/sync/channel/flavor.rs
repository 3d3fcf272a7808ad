//! The types that say what a channel runs on.

use crate::sync::fifo::ring::LockFreeRing;
use crate::sync::fifo::{Fifo, Kind};

/// [`Bounded`] or [`LockFree`], for code that works with both. It can't be implemented elsewhere.
pub trait Flavor: sealed::Sealed + 'static {
    #[doc(hidden)]
    type Fifo<T>: Fifo<T>;
}

/// Marks the handles of a [`bounded`](super::bounded) or [`unbounded`](super::unbounded) channel.
/// It is the default.
#[derive(Debug)]
pub enum Bounded {}

/// Marks the handles of a [`lock_free`](super::lock_free) channel.
#[derive(Debug)]
pub enum LockFree {}

impl Flavor for Bounded {
    type Fifo<T> = Kind<T>;
}

impl Flavor for LockFree {
    type Fifo<T> = LockFreeRing<T>;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for super::Bounded {}
    impl Sealed for super::LockFree {}
}
