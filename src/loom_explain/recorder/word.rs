//! One atomic word, of any width.
//!
//! Loom doesn't say which write a load saw, and values repeat. So loom's atomic holds the serial
//! number of a write, and the values are kept in a list that loom can't see. A word owns no memory, so
//! a use after free, which is often the very fault to be shown, ends in a panic and not in a crash.

use std::cell::RefCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::atomic::Value;
use super::execution::thread_number;
use super::log;
use super::seq_cst::Origin;
use super::steps::{Action, Effective, Object, Shape};

/// No write has this number, so an exchange that expects it only reads.
const NO_SERIAL: u32 = u32::MAX;

#[derive(Debug)]
pub struct Word {
    serial: loom::sync::atomic::AtomicU32,
    /// Its index in `HISTORIES`.
    history: usize,
    pub object: Object,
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
    /// Its index in the trace.
    step: usize,
}

std::thread_local!(static HISTORIES: RefCell<Vec<History>> = RefCell::default());

pub(super) fn reset() {
    HISTORIES.with_borrow_mut(Vec::clear);
}

impl Word {
    #[track_caller]
    pub fn new(shape: Shape) -> Self {
        let origin = Origin::now(thread_number(), Relaxed);
        let object = log::create(shape);
        let writes = vec![Write { serial: 0, value: shape.initial, origin, step: object.0 }];
        let history = HISTORIES.with_borrow_mut(|histories| {
            histories.push(History { writes, last_serial: 0 });
            histories.len() - 1
        });
        Self { serial: loom::sync::atomic::AtomicU32::new(0), history, object }
    }

    #[track_caller]
    pub fn load(&self, order: Effective) -> u64 {
        log::before_access(self.object, Action::ReadCell);
        let mut seen = self.find(self.serial.load(order.ordering));
        if !self.may_read(seen, order) {
            // Another branch has this load read the latest write, so this one needs no exploring. But it
            // has to end. Only an exchange makes loom read that write, and one that fails adds none.
            loom::skip_branch();
            let read = if order.ordering == Relaxed { Relaxed } else { Acquire };
            let (Ok(found) | Err(found)) = self.serial.compare_exchange(NO_SERIAL, 0, read, read);
            seen = self.find(found);
        }
        let old = self.latest().serial != seen.serial;
        self.record(Action::Load { value: seen.value, source: seen.step, old }, order);
        seen.value
    }

    #[track_caller]
    pub fn store(&self, value: u64, order: Effective) {
        let serial = self.begin_write();
        match order.ordering {
            // Loom leaves racing stores unordered, but a swap comes after the latest write.
            SeqCst => _ = self.serial.swap(serial, Release),
            ordering => self.serial.store(serial, ordering),
        }
        self.add(serial, value, order, self.record(Action::Store { value }, order));
    }

    /// A read-modify-write that can't fail. Returns the old value.
    #[track_caller]
    pub fn update(&self, method: &'static str, order: Effective, step: &dyn Fn(u64) -> u64) -> u64 {
        let serial = self.begin_write();
        let old = self.find(self.serial.swap(serial, order.ordering));
        let value = step(old.value);
        let action = Action::Update { method, value, source: old.step };
        self.add(serial, value, order, self.record(action, order));
        old.value
    }

    #[track_caller]
    pub fn exchange(
        &self,
        old: u64,
        value: u64,
        [success, failure]: [Effective; 2],
    ) -> Result<u64, u64> {
        let serial = self.begin_write();
        let mut found = self.latest();
        // Loom may run other threads first, and they may write the expected value. Then try again.
        loop {
            let expected = if found.value == old { found.serial } else { NO_SERIAL };
            match self.serial.compare_exchange(expected, serial, success.ordering, failure.ordering)
            {
                Ok(_) => {
                    let action = Action::Update { method: "CAS", value, source: found.step };
                    self.add(serial, value, success, self.record(action, success));
                    return Ok(old);
                }
                Err(other) => found = self.find(other),
            }
            if found.value != old {
                let action = Action::FailedExchange { value: found.value, source: found.step };
                self.record(action, failure);
                return Err(found.value);
            }
        }
    }

    /// Reads the latest value, as the kernel does. Loom tries this on both sides of other accesses.
    pub fn touch(&self) -> u64 {
        self.find(self.serial.fetch_or(0, Relaxed)).value
    }

    /// Loom checks that every other access is ordered before or after this one.
    #[track_caller]
    pub fn with_mut<T: Value, R>(&mut self, change: impl FnOnce(&mut T) -> R) -> R {
        /// A change is kept even if its closure panics.
        struct WriteBack<T: Value>(T, usize);

        impl<T: Value> Drop for WriteBack<T> {
            fn drop(&mut self) {
                HISTORIES.with_borrow_mut(|all| {
                    all[self.1].writes.last_mut().unwrap().value = self.0.widen()
                });
            }
        }

        log::record(Some(self.object), Action::WriteCell, None);
        let mut value = WriteBack(T::narrow(self.latest().value), self.history);
        self.serial.with_mut(|_| change(&mut value.0))
    }

    /// Loom checks that every write is ordered before this read.
    #[track_caller]
    pub fn unsync_load(&self) -> u64 {
        log::record(Some(self.object), Action::ReadCell, None);
        // SAFETY: loom runs one thread at a time, and reports a race.
        self.find(unsafe { self.serial.unsync_load() }).value
    }

    fn may_read(&self, seen: Write, order: Effective) -> bool {
        if self.latest().serial == seen.serial {
            return true;
        }
        let reader = thread_number();
        let is_bound = self.history(|History { writes, .. }| {
            let mut missed = writes.iter().rev().take_while(|write| write.serial != seen.serial);
            missed.any(|write| write.origin.binds(reader, order.ordering))
        });
        !is_bound && log::admit_old_read()
    }

    /// Returns the write's serial number.
    #[track_caller]
    fn begin_write(&self) -> u32 {
        log::before_access(self.object, Action::WriteCell);
        self.history(|history| {
            history.last_serial += 1;
            history.last_serial
        })
    }

    #[track_caller]
    fn record(&self, action: Action, order: Effective) -> usize {
        log::record(Some(self.object), action, Some(order))
    }

    fn add(&self, serial: u32, value: u64, order: Effective, step: usize) {
        let origin = Origin::now(thread_number(), order.ordering);
        self.history(|history| history.writes.push(Write { serial, value, origin, step }));
    }

    fn find(&self, serial: u32) -> Write {
        self.history(|history| *history.writes.iter().rfind(|w| w.serial == serial).unwrap())
    }

    fn latest(&self) -> Write {
        self.history(|history| *history.writes.last().unwrap())
    }

    fn history<R>(&self, with: impl FnOnce(&mut History) -> R) -> R {
        let result = HISTORIES.with_borrow_mut(|all| all.get_mut(self.history).map(with));
        result.expect("this atomic has been freed, or was made outside this execution")
    }
}
