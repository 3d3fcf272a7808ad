//! Every kind of channel on real threads. Their timed waits are in `timeouts.rs`.

/// Makes a test of each function for each kind of channel in a group.
macro_rules! on {
    (all: $($test:ident),* $(,)?) => {
        $(on!($test: bounded Bounded, lock_free LockFree, unbounded Unbounded, rendezvous Rendezvous);)*
    };
    // Those that hold items.
    (buffered: $($test:ident),* $(,)?) => {
        $(on!($test: bounded Bounded, lock_free LockFree, unbounded Unbounded);)*
    };
    // Those on which a send may have to wait.
    (limited: $($test:ident),* $(,)?) => {
        $(on!($test: bounded Bounded, lock_free LockFree, rendezvous Rendezvous);)*
    };
    // Those that hold exactly the capacity that a test asks for.
    (rings: $($test:ident),* $(,)?) => {
        $(on!($test: bounded Bounded, lock_free LockFree);)*
    };
    ($test:ident: $($name:ident $kind:ident),*) => {
        mod $test {
            $(#[test] fn $name() { super::$test::<crate::channel::kinds::$kind>(); })*
        }
    };
}

mod basics;
mod batches;
mod cancelling;
#[cfg(feature = "futures")]
mod contract;
mod force_send;
#[cfg(unix)]
mod forks;
mod kept_futures;
mod kinds;
mod large_items;
mod linearizable;
mod linearizable_rendezvous;
#[cfg(feature = "futures")]
mod peers;
mod permits;
mod rendezvous;
mod rendezvous_arms;
mod rendezvous_permits;
mod runtimes;
mod select;
mod select_syntax;
mod send_arms;
mod shutdown;
#[cfg(feature = "futures")]
mod streams;
#[cfg(target_os = "linux")]
mod suspension;
mod timers;
mod traffic;
mod traits;
mod waiters;
mod wake_ups;
mod waker_code;
mod watching;
