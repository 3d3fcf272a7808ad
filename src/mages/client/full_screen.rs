//! The loop of the full-screen game.

use std::time::{Duration, Instant};

use ratatui::crossterm::event::KeyCode;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::knowledge::Knowledge;
use super::link::Link;
use super::session::{Ending, Session};
use super::{Error, unanswered, view};
use crate::mages::protocol::Request;
use crate::terminal::palette::Palette;
use crate::terminal::screen::Screen;

/// A flood of datagrams must leave time for the keys.
const DATAGRAMS_PER_FRAME: usize = 256;

/// Plays until the player leaves, and returns a few words on how the game ended.
pub fn play(link: &Link, known: Knowledge) -> Result<String, Error> {
    let mut session = Session::new(link.name, known);
    let palette = Palette::for_stdout();
    let mut screen = Screen::open(&[SIGHUP, SIGINT, SIGQUIT, SIGTERM]).map_err(Error::Terminal)?;
    loop {
        let key = screen.show(|frame| view::draw(frame, &session, palette, Instant::now()));
        let key = key.map_err(Error::Terminal)?;
        if session.ending.is_none() {
            exchange(&mut session, link, key)?;
        }
        if let Some(KeyCode::Char('q') | KeyCode::Esc) = key {
            return leave(&session, link);
        }
    }
}

fn exchange(session: &mut Session, link: &Link, key: Option<KeyCode>) -> Result<(), Error> {
    // What has already arrived comes first, since it cannot answer a cast that is sent now.
    for _ in 0..DATAGRAMS_PER_FRAME {
        let now = Instant::now();
        let Some(datagram) = link.receive(Duration::ZERO)? else {
            session.settle(now);
            if let Some(advice) = link.check_silence(now)? {
                session.write(advice.into());
            }
            break;
        };
        session.hear(&datagram, now);
        if session.ending.is_some() {
            return Ok(());
        }
    }
    if let Some(cast) = key.and_then(|key| session.press(key, Instant::now())) {
        link.send(&Request::Cast(cast).encode())?;
    }
    Ok(())
}

fn leave(session: &Session, link: &Link) -> Result<String, Error> {
    Ok(match session.ending {
        Some(Ending::Won) => "You won.".into(),
        Some(Ending::Lost) => "You lost.".into(),
        None => {
            link.send(&Request::Quit.encode())?;
            match session.known.pouch() {
                Some(_) => "You surrendered.".into(),
                None => format!("You left. {}", unanswered::EARLY_SURRENDER),
            }
        }
    })
}
