//! Tasks that a model polls by hand, or runs to their end on its thread.

#![allow(clippy::await_holding_refcell_ref, reason = "only the future ever borrows its handle")]

use std::any::Any;
use std::cell::RefCell;
use std::mem;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::task::{Context, Poll, Wake, Waker};

use lockfree_games::sync::channel::{
    Bounded, Flavor, LockFree, Receiver, RecvFuture, RecvManyFuture, SendFuture, Sender,
};
use lockfree_games::sync::shim::{AtomicU32, futex, note, yield_now};
#[cfg(feature = "futures")]
use {futures_core::Stream, futures_sink::Sink, std::future::poll_fn};

/// The two flavors borrow their handles differently.
pub trait Async: Flavor + Sized {
    fn recv(receiver: &mut Receiver<u8, Self>) -> RecvFuture<'_, u8, Self>;
    fn send(sender: &mut Sender<u8, Self>, item: u8) -> SendFuture<'_, u8, Self>;
    fn recv_two<'a>(
        receiver: &'a mut Receiver<u8, Self>,
        items: &'a mut Vec<u8>,
    ) -> RecvManyFuture<'a, u8, Self>;
}

macro_rules! impl_async {
    ($($flavor:ty),*) => {$(
        impl Async for $flavor {
            fn recv(receiver: &mut Receiver<u8, Self>) -> RecvFuture<'_, u8, Self> {
                receiver.recv_async()
            }

            fn send(sender: &mut Sender<u8, Self>, item: u8) -> SendFuture<'_, u8, Self> {
                sender.send_async(item)
            }

            fn recv_two<'a>(
                receiver: &'a mut Receiver<u8, Self>,
                items: &'a mut Vec<u8>,
            ) -> RecvManyFuture<'a, u8, Self> {
                receiver.recv_many_async(items, 2)
            }
        }
    )*};
}

impl_async!(Bounded, LockFree);

/// What a waker sets.
#[derive(Default)]
pub struct Alarm {
    woken: AtomicU32,
}

impl Alarm {
    pub fn was_woken(&self) -> bool {
        self.woken.load(Relaxed) == 1
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.woken.swap(1, Release);
        futex::wake_one(&self.woken);
    }
}

/// One operation, on a clone of a handle. It gives `None` if the channel is closed.
pub struct Task {
    future: Option<Pin<Box<dyn Future<Output = Option<u8>>>>>,
    pub alarm: Arc<Alarm>,
    /// The clone outlives the future, so that its drop adds no ordering to a race.
    _handle: Rc<dyn Any>,
}

impl Task {
    pub fn receiving<F: Async>(receiver: &Receiver<u8, F>) -> Self {
        let handle = Rc::new(RefCell::new(receiver.clone()));
        Self::new(handle.clone(), async move { F::recv(&mut handle.borrow_mut()).await.ok() })
    }

    pub fn sending<F: Async>(sender: &Sender<u8, F>, item: u8) -> Self {
        let handle = Rc::new(RefCell::new(sender.clone()));
        Self::new(handle.clone(), async move {
            F::send(&mut handle.borrow_mut(), item).await.ok().map(|()| item)
        })
    }

    /// It gives the sum of a batch of at most two.
    pub fn receiving_many<F: Async>(receiver: &Receiver<u8, F>) -> Self {
        let (handle, mut items) = (Rc::new(RefCell::new(receiver.clone())), Vec::new());
        Self::new(handle.clone(), async move {
            F::recv_two(&mut handle.borrow_mut(), &mut items).await.ok()?;
            Some(items.iter().sum())
        })
    }

    /// It sends `item` as soon as it has a permit.
    pub fn reserving<F: Flavor>(sender: &Sender<u8, F>, item: u8) -> Self {
        let handle = Rc::new(sender.clone());
        Self::new(handle.clone(), async move {
            handle.reserve_async().await.ok()?.send(item).ok().map(|()| item)
        })
    }

    /// It has no handle.
    pub fn awaiting_the_close<F: Flavor>(sender: &Sender<u8, F>) -> Self {
        let closed = sender.closed();
        Self::new(Rc::new(()), async move {
            closed.await;
            None
        })
    }

    /// It waits for one item of a stream.
    #[cfg(feature = "futures")]
    pub fn streaming<F: Async>(receiver: &Receiver<u8, F>) -> Self {
        let stream = Rc::new(RefCell::new(receiver.clone().into_stream()));
        let theirs = Rc::clone(&stream);
        Self::new(stream, poll_fn(move |cx| Pin::new(&mut *theirs.borrow_mut()).poll_next(cx)))
    }

    /// It waits until a sink is ready, and sends nothing.
    #[cfg(feature = "futures")]
    pub fn readying<F: Async>(sender: &Sender<u8, F>) -> Self {
        let sink = Rc::new(RefCell::new(sender.clone().into_sink()));
        let theirs = Rc::clone(&sink);
        let poll = move |cx: &mut Context<'_>| Pin::new(&mut *theirs.borrow_mut()).poll_ready(cx);
        Self::new(sink, async move { poll_fn(poll).await.ok().map(|()| 0) })
    }

    fn new(handle: Rc<dyn Any>, future: impl Future<Output = Option<u8>> + 'static) -> Self {
        Self { future: Some(Box::pin(future)), alarm: Arc::default(), _handle: handle }
    }

    /// Forgets its earlier wake-ups. It must be registered nowhere, or be polled next.
    pub fn with_a_new_waker(&mut self) -> &mut Self {
        self.alarm = Arc::default();
        self
    }

    /// Polls it once, and checks that it has to wait.
    pub fn waiting(mut self) -> Self {
        assert!(self.poll().is_pending());
        self
    }

    pub fn poll(&mut self) -> Poll<Option<u8>> {
        let waker = Waker::from(Arc::clone(&self.alarm));
        self.future.as_mut().unwrap().as_mut().poll(&mut Context::from_waker(&waker))
    }

    /// For a task that is pending, once the race is over. It must have been woken.
    pub fn finish(&mut self) -> Option<u8> {
        assert!(self.alarm.was_woken(), "a task that could go on was never woken");
        let Poll::Ready(output) = self.poll() else { panic!("a woken task still waits") };
        output
    }

    /// The same, for a task whose latest poll gave `polled`.
    pub fn finish_after(&mut self, polled: Poll<Option<u8>>) -> Option<u8> {
        if let Poll::Ready(output) = polled { output } else { self.finish() }
    }

    /// An executor for one task. A lost wake-up is a deadlock.
    pub fn run(&mut self) -> Option<u8> {
        loop {
            if let Poll::Ready(output) = self.poll() {
                return output;
            }
            if self.alarm.woken.swap(0, Acquire) == 1 {
                // The task may have woken itself, to wait for another thread.
                yield_now();
            } else {
                self.sleep_until_woken();
            }
        }
    }

    pub fn sleep_until_woken(&self) {
        while self.alarm.woken.swap(0, Acquire) == 0 {
            futex::wait(&self.alarm.woken, 0);
        }
    }

    pub fn cancel(&mut self) {
        self.future = None;
    }

    /// Ends the task without running its future's destructor.
    #[track_caller]
    pub fn forget(&mut self) {
        note(Location::caller(), "forgets its future, and so keeps the wake-up");
        mem::forget(self.future.take());
    }
}
