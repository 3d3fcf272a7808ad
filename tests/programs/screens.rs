//! What the full-screen client draws, and the state in which it leaves the terminal.

use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

use lockfree_games::mages::protocol::{Reply, Request, Seen, Sight, Spell};
use rustix::process::Signal;

use crate::client::{accept_login, mock_server};
use crate::program::{CLIENT, HANG, Mage, Program};
use crate::terminal::{Terminal, close_under};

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
    server.send(Reply::Pouch(19).encode());
    terminal.shows(" 3  ?   @   @  [·]  X   ·   ?   ?");
    server.send(Reply::Pouch(21).encode());
    terminal.shows("Income  +2 at the last tick");

    terminal.resize(120, 40);
    terminal.wait("a wider frame", |screen| screen.cell(38, 119).unwrap().contents() == "┘");
    terminal.press("lF");
    assert_eq!(server.datagram(), Request::Cast(Spell::Fireball.at(4, 3)).encode());
    server.send(Reply::Pouch(17).encode());
    terminal.shows("Fireball on 4,3 hit 1 of theirs");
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

/// A client whose game has started, and its server.
fn playing(pouch: u16) -> (Terminal, Mage) {
    let (socket, arguments) = mock_server();
    let mut terminal = Terminal::start(CLIENT, &arguments, true);
    let server = accept_login(socket);
    server.send(Reply::Pouch(pouch).encode());
    terminal.shows(&format!("Pouch   {pouch}"));
    (terminal, server)
}

#[test]
fn an_unknown_or_unfinished_sequence_stops_neither_the_frames_nor_the_next_key() {
    let (keypad_5, alt_bracket) = ("\x1b[E", "\x1b[");
    for key in [keypad_5, alt_bracket] {
        let (mut terminal, server) = playing(20);
        terminal.press(key);
        for pouch in [19, 18, 17] {
            server.send(Reply::Pouch(pouch).encode());
            terminal.shows(&format!("Pouch   {pouch}"));
        }
        terminal.press("q");
        assert_eq!(terminal.end().1.trim(), "You surrendered.");
    }
}

#[test]
fn a_closed_terminal_ends_the_client_with_or_without_sighup() {
    for own_session in [true, false] {
        let (_socket, arguments) = mock_server();
        let status = close_under(CLIENT, &arguments, "Waiting", own_session);
        assert_eq!(status.signal(), Some(Signal::HUP.as_raw()));
    }
}

#[test]
fn a_signal_ends_the_client_while_its_terminal_is_stalled() {
    let (mut terminal, _server) = playing(20);
    terminal.stall();
    terminal.signal(Signal::TERM);
    assert_eq!(terminal.exit_status().signal(), Some(Signal::TERM.as_raw()));
    assert!(terminal.is_cooked());
}

#[test]
fn a_suspended_client_gives_the_terminal_back_and_redraws_when_it_continues() {
    let (mut terminal, _server) = playing(20);
    for by_key in [true, false] {
        if by_key {
            terminal.press("\x1a")
        } else {
            terminal.signal(Signal::TSTP)
        }
        terminal.stops();
        assert!(terminal.is_cooked());
        terminal.wait("the ordinary screen", |s| !s.alternate_screen() && !s.hide_cursor());
        terminal.signal(Signal::CONT);
        terminal.wait("a whole frame", |s| s.alternate_screen() && s.contents().contains("Pouch"));
        assert!(!terminal.is_cooked());
    }
    terminal.press("q");
    assert!(terminal.end().1.contains("You surrendered."));
}

#[test]
fn a_sigcont_cancels_a_stop_that_waits_for_a_stalled_terminal() {
    let (mut terminal, _server) = playing(20);
    terminal.stall();
    terminal.signal(Signal::TSTP);
    let deadline = Instant::now() + HANG;
    while !terminal.is_cooked() {
        assert!(Instant::now() < deadline, "the modes were never restored");
        std::thread::yield_now();
    }
    terminal.signal(Signal::CONT);
    terminal.signal(Signal::TERM);
    assert_eq!(terminal.exit_status().signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn refused_summons_show_no_elemental_and_no_income() {
    let (mut server, address) = Program::server("--board-size 4 --pebbles 60000 --tick-ms 50");
    let _bob = Mage::log_in(address, "Bob");
    let mut terminal = Terminal::start(CLIENT, &format!("{address} --name Ada"), true);
    terminal.shows("Income  -1");
    terminal.press("slslsls");
    (0..4).for_each(|_| assert!(server.err.line().ends_with("is outside the 4x4 board")));
    for text in ["No answer to", "(--board-size)", "Income  -1"] {
        terminal.shows(text);
    }
    // The legend has the only one.
    assert_eq!(terminal.cells().filter(|cell| cell.contents() == "@").count(), 1);
}

#[test]
fn a_login_without_effect_is_explained_and_the_servers_end_is_noticed() {
    let (socket, arguments) = mock_server();
    let mut terminal = Terminal::start(CLIENT, &arguments, true);
    terminal.shows("No sign of a game yet");
    socket.connect(socket.local_addr().unwrap()).unwrap();
    let (status, left) = terminal.end();
    assert!(status.code() == Some(1) && left.contains("no server is listening"), "{left}");
}

#[test]
fn leaving_before_the_start_says_that_the_seat_is_kept() {
    let (_socket, arguments) = mock_server();
    let mut terminal = Terminal::start(CLIENT, &arguments, true);
    terminal.shows("q leave");
    terminal.press("q");
    assert!(terminal.end().1.contains("keeps your seat"));
}

#[test]
fn ctrl_z_under_a_wrapper_script_gives_the_terminal_back() {
    let mut shell = Terminal::start("sh", "-i", true);
    shell.press(&format!("sh -c '\"$0\" --solo; exit' '{CLIENT}'\n"));
    shell.shows("The game is on");
    shell.press("\x1a");
    shell.wait("the shell", |s| !s.alternate_screen() && s.contents().contains("Stopped"));
    shell.press("fg; exit\n");
    shell.wait("a whole frame", |s| s.alternate_screen() && s.contents().contains("Pouch"));
    shell.press("q");
    assert!(shell.end().1.contains("You surrendered."));
}

#[test]
fn fg_straight_after_ctrl_z_continues_a_client_under_a_wrapper_script() {
    const ROUNDS: usize = 40;
    let (_socket, arguments) = mock_server();
    let mut shell = Terminal::start("sh", "-i", true);
    let wrapper = format!("sh -c '\"$0\" {arguments}; exit' '{CLIENT}'");
    shell.press(&format!("{wrapper}; {} exit\n", "echo resuming; fg; ".repeat(ROUNDS)));
    for round in 0..=ROUNDS {
        shell.wait("a whole frame", |s| s.alternate_screen() && s.contents().contains("q leave"));
        if round < ROUNDS {
            shell.press("\x1a");
            shell.prints("resuming");
        }
    }
    shell.press("q");
    assert!(shell.end().1.contains("You left."));
}
