//! All that a server has printed and sent, within a fixed amount of memory.

use std::time::Instant;

use super::seat::Seat;
use crate::mages::protocol::describe_reply;
use crate::terminal::console::Escaped;

const MAX_ENTRIES: usize = 20_000;
const MAX_BYTES: usize = 1 << 20;
/// How many characters of a line a report shows.
const SHOWN: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Stdout,
    Stderr,
    DatagramTo(Seat),
}

/// One line, or one datagram.
#[derive(Clone, Debug)]
pub struct Entry {
    pub source: Source,
    pub bytes: Vec<u8>,
    /// A line as text that is safe to print. It is empty for a datagram.
    pub text: String,
    pub words: Vec<String>,
    pub at: Instant,
    /// An expectation has been met by this entry, so no other can be.
    pub claimed: bool,
}

impl Entry {
    fn new(source: Source, bytes: Vec<u8>) -> Self {
        let is_line = matches!(source, Source::Stdout | Source::Stderr);
        let text = if is_line { plain_text(&bytes) } else { String::new() };
        Self { source, bytes, words: words(&text), text, at: Instant::now(), claimed: false }
    }

    pub fn is_datagram(&self, to: Seat, length: usize) -> bool {
        self.source == Source::DatagramTo(to) && self.bytes.len() == length
    }

    pub fn describe(&self) -> String {
        match self.source {
            Source::Stdout => format!("stdout: {}", shorten(&self.text)),
            Source::Stderr => format!("stderr: {}", shorten(&self.text)),
            Source::DatagramTo(seat) => format!("to {seat}: {}", describe_reply(&self.bytes)),
        }
    }
}

/// Splits a line into lower-case words. "Summon Elemental" counts as one word, like the other spells.
pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| c.is_ascii_punctuation() || c.is_whitespace());
    words.map(str::to_lowercase).filter(|word| !word.is_empty() && word != "elemental").collect()
}

pub fn shorten(text: &str) -> String {
    text.chars().take(SHOWN).collect()
}

/// Removes a terminal's escape sequences, and makes the other control characters visible.
fn plain_text(line: &[u8]) -> String {
    // The crate would drop those characters too, but they show a name that lacks its final NUL.
    let kept = |byte: &u8| byte.is_ascii_control() && !b"\x1b\x07".contains(byte);
    let mut plain = Vec::new();
    for piece in line.split_inclusive(kept) {
        let end = piece.last().copied().filter(kept);
        plain.extend(strip_ansi_escapes::strip(&piece[..piece.len() - end.iter().len()]));
        plain.extend(end.map(|byte| if byte == b'\t' { b' ' } else { byte }));
    }
    Escaped(plain.trim_ascii_end()).to_string()
}

#[derive(Default)]
pub struct Record {
    pub entries: Vec<Entry>,
    /// The unfinished last lines of stdout and stderr.
    partial: [Vec<u8>; 2],
    bytes: usize,
}

impl Record {
    pub fn flooded(&self) -> bool {
        self.entries.len() >= MAX_ENTRIES || self.bytes >= MAX_BYTES
    }

    pub fn add(&mut self, source: Source, bytes: &[u8]) {
        self.bytes += bytes.len();
        let partial = match source {
            Source::Stdout => &mut self.partial[0],
            Source::Stderr => &mut self.partial[1],
            Source::DatagramTo(_) => return self.entries.push(Entry::new(source, bytes.into())),
        };
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            partial.extend(piece);
            if piece.ends_with(b"\n") {
                let line = Entry::new(source, std::mem::take(partial));
                self.entries.extend((!line.text.is_empty()).then_some(line));
            }
        }
    }

    /// The text that has come without a newline after it.
    pub fn unfinished(&self) -> impl Iterator<Item = String> {
        self.partial.iter().map(|line| plain_text(line)).filter(|text| !text.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_removed_and_other_control_characters_are_shown() {
        assert_eq!(plain_text(b"\x1b]0;title\x07\x1b[1;31mAda\x1b[0m\r\n"), "Ada");
        assert_eq!(plain_text(b"4\t7\x02\r\n"), "4 7\\x02");
    }
}
