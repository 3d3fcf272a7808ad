//! Counts futex wake calls, the peers' too. Std and atomic-wait both make them through libc's
//! `syscall`, so this program defines that symbol and passes each call on.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_long;

type Syscall = unsafe extern "C" fn(c_long, ...) -> c_long;

thread_local! {
    static COUNT: Cell<u64> = const { Cell::new(0) };
    /// Not a `OnceLock`, whose waiting would call `syscall`.
    static REAL: Cell<Option<Syscall>> = const { Cell::new(None) };
}

/// How many wake calls this thread has made.
pub fn so_far() -> u64 {
    COUNT.get()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    if number == libc::SYS_futex && b as i32 & !libc::FUTEX_PRIVATE_FLAG == libc::FUTEX_WAKE {
        COUNT.set(COUNT.get() + 1);
    }
    let real = REAL.get().unwrap_or_else(|| {
        // SAFETY: the next definition of the symbol is libc's, which has this type.
        unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"syscall".as_ptr())) }
    });
    REAL.set(Some(real));
    // SAFETY: these are the caller's own arguments. Libc's `syscall` also reads six, always.
    unsafe { real(number, a, b, c, d, e, f) }
}
