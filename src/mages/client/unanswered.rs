//! What the client says when its messages get no answer.

use super::knowledge::Knowledge;
use crate::mages::protocol::Cast;

pub const EARLY_SURRENDER: &str = "The game had shown no sign of starting. Until it starts, the server \
     refuses a surrender and keeps your seat, so restart the server to free it.";

pub const SILENT_LOGIN: &str = "No sign of a game yet. Usual causes: no opponent yet, a game that \
     already has two players, a lost login or a firewall, a server below stage 4";

/// Which casts got no answer, and the usual causes. `None` if all may be well.
pub fn explain(
    casts: &[Cast],
    unanswered: usize,
    known: &Knowledge,
    is_over: bool,
) -> Option<String> {
    let (board_size, has_started) = (known.size, known.pouch().is_some());
    let outside = casts.iter().find(|cast| cast.at.x.max(cast.at.y) >= board_size);
    let what = match (casts, unanswered) {
        (_, 0) => format!("No sure answer to {}", outside?),
        ([cast], _) => format!("No answer to {cast}"),
        _ => format!("No answer to {unanswered} of {} casts", casts.len()),
    };
    let board = format!("{board_size}x{board_size}");
    let why = match outside {
        Some(cast) if has_started || is_over => {
            format!("{} is outside the {board} board (--board-size)", cast.at)
        }
        _ => format!(
            "Usual causes: {}, too few pebbles, a board size below {board} (--board-size), the \
             server's byte order, a stage 3 server",
            match (is_over, has_started) {
                (false, false) => "no opponent yet",
                (false, true) => "a full queue",
                (true, _) => "the end of the game, a full queue",
            }
        ),
    };
    Some(format!("{what}. {why}"))
}
