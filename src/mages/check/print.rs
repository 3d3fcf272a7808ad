//! Reads what a judge prints at a tick, in a layout that is not known.
//!
//! An elemental's mark is found by comparing the prints before and after a summon. The legend and
//! the pouches are then matched with the names. Each reading can also be "unreadable", so that an
//! unusual layout is neither passed nor failed.

use std::collections::BTreeSet;

use super::record::Entry;
use super::seat::Seat;
use crate::mages::protocol::Square;

/// A row of the board repeats its empty square at least this often, even on a chequered board.
const EMPTY_SQUARES: usize = 4;
/// A line with this many numbers, or of one symbol, is a row or an axis.
const ROW_LENGTH: usize = 7;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    /// The terminal's escape sequences, such as colours.
    styles: Vec<String>,
}

impl From<&Entry> for Line {
    fn from(entry: &Entry) -> Self {
        let raw = String::from_utf8_lossy(&entry.bytes);
        let sequence = |rest: &str| rest.split_inclusive(char::is_alphabetic).take(1).collect();
        Self { text: entry.text.clone(), styles: raw.split('\x1b').skip(1).map(sequence).collect() }
    }
}

/// How a print shows a new elemental.
#[derive(Debug, PartialEq, Eq)]
pub enum Drawing {
    /// As `mark`, in a row of a grid.
    Square {
        mark: String,
        row: Line,
    },
    /// As its coordinates, beside its owner's name.
    Listed,
    Missing,
    Unreadable,
}

/// Whether each player has their own value, such as a mark or a pouch. The best reading is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pairing {
    Right,
    Swapped,
    Unreadable,
    Missing,
}

/// The lines of one tick.
pub struct Print(pub Vec<Line>);

impl Print {
    pub fn names_both_players(&self) -> bool {
        names().iter().all(|name| self.0.iter().any(|line| line.text.contains(name)))
    }

    /// What has changed since `before`, given that `owner` has summoned onto `at`.
    pub fn drawing(&self, before: &Self, owner: Seat, at: Square) -> Drawing {
        let (added, removed) = self.changes(before);
        let square = |row: &Line| {
            let mut marks = removed.iter().filter_map(|old| new_mark(&old.text, &row.text));
            // A row of blank squares is an empty line, and those are not recorded.
            let lone = Some(row.text.trim())
                .filter(|mark| removed.is_empty() && mark.chars().count() <= 2);
            Some(Drawing::Square { mark: marks.next().or(lone)?.into(), row: row.clone() })
        };
        let mut squares: Vec<_> = added.iter().copied().filter_map(square).collect();
        let lists: Vec<_> =
            self.without(before).into_iter().filter(|l| lists(&l.text, at)).collect();
        let is_owners = |line: &&Line| {
            line.text.contains(&owner.to_string())
                && !line.text.contains(&owner.opponent().to_string())
        };
        match (squares.pop(), squares.is_empty()) {
            (Some(square), true) => square,
            (None, _) if lists.iter().any(is_owners) => Drawing::Listed,
            _ if added.is_empty() && lists.is_empty() && self.styles().eq(before.styles()) => {
                Drawing::Missing
            }
            _ => Drawing::Unreadable,
        }
    }

    /// Whether the print ties each of these marks to its player's name. `rows` have the elementals.
    pub fn legend(&self, marks: [&str; 2], rows: [&Line; 2]) -> Pairing {
        let captions = self.captions(|line| !rows.contains(&line) && !is_row(&line.text));
        // A board may put brackets around a letter that the legend shows alone.
        let marks = marks.map(|mark| match mark.trim_matches(|c: char| !c.is_alphanumeric()) {
            "" => mark,
            letters => letters,
        });
        let marks = marks.map(String::from);
        pairing(&captions, &names(), &marks)
    }

    /// Whether the print shows these two different pouches, which have changed since `before`. They
    /// may be labelled by the names or by the `marks`, or be in the order of the logins.
    pub fn pouches(&self, before: &Self, pouches: [i32; 2], marks: Option<[&str; 2]>) -> Pairing {
        let captions = self.captions(|line| !before.0.contains(line) && !is_row(&line.text));
        let pouches = pouches.map(|pouch| pouch.to_string());
        let mut reading = pairing(&captions, &names(), &pouches);
        if let (Pairing::Unreadable, Some(marks)) = (reading, marks) {
            reading = pairing(&captions, &marks.map(String::from), &pouches);
        }
        let text = captions.join("\n");
        let in_order = |pair: &[String; 2]| position(&text, &pair[0]) < position(&text, &pair[1]);
        match reading {
            Pairing::Unreadable if in_order(&names()) == in_order(&pouches) => Pairing::Right,
            // Something has changed besides the elemental's row, such as a bar of pebbles.
            Pairing::Missing if self.changes(before).0.len() > 1 => Pairing::Unreadable,
            reading => reading,
        }
    }

