//! Tells a model which paths of the shipped code an execution took, where results don't show it.
//!
//! A function is named as in a site's key: `fifo/list/block.rs settle`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::panic::Location;

use lockfree_games::sync::shim::watch::{Next, watch};
use loom::sync::mpsc::{Receiver, Sender, channel};

pub type Place = &'static Location<'static>;
/// Where the next thread is to be suspended, how it says that it is, and how it is told to go on.
type Trap = (&'static str, Sender<()>, Receiver<()>);

std::thread_local! {
    static ACCESSES: RefCell<Vec<Place>> = RefCell::default();
    static FUNCTIONS: RefCell<HashMap<Place, String>> = RefCell::default();
    static TRAP: RefCell<Option<Trap>> = RefCell::default();
}

/// Counts the accesses to shared memory, from now until the end of this execution.
pub fn count_accesses() {
    ACCESSES.take();
    watch(|next| {
        let Next::Access(place) = next else { return };
        ACCESSES.with_borrow_mut(|accesses| accesses.push(place));
        let trap = TRAP.with_borrow_mut(|trap| trap.take_if(|trap| is_in(place, trap.0)));
        if let Some((_, is_suspended, may_go_on)) = trap {
            is_suspended.send(()).unwrap();
            may_go_on.recv().unwrap();
        }
    });
}

pub fn accesses_in(function: &str) -> usize {
    ACCESSES
        .with_borrow(|accesses| accesses.iter().filter(|&&place| is_in(place, function)).count())
}

pub struct Suspension(Receiver<()>, Sender<()>);

/// Suspends the next thread that comes to an access in `function`. Call it before that thread starts.
pub fn suspend_in(function: &'static str) -> Suspension {
    let ((is_suspended, suspended), (go_on, may_go_on)) = (channel(), channel());
    count_accesses();
    TRAP.set(Some((function, is_suspended, may_go_on)));
    Suspension(suspended, go_on)
}

impl Suspension {
    /// Runs `work` while the thread is suspended. It sees all that the thread has done so far.
    pub fn during<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.recv().unwrap();
        let result = work();
        self.1.send(()).unwrap();
        result
    }
}

pub fn is_in(place: Place, function: &str) -> bool {
    FUNCTIONS.with_borrow_mut(|known| known.entry(place).or_insert_with(|| name(place)) == function)
}

fn name(place: Place) -> String {
    let source = fs::read_to_string(place.file()).unwrap();
    let above = source.lines().take(place.line() as usize);
    let signature = above.filter_map(|line| line.split_once("fn ")).last().unwrap_or_default().1;
    let function = signature.split(['(', '<']).next().unwrap_or_default();
    format!("{} {function}", place.file().trim_start_matches("src/sync/"))
}
