//! The command line of `mages-client`.

use clap::Parser;

use crate::mages::protocol::Name;
use crate::mages::rules::{MAX_BOARD_SIZE, lab};
use crate::terminal::number::number_in;

/// Plays Mages' Chess on any server that speaks the lab's protocol.
#[derive(Clone, Debug, Parser)]
#[command(name = "mages-client", version, allow_negative_numbers = true)]
#[command(
    after_help = "On a terminal this is a full-screen game. Piped input has one command a line:
  divine X Y | summon X Y | fireball X Y | wait MS | raw HEX | quit"
)]
pub struct Options {
    /// The server, such as 127.0.0.1:9000
    #[arg(value_name = "HOST:PORT", required_unless_present = "solo", value_parser = host_and_port)]
    pub server: Option<String>,

    /// The player's name, 1 to 14 bytes
    #[arg(long, required_unless_present = "solo", value_parser = name)]
    pub name: Option<Name>,

    /// Play without a person
    #[arg(long)]
    pub bot: bool,

    /// Start a server on loopback, with 40 pebbles each and a bot as the opponent
    #[arg(long, conflicts_with = "server")]
    pub solo: bool,

    /// The side of the server's board, 1 to 64; the protocol doesn't tell it
    #[arg(long, value_name = "N", default_value_t = lab::BOARD_SIZE)]
    #[arg(value_parser = number_in(1..=MAX_BOARD_SIZE))]
    pub board_size: u16,
}

pub fn name(text: &str) -> Result<Name, String> {
    Name::new(text.as_bytes())
        .ok_or_else(|| format!("a name has 1 to 14 bytes, and this one has {}", text.len()))
}

fn host_and_port(text: &str) -> Result<String, &'static str> {
    match text.rsplit_once(':').map(|(host, port)| (host, port.parse::<u16>())) {
        Some((host, Ok(1..))) if !host.is_empty() => Ok(text.into()),
        _ => Err("expected HOST:PORT, with a port in 1..=65535"),
    }
}
