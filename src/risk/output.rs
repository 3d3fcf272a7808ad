//! A game's lines and boards on stdout, in an order in which they could have happened.
//!
//! A mover can't print while it has its claim, since a slow reader would then hold up other moves.
//! But once the claim has ended, a later move or a board could be printed first. So:
//!
//! 1. While it has the claim, the mover *announces* its change in a lock-free channel. Changes that
//!    conflict are therefore in the channel in their real order.
//! 2. After the commit, it prints every announced change. That includes its own.
//! 3. A board is the starting position with the printed changes applied, so it agrees with the
//!    lines above it.
//!
//! With `--quiet` a capture has no line and is not announced, and a board is a snapshot.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::{Arc, Mutex};

use super::event::Event;
use super::lock::lock;
use super::map;
use crate::sync::channel::{self, LockFree, Receiver, Sender};
use crate::sync::territory::{Graph, Illegal, PlayerId, Scanner};

/// A mover's end of the channel of changes.
#[derive(Clone)]
pub struct Announcer(Sender<Event, LockFree>);

impl Announcer {
    /// Call this under the claim, just before the commit. It never waits.
    pub fn announce(&self, change: Event) {
        self.0.try_send(change).expect("a mover prints each change before it announces the next");
    }
}

/// Where a board's owners come from.
pub enum Owners {
    /// Each field's owner according to the lines so far.
    Printed(Vec<Option<PlayerId>>),
    Snapshots(Arc<Mutex<Scanner>>),
}

pub struct Output {
    stdout: BufWriter<Stdout>,
    graph: Arc<Graph>,
    owners: Owners,
    announced: Receiver<Event, LockFree>,
    board_was_last: bool,
}

impl Output {
    /// `movers` is the number of threads that will announce changes.
    pub fn new(graph: Arc<Graph>, owners: Owners, movers: usize) -> (Self, Announcer) {
        let (announcer, announced) = channel::lock_free(movers);
        let stdout = BufWriter::with_capacity(1 << 16, io::stdout());
        (Self { stdout, graph, owners, announced, board_was_last: false }, Announcer(announcer))
    }

    /// Prints the announced changes. A theft's line is followed by the board.
    pub fn changes(&mut self) -> io::Result<()> {
        while let Ok(change) = self.announced.try_recv() {
            match (&mut self.owners, change) {
                (Owners::Printed(owners), Event::Captured(player, field)) => {
                    owners[field.index()] = Some(player);
                }
                (Owners::Printed(owners), Event::Robbed(_, field)) => owners[field.index()] = None,
                _ => {}
            }
            self.line(change)?;
            if let Event::Robbed(..) = change {
                self.board()?;
            }
        }
        Ok(())
    }

    /// Whether the lines so far contradict `event`. A refusal has no claim, so the field that a
    /// player found to be its own may have been taken since. A field that was out of reach stays
    /// so, because only the player itself can gain a neighbour.
    pub fn contradicts(&self, event: Event) -> bool {
        match (&self.owners, event) {
            (Owners::Printed(owners), Event::Refused(player, field, Illegal::AlreadyOwned)) => {
                owners[field.index()] != Some(player)
            }
            _ => false,
        }
    }

    pub fn line(&mut self, event: Event) -> io::Result<()> {
        self.board_was_last = false;
        writeln!(self.stdout, "{event}")?;
        self.stdout.flush()
    }

    pub fn board(&mut self) -> io::Result<()> {
        let snapshot: Vec<_>;
        let owners = match &self.owners {
            Owners::Printed(owners) => owners,
            Owners::Snapshots(scanner) => {
                // A copy, so that a slow reader doesn't keep the scanner.
                snapshot = lock(scanner).snapshot().collect();
                if !self.announced.is_empty() {
                    // The snapshot may show a theft that has no line yet. Robin Hood is about to
                    // print that line, and a newer board.
                    return Ok(());
                }
                &snapshot
            }
        };
        self.board_was_last = true;
        map::write_board(&mut self.stdout, &self.graph, owners.iter().copied())?;
        self.stdout.flush()
    }

    /// Each player ends with a line, and each theft with a board. So once all players have
    /// finished, a board with no line after it is the final one already.
    pub fn final_board(&mut self) -> io::Result<()> {
        if self.board_was_last { Ok(()) } else { self.board() }
    }
}
