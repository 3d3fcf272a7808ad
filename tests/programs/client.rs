//! `mages-client` without a terminal.

use std::io::{self, Write};
use std::net::UdpSocket;
use std::process::{Command, Stdio};

use rustix::process::Signal;

use crate::program::{CLIENT, FOREVER, HANG, Mage, Program, full_pipe};

/// A socket that stands in for a server, and the arguments that point a client at it.
pub fn mock_server() -> (UdpSocket, String) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(HANG)).unwrap();
    let arguments = format!("{} --name Ada", socket.local_addr().unwrap());
    (socket, arguments)
}

pub fn accept_login(socket: UdpSocket) -> Mage {
    let mut login = [0; 32];
    let (length, client) = socket.recv_from(&mut login).unwrap();
    assert_eq!(&login[..length], b"l\0Ada\0\0\0\0\0\0\0\0\0\0\0");
    socket.connect(client).unwrap();
    Mage(socket)
}

#[test]
fn a_script_plays_a_game_and_its_bad_lines_are_reported() {
    let options = format!("--familiars 1 --familiar-delay-ms 0 --tick-ms {FOREVER}");
    let (mut server, address) = Program::server(&options);
    let bob = Mage::log_in(address, "Bob");
    let script =
        format!("SUMMON 1,0\r\ndance\n\nraw 6300 0000 00000000 0000000000000000\nwait {FOREVER}");
    let mut client = Program::start(CLIENT, &format!("{address} --name Ada")).fed(script);
    let replies: Vec<_> = client.out.by_ref().take(3).collect();
    assert_eq!(replies, ["pouch 7", "sight 33333 33333 33010 33000 33000", "pouch 6"]);
    assert!(client.err.warning().starts_with("line 2: expected divine X Y"));
    server.out.until("[Cast] Ada casts Summon Elemental onto 1,0");
    bob.quit();
    assert_eq!(client.succeed(), ["you win"]);
}

#[test]
fn strange_datagrams_are_shown_while_the_input_is_still_open() {
    let (socket, arguments) = mock_server();
    let mut client = Program::start(CLIENT, &arguments);
    let server = accept_login(socket);
    client.child.stdin.as_mut().unwrap().write_all(b"qu").unwrap();
    for datagram in [&[][..], b"?", &[0, 9], &[0, 9], &[0xff; 50]] {
        server.send(datagram);
    }
    let lines: Vec<_> = client.out.by_ref().take(5).collect();
    let start =
        ["unknown datagram of 0 bytes:", "unknown datagram of 1 bytes: 3f", "pouch 9", "pouch 9"];
    assert_eq!(lines[..4], start);
    assert!(lines[4].starts_with("unknown datagram of 50 bytes: ff ff"));
    client.child.stdin.as_mut().unwrap().write_all(b"it\n").unwrap();
    assert_eq!(server.datagram()[0], b'q');
    server.send("l");
    assert_eq!(client.succeed(), ["you lose"]);
}

#[test]
fn no_server_is_a_plain_message_and_status_1() {
    // A socket that is connected elsewhere keeps its port taken, and refuses everybody else.
    let (socket, arguments) = mock_server();
    let address = socket.local_addr().unwrap();
    socket.connect(address).unwrap();
    for mode in ["", "--bot"] {
        let ending = Program::start(CLIENT, &format!("{arguments} {mode}")).end();
        assert_eq!(ending.status.code(), Some(1));
        assert_eq!(ending.err, [format!("mages-client: no server is listening at {address}")]);
    }
}

#[test]
fn a_login_without_effect_is_explained_and_the_servers_end_is_noticed() {
    let clients = [("", None), ("", Some(format!("wait {FOREVER}"))), ("--bot", None)];
    let clients = clients.map(|(mode, script)| {
        let (socket, arguments) = mock_server();
        let client = Program::start(CLIENT, &format!("{arguments} {mode}"));
        (accept_login(socket), if let Some(script) = script { client.fed(script) } else { client })
    });
    for (server, mut client) in clients {
        let advice = client.err.line();
        assert!(advice.starts_with("No sign of a game yet") && advice.contains("two players"));
        let address = server.0.local_addr().unwrap();
        server.0.connect(address).unwrap();
        let ending = client.end();
        assert_eq!(ending.status.code(), Some(1));
        assert_eq!(ending.err, [format!("mages-client: no server is listening at {address}")]);
    }
}

#[test]
fn a_bot_that_cannot_finish_says_so() {
    let (socket, arguments) = mock_server();
    let mut bot = Program::start(CLIENT, &format!("{arguments} --bot"));
    let server = accept_login(socket);
    (0..10).for_each(|_| server.send([0, 0]));
    assert!(bot.err.until("nothing left to cast").contains("the game never ends"));
}

#[test]
fn the_bot_beats_an_idle_player_who_would_win_a_tie() {
    let (server, address) = Program::server("");
    let _idler = Mage::log_in(address, "Idler");
    let bot = Program::start(CLIENT, &format!("{address} --name Bot --bot"));
    assert_eq!(server.succeed().last().unwrap(), "-= Congratulations, Bot, you win! =-");
    assert_eq!(bot.succeed().last().unwrap(), "you win");
}

#[test]
fn solo_needs_no_server() {
    let mut client = Program::start(CLIENT, "--solo");
    assert_eq!(client.out.line(), "pouch 39");
    assert_eq!(client.fed(format!("quit\nwait {FOREVER}")).succeed().last().unwrap(), "you lose");
}

