//! `sop-mages` in its own readings and options. What the statement itself requires is tested by
//! the cases of `mages-check`, in `checker.rs`.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use lockfree_games::mages::protocol::Spell::{Divination, Fireball, Summon};
use lockfree_games::mages::protocol::{Name, Reply, Request, encode_cast};
use rustix::process::Signal;

use crate::program::{FOREVER, HANG, MAGES, Mage, Program, fatal_signals, full_pipe};

fn game(options: &str) -> (Program, Mage, Mage) {
    let (mut server, address) = Program::server(options);
    let (ada, bob) = (Mage::log_in(address, "Ada"), Mage::log_in(address, "Bob"));
    assert_eq!(
        [server.out.line(), server.out.line()],
        ["[Login] Welcome, Ada", "[Login] Welcome, Bob"]
    );
    (server, ada, bob)
}

fn instant_game(options: &str) -> (Program, Mage, Mage) {
    game(&format!("--familiar-delay-ms 0 --tick-ms {FOREVER} {options}"))
}

#[test]
fn idle_players_count_down_and_the_first_wins_on_the_tenth_tick() {
    let (server, ada, bob) = game("--tick-ms 5 --board-size 2");
    let countdown = || (0..10).rev().map(Reply::Pouch);
    assert!(ada.rest_of_game().into_iter().eq(countdown().chain([Reply::Won])));
    assert!(bob.rest_of_game().into_iter().eq(countdown().chain([Reply::Lost])));
    let out = server.succeed();
    let legend = "Legend: X = Ada, O = Bob, . = empty";
    let last =
        [". .", ". .", legend, "Pouches: Ada 0, Bob 0", "-= Congratulations, Ada, you win! =-"];
    assert_eq!((out.len(), &out[36..]), (41, &last.map(String::from)[..]));
}

#[test]
fn four_elementals_earn_and_a_full_pouch_stays_full() {
    let (mut server, ada, _bob) = game("--tick-ms 1 --familiar-delay-ms 0 --pebbles 65535");
    (0..4).for_each(|x| ada.cast(Summon.at(x, 0)));
    server.out.until("X X X X . . . .");
    server.out.until("Pouches: Ada 65535,");
    assert!(server.out.until("Pouches").starts_with("Pouches: Ada 65535,"));
}

#[test]
fn the_wire_is_big_endian_with_the_sight_first_and_row_by_row() {
    let (_server, ada, bob) = instant_game("--pebbles 300");
    bob.send(b"c?\0\x01\0\x01\0\0rubbish!");
    assert_eq!(bob.datagram(), [1, 41]);
    ada.cast(Divination.at(0, 0));
    let rows = [[3; 5], [3; 5], [3, 3, 0, 2, 0], [3, 3, 0, 0, 0], [3, 3, 0, 0, 0]];
    assert!(ada.datagram().into_iter().eq(rows.concat().into_iter().flat_map(|n| [0, n])));
    assert_eq!(ada.datagram(), [1, 43]);
}

#[test]
fn each_refusal_has_one_line_with_its_sender_and_cause() {
    let (mut server, address) = Program::server(&format!("--tick-ms {FOREVER}"));
    let mut refused = |mage: &Mage, datagram: &[u8], cause: &str| {
        mage.send(datagram);
        assert_eq!(server.err.line(), format!("[Error] {}: {cause}", mage.0.local_addr().unwrap()));
    };
    let (login, cast) = (b"l\0Eve\0\0\0\0\0\0\0\0\0\0\0", encode_cast([0, 0, 0]));
    let ada = Mage::log_in(address, "Ada");
    refused(&ada, &[b'q'; 17], "a message is exactly 16 bytes, and this one is 17");
    refused(&ada, &[b'\n'; 16], "unknown message type '\\x0a'");
    refused(&ada, b"l\0\0rubbish......", "the name is empty");
    refused(&ada, &encode_cast([3, 0, 0]), "there is no spell 3");
    refused(&ada, &encode_cast([0, 8, 0]), "8,0 is outside the 8x8 board");
    refused(
        &ada,
        &encode_cast([256, 512, 0]),
        "there is no spell 256; the client probably forgot htons",
    );
    refused(&ada, &cast, "the game has not started: it needs two logins");
    refused(&ada, login, "this address is already logged in");
    let (_same_name, eve) = (Mage::log_in(address, "Ada"), Mage::at(address));
    refused(&eve, login, "the game has already started");
    refused(&eve, &cast, "the sender is not a player");
    ada.quit();
    assert_eq!(ada.rest_of_game(), [Reply::Lost]);
    assert_eq!(server.succeed().len(), 4);
}

#[test]
fn a_name_cannot_forge_a_line_or_drive_a_terminal_or_be_invisible() {
    let (mut server, address) = Program::server("--stage 1");
    Mage::log_in(address, b"\xc5\xbb\n\x1b[2J\xff\xc2\x9b");
    assert_eq!(server.out.line(), "[Login] Welcome, Ż\\x0a\\x1b[2J\\xff\\u{9b}");
    Mage::log_in(address, "\u{200b}\u{61c}\u{feff}");
    assert_eq!(server.out.line(), "[Login] Welcome, \\u{200b}\\u{61c}\\u{feff}");
}

