//! The territory. A position is written one letter per field, with `-` for a neutral one.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockfree_games::sync::shim::AtomicBool;
use lockfree_games::sync::shim::futex::kernel;
use lockfree_games::sync::territory::Illegal::{AlreadyOwned, NotAdjacent};
use lockfree_games::sync::territory::{
    Field, Graph, History, Move, Path, Player, PlayerId, Scanner, Territory, Thief,
};
use loom::cell::Cell;
use loom::thread::spawn;

use crate::explore::Preemptions::{Any, LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if};

const A: Option<PlayerId> = Some(PlayerId::new(0));
const B: Option<PlayerId> = Some(PlayerId::new(1));

/// Fields in a row, each linked to the next.
fn line<const PLAYERS: usize>(position: &str) -> ([Player; PLAYERS], Thief, Scanner) {
    board(position, |a, b| a.abs_diff(b) == 1)
}

fn board<const PLAYERS: usize>(
    position: &str,
    linked: fn(u32, u32) -> bool,
) -> ([Player; PLAYERS], Thief, Scanner) {
    let fields = || 0..position.len() as u32;
    let graph = Graph::new(fields().map(|a| fields().filter(move |&b| linked(a, b)))).unwrap();
    let owned = fields().zip(position.bytes()).filter(|&(_, letter)| letter != b'-');
    let start = owned.map(|(field, letter)| (Field(field), PlayerId::new(letter - b'A')));
    let Territory { players, thief, scanner, .. } = Territory::new(graph, PLAYERS as u8, start);
    (players.try_into().unwrap(), thief, scanner)
}

fn position(scanner: &mut Scanner) -> String {
    let letter = |player: PlayerId| char::from(b'A' + player.index() as u8);
    scanner.snapshot().map(|owner| owner.map_or('-', letter)).collect()
}

fn note_paths(scanner: &Scanner) {
    let fallbacks = scanner.counts().fallback;
    reach(["all fast", "one fell back", "several fell back"][fallbacks.min(2) as usize]);
}

#[test]
fn checked_fields_hold_still_during_a_move() {
    explore(UpTo(4, 6), &["parked", "rival first", "rival last"], || {
        let ([mut a, mut b], _, mut scanner) = line("A--B");
        let rival = spawn(move || b.capture(Field(2)));
        let advance = a.begin(Field(1)).unwrap();
        let during = [position(&mut scanner), position(&mut scanner)];
        advance.commit();
        assert_eq!(during[0], during[1]);
        reach(if during[0] == "A-BB" { "rival first" } else { "rival last" });
        assert_eq!(rival.join().unwrap(), Ok(None));
        assert_eq!(position(&mut scanner), "AABB");
    });
}

#[test]
fn two_players_on_one_target_take_it_in_turn() {
    explore(LoomUpTo(5), &["parked", "all fast", "one fell back", "A first", "B first"], || {
        let ([mut a, mut b], _, mut scanner) = line("A-B");
        let rival = spawn(move || b.capture(Field(1)));
        match (a.capture(Field(1)), rival.join().unwrap(), &*position(&mut scanner)) {
            (Ok(None), Ok(A), "ABB") => reach("A first"),
            (Ok(B), Ok(None), "AAB") => reach("B first"),
            other => panic!("{other:?}"),
        }
        note_paths(&scanner);
    });
}

#[test]
fn a_duel_for_each_others_last_field_has_one_winner() {
    explore(UpTo(4, 5), &["parked", "one fell back", "A won", "B won"], || {
        let ([mut a, mut b], _, mut scanner) = line("AB");
        let rival = spawn(move || b.capture(Field(0)));
        match (a.capture(Field(1)), rival.join().unwrap(), &*position(&mut scanner)) {
            (Ok(B), Err(NotAdjacent), "AA") => reach("A won"),
            (Err(NotAdjacent), Ok(A), "BB") => reach("B won"),
            other => panic!("{other:?}"),
        }
        note_paths(&scanner);
    });
}

#[test]
fn three_moves_round_a_triangle_do_not_deadlock() {
    explore(UpTo(2, 2), &["parked", "several fell back"], || {
        let ([mut a, mut b, mut c], _, mut scanner) = board("ABC", |a, b| a != b);
        let rivals = [spawn(move || b.capture(Field(2))), spawn(move || c.capture(Field(0)))];
        let mine = a.capture(Field(1));
        let [second, third] = rivals.map(|rival| rival.join().unwrap());
        // Whoever moves first wipes out one rival, and leaves the other a legal move.
        assert_eq!([mine, second, third].iter().flatten().count(), 2);
        assert!(["CAC", "AAB", "CBB"].contains(&&*position(&mut scanner)));
        note_paths(&scanner);
    });
}

