//! In place of `std::sync::atomic`.
//!
//! The audit tells orderings apart by their return addresses. So each function that takes one is inlined,
//! and ends with `black_box`. The compiler then makes no tail call of it, and doesn't merge two calls.

#![allow(missing_docs, reason = "the methods are as in std and in loom")]

use std::cell::Cell;
use std::hint::black_box;
use std::panic::{Location, RefUnwindSafe, UnwindSafe};
pub use std::sync::atomic::Ordering;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::{fmt, ptr};

use crate::runtime::atomics::{self, Call, Operation};
use crate::runtime::handle::Handle;
use crate::runtime::{Site, attempt, blocking};
use crate::steps::{Access, Action, Effective, Holds, Shape};
pub use crate::thread::yield_now as spin_loop_hint;

#[inline(always)]
#[track_caller]
pub fn fence(ordering: Ordering) {
    assert!(ordering != Relaxed, "there is no such thing as a relaxed fence");
    atomics::fence(Location::caller(), ordering);
    black_box(ordering);
}

/// What an atomic can hold.
#[doc(hidden)]
pub trait Value: Copy {
    const HOLDS: Holds;
    fn widen(self) -> u64;
    fn narrow(word: u64) -> Self;
}

/// Its values are in the execution. One that outlives an execution starts the next at its first value.
#[doc(hidden)]
#[repr(C)]
pub struct Atomic<T> {
    handle: Handle,
    /// The first value, or the one that `get_mut` has lent out. Only `&mut self` changes it.
    value: T,
    /// Not a `bool`, because freed memory may hold anything.
    lent: Cell<u8>,
}

// SAFETY: `T` is a number or a raw pointer. `lent` is used only within a model, on one real thread.
#[allow(unsafe_code)]
unsafe impl<T> Sync for Atomic<T> {}
// SAFETY: `T` is a number or a raw pointer, which is never followed here.
#[allow(unsafe_code)]
unsafe impl<T> Send for Atomic<T> {}
impl<T> RefUnwindSafe for Atomic<T> {}
impl<T> UnwindSafe for Atomic<T> {}

/// Those of a CAS.
fn orders(set: Ordering, fail: Ordering) -> [Effective; 2] {
    [Effective::new(Access::Update, 0, set), Effective::new(Access::Load, 1, fail)]
}

impl<T> Atomic<T> {
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self { handle: Handle::new(), value, lent: Cell::new(0) }
    }
}

impl<T: Value> Atomic<T> {
    /// A read that is not atomic.
    ///
    /// # Safety
    ///
    /// No write may race with it. The execution fails if one does.
    #[allow(unsafe_code)]
    #[track_caller]
    pub unsafe fn unsync_load(&self) -> T {
        self.access_plainly(Action::ReadCell)
    }

    #[track_caller]
    pub fn into_inner(self) -> T {
        self.access_plainly(Action::ReadCell)
    }

    #[track_caller]
    pub fn get_mut(&mut self) -> &mut T {
        self.value = self.access_plainly(Action::WriteCell);
        self.lent.set(1);
        &mut self.value
    }

    #[inline(always)]
    #[track_caller]
    pub fn load(&self, ordering: Ordering) -> T {
        assert!(!matches!(ordering, Release | AcqRel), "there is no such thing as a release load");
        self.perform(Operation::Load, Effective::new(Access::Load, 0, ordering))
    }

    #[inline(always)]
    #[track_caller]
    pub fn store(&self, value: T, ordering: Ordering) {
        assert!(
            !matches!(ordering, Acquire | AcqRel),
            "there is no such thing as an acquire store"
        );
        self.perform(Operation::Store(value.widen()), Effective::new(Access::Store, 0, ordering));
    }

    #[inline(always)]
    #[track_caller]
    pub fn swap(&self, value: T, ordering: Ordering) -> T {
        self.modify("swap", ordering, |_| value)
    }

