//! An ordering for each verdict of the audit.

use loom::cell::Cell;
use loom::sync::atomic::{AtomicBool, AtomicUsize, Ordering, fence};

#[derive(Default)]
pub struct Mailbox {
    letter: Cell<u8>,
    is_full: AtomicBool,
    looks: AtomicUsize,
}

impl Mailbox {
    pub fn put(&self, letter: u8) {
        self.letter.set(letter);
        self.is_full.store(true, Ordering::Release);
    }

    pub fn take(&self) -> Option<u8> {
        self.looks.fetch_add(1, Ordering::AcqRel); // <b>needless</b>
        self.has_a_letter(&[Some(Ordering::Acquire)]).then(|| self.letter.get())
    }

    fn has_a_letter(&self, orderings: &[Option<Ordering>]) -> bool {
        self.is_full.load(orderings[0].unwrap())
    }

    pub fn clear(&self) {
        self.is_full.store(false, Ordering::SeqCst);
    }
}

/// It hangs if it sees the second word's value before the first's.
pub fn read_in_order([first, second]: &[AtomicBool; 2]) {
    let is_published = second.load(Ordering::Relaxed);
    fence(Ordering::Acquire);
    if is_published && !first.load(Ordering::Relaxed) {
        std::thread::sleep(std::time::Duration::MAX);
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;

    #[test]
    fn a_letter_arrives() {
        loom::model(|| {
            let mailbox = Rc::new(Mailbox::default());
            let theirs = mailbox.clone();
            loom::thread::spawn(move || assert_ne!(theirs.take(), Some(0)));
            mailbox.put(7);
        });
    }

    #[test]
    fn words_arrive_in_order() {
        loom::model(|| {
            let words = Rc::new([AtomicBool::new(false), AtomicBool::new(false)]);
            let theirs = words.clone();
            loom::thread::spawn(move || read_in_order(&theirs));
            words[0].store(true, Ordering::Relaxed);
            words[1].store(true, Ordering::Release);
        });
    }
}