#[test]
fn moves_that_share_only_a_neighbour_overlap() {
    explore(Any, &["overlapped"], || {
        let ([mut a, mut b], _, mut scanner) = line("A---B");
        let rival = spawn(move || b.capture(Field(3)));
        let advance = a.begin(Field(1)).unwrap();
        // If the rival had to wait for this move, the join would deadlock.
        assert_eq!(rival.join().unwrap(), Ok(None));
        reach_if(position(&mut scanner) == "A--BB", "overlapped");
        advance.commit();
        assert_eq!((scanner.counts().fast, &*position(&mut scanner)), (2, "AA-BB"));
    });
}

#[test]
fn waiting_moves_that_share_only_a_neighbour_overlap_too() {
    explore(LoomUpTo(2), &["both waited"], || {
        let ([mut a, mut b, mut c], _, mut scanner) = board("-A-B-C", |a, b| {
            [(0, 2), (0, 4), (0, 1), (2, 3), (4, 5)].contains(&(a.min(b), a.max(b)))
        });
        let hub = a.begin(Field(0)).unwrap();
        let inner = spawn(move || b.capture(Field(2)));
        let outer = spawn(move || {
            let advance = c.begin(Field(4)).unwrap();
            assert_eq!(inner.join().unwrap(), Ok(None));
            advance.commit();
        });
        loom::thread::yield_now();
        hub.commit();
        outer.join().unwrap();
        reach_if(kernel(|kernel| kernel.sleeps - kernel.spurious_wake_ups) >= 2, "both waited");
        assert_eq!(position(&mut scanner), "AABBCC");
    });
}

#[test]
fn a_theft_of_the_only_foothold_comes_before_or_after_the_move() {
    explore(UpTo(4, 5), &["parked", "theft first", "move first"], || {
        let ([mut a], mut thief, mut scanner) = line("A-");
        let theft = spawn(move || thief.steal(Field(0)));
        let advance = a.begin(Field(1));
        assert_eq!(position(&mut scanner), if advance.is_ok() { "A-" } else { "--" });
        let moved = advance.map(|advance| advance.commit());
        match (moved, theft.join().unwrap(), &*position(&mut scanner)) {
            (Ok(None), A, "-A") => reach("move first"),
            (Err(NotAdjacent), A, "--") => reach("theft first"),
            other => panic!("{other:?}"),
        }
    });
}

/// Loom reports two accesses to the cell that are not ordered.
#[test]
fn conflicting_moves_order_the_data_that_they_guard_even_when_abandoned() {
    explore(LoomUpTo(3), &["parked"], || {
        let ([mut a], mut thief, _) = line("A--");
        let visits = Rc::new(Cell::new(0));
        let visit = |_held: Move<'_>, visits: &Cell<u8>| visits.set(visits.get() + 1);
        let theirs = Rc::clone(&visits);
        let theft = spawn(move || visit(thief.begin(Field(2)), &theirs));
        visit(a.begin(Field(1)).unwrap(), &visits);
        theft.join().unwrap();
        assert_eq!(visits.get(), 2);
    });
}

#[test]
fn a_waiting_theft_goes_before_a_later_move() {
    explore(LoomUpTo(3), &["the thief waited"], || {
        let ([mut a], mut thief, _) = line("A--");
        let advance = a.begin(Field(1)).unwrap();
        let theft = spawn(move || thief.steal(Field(1)));
        loom::thread::yield_now();
        let waiting = asleep() == 1;
        drop(advance);
        a.capture(Field(1)).unwrap();
        let stolen = theft.join().unwrap();
        if waiting {
            assert_eq!(stolen, None);
            reach("the thief waited");
        }
    });
}

#[test]
fn an_abandoned_move_changes_nothing_and_frees_its_fields() {
    explore(UpTo(4, 6), &["parked", "abandoned a fast move", "abandoned a fallback"], || {
        let ([mut a, mut b], _, mut scanner) = line("A--B");
        let rival = spawn(move || b.capture(Field(2)));
        match a.begin(Field(1)).unwrap().path() {
            Path::Fast => reach("abandoned a fast move"),
            Path::Fallback => reach("abandoned a fallback"),
        }
        assert_eq!(rival.join().unwrap(), Ok(None));
        assert_eq!(position(&mut scanner), "A-BB");
        assert_eq!(a.begin(Field(1)).unwrap().path(), Path::Fast);
    });
}

/// The board goes AA, -A, --. A move onto field 1 is legal in none of them, though a mix of the
/// first and the last would allow it.
#[test]
fn a_refusal_was_true_at_one_instant() {
    explore(LoomUpTo(4), &["already owned", "not adjacent"], || {
        let ([mut a], mut thief, mut scanner) = line("AA");
        let attempt = spawn(move || (a.capture(Field(1)), position(&mut scanner)));
        assert_eq!([0, 1].map(|field| thief.steal(Field(field))), [A, A]);
        match attempt.join().unwrap() {
            (Err(AlreadyOwned), _) => reach("already owned"),
            (Err(NotAdjacent), afterwards) if afterwards == "--" => reach("not adjacent"),
            other => panic!("{other:?}"),
        }
        assert_eq!(kernel(|kernel| kernel.sleeps), 0, "an illegal move took a claim");
    });
}

