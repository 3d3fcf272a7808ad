//! Holds the wrapper in `src/sync/shim/model/on_loom` to the standard litmus tests of the C++20 memory model, which Rust uses.
//!
//! Each test is a small program and one outcome, which the language allows or forbids according to
//! the orderings. Each runs twice: on fresh words, and on words that have held both values before.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use lockfree_games::sync::shim::{AtomicU32, fence};

use crate::explore::Preemptions::{Any, LoomUpTo};
use crate::explore::{explore, spawn};
use Instruction::{Fence, Load, Store};
use Outcome::{Allowed, Forbidden, OnlyInTheLanguage};

const X: usize = 0;
const Y: usize = 1;

#[derive(Clone, Copy, Debug)]
enum Instruction {
    Store(usize, u32, Ordering),
    /// The outcome needs this load to return this value.
    Load(usize, u32, Ordering),
    Fence,
}

#[derive(Clone, Copy, Debug)]
enum Outcome {
    Allowed,
    Forbidden,
    /// The wrapper is stronger, so a model could miss a bug.
    OnlyInTheLanguage,
}

/// Whether every load returned its value.
fn run(words: &[AtomicU32; 2], program: &[Instruction]) -> bool {
    let mut matched = true;
    for &instruction in program {
        match instruction {
            Store(word, value, ordering) => words[word].store(value, ordering),
            Load(word, value, ordering) => matched &= words[word].load(ordering) == value,
            Fence => fence(SeqCst),
        }
    }
    matched
}

/// `last` runs when all the threads have been joined.
#[track_caller]
fn check(threads: &[&[Instruction]], last: &[Instruction], outcome: Outcome) {
    for history in [&[][..], &[1, 0]] {
        let reached = Arc::new(AtomicBool::new(false));
        let programs: Vec<_> = threads.iter().map(|program| program.to_vec()).collect();
        let (note, last) = (Arc::clone(&reached), last.to_vec());
        explore(if threads.len() < 4 { Any } else { LoomUpTo(2) }, &[], move || {
            let words = Arc::new(<[AtomicU32; 2]>::default());
            for &value in history {
                words.iter().for_each(|word| word.store(value, SeqCst));
            }
            let start = |program: Vec<_>| spawn(&words, move |words| run(words, &program));
            let others: Vec<_> = programs[1..].iter().cloned().map(start).collect();
            let mut matched = run(&words, &programs[0]);
            others.into_iter().for_each(|other| matched &= other.join().unwrap());
            note.fetch_or(matched && run(&words, &last), Relaxed);
        });
        let expected = matches!(outcome, Allowed);
        assert_eq!(reached.load(Relaxed), expected, "{outcome:?} {threads:?} after {history:?}");
    }
}

/// SB: two threads each write one word, and miss the other's write.
#[test]
fn store_buffering() {
    // The store's ordering, whether a fence follows it, and the load's ordering.
    let strong = [(SeqCst, false, SeqCst), (Relaxed, true, Relaxed)];
    let weak = [(Release, false, SeqCst), (SeqCst, false, Acquire)];
    let side = |own: usize, (store, fenced, load)| match fenced {
        true => vec![Store(own, 1, store), Fence, Load(1 - own, 0, load)],
        false => vec![Store(own, 1, store), Load(1 - own, 0, load)],
    };
    for a in strong {
        for b in strong {
            check(&[&side(X, a), &side(Y, b)], &[], Forbidden);
        }
        for b in weak {
            check(&[&side(X, a), &side(Y, b)], &[], Allowed);
            check(&[&side(X, b), &side(Y, a)], &[], Allowed);
        }
    }
}

/// MP: a reader sees the flag, and misses the data that was written before it.
#[test]
fn message_passing() {
    for (store, load, outcome) in [
        (SeqCst, SeqCst, Forbidden),
        (Release, Acquire, Forbidden),
        (Relaxed, SeqCst, Allowed),
        (SeqCst, Relaxed, Allowed),
    ] {
        let writer = [Store(X, 1, Relaxed), Store(Y, 1, store)];
        check(&[&writer, &[Load(Y, 1, load), Load(X, 0, Relaxed)]], &[], outcome);
    }
}

