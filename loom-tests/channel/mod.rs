//! The channels. Every item cell is loom's, so any two accesses to one that are not ordered fail.
//!
//! A ring starts in the last lap before its positions wrap, so each model that reuses a slot also
//! crosses the wrap.

/// Makes two tests of each model, which is generic over the flavor.
macro_rules! on_both {
    ($($model:ident),* $(,)?) => {
        mod bounded {
            $(#[test] fn $model() { super::$model::<lockfree_games::sync::channel::Bounded>(); })*
        }
        mod lock_free {
            $(#[test] fn $model() { super::$model::<lockfree_games::sync::channel::LockFree>(); })*
        }
    };
}

mod closing;
#[cfg(feature = "futures")]
mod contract;
mod delivery;
mod force_send;
mod futures;
mod home_cells;
mod one_order;
mod permits;
mod rendezvous;
mod select;
mod send_arms;
mod timeouts;
mod unbounded;
mod watching;

use lockfree_games::sync::channel::{Flavor, Receiver, Sender, without_polling};

use crate::tasks::Task;

type Ends<F> = (Sender<u8, F>, Receiver<u8, F>);

/// A channel that holds `items` already.
fn channel<T, F: Flavor>(
    capacity: usize,
    items: impl IntoIterator<Item = T>,
) -> (Sender<T, F>, Receiver<T, F>) {
    let (tx, rx) = without_polling(capacity);
    items.into_iter().for_each(|item| tx.try_send(item).unwrap());
    (tx, rx)
}

/// Runs `work` on a clone of `handle` in a new thread. The clone comes back from the join, so that
/// its drop adds no ordering and no steps to the race.
fn with_clone<H: Clone + 'static, R: 'static, W: FnOnce(&H) -> R + 'static>(
    handle: &H,
    work: W,
) -> impl FnOnce() -> R + use<H, R, W> {
    let handle = handle.clone();
    let thread = crate::explore::start(move || (work(&handle), handle));
    move || thread.join().unwrap().0
}

/// Runs `work` on `task` in a new thread. The task comes back from the join too.
fn with_task<R: 'static>(mut task: Task, work: fn(&mut Task) -> R) -> impl FnOnce() -> (R, Task) {
    let thread = crate::explore::start(move || (work(&mut task), task));
    move || thread.join().unwrap()
}

fn sorted(items: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}
