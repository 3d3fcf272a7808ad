//! SIGINT calls Robin Hood, and SIGTERM ends the game.

use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use super::game::{Game, Interruption};
use super::robin_hood::Caller;
use crate::terminal::{console, screen};

/// How long the output may take after SIGTERM.
const GRACE_PERIOD: Duration = Duration::from_secs(1);
/// How long a paused stderr can delay the end after that.
const STDERR_PATIENCE: Duration = Duration::from_millis(500);

/// Starts the thread that receives the signals. It never waits long for another thread, and it
/// lasts as long as the process, so SIGTERM works whichever write is stalled.
pub fn listen(game: Arc<Game>, robin_hood: Caller) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let listener = move || {
        for _ in signals.forever().take_while(|&signal| signal == SIGINT) {
            let _ = robin_hood.try_send(());
        }
        game.interrupt(Interruption::Sigterm);
        // Normally the main thread ends the process during this sleep.
        thread::sleep(GRACE_PERIOD);
        screen::leave_raw_mode();
        if game.is_output_complete.get().is_none() {
            report_cut();
        }
        // Unlike `process::exit`, this doesn't flush stdout.
        low_level::exit(0);
    };
    thread::Builder::new().spawn(listener).map(drop)
}

/// Writes on another thread, because stderr may be stalled too.
fn report_cut() {
    let (done, wait) = mpsc::channel::<()>();
    let _ = thread::Builder::new().spawn(move || {
        console::notice("sop-risk: SIGTERM cut the output short");
        drop(done);
    });
    let _ = wait.recv_timeout(STDERR_PATIENCE);
}
