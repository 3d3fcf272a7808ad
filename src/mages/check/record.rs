//! All that a server has printed and sent, within a fixed amount of memory.

use std::time::Instant;

use super::seat::Seat;
use crate::edge::console::Escaped;
use crate::mages::protocol::describe_reply;

const MAX_ENTRIES: usize = 20_000;
const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Stdout,
    Stderr,
    DatagramTo(Seat),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub source: Source,
    pub bytes: Vec<u8>,
    pub at: Instant,
    /// An expectation has been met by this entry, so no other can be.
    pub claimed: bool,
}

impl Entry {
    pub fn text(&self) -> String {
        Escaped(self.bytes.trim_ascii_end()).to_string()
    }

    /// Whether this has the form of one of the statement's own lines.
    pub fn is_game_line(&self) -> bool {
        const FORMS: [(&str, &str); 5] = [
            ("[Login] Welcome", ""),
            ("[Cast] ", " onto "),
            ("[Quit] ", "Goodbye"),
            ("[tee hee] ", "pebbles"),
            ("-= Congratulations", ""),
        ];
        let text = self.text();
        self.source == Source::Stdout
            && FORMS.iter().any(|(tag, more)| text.contains(tag) && text.contains(more))
    }

    /// Any other line may be an error message: the statement fixes neither wording nor stream.
    pub fn is_other_line(&self) -> bool {
        matches!(self.source, Source::Stdout | Source::Stderr) && !self.is_game_line()
    }

    pub fn describe(&self) -> String {
        let text: String = self.text().chars().take(200).collect();
        match self.source {
            Source::Stdout => format!("stdout: {text}"),
            Source::Stderr => format!("stderr: {text}"),
            Source::DatagramTo(seat) => format!("to {seat}: {}", describe_reply(&self.bytes)),
        }
    }
}

#[derive(Default)]
pub struct Record {
    pub entries: Vec<Entry>,
    /// The unfinished last lines of stdout and stderr.
    pub partial: [Vec<u8>; 2],
    bytes: usize,
}

impl Record {
    pub fn flooded(&self) -> bool {
        self.entries.len() >= MAX_ENTRIES || self.bytes >= MAX_BYTES
    }

    pub fn add(&mut self, source: Source, bytes: &[u8]) {
        let entry = |bytes| Entry { source, bytes, at: Instant::now(), claimed: false };
        self.bytes += bytes.len();
        let partial = match source {
            Source::Stdout => &mut self.partial[0],
            Source::Stderr => &mut self.partial[1],
            Source::DatagramTo(_) => return self.entries.push(entry(bytes.into())),
        };
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            partial.extend(piece);
            if piece.ends_with(b"\n") {
                let line = without_colour(&std::mem::take(partial));
                self.entries.extend((!line.trim_ascii().is_empty()).then(|| entry(line)));
            }
        }
    }
}

/// Removes a terminal's control sequences, from `ESC [` to the next letter.
fn without_colour(line: &[u8]) -> Vec<u8> {
    let mut pieces = line.split(|&byte| byte == 0x1b);
    let mut plain = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let end = piece.iter().position(u8::is_ascii_alphabetic).filter(|_| piece[0] == b'[');
        plain.extend(&piece[end.map_or(0, |end| end + 1)..]);
    }
    plain
}
