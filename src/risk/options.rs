//! The command line of `sop-risk`.

use std::path::PathBuf;

use clap::Parser;

use super::rules::MAX_PLAYERS;
use super::shape::Shape;
use crate::terminal::number::number_in;

/// Risky Strategies: player threads capture the fields of a graph. The defaults are the lab's
/// constants.
#[derive(Clone, Debug, Parser)]
#[command(name = "sop-risk", version, allow_negative_numbers = true)]
#[command(after_help = "SIGINT calls Robin Hood, and SIGTERM ends the game.

A game worth watching:
  sop-risk --generate grid:7x9 | sop-risk - --watch --players 6 --move-ms 1000 --frustration-limit 999")]
pub struct Options {
    /// The board file, or - for stdin. Line i lists the neighbours of field i, as in 1;2;5
    #[arg(required_unless_present = "generate")]
    pub board: Option<PathBuf>,

    /// The lab's stage: 1 makes one attempt, 2 plays on, 3 adds a rival and points, 4 signals
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = number_in(1..=4u8))]
    pub stage: u8,

    /// Players, 1 to 26, named A to Z [default: 2, or 1 at stages 1 and 2]
    #[arg(long, value_name = "N", value_parser = number_in(1..=MAX_PLAYERS))]
    pub players: Option<u8>,

    /// How long a capture takes, 0 to 4294967295 (MOVE_MS)
    #[arg(long, value_name = "MS", default_value_t = 140, value_parser = number_in(0..=u32::MAX))]
    pub move_ms: u32,

    /// The time between printed boards, 1 to 4294967295 (SHOW_MS)
    #[arg(long, value_name = "MS", default_value_t = 500, value_parser = number_in(1..=u32::MAX))]
    pub show_ms: u32,

    /// A player gives up after this many illegal moves in a row, 1 to 4294967295 (FRUSTRATION_LIMIT)
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = number_in(1..=u32::MAX))]
    pub frustration_limit: u32,

    /// Fixes the starting fields, each player's picks and a random board, 0 to 2^64 - 1
    /// [default: random]
    #[arg(long, value_name = "N", value_parser = number_in(0..=u64::MAX))]
    pub seed: Option<u64>,

    /// Leave out the capture and complaint lines
    #[arg(long)]
    pub quiet: bool,

    /// Show who holds and awaits which fields, with keys to pause, step and freeze a player
    #[arg(long)]
    pub watch: bool,

    /// Print a board and exit: ring:N, grid:WxH, torus:WxH, complete:N or random:N
    #[arg(long, value_name = "SHAPE", conflicts_with_all = ["board", "watch"])]
    pub generate: Option<Shape>,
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