    #[inline(always)]
    #[track_caller]
    pub fn compare_and_swap(&self, old: T, new: T, ordering: Ordering) -> T {
        // If it fails, it writes nothing that could release.
        let orders = [Effective::new(Access::Update, 0, ordering); 2];
        let (Ok(found) | Err(found)) = self.exchange(old, new, orders, false);
        found
    }

    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(&self, old: T, new: T, set: Ordering, fail: Ordering) -> Result<T, T> {
        self.exchange(old, new, orders(set, fail), false)
    }

    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange_weak(
        &self,
        old: T,
        new: T,
        set: Ordering,
        fail: Ordering,
    ) -> Result<T, T> {
        self.exchange(old, new, orders(set, fail), true)
    }

    /// Its CAS is a strong one, as in loom. A spurious failure would only call `step` again.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_update<F>(&self, set: Ordering, fetch: Ordering, mut step: F) -> Result<T, T>
    where
        F: FnMut(T) -> Option<T>,
    {
        let mut old = self.perform(Operation::Load, orders(set, fetch)[1]);
        while let Some(new) = step(old) {
            match self.compare_exchange(old, new, set, fetch) {
                Ok(old) => return Ok(old),
                Err(found) => old = found,
            }
        }
        Err(old)
    }

    #[inline(always)]
    #[track_caller]
    pub fn try_update(
        &self,
        set: Ordering,
        fetch: Ordering,
        step: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T> {
        self.fetch_update(set, fetch, step)
    }

    #[inline(always)]
    #[track_caller]
    pub fn update(&self, set: Ordering, fetch: Ordering, mut step: impl FnMut(T) -> T) -> T {
        let (Ok(old) | Err(old)) = self.fetch_update(set, fetch, |old| Some(step(old)));
        old
    }

    #[inline(always)]
    #[track_caller]
    fn modify(&self, method: &'static str, ordering: Ordering, step: impl Fn(T) -> T) -> T {
        let step = |old| step(T::narrow(old)).widen();
        self.perform(Operation::Update(method, &step), Effective::new(Access::Update, 0, ordering))
    }

    #[inline(always)]
    #[track_caller]
    fn exchange(&self, old: T, new: T, orders: [Effective; 2], is_weak: bool) -> Result<T, T> {
        let operation = Operation::Exchange { expected: old.widen(), new: new.widen(), is_weak };
        let call =
            Call { site: Location::caller(), operation, writing: orders[0], reading: orders[1] };
        black_box(self.untyped().perform(&call)).map(T::narrow).map_err(T::narrow)
    }

    /// Returns the value that it found.
    #[inline(always)]
    #[track_caller]
    fn perform(&self, operation: Operation<'_>, order: Effective) -> T {
        let call = Call { site: Location::caller(), operation, writing: order, reading: order };
        let (Ok(found) | Err(found)) = black_box(self.untyped().perform(&call));
        T::narrow(found)
    }

    #[track_caller]
    fn access_plainly(&self, action: Action) -> T {
        T::narrow(self.untyped().access_plainly(Location::caller(), action))
    }

    /// Puts its creation into the trace now. Otherwise that happens at its first use, if it has one.
    #[doc(hidden)]
    #[track_caller]
    pub fn record_creation(&self) {
        self.as_call(Location::caller());
    }

    /// For a step that is no atomic access.
    pub(super) fn as_call(&self, site: Site) -> blocking::Call {
        let id = attempt(|execution| self.untyped().resolve(execution, site, Action::ReadCell));
        blocking::Call { id, site }
    }

    fn untyped(&self) -> atomics::Atomic<'_> {
        let bits = const { size_of::<T>() as u32 * u8::BITS };
        let shape = Shape { holds: T::HOLDS, bits, initial: self.value.widen() };
        atomics::Atomic { handle: &self.handle, shape, lent: &self.lent }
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
            #[inline(always)]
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
            change(self.get_mut())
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
