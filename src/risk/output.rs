//! Where a game's lines and boards go.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::Arc;

use super::event::Event;
use super::map;
use crate::sync::territory::{Graph, Scanner};

/// One thread at a time uses this, so it also keeps the territory's one scanner.
pub struct Output {
    pub scanner: Scanner,
    /// Nothing is printed while a live picture stands in for the lines.
    pub watched: bool,
    pub latest: Option<Event>,
    /// Whether a player's giving up has been printed.
    pub farewell_printed: bool,
    graph: Arc<Graph>,
    stdout: BufWriter<Stdout>,
    board_was_last: bool,
}

impl Output {
    pub fn new(scanner: Scanner, graph: Arc<Graph>, watched: bool) -> Self {
        Self {
            scanner,
            watched,
            latest: None,
            farewell_printed: false,
            graph,
            stdout: BufWriter::with_capacity(1 << 16, io::stdout()),
            board_was_last: false,
        }
    }

    pub fn event(&mut self, event: Event) -> io::Result<()> {
        self.latest = Some(event);
        if self.watched {
            return Ok(());
        }
        self.farewell_printed |= matches!(event, Event::GaveUp(_));
        self.board_was_last = false;
        writeln!(self.stdout, "{event}")?;
        self.stdout.flush()
    }

    pub fn board(&mut self) -> io::Result<()> {
        if self.watched {
            return Ok(());
        }
        self.board_was_last = true;
        map::write_board(&mut self.stdout, &self.graph, self.scanner.snapshot())?;
        self.stdout.flush()
    }

    /// Every player and every theft ends with a line, so a board with none after it is final.
    pub fn final_board(&mut self) -> io::Result<()> {
        if self.board_was_last { Ok(()) } else { self.board() }
    }
}
