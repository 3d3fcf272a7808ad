//! The marker types that select the FIFO of a channel.

use crate::sync::fifo::ring::LockFreeRing;
use crate::sync::fifo::{Fifo, Kind};

/// The kind of channel that a handle belongs to: [`Bounded`] or [`LockFree`].
///
/// Use this trait as a bound in code that works with both kinds. It is sealed, so other crates
/// can't implement it.
pub trait Flavor: sealed::Sealed + 'static {
    #[doc(hidden)]
    type Fifo<T>: Fifo<T>;
}

/// Marks the handles of a [`bounded`](super::bounded) or [`unbounded`](super::unbounded) channel,
/// and of a timer. It is the default [`Flavor`].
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
