//! Starts other programs, and makes sure that none outlives this one.
//!
//! They stay in our process group, so that Ctrl-C and Ctrl-Z reach them.

use std::io::{self, IsTerminal, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::loom_explain::output::Result;

static RUNNING: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn running() -> MutexGuard<'static, Vec<Pid>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it kills it, if it is still running, with all that it has started.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut running = running();
        let child = command.stdin(Stdio::null()).spawn();
        let child =
            child.map_err(|error| format!("{}: {error}", command.get_program().display()))?;
        running.push(Pid::from_child(&child));
        Ok(Self(child))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let (mut running, pid) = (running(), Pid::from_child(&self.0));
        running.retain(|&other| other != pid);
        if let Ok(None) = self.0.try_wait() {
            kill_with_descendants(pid);
            let _ = self.0.wait();
        }
    }
}

/// Returns the command's stdout. It explains a failure itself, on stderr.
pub fn output(command: &mut Command, failure: &str) -> Result<String> {
    // Cargo gives up if it can't write to its stderr.
    let stderr = if io::stderr().is_terminal() { Stdio::inherit() } else { Stdio::piped() };
    let mut process = Process::start(command.stdout(Stdio::piped()).stderr(stderr))?;
    let mut bytes = Vec::new();
    thread::scope(|scope| {
        if let Some(mut stderr) = process.0.stderr.take() {
            scope.spawn(move || {
                io::copy(&mut stderr, &mut io::stderr())
                    .or_else(|_| io::copy(&mut stderr, &mut io::sink()))
            });
        }
        process.0.stdout.take().expect("it is a pipe").read_to_end(&mut bytes)
    })?;
    let has_succeeded = process.0.wait()?.success();
    has_succeeded.then(|| String::from_utf8_lossy(&bytes).into()).ok_or(failure.into())
}

/// From now on, a signal that ends this program ends the others first.
pub fn end_together() -> io::Result<()> {
    let mut signals = Signals::new(fatal_signals().into_iter().map(Signal::as_raw))?;
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // Holding this stops new starts, and keeps a killed test from being reported.
            let running = running();
            running.iter().copied().for_each(kill_with_descendants);
            let _ = emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

fn kill_with_descendants(process: Pid) {
    // A stopped process starts no more children. An error means that it has ended.
    let _ = kill_process(process, Signal::STOP);
    children(process).into_iter().for_each(kill_with_descendants);
    let _ = kill_process(process, Signal::KILL);
}

/// An ignored signal stays ignored, as `nohup` needs.
#[cfg(target_os = "linux")]
fn fatal_signals() -> Vec<Signal> {
    let status = procfs::process::Process::myself().and_then(|own| own.status());
    let ignored = status.map_or(0, |status| status.sigign);
    let all = [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM].into_iter();
    all.filter(|signal| ignored & (1 << (signal.as_raw() - 1)) == 0).collect()
}

#[cfg(not(target_os = "linux"))]
fn fatal_signals() -> Vec<Signal> {
    vec![Signal::TERM]
}

#[cfg(target_os = "linux")]
pub fn children(parent: Pid) -> Vec<Pid> {
    let all = procfs::process::all_processes().into_iter().flatten().flatten();
    let children = all.flat_map(|one| one.stat()).filter(|one| one.ppid == parent.as_raw_pid());
    children.filter_map(|child| Pid::from_raw(child.pid)).collect()
}

#[cfg(not(target_os = "linux"))]
pub fn children(_: Pid) -> Vec<Pid> {
    Vec::new()
}
