//! A full-screen terminal that is restored however the program ends or stops.
//!
//! The caller's thread draws. One more thread reads the keys, so that no input can hold up a
//! frame, and another handles signals, so that they work while a frame is stuck in a write.

use std::ffi::c_int;
use std::io::{self, Read};
use std::mem::ManuallyDrop;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{panic, thread};

use nix::sys::signal::{SigSet, Signal::SIGTTIN};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::KeyCode;
use ratatui::{DefaultTerminal, Frame, Terminal};
use signal_hook::consts::SIGCONT;

use super::keys::{Decoder, Input};
use super::tty::{Access, Tty};
use crate::sync::channel::{self, Receiver, Sender};

/// How long a frame stays up when no key is pressed.
const FRAME: Duration = Duration::from_millis(50);
/// Further keys wait in the terminal's own buffer.
const KEYS_AHEAD: usize = 64;

static TTY: OnceLock<Tty> = OnceLock::new();

/// A program opens at most one, since its threads last as long as the process.
pub struct Screen {
    tty: &'static Tty,
    /// Never dropped, because ratatui's destructor panics on a closed terminal.
    terminal: ManuallyDrop<DefaultTerminal>,
    keys: Receiver<KeyCode>,
}

impl Screen {
    /// Takes over the terminal. The `fatal` signals still end the program, after restoring the
    /// terminal, and a closed terminal ends it as SIGHUP does. Ctrl-Z and SIGTSTP suspend it.
    ///
    /// # Errors
    ///
    /// If there is no terminal, or a thread cannot start.
    pub fn open(fatal: &[c_int]) -> io::Result<Self> {
        let opened = Tty::open()?;
        let tty = TTY.get_or_init(|| opened);
        let terminal = ManuallyDrop::new(Terminal::new(CrosstermBackend::new(io::stdout()))?);
        let mut signals = tty.catch_signals(fatal)?;
        spawn("signals", move || {
            for signal in &mut signals {
                if signal == SIGCONT { tty.mark_disturbed() } else { tty.obey(signal) }
            }
        })?;
        let print_panic = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            tty.release();
            print_panic(info);
        }));
        let (sender, keys) = channel::bounded(KEYS_AHEAD);
        let mut screen = Self { tty, terminal, keys };
        screen.draw(|_| {})?;
        spawn("keys", move || read_keys(tty, &sender))?;
        Ok(screen)
    }

    /// Draws a frame, and waits for a key until the next is due. Letters are in lower case, and
    /// Ctrl-C reads as Esc. In the background nothing is drawn.
    ///
    /// # Errors
    ///
    /// If the terminal cannot be written to.
    pub fn show(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<Option<KeyCode>> {
        self.draw(draw).inspect_err(|_| self.tty.end_if_closed())?;
        Ok(self.keys.recv_timeout(FRAME).ok())
    }

    fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        match self.tty.acquire(&mut stdout)? {
            Access::Denied => return Ok(()),
            Access::Regained => {
                // Unlike `clear`, this doesn't ask the terminal where its cursor is.
                let size = self.terminal.size()?;
                self.terminal.resize(size.into())?;
            }
            Access::Kept => {}
        }
        self.terminal.draw(draw).map(drop)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.tty.release();
    }
}

/// Leaves raw mode, if a screen is open. This writes nothing, so it works on a stalled terminal.
pub fn leave_raw_mode() {
    if let Some(tty) = TTY.get() {
        tty.leave_raw_mode();
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let thread = thread::Builder::new().name(name.into()).spawn(work);
    thread.map(drop).map_err(|error| io::Error::other(format!("cannot start a thread: {error}")))
}

fn read_keys(tty: &'static Tty, keys: &Sender<KeyCode>) {
    // A read in the background now fails. Otherwise it would stop the whole program, which could
    // then neither play on after `bg` nor handle a `kill`.
    let _ = SigSet::from(SIGTTIN).thread_block();
    let (mut decoder, mut buffer) = (Decoder::new(), [0; 4096]);
    loop {
        // A read that began before the stop would take what is typed for the shell.
        while tty.is_stopping() {
            thread::sleep(FRAME);
        }
        let Ok(length @ 1..) = (&tty.keyboard).read(&mut buffer) else {
            tty.end_if_closed();
            thread::sleep(FRAME);
            continue;
        };
        for input in decoder.decode(&buffer[..length], Instant::now()) {
            match input {
                Input::Suspend => tty.suspend_job(),
                Input::Key(key) if keys.send(key).is_err() => return,
                Input::Key(_) => {}
            }
        }
    }
}
