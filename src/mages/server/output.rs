//! Where the server's lines go.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Error lines beyond this many in a second are only counted.
const ERRORS_A_SECOND: u32 = 100;

type Stream = Box<dyn Write + Send>;

pub struct Output {
    game: Mutex<Stream>,
    errors: Mutex<(Stream, ErrorCap)>,
}

impl Output {
    pub fn new(game: impl Write + Send + 'static, errors: impl Write + Send + 'static) -> Self {
        Self {
            game: Mutex::new(Box::new(game)),
            errors: Mutex::new((Box::new(errors), ErrorCap::new(Instant::now()))),
        }
    }

    /// Writes a line, or a block of lines, in one piece.
    pub(super) fn say(&self, text: impl Display) -> io::Result<()> {
        let text = format!("{text}\n");
        let mut game = self.game.lock().unwrap_or_else(PoisonError::into_inner);
        game.write_all(text.as_bytes())?;
        game.flush()
    }

    pub(super) fn complain(&self, cause: impl Display) {
        let (stream, cap) = &mut *self.errors.lock().unwrap_or_else(PoisonError::into_inner);
        if cap.admit(Instant::now()) {
            let text = format!("{}[Error] {cause}\n", cap.take_summary());
            let _ = stream.write_all(text.as_bytes());
        }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let (stream, cap) = self.errors.get_mut().unwrap_or_else(PoisonError::into_inner);
        let _ = stream.write_all(cap.take_summary().as_bytes());
    }
}

struct ErrorCap {
    second_began: Instant,
    shown: u32,
    hidden: u64,
}

impl ErrorCap {
    fn new(now: Instant) -> Self {
        Self { second_began: now, shown: 0, hidden: 0 }
    }

    fn admit(&mut self, now: Instant) -> bool {
        if self.shown == 0 || now - self.second_began >= Duration::from_secs(1) {
            (self.second_began, self.shown) = (now, 0);
        }
        let admitted = self.shown < ERRORS_A_SECOND;
        if admitted {
            self.shown += 1;
        } else {
            self.hidden += 1;
        }
        admitted
    }

    fn take_summary(&mut self) -> String {
        match std::mem::take(&mut self.hidden) {
            0 => String::new(),
            hidden => format!("[Error] {hidden} more errors were not shown\n"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_past_the_cap_are_counted_until_the_next_second() {
        let start = Instant::now();
        let mut cap = ErrorCap::new(start);
        assert_eq!((0..250).filter(|_| cap.admit(start)).count(), 100);
        assert!(!cap.admit(start + Duration::from_millis(999)));
        assert!(cap.admit(start + Duration::from_secs(1)));
        assert_eq!(cap.take_summary(), "[Error] 151 more errors were not shown\n");
        assert_eq!(cap.take_summary(), "");
    }
}