    /// The lines that name a player, and those that `also` selects.
    fn captions(&self, also: impl Fn(&Line) -> bool) -> Vec<&str> {
        let is_named = |line: &Line| names().iter().any(|name| line.text.contains(name));
        self.0.iter().filter(|line| is_named(line) || also(line)).map(|line| &*line.text).collect()
    }

    /// The added and the removed lines, except where only a number such as a pouch has changed.
    fn changes<'a>(&'a self, before: &'a Self) -> (Vec<&'a Line>, Vec<&'a Line>) {
        let (mut added, mut removed) = (self.without(before), before.without(self));
        added.retain(|new| {
            let is_earlier_form =
                |old: &&Line| shape(&old.text) == shape(&new.text) && !is_row_of_digits(&old.text);
            removed.iter().position(is_earlier_form).map(|index| removed.remove(index)).is_none()
        });
        (added, removed)
    }

    /// These lines, less one for each line of `other` with the same text.
    fn without(&self, other: &Self) -> Vec<&Line> {
        let mut rest: Vec<_> = self.0.iter().collect();
        for line in &other.0 {
            if let Some(index) = rest.iter().position(|own| own.text == line.text) {
                rest.remove(index);
            }
        }
        rest
    }

    fn styles(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|line| &line.styles)
    }
}

/// Whether two rows may differ in the colours of their elementals.
pub fn differ_in_style([first, second]: [&Line; 2]) -> bool {
    let sorted = |line: &Line| line.styles.iter().cloned().collect::<BTreeSet<_>>();
    sorted(first) != sorted(second)
}

fn names() -> [String; 2] {
    Seat::PLAYERS.map(|seat| seat.to_string())
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty())
}

/// The line without its digits and blanks.
fn shape(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit() || c.is_whitespace(), "")
}

fn repeats(text: &str, is_counted: impl Fn(char) -> bool) -> bool {
    text.chars().filter(|&c| is_counted(c)).any(|c| text.matches(c).count() >= ROW_LENGTH)
}

fn is_row_of_digits(text: &str) -> bool {
    repeats(text, |c| c.is_ascii_digit())
}

fn is_row(text: &str) -> bool {
    numbers(text).count() >= ROW_LENGTH || repeats(text, |c| !c.is_alphabetic() && c != ' ')
}

/// Whether the line has the square's coordinates, one after the other.
fn lists(text: &str, at: Square) -> bool {
    let (numbers, [x, y]) =
        (numbers(text).collect::<Vec<_>>(), [at.x, at.y].map(|n| n.to_string()));
    numbers.windows(2).any(|pair| pair == [&x, &y] || pair == [&y, &x])
}

/// The word that has replaced one empty square of the row `old`.
fn new_mark<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    fn common(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let start = common(old.chars().zip(new.chars()));
    let end = common(old[start..].chars().rev().zip(new[start..].chars().rev()));
    let (empty, mark) = (old[start..old.len() - end].trim(), new[start..new.len() - end].trim());
    let was_empty_square = match empty {
        "" => !names().iter().any(|name| old.contains(name)),
        _ => old.matches(empty).count() >= EMPTY_SQUARES,
    };
    (was_empty_square && !mark.is_empty() && !mark.contains([' ', ','])).then_some(mark)
}

/// Each place where `part` is not a piece of a longer word or number. Leading zeros don't count.
fn positions(text: &str, part: &str) -> Vec<usize> {
    let joins = |a: Option<char>, b: Option<char>| {
        a.zip(b).is_some_and(|(a, b)| {
            a.is_alphabetic() && b.is_alphabetic() || a.is_ascii_digit() && b.is_ascii_digit()
        })
    };
    let stands_alone = |&at: &usize| {
        !joins(text[..at].trim_end_matches('0').chars().last(), part.chars().next())
            && !joins(part.chars().last(), text[at + part.len()..].chars().next())
    };
    text.match_indices(part).map(|(at, _)| at).filter(stands_alone).collect()
}

fn position(text: &str, part: &str) -> usize {
    positions(text, part).first().copied().unwrap_or(usize::MAX)
}

/// A line with one label gives its values to that label. A line with both pairs them in order.
fn pairing(lines: &[&str], labels: &[String; 2], values: &[String; 2]) -> Pairing {
    let (mut right, mut swapped) = ([false; 2], [false; 2]);
    for line in lines {
        let counts = values.each_ref().map(|value| positions(line, value).len());
        let in_order = |parts: &[String; 2]| position(line, &parts[0]) < position(line, &parts[1]);
        match labels.each_ref().map(|label| !positions(line, label).is_empty()) {
            [true, true] if !counts.contains(&0) && in_order(labels) == in_order(values) => {
                right = [true; 2];
            }
            [true, true] if counts == [1, 1] => swapped = [true; 2],
            [true, true] | [false, false] => {}
            [_, is_second] => {
                let player = usize::from(is_second);
                right[player] |= counts[player] > 0;
                swapped[player] |= counts[1 - player] > 0;
            }
        }
    }
    let is_shown = |value: &String| lines.iter().any(|line| !positions(line, value).is_empty());
    match (right, swapped) {
        ([true, true], _) => Pairing::Right,
        (_, [true, true]) => Pairing::Swapped,
        _ if values.iter().all(is_shown) => Pairing::Unreadable,
        _ => Pairing::Missing,
    }
}

