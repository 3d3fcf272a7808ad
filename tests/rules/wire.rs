//! The codec, against the byte layout written out by hand.

use lockfree_games::mages::protocol::{Name, Reply, Request, Seen, Spell};
use proptest::collection::vec;
use proptest::prelude::*;

/// Mostly near a valid message, so that every branch is reached.
fn datagrams() -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![6 => Just(0), 3 => 0..10u8, 1 => any::<u8>()];
    let length = prop_oneof![4 => Just(15), 1 => 0..20usize];
    (prop::sample::select(&b"lcqx"[..]), vec(byte, 20), length)
        .prop_map(|(kind, rest, length)| [&[kind], &rest[..length]].concat())
}

fn by_hand(bytes: &[u8], size: u16) -> Option<Request> {
    let number = |at: usize| 256 * u16::from(bytes[at]) + u16::from(bytes[at + 1]);
    match (bytes.len(), bytes[0]) {
        (16, b'l') => {
            let name: Vec<_> = bytes[2..].iter().copied().take_while(|&byte| byte != 0).collect();
            Name::new(&name).map(Request::Login)
        }
        (16, b'c') if number(2) < 3 && number(4) < size && number(6) < size => {
            let spell = [Spell::Divination, Spell::Summon, Spell::Fireball][usize::from(number(2))];
            Some(Request::Cast(spell.at(number(4), number(6))))
        }
        (16, b'q') => Some(Request::Quit),
        _ => None,
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(ProptestConfig::default().cases * 8))]

    #[test]
    fn requests_are_decoded_as_laid_out_and_round_trip(bytes in datagrams(), size in 1..=12u16) {
        let request = Request::decode(&bytes, size).ok();
        prop_assert_eq!(request, by_hand(&bytes, size));
        prop_assert_eq!(request.and_then(|request| by_hand(&request.encode(), size)), request);
    }

    #[test]
    fn replies_round_trip(pouch: u16, squares: [[u8; 5]; 5]) {
        let sight = squares.map(|row| row.map(|n| Seen::ALL[usize::from(n % 4)]));
        for reply in [Reply::Pouch(pouch), Reply::Sight(sight), Reply::Won, Reply::Lost] {
            prop_assert_eq!(Reply::decode(&reply.encode()), Some(reply));
        }
    }

    #[test]
    fn no_name_prints_a_control_character(bytes in vec(1..=255u8, 1..=14)) {
        prop_assert!(!Name::new(&bytes).unwrap().to_string().contains(char::is_control));
    }
}
