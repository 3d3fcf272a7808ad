//! Orderings that share a `Location`. Of each pair, the tests need only the second.

use loom::cell::Cell;
use loom::sync::atomic::AtomicU8;
use loom::sync::atomic::Ordering::{self, Acquire, Release, SeqCst};

#[derive(Default)]
pub struct Mailbox {
    letter: Cell<u8>,
    state: AtomicU8,
}

macro_rules! put {
    ($mailbox:expr) => {
        $mailbox.state.store(1, Release); // needless
        $mailbox.letter.set(7);
        $mailbox.state.store(2, Release); // needed
    };
}

macro_rules! put_as {
    ($mailbox:expr, $first:expr, $second:expr) => {
        $mailbox.state.store(1, $first);
        $mailbox.letter.set(7);
        $mailbox.state.store(2, $second);
    };
}

impl Mailbox {
    pub fn put_by_a_macro(&self) {
        put!(self);
    }

    pub fn put_by_the_same_macro(&self) {
        put!(self);
    }

    pub fn put_by_a_macro_with_arguments(&self) {
        put_as!(self, Release, Release);
    }

    #[track_caller]
    pub fn put_with_the_callers_place(&self) {
        self.state.store(1, Release); // needless
        self.letter.set(7);
        self.state.store(2, Release); // needed
    }

    pub fn put_by_a_wrapper(&self) {
        self.set(1, Release); // needless
        self.letter.set(7);
        self.set(2, Release); // needed
    }

    fn set(&self, state: u8, ordering: Ordering) {
        self.state.store(state, ordering);
    }

    /// A load and a store with one place and one ordering.
    #[track_caller]
    pub fn put_in_one_order(&self) {
        self.letter.set(self.state.load(SeqCst) + 7);
        self.state.store(2, SeqCst);
    }

    pub fn put_with_a_constant(&self) {
        self.put_after_a_constant(Release); // needed
    }

    fn put_after_a_constant(&self, last: Ordering) {
        const FIRST: Ordering = Release;
        self.state.store(1, FIRST); // needless
        self.letter.set(7);
        self.state.store(2, last);
    }

    pub fn put_with_two_arguments(&self) {
        self.put_as(
            Release, // needless
            Release, // needed
        );
    }

    fn put_as(&self, first: Ordering, last: Ordering) {
        self.set(1, first);
        self.letter.set(7);
        Self::set(self, 2, last);
    }

    pub fn take(&self) -> Option<u8> {
        (self.state.load(Acquire) == 2).then(|| self.letter.get())
    }
}

#[cfg(test)]
mod tests {
    use super::Mailbox;

    fn check(put: fn(&Mailbox)) {
        loom::model(move || {
            let mailbox = std::rc::Rc::new(Mailbox::default());
            let theirs = mailbox.clone();
            loom::thread::spawn(move || assert_ne!(theirs.take(), Some(0)));
            put(&mailbox);
        });
    }

    #[test]
    fn in_a_macro() {
        check(Mailbox::put_by_a_macro);
        check(Mailbox::put_by_the_same_macro);
        check(Mailbox::put_by_a_macro_with_arguments);
    }

    #[test]
    fn in_a_function() {
        check(|mailbox| mailbox.put_with_the_callers_place());
        check(|mailbox| mailbox.put_in_one_order());
        check(Mailbox::put_by_a_wrapper);
        check(Mailbox::put_with_a_constant);
        check(Mailbox::put_with_two_arguments);
    }
}
