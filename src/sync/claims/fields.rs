//! Finds a field's lock word and data.

use super::Word;
use super::ticket_lock::TicketLock;
use super::waiting_array::WaitingArray;
use crate::sync::claims::graph::Field;

/// The data is next to the lock, so that one cache miss usually fetches both.
#[derive(Debug)]
pub struct Entry<W, D> {
    pub word: W,
    pub data: D,
}

/// All the fields of one [`Claims`](super::Claims). Each method panics if there is no such field.
pub struct Fields<'a, W, D> {
    pub(super) entries: &'a [Entry<W, D>],
    pub(super) sleepers: &'a WaitingArray,
}

impl<W, D> Clone for Fields<'_, W, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W, D> Copy for Fields<'_, W, D> {}

impl<'a, W: Word, D> Fields<'a, W, D> {
    #[inline]
    pub fn data(self, field: Field) -> &'a D {
        &self.entry(field).data
    }

    /// A few bits in the field's lock word. Anybody may read them at any time, and only
    /// [`Claim::end_with_tag`](super::Claim::end_with_tag) changes them.
    #[inline]
    pub fn tag(self, field: Field) -> u8 {
        self.lock(field).state().tag()
    }

    /// How many waiters are before `ticket` at `field`. It is 0 once the ticket has been served.
    pub fn waiters_before(self, field: Field, ticket: u32) -> u32 {
        self.lock(field).state().waiters_before(ticket)
    }

    #[inline]
    pub(super) fn lock(self, field: Field) -> TicketLock<'a, W> {
        TicketLock { word: &self.entry(field).word, field, sleepers: self.sleepers }
    }

    #[inline]
    pub(super) fn entry(self, field: Field) -> &'a Entry<W, D> {
        self.entries.get(field.index()).unwrap_or_else(|| no_such_field(field, self.entries.len()))
    }
}

#[cold]
fn no_such_field(field: Field, count: usize) -> ! {
    panic!("field {field} does not exist in a graph of {count} fields")
}
