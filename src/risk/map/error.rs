//! Why a board file is refused.

use std::{fmt, io};

use super::MAX_FIELDS;
use crate::sync::territory::GraphError;

#[derive(Debug)]
pub struct MapError {
    /// Counted from 1.
    pub line: Option<u32>,
    pub cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("cannot read it: {0}")]
    Unreadable(io::Error),
    #[error("the board is empty")]
    Empty,
    #[error("this is not a text file (save it as UTF-8, or as UTF-16 with a BOM)")]
    Binary,
    #[error("the file is larger than 1 GiB")]
    TooManyBytes,
    #[error("the board has more than {MAX_FIELDS} fields")]
    TooManyFields,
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

impl Cause {
    pub(super) fn on(self, line: u32) -> MapError {
        MapError { line: Some(line), cause: self }
    }
}

impl From<Cause> for MapError {
    fn from(cause: Cause) -> Self {
        Self { line: None, cause }
    }
}

impl From<io::Error> for MapError {
    fn from(error: io::Error) -> Self {
        Cause::Unreadable(error).into()
    }
}

impl fmt::Display for MapError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => self.cause.fmt(f),
        }
    }
}

impl std::error::Error for MapError {}