#[test]
fn a_cast_outside_the_board_is_reported() {
    let ending = Program::start(CLIENT, "--solo").fed("summon 9 9").end();
    let warning =
        "No answer to Summon Elemental onto 9,9. 9,9 is outside the 8x8 board (--board-size)";
    assert_eq!(ending.err, [warning]);
}

#[test]
fn casts_that_are_lost_to_a_full_queue_are_counted() {
    let (socket, arguments) = mock_server();
    let mut client = Program::start(CLIENT, &arguments);
    let server = accept_login(socket);
    server.send([0, 30]);
    assert_eq!(client.out.line(), "pouch 30");
    client.child.stdin.as_mut().unwrap().write_all("summon 1 1\n".repeat(5).as_bytes()).unwrap();
    (0..5).for_each(|_| assert_eq!(server.datagram()[0], b'c'));
    // Two answers, with a tick between them.
    [24, 23, 23].into_iter().for_each(|pouch| server.send([0, pouch]));
    assert!(
        client.err.warning().starts_with("No answer to 3 of 5 casts. Usual causes: a full queue")
    );
}

#[test]
fn a_script_that_has_ended_waits_for_a_slow_familiar() {
    let options = "--familiar-delay-ms 2500 --tick-ms 50 --pebbles 60000";
    let (_server, address) = Program::server(options);
    let _bob = Mage::log_in(address, "Bob");
    let mut client = Program::start(CLIENT, &format!("{address} --name Ada"));
    client.out.until("pouch");
    let out = client.fed("fireball 1 1\ndivine 1 1").succeed();
    assert!(out.iter().any(|line| line.starts_with("sight")));
}

#[test]
fn an_answer_that_waits_in_the_socket_is_not_overdue() {
    let (socket, arguments) = mock_server();
    let mut client = Program::start(CLIENT, &arguments);
    let server = accept_login(socket);
    server.send([0, 30]);
    assert_eq!(client.out.line(), "pouch 30");
    client.child.stdin.as_mut().unwrap().write_all(b"summon 1 1\nraw 00\n").unwrap();
    assert_eq!([server.datagram()[0], server.datagram()[0]], [b'c', 0]);
    client.signal(Signal::STOP);
    [&[0, 29][..], &[0, 26], b"w"].into_iter().for_each(|datagram| server.send(datagram));
    // Once a client that cast later has given up, the stopped one's time has run out too.
    let (_silent, arguments) = mock_server();
    Program::start(CLIENT, &arguments).fed("summon 1 1").err.until("No answer to");
    client.signal(Signal::CONT);
    assert_eq!(client.succeed(), ["pouch 29", "pouch 26", "you win"]);
}

#[test]
fn a_cast_that_the_end_cuts_off_is_explained() {
    let (socket, arguments) = mock_server();
    let mut client = Program::start(CLIENT, &arguments);
    let server = accept_login(socket);
    client.child.stdin.as_mut().unwrap().write_all(b"summon 1 1\n").unwrap();
    assert_eq!(server.datagram()[0], b'c');
    server.send("l");
    assert!(client.err.warning().contains("1,1. Usual causes: the end of the game"));
}

#[test]
fn a_silent_server_is_explained() {
    let (_socket, arguments) = mock_server();
    let warnings = Program::start(CLIENT, &arguments).fed("fireball 1 1\nquit").end().err.concat();
    for part in ["keeps your seat", "board size", "byte order", "too few pebbles", "stage 3"] {
        assert!(warnings.contains(part), "{warnings}");
    }
}

#[test]
fn a_paused_reader_gets_the_verdict_and_a_vanished_one_is_no_failure() {
    for (mode, vanished) in [("", false), ("--bot", false), ("", true), ("--bot", true)] {
        let ((socket, arguments), (reader, stdout)) = (mock_server(), full_pipe());
        let client = Program::start_into(CLIENT, &format!("{arguments} {mode}"), stdout);
        let server = accept_login(socket);
        let reader = (!vanished).then_some(reader);
        // The bot may have ended already, and then these are refused.
        let _ = [&[0, 1][..], b"w"].map(|datagram| server.0.send(datagram));
        if let Some(reader) = reader {
            assert!(io::read_to_string(reader).unwrap().ends_with("pouch 1\nyou win\n"));
        }
        client.succeed();
    }
}

/// No thread can have a stack as large as the address space.
#[test]
fn a_thread_that_cannot_start_is_a_plain_failure() {
    for (program, argument) in [(CLIENT, "--solo"), (crate::program::MAGES, "0")] {
        let mut command = std::process::Command::new(program);
        command.arg(argument).env("RUST_MIN_STACK", (1u64 << 60).to_string());
        assert!(Program::spawn(&mut command).fail(1).contains(": cannot start a thread: "));
    }
}

#[test]
fn no_warning_is_lost_while_stderr_is_not_read() {
    const BAD_LINES: usize = 10_000;
    let (socket, arguments) = mock_server();
    let mut command = Command::new(CLIENT);
    command.args(arguments.split_whitespace()).stdout(Stdio::null());
    let mut client = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let server = accept_login(socket);
    let mut script = client.stdin.take().unwrap();
    writeln!(script, "{}raw 00", "dance\n".repeat(BAD_LINES)).unwrap();
    assert_eq!(server.datagram(), [0]);
    server.send("w");
    let text = io::read_to_string(client.stderr.take().unwrap()).unwrap();
    assert!(crate::program::wait_for_exit(&mut client).success());
    assert_eq!(text.matches("expected divine X Y").count(), BAD_LINES);
}
