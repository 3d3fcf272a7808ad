//! Stage 4: the board, the legend and the pouches that the judge prints.

use std::time::Instant;

use crate::mages::check::attempt::Attempt;
use crate::mages::check::failure::{Explain, Failure, Outcome};
use crate::mages::check::play::{DELAY, TICK};
use crate::mages::check::print::{self, Drawing, Line, Pairing, Print};
use crate::mages::check::record::{Entry, Source};
use crate::mages::check::seat::Seat::{self, Archibald, Eleonora};
use crate::mages::check::trial::Trial;
use crate::mages::protocol::Spell::Summon;
use crate::mages::rules::{cost, lab};

const NO_NAMES: &str = "the judge doesn't name both players: print a legend at each tick";
const NO_LEGEND: &str =
    "no legend says which mark is whose: print each mark beside its player's name";
const WRONG_LEGEND: &str = "the legend gives each player the other's mark";
const NO_BOARD: &str = "the judge doesn't show an elemental: print the board at each tick";
const ALIKE: &str = "both players' elementals look the same: give each player a mark of their own";

pub fn run(attempt: &Attempt) -> Outcome {
    let (mut trial, pouches) = attempt.quiet_game(8..)?;
    let empty = read_print(&mut trial)?;
    let (one, first) = summon(&mut trial, &empty, Archibald, (3, 6))?;
    let (two, second) = summon(&mut trial, &one, Eleonora, (6, 1))?;

    let (legend, marks) = match (&first, &second) {
        (Drawing::Square { mark: a, row: row_a }, Drawing::Square { mark: e, row: row_e }) => {
            let (marks, rows) = ([a.as_str(), e.as_str()], [row_a, row_e]);
            (check_legend(&trial, &two, marks, rows)?, Some(marks).filter(|_| a != e))
        }
        (Drawing::Listed, Drawing::Listed) => (Pairing::Right, None),
        _ => (Pairing::Unreadable, None),
    };

    // The pouches may be printed before the second change or after it.
    let start = i32::from(lab::PEBBLES);
    let [old, new] = [1, 2].map(|ticks| {
        let [a, e] = pouches.map(|pouch| start + ticks * (i32::from(pouch) - start));
        [a - i32::from(cost(Summon)), e]
    });
    let [as_old, as_new] = [old, new].map(|pouches| one.pouches(&empty, pouches, marks));
    let pouches = as_old.min(as_new);
    let expected = format!(
        "the pouches, {} for {Archibald} and {} for {Eleonora} (or {} and {})",
        new[0], new[1], old[0], old[1]
    );
    let held = trial.require(
        matches!(pouches, Pairing::Right | Pairing::Unreadable),
        expected,
        shown(&one),
    );
    match pouches {
        Pairing::Swapped => held.hint("each pouch stands beside the other player"),
        _ => held,
    }?;
    attempt.note_if(as_old < as_new, "the judge prints the pouches before it changes them");

    let unread = [(legend, "board or legend"), (pouches, "pouches")];
    let Some((_, part)) = unread.iter().find(|(reading, _)| *reading == Pairing::Unreadable) else {
        return Ok(());
    };
    attempt.note_if(
        true,
        &format!("the checker can't read this layout of the {part}; see for yourself"),
    );
    attempt.note_if(true, &shown(&two));
    Err(Failure::Untried)
}

/// Returns the next tick's print, and how it shows the elemental that `seat` summons.
fn summon(
    trial: &mut Trial,
    before: &Print,
    seat: Seat,
    (x, y): (u16, u16),
) -> Outcome<(Print, Drawing)> {
    let (cast, other) = (Summon.at(x, y), seat.opponent());
    // The other player's next pouch can then only be a tick's.
    while trial.claim(|entry| entry.source == Source::DatagramTo(other)).is_some() {}
    trial.cast(seat, cast)?;
    trial.pouch(other)?;
    let after = read_print(trial)?;
    let expected = "a legend with both names";
    trial.require(after.names_both_players(), expected, shown(&after)).probably(NO_NAMES)?;
    let drawing = after.drawing(before, seat, cast.at);
    let expected = format!("a board that shows the new elemental of {seat}");
    trial.require(drawing != Drawing::Missing, expected, shown(&after)).probably(NO_BOARD)?;
    Ok((after, drawing))
}

fn check_legend(
    trial: &Trial,
    print: &Print,
    marks: [&str; 2],
    rows: [&Line; 2],
) -> Outcome<Pairing> {
    if marks[0] == marks[1] {
        let expected = "a different mark for each player";
        trial.require(print::differ_in_style(rows), expected, shown(print)).probably(ALIKE)?;
        return Ok(Pairing::Unreadable);
    }
    let expected =
        format!("a legend with {} for {Archibald} and {} for {Eleonora}", marks[0], marks[1]);
    let cause = match print.legend(marks, rows) {
        Pairing::Missing => NO_LEGEND,
        Pairing::Swapped => WRONG_LEGEND,
        reading => return Ok(reading),
    };
    Err(trial.mismatch(expected, shown(print)).probably(cause).into())
}

/// What the judge printed at the tick that was just sent, whether before its datagrams or after.
fn read_print(trial: &mut Trial) -> Outcome<Print> {
    let recent = Instant::now() - TICK / 2;
    trial.pause(DELAY * 2)?;
    let is_recent = |e: &&Entry| e.source == Source::Stdout && e.at > recent;
    let printed = trial.unclaimed().filter(is_recent).filter(|entry| trial.is_other_line(entry));
    let print = Print(printed.map(Line::from).collect());
    trial.set_other_lines_aside();
    Ok(print)
}

fn shown(print: &Print) -> String {
    let lines: Vec<_> = print.0.iter().map(|line| line.text.as_str()).collect();
    format!("stdout: {}", lines.join(" / "))
}
