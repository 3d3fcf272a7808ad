//! `mages-client` without a terminal.

use std::io::Write;
use std::net::UdpSocket;

use crate::program::{CLIENT, FOREVER, HANG, Mage, Program};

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
    assert!(client.err.line().starts_with("line 2: expected divine X Y"));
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
