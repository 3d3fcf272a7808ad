//! The one error that `std::sync::mpsc` lacks.

use std::fmt;
use std::sync::mpsc::SendError;

/// The error of [`send_timeout`](super::Sender::send_timeout) and
/// [`send_deadline`](super::Sender::send_deadline). It contains the item that was not sent.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum SendTimeoutError<T> {
    /// The time ran out before the item could be sent.
    #[error("timed out waiting to send on a channel")]
    Timeout(T),
    /// The channel is closed, or has no receiver left.
    #[error("sending on a closed channel")]
    Disconnected(T),
}

impl<T> SendTimeoutError<T> {
    /// Returns the item that was not sent.
    pub fn into_inner(self) -> T {
        let (Self::Timeout(item) | Self::Disconnected(item)) = self;
        item
    }

    /// Returns whether the send failed because the time ran out.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Timeout(_))
    }

    /// Returns whether the send failed because the channel is closed or has no receiver left.
    pub fn is_disconnected(&self) -> bool {
        matches!(self, Self::Disconnected(_))
    }
}

/// The output omits the item, so that `unwrap` compiles even if `T` is not `Debug`.
impl<T> fmt::Debug for SendTimeoutError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Timeout(_) => "Timeout(..)",
            Self::Disconnected(_) => "Disconnected(..)",
        })
    }
}

impl<T> From<SendError<T>> for SendTimeoutError<T> {
    fn from(SendError(item): SendError<T>) -> Self {
        Self::Disconnected(item)
    }
}
