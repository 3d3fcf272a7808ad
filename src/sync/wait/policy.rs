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
//! So [`Polling::until`] spins, then yields, and then leaves the thread to sleep. The rest of this file finds
//! out when to skip a step. `docs/performance.md` shows what each [`Part`] wins.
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
use crate::sync::event_count::time_left;
use crate::sync::shim::{AtomicU32, current_core, nanoseconds, now, per_thread, yield_now};
use crate::sync::wait::ablation::{Part, is_on, spin_loop};

type Nanoseconds = u64;
const MICROSECOND: Nanoseconds = 1000;
const MILLISECOND: Nanoseconds = 1000 * MICROSECOND;

/// What the policy needs to know of one wait.
#[derive(Clone, Copy)]
pub struct Polling<'a> {
    /// The FIFO's.
    pub capacity: usize,
    pub deadline: Option<Instant>,
    /// The counter at this end of the FIFO.
    pub misses: &'a Misses,
    /// The threads that sleep at the other end.
    pub partners: &'a EventCount,
}

// 1. The three steps.

const SPIN_TIME: Nanoseconds = MICROSECOND;
const POLLS_IN_A_ROW: u32 = 8;
/// A thread yields at least this many times, and for at least this long.
const YIELDS: u32 = 8;
const YIELD_TIME: Nanoseconds = 10 * MICROSECOND;
/// A yield to a busy thread can take this long, so a wait with less time left makes none.
const TIME_SLICE: Duration = Duration::from_millis(8);

impl Polling<'_> {
    /// Calls `poll` until it says that the wait is over, but only for a bounded time.
    #[inline]
    pub fn until(self, mut poll: impl FnMut() -> bool) {
        let start = nanoseconds();
        let expects_a_reply = expects_a_reply(start);
        let is_over = self.misses.allow_polling() && {
            let streak = take_streak();
            let gap = gap_between_polls(streak, self.capacity);
            spin_on_credit(&mut poll, gap, streak, start)
                || self.yield_for_a_while(&mut poll, gap, expects_a_reply, start)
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
        while is_on(Part::Yielding) {
            let left = time_left(self.deadline).unwrap_or(Duration::MAX);
            let is_waking =
                is_on(Part::WakingPartner) && (expects_a_reply || self.partners.is_waking());
            let patience = if is_waking { WAKE_UP_TIME } else { YIELD_TIME };
            if left.is_zero() || (yields >= YIELDS && since(start) >= patience) {
                break;
            }
            yields += 1;
            let has_yielded = left > TIME_SLICE && try_yield();
            let is_over = if has_yielded { poll() } else { spin(poll, gap, nanoseconds()).0 };
            if is_over {
                return true;
            }
        }
        false
    }
}

#[inline]
fn spin_on_credit(
    poll: &mut impl FnMut() -> bool,
    gap: Nanoseconds,
    streak: u64,
    start: Nanoseconds,
) -> bool {
    is_on(Part::Spinning) && earn_credit(streak) && {
        let (is_over, time) = spin(poll, gap, start);
        spend_credit(time, is_over);
        is_over
    }
}

