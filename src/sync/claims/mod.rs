//! Claims on a field and its neighbours: a fast path of one CAS, and an ordered fallback.
//!
//! [`GraphLock`](super::graph_lock::GraphLock) and [`Territory`](super::Territory) are both built
//! on this module, which knows nothing of what a claim protects.
//!
//! **Promise.** Two claims *conflict* when their targets are equal or adjacent. Conflicting claims
//! never overlap, and the end of one happens before the start of the next. Other claims may
//! overlap. Claiming is blocking, but it has no deadlock, no starvation and no allocation.
//!
//! **Prior work.** GraphLab calls this promise *edge consistency*: see Low et al., "Distributed
//! GraphLab" (PVLDB 2012). The fast path is the handshake of Dekker's algorithm: raise your own
//! flag, then read the other's. The fallback avoids deadlock in the usual way, by taking its locks
//! in one global order.
//!
//! # The two paths
//!
//! Each field has a reader-writer [ticket lock](ticket_lock).
//!
//! - **The fast path** locks the target exclusively with one CAS. Then it reads each neighbour's
//!   lock. If one is held exclusively, it unlocks the target and gives up.
//! - **The fallback** locks the target exclusively and the neighbours shared, in ascending order,
//!   waiting its turn at each. Once it has them all, it unlocks the neighbours again.
//!
//! **Invariant.** Either way, a granted claim holds only its target's lock. That is enough to
//! protect the neighbours, because links go both ways: whoever claims a neighbour must get past
//! this lock, on either path.
//!
//! # Two fast claims meet
//!
//! A claims field 1 and B claims its neighbour, field 2. Each locks its own target and then reads
//! the other's. All four accesses are SeqCst, so they have one order, and whoever locks second sees
//! the other's lock. Both may give up, but they can't both succeed. With Acquire and Release, both
//! could read an old, unlocked word.
//!
//! # A fast claim meets a fallback claim
//!
//! The fields are in a row: 0, 1, 2, 3.
//!
//! 1. A locks 2 with a CAS, and reads that 1 and 3 are unlocked. A has its claim.
//! 2. B locks 1 with a CAS, and reads that 2 is locked. B unlocks 1 and starts the fallback.
//!    (`GraphLock` first yields, and tries the fast path once more.)
//! 3. B locks 0 shared and 1 exclusively. It takes a ticket for 2, and sleeps.
//! 4. A unlocks 2, sees the ticket, and wakes B.
//! 5. If A now claims 2 again, its CAS fails, because 2 has a waiter. A can't overtake B.
//! 6. B locks 2 shared. It now has all three, so no conflicting claim exists. It unlocks 0 and 2.
//! 7. From here until B unlocks 1, a fast claim on 0 or 2 gives up when it reads 1, and a fallback
//!    claim on 0 or 2 waits for 1.
//!
//! The other orders are safe too. If B locks 2 first, A's CAS fails. If A comes after B has
//! unlocked 2, A's CAS synchronises with that unlock. B locked 1 before then, so A sees that lock.
//!
//! # Why the fallback can't deadlock or starve
//!
//! A thread that waits for field `f` holds only fields below `f`. Take the highest field that has
//! waiters. Its holders are not waiting, since they could wait only for a higher field. So each of
//! them is on the fast path, which never waits, or is moving on through its fallback, or has a
//! granted claim. All of these let go in the end, and the first waiter gets its turn.
//!
//! A field serves its waiters in order, and refuses the fast path while it has any. So a waiter
//! waits only for those who were there before it.
//!
//! Both arguments assume that the holder of a claim ends it without waiting for another claim.
//!
//! Checked by `loom-tests/graph_lock.rs` and `loom-tests/territory.rs`.

mod claim;
mod fields;
pub mod graph;
mod state;
mod ticket_lock;
mod waiting_array;
mod word;

