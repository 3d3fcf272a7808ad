//! Board files: reading every spelling, and writing the printed form.

mod error;
mod lexer;
mod rows;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::rules::letter;
use crate::sync::territory::{Field, Graph, PlayerId};
pub use error::{Cause, MapError};
use lexer::Lexer;

pub const MAX_FIELDS: u32 = 10_000_000;
pub const MAX_BYTES: u64 = 1 << 30;

/// A board, and the owners that its file gave.
#[derive(Debug, PartialEq, Eq)]
pub struct Map {
    pub graph: Graph,
    pub owned: Vec<(Field, PlayerId)>,
}

impl Map {
    /// Reads a file, or stdin for `-`.
    pub fn load(path: &Path, players: u8) -> Result<Self, MapError> {
        if path == Path::new("-") {
            return Self::read(io::stdin().lock(), players);
        }
        let file = File::open(path)?;
        if file.metadata()?.len() > MAX_BYTES {
            return Err(Cause::TooManyBytes.into());
        }
        Self::read(file, players)
    }

    pub fn read(input: impl Read, players: u8) -> Result<Self, MapError> {
        let mut input = input.take(MAX_BYTES + 1);
        let mut text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&mut input);
        let mut lexer = Lexer::new(players);
        let mut buffer = vec![0; 1 << 16];
        loop {
            match text.read(&mut buffer) {
                Ok(0) => break,
                Ok(length) => lexer.feed(&buffer[..length])?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        if input.limit() == 0 {
            return Err(Cause::TooManyBytes.into());
        }
        lexer.finish()
    }
}

/// Writes the printed form, a line at a time.
pub fn write_board(
    out: &mut impl Write,
    graph: &Graph,
    owners: impl Iterator<Item = Option<PlayerId>>,
) -> io::Result<()> {
    for (field, owner) in graph.fields().zip(owners) {
        write!(out, "{field} [{}] : ", letter(owner))?;
        write_neighbours(out, graph.neighbours(field))?;
    }
    Ok(())
}

pub(super) fn write_neighbours(out: &mut impl Write, list: &[impl Display]) -> io::Result<()> {
    for (position, neighbour) in list.iter().enumerate() {
        write!(out, "{}{neighbour}", if position == 0 { "" } else { ";" })?;
    }
    writeln!(out)
}
