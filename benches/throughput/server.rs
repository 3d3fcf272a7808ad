//! Answered casts over loopback.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use criterion::Criterion;
use lockfree_games::mages::protocol::{Name, Reply, Request, Sight, Spell};

use crate::measure;

/// A full pouch pays for a few more than this, so each game gets this many at most.
const CASTS_A_GAME: u64 = 24_000;

pub fn run(criterion: &mut Criterion) {
    for in_flight in [1, 8] {
        for (name, game) in [("ours", real_game as fn(_, _) -> _), ("echo", echo_game)] {
            measure(criterion, ["server", name, &format!("{in_flight}-in-flight")], |count| {
                let sizes = (0..count).step_by(CASTS_A_GAME as usize);
                sizes.map(|done| game(CASTS_A_GAME.min(count - done), in_flight)).sum::<Duration>()
            });
        }
    }
}

fn real_game(count: u64, in_flight: u64) -> Duration {
    let options = "0 --bind 127.0.0.1 --familiar-delay-ms 0 --tick-ms 3600000 --pebbles 65535";
    let mut server = (Command::new(env!("CARGO_BIN_EXE_sop-mages")).args(options.split(' ')))
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let greeting = BufReader::new(server.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let address = greeting.strip_prefix("listening on ").unwrap().parse().unwrap();
    let players = [client(address), client(address)];
    for player in &players {
        player.send(&Request::Login(Name::new(b"Mage").unwrap()).encode()).unwrap();
    }
    let time = drive(&players[0], count, in_flight);
    assert!(server.wait().unwrap().success());
    time
}

fn echo_game(count: u64, in_flight: u64) -> Duration {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let player = client(socket.local_addr().unwrap());
    let echo = thread::spawn(move || {
        let (sight, pouch) = (Reply::Sight(Sight::default()).encode(), Reply::Pouch(1).encode());
        let mut request = [0; 16];
        while let (_, sender) = socket.recv_from(&mut request).unwrap()
            && request[0] == b'c'
        {
            if request[3] == Spell::Divination as u8 {
                socket.send_to(&sight, sender).unwrap();
            }
            socket.send_to(&pouch, sender).unwrap();
        }
    });
    let time = drive(&player, count, in_flight);
    echo.join().unwrap();
    time
}

fn client(server: SocketAddr) -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(server).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    socket
}

/// Times the three spells in turn, once one cast has shown that the server is up. Then quits.
fn drive(player: &UdpSocket, count: u64, in_flight: u64) -> Duration {
    let send = |n: u64| {
        let cast = Spell::ALL[n as usize % 3].at(n as u16 % 8, (n / 8) as u16 % 8);
        player.send(&Request::Cast(cast).encode()).unwrap();
    };
    let mut sights = 0;
    let mut await_pouch = || {
        while player.recv(&mut [0; 64]).expect("a reply was lost") != 2 {
            sights += 1;
        }
    };
    send(1);
    await_pouch();
    let start = Instant::now();
    (0..in_flight.min(count)).for_each(send);
    for next in in_flight..count + in_flight {
        await_pouch();
        if next < count {
            send(next);
        }
    }
    let time = start.elapsed();
    assert_eq!(sights, count.div_ceil(3));
    player.send(&Request::Quit.encode()).unwrap();
    time
}