#[test]
fn two_players_are_not_both_told_that_they_own_what_the_other_took() {
    explore(LoomUpTo(3), &["one was refused", "neither was"], || {
        let ([mut a, mut b], ..) = board("ABBA", |a, b| a != b && a / 2 == b / 2);
        let play = |player: &mut Player, theirs, own| {
            player.capture(Field(theirs)).unwrap();
            player.begin(Field(own)).err() == Some(AlreadyOwned)
        };
        let rival = spawn(move || play(&mut b, 3, 1));
        let refusals = [play(&mut a, 1, 3), rival.join().unwrap()];
        assert!(refusals != [true, true], "both are told that they own what the other took");
        reach(if refusals.contains(&true) { "one was refused" } else { "neither was" });
    });
}

#[test]
fn a_snapshot_never_shows_a_move_without_the_one_that_it_built_on() {
    explore(LoomUpTo(5), &["neither", "the first", "both"], || {
        let ([mut a], _, mut scanner) = line("A--");
        let looker = spawn(move || position(&mut scanner));
        [1, 2].into_iter().for_each(|field| assert_eq!(a.capture(Field(field)), Ok(None)));
        match &*looker.join().unwrap() {
            "A--" => reach("neither"),
            "AA-" => reach("the first"),
            "AAA" => reach("both"),
            torn => panic!("{torn}"),
        }
    });
}

#[test]
fn a_snapshot_never_shows_a_theft_without_the_move_that_it_waited_for() {
    explore(LoomUpTo(3), &["parked", "neither", "the move", "both"], || {
        let ([mut a], mut thief, mut scanner) = line("-A");
        let advance = a.begin(Field(0)).unwrap();
        let theft = spawn(move || thief.steal(Field(1)));
        let looker = spawn(move || position(&mut scanner));
        advance.commit();
        assert_eq!(theft.join().unwrap(), A);
        match &*looker.join().unwrap() {
            "-A" => reach("neither"),
            "AA" => reach("the move"),
            "A-" => reach("both"),
            _ => panic!("the snapshot shows the theft, but not the move that it waited for"),
        }
    });
}

#[test]
fn snapshots_never_go_back_when_a_field_changes_twice() {
    explore(LoomUpTo(4), &["between the two"], || {
        let ([mut a, _], mut thief, mut scanner) = line("AB");
        let looker = spawn(move || [position(&mut scanner), position(&mut scanner)]);
        assert_eq!((thief.steal(Field(1)), a.capture(Field(1))), (B, Ok(None)));
        let age = |seen: &str| ["AB", "A-", "AA"].iter().position(|&state| state == seen).unwrap();
        let [first, second] = looker.join().unwrap().map(|seen| age(&seen));
        assert!(first <= second);
        reach_if((first, second) == (1, 1), "between the two");
    });
}

/// Only the first change may save an owner. The second would overwrite it with `-`.
#[test]
fn an_open_snapshot_keeps_its_instant_when_a_field_changes_twice() {
    explore(Any, &["read during the changes", "read after both"], || {
        let ([mut a, _], mut thief, mut scanner) = line("AB");
        let mut snapshot = scanner.snapshot();
        let done = Arc::new(AtomicBool::new(false));
        let mover = crate::explore::spawn(&done, move |done| {
            assert_eq!((thief.steal(Field(1)), a.capture(Field(1))), (B, Ok(None)));
            done.store(true, Relaxed);
        });
        loom::thread::yield_now();
        reach(if done.load(Relaxed) { "read after both" } else { "read during the changes" });
        assert_eq!([snapshot.next(), snapshot.next()], [Some(A), Some(B)]);
        mover.join().unwrap();
    });
}

/// A snapshot's reads must happen before any change that finds it closed and saves nothing. No model
/// can show the load buffering that would follow otherwise, so this checks the order itself,
/// with a write that stands where those reads do.
#[test]
fn a_change_after_a_snapshot_has_closed_comes_after_all_that_the_scanner_did() {
    explore(Any, &["found it open", "found it closed"], || {
        let history = Arc::new((History::new(1), AtomicBool::new(false)));
        let generation = history.0.open();
        let mover = crate::explore::spawn(&history, move |(history, note)| {
            history.save(Field(0), A);
            (history.saved_in(generation, Field(0)).is_some(), note.load(Relaxed))
        });
        history.1.store(true, Relaxed);
        history.0.close(generation);
        let (saved, saw_the_note) = mover.join().unwrap();
        assert!(
            saved || saw_the_note,
            "the mover saves nothing, but doesn't see the scanner's note"
        );
        reach(if saved { "found it open" } else { "found it closed" });
    });
}
