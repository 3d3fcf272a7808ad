//! Printing, and the errors that end the program.

use std::error::Error;
use std::io::{self, Write};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// A reader that has gone, such as `head`, is no error.
pub fn print(text: impl AsRef<str>) -> Result<()> {
    match write!(io::stdout(), "{}", printable(text.as_ref())) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Source and messages are somebody else's text, which must not control the terminal.
pub fn printable(text: &str) -> String {
    let is_safe = |c: char| !c.is_control() || matches!(c, '\n' | '\t');
    text.chars()
        .map(|c| if is_safe(c) { c.into() } else { c.escape_default().to_string() })
        .collect()
}
