//! SIGINT calls Robin Hood, and SIGTERM ends the game.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use super::game::{Game, Interruption};
use super::robin_hood::Caller;
use crate::terminal::screen;

/// How long the output may take after SIGTERM. The server's spool would not do here: it drops the
/// lines of a stalled reader, while this game waits for its reader until it is told to end.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// Starts the thread that receives the signals. It never prints or waits for another thread, and
/// it lasts as long as the process, so SIGTERM works whichever write is stalled.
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
        // Unlike `process::exit`, this doesn't flush stdout.
        low_level::exit(0);
    };
    thread::Builder::new().spawn(listener).map(drop)
}
