//! The command line of `sop-mages`.

use std::net::{IpAddr, Ipv4Addr};

use clap::Parser;

use crate::mages::rules::{MAX_BOARD_SIZE, lab};
use crate::terminal::number::number_in;

/// The UDP server of Mages' Chess. The defaults are the lab's constants.
#[derive(Clone, Debug, Parser)]
#[command(name = "sop-mages", version, allow_negative_numbers = true)]
#[command(after_help = "Play on it with: mages-client 127.0.0.1:<PORT> --name <NAME>")]
pub struct Options {
    /// The UDP port, 0 to 65535; 0 picks a free one
    #[arg(value_parser = number_in(0..=u16::MAX))]
    pub port: u16,

    /// The lab's stage: 1 prints, 2 adds familiars, 3 logins and pouches, 4 the board and the judge
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = number_in(1..=4u8))]
    pub stage: u8,

    /// The IPv4 or IPv6 address to listen on
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::UNSPECIFIED.into())]
    pub bind: IpAddr,

    /// The board's side, 1 to 64 (BOARD_SIZE)
    #[arg(long, value_name = "N", default_value_t = lab::BOARD_SIZE)]
    #[arg(value_parser = number_in(1..=MAX_BOARD_SIZE))]
    pub board_size: u16,

    /// Familiar threads, 1 to 256 (THREAD_COUNT)
    #[arg(long, value_name = "N", default_value_t = lab::THREAD_COUNT)]
    #[arg(value_parser = number_in(1..=256u16))]
    pub familiars: u16,

    /// Casts that may wait for a familiar, 1 to 1048576 (MAX_QUEUE)
    #[arg(long, value_name = "N", default_value_t = lab::MAX_QUEUE)]
    #[arg(value_parser = number_in(1..=1u32 << 20))]
    pub queue: u32,

    /// How long a cast takes, 0 to 4294967295 (FAMILIAR_DELAY)
    #[arg(long, value_name = "MS", default_value_t = lab::FAMILIAR_DELAY_MS)]
    #[arg(value_parser = number_in(0..=u32::MAX))]
    pub familiar_delay_ms: u32,

    /// The judge's period, 1 to 4294967295
    #[arg(long, value_name = "MS", default_value_t = lab::TICK_MS)]
    #[arg(value_parser = number_in(1..=u32::MAX))]
    pub tick_ms: u32,

    /// Each starting pouch, 0 to 65535; it takes 12 to reach an income
    #[arg(long, value_name = "N", default_value_t = lab::PEBBLES)]
    #[arg(value_parser = number_in(0..=u16::MAX))]
    pub pebbles: u16,
}

/// What a stage switches on.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    /// The server ends after this many valid messages.
    pub message_limit: Option<u32>,
    /// Casts go through the queue to the familiars.
    pub familiars: bool,
    /// There are logins, names, pouches and surrender.
    pub players: bool,
    /// There are a board, a judge and replies.
    pub board: bool,
}

impl Options {
    pub(super) fn preset(&self) -> Stage {
        let (message_limit, familiars, players, board) = match self.stage {
            1 => (Some(4), false, false, false),
            2 => (None, true, false, false),
            3 => (None, true, true, false),
            _ => (None, true, true, true),
        };
        Stage { message_limit, familiars, players, board }
    }
}
