//! Loom's threads, with each spawn, join, park and unpark recorded.

use std::{fmt, io};

pub use loom::thread::{AccessError, ThreadId, panicking, yield_now};

use super::recorder::execution::number_of;
use super::recorder::log;
pub use super::recorder::statics::LocalKey;
use super::recorder::steps::{Action, Verb};

#[derive(Clone, Debug)]
pub struct Thread(loom::thread::Thread);

impl Thread {
    pub fn id(&self) -> ThreadId {
        self.0.id()
    }

    pub fn name(&self) -> Option<&str> {
        self.0.name()
    }

    #[track_caller]
    pub fn unpark(&self) {
        self.0.unpark();
        log::record(None, Action::Call(Verb::Unpark(number_of(self.id()))), None);
    }
}

pub fn current() -> Thread {
    Thread(loom::thread::current())
}

#[track_caller]
pub fn park() {
    log::sleeping(None, loom::thread::park);
}

#[track_caller]
pub fn spawn<F: FnOnce() -> T + 'static, T: 'static>(work: F) -> JoinHandle<T> {
    JoinHandle::new(loom::thread::spawn(work))
}

#[derive(Debug)]
pub struct Builder(loom::thread::Builder);

impl Builder {
    #[allow(clippy::new_without_default, reason = "loom's has none")]
    pub fn new() -> Self {
        Self(loom::thread::Builder::new())
    }

    pub fn name(self, name: String) -> Self {
        Self(self.0.name(name))
    }

    pub fn stack_size(self, size: usize) -> Self {
        Self(self.0.stack_size(size))
    }

    #[track_caller]
    pub fn spawn<F, T>(self, work: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        Ok(JoinHandle::new(self.0.spawn(work)?))
    }
}

pub struct JoinHandle<T>(loom::thread::JoinHandle<T>, Thread);

impl<T> JoinHandle<T> {
    #[track_caller]
    fn new(handle: loom::thread::JoinHandle<T>) -> Self {
        let thread = Thread(handle.thread().clone());
        let number = number_of(thread.id());
        log::end_setup();
        log::record(None, Action::Call(Verb::Spawn(number)), None);
        thread.name().inspect(|name| log::name_thread(number, name));
        Self(handle, thread)
    }

    #[track_caller]
    pub fn join(self) -> std::thread::Result<T> {
        log::blocking(None, Verb::Join(number_of(self.1.id())), || self.0.join())
    }

    pub fn thread(&self) -> &Thread {
        &self.1
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").finish()
    }
}