use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::shim::yield_once;
pub use claim::Claim;
use fields::Entry;
pub use fields::Fields;
use graph::{Field, Graph};
use state::Mode;
pub(super) use state::State;
use ticket_lock::TicketLock;
use waiting_array::WaitingArray;
pub use word::Word;

/// How a move locked its target field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Path {
    /// The move met no conflict. It locked the target with one CAS, and didn't wait.
    Fast,
    /// The move met a conflict. It then locked the target and its neighbours in ascending order,
    /// waiting for each if necessary.
    Fallback,
}

/// A graph with a lock word `W` and some data `D` for each field.
///
/// Every method that takes a field panics if there is no such field.
#[derive(Debug)]
pub struct Claims<W, D = ()> {
    graph: Arc<Graph>,
    entries: Box<[Entry<W, D>]>,
    sleepers: WaitingArray,
}

impl<W: Word, D> Claims<W, D> {
    /// Takes each field's [tag](Fields::tag) and data, in field order.
    pub fn new(graph: Arc<Graph>, fields: impl Iterator<Item = (u8, D)>) -> Self {
        let entry = |(tag, data)| Entry { word: W::new(State::<W>::idle(tag).bits()), data };
        Self { graph, entries: fields.map(entry).collect(), sleepers: WaitingArray::new() }
    }

    #[inline]
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn into_data(self) -> impl Iterator<Item = D> {
        self.entries.into_iter().map(|entry| entry.data)
    }

    #[inline]
    pub fn fields(&self) -> Fields<'_, W, D> {
        Fields { entries: &self.entries, sleepers: &self.sleepers }
    }

    /// The neighbourhood of `target`, ready to be read or claimed.
    #[inline(always)]
    pub fn around(&self, target: Field) -> Neighbourhood<'_, W, D> {
        let fields = self.fields();
        let (entry, neighbours) = (fields.entry(target), self.graph.neighbours(target));
        Neighbourhood { claims: self, fields, target, entry, neighbours }
    }

    #[cold]
    #[inline(never)]
    fn yield_and_claim(&self, target: Field) -> Path {
        yield_once();
        ManuallyDrop::new(self.around(target).claim(|_, _| {})).path()
    }

    #[cold]
    #[inline(never)]
    fn fallback(&self, target: Field, queued: impl Fn(Field, u32)) -> Path {
        let (fields, neighbours) = (self.fields(), self.graph.neighbours(target));
        let acquire =
            |field, mode| fields.lock(field).acquire(mode, |ticket| queued(field, ticket));
        let (below, above) = neighbours.split_at(neighbours.partition_point(|&f| f < target));
        below.iter().for_each(|&field| acquire(field, Mode::Shared));
        acquire(target, Mode::Exclusive);
        above.iter().for_each(|&field| acquire(field, Mode::Shared));
        // The target's lock is enough from here on. Unlocking the neighbours also means that a
        // leaked claim holds no shared lock, so leaks can't overflow the count of sharers.
        neighbours.iter().for_each(|&field| fields.lock(field).release(Mode::Shared));
        Path::Fallback
    }
}

/// A target and its neighbours. It holds no lock itself; a [`Claim`] is one that has been claimed.
///
/// The compiler must reload through a pointer after each atomic operation. So a claim looks its
/// addresses up once, and keeps them here, where they can stay in registers.
pub struct Neighbourhood<'a, W, D = ()> {
    claims: &'a Claims<W, D>,
    fields: Fields<'a, W, D>,
    target: Field,
    entry: &'a Entry<W, D>,
    neighbours: &'a [Field],
}

