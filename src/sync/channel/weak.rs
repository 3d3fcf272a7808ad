//! A sender that doesn't keep its channel open.

#![allow(unsafe_code)]

use std::fmt;
use std::sync::{Arc, Weak};

use super::flavor::{Bounded, Flavor};
use super::sender::Sender;
use super::shared::{Handle, Shared};

/// A sender that doesn't keep its channel open. [`Sender::downgrade`] creates it.
pub struct WeakSender<T, F: Flavor = Bounded>(Weak<Shared<F::Fifo<T>>>);

// SAFETY: every FIFO is `Send` and `Sync` when `T` is `Send`.
unsafe impl<T: Send, F: Flavor> Send for WeakSender<T, F> {}
// SAFETY: as above.
unsafe impl<T: Send, F: Flavor> Sync for WeakSender<T, F> {}

impl<T, F: Flavor> Sender<T, F> {
    /// Creates a [`WeakSender`], which doesn't count as a sender but can be upgraded to one.
    ///
    /// The channel closes when its last sender is dropped, even if weak senders remain. So a
    /// service can keep a weak sender to its own queue without keeping that queue open.
    ///
    /// ```
    /// let (tx, rx) = lockfree_games::sync::channel::bounded(1);
    /// let weak = tx.downgrade();
    /// weak.upgrade().unwrap().send(1).unwrap();
    /// drop(tx);
    /// assert!(weak.upgrade().is_none() && rx.iter().eq([1]));
    /// ```
    pub fn downgrade(&self) -> WeakSender<T, F> {
        WeakSender(Arc::downgrade(self.0.shared()))
    }
}

impl<T, F: Flavor> WeakSender<T, F> {
    /// Returns a new sender, or `None` if the channel has no sender left.
    ///
    /// The channel may be closed even if this returns a sender, because [`close`](Sender::close)
    /// was called or all the receivers were dropped.
    pub fn upgrade(&self) -> Option<Sender<T, F>> {
        Handle::another_sender(self.0.upgrade()?).map(Sender)
    }
}

impl<T, F: Flavor> Clone for WeakSender<T, F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T, F: Flavor> fmt::Debug for WeakSender<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WeakSender").finish_non_exhaustive()
    }
}
