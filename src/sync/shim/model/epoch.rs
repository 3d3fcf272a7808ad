//! A stand-in for crossbeam-epoch. The pointers are loom's, and a node is destroyed at the first
//! flush after every guard that was alive at its deferral has been dropped.
//!
//! A deferral is ordered before later pins, and an unpin before a destruction. An order from one
//! thread's unpin to another's pin would hide faults in the callers.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{self, Acquire, Release};
use std::{array, ptr, thread};

use loom::MAX_THREADS;
use loom::sync::atomic::AtomicU8;

use super::{AtomicU32, thread_number};

/// A pointer is a node's number, counted from 1, above this one bit.
const TAG: u32 = 1;

/// What loom doesn't see. It can't switch threads during a change to this.
#[derive(Default)]
struct State {
    /// Every node of this execution, and whether it is alive. Its memory outlasts its destruction.
    nodes: Vec<(Box<dyn Any>, bool)>,
    /// For each guard that is alive, how many deferrals came before its pin.
    guards: Vec<usize>,
    /// The index of each deferred node, in order.
    deferred: Vec<usize>,
}

std::thread_local!(static STATE: RefCell<State> = RefCell::default());

loom::lazy_static! {
    /// A pin or an unpin changes its thread's word, and a deferral or a flush changes them all. So
    /// loom tries those steps in every order that matters, and knows what they synchronise.
    static ref WORDS: [AtomicU8; MAX_THREADS] = array::from_fn(|_| AtomicU8::new(0));
}

fn step(words: &[AtomicU8], ordering: Ordering) {
    words.iter().for_each(|word| _ = word.fetch_add(0, ordering));
}

fn own_word() -> &'static [AtomicU8] {
    &WORDS[thread_number()..][..1]
}

/// An execution makes only one.
pub struct Collector;

impl Collector {
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        STATE.take();
        // This creates the words. Done by a racing thread, that would order it.
        own_word();
        Self
    }

    pub fn register(&self) -> LocalHandle {
        LocalHandle
    }
}

pub struct LocalHandle;

impl LocalHandle {
    pub fn pin(&self) -> Guard {
        step(own_word(), Acquire);
        STATE.with_borrow_mut(|state| {
            state.guards.push(state.deferred.len());
            Guard(state.deferred.len())
        })
    }
}

pub struct Guard(usize);

pub unsafe fn unprotected() -> &'static Guard {
    static UNPROTECTED: Guard = Guard(usize::MAX);
    &UNPROTECTED
}

impl Guard {
    pub unsafe fn defer_destroy<T>(&self, node: Shared<'_, T>) {
        let node = node.index().expect("a null pointer was deferred");
        step(&*WORDS, Release);
        STATE.with_borrow_mut(|state| {
            assert!(!state.deferred.contains(&node), "a node was deferred twice");
            state.deferred.push(node);
        });
    }

    pub fn flush(&self) {
        step(&*WORDS, Acquire);
        STATE.with_borrow_mut(|State { nodes, guards, deferred }| {
            let due = *guards.iter().min().expect("this guard is alive");
            deferred[..due].iter().for_each(|&node| nodes[node].1 = false);
        });
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if !thread::panicking() {
            step(own_word(), Release);
            STATE.with_borrow_mut(|State { guards, .. }| {
                guards.swap_remove(guards.iter().position(|&guard| guard == self.0).unwrap());
            });
        }
    }
}

pub struct Owned<T>(T);

impl<T: 'static> Owned<T> {
    pub fn new(value: T) -> Self {
        Self(value)
    }

    pub fn into_shared(self, _: &Guard) -> Shared<'_, T> {
        STATE.with_borrow_mut(|State { nodes, .. }| {
            nodes.push((Box::new(self.0), true));
            Shared((nodes.len() as u32) << 1, PhantomData)
        })
    }
}

pub struct Shared<'a, T>(u32, PhantomData<&'a T>);

impl<T> Copy for Shared<'_, T> {}

impl<T> Clone for Shared<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Shared<'_, T> {
    pub fn tag(&self) -> usize {
        (self.0 & TAG) as usize
    }

    pub fn with_tag(&self, tag: usize) -> Self {
        Self(self.0 & !TAG | tag as u32, PhantomData)
    }

    fn index(&self) -> Option<usize> {
        (self.0 as usize >> 1).checked_sub(1)
    }
}

impl<'a, T: 'static> Shared<'a, T> {
    pub unsafe fn as_ref(&self) -> Option<&'a T> {
        let index = self.index()?;
        let node = STATE.with_borrow(|state| {
            let (node, is_alive) = &state.nodes[index];
            assert!(is_alive, "a destroyed node was used");
            ptr::from_ref(node.downcast_ref().unwrap())
        });
        // SAFETY: the node stays in its box until the next execution.
        Some(unsafe { &*node })
    }

    pub unsafe fn deref(&self) -> &'a T {
        // SAFETY: the caller promises the same.
        unsafe { self.as_ref() }.expect("a null pointer was followed")
    }
}

pub struct Atomic<T>(AtomicU32, PhantomData<fn(T) -> T>);

impl<T> Atomic<T> {
    #[track_caller]
    pub fn null() -> Self {
        Self(AtomicU32::new(0), PhantomData)
    }

    #[track_caller]
    pub fn load<'a>(&self, ordering: Ordering, _: &'a Guard) -> Shared<'a, T> {
        Shared(self.0.load(ordering), PhantomData)
    }

    #[track_caller]
    pub fn store(&self, new: Shared<'_, T>, ordering: Ordering) {
        self.0.store(new.0, ordering);
    }

    #[track_caller]
    pub fn fetch_or(&self, tag: usize, ordering: Ordering, _: &Guard) {
        self.0.fetch_or(tag as u32, ordering);
    }

    #[track_caller]
    pub fn compare_exchange(
        &self,
        old: Shared<'_, T>,
        new: Shared<'_, T>,
        success: Ordering,
        failure: Ordering,
        _: &Guard,
    ) -> Result<u32, u32> {
        self.0.compare_exchange(old.0, new.0, success, failure)
    }
}
