//! The kinds of channel, for tests that are generic over them.

use lockfree_games::sync::channel::{
    self, Flavor, Receiver, RecvFuture, RecvManyFuture, SendFuture, Sender,
};

pub type Tx<T, K> = Sender<T, <K as Kind>::Flavor>;
pub type Rx<T, K> = Receiver<T, <K as Kind>::Flavor>;
/// One way to send or receive. It returns whether an item has moved.
pub type Call<H> = fn(&mut H) -> bool;

pub trait Kind: Clone + Send + Sync + 'static {
    type Flavor: Flavor;

    /// The capacity that a channel gets when a test asks for this one.
    fn capacity(wanted: usize) -> usize;

    fn channel<T>(capacity: usize) -> (Tx<T, Self>, Rx<T, Self>);

    fn send_async<T>(tx: &mut Tx<T, Self>, item: T) -> SendFuture<'_, T, Self::Flavor>;

    fn recv_async<T>(rx: &mut Rx<T, Self>) -> RecvFuture<'_, T, Self::Flavor>;

    fn recv_many_async<'a, T>(
        rx: &'a mut Rx<T, Self>,
        items: &'a mut Vec<T>,
        limit: usize,
    ) -> RecvManyFuture<'a, T, Self::Flavor>;

    /// A channel with no room left. Its items are zeroes.
    fn full(capacity: usize) -> (Tx<u32, Self>, Rx<u32, Self>) {
        let (tx, rx) = Self::channel(capacity);
        (0..tx.capacity()).for_each(|_| tx.try_send(0).unwrap());
        (tx, rx)
    }
}

macro_rules! kind {
    ($name:ident, $flavor:ident, $capacity:expr, $make:expr) => {
        #[derive(Clone)]
        pub enum $name {}

        impl Kind for $name {
            type Flavor = channel::$flavor;

            fn capacity(wanted: usize) -> usize {
                $capacity(wanted)
            }

            fn channel<T>(capacity: usize) -> (Tx<T, Self>, Rx<T, Self>) {
                $make(Self::capacity(capacity))
            }

            fn send_async<T>(tx: &mut Tx<T, Self>, item: T) -> SendFuture<'_, T, Self::Flavor> {
                tx.send_async(item)
            }

            fn recv_async<T>(rx: &mut Rx<T, Self>) -> RecvFuture<'_, T, Self::Flavor> {
                rx.recv_async()
            }

            fn recv_many_async<'a, T>(
                rx: &'a mut Rx<T, Self>,
                items: &'a mut Vec<T>,
                limit: usize,
            ) -> RecvManyFuture<'a, T, Self::Flavor> {
                rx.recv_many_async(items, limit)
            }
        }
    };
}

kind!(Bounded, Bounded, |wanted| wanted, channel::bounded);
kind!(LockFree, LockFree, |wanted| wanted, channel::lock_free);
kind!(Unbounded, Bounded, |_| usize::MAX, |_| channel::unbounded());
kind!(Rendezvous, Bounded, |_| 0, channel::bounded);
