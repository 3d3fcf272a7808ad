//! Piped input: one command a line, with the replies printed as they come.

use std::io::{self, BufRead, Read, Write};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};

use super::Error;
use super::command::{self, Command};
use super::link::Link;
use super::transcript::{Ended, Transcript};
use crate::edge::console;

/// How long the client listens after its input ends.
const LINGER: Duration = Duration::from_secs(1);
/// Enough for the largest `raw`, with spaces. The rest of a longer line is not kept.
const MAX_LINE: u64 = 1 << 18;

pub fn play(link: &Link) -> Result<(), Ended> {
    let mut transcript = Transcript::new(link, io::stdout());
    let stdin = io::stdin();
    let mut input = io::BufReader::with_capacity(1 << 16, stdin.lock());
    let unreadable = |error| Ended(Err(Error::Stdin(error)));
    for number in 1u64.. {
        // Replies are printed while the writer of the next line takes its time.
        while input.buffer().is_empty() {
            let mut sources = [PollFd::new(&stdin, PollFlags::IN), link.readable()];
            let _ = poll(&mut sources, None);
            if !sources[0].revents().is_empty() {
                break;
            }
            listen(&mut transcript, Duration::ZERO)?;
        }
        let mut line = Vec::new();
        match input.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).map_err(unreadable)? {
            0 => break,
            length if length as u64 == MAX_LINE && !line.ends_with(b"\n") => {
                console::notice(format_args!("line {number}: longer than {MAX_LINE} bytes"));
                input.skip_until(b'\n').map_err(unreadable)?;
                continue;
            }
            _ => {}
        }
        match command::parse(&String::from_utf8_lossy(&line)) {
            Ok(Some(Command::Send(datagram))) => {
                transcript.send(&datagram)?;
                listen(&mut transcript, Duration::ZERO)?;
            }
            Ok(Some(Command::Wait(time))) => listen(&mut transcript, time)?,
            Ok(None) => {}
            Err(cause) => console::notice(format_args!("line {number}: {cause}")),
        }
    }
    listen(&mut transcript, LINGER)
}

fn listen(transcript: &mut Transcript<'_, impl Write>, time: Duration) -> Result<(), Ended> {
    let deadline = Instant::now() + time;
    while transcript.next_reply(deadline)?.is_some() {}
    Ok(())
}
