//! A future, a stream or a sink that is polled by hand, beside the model.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use futures::future::LocalBoxFuture;
use futures::{FutureExt, SinkExt, StreamExt};
use lockfree_games::sync::channel::{Permit, RecvStream, SendSink};

use super::model::{Answer, BATCH, Model};
use crate::channel::kinds::{Kind, Rx, Tx};
use crate::channel::waiters::Flag;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Species {
    Receive,
    ReceiveMany,
    Send,
    Reserve,
    Stream,
    Sink,
}

/// The permits that are held.
pub type Permits<K> = Rc<RefCell<Vec<Permit<u32, <K as Kind>::Flavor>>>>;

enum Body<K: Kind> {
    Future(LocalBoxFuture<'static, Answer>),
    Stream(RecvStream<u32, K::Flavor>),
    Sink(SendSink<u32, K::Flavor>),
}

pub struct Actor<K: Kind> {
    pub species: Species,
    /// It names the actor in a history.
    pub id: u32,
    /// The item that it is sending.
    pub item: Option<u32>,
    /// Whether its last poll gave `Pending`.
    pub is_waiting: bool,
    /// A sink that was told "ready", and has not been given an item since.
    pub is_ready: bool,
    /// It is never polled again.
    pub is_kept: bool,
    /// Whether arms and permits held all the room at its last poll.
    pub began_in_a_stall: bool,
    /// It says whether another has woken the actor since its last poll.
    pub flag: Arc<Flag>,
    pub has_woken_itself: bool,
    /// Whether its last poll left the other end to its next one.
    pub owes_a_wake_up: bool,
    body: Body<K>,
}

impl<K: Kind> Actor<K> {
    pub fn new(
        species: Species,
        id: u32,
        tx: &Tx<u32, K>,
        rx: &Rx<u32, K>,
        permits: &Permits<K>,
    ) -> Self {
        let (mut tx, mut rx, permits) = (tx.clone(), rx.clone(), Rc::clone(permits));
        let body = match species {
            Species::Receive => Body::Future(Box::pin(async move {
                K::recv_async(&mut rx).await.map_or(Answer::Closed, Answer::Item)
            })),
            Species::Send => {
                Body::Future(Box::pin(
                    async move { Answer::of_send(K::send_async(&mut tx, id).await) },
                ))
            }
            Species::ReceiveMany => Body::Future(Box::pin(async move {
                let mut items = Vec::new();
                let count = K::recv_many_async(&mut rx, &mut items, BATCH).await;
                assert_eq!(count.unwrap_or(0), items.len());
                count.map_or(Answer::Closed, |_| {
                    Answer::Batch(std::array::from_fn(|i| items.get(i).copied()))
                })
            })),
            Species::Reserve => Body::Future(Box::pin(async move {
                Answer::of_send(tx.reserve_async().await.map(|new| permits.borrow_mut().push(new)))
            })),
            Species::Stream => Body::Stream(rx.into_stream()),
            Species::Sink => Body::Sink(tx.into_sink()),
        };
        let item = (species == Species::Send).then_some(id);
        Self {
            species,
            id,
            item,
            is_waiting: false,
            is_ready: false,
            is_kept: false,
            began_in_a_stall: false,
            flag: Arc::default(),
            has_woken_itself: false,
            owes_a_wake_up: false,
            body,
        }
    }

    pub fn sends(&self) -> bool {
        matches!(self.species, Species::Send | Species::Reserve | Species::Sink)
    }

    pub fn is_future(&self) -> bool {
        matches!(self.body, Body::Future(_))
    }

    pub fn is_asleep(&self) -> bool {
        self.is_waiting && !self.flag.is_woken()
    }

    /// Whether an executor would poll it.
    pub fn is_scheduled(&self) -> bool {
        self.is_waiting && !self.is_kept && (self.flag.is_woken() || self.has_woken_itself)
    }

    pub fn can_go_on(&self, model: &Model) -> bool {
        let work = if self.sends() { model.room() } else { model.items() };
        work > 0 || self.item.is_some_and(|item| model.was_taken(item))
    }

    /// Polls it once. Returns its answer, and the model's. A sink is flushed if it holds an item, and
    /// is otherwise asked whether it is ready.
    pub fn poll(&mut self, model: &mut Model) -> [Answer; 2] {
        self.flag.clear();
        let waker = Waker::from(Arc::clone(&self.flag));
        let context = &mut Context::from_waker(&waker);
        let (polled, expected) = match (&mut self.body, self.item) {
            (Body::Future(future), None) => {
                let expected = match self.species {
                    Species::Reserve => model.try_reserve(),
                    Species::ReceiveMany => model.poll_recv_many(self.id),
                    _ => model.poll_recv(self.id),
                };
                (future.poll_unpin(context), expected)
            }
            (Body::Future(future), Some(item)) => {
                (future.poll_unpin(context), model.poll_send(item))
            }
            (Body::Stream(stream), _) => {
                let next = stream.poll_next_unpin(context);
                (
                    next.map(|item| item.map_or(Answer::Closed, Answer::Item)),
                    model.poll_recv(self.id),
                )
            }
            (Body::Sink(sink), Some(item)) => {
                (sink.poll_flush_unpin(context).map(Answer::of_send), model.poll_send(item))
            }
            (Body::Sink(sink), None) => {
                self.is_ready = model.room() > 0 || model.capacity == 0;
                let expected = if self.is_ready { Answer::Done } else { Answer::NotReady };
                (sink.poll_ready_unpin(context).map(Answer::of_send), expected)
            }
        };
        self.is_waiting = polled.is_pending();
        self.owes_a_wake_up &= self.is_waiting;
        (self.has_woken_itself, self.began_in_a_stall) = (self.flag.is_woken(), model.is_stalled());
        self.flag.clear();
        self.item.take_if(|_| polled.is_ready());
        [if let Poll::Ready(answer) = polled { answer } else { Answer::NotReady }, expected]
    }

    /// For a sink that is ready.
    pub fn start_send(&mut self, item: u32, model: &mut Model) -> [Answer; 2] {
        let Body::Sink(sink) = &mut self.body else { unreachable!("only a sink is ready") };
        let expected = model.try_send(item);
        (self.is_ready, self.item) = (false, (expected == Answer::NotReady).then_some(item));
        let is_refused = expected == Answer::Closed;
        [
            Answer::of_send(sink.start_send_unpin(item)),
            if is_refused { expected } else { Answer::Done },
        ]
    }
}
