//! The full-screen game: its state, its keys and its loop.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use ratatui::crossterm::event::KeyCode;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::knowledge::Knowledge;
use super::link::Link;
use super::{Error, view};
use crate::edge::console;
use crate::edge::screen::{Palette, Screen};
use crate::mages::protocol::{Cast, Name, Reply, Request, Seen, Spell, Square, describe_reply};

const LOG_KEPT: usize = 200;
/// A flood of datagrams must leave time for the keys.
const DATAGRAMS_A_FRAME: usize = 256;

pub struct Table {
    pub name: Name,
    pub known: Knowledge,
    pub cursor: Square,
    /// The newest line first.
    pub log: VecDeque<String>,
    /// `Reply::Won` or `Reply::Lost`.
    pub verdict: Option<Reply>,
}

/// Plays until the player leaves, and returns a line on how the game ended.
pub fn play(link: &Link, board_size: u16) -> Result<&'static str, Error> {
    let mut table = Table::new(link.name, board_size);
    let palette = Palette { colour: console::wants_colour() };
    let mut screen = Screen::open(&[SIGHUP, SIGINT, SIGQUIT, SIGTERM]).map_err(Error::Terminal)?;
    loop {
        let key = screen.show(|frame| view::draw(frame, &table, palette, Instant::now()));
        let key = key.map_err(Error::Terminal)?;
        match (key, table.verdict) {
            (Some(KeyCode::Char('q') | KeyCode::Esc), verdict) => {
                return Ok(match verdict {
                    Some(Reply::Won) => "You won.",
                    Some(_) => "You lost.",
                    None => {
                        link.send(&Request::Quit.encode())?;
                        if table.known.pouch.is_some() { "You surrendered." } else { "You left." }
                    }
                });
            }
            (_, Some(_)) => {}
            (key, None) => {
                if let Err(error) = table.exchange(link, key) {
                    link.leftovers().for_each(|datagram| table.hear(&datagram));
                    table.verdict.ok_or(error)?;
                }
            }
        }
    }
}

impl Table {
    pub fn new(name: Name, board_size: u16) -> Self {
        let cursor = Square { x: board_size / 2, y: board_size / 2 };
        Self {
            name,
            known: Knowledge::new(board_size),
            cursor,
            log: VecDeque::new(),
            verdict: None,
        }
    }

    fn exchange(&mut self, link: &Link, key: Option<KeyCode>) -> Result<(), Error> {
        if let Some(cast) = key.and_then(|key| self.press(key, Instant::now())) {
            link.send(&Request::Cast(cast).encode())?;
        }
        for _ in 0..DATAGRAMS_A_FRAME {
            let Some(datagram) = link.receive(Duration::ZERO)? else { break };
            self.hear(&datagram);
        }
        link.probe_if_silent()
    }

    /// Returns the cast to send, if the key makes one.
    pub fn press(&mut self, key: KeyCode, now: Instant) -> Option<Cast> {
        let last = self.known.size - 1;
        let Square { x, y } = &mut self.cursor;
        match key {
            KeyCode::Left | KeyCode::Char('h') => *x = x.saturating_sub(1),
            KeyCode::Right | KeyCode::Char('l') => *x = last.min(*x + 1),
            KeyCode::Up | KeyCode::Char('k') => *y = y.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => *y = last.min(*y + 1),
            KeyCode::Char('d') => return self.cast(Spell::Divination, now),
            KeyCode::Char('s') => return self.cast(Spell::Summon, now),
            KeyCode::Char('f') => return self.cast(Spell::Fireball, now),
            _ => {}
        }
        None
    }

    fn cast(&mut self, spell: Spell, now: Instant) -> Option<Cast> {
        let cast = Cast { spell, at: self.cursor };
        let outcome = self.known.cast(cast, now);
        self.write(match outcome {
            Ok(()) => cast.to_string(),
            Err(hindrance) => format!("Not cast: {hindrance}"),
        });
        outcome.ok().map(|()| cast)
    }

    pub fn hear(&mut self, datagram: &[u8]) {
        let Some(reply) = Reply::decode(datagram) else {
            return self.write(describe_reply(datagram));
        };
        match reply {
            Reply::Pouch(_) if self.known.pouch.is_none() => self.write("The game is on".into()),
            Reply::Pouch(_) => {}
            Reply::Sight(sight) => {
                let count = |seen| sight.as_flattened().iter().filter(|&&s| s == seen).count();
                let (mine, theirs) = (count(Seen::Mine), count(Seen::Theirs));
                self.write(format!("You see {mine} of yours, {theirs} of theirs"));
            }
            Reply::Won | Reply::Lost => self.verdict = self.verdict.or(Some(reply)),
        }
        self.known.hear(reply);
    }

    fn write(&mut self, line: String) {
        self.log.truncate(LOG_KEPT - 1);
        self.log.push_front(line);
    }
}
