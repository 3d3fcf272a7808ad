//! The roster, on the real arc-swap.

use std::sync::{Arc, Barrier, Weak};
use std::thread;

use lockfree_games::sync::roster::{JoinError, Roster};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

#[test]
fn seats_fill_in_order_and_a_refusal_names_its_cause() {
    let roster = Roster::new(3);
    assert_eq!([7, 5].map(|key| roster.join(key, 'a')), [Ok(0), Ok(1)]);
    assert_eq!(roster.join(5, 'b'), Err(JoinError::AlreadySeated));
    assert_eq!(roster.join(6, 'c'), Ok(2));
    assert_eq!(roster.join(8, 'd'), Err(JoinError::Full));
    assert_eq!(roster.join(7, 'e'), Err(JoinError::AlreadySeated));
    assert_eq!(roster.read(<[_]>::to_vec), [(7, 'a'), (5, 'a'), (6, 'c')]);
    assert_eq!(Roster::new(0).join(1, ()), Err(JoinError::Full));
}

#[test]
fn only_joining_needs_clone_and_eq() {
    struct Plain;
    assert_eq!(Roster::<Plain, Plain>::new(2).read(<[_]>::len), 0);
}

#[test]
fn a_reader_keeps_its_list_through_a_join() {
    let roster = Roster::new(2);
    roster.join(1, ()).unwrap();
    assert_eq!(roster.read(|members| (roster.join(2, ()), members.len())), (Ok(1), 1));
}

/// A join clones its value between its load and its CAS. This value lets a rival join just then.
#[test]
fn a_join_that_loses_a_race_checks_again() {
    struct Rival(Option<(Weak<Roster<u8, Rival>>, u8)>);

    impl Clone for Rival {
        fn clone(&self) -> Self {
            if let Some((roster, key)) = &self.0 {
                _ = roster.upgrade().unwrap().join(*key, Self(None));
            }
            Self(None)
        }
    }

    for (seats, rival, told) in
        [(2, 9, Ok(1)), (1, 9, Err(JoinError::Full)), (2, 1, Err(JoinError::AlreadySeated))]
    {
        let roster = Arc::new(Roster::new(seats));
        assert_eq!(roster.join(1, Rival(Some((Arc::downgrade(&roster), rival)))), told);
        assert_eq!(roster.read(|members| members[0].0), rival);
    }
}

/// Every joiner tries every key, and there are more keys than seats.
#[test]
fn racing_joins_and_reads_agree_on_one_order_of_seats() {
    const JOINERS: usize = 3;
    const SEATS: usize = 24;
    for seed in crate::seeds() {
        let (roster, start) = (&Roster::new(SEATS), &Barrier::new(JOINERS + 1));
        let join_all = |joiner: usize| {
            let mut keys: Vec<_> = (0..SEATS + 8).collect();
            keys.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed * 8 + joiner as u64));
            start.wait();
            let join = |key| (key, roster.join(key, joiner), roster.read(<[_]>::to_vec));
            keys.into_iter().map(join).collect::<Vec<_>>()
        };
        let (joins, reads) = thread::scope(|scope| {
            let joiners: [_; JOINERS] = std::array::from_fn(|n| scope.spawn(move || join_all(n)));
            start.wait();
            let reads: Vec<_> = (0..500).map(|_| roster.read(<[_]>::to_vec)).collect();
            (joiners.map(|joiner| joiner.join().unwrap()), reads)
        });

        let members = roster.read(<[_]>::to_vec);
        assert_eq!(members.len(), SEATS, "seed {seed}");
        assert!(reads.iter().all(|seen| members.starts_with(seen)), "seed {seed}");
        assert!(reads.is_sorted_by_key(Vec::len), "seed {seed}");
        for (joiner, joins) in joins.into_iter().enumerate() {
            for (key, told, seen_after) in joins {
                assert!(members.starts_with(&seen_after), "seed {seed}");
                let right = match seen_after.iter().position(|member| member.0 == key) {
                    Some(seat) if members[seat].1 == joiner => Ok(seat),
                    Some(_) => Err(JoinError::AlreadySeated),
                    None => Err(JoinError::Full),
                };
                assert_eq!(told, right, "seed {seed}");
                assert!(told != Err(JoinError::Full) || seen_after.len() == SEATS, "seed {seed}");
            }
        }
        let keys: std::collections::BTreeSet<_> = members.iter().map(|member| member.0).collect();
        assert_eq!(keys.len(), SEATS, "seed {seed}");
    }
}
