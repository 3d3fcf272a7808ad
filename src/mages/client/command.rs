//! The commands of piped input.

use std::time::Duration;

use crate::mages::protocol::{Request, Spell};

/// The most that one UDP datagram carries over IPv4.
const MAX_RAW: usize = 65_507;

#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    Send(Vec<u8>),
    Wait(Duration),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadCommand {
    #[error("expected divine X Y, summon X Y, fireball X Y, wait MS, raw HEX or quit")]
    Unknown,
    #[error("expected two coordinates, each in 0..=65535")]
    Coordinates,
    #[error("expected a number of milliseconds in 0..={}", u32::MAX)]
    Time,
    #[error("expected pairs of hexadecimal digits, for at most {MAX_RAW} bytes")]
    Hex,
    #[error("quit takes nothing after it")]
    Extra,
}

/// `None` for an empty line or a `#` comment. Coordinates outside the board are the server's to
/// refuse.
pub fn parse(line: &str) -> Result<Option<Command>, BadCommand> {
    let line = line.trim_start_matches('\u{feff}').to_ascii_lowercase();
    let code = line.split('#').next().unwrap_or_default();
    let words: Vec<_> =
        code.split(|c: char| c.is_whitespace() || c == ',').filter(|w| !w.is_empty()).collect();
    let Some((&verb, rest)) = words.split_first() else {
        return Ok(None);
    };
    let send = |request: Request| Command::Send(request.encode().into());
    let cast = |spell: Spell| match rest.iter().map(|word| word.parse()).collect::<Vec<_>>()[..] {
        [Ok(x), Ok(y)] => Ok(send(Request::Cast(spell.at(x, y)))),
        _ => Err(BadCommand::Coordinates),
    };
    let command = match (verb, rest) {
        ("divine", _) => cast(Spell::Divination)?,
        ("summon", _) => cast(Spell::Summon)?,
        ("fireball", _) => cast(Spell::Fireball)?,
        ("wait", [time]) => {
            let time: u32 = time.parse().map_err(|_| BadCommand::Time)?;
            Command::Wait(Duration::from_millis(time.into()))
        }
        ("wait", _) => return Err(BadCommand::Time),
        ("raw", _) => Command::Send(hex(&rest.concat()).ok_or(BadCommand::Hex)?),
        ("quit", []) => send(Request::Quit),
        ("quit", _) => return Err(BadCommand::Extra),
        _ => return Err(BadCommand::Unknown),
    };
    Ok(Some(command))
}

fn hex(digits: &str) -> Option<Vec<u8>> {
    let (pairs, []) = digits.as_bytes().as_chunks() else {
        return None;
    };
    let digit = |byte| char::from(byte).to_digit(16);
    let bytes = pairs.iter().map(|&[high, low]| Some((digit(high)? * 16 + digit(low)?) as u8));
    bytes.collect::<Option<_>>().filter(|_| pairs.len() <= MAX_RAW)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_separators_are_free() {
        let summon = Command::Send(Request::Cast(Spell::Summon.at(3, 4)).encode().into());
        for line in ["summon 3 4", "SUMMON 3,4\r", "\u{feff} Summon\t3 , 4 # why"] {
            assert_eq!(parse(line).unwrap().as_ref(), Some(&summon), "{line}");
        }
        assert_eq!(parse("raw 6C00 ff"), Ok(Some(Command::Send(vec![0x6c, 0, 0xff]))));
        assert_eq!(parse("  "), Ok(None));
    }

    #[test]
    fn each_bad_line_has_its_cause() {
        use BadCommand::*;
        let lines =
            ["dance", "divine 1", "fireball -1 2", "wait soon", "raw abc", "raw é", "quit 1"];
        let causes = [Unknown, Coordinates, Coordinates, Time, Hex, Hex, Extra];
        assert_eq!(lines.map(|line| parse(line).unwrap_err()), causes);
    }
}
