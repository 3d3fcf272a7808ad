//! Which writes an atomic access may read or follow. This is where the memory model meets the search.

use std::cell::Cell;
use std::sync::atomic::Ordering::{self, SeqCst};

use super::address;
use super::atomics::{Call, Operation};
use super::bound::{Cost, Spurious};
use super::clock::Clock;
use super::execution::Execution;
use super::memory::{View, Word, acquires};
use super::object::Objects;
use super::path::{Choice, Pick};
use super::search::Offers;
use super::seq_cst::{Event, Events, Target};
use super::spinning::Spinner;
use crate::steps::Coverage;

impl Execution {
    /// The first choice is always the latest write.
    pub fn choose_write(&mut self, index: usize, call: &Call<'_>) -> Choice {
        let access = Access {
            call,
            index,
            word: &self.objects[index].word,
            thread: self.current,
            view: &self.threads[self.current].view,
            spinner: &self.spinners[self.current],
            objects: &self.objects,
            events: &self.events,
            was_unfair: Cell::new(false),
        };
        let (usual, depends_on) = (access.pick(access.word.latest()), self.search.clock());
        let choice = self.search.choose(usual, |offers| access.offer(offers, &depends_on));
        if access.was_unfair.get() {
            self.search.limit_coverage(Coverage::ExceptLoops);
        }
        if !choice.cost.old || access.is_still_possible(choice.pick) {
            return choice;
        }
        self.search.diverge();
        Choice { pick: usual, cost: Cost::default() }
    }
}

/// An access that is about to run, with all that its choices depend on.
struct Access<'a> {
    call: &'a Call<'a>,
    index: usize,
    word: &'a Word,
    thread: usize,
    view: &'a View,
    spinner: &'a Spinner,
    objects: &'a Objects,
    events: &'a Events,
    /// Whether a choice has been left out to make a loop end.
    was_unfair: Cell<bool>,
}

impl Access<'_> {
    /// Whether a CAS writes depends on the value that it finds.
    fn pick(&self, write: u32) -> Pick {
        match self.call.operation.result(self.word.write(write).value) {
            Some(_) => Pick::WriteAfter(write),
            None => Pick::Read(write),
        }
    }

    /// The values may be other addresses than in the execution that offered `pick`.
    fn is_still_possible(&self, pick: Pick) -> bool {
        let exists = |write| write < self.word.next_index();
        match pick {
            Pick::Read(write) | Pick::WriteAfter(write) => {
                exists(write) && self.pick(write) == pick
            }
            Pick::FailSpuriously(write) => exists(write),
            Pick::Case(_) => false,
        }
    }

    fn offer(&self, offers: &mut Offers<'_>, depends_on: &Clock) {
        let operation = &self.call.operation;
        let is_weak = matches!(operation, Operation::Exchange { is_weak: true, .. });
        let spurious = Cost::spurious(Spurious::Failure);
        if let (Pick::WriteAfter(latest), true) = (self.pick(self.word.latest()), is_weak) {
            offers.add(Pick::FailSpuriously(latest), spurious, || true);
        }
        let is_bounded = offers.budget.is_bounded();
        let old = Cost { old: true, unusual: true, ..Cost::default() };
        for write in self.word.older_writes(self.view) {
            let (pick, early) = (self.pick(write), self.word.is_early(write, depends_on));
            // An early choice is there only to reach, under a bound, what loom reaches.
            match (operation, pick) {
                _ if early && !offers.budget.allows(Cost { early, ..Cost::default() }) => break,
                (Operation::Load, _) => {
                    let loom_allows = self.loom_allows(write);
                    if (loom_allows || !early) && self.may_read(write) {
                        let unusual = !loom_allows || !self.keeps_the_order_of_execution(write);
                        offers.add(pick, Cost { early, unusual, ..old }, || true);
                    }
                }
                (Operation::Store(_), _) => {
                    let is_wanted = || !early || self.loom_allows(write);
                    offers
                        .add(pick, Cost { early, ..old }, || is_wanted() && self.may_follow(write));
                }
                _ if early => break,
                // Retry loops have many failures, so under a bound old ones are as rare as early choices.
                (_, Pick::Read(_)) => {
                    offers.add(pick, Cost { early: is_bounded, ..old }, || self.may_read(write));
                }
                _ => {
                    offers.add(pick, old, || self.is_fair(write) && self.may_follow(write));
                    if is_weak && !is_bounded {
                        let cost = Cost { old: true, ..spurious };
                        offers.add(Pick::FailSpuriously(write), cost, || self.may_read(write));
                    }
                }
            }
        }
    }

    fn loom_allows(&self, write: u32) -> bool {
        let is_seq_cst_load = self.call.operation.reads() && self.call.reading.ordering == SeqCst;
        self.events.loom_allows(self.word, write, &self.view.happened, is_seq_cst_load)
    }

    fn keeps_the_order_of_execution(&self, write: u32) -> bool {
        let rank = |write| self.word.write(write).rank;
        let is_missed =
            |target: Target| target.word == self.index && rank(target.write) > rank(write);
        self.events.keeps_their_order(self.thread, self.call.reading.ordering == SeqCst, is_missed)
    }

    fn is_fair(&self, write: u32) -> bool {
        let site = address(self.call.site);
        let is_fair = self.spinner.may_read_old(self.word, write, self.thread, site);
        self.was_unfair.set(self.was_unfair.get() || !is_fair);
        is_fair
    }

    fn may_read(&self, write: u32) -> bool {
        self.is_fair(write) && self.keeps_seq_cst(write, false, self.call.reading.ordering)
    }

    fn may_follow(&self, write: u32) -> bool {
        !self.word.write(write).is_updated
            && self.keeps_seq_cst(write, true, self.call.writing.ordering)
    }

    fn keeps_seq_cst(&self, write: u32, writes: bool, ordering: Ordering) -> bool {
        let mut happened = self.view.happened;
        if self.call.operation.reads() && acquires(ordering) {
            happened.join(&self.word.write(write).released);
        }
        let time = happened.tick(self.thread);
        let target = Some(Target { word: self.index, write, writes });
        let event = Event { time, happened, target, is_seq_cst: ordering == SeqCst };
        self.events.allow(event, &|target| self.objects[target.word].rank(target.write))
    }
}
