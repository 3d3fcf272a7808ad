//! What `--watch` draws.

use rustix::process::Signal;
use vt100::Color;

use super::{CORRIDOR, HERMITS, LANE, generate, watch, watch_with};
use crate::program::{FOREVER, RISK};
use crate::terminal::Terminal;

#[test]
fn a_grid_shows_a_move_and_its_legend_with_colour_only_where_allowed() {
    // A can take field 1 or field 4, and the seed decides.
    let board = "0 [A] : 1;3\n1 [-] : 0;2;4\n2 [-] : 1;5\n3 [A] : 0;4\n4 [-] : 1;3;5\n5 [-] : 2;4";
    for colour in [true, false] {
        let (mut terminal, _file) = watch(board, "--players 1 --seed 1", colour);
        terminal.shows("holds 1 (one CAS)");
        for text in [
            "0A       [1-]       2-",
            "3A        4-        5-",
            "by A",
            "Player A holds only [1-], and never locked 0 2 4",
            "a momentary view",
            "[7A] move, by one CAS     {7A} move, by fallback     7A  unlocked, owned by A",
            "<7A> held by a waiter     (7A) shared by a waiter    7A? waited for",
            "r Robin Hood  q quit",
        ] {
            terminal.shows(text);
        }
        let plain = |cell: &vt100::Cell| [cell.fgcolor(), cell.bgcolor()] == [Color::Default; 2];
        assert_eq!(terminal.cells().all(plain), !colour);
        let target = terminal.cells().find(|cell| cell.contents() == "[").unwrap();
        assert_eq!((target.bgcolor() == Color::Idx(231), target.inverse()), (colour, !colour));
        // Field 0 is beside the move and field 3 is not, and both have their owner's colour.
        for field in ["0", "3"] {
            let tile = terminal
                .cells()
                .zip(terminal.cells().skip(1))
                .find(|(number, owner)| [number.contents(), owner.contents()] == [field, "A"]);
            assert_eq!(tile.unwrap().0.bgcolor() == Color::Idx(203), colour);
        }
    }
}

#[test]
fn a_theft_is_shown_waiting_behind_a_move() {
    let (mut terminal, _file) = watch(LANE, "--players 1", false);
    terminal.shows("holds 1 (one CAS)");
    terminal.press("r");
    for text in ["Robin Hood holds 0, waits for 1 behind A", "<0A>", "[1-]?"] {
        terminal.shows(text);
    }
}

#[test]
fn a_waiter_lets_go_of_its_neighbours_when_its_move_is_granted() {
    // Whoever comes second shares a field below the one that it waits for.
    let board = "0 [A] : 2\n1 [B] : 3\n2 [-] : 0;3\n3 [-] : 1;2";
    let (mut terminal, _file) = watch(board, "", false);
    terminal.shows("behind");
    terminal.wait("a shared field", |screen| {
        ["(0A)", "(1B)"].iter().any(|label| screen.contents().contains(label))
    });
    terminal.press("s");
    terminal.wait("a move with one lock", |screen| {
        let text = screen.contents();
        let locked = |labels: [&str; 2]| labels.iter().any(|label| text.contains(label));
        text.contains("captures") && locked(["{2-}", "{3-}"]) && !locked(["(0A)", "(1B)"])
    });
}

#[test]
fn every_region_of_the_world_has_its_own_label() {
    let world = std::fs::read_to_string("boards/world.risk").unwrap();
    for players in [2, 26] {
        let (mut terminal, _file) = watch(&world, &format!("--players {players}"), true);
        terminal.wait("40 labels", |screen| {
            // The last five rows have labels of their own.
            let board: Vec<_> = screen.contents().lines().take(19).map(String::from).collect();
            let board = board.join(" ");
            let words: Vec<_> =
                board.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').collect();
            (0..40).all(|field| {
                ('A'..='Z').chain(['-']).any(|owner| words.contains(&&*format!("{field}{owner}")))
            })
        });
    }
}

#[test]
fn a_sampled_board_says_so_and_still_shows_the_move() {
    let (mut terminal, _file) = watch(&generate("torus:300x200"), "--players 1", false);
    terminal.shows("board is sampled");
    terminal.shows("# move, by one CAS");
    terminal.wait("the target", |screen| screen.contents().matches('#').count() == 2);
}

#[test]
fn any_board_fits_any_window() {
    for shape in ["random:100", "random:5000", "torus:300x200", "complete:26"] {
        let options = format!("--players 26 --move-ms {FOREVER} --frustration-limit 4000000000");
        let (mut terminal, _file) = watch_with(&generate(shape), &options, true);
        // The pause spares the cores, and the arrow scrolls the table to its end.
        terminal.press(" \x1b[A");
        terminal.shows("> Z ");
        for (columns, rows) in [(30, 8), (45, 7), (11, 6), (140, 45)] {
            terminal.resize(columns, rows);
            terminal.wait("a new frame", |screen| {
                let last_row = screen.contents_between(rows - 1, 0, rows - 1, columns);
                last_row.starts_with("space pause")
            });
        }
        terminal.press("q");
        assert!(terminal.end().1.contains("Player Z points: 0"));
    }
}

#[test]
fn a_watched_game_ends_with_its_last_player_and_leaves_its_picture() {
    let options = "boards/islands.risk --watch --move-ms 1 --frustration-limit 2000";
    let (status, left) = Terminal::start(RISK, options, true).end();
    assert!(status.success() && left.contains("fast 20  fallback 0"), "{left}");
    let lines = "Players A and B tie with 10 points!\nPlayer A points: 10\nPlayer B points: 10";
    assert!(left.trim_end().ends_with(lines), "{left}");
}

#[test]
fn the_winner_stays_in_sight_however_many_play() {
    for players in [2, 22, 23, 26] {
        // Only B has a move.
        let mut board = String::from("0 [-] : 2\n");
        for (field, owner) in (1..=players).zip('A'..) {
            board += &format!("{field} [{owner}] : {}\n", if owner == 'B' { "0" } else { "" });
        }
        let options = format!("--players {players} --move-ms 0 --frustration-limit 2000");
        let (terminal, _file) = watch_with(&board, &options, true);
        let left = terminal.end().1;
        assert!(left.contains("Player B wins with 1 point!"), "{left}");
    }
}

#[test]
fn after_sigterm_only_robin_hood_wins() {
    let (mut terminal, _file) = watch(CORRIDOR, "", true);
    terminal.shows("behind");
    terminal.signal(Signal::TERM);
    let (status, left) = terminal.end();
    assert!(status.success() && left.trim_end().ends_with("Robin Hood wins!"), "{left}");
    assert!(!left.contains("Player"), "{left}");
}

#[test]
fn robin_hood_has_no_row_and_no_key_before_stage_four() {
    let (mut terminal, _file) = watch(HERMITS, "--stage 3", true);
    terminal.press("r ");
    terminal.shows("PAUSED");
    terminal.shows("f freeze/thaw  q quit");
    terminal.wait("no Robin Hood", |screen| !screen.contents().contains("Robin"));
    terminal.press("q");
    assert!(terminal.end().1.contains("Players A and B tie with 0 points!"));
}

#[test]
fn on_a_terminal_the_first_line_says_what_ends_the_game() {
    let options = format!("boards/world.risk --quiet --show-ms {FOREVER} --move-ms 0");
    let mut terminal = Terminal::start(RISK, &options, true);
    terminal.wait("the hint", |screen| screen.contents().starts_with("Ctrl-C calls Robin Hood"));
    terminal.press("\x03");
    terminal.shows("39 [");
}
