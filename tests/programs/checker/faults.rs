//! Each planted fault is found, and is reported once.

use std::collections::BTreeSet;
use std::process::Command;

use super::{cases, failure, for_each_row, start};
use crate::program::{CHECK, MAGES, Program};

/// The stage, the fault, the case that finds it, and a part of what that case then says.
#[rustfmt::skip]
const PLANTED: &[(u8, &str, &str, &str)] = &[
    (4, "early-ticks", "judge-clock", "no tick before the second login"),
    (2, "spins", "idle", "the threads to sleep"),
    (2, "polls", "idle", "wake-ups"),
    (1, "swaps-xy", "lines", "Fireball onto 5,4"),
    (1, "clips-name", "names", "Welcome, Bartholomew XI"),
    (1, "takes-long", "sizes", "recvfrom cuts a longer datagram"),
    (4, "takes-short", "sizes", "in 15 bytes"),
    (1, "any-case", "types", "type 'C'"),
    (2, "silent", "types", "an error message"),
    (2, "silent,logs", "types", "an error message"),
    (1, "x-8", "ranges", "onto 8,0"),
    (2, "spell-3", "ranges", "Mystery"),
    (4, "charges-bad", "ranges", "only the valid cast to be paid for"),
    (1, "never-ends", "four-messages", "to end by itself"),
    (1, "ends-at-three", "four-messages", "still running"),
    (2, "one-familiar", "familiars", "at about the same time"),
    (2, "no-delay", "familiars", "after the 100 ms delay"),
    (2, "lifo", "fifo", "older casts to finish first"),
    (2, "many-familiars", "fifo", "300 ms"),
    (2, "drops-silently", "full-queue", "an error message"),
    (2, "drops-silently,logs", "full-queue", "an error message"),
    (2, "short-queue", "full-queue", "12 were cast"),
    (3, "long-queue", "full-queue", "16 were cast"),
    (3, "early-casts", "before-start", "Archibald quit"),
    (3, "double-login", "addresses", "Welcome, Again"),
    (3, "late-login", "addresses", "Welcome, Again"),
    (3, "welcomes-refused", "strangers", "Welcome, Mallory"),
    (3, "port-only", "addresses", "Welcome, Eleonora"),
    (3, "serves-strangers", "strangers", "Mallory: quit"),
    (3, "cheap-summon", "costs", "Not enough pebbles, Eleonora"),
    (4, "cheap-summon", "costs", "pouch 5"),
    (4, "one-payer", "costs", "pouch"),
    (4, "answers-unpaid", "too-poor", "none to the summons"),
    (3, "no-sulk", "too-poor", "waited its 100 ms"),
    (3, "checks-then-pays", "racing-casts", "two fireballs and four tee hees"),
    (3, "quitter-wins", "surrender", "Congratulations, Eleonora"),
    (3, "hangs-at-end", "surrender", "to end by itself"),
    (4, "absolute-sight", "divination", "sight"),
    (4, "summon-evicts", "summon", "sight"),
    (4, "spares-own", "fireball", "sight"),
    (4, "huge-fireball", "fireball", "sight"),
    (4, "fireball-wraps", "fireball", "Divination onto 7,0"),
    (4, "no-legend", "judge-print", "a legend"),
    (4, "no-board", "judge-print", "shows the new elemental"),
    (4, "no-marks", "judge-print", "no legend says which mark is whose"),
    (4, "no-marks,axes", "judge-print", "no legend says which mark is whose"),
    (4, "no-marks,letters", "judge-print", "a legend with A for Archibald and E for Eleonora"),
    (4, "swaps-marks", "judge-print", "the other's mark"),
    (4, "hides-second,axes", "judge-print", "shows the new elemental of Eleonora"),
    (4, "draws-alike,letters", "judge-print", "look the same"),
    (4, "swaps-pouches,axes", "judge-print", "beside the other player"),
    (4, "swaps-pouches,prints-first", "judge-print", "beside the other player"),
    (4, "no-pouches,axes", "judge-print", "5 for Archibald and 8 for Eleonora"),
    (4, "rounds-up", "income", "pouch 0, at a tick with 0 pebbles and N = 3"),
    (4, "zero-loses", "income", "Congratulations"),
    (4, "wraps", "ruin", "pouch 65535"),
    (4, "hangs-at-end", "ruin", "to end by itself"),
    (4, "tie-to-second", "tie", "Congratulations, Archibald"),
    (4, "only-judge-ends", "ruin", "the main thread is still in its receive call"),
    (2, "exits-on-bad", "ranges", "a bad datagram ends the server"),
    (4, "no-htons", "basics", "htons"),
    (4, "no-htons", "fireball", "htons"),
    (1, "no-ntohs", "lines", "ntohs"),
    (2, "on-stderr", "basics", "belong on stdout"),
    (1, "no-newline", "basics", "lacks its newline"),
    (2, "no-newline", "basics", "lacks its newline"),
    (4, "no-cast-newline", "basics", "lacks its newline"),
    (1, "misworded-no-newline", "basics", "lacks its newline"),
    (2, "no-cast-newline,logs-casts", "basics", "lacks its newline"),
    (2, "forgets-unlock", "basics", "a thread is waiting for a mutex"),
    (2, "no-mutex-init", "basics", "never had its pthread_mutex_init"),
    (1, "no-main-mutex-init", "basics", "or sem_post, or a mutex that never had its pthread_mutex_init"),
    (1, "wants-text", "basics", "as uint16_t and not as text"),
    (1, "no-goodbye", "lines", "print the [Quit] line"),
    (1, "no-keyword,x-8", "ranges", "a number out of range is accepted"),
    (3, "locks-twice", "basics", "every thread waits on a lock"),
    (1, "port-unswapped", "basics", "convert sin_port with htons"),
];

