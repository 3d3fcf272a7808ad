//! Ties an atomic, a cell or a lock in the user's memory to its object in the execution.
//!
//! Constructors are `const`, so they can't call the engine, and an object is registered at its first use.
//! But making an object is a write that a later access may race with, so the engine has to know when
//! that was. A `const fn` may read a static. So the engine keeps the present moment in [`NOW`], and a
//! constructor copies it. This has two costs:
//!
//! - `NOW` can't be thread-local, so a process runs one model at a time.
//! - The compiler lets a `static` read it, but not a `const` item or a `const` block. So a constructor
//!   skips the read if it can tell that the compiler is running it.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::hint::black_box;
use std::panic::{Location, RefUnwindSafe};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::clock::Time;
use super::execution::Execution;
use super::failure::Failure;
use super::object::Id;
use super::races::{Use, Used};
use super::{Site, address, attempt, try_with};
use crate::steps::{Action, Holds, Shape};

/// In place of an execution's serial number. Zeroed memory is a valid atomic, as it is in std.
const ZEROED: u32 = 0;
const AT_COMPILE_TIME: u32 = 1;
const BETWEEN_MODELS: u32 = 2;

const NO_ID: Id = Id { execution: ZEROED, index: 0 };

pub fn next_serial() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(BETWEEN_MODELS);
    let serial = LAST.load(Relaxed).checked_add(1).unwrap_or(BETWEEN_MODELS + 1);
    LAST.store(serial, Relaxed);
    serial
}

/// When a value was made.
#[derive(Clone, Copy)]
pub struct Birth {
    execution: u32,
    thread: u32,
    count: u32,
    /// The length of the trace.
    steps: u32,
}

impl Birth {
    pub const OUTSIDE: Self = Self { execution: BETWEEN_MODELS, thread: 0, count: 0, steps: 0 };
    const COMPILED: Self = Self { execution: AT_COMPILE_TIME, ..Self::OUTSIDE };

    pub fn new(execution: u32, time: Time, steps: usize) -> Self {
        Self { execution, thread: time.thread as u32, count: time.count, steps: steps as u32 }
    }
}

static mut NOW: Birth = Birth::COMPILED;

pub fn set_now(now: Birth) {
    // SAFETY: only the thread that holds the lock on models writes it, or the loader before `main`.
    unsafe { NOW = now };
}

/// The loader calls this before `main`, so that only the compiler ever sees the first value of `NOW`.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static AT_START: extern "C" fn() = {
    extern "C" fn leave_compile_time() {
        set_now(Birth::OUTSIDE);
    }
    leave_compile_time
};

/// Stable Rust has no direct way to ask this. But x86-64 and AArch64 keep the payload of a NaN in an
/// addition, and the compiler's evaluator drops it. Where either isn't so, this says no, and only a
/// `const` item or block that makes a handle is affected: it doesn't compile.
const fn is_evaluated_by_the_compiler() -> bool {
    const NAN_WITH_A_PAYLOAD: u32 = 0x7fc0_0001;
    let sum = black_box(f32::from_bits(NAN_WITH_A_PAYLOAD)) + black_box(1.0);
    cfg!(any(target_arch = "x86_64", target_arch = "aarch64"))
        && sum.to_bits() != NAN_WITH_A_PAYLOAD
}

/// It owns no memory, so a use after free ends in a report and not in a crash.
#[repr(C)]
pub struct Handle {
    /// Not zero after a drop. It comes first, where an allocator also writes into a freed block.
    dropped: u32,
    id: Cell<Id>,
    birth: Birth,
    site: Option<Site>,
}

// SAFETY: `id` is used only within a model. One model runs at a time, on one real thread.
unsafe impl Sync for Handle {}
impl RefUnwindSafe for Handle {}

impl Handle {
    #[track_caller]
    pub const fn new() -> Self {
        // SAFETY: within a model, this is the thread that writes it. Another thread can race with a write
        // only by making one of loom's types outside its model, while some model is running.
        let birth = if is_evaluated_by_the_compiler() { Birth::COMPILED } else { unsafe { NOW } };
        Self { dropped: 0, id: Cell::new(NO_ID), birth, site: Some(Location::caller()) }
    }

    /// Whether the compiler has made it, for a `static` or a `const`.
    pub fn is_static(&self) -> bool {
        self.birth.execution == AT_COMPILE_TIME
    }

    /// Whether it was made at run time, but not in this execution of a model.
    pub fn is_from_outside(&self, execution: &Execution) -> bool {
        let known = [ZEROED, AT_COMPILE_TIME, execution.serial];
        !execution.is_outside && !known.contains(&self.birth.execution)
    }

    /// Whether its next use is its first in this execution.
    pub fn is_unused(&self, execution: &Execution) -> bool {
        self.dropped == 0 && self.id.get().execution != execution.serial
    }

    /// Its next use gets a new object.
    pub fn forget_object(&self) {
        self.id.set(NO_ID);
    }

    /// The object of a lock or the like, for a use at `site`.
    pub fn id(&self, site: Site) -> Id {
        attempt(|execution| self.resolve(execution, Shape::default(), site, Action::WriteCell))
    }

    /// Each execution that uses the handle gets a new object, which begins as `shape` says. If the value
    /// has been dropped, the trace ends with `action`.
    pub fn resolve(
        &self,
        execution: &mut Execution,
        shape: Shape,
        site: Site,
        action: Action,
    ) -> Result<Id, Failure> {
        let id = self.id.get();
        if self.dropped != 0 {
            let is_known =
                id.execution == execution.serial && (id.index as usize) < execution.objects.count();
            let which = (Some(self.address()), is_known.then_some(id.index as usize));
            return Err(execution.use_after_free(site, which, action));
        }
        if id.execution != execution.serial {
            self.id.set(self.register(execution, shape, self.site.unwrap_or(site)));
        }
        Ok(self.id.get())
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    fn register(&self, execution: &mut Execution, shape: Shape, site: Site) -> Id {
        let birth =
            if self.birth.execution == execution.serial { self.birth } else { Birth::OUTSIDE };
        let time = Time { thread: birth.thread as usize, count: birth.count };
        let origin = self.site.map_or(0, address) + time.thread + time.count as usize;
        let index = execution.objects.add(shape.initial, origin);
        let step = execution.log.add_creation(time.thread, site, shape, birth.steps as usize);
        execution.note_value(shape.initial);
        let object = &mut execution.objects[index];
        object.created = Some(step);
        object.uses.begin_with(Used { kind: Use::Create, time, step });
        if shape.holds != Holds::Nothing {
            object.word.reset(shape.initial, step);
        }
        Id { execution: execution.serial, index: index as u32 }
    }
}

/// A drop is not checked as a write. Models often share a value by `Rc` or by std's `Arc`, whose counts
/// the engine can't see, and that would be a false alarm.
impl Drop for Handle {
    fn drop(&mut self) {
        let id = self.id.get();
        try_with(|execution| {
            let is_registered = self.dropped == 0 && id.execution == execution.serial;
            let (index, at) = (is_registered.then_some(id.index as usize), self.address());
            execution.note_free(Location::caller(), index, at..at + 1);
            if let Some(index) = index {
                let object = &mut execution.objects[index];
                object.is_dropped = true;
                execution.search.free(&object.history);
            }
        });
        // SAFETY: it is a field of `self`. A plain write to memory that is about to be freed would be
        // optimised away.
        unsafe { (&raw mut self.dropped).write_volatile(1) };
    }
}
