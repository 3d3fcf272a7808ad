//! Loom's other ways to block a thread, with each call recorded.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError};
use std::time::Duration;

use super::recorder::execution::thread_number;
use super::recorder::log;
use super::recorder::steps::{Action, Object, Place, Shape, Step, Verb};

#[track_caller]
pub fn block_on<F: Future>(future: F) -> F::Output {
    let (mut future, mut has_slept) = (pin!(future), false);
    let (thread, place) = (thread_number(), Place::caller());
    let record = |action| log::add(Step { thread, place, object: None, action, ordering: None });
    loom::future::block_on(poll_fn(|context| {
        if has_slept {
            record(Action::WakeUp);
        }
        let polled = future.as_mut().poll(context);
        has_slept = polled.is_pending();
        if has_slept {
            record(Action::Sleep);
        }
        polled
    }))
}

#[derive(Debug)]
pub struct Notify(Object, loom::sync::Notify);

impl Notify {
    #[track_caller]
    pub fn new() -> Self {
        Self(log::create(Shape::default()), loom::sync::Notify::new())
    }

    #[track_caller]
    pub fn notify(&self) {
        log::blocking(Some(self.0), Verb::NotifyOne, || self.1.notify());
    }

    #[track_caller]
    pub fn wait(&self) {
        log::sleeping(Some(self.0), || self.1.wait());
    }
}

impl Default for Notify {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

#[track_caller]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (object, (sender, receiver)) = (log::create(Shape::default()), loom::sync::mpsc::channel());
    (Sender(object, sender), Receiver(object, receiver))
}

#[derive(Debug)]
pub struct Sender<T>(Object, loom::sync::mpsc::Sender<T>);

impl<T> Sender<T> {
    #[track_caller]
    pub fn send(&self, item: T) -> Result<(), SendError<T>> {
        log::blocking(Some(self.0), Verb::Send, || self.1.send(item))
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self(self.0, self.1.clone())
    }
}

#[derive(Debug)]
pub struct Receiver<T>(Object, loom::sync::mpsc::Receiver<T>);

impl<T> Receiver<T> {
    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        log::blocking(Some(self.0), Verb::Receive, || self.1.recv())
    }

    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        self.1.recv_timeout(timeout)
    }

    #[track_caller]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        let item = self.1.try_recv()?;
        log::record(Some(self.0), Action::Call(Verb::Receive), None);
        Ok(item)
    }
}
