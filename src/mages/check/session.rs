//! What Linux's `/proc` tells about a server's processes without disturbing them.

use std::io::Read;
use std::time::Duration;

use procfs::FromRead;
use procfs::net::UdpNetEntry;
use procfs::process::{FDTarget, Process, Stat, Status, Syscall};

/// Every process of the system, but for those that end while they are listed.
pub fn all_processes() -> impl Iterator<Item = Stat> {
    procfs::process::all_processes().into_iter().flatten().flatten().flat_map(|p| p.stat())
}

pub fn udp_sockets() -> Vec<UdpNetEntry> {
    [procfs::net::udp(), procfs::net::udp6()].into_iter().flatten().flatten().collect()
}

/// Each thread as a `Process`, because the crate's `Task` has neither open files nor `wchan`.
fn threads_of(process: Stat) -> impl Iterator<Item = Process> {
    let tasks = Process::new(process.pid).and_then(|p| p.tasks()).into_iter().flatten().flatten();
    tasks.flat_map(|t| Process::new_with_root(format!("/proc/{}/task/{}", t.pid, t.tid).into()))
}

/// The processes of one start of a server, by the ID of their session.
#[derive(Clone, Copy)]
pub struct Session(pub i32);

impl Session {
    pub fn members(self) -> impl Iterator<Item = Stat> {
        all_processes().filter(move |process| process.session == self.0)
    }

    /// The inodes of its sockets. Every thread is asked, because a main thread that has called
    /// `pthread_exit` lists none.
    pub fn sockets(self) -> Vec<u64> {
        let files = self.members().flat_map(threads_of).flat_map(|thread| thread.fd());
        let inode = |target| if let FDTarget::Socket(inode) = target { Some(inode) } else { None };
        files.flatten().flatten().filter_map(|file| inode(file.target)).collect()
    }

    /// AddressSanitizer and ThreadSanitizer show by the terabytes of addresses that they reserve.
    pub fn is_sanitized(self) -> bool {
        self.members().any(|process| process.vsize > 1 << 42)
    }

    pub fn cpu_time(self) -> Duration {
        let ticks: u64 = self.members().map(|process| process.utime + process.stime).sum();
        Duration::from_millis(ticks * 1000 / procfs::ticks_per_second())
    }

    /// How many times a thread has gone to sleep.
    pub fn sleeps(self) -> u64 {
        let sleeps = |thread: Process| {
            // The file holds the program's name, and the crate refuses one that is not UTF-8.
            let mut status = Vec::new();
            thread.open_relative("status").ok()?.read_to_end(&mut status).ok()?;
            Status::from_read(String::from_utf8_lossy(&status).as_bytes())
                .ok()?
                .voluntary_ctxt_switches
        };
        self.members().flat_map(threads_of).filter_map(sleeps).sum()
    }

    /// Looks at the process with the most threads, which leaves out a shell that started it.
    pub fn threads(self) -> Threads {
        let server = self.members().max_by_key(|process| process.num_threads);
        Threads(server.into_iter().flat_map(threads_of).map(Activity::of).collect())
    }
}

/// What a thread is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Running,
    Receiving,
    Locking,
    /// In any other wait that only another thread can end.
    Waiting,
    TimedWaiting,
    Sleeping,
    Other,
    Ended,
}

impl Activity {
    fn of(thread: Process) -> Self {
        let kernel_function = thread.wchan().unwrap_or_default();
        let is_in = |names: &[&str]| names.iter().any(|name| kernel_function.contains(name));
        match thread.stat().map(|stat| stat.state) {
            Ok('R') => Self::Running,
            Ok('Z') | Err(_) => Self::Ended,
            _ if is_in(&["futex"]) => match thread.syscall() {
                Ok(Syscall::Blocked { argument_registers, .. }) => {
                    Self::in_futex(argument_registers)
                }
                _ => Self::Other,
            },
            _ if is_in(&["skb", "datagram", "udp", "poll", "select"]) => Self::Receiving,
            _ if is_in(&["nanosleep"]) => Self::Sleeping,
            _ => Self::Other,
        }
    }

    fn in_futex([_, operation, value, timeout, ..]: [u64; 6]) -> Self {
        match (operation, value, timeout) {
            (_, _, 1..) => Self::TimedWaiting,
            // glibc waits for a mutex with FUTEX_WAIT, shared or private, on 2, "contended".
            (0 | 0x80, 2, _) => Self::Locking,
            _ => Self::Waiting,
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Receiving => "in a receive call",
            Self::Locking => "waiting for a mutex",
            Self::Waiting => "waiting on a condition variable, a semaphore or a join",
            Self::TimedWaiting => "in a wait with a timeout",
            Self::Sleeping => "in a sleep call",
            Self::Other => "blocked",
            Self::Ended => "finished",
        }
    }
}

/// What a server's threads are doing, the main thread first.
pub struct Threads(pub Vec<Activity>);

impl Threads {
    pub fn main(&self) -> Activity {
        self.0.first().copied().unwrap_or(Activity::Ended)
    }

    /// Whether every thread waits for another one.
    pub fn are_deadlocked(&self) -> bool {
        let mut alive = self.0.iter().filter(|&&activity| activity != Activity::Ended).peekable();
        alive.peek().is_some() && alive.all(|a| matches!(a, Activity::Locking | Activity::Waiting))
    }

    pub fn describe(&self) -> String {
        let mut others = self.0.get(1..).unwrap_or_default().to_vec();
        others.sort();
        let groups = others.chunk_by(PartialEq::eq).map(|group| match group {
            [one] => format!("; 1 is {}", one.describe()),
            _ => format!("; {} are {}", group.len(), group[0].describe()),
        });
        format!("the main thread is {}{}", self.main().describe(), groups.collect::<String>())
    }
}
