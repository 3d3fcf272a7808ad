//! When the players may go on: the time that a move takes, pausing, stepping and freezing.
//!
//! A player passes two gates in each move: one before it picks a field, and one before it commits.
//! At the second it holds its fields, so conflicting moves really do queue up behind it.
//!
//! | The game is | The gate before a pick opens | The gate before a commit opens |
//! |---|---|---|
//! | running | at once | when the move's time is up, unless the player is frozen |
//! | paused | by a step | by a step, unless the player is frozen |
//!
//! Only `--watch` has these controls. In any other game a move just sleeps, and takes no lock here.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::clock::Clock;
use super::lock::lock;
use super::options::Options;
use crate::stop::{Stop, Stopped};
use crate::sync::territory::PlayerId;

/// A step runs through illegal picks until it finds a legal one, but through this many at most,
/// because the player may have none.
const PICKS_PER_STEP: u32 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gate {
    Pick,
    Commit,
}

#[derive(Clone)]
pub struct Controls {
    pub clock: Clock,
    pub players: Vec<Status>,
    /// Counts the changes by keys, so that a waiting player can tell that there was one.
    version: u64,
}

#[derive(Clone, Default)]
pub struct Status {
    pub frozen: bool,
    /// The game time at which the player is due to pass the gate that it stands at.
    pub gate: Option<(Duration, Gate)>,
    /// After a step through the first gate, how many more picks it may make in a paused game.
    picks_left: Option<u32>,
}

impl Status {
    /// The gate that the player stands at, unless it is frozen there.
    fn passable_gate(&self) -> Option<(Duration, Gate)> {
        self.gate.filter(|&(_, gate)| gate == Gate::Pick || !self.frozen)
    }
}

impl Controls {
    /// Lets the player who is due first through its gate. Returns `None` if no gate can open.
    pub fn step(&mut self) -> Option<(PlayerId, Gate)> {
        let players = self.players.iter().zip((0..).map(PlayerId::new));
        let ((due, gate), player) =
            players.filter_map(|(status, player)| Some((status.passable_gate()?, player))).min()?;
        self.clock.skip_past(due);
        let status = &mut self.players[player.index()];
        (status.gate, status.picks_left) = (None, (gate == Gate::Pick).then_some(PICKS_PER_STEP));
        Some((player, gate))
    }
}

pub struct Pace {
    move_time: Duration,
    is_watched: bool,
    controls: Mutex<Controls>,
    /// Spares a running game the lock on each of its many illegal picks.
    /// Ordering: it carries no data, and a player that reads it late still stops before its commit.
    is_paused: AtomicBool,
}

impl Pace {
    pub fn new(options: &Options) -> Self {
        let players = vec![Status::default(); options.preset().players.into()];
        Self {
            move_time: Duration::from_millis(options.move_ms.into()),
            is_watched: options.watch,
            controls: Mutex::new(Controls { clock: Clock::start(), players, version: 0 }),
            is_paused: AtomicBool::new(false),
        }
    }

    pub fn controls(&self) -> Controls {
        lock(&self.controls).clone()
    }

    /// Changes the controls, and wakes the players that wait on `stop`.
    pub fn change(&self, stop: &Stop, change: impl FnOnce(&mut Controls)) {
        let mut controls = lock(&self.controls);
        controls.version += 1;
        change(&mut controls);
        self.is_paused.store(controls.clock.is_paused(), Relaxed);
        drop(controls);
        stop.notify();
    }

    pub fn before_pick(&self, player: PlayerId, stop: &Stop) -> Result<(), Stopped> {
        if !self.is_paused.load(Relaxed) {
            return Ok(());
        }
        let mut controls = lock(&self.controls);
        let picks_left = controls.players[player.index()].picks_left.take();
        let delay = match picks_left {
            None => Duration::ZERO,
            // It found no move, so the next steps go to the other players.
            Some(0) => self.move_time,
            Some(picks) => {
                controls.players[player.index()].picks_left = Some(picks - 1);
                return Ok(());
            }
        };
        drop(controls);
        self.wait(player, Gate::Pick, delay, stop)
    }

    pub fn before_commit(&self, player: PlayerId, stop: &Stop) -> Result<(), Stopped> {
        match self.is_watched {
            true => self.wait(player, Gate::Commit, self.move_time, stop),
            false => stop.sleep(self.move_time),
        }
    }

    fn wait(&self, id: PlayerId, gate: Gate, delay: Duration, stop: &Stop) -> Result<(), Stopped> {
        let mut controls = lock(&self.controls);
        let due = controls.clock.now() + delay;
        let status = &mut controls.players[id.index()];
        (status.gate, status.picks_left) = (Some((due, gate)), None);
        // Either a step or the clock takes the player away from the gate.
        while controls.players[id.index()].gate.is_some() {
            let time_left = match controls.players[id.index()].passable_gate() {
                Some((_, Gate::Pick)) => controls.clock.real_time_until(Duration::ZERO),
                Some((_, Gate::Commit)) => controls.clock.real_time_until(due),
                None => None,
            };
            if time_left == Some(Duration::ZERO) {
                controls.players[id.index()].gate = None;
            } else {
                let version = controls.version;
                drop(controls);
                let has_changed = || lock(&self.controls).version != version;
                stop.wait(time_left.unwrap_or(Duration::MAX), has_changed)?;
                controls = lock(&self.controls);
            }
        }
        stop.check()
    }
}
