//! The waiting policy: how a thread spins and yields after a refused attempt, before it sleeps.
//!
//! A *poll* is one check of whether the wait is over. The *partner* is the thread at the other end
//! of the FIFO, whose operation will end the wait. A thread can wait in three ways:
//!
//! | Way | Approximate cost | It is best when |
//! |---|---|---|
//! | Spin | The time spent spinning | The partner is running on another core. |
//! | Yield | A microsecond or two | The partner or another busy thread needs this core. |
//! | Sleep | Ten microseconds, shared with the partner | The wait is long. |
//!
//! [`Polling::until`] first spins, then yields, and then returns so that its caller can sleep. The
//! numbered rules below say when a step is skipped or changed.
//!
//! Each rule names the benchmark that needs it. A benchmark is a group of
//! `cargo bench --bench race`, sometimes with a *shape*, which is one configuration of that group.
//! For example, this command runs the `fan-in` shapes of the group `pipeline`:
//!
//! ```sh
//! cargo bench --bench race -- '^pipeline/.*/fan-in'
//! ```
//!
//! A spin is limited by time and not by a count, because the duration of `spin_loop` differs widely
//! between processors.
//!
//! The policy affects only speed, and never a result. So every atomic access here is Relaxed. A
//! lost update can only cause a worse choice for one wait.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use crate::sync::EventCount;
use crate::sync::attempt::Role;
use crate::sync::event_count::time_left;
use crate::sync::shim::{
    AtomicU32, current_core, nanoseconds, now, per_thread, spin_loop, yield_now,
};

type Nanoseconds = u64;

/// What the policy needs to know of one wait.
#[derive(Clone, Copy)]
pub struct Polling<'a> {
    pub role: Role,
    /// The capacity of the FIFO.
    pub capacity: usize,
    pub deadline: Option<Instant>,
    /// The counter of unsuccessful polling at this end of the FIFO.
    pub misses: &'a Misses,
    /// The threads that sleep at the other end.
    pub partners: &'a EventCount,
}

// Rule 1: spin, then yield, then sleep.
//
// Spinning avoids a system call when the reply comes soon. Benchmark: `round-trip`.
// Yielding gives the core to a thread that has work to do. Benchmark: `pipeline`.

const SPIN_TIME: Nanoseconds = 1_000;
/// A spinning thread polls this many times between two readings of the clock, because `spin_loop`
/// or a reading can take longer than a poll. Benchmark: `round-trip`.
const POLLS_IN_A_ROW: u32 = 8;
/// Before it sleeps, a thread yields at least `YIELDS` times, and until the wait has lasted
/// `YIELD_TIME`. The count matters because one yield to a partner on the same core can last longer
/// than `YIELD_TIME`. Benchmark: `one-core`.
const YIELDS: u32 = 8;
const YIELD_TIME: Nanoseconds = 10_000;
/// A yield to a busy thread can take this long. So a thread whose deadline is nearer than this
/// doesn't yield.
const TIME_SLICE: Duration = Duration::from_millis(8);
/// Replaces `YIELD_TIME` while the partner is waking up. If a thread went to sleep just before its
/// partner ran, the two could keep sleeping and waking each other for every item. This matters on
/// machines where a wake-up takes longer than `YIELD_TIME`.
///
/// Benchmarks: `round-trip`, and the shape `thread-1-in-flight` of `tasks-one-thread`.
const WAKE_UP_TIME: Nanoseconds = 200_000;

impl Polling<'_> {
    /// Calls `poll` until it returns true, but only for a bounded time.
    #[inline]
    pub fn until(self, mut poll: impl FnMut() -> bool) {
        let start = nanoseconds();
        let streak = Streak::take(start);
        let is_over = self.misses.allow_polling() && {
            let gap = streak.gap_between_polls(self.capacity);
            let has_spun_to_the_end = Credit::earn(streak, self.role) && {
                let (is_over, time) = spin(&mut poll, gap, start);
                Credit::spend(time, is_over);
                is_over
            };
            has_spun_to_the_end
                || self.yield_for_a_while(&mut poll, gap, streak.expects_a_reply(start), start)
        };
        self.misses.record(is_over);
    }

    /// Yields and polls in turn, and returns whether the wait is over. When a yield is not allowed,
    /// the thread spins instead.
    fn yield_for_a_while(
        self,
        poll: &mut impl FnMut() -> bool,
        gap: Nanoseconds,
        expects_a_reply: bool,
        start: Nanoseconds,
    ) -> bool {
        let mut yields = 0;
        loop {
            let left = time_left(self.deadline).unwrap_or(Duration::MAX);
            let is_waking = expects_a_reply || self.partners.is_waking();
            let patience = if is_waking { WAKE_UP_TIME } else { YIELD_TIME };
            if left.is_zero() || (yields >= YIELDS && since(start) >= patience) {
                return false;
            }
            yields += 1;
            let has_yielded = left > TIME_SLICE && try_yield();
            let is_over = if has_yielded { poll() } else { spin(poll, gap, nanoseconds()).0 };
            if is_over {
                return true;
            }
        }
    }
}

