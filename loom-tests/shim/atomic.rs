//! Loom's atomics, with one ordering weakened if the audit asks for it.

use std::panic::Location;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use super::seq_cst::{self, Writes};

/// Names the variable that holds `FILE:LINE:COLUMN N ORDERING`: the call there gets ORDERING as
/// its N-th ordering, counted from 0. A Relaxed fence is no fence.
pub const WEAKEN: &str = "LOOM_WEAKEN";

static WEAKENED: LazyLock<Option<(String, usize, Ordering)>> = LazyLock::new(|| {
    let request = std::env::var(WEAKEN).ok()?;
    let [site, position, name] = request.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{WEAKEN} is FILE:LINE:COLUMN N ORDERING");
    };
    let ordering =
        [Relaxed, Acquire, Release, AcqRel].into_iter().find(|o| format!("{o:?}") == name);
    Some((site.into(), position.parse().expect("a position"), ordering.expect("an ordering")))
});

#[track_caller]
fn effective(position: usize, written: Ordering) -> Ordering {
    let here = Location::caller();
    match &*WEAKENED {
        Some((site, at, weaker))
            if written != Relaxed && *at == position && *site == here.to_string() =>
        {
            *weaker
        }
        _ => written,
    }
}

#[track_caller]
pub fn fence(ordering: Ordering) {
    match effective(0, ordering) {
        Relaxed => {}
        SeqCst => seq_cst::fence(),
        ordering => loom::sync::atomic::fence(ordering),
    }
}

macro_rules! atomic {
    ($name:ident($value:ty) $(, $method:ident = $operation:ident)*) => {
        #[derive(Debug)]
        pub struct $name {
            inner: loom::sync::atomic::$name,
            writes: Writes<$value>,
            copy: $value,
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new(Default::default())
            }
        }

        impl $name {
            pub fn new(value: $value) -> Self {
                let inner = loom::sync::atomic::$name::new(value);
                Self { inner, writes: Writes::new(value), copy: value }
            }

            /// A copy, which is enough for the one use that is modelled: `ArrayQueue`'s drop.
            pub fn get_mut(&mut self) -> &mut $value {
                // SAFETY: `&mut self` rules out other threads, and loom checks it.
                self.copy = unsafe { self.inner.unsync_load() };
                &mut self.copy
            }

            #[track_caller]
            pub fn load(&self, ordering: Ordering) -> $value {
                let ordering = effective(0, ordering);
                let value = self.inner.load(ordering);
                if self.writes.allow(value, ordering) {
                    value
                } else {
                    // Only a read-modify-write makes loom read the latest value.
                    self.inner.fetch_or(Default::default(), if ordering == Relaxed { Relaxed } else { Acquire })
                }
            }

            #[track_caller]
            pub fn store(&self, value: $value, ordering: Ordering) {
                let ordering = effective(0, ordering);
                self.inner.store(value, ordering);
                self.writes.note(value, ordering);
            }

            #[track_caller]
            pub fn compare_exchange(
                &self, old: $value, new: $value, success: Ordering, failure: Ordering,
            ) -> Result<$value, $value> {
                let success = effective(0, success);
                let result = self.inner.compare_exchange(old, new, success, effective(1, failure));
                result.inspect(|_| self.writes.note(new, success))
            }

            #[track_caller]
            pub fn compare_exchange_weak(
                &self, old: $value, new: $value, success: Ordering, failure: Ordering,
            ) -> Result<$value, $value> {
                self.compare_exchange(old, new, success, failure)
            }

            #[track_caller]
            pub fn fetch_update(
                &self, set: Ordering, fetch: Ordering, mut step: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let (set, fetch, mut written) = (effective(0, set), effective(1, fetch), None);
                let result = self.inner.fetch_update(set, fetch, |old| {
                    written = step(old);
                    written
                });
                written.inspect(|&new| self.writes.note(new, set));
                result
            }

            $(
                #[track_caller]
                pub fn $method(&self, operand: $value, ordering: Ordering) -> $value {
                    let ordering = effective(0, ordering);
                    let old = self.inner.$method(operand, ordering);
                    self.writes.note(old.$operation(operand), ordering);
                    old
                }
            )*
        }
    };
}

atomic!(AtomicBool(bool));
atomic!(AtomicU32(u32), fetch_add = wrapping_add, fetch_sub = wrapping_sub);
atomic!(AtomicU64(u64), fetch_add = wrapping_add);
