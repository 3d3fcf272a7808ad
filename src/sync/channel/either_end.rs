//! The methods that a sender and a receiver both have.

macro_rules! either_end {
    ($end:ident) => {
        impl<T, F: Flavor> $end<T, F> {
            /// Closes the channel: all later sends fail, and every waiting thread and task is
            /// woken. Returns `true` if this call closed the channel, and `false` if it was already
            /// closed.
            ///
            /// A waiter that a suspended thread was about to wake is
            /// [an exception](crate::sync::channel#a-thread-that-is-suspended-before-its-wake-call).
            ///
            /// Receivers still get every item whose send returned `Ok`. They get a "disconnected"
            /// error only after the last item. Everything that the closing thread did before the
            /// close happens before that error is returned.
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

            /// Returns whether the channel is closed, either by [`close`](Self::close) or because
            /// all its senders or all its receivers were dropped. A closed channel may still hold
            /// items.
            pub fn is_closed(&self) -> bool {
                self.0.fifo().is_closed()
            }

            /// Returns a future that is ready once [`is_closed`](Self::is_closed) is true. The
            /// channel may still hold items at that time.
            ///
            /// The future borrows nothing, and doesn't keep the channel open. It never takes a
            /// wake-up from a waiting sender or receiver.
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

            /// Returns the number of senders. Each [`Permit`](super::Permit) and each sink counts
            /// as a sender, but a [`WeakSender`](super::WeakSender) does not. A timer always
            /// reports one sender.
            pub fn sender_count(&self) -> usize {
                self.0.count(Role::Sender)
            }

            /// Returns the number of receivers. Each stream counts as a receiver.
            pub fn receiver_count(&self) -> usize {
                self.0.count(Role::Receiver)
            }

            /// The same as [`is_closed`](Self::is_closed), under the name that flume uses.
            pub fn is_disconnected(&self) -> bool {
                self.is_closed()
            }

            /// Returns the number of queued items.
            ///
            /// With a capacity of zero, this counts only the items that a
            /// [`select!`](super::select!) or a [`Permit`](super::Permit) has left for the next
            /// receiver. The length is then greater than the capacity.
            pub fn len(&self) -> usize {
                self.0.fifo().len()
            }

            /// Returns whether [`len`](Self::len) is zero.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Returns whether [`len`](Self::len) has reached the capacity. Room that permits hold
            /// is not counted, so a send may have to wait even if this is false.
            pub fn is_full(&self) -> bool {
                self.len() >= self.capacity()
            }

            /// Returns whether `self` and `other` belong to the same channel.
            pub fn same_channel(&self, other: &Self) -> bool {
                self.0.same_channel(&other.0)
            }

            /// Returns the capacity that the channel was created with, or `usize::MAX` if it has no
            /// limit.
            ///
            /// This corresponds to tokio's `max_capacity`. tokio's `capacity` is the free room.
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
