//! Printing, and the errors that end the program.

use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// A reader that has gone, such as `head`, is no error.
pub fn print(text: impl Display) -> Result<()> {
    match write!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
