//! Starts the server under test in a session of its own, and always cleans up after it.

use std::ffi::OsString;
use std::fs::File;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::{
    SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGQUIT, SIGSEGV, SIGTERM,
};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, signal_name};

use super::procfs;

static RUNNING: Mutex<Vec<Family>> = Mutex::new(Vec::new());

fn running() -> MutexGuard<'static, Vec<Family>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes a signal that ends the checker end every server first.
pub fn clean_up_on_signals() -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let no_more_starts = running();
            no_more_starts.iter().copied().for_each(Family::kill);
            let _ = emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// A variable in each server's environment, by which a child that leaves its session is found.
const MARK: &str = "MAGES_CHECK_RUN";

fn mark(port: u16) -> String {
    format!("{}-{port}", std::process::id())
}

/// A server and all that it started.
#[derive(Clone, Copy)]
struct Family {
    leader: Pid,
    port: u16,
}

impl Family {
    fn kill(self) {
        let _ = kill_process_group(self.leader, Signal::KILL);
        let marked = procfs::with_variable(format!("{MARK}={}", mark(self.port)));
        for straggler in procfs::members(self.leader).chain(marked) {
            let _ = kill_process(straggler, Signal::KILL);
        }
    }
}

pub struct Process {
    child: Child,
    pub port: u16,
}

impl Process {
    /// Returns the process, its stdout and its stderr. Stdout is a pseudo-terminal, because C
    /// buffers a pipe.
    pub fn start(command: &[OsString]) -> io::Result<(Self, [File; 2])> {
        // While this is held, no other start can inherit the port's socket or the terminal.
        let mut running = running();
        let port = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let (terminal, its_end) = pty_process::blocking::open().map_err(io::Error::other)?;
        let (stderr, its_stderr) = io::pipe()?;
        let child = pty_process::blocking::Command::new(&command[0])
            .args(&command[1..])
            .arg(port.to_string())
            .env("NO_COLOR", "1")
            .env(MARK, mark(port))
            // A sanitizer's finding then ends the server with a signal, as any other crash does.
            .envs(
                std::env::var_os("ASAN_OPTIONS")
                    .is_none()
                    .then_some(("ASAN_OPTIONS", "abort_on_error=1:detect_leaks=0")),
            )
            .stderr(its_stderr)
            .spawn(its_end)
            .map_err(io::Error::other)?;
        running.push(Family { leader: Pid::from_child(&child), port });
        Ok((Self { child, port }, [OwnedFd::from(terminal).into(), OwnedFd::from(stderr).into()]))
    }

    pub fn session(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        Family { leader: self.session(), port: self.port }.kill();
        running().retain(|family| family.leader != self.session());
        let _ = self.child.wait();
    }
}

/// The name of the signal, if the status is that of a crash. A shell reports one as 128 more.
pub fn crash(status: ExitStatus) -> Option<&'static str> {
    let signal = status.signal().or(status.code().map(|code| code - 128))?;
    signal_name(signal).filter(|_| [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV].contains(&signal))
}
