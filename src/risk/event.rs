//! What happens in a game, and the line that says so.

use std::fmt;

use super::rules::letter;
use crate::sync::territory::{Field, Illegal, PlayerId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Captured(PlayerId, Field),
    Refused(PlayerId, Field, Illegal),
    GaveUp(PlayerId),
    Robbed(PlayerId, Field),
    NothingToTake,
    RobinHoodWins,
    Points(PlayerId, i64),
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Captured(who, field) => {
                write!(f, "Player {} captures field {field}", letter(who))
            }
            Self::Refused(who, field, why) => {
                let why = match why {
                    Illegal::AlreadyOwned => "it is already theirs",
                    Illegal::NotAdjacent => "no neighboring field is theirs",
                };
                write!(f, "Player {} cannot take field {field}: {why}", letter(who))
            }
            Self::GaveUp(who) => write!(f, "Player {} gives up", letter(who)),
            Self::Robbed(who, field) => {
                write!(f, "Robin Hood takes field {field} from player {}", letter(who))
            }
            Self::NothingToTake => f.write_str("Robin Hood finds nothing to take"),
            Self::RobinHoodWins => f.write_str("Robin Hood wins!"),
            Self::Points(who, points) => write!(f, "Player {} points: {points}", letter(who)),
        }
    }
}