const FLOOD: u32 = 200;

/// A game whose server has refused `FLOOD` datagrams.
fn flooded_game() -> (Program, Mage, Mage) {
    let (mut server, ada, bob) = instant_game("--pebbles 100");
    for _ in 0..5 {
        (0..FLOOD / 5).for_each(|_| ada.send("?"));
        // The answer shows that the socket's buffer is empty again.
        ada.cast(Summon.at(0, 0));
        server.out.line();
    }
    (server, ada, bob)
}

/// How many errors a line stands for.
fn errors_in(line: &str) -> u32 {
    line.strip_suffix(" more errors were not shown").map_or(1, |rest| rest[8..].parse().unwrap())
}

#[test]
fn after_a_flood_the_count_of_hidden_errors_comes_by_itself() {
    let (mut server, _ada, _bob) = flooded_game();
    let mut errors = 0;
    while errors < FLOOD {
        errors += errors_in(&server.err.line());
    }
    assert_eq!(errors, FLOOD);
}

#[test]
fn every_error_is_shown_or_counted_however_the_server_ends() {
    for signal in fatal_signals().map(Some).chain([None]) {
        let (server, ada, _bob) = flooded_game();
        signal.map_or_else(|| ada.quit(), |signal| server.signal(signal));
        let ending = server.end();
        assert_eq!(ending.status.signal(), signal.map(Signal::as_raw));
        assert_eq!(ending.err.iter().map(|line| errors_in(line)).sum::<u32>(), FLOOD);
    }
}

#[test]
fn a_surrender_ends_the_game_without_sitting_out_a_delay() {
    let (server, ada, bob) = game(&format!("--familiar-delay-ms {FOREVER} --tick-ms {FOREVER}"));
    (0..5).for_each(|x| ada.cast(Divination.at(x, 0)));
    bob.quit();
    assert_eq!(
        server.succeed(),
        ["[Quit] Bob quit. Goodbye!", "-= Congratulations, Ada, you win! =-"]
    );
    assert_eq!([ada.rest_of_game(), bob.rest_of_game()], [[Reply::Won], [Reply::Lost]]);
}

#[test]
fn a_surrender_racing_the_judge_has_one_winner_and_nothing_after_it() {
    for pebbles in (0..40).map(|round| round % 4) {
        let (server, ada, bob) =
            game(&format!("--tick-ms 1 --familiar-delay-ms 0 --pebbles {pebbles}"));
        // The judge may have ended the server already, and then these are refused.
        for request in [Request::Cast(Fireball.at(0, 0)), Request::Quit] {
            let _ = ada.0.send(&request.encode());
        }
        let out = server.end().out;
        let winner = if bob.rest_of_game().last() == Some(&Reply::Won) { "Bob" } else { "Ada" };
        assert_eq!(out.iter().filter(|line| line.contains("Congratulations")).count(), 1);
        assert_eq!(out.last().unwrap(), &format!("-= Congratulations, {winner}, you win! =-"));
        assert_eq!(out.iter().any(|line| line.starts_with("[Quit]")), winner == "Bob");
    }
}

#[test]
fn stage_three_sends_no_datagram() {
    let (mut server, ada, _bob) = instant_game("--stage 3");
    ada.cast(Divination.at(0, 0));
    assert_eq!(server.out.line(), "[Cast] Ada casts Divination onto 0,0");
    ada.quit();
    server.succeed();
    ada.0.set_nonblocking(true).unwrap();
    assert_eq!(ada.0.recv(&mut [0; 64]).unwrap_err().kind(), io::ErrorKind::WouldBlock);
}

#[test]
fn a_closed_stdout_ends_the_server_quietly() {
    let (mut server, _ada, _bob) = game("--tick-ms 1 --pebbles 65535");
    server.close_stdout();
    assert_eq!(server.succeed().len(), 0);
}

#[test]
fn a_taken_port_is_a_failure() {
    let (_server, address) = Program::server("");
    let second = Program::start(MAGES, &format!("{} --bind 127.0.0.1", address.port()));
    assert!(second.fail(1).starts_with(&format!("sop-mages: cannot listen on {address}")));
}

/// A whole game of idle players, whose stdout has taken nothing yet.
fn game_with_paused_reader() -> (Program, PipeReader) {
    let (reader, stdout) = full_pipe();
    let mut server = Program::start_into(MAGES, "0 --bind 127.0.0.1 --tick-ms 1", stdout);
    let address = server.listening_address();
    let (ada, bob) = (Mage::log_in(address, "Ada"), Mage::log_in(address, "Bob"));
    assert_eq!([ada, bob].map(|mage| mage.rest_of_game()[10]), [Reply::Won, Reply::Lost]);
    (server, reader)
}

