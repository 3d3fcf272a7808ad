//! Says what each packed word holds, for the traces of `cargo explain`. The types that take the words
//! apart are private, so this can't be beside that program. `first` is a word's first value.

use super::claims::{State, Word};
use super::event_count::Waiters;
use super::fifo::list::EndWord;
use super::fifo::ring::ends::{CLOSED, LOCKED, STATE};
use super::fifo::ring::fast::FULL;
use super::fifo::ring::lock_free::Word as Slot;
use super::fifo::ring::position::{INDEX_SHIFT, Laps, Position};
use super::shim::{AtomicU32, AtomicU64};
use super::wait::wakers::State as WakerState;

/// A lock-free ring's positions keep their index where its slots keep a cell's number.
const CELL_BITS: u32 = Slot::LAP.trailing_zeros() - INDEX_SHIFT;

pub fn queue_state(word: u64) -> String {
    let closed = super::queue::CLOSED;
    format!("{}, {} in flight", if word & closed == 0 { "open" } else { "closed" }, word & !closed)
}

pub fn waiters(word: u64) -> String {
    let Waiters { registered, signalled } = Waiters::unpack(word);
    format!("registered {registered}, signalled {signalled}")
}

/// Laps are counted from the ring's first.
fn lap_and_index(position: Position, index_bits: u32) -> (u64, usize) {
    let laps = Laps::new(1, 1, index_bits);
    (laps.lap_after(position).0 >> (index_bits + INDEX_SHIFT), laps.index(position))
}

/// A fast ring's first lap is all ones. In a ring of 1, 2 or 4 slots, the bit below it is zero.
fn in_fast_ring(word: u64, first: u64) -> (u64, usize) {
    lap_and_index(Position(word), u64::BITS - first.leading_ones() - INDEX_SHIFT)
}

/// `first` is the first value of the ring's head.
pub fn stamp(word: u64, first: u64) -> String {
    let state = if word & FULL == 0 { "empty" } else { "full" };
    format!("lap {}, {state}", word >> first.trailing_zeros())
}

pub fn end(word: u64, first: u64) -> String {
    let (lap, index) = in_fast_ring(word, first);
    let state = match word & STATE {
        0 => "",
        LOCKED => ", locked",
        _ => ", room is held",
    };
    let closed = if word & CLOSED == 0 { "" } else { ", closed" };
    format!("lap {lap}, slot {index}{state}{closed}")
}

pub fn slot(word: u64) -> String {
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

pub fn hint(word: u64) -> String {
    let (lap, index) = lap_and_index(Position(word), CELL_BITS);
    format!("lap {lap}, slot {index}")
}

/// Positions are counted from the list's first.
pub fn list_end(word: u64, first: u64) -> String {
    let end = EndWord(word);
    let visitors = match end.visitors() {
        // Only the tail starts with a number in these bits.
        place if EndWord(first).place() > 0 => format!(", place {place}"),
        0 => String::new(),
        1 => ", 1 visitor".into(),
        count => format!(", {count} visitors"),
    };
    let crossing = if end.has(EndWord::CROSSING) { ", crossing" } else { "" };
    let closed = if end.has(EndWord::CLOSED) { ", closed" } else { "" };
    format!("position {}{visitors}{crossing}{closed}", EndWord(first).distance_to(end))
}

pub fn debt(word: u64) -> String {
    (word as i32).to_string()
}

pub fn waker_slot(word: u64) -> String {
    match [WakerState::ARMED, WakerState::LISTED].map(|flag| WakerState(word).has(flag)) {
        [true, _] => "armed".into(),
        [false, true] => "disarmed, still listed".into(),
        [false, false] => "idle".into(),
    }
}

/// The tag is left out.
pub fn top(word: u64) -> String {
    match word as u32 {
        0 => "empty".into(),
        number => format!("slot {number}"),
    }
}

pub fn graph_lock(word: u64) -> String {
    holders(State::<AtomicU64>::from_bits(word))
}

/// Its tag is the owner.
pub fn territory_lock(word: u64) -> String {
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

pub fn generation(word: u64) -> String {
    format!("{word}, {}", if word & 1 == 1 { "snapshot open" } else { "no snapshot" })
}

pub fn saved(word: u64) -> String {
    match word >> u8::BITS {
        0 => "nothing saved".into(),
        generation => format!("{}, for generation {generation}", owner(word as u8)),
    }
}
