//! How a field looks. Its text says everything: brackets are locks, and the letter is the owner.
//! The colours repeat that: a tile is its owner's colour, a move is on white, and a waiter's lock
//! is on black.

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::moves::{Lock, Marks, Mover, initial};
use crate::risk::rules::{MAX_PLAYERS, letter};
use crate::sync::territory::{Field, PlayerId};
use crate::terminal::palette::{BLACK, Palette};

/// Each player's colour, from the 256-colour palette, the most distinct first. All are light, to
/// contrast with black.
const COLOURS: [u8; MAX_PLAYERS as usize] = [
    203, 75, 220, 77, 177, 51, 208, 218, 148, 105, 180, 36, 199, 153, 229, 174, 121, 39, 172, 141,
    250, 106, 211, 73, 190, 110,
];
const WHITE: Color = Color::Indexed(231);
const RED: Color = Color::Indexed(124);
const LEGEND_COLUMN: usize = 26;

pub fn colour(mover: Mover) -> Color {
    mover.map_or(WHITE, |player| Color::Indexed(COLOURS[player.index()]))
}

/// The mover's colour as a background. Without colour, reverse video.
pub fn highlight(mover: Mover, palette: Palette) -> Style {
    if palette.colour { palette.fill(colour(mover)) } else { Style::new().reversed() }
}

/// How much of a label there is room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// One character: `#`.
    Symbol,
    /// `[A]?`
    Owner,
    /// `[17A]?`
    Number,
}

impl Detail {
    /// The width of the widest label on a board of this many fields.
    pub fn width(self, fields: usize) -> usize {
        match self {
            Self::Symbol => 1,
            Self::Owner => 4,
            Self::Number => 4 + (fields - 1).to_string().len(),
        }
    }
}

pub struct Label<'a> {
    pub field: Field,
    pub owner: Option<PlayerId>,
    pub marks: &'a Marks,
    pub palette: Palette,
}

impl Label<'_> {
    /// The owner's colour, whatever happens on the field.
    pub fn background(&self) -> Style {
        self.owner.map_or(Style::reset(), |_| self.palette.fill(colour(self.owner)))
    }

    /// The label, with its number padded to `digits`. An unlocked field has spaces for brackets.
    pub fn line(&self, detail: Detail, digits: usize) -> Line<'static> {
        let (open, close, symbol) = match self.marks.locks.last() {
            Some((Lock::Fast, _)) => ('[', ']', '#'),
            Some((Lock::Fallback, _)) => ('{', '}', '@'),
            Some((Lock::Waiter, _)) => ('<', '>', '!'),
            Some((Lock::Shared, _)) => ('(', ')', '+'),
            None => (' ', ' ', self.owner.map_or('·', letter)),
        };
        let style = self.lock_style().unwrap_or(self.background());
        let query = Span::styled("?", self.palette.ink_on(WHITE, RED).bold());
        if detail == Detail::Symbol {
            let is_awaited = self.marks.awaited && !matches!(symbol, '#' | '@');
            return if is_awaited { query } else { Span::styled(symbol.to_string(), style) }.into();
        }
        let number = format!("{:>digits$}", self.field.0);
        let number = if detail == Detail::Number { &number } else { "" };
        let text = format!("{open}{number}{}{close}", letter(self.owner));
        match self.marks.awaited {
            true => vec![Span::styled(text.trim_end().to_owned(), style), query].into(),
            false => Span::styled(text, style).into(),
        }
    }

    /// Who has locked the field, for tiles that have a second row.
    pub fn caption(&self, width: usize) -> Option<Span<'static>> {
        let names: Vec<_> =
            self.marks.locks.iter().map(|lock| initial(lock.1).to_string()).collect();
        let text = if let [name] = &names[..] { format!("by {name}") } else { names.join("+") };
        Some(Span::styled(format!("{text:^width$}"), self.lock_style()?))
    }

    fn lock_style(&self) -> Option<Style> {
        let style = match *self.marks.locks.last()? {
            (Lock::Fast | Lock::Fallback, _) => highlight(None, self.palette),
            (Lock::Waiter | Lock::Shared, mover) => self.palette.ink_on(colour(mover), BLACK),
        };
        Some(style.bold())
    }
}

/// Two lines that explain the labels, by examples that are drawn as the board's are.
pub fn legend(detail: Detail, sampled: bool, palette: Palette) -> [Line<'static>; 2] {
    let [a, b] = [0, 1].map(|index| Some(PlayerId::new(index)));
    let entry = |(lock, awaited, meaning): (Option<Lock>, bool, &str)| {
        let marks = Marks { locks: lock.map(|lock| (lock, b)).into_iter().collect(), awaited };
        let mut line = Label { field: Field(7), owner: a, marks: &marks, palette }.line(detail, 1);
        let width = LEGEND_COLUMN - 1 - line.width();
        line.push_span(format!(" {meaning:<width$}"));
        line.spans
    };
    let unlocked = if sampled { "A's (board is sampled)" } else { "unlocked, owned by A" };
    let lines = [
        [
            (Some(Lock::Fast), false, "move, by one CAS"),
            (Some(Lock::Fallback), false, "move, by fallback"),
            (None, false, unlocked),
        ],
        [
            (Some(Lock::Waiter), false, "held by a waiter"),
            (Some(Lock::Shared), false, "shared by a waiter"),
            (None, true, "waited for"),
        ],
    ];
    lines.map(|entries| entries.map(entry).concat().into())
}
