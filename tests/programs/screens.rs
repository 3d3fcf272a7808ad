//! What the two full-screen modes draw, and the state in which they leave the terminal.

use std::os::unix::process::ExitStatusExt;

use lockfree_games::mages::protocol::{Reply, Request, Seen, Sight, Spell};
use rustix::process::Signal;
use tempfile::NamedTempFile;
use vt100::Color;

use crate::client::{accept_login, mock_server};
use crate::program::{CLIENT, FOREVER, Program, RISK};
use crate::terminal::Terminal;

/// Every move takes for ever, so the picture stays at the starting position.
fn frozen(board: &str, options: &str, colour: bool) -> (Terminal, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, board).unwrap();
    let fixed = format!("--watch --move-ms {FOREVER} --frustration-limit 4000000000");
    (Terminal::start(RISK, &format!("{} {fixed} {options}", file.path().display()), colour), file)
}

fn generate(shape: &str) -> String {
    Program::start(RISK, &format!("--generate {shape}")).succeed().join("\n")
}

#[test]
fn the_client_plays_a_game_through_a_resize() {
    let (socket, arguments) = mock_server();
    let mut terminal = Terminal::start(CLIENT, &arguments, true);
    let server = accept_login(socket);
    terminal.shows("Waiting for an opponent");
    server.send(Reply::Pouch(20).encode());
    terminal.shows("Pouch   20");

    terminal.press("\x1b[D\x1b[Ad");
    assert_eq!(server.datagram(), Request::Cast(Spell::Divination.at(3, 3)).encode());
    let mut sight = Sight::default();
    sight[2] = [Seen::Mine, Seen::Mine, Seen::Empty, Seen::Theirs, Seen::Empty];
    server.send(Reply::Sight(sight).encode());
    terminal.shows(" 3  ?   @   @  [·]  X   ·   ?   ?");
    terminal.shows("Income  +0 a tick, from 2 known");

    terminal.resize(120, 40);
    terminal.wait("a wider frame", |screen| screen.cell(38, 119).unwrap().contents() == "┘");
    terminal.press("lF");
    assert_eq!(server.datagram(), Request::Cast(Spell::Fireball.at(4, 3)).encode());
    server.send("?");
    terminal.shows("unknown datagram");
    server.send("w");
    terminal.shows("You win!");
    terminal.press("q");
    let (status, left) = terminal.end();
    assert_eq!((status.code(), left.trim()), (Some(0), "You won."));
}

#[test]
fn the_client_restores_the_terminal_however_it_ends() {
    let mut solo = Terminal::start(CLIENT, "--solo", true);
    solo.shows("The game is on");
    solo.press("\x03");
    assert_eq!(solo.end().1.trim(), "You surrendered.");

    let mut killed = Terminal::start(CLIENT, "--solo", true);
    killed.shows("Pouch");
    killed.signal(Signal::TERM);
    assert_eq!(killed.end().0.signal(), Some(Signal::TERM.as_raw()));

    let (socket, arguments) = mock_server();
    socket.connect(socket.local_addr().unwrap()).unwrap();
    let (status, left) = Terminal::start(CLIENT, &arguments, true).end();
    assert!(status.code() == Some(1) && left.contains("no server is listening"), "{left}");
}

#[test]
fn a_grid_is_drawn_as_a_grid_with_colour_only_where_allowed() {
    let board = "0 [A] : 1;3\n1 [-] : 0;2;4\n2 [-] : 1;5\n3 [-] : 0;4\n4 [-] : 1;3;5\n5 [B] : 2;4";
    for colour in [true, false] {
        let (mut terminal, _file) = frozen(board, "", colour);
        for text in ["A     ·     ·", "·     ·     B", "fallback", "r Robin Hood  q quit"] {
            terminal.shows(text);
        }
        let mut fills: Vec<_> =
            terminal.cells().map(|cell| format!("{:?}", cell.bgcolor())).collect();
        fills.sort();
        fills.dedup();
        assert_eq!(fills.len(), if colour { 3 } else { 1 });
        assert!(colour || terminal.cells().all(|cell| cell.fgcolor() == Color::Default));
        terminal.signal(Signal::TERM);
        let (status, left) = terminal.end();
        assert!(status.success() && left.trim_end().ends_with("Robin Hood wins!"), "{left}");
    }
}

#[test]
fn every_region_of_the_world_has_its_own_label() {
    let (mut terminal, _file) =
        frozen(&std::fs::read_to_string("boards/world.risk").unwrap(), "", true);
    terminal.wait("40 labels", |screen| {
        let text = screen.contents();
        let words: Vec<_> = text.split(|c: char| !c.is_ascii_graphic()).collect();
        (0..40).all(|field| {
            ['-', 'A', 'B'].iter().any(|owner| words.contains(&&*format!("{field}{owner}")))
        })
    });
}

#[test]
fn any_board_fits_any_window() {
    for shape in ["random:100", "random:5000", "torus:300x200", "complete:26"] {
        let (mut terminal, _file) = frozen(&generate(shape), "--players 26", true);
        terminal.shows(" Z ");
        for (columns, rows) in [(30, 8), (140, 45)] {
            terminal.resize(columns, rows);
            let corner = |screen: &vt100::Screen| {
                screen.cell(rows - 2, columns - 1).unwrap().contents() == "┘"
            };
            terminal.wait("a new frame", corner);
        }
        terminal.press("q");
        assert!(terminal.end().1.contains("Player Z points: 0"));
    }
}

#[test]
fn one_key_calls_robin_hood_and_another_ends_the_game() {
    let (mut terminal, _file) = frozen("0 [A] :", "--players 1", true);
    terminal.shows("0A");
    terminal.press("r");
    terminal.shows("Robin Hood takes field 0 from player A");
    terminal.press("q");
    let (status, left) = terminal.end();
    assert!(status.success() && left.trim_end().ends_with("Player A points: -1"), "{left}");
}

#[test]
fn a_watched_game_ends_with_its_last_player_and_leaves_its_picture() {
    let options = "boards/islands.risk --watch --move-ms 1 --frustration-limit 2000";
    let (status, left) = Terminal::start(RISK, options, true).end();
    assert!(status.success());
    for text in ["fast            20", "fallback         0", "Player B points: 10"] {
        assert!(left.contains(text), "{left}");
    }
}

#[test]
fn on_a_terminal_the_first_line_says_what_ends_the_game() {
    let options = format!("boards/world.risk --quiet --show-ms {FOREVER} --move-ms 0");
    let mut terminal = Terminal::start(RISK, &options, true);
    terminal.wait("the hint", |screen| screen.contents().starts_with("Ctrl-C calls Robin Hood"));
    terminal.press("\x03");
    terminal.shows("39 [");
}
