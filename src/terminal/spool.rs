//! An output stream whose reader may be slow or paused. No line is ever dropped.
//!
//! While the reader keeps up, the caller writes its own line, with one system call that cannot
//! block. What doesn't fit goes into a backlog, which a thread writes out in order. That thread
//! sleeps while the backlog is empty.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};

/// POSIX keeps a write of this size to a pipe in one piece, so the lines of two streams don't mix.
const ATOMIC_WRITE: usize = 512;

/// Dropping it waits until everything is written.
pub struct Spool {
    shared: Arc<Shared>,
    writer: Option<JoinHandle<()>>,
    /// The same stream, if there is a way to write to it without blocking.
    direct: Option<File>,
    /// The backlog is full at this many bytes.
    limit: usize,
}

struct Shared {
    stream: File,
    state: Mutex<State>,
    /// The writer thread waits here for a backlog.
    work: Condvar,
    /// Callers wait here for the backlog to shrink.
    progress: Condvar,
}

#[derive(Default)]
struct State {
    /// Bytes stay here until they have been written.
    backlog: VecDeque<u8>,
    /// The last lines are being written, and the backlog has no limit.
    ending: bool,
    finished: bool,
    failure: Option<io::Error>,
}

/// The stream cannot be written to. [`Spool::finish`] says why.
#[derive(Debug)]
pub struct Broken;

impl Spool {
    /// # Errors
    ///
    /// If the thread cannot start.
    pub fn new(stream: OwnedFd, limit: usize) -> io::Result<Self> {
        let stream = File::from(stream);
        let direct = nonblocking_handle(&stream);
        let (state, work, progress) = Default::default();
        let shared = Arc::new(Shared { stream, state, work, progress });
        let for_writer = Arc::clone(&shared);
        let writer = thread::Builder::new().name("spool".into());
        Ok(Self {
            writer: Some(writer.spawn(move || for_writer.write_backlog())?),
            shared,
            direct,
            limit,
        })
    }

    /// Writes whole lines. With a full backlog it waits for the reader.
    pub fn write(&self, lines: &str) -> Result<(), Broken> {
        let wait = self.shared.progress.wait_while(self.shared.lock(), |state| self.is_full(state));
        let mut state = wait.expect(NO_PANIC);
        self.accept(&mut state, lines.as_bytes());
        if state.failure.is_some() { Err(Broken) } else { Ok(()) }
    }

    /// Writes whole lines, unless the backlog is full. It never waits, and returns whether it wrote.
    pub fn try_write(&self, lines: &str) -> bool {
        let mut state = self.shared.lock();
        let has_room = !self.is_full(&state);
        if has_room {
            self.accept(&mut state, lines.as_bytes());
        }
        has_room
    }

    /// From now on no write waits or is refused. Call it when only a few lines are still to come.
    pub fn lift_limit(&self) {
        self.shared.lock().ending = true;
        self.shared.progress.notify_all();
    }

    /// Waits until everything so far is written, but no longer than `patience`.
    pub fn flush_within(&self, patience: Duration) {
        let has_backlog = |state: &mut State| !state.backlog.is_empty();
        drop(self.shared.progress.wait_timeout_while(self.shared.lock(), patience, has_backlog));
    }

    /// Waits until everything is written.
    ///
    /// # Errors
    ///
    /// The first write that failed.
    pub fn finish(self) -> io::Result<()> {
        let shared = Arc::clone(&self.shared);
        drop(self);
        shared.lock().failure.take().map_or(Ok(()), Err)
    }

    fn is_full(&self, state: &State) -> bool {
        state.backlog.len() >= self.limit && !state.ending
    }

