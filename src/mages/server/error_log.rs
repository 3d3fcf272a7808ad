//! The server's error lines. Under a flood most are only counted, and a later line gives the count.

use std::fmt::Display;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::terminal::spool::Spool;

/// Error lines beyond this many in a period are only counted.
const LINES_PER_PERIOD: u32 = 100;
const PERIOD: Duration = Duration::from_secs(1);

const NO_PANIC: &str = "nothing panics with the lock held";

pub struct ErrorLog {
    stderr: Arc<Spool>,
    state: Mutex<State>,
    /// `write_counts` waits here for the first hidden error, and for the close.
    changed: Condvar,
}

struct State {
    period_began: Instant,
    admitted: u32,
    /// Errors that have been neither shown nor included in a written count.
    hidden: u64,
    is_closed: bool,
}

impl ErrorLog {
    pub fn new(stderr: Arc<Spool>) -> Self {
        Self { stderr, state: Mutex::new(State::new(Instant::now())), changed: Condvar::new() }
    }

    /// Writes an error line, or counts it. This never waits for the reader.
    pub fn complain(&self, cause: impl Display) {
        let mut state = self.lock();
        let is_shown = state.admit(Instant::now())
            && self.stderr.try_write(&format!("{}[Error] {cause}\n", state.count_line()));
        state.hidden = if is_shown { 0 } else { state.hidden + 1 };
        if state.hidden == 1 {
            self.changed.notify_one();
        }
    }

    /// A thread's loop: one period after an error is hidden, it writes the count. It sleeps while
    /// no error is hidden, and returns at the close.
    pub fn write_counts(&self) {
        let mut state = self.lock();
        while !state.is_closed {
            let is_idle = |state: &mut State| state.hidden == 0 && !state.is_closed;
            state = self.changed.wait_while(state, is_idle).expect(NO_PANIC);
            let wait = self.changed.wait_timeout_while(state, PERIOD, |state| !state.is_closed);
            state = wait.expect(NO_PANIC).0;
            self.write_count(&mut state);
        }
    }

    /// Ends `write_counts`.
    pub fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_one();
    }

    /// Writes the count, gives stderr `patience` to take it, and then calls `end`. No error can be
    /// hidden in between.
    pub fn flush_then(&self, patience: Duration, end: impl FnOnce()) {
        let mut state = self.lock();
        self.write_count(&mut state);
        self.stderr.flush_within(patience);
        end();
    }

    fn write_count(&self, state: &mut State) {
        if state.hidden > 0 && self.stderr.try_write(&state.count_line()) {
            state.hidden = 0;
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect(NO_PANIC)
    }
}

impl Drop for ErrorLog {
    fn drop(&mut self) {
        self.stderr.lift_limit();
        self.write_count(&mut self.lock());
    }
}

impl State {
    fn new(now: Instant) -> Self {
        Self { period_began: now, admitted: 0, hidden: 0, is_closed: false }
    }

    fn admit(&mut self, now: Instant) -> bool {
        if self.admitted == 0 || now - self.period_began >= PERIOD {
            (self.period_began, self.admitted) = (now, 0);
        }
        let has_room = self.admitted < LINES_PER_PERIOD;
        self.admitted += u32::from(has_room);
        has_room
    }

    fn count_line(&self) -> String {
        match self.hidden {
            0 => String::new(),
            hidden => format!("[Error] {hidden} more errors were not shown\n"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_past_the_cap_are_refused_until_the_next_second() {
        let start = Instant::now();
        let mut state = State::new(start);
        assert_eq!((0..250).filter(|_| state.admit(start)).count(), 100);
        assert!(!state.admit(start + Duration::from_millis(999)));
        assert!(state.admit(start + Duration::from_secs(1)));
    }
}
