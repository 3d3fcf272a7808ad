//! Tasks that a test polls by hand, and threads that are known to be asleep.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use lockfree_games::sync::channel::{Flavor, Permit, RecvError, SendError, Sender};

use super::kinds::{Kind, Rx, Tx};

/// A wait that lasts this long is taken for a hang.
pub const FOR_EVER: Duration = Duration::from_secs(60);

/// Waits for something that another thread is going to do, and returns whether it came.
pub fn eventually(mut has_come: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !has_come() {
        if start.elapsed() > FOR_EVER {
            return false;
        }
        thread::yield_now();
    }
    true
}

/// A waker that only remembers that it was woken.
#[derive(Default)]
pub struct Flag(AtomicBool);

impl Flag {
    pub fn is_woken(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub fn clear(&self) {
        self.0.store(false, SeqCst);
    }

    /// Polls as an executor would: again and again, for as long as the task wakes itself.
    pub fn run<R>(self: &Arc<Self>, mut poll: impl FnMut(&mut Context<'_>) -> Poll<R>) -> Poll<R> {
        let waker = Waker::from(Arc::clone(self));
        for _ in 0..1_000_000 {
            self.clear();
            let result = poll(&mut Context::from_waker(&waker));
            if result.is_ready() || !self.is_woken() {
                return result;
            }
        }
        panic!("the task never stops waking itself");
    }
}

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

/// A future with a waker of its own.
pub struct Task<R> {
    future: Pin<Box<dyn Future<Output = R> + Send>>,
    pub flag: Arc<Flag>,
}

impl<R> Task<R> {
    pub fn new(future: impl Future<Output = R> + Send + 'static) -> Self {
        Self { future: Box::pin(future), flag: Arc::default() }
    }

    pub fn run(&mut self) -> Poll<R> {
        self.flag.run(|context| self.future.as_mut().poll(context))
    }

    pub fn poll_once(&mut self) -> Poll<R> {
        self.future.as_mut().poll(&mut Context::from_waker(&Arc::clone(&self.flag).into()))
    }

    /// Runs it until it has to wait.
    #[track_caller]
    pub fn waiting(mut self) -> Self {
        assert!(self.run().is_pending());
        self
    }

    /// Runs it, whether it then waits or ends. A send waits on a rendezvous, and ends elsewhere.
    pub fn started(mut self) -> Self {
        let _ = self.run();
        self
    }

    pub fn is_woken(&self) -> bool {
        self.flag.is_woken()
    }

    /// It must have been woken, and must now end.
    #[track_caller]
    pub fn finish(&mut self) -> R {
        assert!(self.is_woken(), "the task was not woken");
        let Poll::Ready(result) = self.run() else { panic!("the task still waits") };
        result
    }
}

impl Task<Result<u32, RecvError>> {
    pub fn receiving<K: Kind>(rx: &Rx<u32, K>) -> Self {
        let mut rx = rx.clone();
        Self::new(async move { K::recv_async(&mut rx).await })
    }
}

impl Task<Result<(), SendError<u32>>> {
    pub fn sending<K: Kind>(tx: &Tx<u32, K>, item: u32) -> Self {
        let mut tx = tx.clone();
        Self::new(async move { K::send_async(&mut tx, item).await })
    }
}

impl<F: Flavor> Task<Result<Permit<u32, F>, SendError<()>>> {
    pub fn reserving(tx: &Sender<u32, F>) -> Self {
        let tx = tx.clone();
        Self::new(async move { tx.reserve_async().await })
    }
}

/// Exactly one of the two must have been woken. It comes first.
#[track_caller]
pub fn woken_first<R>([one, other]: [Task<R>; 2]) -> [Task<R>; 2] {
    assert_ne!(one.is_woken(), other.is_woken());
    if one.is_woken() { [one, other] } else { [other, one] }
}

/// Starts a thread that will have to wait. On Linux, this returns once it sleeps.
pub fn sleeper<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> JoinHandle<R> {
    #[cfg(target_os = "linux")]
    {
        let (id, ids) = std::sync::mpsc::channel();
        let thread = thread::spawn(move || {
            id.send(rustix::thread::gettid()).unwrap();
            work()
        });
        wait_until_asleep(ids.recv().unwrap());
        thread
    }
    #[cfg(not(target_os = "linux"))]
    thread::spawn(work)
}

#[cfg(target_os = "linux")]
pub fn wait_until_asleep(thread: rustix::thread::Pid) {
    let stat = format!("/proc/self/task/{}/stat", thread.as_raw_nonzero());
    while !std::fs::read_to_string(&stat).unwrap().contains(") S ") {
        thread::yield_now();
    }
}

/// It is empty once the thread has ended.
#[cfg(target_os = "linux")]
pub fn state_and_switches(thread: rustix::thread::Pid) -> String {
    let status =
        std::fs::read_to_string(format!("/proc/self/task/{}/status", thread.as_raw_nonzero()));
    let is_wanted = |line: &&str| line.contains("State:") || line.contains("ctxt");
    status.unwrap_or_default().lines().filter(is_wanted).collect()
}

/// A thread that spins is never asleep, and one that polls on a timer keeps being switched in.
#[cfg(target_os = "linux")]
pub fn stays_asleep(thread: rustix::thread::Pid) -> bool {
    (0..200).any(|_| {
        let before = state_and_switches(thread);
        thread::sleep(Duration::from_millis(50));
        before.contains("sleeping") && state_and_switches(thread) == before
    })
}