/// Returns whether the wait is over, and about how long it spun.
#[inline]
fn spin(
    poll: &mut impl FnMut() -> bool,
    gap: Nanoseconds,
    start: Nanoseconds,
) -> (bool, Nanoseconds) {
    // A pause or a look at the clock can take longer than a poll, so they don't follow each one.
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

// 2. A thread in a stream polls rarely.
//
// Each poll takes a cache line away from the other end. So a thread that has moved many items since
// its last wait leaves a gap, in which a batch builds up. One that has only sent a request doesn't.

/// A request and its reply.
const SHORTEST_STREAK: u64 = 2;
const LONGEST_STREAK: u64 = 32;
const GAP_PER_ITEM: Nanoseconds = 200;
/// The gap must end before the other end has been through the whole FIFO, and has to wait too.
const GAP_PER_SLOT: Nanoseconds = 8;
/// In a FIFO of this size that leaves no time at all.
const SLOTS_WITHOUT_A_GAP: usize = 16;

per_thread!(static ITEMS: Cell<u64> = Cell::new(0));
per_thread!(static ITEMS_AT_THE_LAST_WAIT: Cell<u64> = Cell::new(0));

/// Call this when a call that could have waited has moved items.
#[inline]
pub fn count_items(items: usize) {
    let total = ITEMS.with(|total| {
        total.update(|total| total.wrapping_add(items as u64));
        total.get()
    });
    if total % ITEMS_PER_NOTE < items as u64 && is_on(Part::NotesWhileBusy) {
        record_activity_on_core();
    }
}

#[inline]
fn take_streak() -> u64 {
    let total = ITEMS.with(Cell::get);
    total.wrapping_sub(ITEMS_AT_THE_LAST_WAIT.with(|last| last.replace(total))).min(LONGEST_STREAK)
}

#[inline]
fn gap_between_polls(streak: u64, capacity: usize) -> Nanoseconds {
    let slots = capacity.saturating_sub(SLOTS_WITHOUT_A_GAP) as u64;
    let wanted = streak.saturating_sub(SHORTEST_STREAK) * GAP_PER_ITEM;
    if is_on(Part::Gaps) { wanted.min(slots.saturating_mul(GAP_PER_SLOT)) } else { 0 }
}

// 3. Spinning spends a credit, which each thread earns by moving items.
//
// The idle end of a pipeline is never more than a microsecond from its next item, so it would spin
// for ever on a core that a worker needs. It earns too little for that, and yields instead. A thread
// that finds its core free when it yields has nobody to make room for, and gets a full credit.

const CREDIT_PER_ITEM: i64 = 100;
const FULL_CREDIT: i64 = 20 * MICROSECOND as i64;
/// A spin that fails costs its time once for each failure in a row, up to this many. So a thread
/// whose partner is on its own core soon stops spinning.
const MOST_FAILURES: u64 = 32;

per_thread!(static CREDIT: Cell<i64> = Cell::new(0));
per_thread!(static FAILURES: Cell<u64> = Cell::new(0));

/// Returns whether the thread may spin.
#[inline]
fn earn_credit(items: u64) -> bool {
    CREDIT.with(|credit| {
        credit.update(|credit| (credit + items as i64 * CREDIT_PER_ITEM).min(FULL_CREDIT));
        credit.get() > 0 || !is_on(Part::Credit)
    })
}

#[inline]
fn spend_credit(time: Nanoseconds, has_succeeded: bool) {
    let failures = FAILURES.with(|failures| {
        failures.update(|count| if has_succeeded { 0 } else { MOST_FAILURES.min(count + 1) });
        if is_on(Part::RisingCost) { failures.get() } else { 0 }
    });
    // The thread may have been preempted, and that time wasn't spent on spinning.
    let cost = (time as i64).min(FULL_CREDIT) * failures.max(1) as i64;
    CREDIT.with(|credit| credit.update(|credit| credit.saturating_sub(cost)));
}

// 4. A thread yields for longer while its partner is waking up.
//
// If it slept just before the partner ran, the partner would have to wake it in turn, and the two
// could go on like that for ever. The partner may be at this FIFO's other end, or at that of the
// FIFO to which we have just sent a request.

const WAKE_UP_TIME: Nanoseconds = 200 * MICROSECOND;

per_thread!(static HAS_WOKEN_A_THREAD: Cell<bool> = Cell::new(false));
per_thread!(static LAST_WAIT_AT: Cell<Nanoseconds> = Cell::new(0));

/// Call this when a call that could have waited has made a wake call.
#[cold]
pub fn count_a_wake_call() {
    HAS_WOKEN_A_THREAD.with(|has_woken| has_woken.set(true));
}

/// It is false for a thread that waits only now and then, since that can afford to sleep.
#[inline]
fn expects_a_reply(start: Nanoseconds) -> bool {
    let is_busy = start < LAST_WAIT_AT.with(|last| last.replace(start)) + WAKE_UP_TIME;
    HAS_WOKEN_A_THREAD.with(Cell::take) && is_busy
}

// 5. A quiet FIFO isn't polled.

/// How many waits in a row, at one end of a FIFO, have ended in a sleep, polled or not. After a few, threads go to
/// sleep at once, and poll only now and then. So a quiet FIFO costs what a condition variable does.
#[derive(Debug, Default)]
pub struct Misses(AtomicU32);

impl Misses {
    const ALLOWED: u32 = 8;
    /// A prime, so that a pattern of long and short waits can't hide the short ones.
    const POLL_EVERY: u32 = 251;

    #[inline]
    fn allow_polling(&self) -> bool {
        let misses = self.0.load(Relaxed);
        misses < Self::ALLOWED || misses.is_multiple_of(Self::POLL_EVERY) || !is_on(Part::Quiet)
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

// 6. Yields are suspended while they hand the core to unrelated threads.
//
// Such a yield costs a whole time slice, where a sleeper would be woken at once. A yield to one of
// our own threads may last as long, but isn't wasted. To tell the two apart, each thread that uses a
// FIFO notes the time for its core: before it yields or sleeps, and now and then while it is busy.
// The suspension belongs to the process, so a new channel needn't learn it again.

const ITEMS_PER_NOTE: u64 = 256;
/// A yield was wasted if it returns this long after the latest note.
const LONG_SILENCE: Nanoseconds = MILLISECOND;
/// A first waste may be chance, and is free. If the next comes this soon after yields have resumed,
/// the suspension grows.
const SOON: Nanoseconds = 10 * MILLISECOND;
const GROWTH: u64 = 4;
const LONGEST_SUSPENSION: Nanoseconds = 128 * MILLISECOND;

/// On a larger machine, several cores share a note.
static NOTES: [CachePadded<AtomicU64>; 64] = [const { CachePadded::new(AtomicU64::new(0)) }; 64];
static SUSPENSION: CachePadded<Suspension> = CachePadded::new(Suspension::new());

fn note_of_this_core() -> Option<&'static AtomicU64> {
    current_core().filter(|_| is_on(Part::Notes)).map(|core| &*NOTES[core % NOTES.len()])
}

/// Call this before the thread sleeps.
#[cold]
pub fn record_activity_on_core() {
    note_of_this_core().inspect(|note| note.store(nanoseconds(), Relaxed));
}

/// Returns false, without yielding, while yields are suspended.
fn try_yield() -> bool {
    let (start, resumed_at) = (nanoseconds(), SUSPENSION.ends_at.load(Relaxed));
    if start < resumed_at && is_on(Part::Suspension) {
        return false;
    }
    let note = note_of_this_core().inspect(|note| note.store(start, Relaxed));
    yield_now();
    let (latest_note, end) = (note.map_or(start, |note| note.load(Relaxed)), nanoseconds());
    if end.saturating_sub(latest_note) >= LONG_SILENCE {
        SUSPENSION.after_a_wasted_yield(resumed_at, start, end);
    } else if latest_note == start && is_on(Part::FreeCore) {
        CREDIT.with(|credit| credit.set(FULL_CREDIT));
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
        let length = match resumed_at > 0 && start < resumed_at + SOON {
            true => (self.length.load(Relaxed) * GROWTH).clamp(LONG_SILENCE, LONGEST_SUSPENSION),
            false => 0,
        };
        // Several threads may have lost the same time slice. It counts once.
        if self.ends_at.compare_exchange(resumed_at, end + length, Relaxed, Relaxed).is_ok() {
            self.length.store(length, Relaxed);
        }
    }
}

/// Lets each variant in a race start with nothing learnt.
#[cfg(feature = "ablation")]
pub fn resume_yields() {
    SUSPENSION.ends_at.store(0, Relaxed);
}

// 7. After a lost race.

/// Lets the thread that won go on alone. While two threads run at one end, its cache line crosses
/// between their cores for each operation, so the two are slower than either would be.
pub fn give_way() {
    if !is_on(Part::GivingWay) {
        pause_briefly();
    } else if !try_yield() {
        pause(Duration::from_nanos(2 * SPIN_TIME));
    }
}

/// Spins for `time`.
pub fn pause(time: Duration) {
    let end = now() + time;
    while now() < end {
        spin_loop();
    }
}

/// A pause for a call that must not yield. It reads no clock, which may take a system call.
pub fn pause_briefly() {
    (0..8).for_each(|_| spin_loop());
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn the_gap_grows_with_the_streak_as_far_as_the_capacity_allows() {
        assert_eq!(
            [0, 2, 3, 32].map(|streak| gap_between_polls(streak, usize::MAX)),
            [0, 0, 200, 6000]
        );
        assert_eq!([0, 16, 32, 1024].map(|slots| gap_between_polls(32, slots)), [0, 0, 128, 6000]);
    }

    #[test]
    fn single_items_and_batches_both_lengthen_the_streak_up_to_its_limit() {
        let streak_after = |batches: &[usize]| {
            batches.iter().copied().for_each(count_items);
            take_streak()
        };
        take_streak();
        assert_eq!([&[1, 5][..], &[], &[1000]].map(streak_after), [6, 0, LONGEST_STREAK]);
    }

    #[test]
    fn a_thread_spins_only_as_much_as_it_has_earned() {
        let spins = |items, time, has_succeeded| {
            CREDIT.set(0);
            let spin = |_: &u32| earn_credit(items).then(|| spend_credit(time, has_succeeded));
            (0..1000).filter(|wait| spin(wait).is_some()).count()
        };
        assert_eq!([spins(2, 200, true), spins(1, 1000, true)], [1000, 100]);
        // Once the cost has risen to its limit, one wait in ten spins.
        assert_eq!([spins(32, 1000, false), spins(32, 1000, false)], [116, 100]);
    }

    #[test]
    fn only_a_busy_thread_that_has_woken_another_expects_a_reply() {
        let expects = |(microseconds, has_woken)| {
            if has_woken {
                count_a_wake_call();
            }
            expects_a_reply(microseconds * MICROSECOND)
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
        let polling = Polling { capacity: 1, deadline, misses, partners };
        CREDIT.set(0);
        let mut polls = 0;
        let mut poll = || {
            polls += 1;
            false
        };
        assert!(!polling.yield_for_a_while(&mut poll, 0, false, nanoseconds()));
        // A yield is followed by one poll, and refills the credit if the core is free.
        assert_eq!((polls % POLLS_IN_A_ROW, CREDIT.get()), (0, 0));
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
        assert_eq!(
            [1, 1, 1, 1, 1, 1, 9, 10, 1].map(waste_after),
            [0, 1, 4, 16, 64, 128, 128, 0, 1]
        );
    }
}
