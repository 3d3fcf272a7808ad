//! The checker's atomics and its cell, which tell the watcher before each access.
//!
//! A trace numbers the words of an array by their creation, so even an unused one must be recorded.

use std::panic::Location;
use std::ptr;
use std::sync::atomic::Ordering;

use super::checker;
use super::watch::{Next, before_access, tell};

macro_rules! atomic {
    ($name:ident $(<$pointee:ident>)?: $value:ty, $first:expr, [$($update:ident)*]) => {
        #[derive(Debug)]
        pub struct $name$(<$pointee>)?(pub(super) checker::atomic::$name$(<$pointee>)?);

        impl$(<$pointee>)? Default for $name$(<$pointee>)? {
            #[track_caller]
            fn default() -> Self {
                Self::new($first)
            }
        }

        impl$(<$pointee>)? $name$(<$pointee>)? {
            #[track_caller]
            pub fn new(value: $value) -> Self {
                let atomic = checker::atomic::$name::new(value);
                #[cfg(loom_explain)]
                atomic.record_creation();
                Self(atomic)
            }

            #[track_caller]
            pub unsafe fn unsync_load(&self) -> $value {
                // SAFETY: the caller promises the same.
                unsafe { self.0.unsync_load() }
            }

            #[track_caller]
            pub fn load(&self, ordering: Ordering) -> $value {
                before_access();
                self.0.load(ordering)
            }

            #[track_caller]
            pub fn store(&self, value: $value, ordering: Ordering) {
                before_access();
                self.0.store(value, ordering);
            }

            #[track_caller]
            pub fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                mut change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let access = Next::Access(Location::caller());
                tell(access);
                self.0.fetch_update(set, fetch, |old| change(old).inspect(|_| tell(access)))
            }

            atomic!(@exchanges $value: compare_exchange compare_exchange_weak);
            atomic!(@updates $value: swap $($update)*);
        }
    };
    (@exchanges $value:ty: $($method:ident)*) => {$(
        #[track_caller]
        pub fn $method(
            &self,
            old: $value,
            new: $value,
            set: Ordering,
            fail: Ordering,
        ) -> Result<$value, $value> {
            before_access();
            self.0.$method(old, new, set, fail)
        }
    )*};
    (@updates $value:ty: $($method:ident)*) => {$(
        #[track_caller]
        pub fn $method(&self, operand: $value, ordering: Ordering) -> $value {
            before_access();
            self.0.$method(operand, ordering)
        }
    )*};
}

atomic!(AtomicBool: bool, false, []);
atomic!(AtomicPtr<T>: *mut T, ptr::null_mut(), []);
atomic!(AtomicU8: u8, 0, [fetch_add fetch_sub fetch_or]);
atomic!(AtomicU32: u32, 0, [fetch_add fetch_sub fetch_or]);
atomic!(AtomicU64: u64, 0, [fetch_add fetch_sub fetch_or]);

#[derive(Debug)]
pub struct UnsafeCell<T>(loom::cell::UnsafeCell<T>);

impl<T: Default> Default for UnsafeCell<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> UnsafeCell<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        let cell = loom::cell::UnsafeCell::new(value);
        #[cfg(loom_explain)]
        cell.record_creation();
        Self(cell)
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }

    #[track_caller]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        before_access();
        self.0.with(read)
    }

    #[track_caller]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        before_access();
        self.0.with_mut(write)
    }
}
