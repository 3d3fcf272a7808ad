//! Why a board file is refused.

use std::{fmt, io};

use super::rows::Titles;
use super::{MAX_FIELDS, MAX_LINKS};
use crate::sync::territory::GraphError;

const FORMAT: &str = "A board file has one line for each field, counted from 0, which lists that \
    field's neighbours, such as '1;2'. It has no header, names or pairs of linked fields, so \
    edge lists, matrices, GML, GraphML, DOT and JSON must be converted first.";

/// It prints as one line. A second line describes the format if the file may be in another one.
#[derive(Debug)]
pub struct MapError {
    /// Counted from 1.
    pub line: Option<u32>,
    pub cause: Cause,
    pub(super) assumptions: Assumptions,
    pub(super) shows_format: bool,
}

/// What the reading that failed made of the lines that list no neighbours.
#[derive(Debug, Default)]
pub(super) struct Assumptions {
    pub titles: Option<Titles>,
    pub empty_fields: u32,
    pub spacing: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("cannot read it: {0}")]
    Unreadable(io::Error),
    #[error("the board is empty")]
    Empty,
    #[error("no line starts with a number")]
    NoNumbers,
    #[error("it starts with {}, so it was skipped as a title; retype it if it is a field", named(*.0))]
    Stray(char),
    #[error("this is not a text file (save it as UTF-8, or as UTF-16 with a BOM)")]
    Binary,
    #[error("it has a terminal's escape code, such as a colour; save the file as plain text")]
    EscapeCode,
    #[error("the file is larger than 1 GiB")]
    TooManyBytes,
    #[error("the board has more than {MAX_FIELDS} fields")]
    TooManyFields,
    #[error("the file lists more than {MAX_LINKS} neighbours")]
    TooManyLinks,
    #[error("'{0}' is not a field's number")]
    Word(String),
    #[error("'{0}' is negative, and fields are numbered from 0")]
    Negative(String),
    #[error("field {0} does not exist: a board has at most {MAX_FIELDS} fields")]
    Huge(String),
    #[error("expected the printed form, such as '0 [A] : 1;2'")]
    PrintedForm,
    #[error("this line is field {expected}, but it is numbered {found}")]
    Misnumbered { expected: u32, found: u32 },
    #[error("the owner {0} is not playing; --players sets how many are")]
    NotPlaying(char),
    #[error("{0}")]
    Links(GraphError),
    #[error("{0}; the file looks numbered from 1, but fields are numbered from 0")]
    NumberedFromOne(GraphError),
}

/// The character may be invisible, so its code is given too.
fn named(character: char) -> String {
    match character {
        char::REPLACEMENT_CHARACTER => "a character that is not a digit".into(),
        _ => format!("'{}' (U+{:04X})", character.escape_debug(), u32::from(character)),
    }
}

impl MapError {
    pub(super) fn with_format(self) -> Self {
        Self { shows_format: true, ..self }
    }
}

impl Cause {
    pub(super) fn on(self, line: u32) -> MapError {
        MapError { line: Some(line), ..self.into() }
    }
}

impl From<Cause> for MapError {
    fn from(cause: Cause) -> Self {
        Self { line: None, cause, assumptions: Assumptions::default(), shows_format: false }
    }
}

impl From<io::Error> for MapError {
    fn from(error: io::Error) -> Self {
        Cause::Unreadable(error).into()
    }
}

impl fmt::Display for MapError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        write!(f, "{}{}", self.cause, self.assumptions)?;
        if self.shows_format { write!(f, "\n{FORMAT}") } else { Ok(()) }
    }
}

impl fmt::Display for Assumptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let titles = self.titles.map(|Titles { first_line, last_line, count }| match count {
            1 => format!("line {first_line} was skipped as a title"),
            _ => format!(
                "{count} lines from line {first_line} to {last_line} were skipped as titles"
            ),
        });
        let empty = |count, one, many| match count {
            0 => None,
            1 => Some(format!("1 empty line was {one}")),
            _ => Some(format!("{count} empty lines were {many}")),
        };
        let fields = empty(self.empty_fields, "read as a field", "read as fields");
        let spacing = empty(self.spacing, "skipped as spacing", "skipped as spacing");
        let parts: Vec<_> = [titles, fields, spacing].into_iter().flatten().collect();
        if parts.is_empty() { Ok(()) } else { write!(f, " ({})", parts.join("; ")) }
    }
}

impl std::error::Error for MapError {}
