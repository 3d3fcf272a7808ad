//! How each async channel is opened and called, from a task and from a thread.

use futures::executor::block_on;
use lockfree_games::sync::channel::{self, LockFree};

type Cloner<H> = fn(&H) -> H;

pub trait Channel: 'static {
    const NAME: &str;
    type Sender: Clone + Send + 'static;
    type Receiver: Send + 'static;

    /// `None` if the channel has only one receiver.
    const CLONE_RECEIVER: Option<Cloner<Self::Receiver>>;

    fn open(capacity: usize) -> (Self::Sender, Self::Receiver);

    fn send(sender: &mut Self::Sender, value: u64) -> impl Future<Output = ()> + Send;

    fn recv(receiver: &mut Self::Receiver) -> impl Future<Output = u64> + Send;

    fn sending_thread(sender: Self::Sender) -> impl FnMut(u64) + Send;

    fn receiving_thread(receiver: Self::Receiver) -> impl FnMut() -> u64 + Send;
}

/// `blocking` turns each end into what a thread uses, and says how a thread calls that.
macro_rules! channel {
    ($type:ident $name:literal, $open:path => ($sender:ty, $receiver:ty), clone: $clone:expr,
     $send:ident, $recv:ident, blocking: $(.$convert:ident(),)? $send_now:expr, $recv_now:expr) => {
        pub struct $type;

        impl Channel for $type {
            const NAME: &str = $name;
            type Sender = $sender;
            type Receiver = $receiver;
            const CLONE_RECEIVER: Option<Cloner<$receiver>> = $clone;

            fn open(capacity: usize) -> ($sender, $receiver) {
                $open(capacity)
            }

            #[inline(always)]
            async fn send(sender: &mut $sender, value: u64) {
                assert!(sender.$send(value).await.is_ok());
            }

            #[inline(always)]
            async fn recv(receiver: &mut $receiver) -> u64 {
                receiver.$recv().await.unwrap()
            }

            fn sending_thread(sender: $sender) -> impl FnMut(u64) + Send {
                call_with(sender$(.$convert())?, $send_now)
            }

            fn receiving_thread(receiver: $receiver) -> impl FnMut() -> u64 + Send {
                let mut call = call_with(receiver$(.$convert())?, $recv_now);
                move || call(())
            }
        }
    };
}

fn call_with<H: Send, A, R>(
    mut handle: H,
    call: impl Fn(&mut H, A) -> R + Send,
) -> impl FnMut(A) -> R + Send {
    move |argument| call(&mut handle, argument)
}

type Mpmc = crossfire::mpmc::Array<u64>;
type Mpsc = crossfire::mpsc::Array<u64>;

channel!(Bounded "bounded", channel::bounded => (channel::Sender<u64>, channel::Receiver<u64>),
    clone: Some(Clone::clone), send_async, recv_async,
    blocking: |tx, value| tx.send(value).unwrap(), |rx, ()| rx.recv().unwrap());
channel!(OursLockFree "lock_free",
    channel::lock_free => (channel::Sender<u64, LockFree>, channel::Receiver<u64, LockFree>),
    clone: Some(Clone::clone), send_async, recv_async,
    blocking: |tx, value| tx.send(value).unwrap(), |rx, ()| rx.recv().unwrap());
channel!(Crossfire "crossfire",
    crossfire::mpmc::bounded_async => (crossfire::MAsyncTx<Mpmc>, crossfire::MAsyncRx<Mpmc>),
    clone: Some(Clone::clone), send, recv,
    blocking: .into_blocking(), |tx, value| tx.send(value).unwrap(), |rx, ()| rx.recv().unwrap());
channel!(CrossfireMpsc "crossfire-mpsc",
    crossfire::mpsc::bounded_async => (crossfire::MAsyncTx<Mpsc>, crossfire::AsyncRx<Mpsc>),
    clone: None, send, recv,
    blocking: .into_blocking(), |tx, value| tx.send(value).unwrap(), |rx, ()| rx.recv().unwrap());
channel!(Kanal "kanal", kanal::bounded_async => (kanal::AsyncSender<u64>, kanal::AsyncReceiver<u64>),
    clone: Some(Clone::clone), send, recv,
    blocking: .to_sync(), |tx, value| tx.send(value).unwrap(), |rx, ()| rx.recv().unwrap());
channel!(Flume "flume", flume::bounded => (flume::Sender<u64>, flume::Receiver<u64>),
    clone: Some(Clone::clone), send_async, recv_async,
    blocking: |tx, value| tx.send(value).unwrap(), |rx, ()| rx.recv().unwrap());
channel!(AsyncChannel "async-channel",
    async_channel::bounded => (async_channel::Sender<u64>, async_channel::Receiver<u64>),
    clone: Some(Clone::clone), send, recv,
    blocking: |tx, value| tx.send_blocking(value).unwrap(), |rx, ()| rx.recv_blocking().unwrap());
channel!(Tokio "tokio",
    tokio::sync::mpsc::channel => (tokio::sync::mpsc::Sender<u64>, tokio::sync::mpsc::Receiver<u64>),
    clone: None, send, recv,
    blocking: |tx, value| tx.blocking_send(value).unwrap(), |rx, ()| rx.blocking_recv().unwrap());
// The next three have no blocking calls.
channel!(Rapidfire "rapidfire",
    rapidfire::bounded => (rapidfire::Sender<u64>, rapidfire::Receiver<u64>),
    clone: Some(Clone::clone), send, recv,
    blocking: |tx, value| block_on(tx.send(value)).unwrap(), |rx, ()| block_on(rx.recv()).unwrap());
channel!(RapidfireMpsc "rapidfire-mpsc",
    rapidfire::mpsc::bounded => (rapidfire::Sender<u64>, rapidfire::mpsc::Receiver<u64>),
    clone: None, send, recv,
    blocking: |tx, value| block_on(tx.send(value)).unwrap(), |rx, ()| block_on(rx.recv()).unwrap());
channel!(Tachyonix "tachyonix",
    tachyonix::channel => (tachyonix::Sender<u64>, tachyonix::Receiver<u64>),
    clone: None, send, recv,
    blocking: |tx, value| block_on(tx.send(value)).unwrap(), |rx, ()| block_on(rx.recv()).unwrap());
