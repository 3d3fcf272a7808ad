//! One atomic word, of any width.
//!
//! Loom doesn't say which write a load saw, and values repeat. So loom's atomic holds the serial
//! number of a write, and the values are kept in a list that loom can't see.

use std::panic::Location;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::seq_cst::Origin;
use super::thread_number;
use super::trace::{self, Action, Object, Place, Shape};
use super::weaken::Effective;

/// No write has this number, so an exchange that expects it only reads.
const NO_SERIAL: u32 = u32::MAX;

#[derive(Debug)]
pub struct Word {
    serial: loom::sync::atomic::AtomicU32,
    history: Mutex<History>,
    pub object: Object,
}

#[derive(Debug)]
struct History {
    /// In the order of execution.
    writes: Vec<Write>,
    last_serial: u32,
}

#[derive(Clone, Copy, Debug)]
struct Write {
    serial: u32,
    value: u64,
    origin: Origin,
    /// Its index in the trace.
    step: usize,
}

impl Word {
    #[track_caller]
    pub fn new(value: u64, bits: u32) -> Self {
        let origin = Origin::now(thread_number(), Relaxed);
        let object = trace::create(Location::caller(), Shape { bits, initial: value });
        let writes = vec![Write { serial: 0, value, origin, step: object.0 }];
        let history = Mutex::new(History { writes, last_serial: 0 });
        Self { serial: loom::sync::atomic::AtomicU32::new(0), history, object }
    }

    #[track_caller]
    pub fn load(&self, order: Effective) -> u64 {
        let place = self.begin();
        let mut seen = self.find(self.serial.load(order.ordering));
        if !self.may_read(seen, order) {
            // Another branch has this load read the latest write, so this one needs no exploring. But it
            // has to end, and only a read-modify-write makes loom read that write.
            loom::skip_branch();
            self.serial.fetch_or(0, if order.ordering == Relaxed { Relaxed } else { Acquire });
            seen = self.latest();
        }
        let old = self.latest().serial != seen.serial;
        self.record(place, Action::Load { value: seen.value, source: seen.step, old }, order);
        seen.value
    }

    #[track_caller]
    pub fn store(&self, value: u64, order: Effective) {
        let (place, serial) = (self.begin(), self.new_serial());
        self.serial.store(serial, order.ordering);
        self.add(serial, value, order, self.record(place, Action::Store { value }, order));
    }

    /// A read-modify-write that can't fail. Returns the old value.
    #[track_caller]
    pub fn update(&self, method: &'static str, order: Effective, step: &dyn Fn(u64) -> u64) -> u64 {
        let (place, serial) = (self.begin(), self.new_serial());
        let old = self.find(self.serial.swap(serial, order.ordering));
        let value = step(old.value);
        let action = Action::Update { method, value, source: old.step };
        self.add(serial, value, order, self.record(place, action, order));
        old.value
    }

    #[track_caller]
    pub fn exchange(
        &self,
        old: u64,
        value: u64,
        [success, failure]: [Effective; 2],
    ) -> Result<u64, u64> {
        let (place, serial) = (self.begin(), self.new_serial());
        let mut found = self.latest();
        // Loom may run other threads first, and they may write the expected value. Then try again.
        loop {
            let expected = if found.value == old { found.serial } else { NO_SERIAL };
            match self.serial.compare_exchange(expected, serial, success.ordering, failure.ordering)
            {
                Ok(_) => {
                    let action = Action::Update { method: "CAS", value, source: found.step };
                    self.add(serial, value, success, self.record(place, action, success));
                    return Ok(old);
                }
                Err(other) => found = self.find(other),
            }
            if found.value != old {
                let action = Action::FailedExchange { value: found.value, source: found.step };
                self.record(place, action, failure);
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
    pub fn with_mut<R>(&mut self, change: impl FnOnce(&mut u64) -> R) -> R {
        trace::record(Location::caller(), Some(self.object), Action::WriteCell, None);
        let writes = &mut self.history.get_mut().unwrap().writes;
        self.serial.with_mut(|_| change(&mut writes.last_mut().unwrap().value))
    }

    /// Loom checks that every write is ordered before this read.
    #[track_caller]
    pub fn read_exclusively(&mut self) -> u64 {
        // SAFETY: `&mut self` rules out other threads.
        self.find(unsafe { self.serial.unsync_load() }).value
    }

    fn may_read(&self, seen: Write, order: Effective) -> bool {
        let history = self.history.lock().unwrap();
        if history.writes.last().is_some_and(|latest| latest.serial == seen.serial) {
            return true;
        }
        let reader = thread_number();
        let mut missed = history.writes.iter().rev().take_while(|w| w.serial != seen.serial);
        !missed.any(|write| write.origin.binds(reader, order.ordering)) && trace::admit_old_read()
    }

    #[track_caller]
    fn begin(&self) -> Place {
        trace::before_access(Location::caller(), Some(self.object));
        Location::caller()
    }

    fn record(&self, place: Place, action: Action, order: Effective) -> usize {
        trace::record(place, Some(self.object), action, Some(order))
    }

    fn new_serial(&self) -> u32 {
        let mut history = self.history.lock().unwrap();
        history.last_serial += 1;
        history.last_serial
    }

    fn add(&self, serial: u32, value: u64, order: Effective, step: usize) {
        let origin = Origin::now(thread_number(), order.ordering);
        self.history.lock().unwrap().writes.push(Write { serial, value, origin, step });
    }

    fn find(&self, serial: u32) -> Write {
        *self.history.lock().unwrap().writes.iter().rfind(|write| write.serial == serial).unwrap()
    }

    fn latest(&self) -> Write {
        *self.history.lock().unwrap().writes.last().unwrap()
    }
}
