//! Loom's cells, with each access recorded. Loom reports any two that are not ordered.

use std::cmp::Ordering;
use std::{mem, ptr};

use loom::cell::{ConstPtr, MutPtr};

use super::log;
use super::steps::{Action, Object, Shape};

#[derive(Debug)]
pub struct UnsafeCell<T: ?Sized> {
    object: Object,
    inner: loom::cell::UnsafeCell<T>,
}

impl<T: Default> Default for UnsafeCell<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<T> for UnsafeCell<T> {
    #[track_caller]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> UnsafeCell<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self { object: log::create(Shape::default()), inner: loom::cell::UnsafeCell::new(value) }
    }

    pub fn into_inner(self) -> T {
        self.inner.into_inner()
    }
}

impl<T: ?Sized> UnsafeCell<T> {
    #[track_caller]
    pub fn with<F: FnOnce(*const T) -> R, R>(&self, read: F) -> R {
        self.note(Action::ReadCell).with(read)
    }

    #[track_caller]
    pub fn with_mut<F: FnOnce(*mut T) -> R, R>(&self, write: F) -> R {
        self.note(Action::WriteCell).with_mut(write)
    }

    #[track_caller]
    pub fn get(&self) -> ConstPtr<T> {
        self.note(Action::ReadCell).get()
    }

    #[track_caller]
    pub fn get_mut(&self) -> MutPtr<T> {
        self.note(Action::WriteCell).get_mut()
    }

    #[track_caller]
    fn note(&self, action: Action) -> &loom::cell::UnsafeCell<T> {
        log::before_access(self.object, action);
        log::record(Some(self.object), action, None);
        &self.inner
    }
}

/// Plain data for a model to guard.
#[derive(Debug)]
pub struct Cell<T>(UnsafeCell<T>);

impl<T> Cell<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    #[track_caller]
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        // SAFETY: loom runs one thread at a time, and no reference to the value escapes.
        self.0.with(|value| unsafe { *value })
    }

    #[track_caller]
    pub fn replace(&self, new: T) -> T {
        // SAFETY: as in `get`.
        self.0.with_mut(|value| mem::replace(unsafe { &mut *value }, new))
    }

    #[track_caller]
    pub fn set(&self, new: T) {
        self.replace(new);
    }

    #[track_caller]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }

    #[track_caller]
    pub fn swap(&self, other: &Self) {
        if !ptr::eq(self, other) {
            let (ours, theirs) = (self.0.get_mut(), other.0.get_mut());
            // SAFETY: as in `get`, and they are two cells.
            unsafe { mem::swap(ours.deref(), theirs.deref()) };
        }
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T: Default> Default for Cell<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<T> for Cell<T> {
    #[track_caller]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Copy> Clone for Cell<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl<T: Copy + PartialEq> PartialEq for Cell<T> {
    #[track_caller]
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Copy + Eq> Eq for Cell<T> {}

impl<T: Copy + PartialOrd> PartialOrd for Cell<T> {
    #[track_caller]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.get().partial_cmp(&other.get())
    }
}

impl<T: Copy + Ord> Ord for Cell<T> {
    #[track_caller]
    fn cmp(&self, other: &Self) -> Ordering {
        self.get().cmp(&other.get())
    }
}
