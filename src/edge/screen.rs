//! A full-screen terminal that is restored however the program ends.

use std::ffi::c_int;
use std::time::Duration;
use std::{io, thread};

use ratatui::crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};
use ratatui::crossterm::{cursor, execute};
use ratatui::style::{Color, Style};
use ratatui::{DefaultTerminal, Frame};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// How long a frame stays up when no key is pressed.
const FRAME: Duration = Duration::from_millis(50);

pub struct Screen(DefaultTerminal);

impl Screen {
    /// Takes over the terminal. The `fatal` signals still end the program, after restoring it.
    pub fn open(fatal: &[c_int]) -> io::Result<Self> {
        let mut signals = Signals::new(fatal)?;
        thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                let _no_more_frames = io::stdout().lock();
                restore();
                let _ = emulate_default_handler(signal);
            }
        })?;
        ratatui::try_init().map(Self).inspect_err(|_| restore())
    }

    /// Draws a frame, and waits for a key until the next is due. Ctrl-C reads as Esc.
    pub fn show(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<Option<KeyCode>> {
        self.0.draw(draw)?;
        if !event::poll(FRAME)? {
            return Ok(None);
        }
        Ok(match event::read()? {
            Event::Key(key) if key.kind == KeyEventKind::Release => None,
            Event::Key(key) if key.modifiers.contains(KeyModifiers::CONTROL) => {
                (key.code == KeyCode::Char('c')).then_some(KeyCode::Esc)
            }
            Event::Key(key) => Some(match key.code {
                KeyCode::Char(c) => KeyCode::Char(c.to_ascii_lowercase()),
                other => other,
            }),
            _ => None,
        })
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    let _ = ratatui::try_restore();
    let _ = execute!(io::stdout(), cursor::Show);
}

/// Makes styles, with or without their colours.
#[derive(Clone, Copy, Debug)]
pub struct Palette {
    pub colour: bool,
}

impl Palette {
    pub fn ink(self, colour: Color) -> Style {
        if self.colour { Style::new().fg(colour) } else { Style::new() }
    }

    pub fn fill(self, colour: Color) -> Style {
        if self.colour { Style::new().fg(Color::Black).bg(colour) } else { Style::new() }
    }
}
