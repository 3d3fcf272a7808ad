//! What Linux's `/proc` tells about a server without disturbing it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::Pid;

pub const UDP_TABLES: [&str; 2] = ["/proc/net/udp", "/proc/net/udp6"];

/// `/proc` counts CPU time in hundredths of a second.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The fields of `/proc/PID/stat` that follow the name, counted from 0.
const SESSION: usize = 3;
const USER_TIME: usize = 11;
const SYSTEM_TIME: usize = 12;

/// The column of a socket's inode in the UDP tables.
const INODE: usize = 9;

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub cpu: Duration,
    /// How many times a thread has gone to sleep.
    pub sleeps: u64,
}

fn processes() -> impl Iterator<Item = Pid> {
    entries("/proc").filter_map(|path| Pid::from_raw(path.file_name()?.to_str()?.parse().ok()?))
}

pub fn members(session: Pid) -> impl Iterator<Item = Pid> {
    processes().filter(move |&pid| stat(pid, SESSION) == Some(session.as_raw_pid() as u64))
}

/// The processes that were started with this `NAME=VALUE`.
pub fn with_variable(setting: String) -> impl Iterator<Item = Pid> {
    processes().filter(move |pid| {
        let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|entry| entry == setting.as_bytes())
    })
}

/// `None` if nothing is bound to this UDP port; otherwise whether the session holds the socket.
pub fn holds_port(session: Pid, port: u16) -> Option<bool> {
    let tables = UDP_TABLES.map(|table| fs::read_to_string(table).unwrap_or_default()).concat();
    let suffix = format!(":{port:04X}");
    let rows = tables.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
    let sockets: Vec<PathBuf> = (rows.filter(|row| row.len() > INODE && row[1].ends_with(&suffix)))
        .map(|row| format!("socket:[{}]", row[INODE]).into())
        .collect();
    (!sockets.is_empty()).then(|| {
        let mut files = members(session).flat_map(|pid| entries(format!("/proc/{pid}/fd")));
        files.any(|file| fs::read_link(file).is_ok_and(|target| sockets.contains(&target)))
    })
}

pub fn usage(session: Pid) -> Usage {
    let mut usage = Usage::default();
    for pid in members(session) {
        let ticks: u64 = [USER_TIME, SYSTEM_TIME].into_iter().filter_map(|f| stat(pid, f)).sum();
        usage.cpu += CLOCK_TICK * ticks as u32;
        for thread in entries(format!("/proc/{pid}/task")) {
            let status = fs::read_to_string(thread.join("status")).unwrap_or_default();
            let count = status.lines().find_map(|l| l.strip_prefix("voluntary_ctxt_switches:"));
            usage.sleeps += count.and_then(|count| count.trim().parse().ok()).unwrap_or(0);
        }
    }
    usage
}

fn stat(pid: Pid, field: usize) -> Option<u64> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(field)?.parse().ok()
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
