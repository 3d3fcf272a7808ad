//! One atomic word, of any width.
//!
//! Loom doesn't say which write a load saw, and values repeat. So loom's atomic holds the serial
//! number of a write, and the values are kept in a list that loom can't see. A word owns no memory, so
//! a use after free ends in a panic and not in a crash.

use std::cell::RefCell;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use super::seq_cst::Origin;
use crate::sync::shim::model::execution::{reset_by, thread_number};

/// No write has this number, so an exchange that expects it only reads.
const NO_SERIAL: u32 = u32::MAX;

pub struct Word {
    serial: loom::sync::atomic::AtomicU32,
    /// Its index in `HISTORIES`.
    history: usize,
}

struct History {
    /// In the order of execution.
    writes: Vec<Write>,
    last_serial: u32,
}

#[derive(Clone, Copy)]
struct Write {
    serial: u32,
    value: u64,
    origin: Origin,
}

std::thread_local! {
    static HISTORIES: RefCell<Vec<History>> = reset_by(|| HISTORIES.with_borrow_mut(Vec::clear));
}

impl Word {
    #[track_caller]
    pub fn new(value: u64) -> Self {
        let writes = vec![Write { serial: 0, value, origin: Origin::now(Relaxed) }];
        let history = HISTORIES.with_borrow_mut(|histories| {
            histories.push(History { writes, last_serial: 0 });
            histories.len() - 1
        });
        Self { serial: loom::sync::atomic::AtomicU32::new(0), history }
    }

    #[track_caller]
    pub fn load(&self, ordering: Ordering) -> u64 {
        let seen = self.find(self.serial.load(ordering));
        if self.may_read(seen, ordering) {
            return seen.value;
        }
        // Another branch has this load read the latest write, so this one needs no exploring. But it
        // has to end. Only an exchange makes loom read that write, and one that fails adds none.
        loom::skip_branch();
        let read = if ordering == Relaxed { Relaxed } else { Acquire };
        let (Ok(found) | Err(found)) = self.serial.compare_exchange(NO_SERIAL, 0, read, read);
        self.find(found).value
    }

    #[track_caller]
    pub fn store(&self, value: u64, ordering: Ordering) {
        let serial = self.next_serial();
        match ordering {
            // Loom leaves racing stores unordered, but a swap comes after the latest write.
            SeqCst => _ = self.serial.swap(serial, Release),
            ordering => self.serial.store(serial, ordering),
        }
        self.add(serial, value, ordering);
    }

    /// A read-modify-write that can't fail. Returns the old value.
    #[track_caller]
    pub fn update(&self, ordering: Ordering, change: &dyn Fn(u64) -> u64) -> u64 {
        let serial = self.next_serial();
        let old = self.find(self.serial.swap(serial, ordering)).value;
        self.add(serial, change(old), ordering);
        old
    }

    #[track_caller]
    pub fn exchange(&self, old: u64, value: u64, [set, fail]: [Ordering; 2]) -> Result<u64, u64> {
        let serial = self.next_serial();
        let mut found = self.history(|history| *history.writes.last().unwrap());
        // Loom may run other threads first, and they may write the expected value. Then try again.
        loop {
            let expected = if found.value == old { found.serial } else { NO_SERIAL };
            let Err(other) = self.serial.compare_exchange(expected, serial, set, fail) else {
                self.add(serial, value, set);
                return Ok(old);
            };
            found = self.find(other);
            if found.value != old {
                return Err(found.value);
            }
        }
    }

    /// Reads the latest value, as the kernel does. Loom tries this on both sides of other accesses.
    pub fn touch(&self) -> u64 {
        self.find(self.serial.fetch_or(0, Relaxed)).value
    }

    /// Loom checks that every write is ordered before this read.
    #[track_caller]
    pub fn unsync_load(&self) -> u64 {
        // SAFETY: loom runs one thread at a time, and reports a race.
        self.find(unsafe { self.serial.unsync_load() }).value
    }

    fn may_read(&self, seen: Write, ordering: Ordering) -> bool {
        self.history(|History { writes, .. }| {
            let mut missed = writes.iter().rev().take_while(|write| write.serial != seen.serial);
            // A load of the latest write doesn't ask for its thread, so it works in any thread-local's drop.
            !missed.any(|write| write.origin.binds(thread_number(), ordering))
        })
    }

    fn next_serial(&self) -> u32 {
        self.history(|history| {
            history.last_serial += 1;
            history.last_serial
        })
    }

    fn add(&self, serial: u32, value: u64, ordering: Ordering) {
        let origin = Origin::now(ordering);
        self.history(|history| history.writes.push(Write { serial, value, origin }));
    }

    fn find(&self, serial: u32) -> Write {
        self.history(|history| *history.writes.iter().rfind(|w| w.serial == serial).unwrap())
    }

    fn history<R>(&self, with: impl FnOnce(&mut History) -> R) -> R {
        let result = HISTORIES.with_borrow_mut(|all| all.get_mut(self.history).map(with));
        result.expect("this atomic has been freed, or was made outside this execution")
    }
}
