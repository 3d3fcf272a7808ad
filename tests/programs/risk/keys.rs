//! What the keys of `--watch` do.

use std::cell::Cell;
use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;

use super::{CORRIDOR, LANE, generate, watch, watch_with};
use crate::program::RISK;
use crate::terminal::{Terminal, close_under};

/// The number that follows the first `label` on the screen.
fn figure(screen: &vt100::Screen, label: &str) -> Option<u64> {
    screen.contents().split_once(label)?.1.split_whitespace().next()?.parse().ok()
}

/// Waits until that number has grown by `amount`, and returns its first value.
fn grows(terminal: &mut Terminal, label: &str, amount: u64) -> u64 {
    let first = Cell::new(None);
    terminal.wait(label, |screen| {
        let now = figure(screen, label);
        first.set(first.get().or(now));
        first.get().is_some_and(|first| now >= Some(first + amount))
    });
    first.get().unwrap()
}

#[test]
fn each_step_is_one_event_and_a_waiter_goes_on_by_the_fallback() {
    let (mut terminal, _file) = watch(CORRIDOR, "", true);
    // Either may be first, and if they claim at the same instant, both fall back.
    let a_is_first = Cell::new(false);
    terminal.wait("a waiter", |screen| {
        let text = screen.contents();
        a_is_first.set(text.contains("holds 1 (") && text.contains("behind A"));
        a_is_first.get() || text.contains("holds 2 (") && text.contains("behind B")
    });
    let (first, field, other) = if a_is_first.get() { ('A', 1, 2) } else { ('B', 2, 1) };
    terminal.press("s");
    terminal.shows(&format!("Player {first} captures field {field}"));
    for text in ["PAUSED", &format!("holds {other} (fallback)"), &format!("{{{other}-}}")] {
        terminal.shows(text);
    }
    terminal.shows("picks a field");
    terminal.press("s");
    terminal.shows(&format!("Step: {first} picks its next field"));
    terminal.shows(&format!("waits for {other} behind"));
    terminal.shows(&format!("{{{other}-}}?"));
}

#[test]
fn steps_that_are_typed_at_once_all_count() {
    let (mut terminal, _file) = watch(LANE, "--players 1", true);
    terminal.shows("holds 1");
    terminal.press("ssss");
    terminal.shows("holds 3");
    terminal.press("q");
    assert!(terminal.end().1.contains("Player A wins with 2 points!"));
}

#[test]
fn a_player_with_no_legal_move_cannot_keep_the_steps_to_itself() {
    let (mut terminal, _file) = watch(&format!("{LANE}4 [B] :"), "", true);
    terminal.shows("holds 1");
    terminal.press(&"s".repeat(12));
    terminal.shows("Player A captures field 3");
}

#[test]
fn a_pause_holds_the_moves_and_ends_with_the_same_key() {
    let options = "--players 1 --move-ms 1 --frustration-limit 4000000000";
    let (mut terminal, _file) = watch_with(&generate("torus:200x200"), options, true);
    grows(&mut terminal, "fast", 1);
    terminal.press(" ");
    terminal.shows("PAUSED");
    let count_after_ten_frames = |terminal: &mut Terminal| {
        terminal.draws_frames(10);
        [grows(terminal, "fast", 0), grows(terminal, "snapshot", 0)]
    };
    // A move that had already passed its gate may still end.
    let [before, after] = [(); 2].map(|()| count_after_ten_frames(&mut terminal));
    assert!(after[0] <= before[0] + 1);
    assert_eq!(after[1], before[1], "the count of snapshots stands still");
    terminal.press(" ");
    grows(&mut terminal, "fast", 5);
}

#[test]
fn the_speed_has_limits_and_applies_to_a_move_under_way() {
    // At the normal speed this move would outlast the test's patience.
    let options = "--players 1 --move-ms 100000 --frustration-limit 9999";
    let (mut terminal, _file) = watch_with(LANE, options, true);
    terminal.shows("holds 1");
    for (keys, speed) in [("-", "1/2 "), ("\x1b[D-----", "1/32 "), ("+=\x1b[C", "1/4 ")] {
        terminal.press(keys);
        terminal.shows(&format!("speed {speed}"));
    }
    terminal.press(&"+".repeat(9));
    terminal.shows("speed 32 ");
    terminal.shows("Player A captures field 1");
}

