//! std's `Arc`, with a step before each change of its counts.
//!
//! The orderings are those that std documents or needs: a clone and `strong_count` order nothing, a drop
//! releases, and whoever finds that no other owner is left acquires. No trace shows these steps.

#![allow(unsafe_code)]

use std::borrow::Borrow;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::panic::Location;
use std::pin::Pin;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::{fmt, ptr, sync};

use crate::runtime::blocking::{Call, Effect};
use crate::runtime::failure::{self, Failure};
use crate::runtime::leaks::Kind;
use crate::runtime::object::Id;
use crate::runtime::{attempt, with};
use crate::steps::Action;

/// The state has the strong count in its low half, and the weak count in its high half.
const STRONG: u64 = 1;
const WEAK: u64 = 1 << 32;

/// The model's copy of the counts. No other thread runs between a step on these and the same change of
/// std's, so the two agree.
#[derive(Clone, Copy)]
struct Counts {
    id: Id,
    /// Whether they were reached through a raw pointer, which may own no count.
    is_raw: bool,
}

impl Counts {
    #[track_caller]
    fn new(address: usize) -> Self {
        let site = Location::caller();
        with(|execution| {
            let id = execution.new_object(STRONG);
            let allocation = execution.allocations.add(Kind::Arc, site, address, Some(id));
            execution.objects[id.index as usize].allocation = allocation;
            Self { id, is_raw: false }
        })
    }

    #[track_caller]
    fn at(address: usize) -> Self {
        let (id, state) = attempt(|execution| {
            let id = execution.allocations.arc_at(address).ok_or(Failure::FromOutside)?;
            Ok((id, execution.objects[id.index as usize].state))
        });
        let counts = Self { id, is_raw: true };
        counts.check_alive(state);
        counts
    }

    #[track_caller]
    fn call(self) -> Call {
        Call { id: self.id, site: Location::caller() }
    }

    #[track_caller]
    fn add(self, one: u64) {
        // An owner's clone can't come too late. Any other must be tried on both sides of each drop.
        let state = self.call().step(&|state| match self.is_raw {
            true => Effect::write(state + one, Relaxed),
            false => Effect::increment(state + one),
        });
        if one == STRONG {
            self.check_alive(state);
        }
    }

    /// A raw pointer can outlive the last owner.
    #[track_caller]
    fn check_alive(self, state: u64) {
        if state.is_multiple_of(WEAK) {
            let (site, which) = (Location::caller(), (None, Some(self.id.index as usize)));
            failure::stop(with(|execution| {
                execution.use_after_free(site, which, Action::ReadCell)
            }));
        }
    }

    /// For a call whose result depends on the counts.
    #[track_caller]
    fn ask(self) -> Call {
        with(|execution| execution.has_checked = true);
        self.call()
    }

    #[track_caller]
    fn look(self) {
        self.ask().step(&|_| Effect::read(Relaxed));
    }

    /// Gives up a strong count, or with `only_the_last` keeps any other. Returns whether it was the last.
    #[track_caller]
    fn release(self, call: Call, only_the_last: bool) -> bool {
        let state = call.step(&|state| match state % WEAK {
            STRONG => Effect::write(state - STRONG, AcqRel),
            0 => Effect::read(Relaxed),
            _ if only_the_last => Effect::read(Relaxed),
            _ => Effect::write(state - STRONG, Release),
        });
        self.check_alive(state);
        let is_last = state % WEAK == STRONG;
        if is_last {
            with(|execution| {
                let object = &execution.objects[self.id.index as usize];
                execution.allocations.free(object.allocation);
                execution.search.free(&object.history);
                execution.note_free(call.site, Some(self.id.index as usize), 0..0);
            });
        }
        is_last
    }
}

pub struct Arc<T: ?Sized> {
    counts: Counts,
    inner: sync::Arc<T>,
}

impl<T> Arc<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self::from_std(sync::Arc::new(value))
    }

    #[track_caller]
    pub fn pin(value: T) -> Pin<Self> {
        // SAFETY: the value is on the heap, and a pinned `Arc` gives no way to move it out.
        unsafe { Pin::new_unchecked(Self::new(value)) }
    }

    #[track_caller]
    pub fn try_unwrap(this: Self) -> Result<T, Self> {
        if !this.counts.release(this.counts.ask(), true) {
            return Err(this);
        }
        Ok(sync::Arc::into_inner(this.into_std()).expect("it was the last owner"))
    }

    #[track_caller]
    pub fn into_inner(this: Self) -> Option<T> {
        this.counts.release(this.counts.ask(), false);
        sync::Arc::into_inner(this.into_std())
    }
}

impl<T: ?Sized> Arc<T> {
    /// This is how to make an `Arc<dyn Trait>`.
    ///
    /// # Panics
    ///
    /// If `inner` is shared.
    #[track_caller]
    pub fn from_std(mut inner: sync::Arc<T>) -> Self {
        assert!(
            sync::Arc::get_mut(&mut inner).is_some(),
            "Arc provided to `from_std` is not unique"
        );
        Self { counts: Counts::new(sync::Arc::as_ptr(&inner).addr()), inner }
    }

