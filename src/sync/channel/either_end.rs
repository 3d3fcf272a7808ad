//! The methods that a sender and a receiver both have.

macro_rules! either_end {
    ($end:ident) => {
        impl<T, F: Flavor> $end<T, F> {
            /// Refuses all later sends, and wakes every waiting thread. Returns whether this call
            /// closed the channel.
            ///
            /// Receivers still get each item whose send returned `Ok`, and only then are told
            /// "disconnected". A thread that is told so sees all that came before the close.
            ///
            /// ```
            /// let (tx, rx) = lockfree_games::sync::channel::bounded(2);
            /// tx.send(1).unwrap();
            /// assert!(rx.close() && !tx.close());
            /// assert!(tx.send(2).is_err() && rx.iter().eq([1]));
            /// ```
            pub fn close(&self) -> bool {
                self.0.close()
            }

            /// Whether the channel was closed, or has lost all its senders or all its receivers.
            /// It may still hold items.
            pub fn is_closed(&self) -> bool {
                self.0.fifo().is_closed()
            }

            /// A future that is ready once [`is_closed`](Self::is_closed) is true. The channel may still
            /// hold items then.
            ///
            /// It borrows nothing, and doesn't keep the channel open. It takes no wake-up that is meant
            /// for an item or for room.
            ///
            /// ```
            /// let (tx, rx) = lockfree_games::sync::channel::bounded::<u8>(1);
            /// std::thread::spawn(move || drop(rx));
            /// futures::executor::block_on(tx.closed());
            /// assert!(tx.is_closed());
            /// ```
            pub fn closed(&self) -> super::ClosedFuture<T, F> {
                super::ClosedFuture::new(&self.0)
            }

            /// The number of senders. It counts each [`Permit`](super::Permit) and each sink, and no
            /// [`WeakSender`](super::WeakSender). A timer counts as its own sender.
            pub fn sender_count(&self) -> usize {
                self.0.count(Role::Sender)
            }

            /// The number of receivers. It counts each stream.
            pub fn receiver_count(&self) -> usize {
                self.0.count(Role::Receiver)
            }

            /// flume's name for [`is_closed`](Self::is_closed).
            pub fn is_disconnected(&self) -> bool {
                self.is_closed()
            }

            /// The number of queued items. With a capacity of zero there are none, except for those that
            /// a [`select!`](super::select!) or a [`Permit`](super::Permit) has left for the next receiver.
            pub fn len(&self) -> usize {
                self.0.fifo().len()
            }

            /// Whether [`len`](Self::len) is zero.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Whether [`len`](Self::len) has reached the capacity.
            pub fn is_full(&self) -> bool {
                self.len() >= self.capacity()
            }

            /// Whether the two are handles of one channel.
            pub fn same_channel(&self, other: &Self) -> bool {
                self.0.same_channel(&other.0)
            }

            /// The most items that the channel holds: exactly the number that it was made with, or
            /// `usize::MAX` if it has no limit. This is tokio's `max_capacity`, and not its `capacity`.
            pub fn capacity(&self) -> usize {
                self.0.fifo().capacity()
            }
        }

        impl<T, F: Flavor> Clone for $end<T, F> {
            fn clone(&self) -> Self {
                Self(self.0.clone())
            }
        }

        impl<T, F: Flavor> std::fmt::Debug for $end<T, F> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.describe(stringify!($end), f)
            }
        }
    };
}

pub(super) use either_end;
