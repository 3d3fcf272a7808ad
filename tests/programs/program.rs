//! A running program, and a player's socket. Every wait is for an event.

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use lockfree_games::mages::protocol::{Cast, Name, Reply, Request};
use rustix::process::{Pid, Signal, kill_process};

pub const MAGES: &str = env!("CARGO_BIN_EXE_sop-mages");
pub const CLIENT: &str = env!("CARGO_BIN_EXE_mages-client");
pub const CHECK: &str = env!("CARGO_BIN_EXE_mages-check");
pub const RISK: &str = env!("CARGO_BIN_EXE_sop-risk");

/// Turns a hang into a failure. No test depends on its length.
pub const HANG: Duration = Duration::from_secs(90);
/// A delay in milliseconds that a test would notice by hanging.
pub const FOREVER: u32 = 3_600_000;

/// The signals that end a child. It inherits any that are ignored, as under `nohup` or after `&`.
pub fn fatal_signals() -> impl Iterator<Item = Signal> {
    let ignored = procfs::process::Process::myself().unwrap().stat().unwrap().sigignore;
    let signals = [Signal::HUP, Signal::INT, Signal::TERM].into_iter();
    signals.filter(move |signal| ignored & (1 << (signal.as_raw() - 1)) == 0)
}

/// Whether this line on stderr is one that chance or a slow machine can add to any run.
pub fn is_advice(line: &str) -> bool {
    ["try a higher --frustration-limit", "No sign of a game yet", "nothing left to cast"]
        .iter()
        .any(|part| line.contains(part))
}

/// Waits for a program's end, and kills it if it hangs.
pub fn wait_for_exit(child: &mut Child) -> ExitStatus {
    let (pid, (ended, wait)) = (Pid::from_child(child), mpsc::channel::<()>());
    thread::spawn(move || {
        if wait.recv_timeout(HANG) == Err(RecvTimeoutError::Timeout) {
            kill_process(pid, Signal::KILL).unwrap();
        }
    });
    let status = child.wait().unwrap();
    drop(ended);
    status
}

/// Lines are read only as they are asked for, so a program that prints much waits for its test.
pub struct Lines(Receiver<String>);

impl Lines {
    fn of(stream: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::sync_channel(256);
        let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
        thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
        Self(receiver)
    }

    pub fn line(&mut self) -> String {
        self.next().expect("another line")
    }

    pub fn warning(&mut self) -> String {
        self.find(|line| !is_advice(line)).expect("a warning")
    }

    pub fn until(&mut self, part: &str) -> String {
        self.find(|line| line.contains(part)).unwrap_or_else(|| panic!("no line with {part:?}"))
    }
}

impl Iterator for Lines {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        self.0.recv_timeout(HANG).inspect_err(|e| assert_ne!(*e, RecvTimeoutError::Timeout)).ok()
    }
}

pub struct Program {
    pub child: Child,
    pub out: Lines,
    pub err: Lines,
}

#[derive(Debug)]
pub struct Ending {
    pub status: ExitStatus,
    pub out: Vec<String>,
    pub err: Vec<String>,
}

impl Program {
    pub fn start(program: &str, arguments: &str) -> Self {
        Self::spawn(Command::new(program).args(arguments.split_whitespace()))
    }

    /// Starts a program whose stdout is `stdout`. Its `out` has no lines.
    pub fn start_into(program: &str, arguments: &str, stdout: impl Into<Stdio>) -> Self {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.stdout(stdout).spawn().unwrap();
        let err = Lines::of(child.stderr.take().unwrap());
        Self { child, out: Lines::of(std::io::empty()), err }
    }

    /// The address from a server's first line.
    pub fn listening_address(&mut self) -> SocketAddr {
        self.err.line().strip_prefix("listening on ").unwrap().parse().unwrap()
    }

    pub fn spawn(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let (out, err) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        Self { child, out: Lines::of(out), err: Lines::of(err) }
    }

    /// Starts `sop-mages` on a free loopback port.
    pub fn server(options: &str) -> (Self, SocketAddr) {
        let mut server = Self::start(MAGES, &format!("0 --bind 127.0.0.1 {options}"));
        let address = server.listening_address();
        (server, address)
    }

    /// Writes the whole of stdin.
    pub fn fed(mut self, input: impl AsRef<[u8]>) -> Self {
        self.child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        self
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Stops reading stdout, as `head` does.
    pub fn close_stdout(&mut self) {
        self.out = Lines::of(std::io::empty());
    }

    /// Waits for the end, and returns the lines that have not been read.
    pub fn end(mut self) -> Ending {
        let (out, err) = (self.out.by_ref().collect(), self.err.by_ref().collect());
        Ending { status: self.child.wait().unwrap(), out, err }
    }

    /// The rest of stdout, from a program that ends with status 0 and no error.
    pub fn succeed(self) -> Vec<String> {
        let Ending { status, out, mut err } = self.end();
        err.retain(|line| !is_advice(line));
        assert!(status.success() && err.is_empty(), "{status} {err:?} {out:#?}");
        out
    }

    /// Stderr, from a program that ends with `code` and prints nothing else.
    pub fn fail(self, code: i32) -> String {
        let Ending { status, out, err } = self.end();
        assert_eq!((status.code(), out), (Some(code), vec![]), "{err:?}");
        err.join("\n")
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A pipe that is already full, so that the first write to it would block.
pub fn full_pipe() -> (PipeReader, PipeWriter) {
    let (reader, mut writer) = std::io::pipe().unwrap();
    rustix::io::ioctl_fionbio(&writer, true).unwrap();
    while writer.write(&[b'\n'; 512]).is_ok() {}
    rustix::io::ioctl_fionbio(&writer, false).unwrap();
    (reader, writer)
}

pub struct Mage(pub UdpSocket);

impl Mage {
    pub fn at(server: SocketAddr) -> Self {
        let socket = UdpSocket::bind((server.ip(), 0)).unwrap();
        socket.connect(server).unwrap();
        socket.set_read_timeout(Some(HANG)).unwrap();
        Self(socket)
    }

    pub fn log_in(server: SocketAddr, name: impl AsRef<[u8]>) -> Self {
        let mage = Self::at(server);
        mage.send(Request::Login(Name::new(name.as_ref()).unwrap()).encode());
        mage
    }

    pub fn send(&self, datagram: impl AsRef<[u8]>) {
        self.0.send(datagram.as_ref()).unwrap();
    }

    pub fn cast(&self, cast: Cast) {
        self.send(Request::Cast(cast).encode());
    }

    pub fn quit(&self) {
        self.send(Request::Quit.encode());
    }

    /// Skips the empty datagrams with which a client probes a silent server.
    pub fn datagram(&self) -> Vec<u8> {
        let mut buffer = [0; 128];
        loop {
            if let length @ 1.. = self.0.recv(&mut buffer).unwrap() {
                return buffer[..length].into();
            }
        }
    }

    /// Every reply up to and including the verdict.
    pub fn rest_of_game(&self) -> Vec<Reply> {
        let mut replies = Vec::new();
        while !matches!(replies.last(), Some(Reply::Won | Reply::Lost)) {
            replies.push(Reply::decode(&self.datagram()).unwrap());
        }
        replies
    }
}