    #[track_caller]
    pub fn strong_count(this: &Self) -> usize {
        this.counts.look();
        sync::Arc::strong_count(&this.inner)
    }

    #[track_caller]
    pub fn weak_count(this: &Self) -> usize {
        this.counts.look();
        sync::Arc::weak_count(&this.inner)
    }

    #[track_caller]
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        let look = |state| Effect::read(if state == STRONG { Acquire } else { Relaxed });
        this.counts.ask().step(&look);
        sync::Arc::get_mut(&mut this.inner)
    }

    #[track_caller]
    pub fn downgrade(this: &Self) -> Weak<T> {
        this.counts.add(WEAK);
        Weak { counts: Some(this.counts), inner: sync::Arc::downgrade(&this.inner) }
    }

    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        sync::Arc::ptr_eq(&this.inner, &other.inner)
    }

    pub fn as_ptr(this: &Self) -> *const T {
        sync::Arc::as_ptr(&this.inner)
    }

    pub fn into_raw(this: Self) -> *const T {
        sync::Arc::into_raw(this.into_std())
    }

    /// # Safety
    ///
    /// As for std's.
    #[track_caller]
    pub unsafe fn from_raw(raw: *const T) -> Self {
        // SAFETY: the caller promises the same.
        Self { counts: Counts::at(raw.addr()), inner: unsafe { sync::Arc::from_raw(raw) } }
    }

    /// # Safety
    ///
    /// As for std's.
    #[track_caller]
    pub unsafe fn increment_strong_count(raw: *const T) {
        Counts::at(raw.addr()).add(STRONG);
        // SAFETY: the caller promises the same.
        unsafe { sync::Arc::increment_strong_count(raw) };
    }

    /// # Safety
    ///
    /// As for std's.
    #[track_caller]
    pub unsafe fn decrement_strong_count(raw: *const T) {
        // SAFETY: the caller promises the same.
        drop(unsafe { Self::from_raw(raw) });
    }

    /// Leaves the model's counts as they are.
    fn into_std(self) -> sync::Arc<T> {
        // SAFETY: `self` is not dropped, so the field is moved out only once.
        unsafe { ptr::read(&ManuallyDrop::new(self).inner) }
    }
}

impl<T: ?Sized> Clone for Arc<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        self.counts.add(STRONG);
        Self {
            counts: Counts { is_raw: false, ..self.counts },
            inner: sync::Arc::clone(&self.inner),
        }
    }
}

impl<T: ?Sized> Drop for Arc<T> {
    fn drop(&mut self) {
        if self.counts.call().is_current() {
            self.counts.release(self.counts.call(), false);
        }
    }
}

impl<T: ?Sized> Deref for Arc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T: ?Sized> AsRef<T> for Arc<T> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: ?Sized> Borrow<T> for Arc<T> {
    fn borrow(&self) -> &T {
        self
    }
}

impl<T: Default> Default for Arc<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<T> for Arc<T> {
    #[track_caller]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Arc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

pub struct Weak<T: ?Sized> {
    /// `None` if it never had a value.
    counts: Option<Counts>,
    inner: sync::Weak<T>,
}

super::opaque_debug!(Weak<T: ?Sized>);

impl<T> Weak<T> {
    pub const fn new() -> Self {
        Self { counts: None, inner: sync::Weak::new() }
    }
}

impl<T> Default for Weak<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ?Sized> Weak<T> {
    #[track_caller]
    pub fn upgrade(&self) -> Option<Arc<T>> {
        let counts = self.counts?;
        counts.ask().step(&|state| match state % WEAK {
            0 => Effect::read(Relaxed),
            _ => Effect::write(state + STRONG, Acquire),
        });
        Some(Arc { counts, inner: self.inner.upgrade()? })
    }

    #[track_caller]
    pub fn strong_count(&self) -> usize {
        self.counts.inspect(|counts| counts.look());
        self.inner.strong_count()
    }

    pub fn ptr_eq(&self, other: &Self) -> bool {
        self.inner.ptr_eq(&other.inner)
    }

    pub fn as_ptr(&self) -> *const T {
        self.inner.as_ptr()
    }
}

impl<T: ?Sized> Clone for Weak<T> {
    fn clone(&self) -> Self {
        self.counts.inspect(|counts| counts.add(WEAK));
        Self { counts: self.counts, inner: self.inner.clone() }
    }
}

impl<T: ?Sized> Drop for Weak<T> {
    fn drop(&mut self) {
        if let Some(call) = self.counts.map(Counts::call).filter(|call| call.is_current()) {
            call.step(&|state| Effect::write(state - WEAK, Release));
        }
    }
}
