//! What the words of `src/sync` hold, so that a trace can say it in words. Packed words are taken
//! apart by the shipped code.

use super::recorder::steps::{Action, Holds, Object, Shape, Step};
use super::{AtomicU32, AtomicU64};
use crate::sync::claims::{State, Word};
use crate::sync::event_count::Waiters;
use crate::sync::fifo::list::EndWord;
use crate::sync::fifo::ring::ends::{CLOSED, HELD, LOCKED};
use crate::sync::fifo::ring::fast::FULL;
use crate::sync::fifo::ring::lock_free::Word as Slot;
use crate::sync::fifo::ring::position::{INDEX_SHIFT, Laps, Position};
use crate::sync::wait::wakers::State as WakerState;
use Contents::{Address, Decoded};
use Format::{ArrayQueueEnd, ArrayQueueStamp, By, FastRingStamp, Pointer};
use Label::{AsInSource, Fixed, InTurn, Numbered};

/// A lock-free ring's positions keep their index where its slots keep a cell's number.
const CELL_BITS: u32 = Slot::LAP.trailing_zeros() - INDEX_SHIFT;

pub enum Contents {
    /// It differs from run to run.
    Address,
    Decoded(Box<dyn Fn(u64) -> String>),
}

/// A word that needs more than its name in the source and its value as a number.
pub struct Known {
    pub file: &'static str,
    /// What the code in `file` calls the word where it accesses it, or `*` for every word there.
    pub name: &'static str,
    label: Label,
    format: Format,
}

