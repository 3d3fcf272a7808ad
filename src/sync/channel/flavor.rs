//! The types that say what a channel runs on.

use crate::sync::fifo::Fifo;
use crate::sync::fifo::kind::Kind;
use crate::sync::fifo::rendezvous::Rendezvous;
use crate::sync::fifo::ring::LockFreeRing;

/// [`Bounded`] or [`LockFree`], for code that works with both. It can't be implemented elsewhere.
pub trait Flavor: sealed::Sealed + 'static {
    #[doc(hidden)]
    type Fifo<T>: Fifo<T>;

    #[doc(hidden)]
    #[inline(always)]
    fn is_ring<T>(_: &Self::Fifo<T>) -> bool {
        true
    }

    #[doc(hidden)]
    fn rendezvous<T>(_: &Self::Fifo<T>) -> Option<&Rendezvous<T>> {
        None
    }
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

    #[inline(always)]
    fn is_ring<T>(fifo: &Kind<T>) -> bool {
        matches!(fifo, Kind::Ring(_))
    }

    fn rendezvous<T>(fifo: &Kind<T>) -> Option<&Rendezvous<T>> {
        if let Kind::Rendezvous(rendezvous) = fifo { Some(rendezvous) } else { None }
    }
}

impl Flavor for LockFree {
    type Fifo<T> = LockFreeRing<T>;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for super::Bounded {}
    impl Sealed for super::LockFree {}
}
