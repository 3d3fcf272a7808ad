//! What a game's threads share.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, Mutex, OnceLock};

use super::event::Event;
use super::lock::lock;
use super::options::{Options, Stage};
use super::output::{Announcer, Output, Owners};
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

/// What the live picture says below the board.
#[derive(Clone, Default)]
pub struct News {
    /// The latest capture. It has a place of its own, so that it doesn't push out rarer events.
    pub capture: String,
    /// The latest other event, or answer to a key.
    pub message: String,
}

pub struct Game {
    pub options: Options,
    pub stage: Stage,
    pub graph: Arc<Graph>,
    /// A territory has one scanner, which the boards, Robin Hood and the picture share. No player
    /// takes this lock.
    pub scanner: Arc<Mutex<Scanner>>,
    pub observer: Observer,
    pub pace: Pace,
    /// For one thread at a time, so that no line lands inside a board.
    pub output: Mutex<Output>,
    pub news: Mutex<News>,
    pub stop: Stop,
    pub interruption: OnceLock<Interruption>,
    /// Set once the last line is written.
    pub is_output_complete: OnceLock<()>,
    standings: Vec<Standing>,
}

impl Game {
    pub fn new(options: Options, graph: Arc<Graph>, scanner: Scanner) -> (Self, Announcer) {
        let (stage, observer) = (options.preset(), scanner.observer());
        let scanner = Arc::new(Mutex::new(scanner));
        let owners = match options.quiet || options.watch {
            true => Owners::Snapshots(Arc::clone(&scanner)),
            false => Owners::Printed(lock(&scanner).snapshot().collect()),
        };
        let movers = usize::from(stage.players) + usize::from(stage.robin_hood);
        let (output, announcer) = Output::new(Arc::clone(&graph), owners, movers);
        let game = Self {
            observer,
            scanner,
            pace: Pace::new(&options),
            output: Mutex::new(output),
            news: Mutex::default(),
            standings: (0..stage.players).map(|_| Standing::default()).collect(),
            stop: Stop::default(),
            interruption: OnceLock::new(),
            is_output_complete: OnceLock::new(),
            options,
            stage,
            graph,
        };
        (game, announcer)
    }

    /// Each field's owner at one instant. It is a copy, so a slow reader doesn't keep the scanner.
    pub fn owners(&self) -> Vec<Option<PlayerId>> {
        lock(&self.scanner).snapshot().collect()
    }

    pub fn standings(&self) -> impl Iterator<Item = (PlayerId, &Standing)> {
        (0..self.stage.players).map(PlayerId::new).zip(&self.standings)
    }

    /// A capture earns a point, and a theft costs one.
    pub fn score(&self, event: Event) {
        let (player, points) = match event {
            Event::Captured(player, _) => (player, 1),
            Event::Robbed(player, _) => (player, -1),
            _ => return,
        };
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
