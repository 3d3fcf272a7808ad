//! The state of the full-screen game, and what keys and datagrams do to it.

use std::collections::VecDeque;
use std::time::Instant;

use ratatui::crossterm::event::KeyCode;

use super::knowledge::Knowledge;
use super::unanswered;
use crate::mages::protocol::{Cast, Name, Reply, Seen, Spell, Square, describe_reply};

const LOG_KEPT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Won,
    Lost,
}

pub struct Session {
    pub name: Name,
    pub known: Knowledge,
    pub cursor: Square,
    /// The newest entry first.
    pub log: VecDeque<String>,
    pub ending: Option<Ending>,
}

impl Session {
    pub fn new(name: Name, known: Knowledge) -> Self {
        let cursor = Square { x: known.size / 2, y: known.size / 2 };
        let log = known.pouch().map(|_| "The game is on".into()).into_iter().collect();
        Self { name, known, cursor, log, ending: None }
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
        if let Err(hindrance) = self.known.check(cast, now) {
            self.write(format!("Not cast: {hindrance}"));
            return None;
        }
        self.known.note_cast(cast, now);
        self.write(format!("Sent {cast}"));
        Some(cast)
    }

    pub fn hear(&mut self, datagram: &[u8], now: Instant) {
        let Some(reply) = Reply::decode(datagram) else {
            return self.write(describe_reply(datagram));
        };
        match reply {
            Reply::Pouch(_) if self.known.pouch().is_none() => self.write("The game is on".into()),
            Reply::Pouch(_) => {}
            Reply::Sight(sight) => {
                let count = |seen| sight.as_flattened().iter().filter(|&&s| s == seen).count();
                let (mine, theirs) = (count(Seen::Mine), count(Seen::Theirs));
                self.write(format!("You see {mine} of yours, {theirs} of theirs"));
            }
            Reply::Won => self.ending = self.ending.or(Some(Ending::Won)),
            Reply::Lost => self.ending = self.ending.or(Some(Ending::Lost)),
        }
        self.known.hear(reply, now).into_iter().for_each(|line| self.write(line));
    }

    /// Logs the casts that are overdue. Every datagram that came before `now` must have been heard.
    pub fn settle(&mut self, now: Instant) {
        if self.known.answers.deadline().is_none_or(|deadline| now < deadline) {
            return;
        }
        let (casts, unanswered) = self.known.answers.close();
        if let Some(warning) = unanswered::explain(&casts, unanswered, &self.known, false) {
            self.write(warning);
        }
        match casts[..] {
            _ if unanswered == casts.len() => {}
            [cast] => self.write(format!("{cast} may have worked: divine to see")),
            _ => self.write("Some casts may have worked: divine to see which".into()),
        }
    }

    pub fn write(&mut self, line: String) {
        self.log.truncate(LOG_KEPT - 1);
        self.log.push_front(line);
    }
}
