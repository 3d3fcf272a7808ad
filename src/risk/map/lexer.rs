//! Splits a board file into lines and numbers, a byte at a time. No line is ever held whole, so an
//! endless one costs no memory.

use super::rows::Rows;
use super::{Cause, MAX_FIELDS, MapError};
use crate::risk::rules::letter;
use crate::sync::territory::PlayerId;
use crate::terminal::console::Escaped;

/// A longer word is refused without reading the rest of it.
const MAX_WORD: usize = 32;

/// How far the current line has got.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Start,
    /// After one number, which a `[` would make the index of the printed form.
    First(u32),
    /// After the `[` that follows this index.
    Owner(u32),
    CloseBracket,
    Colon,
    Neighbours,
}

pub struct Lexer {
    players: u8,
    rows: Rows,
    line: u32,
    part: Part,
    /// The word being read, or the start of a title.
    word: Vec<u8>,
    in_comment: bool,
    in_title: bool,
    after_cr: bool,
}

impl Lexer {
    pub fn new(players: u8) -> Self {
        Self {
            players,
            rows: Rows::default(),
            line: 1,
            part: Part::Start,
            word: Vec::new(),
            in_comment: false,
            in_title: false,
            after_cr: false,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), MapError> {
        let result = bytes.iter().try_for_each(|&byte| self.byte(byte));
        result.map_err(|cause| self.rows.blame(cause, self.line))
    }

    pub fn finish(mut self) -> Result<Rows, MapError> {
        // What follows the final newline is not a line.
        if self.part != Part::Start || !self.word.is_empty() {
            self.end_line().map_err(|cause| self.rows.blame(cause, self.line))?;
        }
        Ok(self.rows)
    }

    fn byte(&mut self, byte: u8) -> Result<(), Cause> {
        let after_cr = std::mem::replace(&mut self.after_cr, byte == b'\r');
        match byte {
            0 => return Err(Cause::Binary),
            b'\n' if after_cr => {}
            b'\n' | b'\r' => self.end_line()?,
            _ if self.in_title && self.word.len() < MAX_WORD => self.word.push(byte),
            _ if self.in_comment || self.in_title => {}
            b'#' => self.in_comment = true,
            b';' | b',' | b' ' | b'\t' | b'"' | b'\'' => self.end_word()?,
            // A no-break space, in an 8-bit encoding or as the second byte of its UTF-8.
            0xa0 if self.word.last().is_none_or(|&last| last.is_ascii() || last == 0xc2) => {
                self.word.pop_if(|last| *last == 0xc2);
                self.end_word()?;
            }
            b'[' | b']' | b':' => {
                self.end_word()?;
                self.punctuation(byte)?;
            }
            _ => {
                self.word.push(byte);
                if self.starts_title() {
                    self.in_title = true;
                } else if byte == 0x1b {
                    return Err(Cause::EscapeCode);
                } else if self.word.len() > MAX_WORD {
                    number(&self.word)?;
                    return Err(Cause::Word(Escaped(&self.word).to_string()));
                }
            }
        }
        Ok(())
    }

    /// In an unknown encoding, any byte above ASCII may be a letter.
    fn starts_title(&self) -> bool {
        let lettered = |first: u8| first.is_ascii_alphabetic() || !first.is_ascii();
        let may_be_a_space = self.word == [0xc2];
        self.rows.count() == 0
            && self.part == Part::Start
            && lettered(self.word[0])
            && !may_be_a_space
    }

    fn punctuation(&mut self, mark: u8) -> Result<(), Cause> {
        self.part = match (self.part, mark) {
            (Part::First(index), b'[') => Part::Owner(index),
            (Part::CloseBracket, b']') => Part::Colon,
            (Part::Colon, b':') => Part::Neighbours,
            (Part::Start | Part::Neighbours, _) if !self.rows.numbered => {
                return Err(Cause::Word(char::from(mark).into()));
            }
            _ => return Err(Cause::PrintedForm),
        };
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), Cause> {
        if self.word.is_empty() {
            return Ok(());
        }
        self.part = match self.part {
            Part::Start => Part::First(number(&self.word)?),
            Part::First(_) | Part::Neighbours => {
                if let Part::First(first) = self.part {
                    self.rows.link(first);
                }
                self.rows.link(number(&self.word)?);
                Part::Neighbours
            }
            Part::Owner(index) => {
                // Other formats have brackets too, so only an owner shows the printed form.
                let owner = owner(&self.word, self.players)?;
                self.rows.number_row(index)?;
                if let Some(owner) = owner {
                    self.rows.own(owner);
                }
                Part::CloseBracket
            }
            Part::CloseBracket | Part::Colon => return Err(Cause::PrintedForm),
        };
        self.word.clear();
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), Cause> {
        if self.in_title {
            self.rows.title(self.line, stray(&self.word));
            self.word.clear();
        }
        self.end_word()?;
        match self.part {
            Part::Start if self.in_title || self.in_comment => {}
            Part::Start => self.rows.empty_line(self.line),
            Part::First(only) => {
                self.rows.link(only);
                self.rows.end_row(self.line)?;
            }
            Part::Neighbours => self.rows.end_row(self.line)?,
            Part::Owner(_) | Part::CloseBracket | Part::Colon => return Err(Cause::PrintedForm),
        }
        (self.part, self.in_comment, self.in_title) = (Part::Start, false, false);
        self.line += 1;
        Ok(())
    }
}

/// The first character of a title that has a number within its first few characters, and no letter
/// before that.
fn stray(title: &[u8]) -> Option<char> {
    let title = String::from_utf8_lossy(title);
    let first_alphanumeric = title.chars().take(4).find(|character| character.is_alphanumeric())?;
    title.chars().next().filter(|_| !first_alphanumeric.is_alphabetic())
}

fn number(word: &[u8]) -> Result<u32, Cause> {
    let shown = || Escaped(word).to_string();
    let digits = |bytes: &[u8]| !bytes.is_empty() && bytes.iter().all(u8::is_ascii_digit);
    if !digits(word) {
        let negative = word.strip_prefix(b"-").is_some_and(digits);
        return Err(if negative { Cause::Negative(shown()) } else { Cause::Word(shown()) });
    }
    let append =
        |n: u32, digit: &u8| Some(n * 10 + u32::from(digit - b'0')).filter(|&n| n < MAX_FIELDS);
    word.iter().try_fold(0, append).ok_or_else(|| Cause::Huge(shown()))
}

fn owner(word: &[u8], players: u8) -> Result<Option<PlayerId>, Cause> {
    match *word {
        [b'-'] => Ok(None),
        [name] if name.is_ascii_alphabetic() => {
            let player = PlayerId::new(name.to_ascii_uppercase() - b'A');
            if player.index() < players.into() {
                Ok(Some(player))
            } else {
                Err(Cause::NotPlaying(letter(player)))
            }
        }
        _ => Err(Cause::PrintedForm),
    }
}
