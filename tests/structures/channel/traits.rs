//! The auto traits of the public types. Programs depend on them, and a new field can take one away.

use std::cell::Cell;
use std::fmt::Debug;
use std::marker::PhantomPinned;
use std::panic::{RefUnwindSafe, UnwindSafe};

use lockfree_games::sync::channel::{
    Bounded, ClosedFuture, Flavor, IntoIter, Iter, LockFree, Permit, Receiver, RecvFuture,
    RecvManyFuture, ReserveFuture, SendFuture, Sender, TryIter, WeakSender,
};
use lockfree_games::sync::{EventCount, Queue};

/// It is `Send`, and has no other auto trait.
type SendOnly = (Cell<u8>, Box<dyn FnOnce() + Send>, PhantomPinned);

fn sendable<T: Send + Unpin + Debug>() {}
fn unwind_safe<T: Unpin + UnwindSafe + RefUnwindSafe + Debug>() {}
fn handle<T: Send + Unpin + UnwindSafe + RefUnwindSafe + Debug>() {}
fn shared<T: Send + Sync>() {}
fn cloneable<T: Clone>() {}

#[test]
fn handles_have_the_promised_traits() {
    type Owners<F> = (
        Sender<SendOnly, F>,
        Receiver<SendOnly, F>,
        IntoIter<SendOnly, F>,
        Permit<SendOnly, F>,
        WeakSender<SendOnly, F>,
    );
    type Borrowers<F> = (Iter<'static, SendOnly, F>, TryIter<'static, SendOnly, F>);
    handle::<(Owners<Bounded>, Owners<LockFree>)>();
    unwind_safe::<(Borrowers<Bounded>, Borrowers<LockFree>)>();
    shared::<(Owners<Bounded>, Borrowers<Bounded>)>();
    cloneable::<(Sender<SendOnly>, Receiver<SendOnly>)>();
    cloneable::<(Sender<SendOnly, LockFree>, Receiver<SendOnly, LockFree>)>();
}

#[test]
fn the_queue_and_the_event_count_have_the_promised_traits() {
    handle::<(Queue<u8>, EventCount)>();
    shared::<(Queue<SendOnly>, EventCount)>();
}

#[test]
fn futures_are_send_and_unpin_on_every_flavor() {
    fn check<F: Flavor>() {
        sendable::<(SendFuture<'_, SendOnly, F>, RecvFuture<'_, SendOnly, F>)>();
        sendable::<(RecvManyFuture<'_, SendOnly, F>, ReserveFuture<'_, SendOnly, F>)>();
        sendable::<ClosedFuture<SendOnly, F>>();
        shared::<WeakSender<SendOnly, F>>();
        #[cfg(feature = "futures")]
        {
            use lockfree_games::sync::channel::{RecvStream, SendSink};
            sendable::<(SendSink<SendOnly, F>, RecvStream<SendOnly, F>)>();
        }
    }
    check::<Bounded>();
    check::<LockFree>();
}