/// IRIW: two readers see two independent writes in opposite orders.
#[test]
fn independent_reads_of_independent_writes() {
    for (store, first, second, outcome) in [
        (SeqCst, SeqCst, SeqCst, Forbidden),
        (Release, Acquire, Acquire, Allowed),
        (Release, SeqCst, SeqCst, Allowed),
        (SeqCst, SeqCst, Acquire, Allowed),
        // An Acquire load doesn't put the write that it saw ahead of the next load in the total order.
        (SeqCst, Acquire, SeqCst, OnlyInTheLanguage),
    ] {
        let reader = |word: usize| [Load(word, 1, first), Load(1 - word, 0, second)];
        check(
            &[&[Store(X, 1, store)], &[Store(Y, 1, store)], &reader(X), &reader(Y)],
            &[],
            outcome,
        );
    }
    let reader = |word: usize| [Load(word, 1, Relaxed), Fence, Load(1 - word, 0, Relaxed)];
    let writers = [X, Y].map(|word| [Store(word, 1, Relaxed)]);
    check(&[&writers[X], &writers[Y], &reader(X), &reader(Y)], &[], Forbidden);
}

/// 2+2W: two threads write both words in opposite orders, and each one's first write ends up last.
#[test]
fn two_plus_two_writes() {
    for (store, load, outcome) in
        [(SeqCst, SeqCst, Forbidden), (Release, SeqCst, Allowed), (SeqCst, Relaxed, Forbidden)]
    {
        let writer = |word: usize| [Store(word, 1, store), Store(1 - word, 2, store)];
        check(&[&writer(X), &writer(Y)], &[Load(X, 1, load), Load(Y, 1, load)], outcome);
    }
    let writer = |word: usize| [Store(word, 1, Relaxed), Fence, Store(1 - word, 2, Relaxed)];
    check(&[&writer(X), &writer(Y)], &[Load(X, 1, Relaxed), Load(Y, 1, Relaxed)], Forbidden);
}

/// RWC: one thread sees X and misses Y, while the writer of Y misses X.
#[test]
fn read_to_write_causality() {
    for (store, first, load, outcome) in [
        (SeqCst, SeqCst, SeqCst, Forbidden),
        (Release, Acquire, Acquire, Allowed),
        (Release, SeqCst, SeqCst, Allowed),
        // As in IRIW.
        (SeqCst, Acquire, SeqCst, OnlyInTheLanguage),
    ] {
        let reader = [Load(X, 1, first), Load(Y, 0, load)];
        let last = [Store(Y, 1, store), Load(X, 0, load)];
        check(&[&[Store(X, 1, store)], &reader, &last], &[], outcome);
    }
    let reader = [Load(X, 1, Relaxed), Fence, Load(Y, 0, Relaxed)];
    let last = [Store(Y, 1, Relaxed), Fence, Load(X, 0, Relaxed)];
    check(&[&[Store(X, 1, Relaxed)], &reader, &last], &[], Forbidden);
}

/// LB: two threads each read what the other writes afterwards.
#[test]
fn load_buffering() {
    for (load, store, outcome) in
        [(Acquire, Release, Forbidden), (Relaxed, Relaxed, OnlyInTheLanguage)]
    {
        let side = |word: usize| [Load(word, 1, load), Store(1 - word, 1, store)];
        check(&[&side(X), &side(Y)], &[], outcome);
    }
}

/// A compare-and-swap compares values, so it succeeds after a write that changed nothing.
#[test]
fn a_compare_and_swap_does_not_notice_a_repeated_value() {
    explore(Any, &[], || {
        let word = Arc::new(AtomicU32::new(0));
        let other = spawn(&word, |word| word.fetch_add(0, Relaxed));
        assert_eq!(word.compare_exchange(0, 1, Relaxed, Relaxed), Ok(0));
        other.join().unwrap();
        assert_eq!(word.load(Relaxed), 1);
    });
}

/// A load that the total order keeps from an old value must leave no write behind.
#[test]
fn an_update_reads_its_own_threads_last_store() {
    explore(Any, &[], || {
        let word = Arc::new(AtomicU32::new(0));
        let reader = spawn(&word, |word| {
            fence(SeqCst);
            word.load(Relaxed)
        });
        word.store(1, SeqCst);
        word.store(2, Relaxed);
        assert_eq!(word.fetch_add(1, Relaxed), 2);
        reader.join().unwrap();
    });
}