/// Spins and polls for about `SPIN_TIME`. Returns whether the wait is over, and the approximate
/// time spent.
#[inline]
fn spin(
    poll: &mut impl FnMut() -> bool,
    gap: Nanoseconds,
    start: Nanoseconds,
) -> (bool, Nanoseconds) {
    let (polls, mut time) = (if gap == 0 { POLLS_IN_A_ROW } else { 1 }, 0);
    while time < SPIN_TIME {
        let next_poll = time + gap;
        while time < next_poll {
            spin_loop();
            time = since(start);
        }
        if (0..polls).any(|_| poll()) {
            return (true, time);
        }
        spin_loop();
        time = since(start);
    }
    (false, time)
}

#[inline]
fn since(start: Nanoseconds) -> Nanoseconds {
    nanoseconds().saturating_sub(start)
}

// Rule 2: a thread that moves many items between its waits polls less often.
//
// Each poll takes a cache line away from the partner's core. So a thread that has moved many items
// since its last wait leaves a *gap* between its polls. During the gap, the partner can move a
// batch of items undisturbed. A thread that has only sent a request leaves no gap, because it needs
// the reply as soon as possible.
//
// Benchmark: the `cap1024` shapes of `channel`.

/// A streak of up to this many items causes no gap. A request and its reply are two items.
const SHORTEST_STREAK: u32 = 2;
const LONGEST_STREAK: u32 = 32;
const GAP_PER_ITEM: Nanoseconds = 200;
/// The gap must end before the partner has filled or emptied the whole FIFO, or the partner would
/// have to wait too. So the gap is at most one `GAP_PER_ITEM` per this many slots.
const SLOTS_PER_ITEM: usize = 24;

/// What a thread has done since its last wait began. Only calls that are allowed to wait count.
#[derive(Clone, Copy)]
struct Streak {
    began_at: Nanoseconds,
    items: u32,
    has_sent: bool,
    has_woken_a_partner: bool,
}

per_thread!(static STREAK: Cell<Streak> = Cell::new(Streak::new(0)));

impl Streak {
    const fn new(began_at: Nanoseconds) -> Self {
        Self { began_at, items: 0, has_sent: false, has_woken_a_partner: false }
    }

    #[inline]
    fn take(now: Nanoseconds) -> Self {
        let streak = STREAK.with(|streak| streak.replace(Self::new(now)));
        Self { items: streak.items.min(LONGEST_STREAK), ..streak }
    }

    #[inline]
    fn gap_between_polls(self, capacity: usize) -> Nanoseconds {
        let items = self.items.saturating_sub(SHORTEST_STREAK) as usize;
        items.min(capacity / SLOTS_PER_ITEM) as u64 * GAP_PER_ITEM
    }

    /// Returns whether the thread has woken a partner, and its previous wait began recently. A
    /// thread that waits only rarely gets `false`, because an occasional sleep costs it little.
    fn expects_a_reply(self, now: Nanoseconds) -> bool {
        self.has_woken_a_partner && now < self.began_at + WAKE_UP_TIME
    }
}

/// Adds `count` items to the streak. A call that is allowed to wait must call this just before or
/// after it moves items.
#[inline]
pub fn count_items(role: Role, count: usize) {
    // Each closure changes only one field, because a larger closure is not always inlined. This
    // code runs in every `send` and `recv`, whose cost `one-thread` measures.
    let items = STREAK.with(Cell::get).items.wrapping_add(count as u32);
    STREAK.with(move |streak| streak.update(|old| Streak { items, ..old }));
    if role == Role::Sender {
        STREAK.with(|streak| streak.update(|old| Streak { has_sent: true, ..old }));
    }
    if ((items % ITEMS_PER_NOTE) as usize) < count {
        record_activity_on_core();
    }
}

/// Records that a call that is allowed to wait has woken a thread or a task.
#[cold]
pub fn count_a_wake_call() {
    STREAK.with(|streak| streak.update(|old| Streak { has_woken_a_partner: true, ..old }));
}

