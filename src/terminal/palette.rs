//! Styles, with or without their colours.

use std::io::{self, IsTerminal};

use ratatui::style::{Color, Style};

/// Unlike `Color::Black`, this is the same in every theme, and bold doesn't make it grey.
pub const BLACK: Color = Color::Indexed(16);

#[derive(Clone, Copy, Debug)]
pub struct Palette {
    pub colour: bool,
}

impl Palette {
    /// Colour is only for a terminal, and never with `NO_COLOR`.
    pub fn for_stdout() -> Self {
        let allowed = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { colour: allowed && io::stdout().is_terminal() }
    }

    pub fn ink(self, colour: Color) -> Style {
        if self.colour { Style::new().fg(colour) } else { Style::new() }
    }

    pub fn fill(self, colour: Color) -> Style {
        self.ink_on(BLACK, colour)
    }

    pub fn ink_on(self, ink: Color, background: Color) -> Style {
        if self.colour { Style::new().fg(ink).bg(background) } else { Style::new() }
    }
}