enum Label {
    AsInSource,
    Fixed(&'static str),
    /// With its index in its array.
    Numbered(&'static str),
    /// One line creates these words in turn.
    InTurn(&'static [&'static str]),
}

enum Format {
    Pointer,
    By(fn(u64, Shape) -> String),
    ArrayQueueStamp,
    ArrayQueueEnd,
    FastRingStamp,
}

const fn known(file: &'static str, name: &'static str, label: Label, format: Format) -> Known {
    Known { file, name, label, format }
}

/// The audit fails if an entry matches no word of any trace, so a rename can't go unnoticed.
pub const KNOWN: &[Known] = &[
    known("event_count.rs", "waiters", AsInSource, By(waiters)),
    known("queue.rs", "state", AsInSource, By(queue_state)),
    known("roster.rs", "members", AsInSource, By(list)),
    known("timed_sleepers.rs", "address", Fixed("entry"), Pointer),
    known("array_queue.rs", "stamp", Numbered("stamp"), ArrayQueueStamp),
    known("array_queue.rs", "head", AsInSource, ArrayQueueEnd),
    known("array_queue.rs", "tail", AsInSource, ArrayQueueEnd),
    known("fast.rs", "stamp", AsInSource, FastRingStamp),
    known("ends.rs", "head", AsInSource, By(end)),
    known("ends.rs", "tail", AsInSource, By(end)),
    known("lock_free.rs", "word", Numbered("slot"), By(slot)),
    known("lock_free.rs", "hint", InTurn(&["head_hint", "tail_hint"]), By(hint)),
    known("end.rs", "word", InTurn(&["head", "tail"]), By(list_end)),
    known("end.rs", "block", Fixed("head_block"), Pointer),
    known("end.rs", "place", Numbered("place"), Pointer),
    known("block.rs", "next", AsInSource, Pointer),
    known("block.rs", "place", Fixed("spare"), Pointer),
    known("block.rs", "debt", AsInSource, By(debt)),
    known("once_box.rs", "pointer", Fixed("table"), Pointer),
    known("slot.rs", "state", AsInSource, By(waker_slot)),
    known("stack.rs", "top", InTurn(&["overtaken", "list_a", "list_b", "free_list"]), By(top)),
    known("item_cell.rs", "*", Numbered("cell"), By(plain)),
    known("ticket_lock.rs", "word", Numbered("lock"), By(lock)),
    known("history.rs", "generation", AsInSource, By(generation)),
    known("history.rs", "saved", Numbered("saved"), By(saved)),
    known("graph_lock.rs", "*", Numbered("value"), By(plain)),
    known("hazard.rs", "current", AsInSource, Pointer),
    known("hazard.rs", "hazard", AsInSource, Pointer),
    known("retired.rs", "kept", AsInSource, Pointer),
    known("slots.rs", "head", AsInSource, By(link)),
    known("slots.rs", "next", AsInSource, By(link)),
];

pub struct Layout {
    pub name: String,
    pub contents: Contents,
    /// The index of its entry in [`KNOWN`], if it has one.
    pub entry: Option<usize>,
}

impl Layout {
    /// The layout of `object`, which the code in `file` calls `name`.
    pub fn of(object: Object, file: &str, name: &str, steps: &[Step]) -> Self {
        let Step { place, action: Action::Create(shape), .. } = steps[object.0] else {
            unreachable!("an object is named by its creation");
        };
        // One line creates all the words of an array, in order.
        let index = steps[..object.0].iter().filter(|step| step.place == place).count();
        let entry = KNOWN.iter().position(|k| k.file == file && [name, "*"].contains(&k.name));
        let name = match entry.map_or(&AsInSource, |entry| &KNOWN[entry].label) {
            AsInSource if name == "self" => "value".into(),
            AsInSource => name.into(),
            &Fixed(label) => label.into(),
            Numbered(label) => format!("{label}[{index}]"),
            InTurn(labels) => labels[index % labels.len()].into(),
        };
        let contents = match *entry.map_or(&By(plain), |entry| &KNOWN[entry].format) {
            Pointer => Address,
            By(decode) => Decoded(Box::new(move |word| decode(word, shape))),
            ArrayQueueStamp => in_array_queue(Some(index), place.file, steps),
            ArrayQueueEnd => in_array_queue(None, place.file, steps),
            FastRingStamp => stamp(&steps[object.0..]),
        };
        Self { name, contents, entry }
    }
}

fn plain(word: u64, shape: Shape) -> String {
    if shape.holds == Holds::Bool { (word != 0).to_string() } else { word.to_string() }
}

/// The stamp of `slot`, or else the head or the tail, of a model's only `ArrayQueue`. That has no
/// type for its words: a lap is the next power of two above the capacity, and "full" adds one.
fn in_array_queue(slot: Option<usize>, file: &str, steps: &[Step]) -> Contents {
    let is_its_word = |step: &&Step| {
        matches!(step.action, Action::Create(Shape { holds: Holds::Unsigned, .. }))
            && step.place.file == file
    };
    let capacity = steps.iter().filter(is_its_word).count() - ["head", "tail"].len();
    let one_lap = (capacity as u64 + 1).next_power_of_two();
    Decoded(Box::new(move |word| match (word / one_lap, word % one_lap, slot) {
        (lap, index, None) => format!("lap {lap}, slot {index}"),
        (lap, index, Some(slot)) if index == slot as u64 => format!("lap {lap}, empty"),
        (lap, ..) => format!("lap {lap}, full"),
    }))
}

fn queue_state(word: u64, _: Shape) -> String {
    let closed = crate::sync::queue::CLOSED;
    format!("{}, {} in flight", if word & closed == 0 { "open" } else { "closed" }, word & !closed)
}

fn waiters(word: u64, _: Shape) -> String {
    let Waiters { registered, signalled } = Waiters::unpack(word);
    format!("registered {registered}, signalled {signalled}")
}

/// The stand-in for arc-swap numbers the lists as they are built.
fn list(number: u64, _: Shape) -> String {
    if number == 0 { "the empty list".into() } else { format!("version {number} of the list") }
}

/// The stand-in for crossbeam-epoch numbers the nodes from 1, above the tag.
fn link(word: u64, _: Shape) -> String {
    let node = (word >> 1).checked_sub(1).map_or("null".into(), |node| format!("slot {node}"));
    if word & 1 == 0 { node } else { format!("{node}, marked") }
}

/// Laps are counted from the ring's first.
fn lap_and_index(position: Position, index_bits: u32) -> (u64, usize) {
    let laps = Laps::new(1, 1, index_bits);
    (laps.lap_after(position).0 >> (index_bits + INDEX_SHIFT), laps.index(position))
}

/// A fast ring's first lap is all ones. In a ring of 1, 2 or 4 slots, the bit below it is zero.
fn in_fast_ring(word: u64, shape: Shape) -> (u64, usize) {
    lap_and_index(Position(word), u64::BITS - shape.initial.leading_ones() - INDEX_SHIFT)
}

/// A stamp starts as zero, so the size of a lap comes from the ring's head, which is created next.
fn stamp(later_steps: &[Step]) -> Contents {
    let head = later_steps.iter().find_map(|step| match step.action {
        Action::Create(Shape { initial: first @ 1.., .. }) => Some(first),
        _ => None,
    });
    let lap_shift = head.expect("a ring has a head").trailing_zeros();
    Decoded(Box::new(move |word| {
        format!("lap {}, {}", word >> lap_shift, if word & FULL == 0 { "empty" } else { "full" })
    }))
}

fn end(word: u64, shape: Shape) -> String {
    let (lap, index) = in_fast_ring(word, shape);
    let flags = [(HELD, ", room is held"), (LOCKED, ", locked"), (CLOSED, ", closed")];
    let flags: String = flags.iter().filter(|flag| word & flag.0 != 0).map(|flag| flag.1).collect();
    format!("lap {lap}, slot {index}{flags}")
}

fn slot(word: u64, _: Shape) -> String {
    let slot = Slot(word);
    let (lap, _) = lap_and_index(Position(word), CELL_BITS);
    let state = if slot.has(Slot::FULL) { "full" } else { "empty" };
    let closed = if slot.has(Slot::CLOSED) { ", closed" } else { "" };
    let home = match slot.has(Slot::HOME) {
        true if slot.is_marked() => " but marked",
        true => " at home",
        false => "",
    };
    format!("lap {lap}, {state}{home}, cell {}{closed}", slot.cell())
}

fn hint(word: u64, _: Shape) -> String {
    let (lap, index) = lap_and_index(Position(word), CELL_BITS);
    format!("lap {lap}, slot {index}")
}

/// Positions are counted from the list's first.
fn list_end(word: u64, shape: Shape) -> String {
    let end = EndWord(word);
    let visitors = match end.visitors() {
        // Only the tail starts with a number in these bits.
        place if EndWord(shape.initial).place() > 0 => format!(", place {place}"),
        0 => String::new(),
        1 => ", 1 visitor".into(),
        count => format!(", {count} visitors"),
    };
    let crossing = if end.has(EndWord::CROSSING) { ", crossing" } else { "" };
    let closed = if end.has(EndWord::CLOSED) { ", closed" } else { "" };
    format!("position {}{visitors}{crossing}{closed}", EndWord(shape.initial).distance_to(end))
}

fn debt(word: u64, _: Shape) -> String {
    (word as i32).to_string()
}

fn waker_slot(word: u64, _: Shape) -> String {
    match [WakerState::ARMED, WakerState::LISTED].map(|flag| WakerState(word).has(flag)) {
        [true, _] => "armed".into(),
        [false, true] => "disarmed, still listed".into(),
        [false, false] => "idle".into(),
    }
}

/// The tag is left out.
fn top(word: u64, _: Shape) -> String {
    match word as u32 {
        0 => "empty".into(),
        number => format!("slot {number}"),
    }
}

/// A territory's lock words have 32 bits, and their tags are the owners.
fn lock(word: u64, shape: Shape) -> String {
    if shape.bits == u64::BITS {
        return holders(State::<AtomicU64>::from_bits(word));
    }
    let state = State::<AtomicU32>::from_bits(word);
    format!("{}, {}", owner(state.tag()), holders(state))
}

fn holders<W: Word>(state: State<W>) -> String {
    let holders = match (state.is_exclusive(), state.sharers()) {
        (true, _) => "locked".into(),
        (false, 0) => "unlocked".into(),
        (false, sharers) => format!("{sharers} sharing"),
    };
    match state.waiters() {
        0 => holders,
        waiters => format!("{holders}, {waiters} waiting"),
    }
}

fn owner(tag: u8) -> String {
    tag.checked_sub(1).map_or("no owner".into(), |n| format!("owner {}", char::from(b'A' + n)))
}

fn generation(word: u64, _: Shape) -> String {
    format!("{word}, {}", if word & 1 == 1 { "snapshot open" } else { "no snapshot" })
}

fn saved(word: u64, _: Shape) -> String {
    match word >> u8::BITS {
        0 => "nothing saved".into(),
        generation => format!("{}, for generation {generation}", owner(word as u8)),
    }
}
