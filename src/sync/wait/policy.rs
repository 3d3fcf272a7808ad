//! The waiting policy: how a refused thread spins and yields before it sleeps.
//!
//! A wait can end in three ways, and each is the best in one case:
//!
//! | It ends while the thread | It costs about | It is best when |
//! |---|---|---|
//! | spins | the time that it spins | the partner is running on another core |
//! | yields | a microsecond or two | the partner, or some worker, wants this core |
//! | sleeps | ten microseconds, half of them the partner's | the wait is long |
//!
//! So [`Polling::until`] spins, then yields, and then leaves the thread to sleep. The other rules say
//! when to skip a step. Each names the group of `cargo bench --bench race` that needs it, and about
//! what it wins there on two cores.
//!
//! A spin is limited by the clock, because a pause takes from 6 to 42 ns on different
//! processors. All of it is advice. No result depends on it, so every access is Relaxed, and a lost
//! update only misjudges one wait.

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
    /// The FIFO's.
    pub capacity: usize,
    pub deadline: Option<Instant>,
    /// The counter at this end of the FIFO.
    pub misses: &'a Misses,
    /// The threads that sleep at the other end.
    pub partners: &'a EventCount,
}

// 1. The three steps. Spinning wins 10x in `round-trip`, and yielding 2.5x in `pipeline`.

const SPIN_TIME: Nanoseconds = 1_000;
/// A pause or a look at the clock can take longer than a poll. This wins 10% in `round-trip`.
const POLLS_IN_A_ROW: u32 = 8;
/// A thread yields at least this many times, which wins 6x in `one-core`, and for at least this long.
const YIELDS: u32 = 8;
const YIELD_TIME: Nanoseconds = 10_000;
/// A yield to a busy thread can take this long, so a wait with less time left makes none.
const TIME_SLICE: Duration = Duration::from_millis(8);
/// How long a thread yields while its partner is waking up. If it slept just before the partner ran,
/// the two could go on waking each other for ever. Where a wake-up takes longer than `YIELD_TIME`,
/// this wins 5x in `round-trip`, and where a thread asks a task in `tasks-one-thread`.
const WAKE_UP_TIME: Nanoseconds = 200_000;

impl Polling<'_> {
    /// Calls `poll` until it says that the wait is over, but only for a bounded time.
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

    /// When it must not yield, it spins instead.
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

/// Returns whether the wait is over, and about how long it spun.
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

// 2. A thread in a stream polls rarely. This wins 1.7x in `channel`.
//
// Each poll takes a cache line away from the other end. So a thread that has moved many items since
// its last wait leaves a gap, in which a batch builds up. One that has only sent a request doesn't.

/// A request and its reply.
const SHORTEST_STREAK: u32 = 2;
const LONGEST_STREAK: u32 = 32;
const GAP_PER_ITEM: Nanoseconds = 200;
/// The gap must end before the other end has been through the whole FIFO, and has to wait too. So it
/// is no longer than that of a streak of one item for every so many slots.
const SLOTS_PER_ITEM: usize = 24;

/// What a thread has done since its last wait, in calls that could have waited.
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

    /// It is false for a thread that waits only now and then, since that can afford to sleep.
    fn expects_a_reply(self, now: Nanoseconds) -> bool {
        self.has_woken_a_partner && now < self.began_at + WAKE_UP_TIME
    }
}

/// Call this in a call that may wait, just before or after it moves items.
#[inline]
pub fn count_items(role: Role, count: usize) {
    // Each closure changes one field. A larger one is not always inlined, and that costs a fifth.
    let items = STREAK.with(Cell::get).items.wrapping_add(count as u32);
    STREAK.with(move |streak| streak.update(|old| Streak { items, ..old }));
    if role == Role::Sender {
        STREAK.with(|streak| streak.update(|old| Streak { has_sent: true, ..old }));
    }
    if ((items % ITEMS_PER_NOTE) as usize) < count {
        record_activity_on_core();
    }
}

/// Call this when such a call has woken a thread or a task.
#[cold]
pub fn count_a_wake_call() {
    STREAK.with(|streak| streak.update(|old| Streak { has_woken_a_partner: true, ..old }));
}

// 3. Spinning spends a credit, which each thread earns by moving items. This wins 1.5x in `one-core`.
//
// The idle end of a pipeline is never more than a microsecond from its next item, so it would spin
// for ever on a core that a worker needs. It earns too little for that, and yields instead.

