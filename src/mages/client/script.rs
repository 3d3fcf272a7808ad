//! Piped input: one command a line, with the replies printed as they come.

use std::io::{self, BufRead, BufReader, Stdin};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::command::{self, Command};
use super::knowledge::Knowledge;
use super::link::Link;
use super::transcript::{Ended, Transcript};
use super::{Error, unanswered};
use crate::mages::protocol::Request;
use crate::terminal::streams::Streams;

/// How long the client listens after its input ends, if no cast is under way by then.
const LINGER: Duration = Duration::from_secs(1);
/// Enough for the largest `raw`, with spaces. The rest of a longer line is not kept.
const MAX_LINE: usize = 1 << 18;

pub fn play(link: &Link, known: Knowledge, streams: &Streams) -> Result<(), Ended> {
    let mut transcript = Transcript::new(link, known, streams);
    let played = follow_commands(link, &mut transcript);
    if transcript.is_over {
        transcript.give_up();
    }
    played
}

fn follow_commands(link: &Link, transcript: &mut Transcript) -> Result<(), Ended> {
    let mut has_surrendered = false;
    // Larger than stdin's own buffer, which therefore never holds bytes that `poll` can't see.
    let mut input = BufReader::with_capacity(1 << 16, io::stdin());
    for number in 1u64.. {
        let line = read_line(&mut input, link, transcript)?;
        if line.is_empty() {
            break;
        }
        if line.len() > MAX_LINE {
            transcript.warn(format_args!("line {number}: longer than {MAX_LINE} bytes"));
            continue;
        }
        match command::parse(&String::from_utf8_lossy(&line)) {
            Ok(Some(Command::Send(datagram))) => {
                has_surrendered |= datagram == Request::Quit.encode();
                transcript.send(&datagram)?;
                listen(transcript, Duration::ZERO)?;
            }
            Ok(Some(Command::Wait(time))) => listen(transcript, time)?,
            Ok(None) => {}
            Err(cause) => transcript.warn(format_args!("line {number}: {cause}")),
        }
    }
    listen(transcript, LINGER)?;
    while let Some(overdue) = transcript.known.answers.deadline() {
        transcript.next_reply(overdue)?;
    }
    if has_surrendered && transcript.known.pouch().is_none() {
        transcript.warn(format_args!("No answer to quit. {}", unanswered::EARLY_SURRENDER));
    }
    Ok(())
}

/// Prints replies while the line's writer takes its time. The line is empty at the end of input.
fn read_line(
    input: &mut BufReader<Stdin>,
    link: &Link,
    transcript: &mut Transcript,
) -> Result<Vec<u8>, Ended> {
    let mut line = Vec::new();
    loop {
        while input.buffer().is_empty() {
            let mut sources = [PollFd::new(input.get_ref(), PollFlags::IN), link.readable()];
            let left = transcript.deadline().saturating_duration_since(Instant::now());
            let _ = poll(&mut sources, Timespec::try_from(left).ok().as_ref());
            if !sources[0].revents().is_empty() {
                break;
            }
            listen(transcript, Duration::ZERO)?;
        }
        let bytes = input.fill_buf().map_err(Error::Stdin)?;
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

fn listen(transcript: &mut Transcript, time: Duration) -> Result<(), Ended> {
    let deadline = Instant::now() + time;
    while transcript.next_reply(deadline)?.is_some() {}
    Ok(())
}
