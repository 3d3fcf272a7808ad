//! A program on a pseudo-terminal, and the screen that a person would see.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};

use crate::program::HANG;

pub struct Terminal {
    child: Child,
    pty: Arc<Pty>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
}

fn side(length: u16) -> NonZeroU16 {
    length.try_into().unwrap()
}

impl Terminal {
    /// At 80x24.
    pub fn start(program: &str, arguments: &str, colour: bool) -> Self {
        let (pty, its_end) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(24, 80)).unwrap();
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
        Self { child, pty, output, parser: vt100::Parser::new(side(24), side(80), 0) }
    }

    pub fn press(&self, keys: &str) {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.parser.screen_mut().set_size(side(rows), side(columns));
        self.pty.resize(Size::new(rows, columns)).unwrap();
    }

    pub fn shows(&mut self, text: &str) {
        self.wait(text, |screen| screen.contents().contains(text));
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
        assert!(
            tcgetattr(&*self.pty)
                .unwrap()
                .local_modes
                .contains(LocalModes::ECHO | LocalModes::ICANON)
        );
        (self.child.wait().unwrap(), screen.contents())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