    fn accept(&self, state: &mut State, mut bytes: &[u8]) {
        if state.failure.is_some() {
            return;
        }
        let was_idle = state.backlog.is_empty();
        if was_idle && let Some(mut direct) = self.direct.as_ref() {
            match direct.write(bytes) {
                Ok(length) => bytes = &bytes[length..],
                Err(error) if is_temporary(&error) => {}
                Err(error) => return state.failure = Some(error),
            }
        }
        state.backlog.extend(bytes);
        if was_idle && !bytes.is_empty() {
            self.shared.work.notify_one();
        }
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        self.shared.lock().finished = true;
        self.shared.work.notify_one();
        if let Some(writer) = self.writer.take() {
            writer.join().expect("the writer doesn't panic");
        }
    }
}

const NO_PANIC: &str = "nothing panics with the lock held";

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect(NO_PANIC)
    }

    fn write_backlog(&self) {
        loop {
            let is_idle = |state: &mut State| state.backlog.is_empty() && !state.finished;
            let state = self.work.wait_while(self.lock(), is_idle).expect(NO_PANIC);
            let mut piece: Vec<_> = state.backlog.iter().take(ATOMIC_WRITE).copied().collect();
            drop(state);
            if piece.is_empty() {
                return;
            }
            if let Some(last_newline) = piece.iter().rposition(|&byte| byte == b'\n') {
                piece.truncate(last_newline + 1);
            }
            match (&self.stream).write(&piece) {
                Ok(length) => drop(self.lock().backlog.drain(..length)),
                Err(error) if is_temporary(&error) => {
                    let _ = poll(&mut [PollFd::new(&self.stream, PollFlags::OUT)], None);
                    continue;
                }
                Err(error) => {
                    let mut state = self.lock();
                    state.backlog.clear();
                    state.failure = Some(error);
                }
            }
            self.progress.notify_all();
        }
    }
}

fn is_temporary(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// A second handle on `stream` whose writes never wait for a reader.
fn nonblocking_handle(stream: &File) -> Option<File> {
    let kind = stream.metadata().ok()?.file_type();
    if !(kind.is_fifo() || kind.is_socket() || stream.is_terminal()) {
        return stream.try_clone().ok();
    }
    // Setting `O_NONBLOCK` on the stream itself would affect every process that shares it. Linux
    // can open it anew, unless it is a socket. Opening `ptmx` would make another terminal.
    let path = format!("/proc/self/fd/{}", stream.as_raw_fd());
    if !cfg!(target_os = "linux") || std::fs::read_link(&path).ok()?.ends_with("ptmx") {
        return None;
    }
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    rustix::fs::open(path, flags, Mode::empty()).ok().map(File::from)
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixStream;

    use super::*;

    const LINES: usize = 50_000;

    /// A pipe, which Linux writes to directly, and a socket, which only the thread writes to.
    fn spools() -> [(File, Spool); 2] {
        let ((pipe_out, pipe_in), (near, far)) = (io::pipe().unwrap(), UnixStream::pair().unwrap());
        let pairs: [(OwnedFd, OwnedFd); 2] =
            [(pipe_out.into(), pipe_in.into()), (near.into(), far.into())];
        pairs.map(|(reader, writer)| (reader.into(), Spool::new(writer, 1000).unwrap()))
    }

    fn lines() -> impl Iterator<Item = String> {
        (0..LINES).map(|number| format!("this is line number {number}\n"))
    }

    #[test]
    fn a_slow_reader_gets_every_line_in_order() {
        for (mut reader, spool) in spools() {
            let mut rest = lines().peekable();
            while rest.next_if(|line| spool.try_write(line)).is_some() {}
            assert!(rest.peek().is_some(), "the backlog has filled");
            let reading = thread::spawn(move || io::read_to_string(&mut reader).unwrap());
            rest.for_each(|line| spool.write(&line).unwrap());
            spool.finish().unwrap();
            assert!(reading.join().unwrap() == lines().collect::<String>());
        }
    }

    #[test]
    fn a_vanished_reader_is_an_error() {
        for (reader, spool) in spools() {
            drop(reader);
            assert!(lines().any(|line| spool.write(&line).is_err()));
            assert_eq!(spool.finish().unwrap_err().kind(), ErrorKind::BrokenPipe);
        }
    }
}