// Rule 3: a thread may spin only while it has *credit*, which it earns by moving items.
//
// Credit is measured in nanoseconds of spinning. A thread at the idle end of a pipeline may always
// get its next item within a microsecond. Without this rule it would spin all the time, on a core
// that a worker thread needs. With the rule it earns too little credit, and yields instead.
//
// Benchmark: `one-core`.

const CREDIT_PER_ITEM: i64 = 100;
/// The credit for a *request*: the thread has sent an item and now waits to receive one. Clients,
/// servers and the middle stages of a pipeline do this. This credit replaces the credit per item.
///
/// Benchmark: the shapes of `reply-channel` with several clients.
const CREDIT_PER_REQUEST: i64 = 4_000;
/// A thread skips the spin once per this many requests, so that it yields. Otherwise
/// `CREDIT_PER_REQUEST` would let a client and its server spin for ever. A second client on the
/// server's core would then get only one reply per time slice.
///
/// This rule gives up some throughput for fairness. Benchmark: `reply-channel`, whose figure
/// `least_percent` shows the share of the client that is served least.
const REQUESTS_PER_YIELD: u32 = 512;
/// The highest balance that a thread can have, and the highest cost of one spin.
const FULL_CREDIT: i64 = 20_000;

#[derive(Clone, Copy)]
struct Credit {
    balance: i64,
    /// The number of consecutive spins that have failed. The cost of a failed spin is its time
    /// multiplied by this number. So a thread that shares its core with its partner soon stops
    /// spinning. Benchmark: `one-core`.
    failures: u16,
    requests: u32,
}

per_thread!(static CREDIT: Cell<Credit> = Cell::new(Credit::NONE));

impl Credit {
    const NONE: Self = Self { balance: 0, failures: 0, requests: 0 };

    /// Adds the credit for `streak`, and returns whether the thread may spin.
    #[inline]
    fn earn(streak: Streak, role: Role) -> bool {
        let mut credit = CREDIT.with(Cell::get);
        let is_request = streak.has_sent && role == Role::Receiver;
        let for_items = i64::from(streak.items) * CREDIT_PER_ITEM;
        let earned = if is_request { CREDIT_PER_REQUEST } else { for_items };
        credit.balance = (credit.balance + earned).min(FULL_CREDIT);
        credit.requests = (credit.requests + u32::from(is_request)) % REQUESTS_PER_YIELD;
        CREDIT.with(|cell| cell.set(credit));
        credit.balance > 0 && !(is_request && credit.requests == 0)
    }

    #[inline]
    fn spend(time: Nanoseconds, has_succeeded: bool) {
        let mut credit = CREDIT.with(Cell::get);
        credit.failures = if has_succeeded { 0 } else { credit.failures.saturating_add(1) };
        let cost = (time as i64).saturating_mul(credit.failures.max(1).into());
        credit.balance -= cost.min(FULL_CREDIT);
        CREDIT.with(|cell| cell.set(credit));
    }

    /// Gives the thread full credit. This is called when a yield suggests that no other thread
    /// needs the core, so spinning delays nobody. Benchmark: the latency in `paced`.
    fn fill() {
        CREDIT.with(|credit| credit.update(|old| Self { balance: FULL_CREDIT, ..old }));
    }
}

// Rule 4: threads stop polling a FIFO on which polling keeps failing.
//
// On a FIFO with little traffic, polling only wastes CPU time. Benchmark: the CPU time in `quiet`.

/// The number of consecutive waits at one end of a FIFO that polling did not end. Once it reaches
/// `ALLOWED`, threads sleep at once, and poll in only one of every `POLL_EVERY` waits.
#[derive(Debug, Default)]
pub struct Misses(AtomicU32);

impl Misses {
    const ALLOWED: u32 = 8;
    /// This is a prime, so that a repeating pattern of long and short waits is unlikely to put
    /// every poll in a long wait.
    const POLL_EVERY: u32 = 251;

    #[inline]
    fn allow_polling(&self) -> bool {
        let misses = self.0.load(Relaxed);
        misses < Self::ALLOWED || misses.is_multiple_of(Self::POLL_EVERY)
    }

    #[inline]
    fn record(&self, is_hit: bool) {
        // The other end reads this cache line in every operation, so avoid a store that changes
        // nothing.
        match self.0.load(Relaxed) {
            0 if is_hit => {}
            misses => self.0.store(if is_hit { 0 } else { misses.wrapping_add(1) }, Relaxed),
        }
    }
}

