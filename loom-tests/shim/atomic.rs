//! Loom's atomics, with one ordering weakened if the audit asks for it.

use std::cell::RefCell;
use std::panic::Location;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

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

std::thread_local! {
    static FENCES: RefCell<Option<loom::sync::atomic::AtomicU32>> = const { RefCell::new(None) };
}

/// Call this as an execution starts. Loom never switches threads at a fence, so it would not try
/// two fences in both orders. It does once each of them touches one counter.
pub fn interleave_fences() {
    FENCES.set(Some(Default::default()));
}

#[track_caller]
pub fn fence(ordering: Ordering) {
    match effective(0, ordering) {
        Relaxed => {}
        ordering => {
            FENCES.with_borrow(|fences| fences.as_ref().map(|count| count.fetch_add(1, Relaxed)));
            loom::sync::atomic::fence(ordering);
        }
    }
}

macro_rules! atomic {
    ($name:ident($value:ty) $(, $arithmetic:ident)*) => {
        #[derive(Debug, Default)]
        pub struct $name {
            inner: loom::sync::atomic::$name,
            copy: $value,
        }

        impl $name {
            pub fn new(value: $value) -> Self {
                Self { inner: loom::sync::atomic::$name::new(value), copy: value }
            }

            /// A copy, which is enough for the one use that is modelled: `ArrayQueue`'s drop.
            pub fn get_mut(&mut self) -> &mut $value {
                // SAFETY: `&mut self` rules out other threads, and loom checks it.
                self.copy = unsafe { self.inner.unsync_load() };
                &mut self.copy
            }

            #[track_caller]
            pub fn load(&self, ordering: Ordering) -> $value {
                self.inner.load(effective(0, ordering))
            }

            #[track_caller]
            pub fn store(&self, value: $value, ordering: Ordering) {
                self.inner.store(value, effective(0, ordering))
            }

            #[track_caller]
            pub fn compare_exchange(
                &self, old: $value, new: $value, success: Ordering, failure: Ordering,
            ) -> Result<$value, $value> {
                self.inner.compare_exchange(old, new, effective(0, success), effective(1, failure))
            }

            #[track_caller]
            pub fn compare_exchange_weak(
                &self, old: $value, new: $value, success: Ordering, failure: Ordering,
            ) -> Result<$value, $value> {
                self.compare_exchange(old, new, success, failure)
            }

            #[track_caller]
            pub fn fetch_update(
                &self, set: Ordering, fetch: Ordering, step: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                self.inner.fetch_update(effective(0, set), effective(1, fetch), step)
            }

            $(
                #[track_caller]
                pub fn $arithmetic(&self, value: $value, ordering: Ordering) -> $value {
                    self.inner.$arithmetic(value, effective(0, ordering))
                }
            )*
        }
    };
}

atomic!(AtomicBool(bool));
atomic!(AtomicU32(u32), fetch_add, fetch_sub);
atomic!(AtomicU64(u64), fetch_add);
