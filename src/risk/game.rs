//! What a game's threads share.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::options::{Options, Stage};
use super::output::{News, Output};
use super::pace::Pace;
use crate::stop::Stop;
use crate::sync::territory::{Graph, Observer, PlayerId, Scanner};

/// Why a game ended before its players had all given up.
#[derive(Debug)]
pub enum Interruption {
    Sigterm,
    QuitKey,
    OutputFailed(io::Error),
}

/// One player's result so far.
///
/// Ordering: neither value publishes other data, and the final points are read after a join.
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
    /// A territory has one scanner, which the boards, Robin Hood and the picture share. No player
    /// takes this lock.
    pub scanner: Mutex<Scanner>,
    pub observer: Observer,
    pub pace: Pace,
    /// For one thread at a time, so that no line lands inside a board.
    pub output: Mutex<Output>,
    pub news: Mutex<News>,
    pub stop: Stop,
    pub interruption: OnceLock<Interruption>,
    standings: Vec<Standing>,
}

impl Game {
    pub fn new(options: Options, graph: Arc<Graph>, scanner: Scanner) -> Self {
        let stage = options.preset();
        Self {
            observer: scanner.observer(),
            scanner: Mutex::new(scanner),
            pace: Pace::new(&options),
            output: Mutex::new(Output::new()),
            news: Mutex::default(),
            standings: (0..stage.players).map(|_| Standing::default()).collect(),
            stop: Stop::default(),
            interruption: OnceLock::new(),
            options,
            stage,
            graph,
        }
    }

    /// Each field's owner at one instant. It is a copy, so a slow reader doesn't keep the scanner.
    pub fn owners(&self) -> Vec<Option<PlayerId>> {
        lock(&self.scanner).snapshot().collect()
    }

    pub fn standings(&self) -> impl Iterator<Item = (PlayerId, &Standing)> {
        (0..self.stage.players).map(PlayerId::new).zip(&self.standings)
    }

    pub fn score(&self, player: PlayerId, points: i64) {
        self.standings[player.index()].points.fetch_add(points, Relaxed);
    }

    pub fn finish(&self, player: PlayerId) {
        self.standings[player.index()].finished.store(true, Relaxed);
        self.stop.notify();
    }

    pub fn any_finished(&self) -> bool {
        self.standings.iter().any(Standing::finished)
    }

    pub fn all_finished(&self) -> bool {
        self.standings.iter().all(Standing::finished)
    }

    /// Stops play. The main thread then ends the game.
    pub fn interrupt(&self, why: Interruption) {
        let _ = self.interruption.set(why);
        self.stop.raise();
    }
}

/// A thread's panic is reported when it is joined, so poisoning adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
