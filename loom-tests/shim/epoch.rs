//! A stand-in for crossbeam-epoch: the pointer is loom's, and retired values are never freed.

use std::marker::PhantomData;
use std::sync::atomic::Ordering;

use super::AtomicU64;

pub struct Guard;

pub fn pin() -> Guard {
    Guard
}

pub unsafe fn unprotected() -> &'static Guard {
    &Guard
}

impl Guard {
    pub unsafe fn defer_destroy<T>(&self, _: Shared<'_, T>) {}
}

pub struct Owned<T>(Box<T>);

impl<T> Owned<T> {
    pub fn new(value: T) -> Self {
        Self(Box::new(value))
    }
}

pub struct Shared<'a, T>(u64, PhantomData<&'a T>);

impl<T> Copy for Shared<'_, T> {}

impl<T> Clone for Shared<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T> Shared<'a, T> {
    pub unsafe fn deref(&self) -> &'a T {
        // SAFETY: the address came from a box, which only `into_owned` frees.
        unsafe { &*(self.0 as *const T) }
    }

    pub unsafe fn into_owned(self) -> Owned<T> {
        // SAFETY: the address came from a box, and the caller is its last user.
        Owned(unsafe { Box::from_raw(self.0 as *mut T) })
    }
}

pub struct Atomic<T>(AtomicU64, PhantomData<T>);

impl<T> Atomic<T> {
    pub fn new(value: T) -> Self {
        Self(AtomicU64::new(Box::into_raw(Box::new(value)) as u64), PhantomData)
    }

    #[track_caller]
    pub fn load<'a>(&self, ordering: Ordering, _: &'a Guard) -> Shared<'a, T> {
        Shared(self.0.load(ordering), PhantomData)
    }

    #[track_caller]
    pub fn compare_exchange(
        &self,
        old: Shared<'_, T>,
        new: Owned<T>,
        success: Ordering,
        failure: Ordering,
        _: &Guard,
    ) -> Result<u64, u64> {
        self.0.compare_exchange(old.0, Box::into_raw(new.0) as u64, success, failure)
    }
}
