//! The interface of loom's atomics, over a [`Word`].

use std::marker::PhantomData;
pub use std::sync::atomic::Ordering;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::{fmt, ptr};

pub use loom::sync::atomic::spin_loop_hint;

use super::steps::{Action, Effective, Holds, Shape};
use super::weaken::effective;
use super::word::Word;
use super::{log, seq_cst};

#[track_caller]
pub fn fence(ordering: Ordering) {
    assert!(ordering != Relaxed, "there is no such thing as a relaxed fence");
    let order = effective(0, ordering);
    match order.ordering {
        Relaxed => {}
        SeqCst => seq_cst::fence(),
        ordering => loom::sync::atomic::fence(ordering),
    }
    log::record(None, Action::Fence, Some(order));
}

/// What an atomic can hold.
pub trait Value: Copy {
    const HOLDS: Holds;
    fn widen(self) -> u64;
    fn narrow(word: u64) -> Self;
}

pub struct Atomic<T>(Word, PhantomData<fn() -> T>);

impl<T: Value> Atomic<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        let bits = size_of::<T>() as u32 * u8::BITS;
        Self(Word::new(Shape { holds: T::HOLDS, bits, initial: value.widen() }), PhantomData)
    }

    /// For a stand-in that acts as the kernel.
    pub fn word(this: &Self) -> &Word {
        &this.0
    }

    #[track_caller]
    pub unsafe fn unsync_load(&self) -> T {
        T::narrow(self.0.unsync_load())
    }

    #[track_caller]
    pub fn into_inner(self) -> T {
        T::narrow(self.0.unsync_load())
    }

    #[track_caller]
    pub fn load(&self, ordering: Ordering) -> T {
        T::narrow(self.0.load(effective(0, ordering)))
    }

    #[track_caller]
    pub fn store(&self, value: T, ordering: Ordering) {
        self.0.store(value.widen(), effective(0, ordering));
    }

    #[track_caller]
    pub fn swap(&self, value: T, ordering: Ordering) -> T {
        self.modify("swap", ordering, |_| value)
    }

    #[track_caller]
    pub fn compare_and_swap(&self, old: T, new: T, ordering: Ordering) -> T {
        let success = effective(0, ordering);
        let without_release = match success.ordering {
            Release => Relaxed,
            AcqRel => Acquire,
            other => other,
        };
        let orders = [success, Effective { ordering: without_release, ..success }];
        let (Ok(found) | Err(found)) = self.0.exchange(old.widen(), new.widen(), orders);
        T::narrow(found)
    }

    #[track_caller]
    pub fn compare_exchange(&self, old: T, new: T, set: Ordering, fail: Ordering) -> Result<T, T> {
        let orders = [effective(0, set), effective(1, fail)];
        self.0.exchange(old.widen(), new.widen(), orders).map(T::narrow).map_err(T::narrow)
    }

    #[track_caller]
    pub fn compare_exchange_weak(
        &self,
        old: T,
        new: T,
        set: Ordering,
        fail: Ordering,
    ) -> Result<T, T> {
        self.compare_exchange(old, new, set, fail)
    }

    #[track_caller]
    pub fn fetch_update<F>(&self, set: Ordering, fetch: Ordering, mut step: F) -> Result<T, T>
    where
        F: FnMut(T) -> Option<T>,
    {
        let mut old = T::narrow(self.0.load(effective(1, fetch)));
        while let Some(new) = step(old) {
            match self.compare_exchange(old, new, set, fetch) {
                Ok(old) => return Ok(old),
                Err(found) => old = found,
            }
        }
        Err(old)
    }

    #[track_caller]
    pub fn try_update(
        &self,
        set: Ordering,
        fetch: Ordering,
        step: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T> {
        self.fetch_update(set, fetch, step)
    }

    #[track_caller]
    pub fn update(&self, set: Ordering, fetch: Ordering, mut step: impl FnMut(T) -> T) -> T {
        let (Ok(old) | Err(old)) = self.fetch_update(set, fetch, |old| Some(step(old)));
        old
    }

    #[track_caller]
    fn modify(&self, method: &'static str, ordering: Ordering, step: impl Fn(T) -> T) -> T {
        let step = |old| step(T::narrow(old)).widen();
        T::narrow(self.0.update(method, effective(0, ordering), &step))
    }
}

impl<T: Value> Default for Atomic<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::narrow(0))
    }
}

impl<T: Value> From<T> for Atomic<T> {
    #[track_caller]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Atomic").finish_non_exhaustive()
    }
}

macro_rules! atomic {
    ($name:ident($value:ty), $holds:ident, $narrow:expr $(, $method:ident = $step:expr)*) => {
        pub type $name = Atomic<$value>;

        impl Value for $value {
            const HOLDS: Holds = Holds::$holds;

            fn widen(self) -> u64 {
                self as u64
            }

            fn narrow(word: u64) -> Self {
                $narrow(word)
            }
        }

        atomic!(
            @methods $value, $($method = $step,)* fetch_or = |a, b| a | b, fetch_xor = |a, b| a ^ b,
            fetch_and = |a, b| a & b, fetch_nand = |a, b| !(a & b)
        );
    };
    (@methods $value:ty, $($method:ident = $step:expr),*) => {
        impl Atomic<$value> {$(
            #[track_caller]
            pub fn $method(&self, operand: $value, ordering: Ordering) -> $value {
                let step: fn($value, $value) -> $value = $step;
                self.modify(stringify!($method), ordering, |old| step(old, operand))
            }
        )*}
    };
}

/// Loom's `AtomicBool` has none, and a crate may have added its own.
macro_rules! with_mut {
    ($value:ty) => {
        #[track_caller]
        pub fn with_mut<R>(&mut self, change: impl FnOnce(&mut $value) -> R) -> R {
            self.0.with_mut(change)
        }
    };
}

macro_rules! integers {
    ($holds:ident: $($name:ident($value:ty)),*) => {$(
        atomic!(
            $name($value), $holds, |word| word as $value,
            fetch_add = <$value>::wrapping_add, fetch_sub = <$value>::wrapping_sub,
            fetch_max = <$value>::max, fetch_min = <$value>::min
        );

        impl $name {
            with_mut!($value);
        }
    )*};
}

atomic!(AtomicBool(bool), Bool, |word| word != 0);
integers!(Unsigned: AtomicU8(u8), AtomicU16(u16), AtomicU32(u32), AtomicU64(u64), AtomicUsize(usize));
integers!(Signed: AtomicI8(i8), AtomicI16(i16), AtomicI32(i32), AtomicI64(i64), AtomicIsize(isize));

pub type AtomicPtr<T> = Atomic<*mut T>;

impl<T> AtomicPtr<T> {
    with_mut!(*mut T);
}

/// Its provenance is exposed, so that the address can be a pointer again.
impl<T> Value for *mut T {
    const HOLDS: Holds = Holds::Pointer;

    fn widen(self) -> u64 {
        self.expose_provenance() as u64
    }

    fn narrow(word: u64) -> Self {
        ptr::with_exposed_provenance_mut(word as usize)
    }
}
