//! Starts the server under test in a session of its own, and always cleans up after it.

use std::ffi::OsString;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{io, thread};

use procfs::net::UdpNetEntry;
use procfs::process::Stat;
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process_group, set_child_subreaper, waitpid,
};
use signal_hook::consts::{
    SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGQUIT, SIGSEGV, SIGTERM,
};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, signal_name};

use super::failure::Error;
use super::sanitizer::{self, Reports};
use super::session::{self, Session};

/// The port of each server that is running.
static RUNNING: Mutex<Vec<u16>> = Mutex::new(Vec::new());
/// The sessions that are older than the first server. A shell can hand the checker children of its
/// own, such as the `tee` of `> >(tee log)`, and they must live.
static OLDER_SESSIONS: OnceLock<Vec<i32>> = OnceLock::new();

fn running() -> MutexGuard<'static, Vec<u16>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes the checker the parent of every process that a server leaves behind, and makes a signal
/// that ends the checker end them all first. An ignored signal stays ignored, as `nohup` needs.
pub fn prepare_clean_up() -> Result<(), Error> {
    let checker = procfs::process::Process::myself().and_then(|checker| checker.stat());
    let ignored = checker.map_err(Error::NoProcfs)?.sigignore;
    OLDER_SESSIONS.get_or_init(|| session::all_processes().map(|p| p.session).collect());
    // Where this is refused, only a process that has left its server's session survives.
    let _ = set_child_subreaper(Some(getpid()));
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter();
    let fatal = fatal.filter(|signal| ignored & (1 << (signal - 1)) == 0);
    let mut signals = Signals::new(fatal).map_err(Error::Signals)?;
    let clean_up = move || {
        if let Some(signal) = signals.forever().next() {
            // Holding this stops new starts, and keeps a killed server from being judged.
            let _running = running();
            kill_descendants();
            let _ = emulate_default_handler(signal);
        }
    };
    thread::Builder::new().spawn(clean_up).map(drop).map_err(Error::Thread)
}

fn kill_group_of(process: &Stat) -> bool {
    Pid::from_raw(process.pgrp).is_some_and(|group| kill_process_group(group, Signal::KILL).is_ok())
}

/// The children of a killed process become the checker's, so this repeats until there are none.
fn kill_descendants() {
    let Some(older) = OLDER_SESSIONS.get() else { return };
    let is_child = |p: &Stat| p.ppid == getpid().as_raw_pid() && !older.contains(&p.session);
    loop {
        let killed: Vec<_> =
            session::all_processes().filter(is_child).filter(kill_group_of).collect();
        if killed.is_empty() {
            return;
        }
        killed.iter().for_each(|child| _ = waitpid(Pid::from_raw(child.pid), WaitOptions::empty()));
    }
}

pub struct Process {
    child: Child,
    pub port: u16,
}

impl Process {
    /// Returns the process, its stdout and its stderr. Stdout is a pseudo-terminal, because C
    /// buffers a pipe.
    pub fn start(command: &[OsString], reports: Reports) -> io::Result<(Self, [OwnedFd; 2])> {
        // While this is held, no other start can inherit the port's socket or the terminal.
        let mut running = running();
        let port = loop {
            let port = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
            // A server that is still starting has not bound its port yet.
            if !running.contains(&port) {
                break port;
            }
        };
        let (terminal, its_end) = pty_process::blocking::open().map_err(io::Error::other)?;
        let (stderr, its_stderr) = io::pipe()?;
        let child = pty_process::blocking::Command::new(&command[0])
            .args(&command[1..])
            .arg(port.to_string())
            .env("NO_COLOR", "1")
            .envs(sanitizer::environment(reports))
            .stderr(its_stderr)
            .spawn(its_end)
            .map_err(io::Error::other)?;
        running.push(port);
        Ok((Self { child, port }, [terminal.into(), stderr.into()]))
    }

    pub fn session(&self) -> Session {
        Session(self.child.id().cast_signed())
    }

    /// Whether the server has bound its port.
    pub fn is_bound(&self) -> bool {
        self.is_bound_given(session::udp_sockets())
    }

    fn is_bound_given(&self, mut sockets: Vec<UdpNetEntry>) -> bool {
        // The checker's own sockets are bound, so an empty table is one that is not kept, as on
        // WSL 1. There, see whether the port is taken. The attempt could make the server's own
        // `bind` fail, so it is not the usual way, and it waits until the server has a socket.
        if sockets.is_empty() {
            let has_socket = !self.session().sockets().is_empty();
            let _no_start_inherits_the_socket = running();
            let is_taken = |address| UdpSocket::bind((address, self.port)).is_err();
            return has_socket
                && [Ipv4Addr::LOCALHOST, Ipv4Addr::UNSPECIFIED].into_iter().any(is_taken);
        }
        // Looking at the server's files is slow, so that waits until somebody has bound the port.
        sockets.retain(|socket| socket.local_address.port() == self.port);
        !sockets.is_empty() && self.own_port_among(sockets).is_some()
    }

    /// A UDP port that the server has bound, whether or not it is the right one.
    pub fn bound_port(&self) -> Option<u16> {
        self.own_port_among(session::udp_sockets())
    }

    fn own_port_among(&self, sockets: Vec<UdpNetEntry>) -> Option<u16> {
        let own = self.session().sockets();
        Some(sockets.iter().find(|socket| own.contains(&socket.inode))?.local_address.port())
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.session().members().for_each(|process| _ = kill_group_of(&process));
        // The listing above can miss the server, as when the checker is out of file descriptors.
        let _ = self.child.kill();
        let _ = self.child.wait();
        let mut running = running();
        running.retain(|&port| port != self.port);
        // Nothing tells which server started a process in another session, so those go last.
        if running.is_empty() {
            kill_descendants();
        }
    }
}

/// The name of the signal, if the status is that of a crash. A shell reports one as 128 more.
pub fn crash(status: ExitStatus) -> Option<&'static str> {
    let signal = status.signal().or(status.code().map(|code| code - 128))?;
    signal_name(signal).filter(|_| [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV].contains(&signal))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bind_is_seen_where_the_udp_table_is_empty() {
        // The child opens a socket, and this test binds the port in its place.
        let peer = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = peer.local_addr().unwrap().port();
        let script = format!("exec 3>/dev/udp/127.0.0.1/{port}; echo >&3; read");
        let (process, _streams) =
            Process::start(&["bash", "-c", &script].map(Into::into), Reports::All).unwrap();
        peer.recv(&mut [0]).unwrap();
        assert!(!process.is_bound_given(vec![]));
        let _socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, process.port)).unwrap();
        assert!(process.is_bound_given(vec![]));
    }
}
