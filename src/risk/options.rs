//! The command line of `sop-risk`.

use std::path::PathBuf;

use clap::{Parser, value_parser};

use super::rules::MAX_PLAYERS;
use super::shape::Shape;

/// Risky Strategies: player threads capture the fields of a graph. The defaults are the lab's
/// constants.
#[derive(Clone, Debug, Parser)]
#[command(name = "sop-risk", version, allow_negative_numbers = true)]
#[command(after_help = "SIGINT calls Robin Hood, and SIGTERM ends the game.

A game worth watching:
  sop-risk --generate torus:14x10 | sop-risk - --watch --players 6 --frustration-limit 200")]
pub struct Options {
    /// The board file, or - for stdin. Line i lists the neighbours of field i, as in 1;2;5
    #[arg(required_unless_present = "generate")]
    pub board: Option<PathBuf>,

    /// The lab's stage: 1 makes one attempt, 2 plays on, 3 adds a rival and points, 4 signals
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u8).range(1..=4))]
    pub stage: u8,

    /// Players, 1 to 26, named A to Z [default: 2, or 1 at stages 1 and 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=i64::from(MAX_PLAYERS)))]
    pub players: Option<u8>,

    /// How long a capture takes (MOVE_MS)
    #[arg(long, value_name = "MS", default_value_t = 140)]
    pub move_ms: u32,

    /// The time between printed boards, at least 1 (SHOW_MS)
    #[arg(long, value_name = "MS", default_value_t = 500, value_parser = value_parser!(u32).range(1..))]
    pub show_ms: u32,

    /// A player gives up after this many illegal moves in a row, at least 1 (FRUSTRATION_LIMIT)
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    pub frustration_limit: u32,

    /// Fixes the starting fields, each player's picks and a random board [default: random]
    #[arg(long, value_name = "N", value_parser = seed)]
    pub seed: Option<u64>,

    /// Leave out the capture and complaint lines
    #[arg(long)]
    pub quiet: bool,

    /// Show a live picture in place of the lines
    #[arg(long)]
    pub watch: bool,

    /// Print a board and exit: ring:N, grid:WxH, torus:WxH, complete:N or random:N
    #[arg(long, value_name = "SHAPE", conflicts_with_all = ["board", "watch"])]
    pub generate: Option<Shape>,
}

fn seed(text: &str) -> Result<u64, String> {
    text.parse().map_err(|_| format!("{text} is not in 0..={}", u64::MAX))
}

/// What a stage switches on.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub players: u8,
    /// Players go on until they give up, and the board is printed periodically.
    pub plays_on: bool,
    pub points: bool,
    pub robin_hood: bool,
}

impl Options {
    pub(super) fn preset(&self) -> Stage {
        let (players, plays_on, points, robin_hood) = match self.stage {
            1 => (1, false, false, false),
            2 => (1, true, false, false),
            3 => (2, true, true, false),
            _ => (2, true, true, true),
        };
        Stage { players: self.players.unwrap_or(players), plays_on, points, robin_hood }
    }
}
