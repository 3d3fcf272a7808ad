//! What the words of `src/sync` are called in a trace, and how their values are shown.

use std::path::Path;

use lockfree_games::sync::words::{
    self, debt, end, generation, hint, list_end, queue_state, saved, slot, top, waiters, waker_slot,
};

use crate::loom_explain::steps::{Action, Holds, Shape, Step};
use crate::loom_explain::trace::{Layout, Word};
use Format::{ArrayQueueEnd, ArrayQueueStamp, By, FastRingStamp, FromFirst, Lock, Plain, Pointer};
use Label::{AsInSource, Fixed, InTurn, Numbered};

type Decode = Box<dyn Fn(u64) -> String>;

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
    Plain,
    Pointer,
    By(fn(u64) -> String),
    /// The function also gets the word's first value.
    FromFirst(fn(u64, u64) -> String),
    Lock,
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
    known("ends.rs", "head", AsInSource, FromFirst(end)),
    known("ends.rs", "tail", AsInSource, FromFirst(end)),
    known("lock_free.rs", "word", Numbered("slot"), By(slot)),
    known("lock_free.rs", "hint", InTurn(&["head_hint", "tail_hint"]), By(hint)),
    known("cell_pool.rs", "unused", Fixed("free_cells"), Plain),
    known("end.rs", "word", InTurn(&["head", "tail"]), FromFirst(list_end)),
    known("end.rs", "block", Fixed("head_block"), Pointer),
    known("end.rs", "place", Numbered("place"), Pointer),
    known("block.rs", "next", AsInSource, Pointer),
    known("block.rs", "place", Fixed("spare"), Pointer),
    known("block.rs", "debt", AsInSource, By(debt)),
    known("once_box.rs", "pointer", Fixed("table"), Pointer),
    known("slot.rs", "state", AsInSource, By(waker_slot)),
    known("stack.rs", "top", InTurn(&["overtaken", "list_a", "list_b", "free_list"]), By(top)),
    known("item_cell.rs", "*", Numbered("cell"), Plain),
    known("ticket_lock.rs", "word", Numbered("lock"), Lock),
    known("history.rs", "generation", AsInSource, By(generation)),
    known("history.rs", "saved", Numbered("saved"), By(saved)),
    known("graph_lock.rs", "*", Numbered("value"), Plain),
    known("hazard.rs", "current", AsInSource, Pointer),
    known("hazard.rs", "hazard", AsInSource, Pointer),
    known("retired.rs", "kept", AsInSource, Pointer),
    known("slots.rs", "head", AsInSource, By(link)),
    known("slots.rs", "next", AsInSource, By(link)),
];

/// Also returns the index of the word's entry in [`KNOWN`], if it has one.
pub fn of(Word { object, file, name, steps }: Word<'_>) -> (Layout, Option<usize>) {
    let Step { place, action: Action::Create(shape), .. } = steps[object.0] else {
        unreachable!("an object is named by its creation");
    };
    // One line creates all the words of an array, in order.
    let index = steps[..object.0].iter().filter(|step| step.place == place).count();
    let is_it = |k: &Known| Path::new(file).ends_with(k.file) && [name, "*"].contains(&k.name);
    let entry = KNOWN.iter().position(is_it);
    let name = match entry.map_or(&AsInSource, |entry| &KNOWN[entry].label) {
        AsInSource if name == "self" => "value".into(),
        AsInSource => name.into(),
        &Fixed(label) => label.into(),
        Numbered(label) => format!("{label}[{index}]"),
        InTurn(labels) => labels[index % labels.len()].into(),
    };
    let decode: Decode = match *entry.map_or(&Plain, |entry| &KNOWN[entry].format) {
        Pointer => return (Layout { name, decode: None }, entry),
        Plain if shape.holds == Holds::Bool => Box::new(|word| (word != 0).to_string()),
        Plain => Box::new(|word| word.to_string()),
        By(decode) => Box::new(decode),
        FromFirst(decode) => Box::new(move |word| decode(word, shape.initial)),
        Lock if shape.bits == u64::BITS => Box::new(words::graph_lock),
        Lock => Box::new(words::territory_lock),
        ArrayQueueStamp => in_array_queue(Some(index), place.file, steps),
        ArrayQueueEnd => in_array_queue(None, place.file, steps),
        FastRingStamp => stamp(&steps[object.0..]),
    };
    (Layout { name, decode: Some(decode) }, entry)
}

/// The stamp of `slot`, or else the head or the tail, of a model's only `ArrayQueue`. That has no
/// type for its words: a lap is the next power of two above the capacity, and "full" adds one.
fn in_array_queue(slot: Option<usize>, file: &str, steps: &[Step]) -> Decode {
    let is_its_word = |step: &&Step| {
        matches!(step.action, Action::Create(Shape { holds: Holds::Unsigned, .. }))
            && step.place.file == file
    };
    let capacity = steps.iter().filter(is_its_word).count() - ["head", "tail"].len();
    let one_lap = (capacity as u64 + 1).next_power_of_two();
    Box::new(move |word| match (word / one_lap, word % one_lap, slot) {
        (lap, index, None) => format!("lap {lap}, slot {index}"),
        (lap, index, Some(slot)) if index == slot as u64 => format!("lap {lap}, empty"),
        (lap, ..) => format!("lap {lap}, full"),
    })
}

/// The stand-in for arc-swap numbers the lists as they are built.
fn list(number: u64) -> String {
    if number == 0 { "the empty list".into() } else { format!("version {number} of the list") }
}

/// The stand-in for crossbeam-epoch numbers the nodes from 1, above the tag.
fn link(word: u64) -> String {
    let node = (word >> 1).checked_sub(1).map_or("null".into(), |node| format!("slot {node}"));
    if word & 1 == 0 { node } else { format!("{node}, marked") }
}

/// A stamp starts as zero, so the size of a lap comes from the ring's head, which is created next.
fn stamp(later_steps: &[Step]) -> Decode {
    let head = later_steps.iter().find_map(|step| match step.action {
        Action::Create(Shape { initial: first @ 1.., .. }) => Some(first),
        _ => None,
    });
    let head = head.expect("a ring has a head");
    Box::new(move |word| words::stamp(word, head))
}