#[test]
fn a_paused_reader_holds_back_no_reply_and_loses_no_line() {
    let (server, reader) = game_with_paused_reader();
    // The pause lasts for the ten ticks of another game.
    game("--tick-ms 500").0.succeed();
    let text = io::read_to_string(reader).unwrap();
    // Two logins, ten ticks of ten lines, and the congratulation.
    assert_eq!(text.trim_start().lines().count(), 103);
    assert!(text.ends_with("-= Congratulations, Ada, you win! =-\n"));
    server.succeed();
}

#[test]
fn a_signal_or_the_readers_exit_ends_the_wait_for_a_paused_reader() {
    for signal in fatal_signals() {
        let (server, _reader) = game_with_paused_reader();
        server.signal(signal);
        assert_eq!(server.end().status.signal(), Some(signal.as_raw()));
    }
    let (server, reader) = game_with_paused_reader();
    drop(reader);
    server.succeed();
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let mut server = Program::start("nohup", &format!("{MAGES} 0 --bind 127.0.0.1 --tick-ms 1"));
    let address = server.listening_address();
    server.signal(Signal::HUP);
    let _mages = [Mage::log_in(address, "Ada"), Mage::log_in(address, "Bob")];
    assert_eq!(server.succeed().len(), 103);
}

#[test]
fn a_reader_that_falls_behind_loses_no_line() {
    let (reader, stdout) = full_pipe();
    let options =
        format!("0 --bind 127.0.0.1 --familiar-delay-ms 0 --tick-ms {FOREVER} --pebbles 900");
    let mut server = Program::start_into(MAGES, &options, stdout);
    let address = server.listening_address();
    let (ada, _bob) = (Mage::log_in(address, "Ada"), Mage::log_in(address, "Bob"));
    let casts: Vec<_> = (0..300).map(|n| Summon.at(n % 8, n / 8 % 8)).collect();
    for &cast in &casts {
        ada.cast(cast);
        ada.datagram();
    }
    let reading = std::thread::spawn(|| io::read_to_string(reader).unwrap());
    ada.quit();
    server.succeed();
    let text = reading.join().unwrap();
    let lines: Vec<_> = text.trim_start().lines().collect();
    assert!(casts.iter().map(|cast| format!("[Cast] Ada casts {cast}")).eq(lines[2..302].to_vec()));
    assert_eq!(lines[302..], ["[Quit] Ada quit. Goodbye!", "-= Congratulations, Bob, you win! =-"]);
}

#[test]
fn an_unread_stderr_holds_up_neither_casts_nor_a_surrender_and_loses_no_line() {
    let (reader, mut stderr) = io::pipe().unwrap();
    let mut command = Command::new(MAGES);
    command.args(["0", "--bind", "127.0.0.1", "--tick-ms", &FOREVER.to_string()]);
    let mut server =
        command.stdout(Stdio::null()).stderr(stderr.try_clone().unwrap()).spawn().unwrap();
    let greeting = BufReader::new(&reader).lines().next().unwrap().unwrap();
    let address = greeting.strip_prefix("listening on ").unwrap().parse().unwrap();
    rustix::io::ioctl_fionbio(&stderr, true).unwrap();
    while stderr.write(b"\n").is_ok() {}
    rustix::io::ioctl_fionbio(&stderr, false).unwrap();

    let (ada, bob) = (Mage::log_in(address, "Ada"), Mage::log_in(address, "Bob"));
    let stranger = Mage::at(address);
    (0..20).for_each(|_| stranger.send("?"));
    ada.cast(Summon.at(0, 0));
    assert_eq!(ada.datagram(), Reply::Pouch(7).encode());
    ada.quit();
    assert_eq!(bob.rest_of_game(), [Reply::Won]);
    drop((command, stderr));
    assert_eq!(io::read_to_string(reader).unwrap().matches("[Error]").count(), 20);
    assert!(crate::program::wait_for_exit(&mut server).success());
}

/// Linux answers on all of 127.0.0.0/8, and prefers 127.0.0.1 as the source.
#[cfg(target_os = "linux")]
#[test]
fn replies_come_from_the_address_that_was_called() {
    let has_ipv6 = UdpSocket::bind("[::1]:0").is_ok();
    let games = [("0.0.0.0", ["127.0.1.1", "127.0.0.2"]), ("::", ["127.0.1.1", "::1"])];
    for (bind, called) in games.into_iter().take(if has_ipv6 { 2 } else { 1 }) {
        let mut server = Program::start(MAGES, &format!("0 --bind {bind} --tick-ms 1"));
        let port = server.listening_address().port();
        let mages = called.map(|called| {
            let called: IpAddr = called.parse().unwrap();
            let socket = UdpSocket::bind(if called.is_ipv4() { "127.0.0.1:0" } else { "[::1]:0" });
            let mage = Mage(socket.unwrap());
            mage.0.connect(SocketAddr::new(called, port)).unwrap();
            mage.0.set_read_timeout(Some(HANG)).unwrap();
            mage.send(Request::Login(Name::new(b"Ada").unwrap()).encode());
            mage
        });
        assert_eq!(mages.map(|mage| mage.rest_of_game().len()), [11, 11]);
        server.succeed();
    }
}
