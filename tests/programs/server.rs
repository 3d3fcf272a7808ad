//! `sop-mages` in its own readings and options. What the statement itself requires is tested by
//! the cases of `mages-check`, in `checker.rs`.

use lockfree_games::mages::protocol::Spell::{Divination, Fireball, Summon};
use lockfree_games::mages::protocol::{Reply, Request, encode_cast};

use crate::program::{FOREVER, MAGES, Mage, Program};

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
fn a_name_cannot_forge_a_line_or_drive_a_terminal() {
    let (mut server, address) = Program::server("--stage 1");
    Mage::log_in(address, b"\xc5\xbb\n\x1b[2J\xff\xc2\x9b");
    assert_eq!(server.out.line(), "[Login] Welcome, Ż\\x0a\\x1b[2J\\xff\\u{9b}");
}

#[test]
fn under_a_flood_every_error_is_shown_or_counted() {
    let (mut server, ada, _bob) = instant_game("--pebbles 100");
    for _ in 0..5 {
        (0..40).for_each(|_| ada.send("?"));
        // The answer shows that the socket's buffer is empty again.
        ada.cast(Summon.at(0, 0));
        server.out.line();
    }
    ada.quit();
    let counted =
        |line: &String| line.strip_suffix(" more errors were not shown")?[8..].parse().ok();
    assert_eq!(server.end().err.iter().map(|line| counted(line).unwrap_or(1)).sum::<u32>(), 200);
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
    assert_eq!(ada.0.recv(&mut [0; 64]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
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