#[cfg(test)]
mod tests {
    use super::Pairing::{Missing, Right, Swapped, Unreadable};
    use super::*;

    fn print(text: &str) -> Print {
        Print(text.lines().map(|text| Line { text: text.into(), styles: Vec::new() }).collect())
    }

    fn drawing(before: &str, after: &str) -> Drawing {
        let before = print(&format!("Tick 1 at 12:00:09\n{before}\nArchibald: 9, 0 elementals"));
        let after = print(&format!("Tick 2 at 12:00:10\n{after}\nArchibald: 5, 1 elementals"));
        after.drawing(&before, Seat::Archibald, Square { x: 3, y: 6 })
    }

    #[test]
    fn a_mark_is_found_in_any_grid() {
        for (before, after, expected) in [
            (". . . . . . . .", ". . . X . . . .", "X"),
            ("00000000", "00010000", "1"),
            ("6 | 0 0 0 0 0 0 0 0", "6 | 0 0 0 2 0 0 0 0", "2"),
            ("[ ][ ][ ][ ][ ][ ][ ][ ]", "[ ][ ][ ][@][ ][ ][ ][ ]", "@"),
            ("-- -- -- -- -- -- -- --", "-- -- -- P1 -- -- -- --", "P1"),
            ("⬜⬛⬜⬛⬜⬛⬜⬛", "⬜⬛⬜🔥⬜⬛⬜⬛", "🔥"),
            ("6:", "6:    A", "A"),
            ("Board", "Board\n   A", "A"),
            ("........  X Archibald", "...X....  X Archibald", "X"),
        ] {
            let found = drawing(before, after);
            assert!(
                matches!(&found, Drawing::Square { mark, .. } if mark == expected),
                "{found:?}"
            );
        }
    }

    #[test]
    fn a_drawing_is_missing_only_if_nothing_but_numbers_changed() {
        assert_eq!(drawing("0 0 0 0 0 0 0 0", "0 0 0 0 0 0 0 0"), Drawing::Missing);
        assert_eq!(drawing("Archibald has", "Archibald has (3, 6)"), Drawing::Listed);
        assert_eq!(drawing("Last: 0,0", "Last: 3,6"), Drawing::Unreadable);
        assert_eq!(drawing("No elementals", "One on D7"), Drawing::Unreadable);
    }

    #[test]
    fn a_legend_ties_each_mark_to_a_name() {
        for (text, marks, expected) in [
            ("Legend: X = Archibald, O = Eleonora", ["X", "O"], Right),
            ("Eleonora (E)\nArchibald (A)", ["[A]", "[E]"], Right),
            ("P1 Archibald, 1 elemental\nP2 Eleonora, 1 elemental", ["1", "2"], Right),
            ("O = Archibald, X = Eleonora", ["X", "O"], Swapped),
            ("Archibald\n  mark X\nEleonora\n  mark O", ["X", "O"], Unreadable),
            ("Archibald: 4, Eleonora: 4", ["A", "E"], Missing),
            ("0 1 2 3 4 5 6 7\nArchibald: 4\nEleonora: 4", ["1", "2"], Missing),
        ] {
            let row = &print("row").0[0];
            assert_eq!(print(text).legend(marks, [row; 2]), expected, "{text}");
        }
    }

    #[test]
    fn each_pouch_belongs_to_its_player() {
        for (text, expected) in [
            ("Pouches: Archibald 5, Eleonora 8", Right),
            ("08 for Eleonora\n05 for Archibald", Right),
            ("Archibald 5 : 8 Eleonora", Right),
            ("Archibald, Eleonora\nO: 8, X: 5", Right),
            ("Archibald, Eleonora\nPouches: 5 8", Right),
            ("Archibald\n  5 pebbles\nEleonora\n  8 pebbles", Right),
            ("Pouches: Archibald 8, Eleonora 5", Swapped),
            ("Archibald: 8\nEleonora: 5", Swapped),
            ("Archibald, Eleonora\nX: 8, O: 5", Swapped),
            ("Archibald, Eleonora\nPouches: 8 5", Unreadable),
            ("Archibald ooooo\nEleonora oooooooo", Unreadable),
            ("1 2 3 4 5 6 7 8\nArchibald, Eleonora", Missing),
        ] {
            let before = print("Archibald, Eleonora");
            assert_eq!(print(text).pouches(&before, [5, 8], Some(["X", "O"])), expected, "{text}");
        }
    }
}
