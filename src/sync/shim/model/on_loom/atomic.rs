//! The interface of loom's atomics, over a [`Word`].

use std::marker::PhantomData;
use std::sync::atomic::Ordering;
use std::{fmt, ptr};

pub use super::seq_cst::fence;
use super::word::Word;

pub type AtomicBool = Atomic<bool>;
pub type AtomicPtr<T> = Atomic<*mut T>;
pub type AtomicU8 = Atomic<u8>;
pub type AtomicU32 = Atomic<u32>;
pub type AtomicU64 = Atomic<u64>;

pub struct Atomic<T>(pub(super) Word, PhantomData<fn() -> T>);

impl<T: Value> Atomic<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self(Word::new(value.widen()), PhantomData)
    }

    #[track_caller]
    pub unsafe fn unsync_load(&self) -> T {
        T::narrow(self.0.unsync_load())
    }

    #[track_caller]
    pub fn load(&self, ordering: Ordering) -> T {
        T::narrow(self.0.load(ordering))
    }

    #[track_caller]
    pub fn store(&self, value: T, ordering: Ordering) {
        self.0.store(value.widen(), ordering);
    }

    #[track_caller]
    pub fn swap(&self, value: T, ordering: Ordering) -> T {
        self.modify(ordering, |_| value.widen())
    }

    #[track_caller]
    pub fn fetch_add(&self, operand: T, ordering: Ordering) -> T {
        self.modify(ordering, |old| old.wrapping_add(operand.widen()))
    }

    #[track_caller]
    pub fn fetch_sub(&self, operand: T, ordering: Ordering) -> T {
        self.modify(ordering, |old| old.wrapping_sub(operand.widen()))
    }

    #[track_caller]
    pub fn fetch_or(&self, operand: T, ordering: Ordering) -> T {
        self.modify(ordering, |old| old | operand.widen())
    }

    #[track_caller]
    pub fn compare_exchange(&self, old: T, new: T, set: Ordering, fail: Ordering) -> Result<T, T> {
        self.0.exchange(old.widen(), new.widen(), [set, fail]).map(T::narrow).map_err(T::narrow)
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
    pub fn fetch_update<F>(&self, set: Ordering, fetch: Ordering, mut change: F) -> Result<T, T>
    where
        F: FnMut(T) -> Option<T>,
    {
        let mut old = self.load(fetch);
        while let Some(new) = change(old) {
            match self.compare_exchange(old, new, set, fetch) {
                Ok(old) => return Ok(old),
                Err(found) => old = found,
            }
        }
        Err(old)
    }

    #[track_caller]
    fn modify(&self, ordering: Ordering, change: impl Fn(u64) -> u64) -> T {
        T::narrow(self.0.update(ordering, &|old| T::narrow(change(old)).widen()))
    }
}

impl<T> fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Atomic").finish_non_exhaustive()
    }
}

/// What an atomic can hold.
pub trait Value: Copy {
    fn widen(self) -> u64;
    fn narrow(word: u64) -> Self;
}

macro_rules! values {
    ($($value:ty: $narrow:expr),*) => {$(
        impl Value for $value {
            fn widen(self) -> u64 {
                self.into()
            }

            fn narrow(word: u64) -> Self {
                $narrow(word)
            }
        }
    )*};
}

values!(bool: |word| word != 0, u8: |word| word as u8, u32: |word| word as u32, u64: |word| word);

/// Its provenance is exposed, so that the address can be a pointer again.
impl<T> Value for *mut T {
    fn widen(self) -> u64 {
        self.expose_provenance() as u64
    }

    fn narrow(word: u64) -> Self {
        ptr::with_exposed_provenance_mut(word as usize)
    }
}
