//! The orderings of the claims under `GraphLock` and `Territory`, and of the snapshots.

use super::Kind::Weakening;
use super::{Case, Model, model};

const TWO_TRIES: Model = model(
    "orderings::two_fast_claims_on_adjacent_fields_do_not_both_succeed",
    "first mover,second mover",
);
const ONE_FIELD: Model =
    model("graph_lock::guards_on_one_field_take_turns", "first mover,second mover");
const TWO_MOVES: Model =
    model("orderings::a_snapshot_that_misses_a_move_misses_the_next_one_too", "scanner,player");

const NO_OVERLAP: &str = "two adjacent fields are never claimed at the same time. A fast claim \
    locks its own field by a CAS, and then reads the lock of each neighbour. It succeeds if none \
    is locked.";
const NO_LOST_WAKE_UP: &str = "a waiter gets the lock once its turn has come and the lock is free.";
const ONE_INSTANT: &str = "\
    a snapshot shows the board of one instant. This one shows the second move without the first, \
    which made it legal.";

pub const CASES: &[Case] = &[
    Case {
        name: "claims/fast-lock",
        summary: "Two fast claims on adjacent fields both succeed.",
        kind: Weakening(
            "claims/ticket_lock.rs try_exclusive compare_exchange SeqCst>AcqRel",
            TWO_TRIES,
        ),
        promise: NO_OVERLAP,
        reason: "each mover locks its own field and then reads the other's. All four accesses are \
            SeqCst, so they have one order, and whoever locks second sees the other's lock. An \
            AcqRel CAS has no place in that order.",
    },
    Case {
        name: "claims/neighbour-load",
        summary: "A fast claim reads a neighbour as unlocked while it is locked.",
        kind: Weakening("claims/ticket_lock.rs state load SeqCst>Acquire", TWO_TRIES),
        promise: NO_OVERLAP,
        reason: "each mover locks its own field and then reads the other's. All four accesses are \
            SeqCst, so they have one order, and whoever locks second sees the other's lock. \
            Acquire only orders what follows a load. It doesn't make the load see the latest \
            write.",
    },
    Case {
        name: "claims/unlock-release",
        summary: "An unlock is reordered before the holder's use of the value.",
        kind: Weakening("claims/ticket_lock.rs release fetch_sub Release>Relaxed", ONE_FIELD),
        promise: "the end of a claim happens before the start of the next one that conflicts with \
            it.",
        reason: "the next claim reads the lock word with at least Acquire, so all that came before \
            this Release happens before it. Every lock needs this pair.",
    },
    Case {
        name: "claims/unlock-with-owner",
        summary: "Two players swap fields, and each is told that it still has its own.",
        kind: Weakening(
            "claims/ticket_lock.rs release_with_tag fetch_sub SeqCst>AcqRel",
            model(
                "territory::two_players_are_not_both_told_that_they_own_what_the_other_took",
                "player A,player B",
            ),
        ),
        promise: "the reason for refusing a move was true at some instant of the call. One of the \
            two captures is first, so its victim can't be told afterwards that it owns that field.",
        reason: "each player changes one owner and then reads the other, without a claim. All four \
            accesses are SeqCst, so at least one player sees its loss.",
    },
    Case {
        name: "claims/fallback-lock",
        summary: "A snapshot shows the second of two moves, but not the first.",
        kind: Weakening(
            "claims/ticket_lock.rs try_enter compare_exchange SeqCst>AcqRel",
            model(
                "territory::a_snapshot_never_shows_a_theft_without_the_move_that_it_waited_for",
                "player,thief,scanner",
            ),
        ),
        promise: "a snapshot shows the board of one instant. The player takes field 0. The thief, \
            a thread that removes owners, waits for that move. It finds no snapshot open, and \
            takes field 1. The scanner then opens a snapshot, and sees the theft without the \
            move.",
        reason: "a SeqCst CAS that reads the player's change comes after it in the SeqCst order. \
            The thief's check comes after that CAS, and the opening of the snapshot after the \
            check. So the scanner must see the player's change. With an AcqRel CAS, that change \
            may come last in the order, although it ran first.",
    },
    Case {
        name: "claims/counter-acquire",
        summary: "A waiter sees the wake-up but not the unlock, and sleeps for ever.",
        kind: Weakening("claims/waiting_array.rs wait_until load Acquire>Relaxed", ONE_FIELD),
        promise: NO_LOST_WAKE_UP,
        reason: "the unlock comes before the Release increment. A waiter whose Acquire load reads \
            the new count therefore sees the unlock. One that reads the old count is either kept \
            awake by the futex or woken.",
    },
    Case {
        name: "claims/counter-release",
        summary: "A wake-up is seen before its unlock, and the waiter sleeps for ever.",
        kind: Weakening("claims/waiting_array.rs wake fetch_add Release>Relaxed", ONE_FIELD),
        promise: NO_LOST_WAKE_UP,
        reason: "the unlock is Release too, but that holds back only earlier accesses. This \
            Release keeps the increment after the unlock, so a waiter that reads the new count \
            finds the lock free.",
    },
    Case {
        name: "snapshot/open",
        summary: "A snapshot opens unnoticed, and shows a board that never existed.",
        kind: Weakening("territory/history.rs open store SeqCst>Release", TWO_MOVES),
        promise: ONE_INSTANT,
        reason: "the scanner opens and then reads owners. The player changes an owner and, in its \
            next move, checks for a snapshot. All are SeqCst. So if the scanner misses the first \
            move, the second move sees the snapshot and saves the old owner for it.",
    },
    Case {
        name: "snapshot/check",
        summary: "A mover reads an old generation, and saves nothing for a snapshot.",
        kind: Weakening("territory/history.rs save load SeqCst>Acquire", TWO_MOVES),
        promise: ONE_INSTANT,
        reason: "the scanner missed the first move, so the opening is before that move in the \
            SeqCst order. A SeqCst check in the second move is later still, and must see the \
            opening. The player then saves the old owner, which hides the second move too.",
    },
    Case {
        name: "snapshot/close",
        summary: "The end of a snapshot is reordered before its reads of the owners.",
        kind: Weakening(
            "territory/history.rs close store Release>Relaxed",
            model(
                "territory::a_change_after_a_snapshot_has_closed_comes_after_all_that_the_scanner_did",
                "scanner,mover",
            ),
        ),
        promise: "a snapshot never sees a change that saved nothing because it found the snapshot \
            closed. No model lets a load see a later write, so the model puts a store where the \
            scanner's reads are, and checks that the mover sees it.",
        reason: "the mover's check reads this Release store, so all that the scanner did before \
            closing happens before the change.",
    },
];
