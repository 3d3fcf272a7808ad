//! The territory's progress.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use lockfree_games::sync::territory::{Field, Graph, Illegal, Path, PlayerId, Territory};

/// Six fields in a row. The first player owns 0, and the second owns 2 and 5.
fn row() -> Territory {
    let graph = Graph::new((0..6).map(|a: u32| (0..6).filter(move |&b| a.abs_diff(b) == 1)));
    let start = [(0, 0), (2, 1), (5, 1)].map(|(field, id)| (Field(field), PlayerId::new(id)));
    Territory::new(graph.unwrap(), 2, start)
}

/// All on one thread, so anything that waited for the stalled move would hang.
#[test]
fn a_stalled_move_stops_no_snapshot_verdict_or_distant_move() {
    let Territory { mut players, mut thief, mut scanner, .. } = row();
    let [a, b] = &mut players[..] else { unreachable!() };
    let (a_id, b_id) = (Some(a.id()), Some(b.id()));
    let stalled = a.begin(Field(1)).unwrap();
    assert_eq!(b.capture(Field(2)), Err(Illegal::AlreadyOwned));
    assert_eq!(b.capture(Field(0)), Err(Illegal::NotAdjacent));
    assert_eq!((b.capture(Field(3)), thief.steal(Field(5))), (Ok(None), b_id));
    assert!(scanner.snapshot().eq([a_id, None, b_id, b_id, None, None]));
    assert_eq!(stalled.commit(), None);
}

#[test]
fn a_stalled_or_leaked_snapshot_stops_no_move_and_keeps_its_instant() {
    let Territory { mut players, mut scanner, .. } = row();
    let before: Vec<_> = scanner.snapshot().collect();
    let mut stalled = scanner.snapshot();
    (1..6).for_each(|field| assert!(players[0].capture(Field(field)).is_ok()));
    assert!(stalled.by_ref().eq(before));
    std::mem::forget(stalled);
    assert!(scanner.snapshot().all(|owner| owner == Some(players[0].id())));
}

#[test]
fn a_panic_in_a_move_releases_its_fields() {
    let Territory { mut players, .. } = row();
    let panicked = catch_unwind(AssertUnwindSafe(|| {
        let _advance = players[0].begin(Field(1)).unwrap();
        std::panic::resume_unwind(Box::new(()));
    }));
    assert!(panicked.is_err());
    let advance = players[1].begin(Field(1)).unwrap();
    assert_eq!((advance.path(), advance.commit()), (Path::Fast, None));
}

/// Everybody goes on competing until the slowest has had its share.
#[test]
fn robin_hood_and_26_players_all_get_through_on_a_clique() {
    const PLAYERS: u32 = 26;
    // Each player has a home that nobody attacks, and all fight over two more fields.
    let fields = || 0..PLAYERS + 2;
    let graph = Graph::new(fields().map(|a| fields().filter(move |&b| a != b))).unwrap();
    let homes = graph.fields().zip((0..PLAYERS as u8).map(PlayerId::new));
    let Territory { players, mut thief, scanner, .. } = Territory::new(graph, PLAYERS as u8, homes);
    let share = crate::seeds().count().div_ceil(10);
    let hungry = &AtomicUsize::new(players.len() + 1);
    let compete = |take: &mut dyn FnMut(Field) -> bool| {
        let mut taken = 0;
        for field in [PLAYERS, PLAYERS + 1].map(Field).into_iter().cycle() {
            if take(field) {
                taken += 1;
                hungry.fetch_sub((taken == share).into(), Ordering::Relaxed);
            }
            if hungry.load(Ordering::Relaxed) == 0 {
                break;
            }
            thread::yield_now();
        }
    };
    thread::scope(|scope| {
        for mut player in players {
            let mut capture = move |field| {
                player.begin(field).inspect(|_| thread::yield_now()).map(|m| m.commit()).is_ok()
            };
            scope.spawn(move || compete(&mut capture));
        }
        compete(&mut |field| thief.steal(field).is_some());
    });
    let counts = scanner.counts();
    assert!(counts.fallback > 0 && counts.fast + counts.fallback >= 26 * share as u64);
}
