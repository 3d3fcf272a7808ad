//! The real source of `ArrayQueue`, which `build.rs` finds, over loom's atomics and cells.

#![allow(clippy::all, clippy::undocumented_unsafe_blocks, unsafe_op_in_unsafe_fn)]

use super::execution::{reset_by, thread_number};

std::thread_local!(static IS_WEAKENED: std::cell::Cell<bool> = reset_by(|| IS_WEAKENED.set(false)));

/// For the rest of this execution, the queue's CAS is AcqRel, and not SeqCst.
pub fn weaken_array_queue() {
    thread_number();
    IS_WEAKENED.with(|is_weakened| is_weakened.set(true));
}

mod alloc {
    pub use std::boxed;
}

mod crossbeam_utils {
    pub use ::crossbeam_utils::CachePadded;

    pub use crate::sync::shim::Backoff;
}

mod core {
    pub use std::{fmt, mem, panic};

    pub mod sync {
        pub mod atomic {
            pub use std::sync::atomic::Ordering;

            use crate::sync::shim;
            pub use crate::sync::shim::fence;

            /// Loom's atomics have no `get_mut`. A copy is enough for its one use, a read in a drop.
            pub struct AtomicU64(shim::AtomicU64, u64);

            impl AtomicU64 {
                #[track_caller]
                pub fn new(value: u64) -> Self {
                    Self(shim::AtomicU64::new(value), value)
                }

                #[track_caller]
                pub fn compare_exchange_weak(
                    &self,
                    old: u64,
                    new: u64,
                    set: Ordering,
                    fail: Ordering,
                ) -> Result<u64, u64> {
                    let is_weakened = super::super::super::IS_WEAKENED.get();
                    let set = if is_weakened { Ordering::AcqRel } else { set };
                    self.0.compare_exchange_weak(old, new, set, fail)
                }

                #[track_caller]
                pub fn get_mut(&mut self) -> &mut u64 {
                    self.1 = unsafe { self.0.unsync_load() };
                    &mut self.1
                }
            }

            impl std::ops::Deref for AtomicU64 {
                type Target = shim::AtomicU64;

                fn deref(&self) -> &shim::AtomicU64 {
                    &self.0
                }
            }
        }
    }

    pub mod cell {
        /// Every access counts as a write, so loom reports any two that are not ordered.
        pub struct UnsafeCell<T>(crate::sync::shim::UnsafeCell<T>);

        impl<T> UnsafeCell<T> {
            pub fn new(value: T) -> Self {
                Self(crate::sync::shim::UnsafeCell::new(value))
            }

            #[track_caller]
            pub fn get(&self) -> *mut T {
                self.0.with_mut(|pointer| pointer)
            }
        }
    }
}

include!(concat!(env!("OUT_DIR"), "/array_queue.rs"));
