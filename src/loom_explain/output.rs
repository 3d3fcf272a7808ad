//! Printing, and the errors that end the program.

use std::error::Error;
use std::io::{self, Write};

use unicode_properties::{GeneralCategory as Category, UnicodeGeneralCategory};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Longer lines are wrapped.
pub const WIDTH: usize = 100;

/// Where to read on, for a user whose code is not checked at all.
pub const FIRST_TEST: &str = "To write a first one, see \"Starting without loom\" in docs/loom-explain.md of lockfree-games.";

/// To stdout. A reader that has gone, such as `head`, is no error.
pub fn print(text: impl AsRef<str>) -> Result<()> {
    match write!(io::stdout(), "{}", printable(text.as_ref())) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// A line to stderr. If that fails, there is nowhere to say so.
pub fn note(line: impl AsRef<str>) {
    let _ = io::stderr().write_all((printable(line.as_ref()) + "\n").as_bytes());
}

/// Source and messages are somebody else's text, which must not control the terminal, or change the
/// order in which it shows characters.
fn printable(text: &str) -> String {
    let is_safe = |c: char| match c.general_category() {
        Category::Control => matches!(c, '\n' | '\t'),
        // Persian, the Indic scripts and emoji need these two joiners.
        Category::Format => matches!(c, '\u{200c}' | '\u{200d}'),
        Category::LineSeparator | Category::ParagraphSeparator => false,
        _ => true,
    };
    text.chars()
        .map(|c| if is_safe(c) { c.into() } else { c.escape_default().to_string() })
        .collect()
}

pub fn paragraph(text: &str) -> String {
    textwrap::fill(text, WIDTH) + "\n"
}

pub fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

#[test]
fn no_character_can_reorder_a_line() {
    let marks = ['\u{61c}', '\u{200e}', '\u{200f}', '\u{2028}'].into_iter();
    for c in marks.chain('\u{202a}'..='\u{202e}').chain('\u{2066}'..='\u{2069}') {
        assert_eq!(printable(&format!("a{c}b")), format!("a\\u{{{:x}}}b", u32::from(c)));
    }
    let ordinary = "Żółć 山田 علی\u{200c}رضا\t\n";
    assert_eq!(printable(ordinary), ordinary);
}