/// Faults that many cases meet: the stage, the fault, the one case that fails, a part of what it
/// says, and whether the fault leaves all the other cases able to pass.
#[rustfmt::skip]
const WIDESPREAD: &[(u8, &str, &str, &str, bool)] = &[
    (4, "no-ntohs,no-htons,brackets", "basics", "angle brackets", true),
    (3, "exclaims,spaced", "basics", "Welcome, Archibald!\n                                                  ^", true),
    (3, "reworded", "surrender", "Eleonora wins", true),
    (2, "casts-at", "basics", "the wording of the [Cast] line", true),
    (4, "no-keyword", "basics", "Archibald: Summon Elemental -> 2 3", true),
    (2, "numbered", "basics", "the wording of the [Cast] line", true),
    (3, "nameless", "basics", "the [Cast] line names its caster", true),
    (3, "no-tee-hee", "costs", "an unpaid cast gets no [tee hee] line", false),
    (4, "no-tee-hee", "too-poor", "an unpaid cast gets no [tee hee] line", false),
    (2, "ends-at-six", "basics", "stops receiving after a few messages", false),
    (2, "ends-at-four,hangs-in-join", "basics", "it doesn't end either", false),
    (4, "hello", "basics", "Hello, Archibald", true),
    (4, "one-payer", "costs", "after paying 1 for Divination", false),
    (4, "no-upkeep", "income", "the judge's first tick must take", false),
    (4, "sends-old-pouch", "income", "the judge's first tick must take", true),
    (4, "double-upkeep", "income", "pouch 8", false),
    (4, "counts-empty", "income", "pouch 41", false),
    (4, "sets-pouch", "income", "the judge's first tick must take", false),
    (4, "ends-at-four", "basics", "stops receiving after four messages", false),
    (4, "cheap-summon", "costs", "after paying 3 for Summon Elemental", false),
    (4, "hangs-at-end", "surrender", "doesn't end with the game", false),
    (2, "no-delay", "familiars", "after the 100 ms delay", false),
    (2, "silent", "sizes", "without an error message", false),
    (2, "floods", "basics", "floods its output", false),
    (2, "crashes-on-bad", "ranges", "crashed with SIGSEGV", true),
];