// Rule 5: stop yielding for a while if yields give the core to unrelated threads.
//
// A yield to an unrelated busy thread is *wasted*: the yielding thread loses a whole time slice,
// whereas a sleeping thread would be woken at once. The period without yields is called a
// *suspension*. It applies to the whole process, so that a new channel doesn't have to detect the
// problem again. Benchmark: `crowded`.
//
// A yield to another thread that uses a channel may last equally long, but is not wasted. To
// distinguish the two cases, each core has a *note*: the latest time at which a thread made a
// blocking call on that core. A thread updates the note before it yields or sleeps, and once per
// `ITEMS_PER_NOTE` items. Benchmark: the `fan-in` shapes of `pipeline`.

const ITEMS_PER_NOTE: u32 = 256;
/// A yield was wasted if it returns at least this long after the time in the core's note.
const LONG_SILENCE: Nanoseconds = 1_000_000;
/// A single wasted yield may be chance, so it causes no suspension. If another wasted yield starts
/// within `TIME_SLICE` after yields were allowed again, a suspension begins. The first one lasts
/// `LONG_SILENCE`, and each further one is longer by this factor.
const GROWTH: u64 = 4;
const LONGEST_SUSPENSION: Nanoseconds = 128_000_000;

/// One note per core. On a machine with more than 64 cores, several cores share a note.
static NOTES: [CachePadded<AtomicU64>; 64] = [const { CachePadded::new(AtomicU64::new(0)) }; 64];
static SUSPENSION: CachePadded<Suspension> = CachePadded::new(Suspension::new());

fn note_of_this_core() -> Option<&'static AtomicU64> {
    current_core().map(|core| &*NOTES[core % NOTES.len()])
}

/// Writes the current time to this core's note. Call this before the thread sleeps.
#[cold]
pub fn record_activity_on_core() {
    note_of_this_core().inspect(|note| note.store(nanoseconds(), Relaxed));
}

/// Yields and returns true. During a suspension, it returns false without yielding.
fn try_yield() -> bool {
    let (start, resumed_at) = (nanoseconds(), SUSPENSION.ends_at.load(Relaxed));
    if start < resumed_at {
        return false;
    }
    let note = note_of_this_core().inspect(|note| note.store(start, Relaxed));
    yield_now();
    let (latest_note, end) = (note.map_or(start, |note| note.load(Relaxed)), nanoseconds());
    if end.saturating_sub(latest_note) >= LONG_SILENCE {
        SUSPENSION.after_a_wasted_yield(resumed_at, start, end);
    } else if latest_note == start {
        Credit::fill();
    }
    true
}

struct Suspension {
    /// Zero before the first wasted yield.
    ends_at: AtomicU64,
    length: AtomicU64,
}

impl Suspension {
    const fn new() -> Self {
        Self { ends_at: AtomicU64::new(0), length: AtomicU64::new(0) }
    }

    fn after_a_wasted_yield(&self, resumed_at: Nanoseconds, start: Nanoseconds, end: Nanoseconds) {
        let length = match resumed_at > 0 && start < resumed_at + TIME_SLICE.as_nanos() as u64 {
            true => (self.length.load(Relaxed) * GROWTH).clamp(LONG_SILENCE, LONGEST_SUSPENSION),
            false => 0,
        };
        // Several threads may have lost the same time slice. The CAS counts that loss only once.
        if self.ends_at.compare_exchange(resumed_at, end + length, Relaxed, Relaxed).is_ok() {
            self.length.store(length, Relaxed);
        }
    }
}

// Rule 6: back off after a conflict with another thread.

/// Yields or pauses, so that the winner of a race can continue alone. A call uses this from its
/// second lost race on. While two threads run at the same end of a FIFO, the cache line of that end
/// moves between their cores for each operation.
///
/// Benchmark: the `4to4` shapes of `channel`.
pub fn give_way() {
    if !try_yield() {
        pause(Duration::from_nanos(2 * SPIN_TIME));
    }
}

/// Spins briefly, and for longer on a larger FIFO, so that the other thread can move a batch of
/// items. This reads no clock, so a task's `poll` may call it.
///
/// Benchmark: the `cap1024` shapes of `tasks-many-threads`.
pub fn pause_for_a_batch(capacity: usize) {
    (0..(capacity / SLOTS_PER_ITEM).clamp(8, 48)).for_each(|_| spin_loop());
}

/// A short pause for a call that must not yield. It reads no clock, because reading the clock may
/// need a system call.
pub fn pause_briefly() {
    pause_for_a_batch(0);
}

