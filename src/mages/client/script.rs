//! Piped input: one command a line, with the replies printed as they come.

use std::io::{self, BufRead, BufReader, Stdin, Write};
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
const MAX_LINE: usize = 1 << 18;

pub fn play(link: &Link) -> Result<(), Ended> {
    let mut transcript = Transcript::new(link, io::stdout());
    // Larger than stdin's own buffer, which therefore never holds bytes that `poll` can't see.
    let mut input = BufReader::with_capacity(1 << 16, io::stdin());
    for number in 1u64.. {
        let line = read_line(&mut input, link, &mut transcript)?;
        if line.is_empty() {
            break;
        }
        if line.len() > MAX_LINE {
            console::notice(format_args!("line {number}: longer than {MAX_LINE} bytes"));
            continue;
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

/// Prints replies while the line's writer takes its time. The line is empty at the end of input.
fn read_line(
    input: &mut BufReader<Stdin>,
    link: &Link,
    transcript: &mut Transcript<'_, impl Write>,
) -> Result<Vec<u8>, Ended> {
    let mut line = Vec::new();
    loop {
        while input.buffer().is_empty() {
            let mut sources = [PollFd::new(input.get_ref(), PollFlags::IN), link.readable()];
            let _ = poll(&mut sources, None);
            if !sources[0].revents().is_empty() {
                break;
            }
            listen(transcript, Duration::ZERO)?;
        }
        let bytes = input.fill_buf().map_err(|error| Ended(Err(Error::Stdin(error))))?;
        let piece = bytes.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let (length, whole) = (piece.len(), piece.is_empty() || piece.ends_with(b"\n"));
        if line.len() <= MAX_LINE {
            line.extend(piece);
        }
        input.consume(length);
        if whole {
            return Ok(line);
        }
    }
}

fn listen(transcript: &mut Transcript<'_, impl Write>, time: Duration) -> Result<(), Ended> {
    let deadline = Instant::now() + time;
    while transcript.next_reply(deadline)?.is_some() {}
    Ok(())
}