#[test]
fn our_server_is_recognised_and_passes_at_every_stage_and_every_case_has_a_planted_fault() {
    let mut passed = BTreeSet::new();
    for stage in ["1", "2", "3", "4"] {
        let arguments = ["--stage", "auto", "--", MAGES, "--bind", "127.0.0.1", "--stage", stage];
        let report = Program::spawn(Command::new(CHECK).args(arguments)).succeed();
        assert_eq!(report[0], format!("stage {stage}"));
        passed.extend(cases(&report.join("\n"), "ok").into_iter().map(String::from));
    }
    assert_eq!(passed, PLANTED.iter().map(|planted| planted.2.into()).collect());
}

#[test]
fn each_planted_fault_fails_its_case() {
    for_each_row(PLANTED, 6, |&(stage, fault, case, part)| {
        let report = failure(start(stage, &format!("--only {case}"), fault));
        assert!(report.contains(part), "{fault}:\n{report}");
    });
}

#[test]
fn a_fault_that_many_cases_meet_fails_only_one() {
    for_each_row(WIDESPREAD, 3, |&(stage, fault, case, part, others_pass)| {
        let report = failure(start(stage, "", fault));
        assert_eq!(cases(&report, "FAIL"), [case], "{fault}:\n{report}");
        assert_eq!(report.matches(part).count(), 1, "{fault}:\n{report}");
        assert_eq!(report.ends_with(" 1 failed"), others_pass, "{fault}:\n{report}");
    });
}

#[test]
fn a_server_that_never_binds_is_given_up_on() {
    let report = failure(start(2, "--start-timeout 1", "never-binds"));
    assert!(report.contains("never bound its port"), "{report}");
    assert!(report.ends_with("0 passed, 1 failed, 9 skipped until basics passes"), "{report}");
}

#[test]
fn a_wrong_but_steady_income_hides_no_other_fault() {
    let report = failure(start(4, "", "no-upkeep,summon-evicts,no-legend,no-sulk"));
    assert_eq!(cases(&report, "FAIL"), ["too-poor", "summon", "judge-print", "income"], "{report}");
    // Nobody is ever ruined with this income.
    assert_eq!(cases(&report, "blocked"), ["ruin", "tie"], "{report}");
}

#[test]
fn a_limit_of_messages_blocks_only_the_long_games_and_hides_no_other_fault() {
    let long_games = ["familiars", "fifo", "full-queue", "costs", "too-poor", "racing-casts"];
    let report = failure(start(3, "", "ends-at-four"));
    assert_eq!(cases(&report, "FAIL"), ["basics"], "{report}");
    assert_eq!(cases(&report, "blocked"), [&["ranges"][..], &long_games].concat(), "{report}");

    let faults = "swaps-xy,any-case,x-8,early-casts,late-login,serves-strangers,quitter-wins";
    let report = failure(start(3, "", &format!("ends-at-four,{faults}")));
    let failed =
        ["lines", "types", "ranges", "before-start", "addresses", "strangers", "surrender"];
    assert_eq!(cases(&report, "FAIL")[1..], failed, "{report}");
}

#[test]
fn a_server_that_never_ends_is_still_judged_on_its_winners() {
    start(4, "--only tie", "hangs-at-end").succeed();
    let report = failure(start(4, "", "hangs-at-end,tie-to-second"));
    assert_eq!(cases(&report, "FAIL"), ["surrender", "tie"], "{report}");
}

#[test]
fn one_case_alone_is_tried_in_spite_of_a_wrong_income() {
    let incomes =
        ["no-upkeep", "double-upkeep", "counts-empty", "sends-old-pouch", "sends-first-pouch"];
    for_each_row(&incomes, 3, |income| {
        start(4, "--only costs", income).succeed();
        let report = failure(start(4, "--only costs", &format!("{income},cheap-summon")));
        assert!(report.contains("after paying 3 for Summon Elemental"), "{report}");
    });
}

#[test]
fn a_wait_with_a_timeout_is_no_deadlock() {
    let report = failure(start(1, "--only basics", "waits-timed"));
    assert!(report.contains("the main thread is in a wait with a timeout"), "{report}");
    assert!(!report.contains("every thread waits"), "{report}");
}
