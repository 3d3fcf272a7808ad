//! Plain memory. An execution fails if two accesses to a cell race.

#![allow(unsafe_code)]
#![allow(missing_docs, reason = "the methods are as in std and in loom")]

use std::cmp::Ordering;
use std::panic::Location;
use std::{fmt, mem, ptr};

use crate::runtime::cells::OpenAccess;
use crate::runtime::data::Data;
use crate::steps::Action;

/// As std's, but each access says whether it writes, and for how long it lasts.
pub struct UnsafeCell<T: ?Sized>(Data<T>);

/// A read that lasts until this is dropped.
#[derive(Debug)]
pub struct ConstPtr<T: ?Sized> {
    pointer: *const T,
    _access: OpenAccess,
}

/// A write that lasts until this is dropped.
#[derive(Debug)]
pub struct MutPtr<T: ?Sized> {
    pointer: *mut T,
    _access: OpenAccess,
}

impl<T> UnsafeCell<T> {
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self(Data::new(value))
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T: ?Sized> UnsafeCell<T> {
    #[track_caller]
    pub fn with<F: FnOnce(*const T) -> R, R>(&self, read: F) -> R {
        let _access = self.open(Action::ReadCell);
        read(self.0.get())
    }

    #[track_caller]
    pub fn with_mut<F: FnOnce(*mut T) -> R, R>(&self, write: F) -> R {
        let _access = self.open(Action::WriteCell);
        write(self.0.get())
    }

    #[track_caller]
    pub fn get(&self) -> ConstPtr<T> {
        ConstPtr { _access: self.open(Action::ReadCell), pointer: self.0.get() }
    }

    #[track_caller]
    pub fn get_mut(&self) -> MutPtr<T> {
        MutPtr { _access: self.open(Action::WriteCell), pointer: self.0.get() }
    }

    /// Puts its creation into the trace now. Otherwise that happens at its first use, if it has one.
    #[doc(hidden)]
    #[track_caller]
    pub fn record_creation(&self) {
        self.0.id(Location::caller(), Action::WriteCell);
    }

    #[track_caller]
    fn open(&self, action: Action) -> OpenAccess {
        let site = Location::caller();
        OpenAccess::new(self.0.id(site, action), site, action)
    }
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

impl<T: ?Sized> fmt::Debug for UnsafeCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnsafeCell").finish_non_exhaustive()
    }
}

impl<T: ?Sized> ConstPtr<T> {
    /// # Safety
    ///
    /// The cell must still be where it was.
    pub unsafe fn deref(&self) -> &T {
        // SAFETY: the caller promises that, and a write before this guard's drop fails the model.
        unsafe { &*self.pointer }
    }

    pub fn with<F: FnOnce(*const T) -> R, R>(&self, read: F) -> R {
        read(self.pointer)
    }
}

impl<T: ?Sized> MutPtr<T> {
    /// # Safety
    ///
    /// The cell must still be where it was, and no other reference from this guard may be in use.
    #[allow(clippy::mut_from_ref, reason = "it is loom's signature")]
    pub unsafe fn deref(&self) -> &mut T {
        // SAFETY: the caller promises that, and any access before this guard's drop fails the model.
        unsafe { &mut *self.pointer }
    }

    pub fn with<F: FnOnce(*mut T) -> R, R>(&self, write: F) -> R {
        write(self.pointer)
    }
}

/// As std's, with each access checked.
#[derive(Debug)]
pub struct Cell<T>(UnsafeCell<T>);

impl<T> Cell<T> {
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    #[track_caller]
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        // SAFETY: the engine runs one thread at a time, and no reference to the value escapes.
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
