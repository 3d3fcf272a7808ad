//! What a game's threads share.

use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};

use super::event::Event;
use super::options::{Options, Stage};
use super::output::Output;
use crate::edge::stop::{Stop, Stopped};
use crate::sync::queue::{Queue, Waiting};
use crate::sync::territory::{Graph, PlayerId, Scanner};

const MAX_CALLS: NonZeroUsize = NonZeroUsize::new(1 << 16).unwrap();

/// Why a game ended before its players had all given up.
#[derive(Debug)]
pub enum Interruption {
    Sigterm,
    QuitKey,
    OutputFailed(io::Error),
}

/// Ordering: both values stand alone, and the final ones are read after the threads are joined.
#[derive(Default)]
pub struct Standing {
    points: AtomicI64,
    finished: AtomicBool,
}

impl Standing {
    pub fn points(&self) -> i64 {
        self.points.load(Relaxed)
    }

    pub fn finished(&self) -> bool {
        self.finished.load(Relaxed)
    }
}

pub struct Game {
    pub options: Options,
    pub stage: Stage,
    pub graph: Arc<Graph>,
    /// Thefts that were called for and have not begun.
    pub calls: Queue<()>,
    pub stop: Stop,
    pub interruption: OnceLock<Interruption>,
    standings: Vec<Standing>,
    output: Mutex<Output>,
    main_thread: Thread,
}

impl Game {
    pub fn new(options: Options, graph: Arc<Graph>, scanner: Scanner) -> Self {
        let stage = options.preset();
        Self {
            output: Mutex::new(Output::new(scanner, Arc::clone(&graph), options.watch)),
            standings: (0..stage.players).map(|_| Standing::default()).collect(),
            calls: Queue::with_waiting(MAX_CALLS, Waiting::Park),
            stop: Stop::default(),
            interruption: OnceLock::new(),
            main_thread: thread::current(),
            options,
            stage,
            graph,
        }
    }

    pub fn standings(&self) -> impl Iterator<Item = (PlayerId, &Standing)> {
        (0..self.stage.players).map(PlayerId::new).zip(&self.standings)
    }

    pub fn score(&self, player: PlayerId, points: i64) {
        self.standings[player.index()].points.fetch_add(points, Relaxed);
    }

    pub fn finish(&self, player: PlayerId) {
        self.standings[player.index()].finished.store(true, Relaxed);
        self.main_thread.unpark();
    }

    pub fn all_finished(&self) -> bool {
        self.standings.iter().all(Standing::finished)
    }

    /// Never waits, so that the caller stays free to see SIGTERM. Past the limit, a call merges
    /// with those before it, as pending signals do.
    pub fn call_robin_hood(&self) {
        let _ = self.calls.try_push(());
    }

    /// Stops play, and wakes the main thread so that it can end the game.
    pub fn interrupt(&self, why: Interruption) {
        let _ = self.interruption.set(why);
        self.stop.raise();
        self.main_thread.unpark();
    }

    pub fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `write` with the output to itself, unless play has stopped. A failure stops play.
    pub fn print<T>(&self, write: impl FnOnce(&mut Output) -> io::Result<T>) -> Result<T, Stopped> {
        let mut output = self.output();
        self.stop.check()?;
        write(&mut output).map_err(|error| {
            self.interrupt(Interruption::OutputFailed(error));
            Stopped
        })
    }

    pub fn report(&self, event: Event) -> Result<(), Stopped> {
        let a_move = matches!(event, Event::Captured(..) | Event::Refused(..));
        if a_move && (self.options.quiet || self.options.watch) {
            return self.stop.check();
        }
        self.print(|output| output.event(event))
    }
}
