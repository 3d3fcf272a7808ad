//! What the structures run on in a real program.

pub use std::boxed::Box;
pub use std::hint::spin_loop;
pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, fence};
pub use std::sync::{Mutex, RwLock};
pub use std::thread::{Thread, current as current_thread, park_timeout, sleep, yield_now};

/// A thread-local whose first value is a constant. Loom's macro can't be told so.
macro_rules! per_thread {
    (static $name:ident: $type:ty = $value:expr) => {
        std::thread_local!(static $name: $type = const { $value });
    };
}
pub(crate) use per_thread;

/// A reference to a static. Loom's atomics can't be statics.
macro_rules! never_freed {
    ($type:ty = $value:expr) => {{
        static VALUE: $type = $value;
        &VALUE
    }};
}
pub(crate) use never_freed;

/// A static that is made at its first use. Loom makes it anew for each execution.
macro_rules! per_process {
    (static $name:ident: $type:ty = $value:expr) => {
        static $name: std::sync::LazyLock<$type> = std::sync::LazyLock::new(|| $value);
    };
}
pub(crate) use per_process;

/// A yield outside a waiting loop, which no other thread could notice.
pub use std::thread::yield_now as yield_once;

pub use arc_swap::ArcSwap;
pub use crossbeam_epoch as epoch;
pub use crossbeam_queue::ArrayQueue;

/// atomic-wait, and the kernel's timed wait where that pairs with it.
pub mod futex {
    use std::sync::atomic::AtomicU32;
    use std::time::Duration;

    pub use atomic_wait::{wait, wake_all, wake_one};

    pub const HAS_TIMEOUT: bool = cfg!(any(target_os = "linux", target_os = "android"));

    #[cfg(any(target_os = "linux", target_os = "android"))]
    pub fn wait_timeout(word: &AtomicU32, expected: u32, timeout: Duration) {
        use rustix::thread::futex::{Flags, Timespec, wait};
        // Older 32-bit kernels refuse a longer one.
        let timeout = timeout.min(Duration::from_secs(i32::MAX as u64));
        // The caller looks again after any return, so the cause doesn't matter.
        let _ = wait(word, Flags::PRIVATE, expected, Timespec::try_from(timeout).ok().as_ref());
    }

    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    pub fn wait_timeout(_: &AtomicU32, _: u32, _: Duration) {
        unreachable!("this platform has no timed futex wait");
    }
}

/// The present time.
#[inline]
pub fn now() -> std::time::Instant {
    std::time::Instant::now()
}

/// A clock that never goes back.
pub fn nanoseconds() -> u64 {
    static ORIGIN: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    ORIGIN.get_or_init(std::time::Instant::now).elapsed().as_nanos() as u64
}

/// The core that this thread is running on. Where that is unknown, all count as one.
pub fn current_core() -> Option<usize> {
    // The C library's call needs no system call where the kernel allows that. If a sandbox refuses
    // the system call, it returns −1. Miri can't run it.
    #[cfg(all(any(target_os = "linux", target_os = "android"), not(miri)))]
    #[allow(unsafe_code)]
    // SAFETY: it has no arguments and no conditions.
    return Some(usize::try_from(unsafe { libc::sched_getcpu() }).unwrap_or(0));
    #[cfg(not(all(any(target_os = "linux", target_os = "android"), not(miri))))]
    Some(0)
}

/// Std's `UnsafeCell` with the interface of loom's, which checks each access.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }

    #[inline]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    #[inline]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}
