//! A program on a pseudo-terminal, and the screen that a person would see.

use std::ffi::CString;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::fd::AsFd;
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use pty_process::Size;
use pty_process::blocking::{Command, Pts, Pty};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use rustix::termios::{Action, LocalModes, tcflow, tcgetattr, ttyname};

use crate::program::{HANG, wait_for_exit};

pub struct Terminal {
    child: Child,
    pty: Arc<Pty>,
    /// The name of the program's end.
    path: CString,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
}

fn open() -> (Pty, Pts) {
    let (pty, its_end) = pty_process::blocking::open().unwrap();
    pty.resize(Size::new(24, 80)).unwrap();
    (pty, its_end)
}

/// Starts a program, closes its terminal once it has drawn `text`, and waits for its end. Only a
/// program in the terminal's own session is sent SIGHUP.
pub fn close_under(program: &str, arguments: &str, text: &str, own_session: bool) -> ExitStatus {
    let (pty, its_end) = open();
    let arguments = arguments.split_whitespace();
    let mut child = if own_session {
        Command::new(program).args(arguments).spawn(its_end).unwrap()
    } else {
        let stream = || its_end.as_fd().try_clone_to_owned().unwrap();
        let mut command = std::process::Command::new(program);
        command.args(arguments).stdin(stream()).stdout(stream()).stderr(stream()).spawn().unwrap()
    };
    let (mut parser, mut buffer) = (vt100::Parser::new(side(24), side(80), 0), [0; 4096]);
    while !parser.screen().contents().contains(text) {
        let length = (&pty).read(&mut buffer).unwrap();
        parser.process(&buffer[..length]);
    }
    drop(pty);
    wait_for_exit(&mut child)
}

fn side(length: u16) -> NonZeroU16 {
    length.try_into().unwrap()
}

impl Terminal {
    /// At 80x24.
    pub fn start(program: &str, arguments: &str, colour: bool) -> Self {
        let (pty, its_end) = open();
        let path = ttyname(&its_end, []).unwrap();
        let command = Command::new(program).args(arguments.split_whitespace());
        let child = command.env("NO_COLOR", if colour { "" } else { "1" }).spawn(its_end).unwrap();
        let (pty, (sender, output)) = (Arc::new(pty), mpsc::channel());
        let reader = Arc::clone(&pty);
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = (&*reader).read(&mut buffer)
                && sender.send(buffer[..length].to_vec()).is_ok()
            {}
        });
        Self { child, pty, path, output, parser: vt100::Parser::new(side(24), side(80), 0) }
    }

    pub fn press(&self, keys: &str) {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits until the program has stopped.
    pub fn stops(&self) {
        let change = waitpid(Some(Pid::from_child(&self.child)), WaitOptions::UNTRACED).unwrap();
        assert!(change.unwrap().1.stopped());
    }

    /// Whether the terminal echoes and edits lines, as it does for a shell.
    pub fn is_cooked(&self) -> bool {
        tcgetattr(&*self.pty).unwrap().local_modes.contains(LocalModes::ECHO | LocalModes::ICANON)
    }

    /// From now on every write to the terminal blocks, as after Ctrl-S.
    pub fn stall(&self) {
        let its_end = rustix::fs::open(&self.path, OFlags::RDWR | OFlags::NOCTTY, Mode::empty());
        tcflow(its_end.unwrap(), Action::OOff).unwrap();
    }

    /// Waits for the end without looking at the screen.
    pub fn exit_status(&mut self) -> ExitStatus {
        wait_for_exit(&mut self.child)
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.parser.screen_mut().set_size(side(rows), side(columns));
        self.pty.resize(Size::new(rows, columns)).unwrap();
    }

    pub fn shows(&mut self, text: &str) {
        self.wait(text, |screen| screen.contents().contains(text));
    }

    /// Waits for `text` in the output, even if it is covered at once.
    pub fn prints(&mut self, text: &str) {
        let mut printed = Vec::new();
        while !String::from_utf8_lossy(&printed).contains(text) {
            let bytes = self.output.recv_timeout(HANG).expect(text);
            self.parser.process(&bytes);
            printed.extend(bytes);
        }
    }

    /// Waits for at least this many frames, even if they change nothing. Each hides the cursor.
    pub fn draws_frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.prints("\x1b[?25l"));
    }

    pub fn wait(&mut self, what: &str, done: impl Fn(&vt100::Screen) -> bool) {
        let deadline = Instant::now() + HANG;
        while !done(self.parser.screen()) {
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) => self.parser.process(&bytes),
                Err(_) => panic!("no {what:?} in:\n{}", self.parser.screen().contents()),
            }
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &vt100::Cell> {
        let (rows, columns) = self.parser.screen().size();
        let places = (0..rows.get())
            .flat_map(move |row| (0..columns.get()).map(move |column| (row, column)));
        places.filter_map(|(row, column)| self.parser.screen().cell(row, column))
    }

    /// Waits for the end, checks that the terminal is as it was, and returns what is left on it.
    pub fn end(mut self) -> (ExitStatus, String) {
        loop {
            match self.output.recv_timeout(HANG) {
                Ok(bytes) => self.parser.process(&bytes),
                Err(error) => break assert_eq!(error, RecvTimeoutError::Disconnected),
            }
        }
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor());
        assert!(self.is_cooked());
        (self.child.wait().unwrap(), screen.contents())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
