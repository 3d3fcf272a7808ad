//! What the keys do.

use ratatui::crossterm::event::KeyCode;

use crate::risk::game::{Game, Interruption};
use crate::risk::lock::lock;
use crate::risk::pace::{Controls, Gate};
use crate::risk::robin_hood::Caller;
use crate::risk::rules::letter;
use crate::sync::territory::{Activity, PlayerId};

pub fn help(game: &Game) -> String {
    let robin_hood = if game.stage.robin_hood { "r Robin Hood  " } else { "" };
    format!("space pause  s step  -/+ speed  ↑/↓ choose  f freeze/thaw  {robin_hood}q quit")
}

#[derive(Default)]
pub struct Keys {
    chosen: u8,
    /// Steps that were asked for and not yet taken.
    pending_steps: u32,
}

impl Keys {
    pub fn chosen(&self) -> PlayerId {
        PlayerId::new(self.chosen)
    }

    pub fn press(&mut self, key: KeyCode, game: &Game, robin_hood: &Caller) {
        let (chosen, players) = (self.chosen(), game.stage.players);
        game.pace.change(&game.stop, |Controls { clock, players: statuses, .. }| match key {
            KeyCode::Char(' ' | 'p') => {
                self.pending_steps = 0;
                clock.set_paused(!clock.is_paused());
            }
            KeyCode::Char('s') => {
                self.pending_steps += 1;
                clock.set_paused(true);
            }
            KeyCode::Char('-' | '_') | KeyCode::Left => clock.change_speed(-1),
            KeyCode::Char('+' | '=') | KeyCode::Right => clock.change_speed(1),
            KeyCode::Up | KeyCode::Char('k') => self.chosen = (self.chosen + players - 1) % players,
            KeyCode::Down | KeyCode::Tab | KeyCode::Char('j') => {
                self.chosen = (self.chosen + 1) % players;
            }
            KeyCode::Char('f') => {
                let frozen = &mut statuses[chosen.index()].frozen;
                *frozen = !*frozen;
                let effect =
                    if *frozen { "can't end a move until it is thawed" } else { "is thawed" };
                lock(&game.news).message = format!("Player {} {effect}", letter(chosen));
            }
            KeyCode::Char('r') if game.stage.robin_hood => _ = robin_hood.try_send(()),
            KeyCode::Char('q') | KeyCode::Esc => game.interrupt(Interruption::QuitKey),
            _ => {}
        });
    }

    /// Takes a pending step once the previous one is over.
    pub fn step_if_ready(&mut self, game: &Game) {
        let statuses = game.pace.controls().players;
        let at_rest = game.standings().zip(statuses).all(|((player, standing), status)| {
            let is_waiting =
                matches!(game.observer.activity(Some(player)), Activity::Waiting { .. });
            standing.finished() || status.gate.is_some() || is_waiting
        });
        if self.pending_steps == 0 || !at_rest {
            return;
        }
        self.pending_steps -= 1;
        // The message is written before the player goes on, so it can't replace the player's own.
        game.pace.change(&game.stop, |controls| {
            lock(&game.news).message = match controls.step() {
                Some((who, Gate::Pick)) => format!("Step: {} picks its next field", letter(who)),
                Some((who, Gate::Commit)) => format!("Step: {} ends its move", letter(who)),
                None => "No step: all are frozen or waiting".into(),
            };
        });
    }
}