#[test]
fn a_frozen_move_holds_up_a_conflict_but_no_distant_move() {
    // A plays on a lane of its own, and B on another.
    let board = format!("{LANE}4 [B] : 5\n5 [-] : 4;6\n6 [-] : 5");
    let (mut terminal, _file) = watch(&board, "", true);
    terminal.shows("holds 1 (one CAS)");
    terminal.shows("holds 5 (one CAS)");
    terminal.press("\x1b[Bf");
    terminal.shows("FROZEN, holds 5 (one CAS)");
    terminal.press("sssss");
    terminal.shows("Player A captures field 3");
    terminal.shows("[5-]");
    terminal.press("f");
    terminal.shows("Player B is thawed");
    // B's move is long overdue, so it ends as soon as the game runs.
    terminal.press(" ");
    terminal.shows("Player B captures field 5");
}

#[test]
fn in_a_running_game_the_others_queue_up_behind_a_frozen_player() {
    // Each player keeps a field that no rival can reach, so all keep fighting for the middle.
    let board = "0 [-] : 1;2;3\n1 [A] : 0\n2 [B] : 0\n3 [C] : 0";
    let options = "--players 3 --move-ms 100000 --frustration-limit 4000000000";
    let (mut terminal, _file) = watch_with(board, options, true);
    // Whoever holds the middle when the clock starts to hurry is frozen.
    terminal.press("fjfjf+++++");
    terminal.shows("speed 32 ");
    terminal.shows("FROZEN, holds 0");
    terminal.wait("two waiters", |screen| screen.contents().matches("0 behind").count() == 2);
    // These frames take longer than the move would.
    grows(&mut terminal, "snapshot", 70);
    terminal.shows("fast 0  fallback 0");
    terminal.press("s");
    terminal.shows("No step: all are frozen or waiting");
    terminal.press("fkfkf ");
    terminal.shows("captures field 0");
}

#[test]
fn robin_hood_comes_during_a_pause_by_key_and_by_signal() {
    let (mut terminal, _file) = watch("0 [A] :", "--players 1", true);
    terminal.press(" r");
    terminal.shows("Robin Hood takes field 0 from player A");
    terminal.signal(Signal::INT);
    terminal.shows("Robin Hood finds nothing to take");
    terminal.press("q");
    let (status, left) = terminal.end();
    assert!(status.success() && left.trim_end().ends_with("Player A points: -1"), "{left}");
}

#[test]
fn a_paused_game_with_frozen_and_waiting_movers_can_be_ended() {
    for (keys, last_line) in [("q", "points: 0"), ("\x03", "points: 0"), ("", "Robin Hood wins!")] {
        let (mut terminal, _file) = watch(CORRIDOR, "", true);
        terminal.shows("behind");
        terminal.press("fjf ");
        terminal.shows("PAUSED");
        terminal.shows("FROZEN");
        if keys.is_empty() {
            terminal.signal(Signal::TERM)
        } else {
            terminal.press(keys)
        }
        let (status, left) = terminal.end();
        assert!(status.success() && left.trim_end().ends_with(last_line), "{left}");
    }
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_the_game_continues() {
    let (mut terminal, _file) = watch(LANE, "--players 1", true);
    terminal.shows("holds 1");
    terminal.press("\x1a");
    terminal.stops();
    terminal.wait("the ordinary screen", |screen| !screen.alternate_screen());
    assert!(terminal.is_cooked());
    terminal.signal(Signal::CONT);
    terminal.shows("holds 1");
    terminal.press("sq");
    assert!(terminal.end().0.success());
}

#[test]
fn a_closed_terminal_ends_the_game() {
    for own_session in [true, false] {
        let options = "boards/world.risk --watch --frustration-limit 9999";
        let status = close_under(RISK, options, "q quit", own_session);
        assert_eq!(status.signal(), Some(Signal::HUP.as_raw()));
    }
}
