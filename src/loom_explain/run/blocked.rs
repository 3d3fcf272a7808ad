//! Notices a test whose process can never go on.
//!
//! All the threads of a model run on one real thread. If one holds a lock of std's while the search runs
//! another that wants it, that real thread sleeps for ever, and the engine can't tell.

use std::io;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::process::Pid;
use wait_timeout::ChildExt;

use super::End;
use crate::loom_explain::cargo::Program;

/// It only decides how soon a blocked test is noticed.
const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(200);

pub const EXPLANATION: &str = "It would never have ended: every thread of its process was waiting for \
    another. In a model, the usual cause is a std Mutex or OnceLock that one thread holds while it uses \
    loom's types. Use loom's locks there.";

/// Waits until the test ends, its time is up, or it is blocked for ever. Only Linux can tell the last.
pub fn wait(test: &mut Child, program: &Program, time_limit: Option<Duration>) -> io::Result<End> {
    let (start, mut earlier) = (Instant::now(), None);
    loop {
        let left = time_limit.unwrap_or(Duration::MAX).saturating_sub(start.elapsed());
        if let Some(status) = test.wait_timeout(left.min(TIME_BETWEEN_LOOKS))? {
            return Ok(End::Exited(status));
        } else if left.is_zero() {
            return Ok(End::TimedOut);
        }
        // The threads are not read at one instant. But if none has run between two looks, they were all
        // asleep at once.
        let sleepers = sleepers(Pid::from_child(test), program);
        if sleepers.is_some() && sleepers == earlier {
            return Ok(End::Blocked);
        }
        earlier = sleepers;
    }
}

/// A thread's number, and its voluntary and involuntary context switches.
type Sleeper = (i32, [u64; 2]);

/// All the threads of the process, if each is in a wait that only another of them could end.
#[cfg(target_os = "linux")]
fn sleepers(pid: Pid, program: &Program) -> Option<Vec<Sleeper>> {
    use procfs::process::{Process, Syscall, Task};

    let process = Process::new(pid.as_raw_pid()).ok()?;
    // A runner may have started the test as its child.
    if program.has_a_runner() && process.exe().ok()? != program.path.canonicalize().ok()? {
        return super::process::children(pid).into_iter().find_map(|pid| sleepers(pid, program));
    }
    let threads: Vec<_> = process.tasks().ok()?.collect::<Result<_, _>>().ok()?;
    let sleeper = |thread: &Task| {
        let Ok(Syscall::Blocked { syscall_number, argument_registers, .. }) = thread.syscall()
        else {
            return None;
        };
        let [_, operation, _, timeout, ..] = argument_registers;
        // No other process can wake a private futex.
        let is_in_a_private_futex = i128::from(syscall_number) == i128::from(libc::SYS_futex)
            && operation & libc::FUTEX_PRIVATE_FLAG as u64 != 0;
        // The test harness's thread has a timeout only to say that the test is slow.
        let is_the_harness = program.has_harness && threads.len() > 1 && thread.tid == thread.pid;
        let status = thread.status().ok()?;
        let switches = [status.voluntary_ctxt_switches?, status.nonvoluntary_ctxt_switches?];
        (is_in_a_private_futex && status.state.starts_with('S') && (is_the_harness || timeout == 0))
            .then_some((thread.tid, switches))
    };
    threads.iter().map(sleeper).collect()
}

#[cfg(not(target_os = "linux"))]
fn sleepers(_: Pid, _: &Program) -> Option<Vec<Sleeper>> {
    None
}
