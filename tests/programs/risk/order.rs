//! The output reads as one game: every line and every board follows from the lines above it.

use rustix::process::Signal;

use super::{generate, play};
use crate::program::Program;

/// The position that the lines so far describe.
struct Replay {
    neighbours: Vec<Vec<usize>>,
    owners: Vec<char>,
    thefts: usize,
}

impl Replay {
    /// Every second field belongs to one of the players, in turn.
    fn new(shape: &str, players: u8) -> Self {
        let numbers = |line: &str| line.split(';').map(|n| n.parse().unwrap()).collect();
        let neighbours: Vec<_> = generate(shape).lines().map(numbers).collect();
        let owners = (b'A'..b'A' + players).cycle().flat_map(|player| [player.into(), '-']);
        Self { owners: owners.take(neighbours.len()).collect(), neighbours, thefts: 0 }
    }

    fn start(&self, options: &str) -> Program {
        play(
            &(0..self.owners.len()).map(|field| self.row(field) + "\n").collect::<String>(),
            options,
        )
    }

    fn row(&self, field: usize) -> String {
        let neighbours: Vec<_> = self.neighbours[field].iter().map(usize::to_string).collect();
        format!("{field} [{}] : {}", self.owners[field], neighbours.join(";"))
    }

    fn follow(&mut self, line: &str) {
        let words: Vec<_> = line.split([' ', ':']).collect();
        let Some(field) = words.iter().find_map(|word| word.parse::<usize>().ok()) else { return };
        let letter = |word: &str| word.chars().next().unwrap();
        let expected = match words[..] {
            ["Player", _, "points", ..] => return,
            ["Player", player, ..] if self.owners[field] == letter(player) => {
                format!("Player {player} cannot take field {field}: it is already theirs")
            }
            ["Player", player, ..] => {
                if self.neighbours[field].iter().any(|&n| self.owners[n] == letter(player)) {
                    self.owners[field] = letter(player);
                    format!("Player {player} captures field {field}")
                } else {
                    format!(
                        "Player {player} cannot take field {field}: no neighboring field is theirs"
                    )
                }
            }
            ["Robin", ..] => {
                self.thefts += 1;
                let victim = std::mem::replace(&mut self.owners[field], '-');
                format!("Robin Hood takes field {field} from player {victim}")
            }
            _ => self.row(field),
        };
        assert_eq!(line, expected);
    }
}

#[test]
fn among_many_players_and_thefts() {
    for (shape, move_ms) in [("complete:12", 0), ("torus:6x6", 0), ("torus:6x6", 1)] {
        let mut replay = Replay::new(shape, 6);
        let options = "--players 6 --show-ms 1 --frustration-limit 4000000000";
        let mut game = replay.start(&format!("{options} --move-ms {move_ms}"));
        replay.follow(&game.out.line());
        for _ in 0..30 {
            game.signal(Signal::INT);
            game.out.by_ref().take(1000).for_each(|line| replay.follow(&line));
        }
        while replay.thefts == 0 {
            replay.follow(&game.out.line());
        }
    }
}

#[test]
fn a_quiet_board_shows_no_theft_before_its_line() {
    // With no links there is no capture, so the thefts are the only changes.
    let mut replay = Replay::new("ring:200", 1);
    let options = "--players 1 --quiet --show-ms 1 --frustration-limit 4000000000";
    replay.neighbours.iter_mut().for_each(Vec::clear);
    let mut game = replay.start(options);
    replay.follow(&game.out.line());
    for thefts in 1..=50 {
        game.signal(Signal::INT);
        while replay.thefts < thefts {
            replay.follow(&game.out.line());
        }
    }
}