const CREDIT_PER_ITEM: i64 = 100;
/// For a thread that has sent, and now waits to receive: a client, a server, or a middle stage of a
/// pipeline. This wins 2x to 4x in `reply-channel`, with several clients.
const CREDIT_PER_REQUEST: i64 = 4_000;
/// A client and its server would then never yield, and a client on the server's core would get one
/// answer per time slice. This costs up to a third in `reply-channel`, for the least client's share.
const REQUESTS_PER_YIELD: u32 = 512;
/// The most that a thread can have, or pay for one spin.
const FULL_CREDIT: i64 = 20_000;

#[derive(Clone, Copy)]
struct Credit {
    balance: i64,
    /// A spin that fails costs its time once for each failure in a row. So a thread whose partner is
    /// on its own core soon stops spinning, which wins 1.3x in `one-core`.
    failures: u16,
    requests: u32,
}

per_thread!(static CREDIT: Cell<Credit> = Cell::new(Credit::NONE));

impl Credit {
    const NONE: Self = Self { balance: 0, failures: 0, requests: 0 };

    /// Returns whether the thread may spin.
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

    /// For a thread that found its core free when it yielded, and so has nobody to make room for.
    /// This wins 1.5x in the latency of `paced`.
    fn fill() {
        CREDIT.with(|credit| credit.update(|old| Self { balance: FULL_CREDIT, ..old }));
    }
}

// 4. A quiet FIFO isn't polled. This saves a third of the CPU time in `quiet`.

/// How many waits in a row, at one end of a FIFO, have ended in a sleep. After a few, threads go to
/// sleep at once, and poll only now and then.
#[derive(Debug, Default)]
pub struct Misses(AtomicU32);

impl Misses {
    const ALLOWED: u32 = 8;
    /// A prime, so that a pattern of long and short waits can't hide the short ones.
    const POLL_EVERY: u32 = 251;

    #[inline]
    fn allow_polling(&self) -> bool {
        let misses = self.0.load(Relaxed);
        misses < Self::ALLOWED || misses.is_multiple_of(Self::POLL_EVERY)
    }

    #[inline]
    fn record(&self, is_hit: bool) {
        // The other end reads this cache line in every operation, so it is written only to change it.
        match self.0.load(Relaxed) {
            0 if is_hit => {}
            misses => self.0.store(if is_hit { 0 } else { misses.wrapping_add(1) }, Relaxed),
        }
    }
}

// 5. Yields are suspended while they hand the core to unrelated threads. This wins 10x in `crowded`.
//
// Such a yield costs a whole time slice, where a sleeper would be woken at once. A yield to one of
// our own threads may last as long, but isn't wasted. To tell the two apart, each thread that makes
// blocking calls notes the time for its core: before it yields or sleeps, and now and then while it
// is busy. The notes win 1.3x in the fan-in of `pipeline`. The suspension belongs to the process, so
// a new channel needn't learn it again.

const ITEMS_PER_NOTE: u32 = 256;
/// A yield was wasted if it returns this long after the latest note.
const LONG_SILENCE: Nanoseconds = 1_000_000;
/// A first waste may be chance, and is free. If the next comes within a time slice after yields have
/// resumed, the suspension grows by this factor.
const GROWTH: u64 = 4;
const LONGEST_SUSPENSION: Nanoseconds = 128_000_000;

/// On a larger machine, several cores share a note.
static NOTES: [CachePadded<AtomicU64>; 64] = [const { CachePadded::new(AtomicU64::new(0)) }; 64];
static SUSPENSION: CachePadded<Suspension> = CachePadded::new(Suspension::new());

fn note_of_this_core() -> Option<&'static AtomicU64> {
    current_core().map(|core| &*NOTES[core % NOTES.len()])
}

/// Call this before the thread sleeps.
#[cold]
pub fn record_activity_on_core() {
    note_of_this_core().inspect(|note| note.store(nanoseconds(), Relaxed));
}

/// Returns false, without yielding, while yields are suspended.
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
        // Several threads may have lost the same time slice. It counts once.
        if self.ends_at.compare_exchange(resumed_at, end + length, Relaxed, Relaxed).is_ok() {
            self.length.store(length, Relaxed);
        }
    }
}

// 6. After meeting another thread at the same place.

/// For a call that has lost a second race. It lets the winner go on alone. While two threads run at
/// one end, its cache line crosses between their cores for each operation. This wins 2x in `channel`,
/// from 4 to 4 threads.
pub fn give_way() {
    if !try_yield() {
        pause(Duration::from_nanos(2 * SPIN_TIME));
    }
}

/// A gap that reads no clock, as a task needs. It wins 2x at a large capacity in `tasks-many-threads`.
pub fn pause_for_a_batch(capacity: usize) {
    (0..(capacity / SLOTS_PER_ITEM).clamp(8, 48)).for_each(|_| spin_loop());
}

/// A pause for a call that must not yield. It reads no clock, which may take a system call.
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
