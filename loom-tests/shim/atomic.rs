//! The interface of std's atomics, over a [`Word`].

use std::marker::PhantomData;
use std::panic::Location;
use std::ptr;
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};

use super::seq_cst;
use super::trace::{self, Action};
use super::weaken::Effective;
use super::word::Word;

#[track_caller]
fn effective(position: usize, written: Ordering) -> Effective {
    Effective::of(Location::caller(), position, written)
}

#[track_caller]
pub fn fence(ordering: Ordering) {
    let order = effective(0, ordering);
    match order.ordering {
        Relaxed => {}
        SeqCst => seq_cst::fence(),
        ordering => loom::sync::atomic::fence(ordering),
    }
    trace::record(Location::caller(), None, Action::Fence, Some(order));
}

macro_rules! atomic {
    ($name:ident($value:ty), $bits:expr, $narrow:expr $(, $method:ident = $operation:expr)*) => {
        #[derive(Debug)]
        pub struct $name {
            pub(super) word: Word,
            copy: $value,
        }

        impl Default for $name {
            #[track_caller]
            fn default() -> Self {
                Self::new(Default::default())
            }
        }

        impl $name {
            const NARROW: fn(u64) -> $value = $narrow;

            #[track_caller]
            pub fn new(value: $value) -> Self {
                Self { word: Word::new(value as u64, $bits), copy: value }
            }

            /// A copy, which is enough for the one use that is modelled: reading it in a drop.
            #[track_caller]
            pub fn get_mut(&mut self) -> &mut $value {
                self.copy = Self::NARROW(self.word.read_exclusively());
                &mut self.copy
            }

            #[track_caller]
            pub fn with_mut<R>(&mut self, change: impl FnOnce(&mut $value) -> R) -> R {
                self.word.with_mut(|word| {
                    let mut value = Self::NARROW(*word);
                    let result = change(&mut value);
                    *word = value as u64;
                    result
                })
            }

            #[track_caller]
            pub fn load(&self, ordering: Ordering) -> $value {
                Self::NARROW(self.word.load(effective(0, ordering)))
            }

            #[track_caller]
            pub fn store(&self, value: $value, ordering: Ordering) {
                self.word.store(value as u64, effective(0, ordering));
            }

            #[track_caller]
            pub fn swap(&self, value: $value, ordering: Ordering) -> $value {
                Self::NARROW(self.word.update("swap", effective(0, ordering), &|_| value as u64))
            }

            #[track_caller]
            pub fn compare_exchange(
                &self, old: $value, new: $value, success: Ordering, failure: Ordering,
            ) -> Result<$value, $value> {
                let orders = [effective(0, success), effective(1, failure)];
                let result = self.word.exchange(old as u64, new as u64, orders);
                result.map(Self::NARROW).map_err(Self::NARROW)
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
                let mut old = Self::NARROW(self.word.load(effective(1, fetch)));
                while let Some(new) = step(old) {
                    match self.compare_exchange(old, new, set, fetch) {
                        Ok(old) => return Ok(old),
                        Err(found) => old = found,
                    }
                }
                Err(old)
            }

            $(
                #[track_caller]
                pub fn $method(&self, operand: $value, ordering: Ordering) -> $value {
                    let operation: fn($value, $value) -> $value = $operation;
                    let step = |old| operation(Self::NARROW(old), operand) as u64;
                    Self::NARROW(self.word.update(stringify!($method), effective(0, ordering), &step))
                }
            )*
        }
    };
}

macro_rules! integers {
    ($($name:ident($value:ty)),*) => {$(
        atomic!(
            $name($value),
            <$value>::BITS,
            |word| word as $value,
            fetch_add = <$value>::wrapping_add,
            fetch_sub = <$value>::wrapping_sub,
            fetch_max = <$value>::max,
            fetch_or = |a, b| a | b,
            fetch_and = |a, b| a & b,
            fetch_xor = |a, b| a ^ b
        );
    )*};
}

atomic!(AtomicBool(bool), 1, |word| word != 0, fetch_or = |a, b| a | b, fetch_and = |a, b| a & b);
integers!(AtomicU8(u8), AtomicU32(u32), AtomicU64(u64), AtomicUsize(usize));

/// An address in a word. Its provenance is exposed, so that it can be a pointer again.
#[derive(Debug)]
pub struct AtomicPtr<T>(AtomicUsize, PhantomData<std::sync::atomic::AtomicPtr<T>>);

impl<T> Default for AtomicPtr<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(ptr::null_mut())
    }
}

impl<T> AtomicPtr<T> {
    #[track_caller]
    pub fn new(pointer: *mut T) -> Self {
        Self(AtomicUsize::new(pointer.expose_provenance()), PhantomData)
    }

    #[track_caller]
    pub fn load(&self, ordering: Ordering) -> *mut T {
        ptr::with_exposed_provenance_mut(self.0.load(ordering))
    }

    #[track_caller]
    pub fn store(&self, pointer: *mut T, ordering: Ordering) {
        self.0.store(pointer.expose_provenance(), ordering);
    }

    #[track_caller]
    pub fn swap(&self, pointer: *mut T, ordering: Ordering) -> *mut T {
        ptr::with_exposed_provenance_mut(self.0.swap(pointer.expose_provenance(), ordering))
    }

    #[track_caller]
    pub fn compare_exchange(
        &self,
        old: *mut T,
        new: *mut T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<*mut T, *mut T> {
        let result = self.0.compare_exchange(old.addr(), new.expose_provenance(), success, failure);
        result.map(ptr::with_exposed_provenance_mut).map_err(ptr::with_exposed_provenance_mut)
    }
}