impl<'a, W: Word, D> Neighbourhood<'a, W, D> {
    /// Claims the target, waiting for conflicting claims. The fallback calls `queued` with each
    /// field that it queues for, and its ticket there.
    #[inline(always)]
    pub fn claim(self, queued: impl Fn(Field, u32)) -> Claim<'a, W, D> {
        self.claim_or(|claims, target| claims.fallback(target, queued))
    }

    /// Like [`claim`](Self::claim), but after a conflict it first yields and tries again.
    ///
    /// When claims are short, a lasting conflict means that its holder was preempted. A thread that
    /// queued at once would sleep with some locks held, and others would pile up behind it.
    #[inline(always)]
    pub fn claim_after_yielding(self) -> Claim<'a, W, D> {
        self.claim_or(Claims::yield_and_claim)
    }

    /// Claims the target unless a conflicting claim exists or is being made. It never waits.
    #[inline]
    pub fn try_claim(self) -> Option<Claim<'a, W, D>> {
        // A failing fast path locks its target for a moment. Reading first keeps a thread that
        // retries in a loop from making other tries fail.
        (self.no_neighbour_is_exclusive() && self.fast_path()).then(|| Claim::new(self, Path::Fast))
    }

    #[inline(always)]
    fn claim_or(self, slow_path: impl FnOnce(&'a Claims<W, D>, Field) -> Path) -> Claim<'a, W, D> {
        let path = if self.fast_path() { Path::Fast } else { slow_path(self.claims, self.target) };
        Claim::new(self, path)
    }

    #[inline(always)]
    fn fast_path(&self) -> bool {
        let lock = self.lock();
        if !lock.try_exclusive() {
            return false;
        }
        let claimed = self.no_neighbour_is_exclusive();
        if !claimed {
            lock.release(Mode::Exclusive);
        }
        claimed
    }

    #[inline(always)]
    fn no_neighbour_is_exclusive(&self) -> bool {
        self.neighbours.iter().all(|&field| !self.fields.lock(field).state().is_exclusive())
    }

    #[inline]
    pub fn target(&self) -> Field {
        self.target
    }

    #[inline]
    pub fn neighbours(&self) -> &'a [Field] {
        self.neighbours
    }

    #[inline]
    pub fn fields(&self) -> Fields<'a, W, D> {
        self.fields
    }

    /// The target's data.
    #[inline]
    pub fn data(&self) -> &'a D {
        &self.entry.data
    }

    /// The target's tag.
    #[inline]
    pub fn tag(&self) -> u8 {
        self.lock().state().tag()
    }

    /// The target's lock.
    #[inline]
    fn lock(&self) -> TicketLock<'a, W> {
        TicketLock { word: &self.entry.word, field: self.target, sleepers: self.fields.sleepers }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;
    use crate::sync::shim::AtomicU32;

    #[test]
    fn a_tagged_field_is_claimed_by_the_fast_path() {
        let graph = Arc::new(Graph::new([[1], [0]]).unwrap());
        let claims = Claims::<AtomicU32>::new(graph, [(5, ()), (0, ())].into_iter());
        let claim = claims.around(Field(0)).claim(|_, _| panic!("it queued"));
        assert_eq!((claim.path(), claim.tag()), (Path::Fast, 5));
        assert_eq!(format!("{claim:?}"), "Claim { target: Field(0), path: Fast }");
    }

    /// Both threads queue to share field 0. The first then waits for field 2, still sharing it.
    #[test]
    fn a_sharer_that_enters_wakes_the_sharer_behind_it() {
        let graph = Arc::new(Graph::from_edges(4, [(0, 1), (0, 3), (1, 2)]).unwrap());
        let claims = &Claims::<AtomicU32>::new(graph, [(0, ()); 4].into_iter());
        for _ in 0..20 {
            let [hub, far] = [0, 2].map(|field| claims.around(Field(field)).try_claim().unwrap());
            std::thread::scope(|scope| {
                let [_first, second] = [1, 3].map(|target| {
                    let (queued, has_queued) = std::sync::mpsc::channel();
                    let claim = move || {
                        drop(claims.around(Field(target)).claim(|_, _| _ = queued.send(())))
                    };
                    (scope.spawn(claim), has_queued.recv()).0
                });
                drop(hub);
                second.join().unwrap();
                drop(far);
            });
        }
    }
}
