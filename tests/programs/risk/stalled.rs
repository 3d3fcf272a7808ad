//! SIGTERM ends the game, whichever write is stalled, and says if output was lost.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{Action, tcflow};

use super::{LANE, watch};
use crate::program::{HANG, RISK, wait_for_exit};

/// A pipe that takes only this many more bytes.
fn pipe_with_room(bytes: usize) -> (PipeReader, PipeWriter) {
    let (reader, mut writer) = io::pipe().unwrap();
    let size = rustix::pipe::fcntl_getpipe_size(&writer).unwrap();
    writer.write_all(&vec![b'\n'; size - bytes]).unwrap();
    (reader, writer)
}

/// Plays a game of one field, sends SIGTERM once a write has blocked, and returns the status.
fn terminate(options: &str, stdout: impl Into<Stdio>, stderr: impl Into<Stdio>) -> Option<i32> {
    let mut command = Command::new(RISK);
    command.args(["-", "--players", "1"]).args(options.split_whitespace());
    let mut game = command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn().unwrap();
    game.stdin.take().unwrap().write_all(b"0 [A] :").unwrap();
    let in_write = |thread: fs::DirEntry| {
        let call = fs::read_to_string(thread.path().join("syscall"));
        call.is_ok_and(|call| call.starts_with(&format!("{} ", libc::SYS_write)))
    };
    let deadline = Instant::now() + HANG;
    while !fs::read_dir(format!("/proc/{}/task", game.id())).unwrap().flatten().any(in_write) {
        assert!(Instant::now() < deadline, "no write blocked");
        thread::sleep(Duration::from_millis(5));
    }
    kill_process(Pid::from_child(&game), Signal::TERM).unwrap();
    wait_for_exit(&mut game).code()
}

#[test]
fn a_players_line_or_a_board() {
    for options in ["", "--quiet --show-ms 1 --frustration-limit 4000000000"] {
        let (_reader, stdout) = pipe_with_room(0);
        let (errors, stderr) = io::pipe().unwrap();
        assert_eq!(terminate(options, stdout, stderr), Some(0));
        assert_eq!(io::read_to_string(errors).unwrap(), "sop-risk: SIGTERM cut the output short\n");
    }
}

#[test]
fn the_closing_lines() {
    let (mut reader, stdout) = pipe_with_room("Player A gives up\n0 [A] : \n".len());
    assert_eq!(terminate("--quiet", stdout, Stdio::null()), Some(0));
    let mut written = String::new();
    reader.read_to_string(&mut written).unwrap();
    assert!(written.contains("0 [A] : \n") && !written.contains("points"), "{}", written.trim());
}

#[test]
fn the_hint_on_stderr() {
    let (_pty, its_end) = pty_process::blocking::open().unwrap();
    tcflow(&its_end, Action::OOff).unwrap();
    let stderr = its_end.as_fd().try_clone_to_owned().unwrap();
    assert_eq!(terminate("", Stdio::null(), stderr), Some(0));
}

#[test]
fn the_live_picture() {
    for (stage, code, signal) in [(4, Some(0), None), (3, None, Some(Signal::TERM.as_raw()))] {
        let (mut terminal, _file) = watch(LANE, &format!("--players 1 --stage {stage}"), true);
        terminal.shows("holds 1");
        terminal.stall();
        terminal.signal(Signal::TERM);
        let status = terminal.exit_status();
        assert_eq!((status.code(), status.signal()), (code, signal));
        assert!(terminal.is_cooked());
    }
}