/// Spins for `time`.
pub fn pause(time: Duration) {
    let end = now() + time;
    while now() < end {
        spin_loop();
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    const MILLISECOND: Nanoseconds = 1_000_000;

    fn streak(items: u32) -> Streak {
        Streak { items, ..Streak::new(0) }
    }

    #[test]
    fn the_gap_grows_with_the_streak_as_far_as_the_capacity_allows() {
        let gap = |items, slots| streak(items).gap_between_polls(slots);
        assert_eq!([0, 2, 3, 32].map(|items| gap(items, usize::MAX)), [0, 0, 200, 6000]);
        assert_eq!([0, 16, 32, 1024].map(|slots| gap(32, slots)), [0, 0, 200, 6000]);
    }

    #[test]
    fn single_items_and_batches_both_lengthen_the_streak_up_to_its_limit() {
        let streak_after = |batches: &[usize]| {
            batches.iter().for_each(|&count| count_items(Role::Receiver, count));
            Streak::take(0).items
        };
        Streak::take(0);
        assert_eq!([&[1, 5][..], &[], &[1000]].map(streak_after), [6, 0, LONGEST_STREAK]);
    }

    /// How many of 1,024 waits to receive are allowed to spin.
    fn spins(streak: Streak, time: Nanoseconds, has_succeeded: bool) -> usize {
        CREDIT.set(Credit::NONE);
        let spin =
            || Credit::earn(streak, Role::Receiver).then(|| Credit::spend(time, has_succeeded));
        (0..1024).filter_map(|_| spin()).count()
    }

    #[test]
    fn a_thread_spins_only_as_much_as_it_has_earned() {
        assert_eq!([spins(streak(2), 200, true), spins(streak(1), 1000, true)], [1024, 103]);
        // The first twenty failures cost 210 µs together, and each later one the full credit.
        assert_eq!(spins(streak(32), 1000, false), 20 + (1024 * 3200 - 210_000) / 20_000 + 1);
    }

    #[test]
    fn a_thread_that_waits_for_its_reply_spins_but_yields_now_and_then() {
        assert_eq!(spins(Streak { has_sent: true, ..streak(2) }, 1000, true), 1022);
    }

    #[test]
    fn only_a_busy_thread_that_has_woken_another_expects_a_reply() {
        let expects = |(microseconds, has_woken): (u64, bool)| {
            if has_woken {
                count_a_wake_call();
            }
            Streak::take(microseconds * 1000).expects_a_reply(microseconds * 1000)
        };
        let waits = [(1000, true), (1100, true), (1200, false), (1400, true)];
        assert_eq!(waits.map(expects), [false, true, false, false]);
    }

    #[test]
    fn polling_that_keeps_missing_is_skipped_until_it_hits_again() {
        let misses = Misses::default();
        let polls = |waits, would_hit| {
            let poll = |_: &u32| {
                let has_polled = misses.allow_polling();
                misses.record(has_polled && would_hit);
                has_polled
            };
            (0..waits).filter(poll).count()
        };
        assert_eq!([polls(8, false), polls(2510, false), polls(251, true)], [8, 10, 8]);
    }

    #[test]
    fn a_wait_that_is_close_to_its_deadline_spins_in_place_of_its_yields() {
        let (misses, partners) = (&Misses::default(), &EventCount::new());
        let deadline = Some(now() + TIME_SLICE);
        let polling = Polling { role: Role::Sender, capacity: 1, deadline, misses, partners };
        CREDIT.set(Credit::NONE);
        let mut polls = 0;
        let mut poll = || {
            polls += 1;
            false
        };
        assert!(!polling.yield_for_a_while(&mut poll, 0, false, nanoseconds()));
        // A yield is followed by one poll, and refills the credit if the core is free.
        assert_eq!((polls % POLLS_IN_A_ROW, CREDIT.get().balance), (0, 0));
    }

    #[test]
    fn wasted_yields_in_a_row_suspend_yields_for_longer_and_longer() {
        let suspension = Suspension::new();
        let waste_after = |wait: u64| {
            let resumed_at = suspension.ends_at.load(Relaxed);
            let (start, end) = (resumed_at + wait * MILLISECOND, resumed_at + 99 * MILLISECOND);
            (0..2).for_each(|_| suspension.after_a_wasted_yield(resumed_at, start, end));
            (suspension.ends_at.load(Relaxed) - end) / MILLISECOND
        };
        assert_eq!([1, 1, 1, 1, 1, 1, 7, 8, 1].map(waste_after), [0, 1, 4, 16, 64, 128, 128, 0, 1]);
    }
}
