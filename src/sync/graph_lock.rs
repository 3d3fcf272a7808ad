//! One value per vertex of a graph, and a lock that lends one value for writing and its neighbours
//! for reading. A vertex is called a [`Field`].
//!
//! **Promise.** Two guards *conflict* when their fields are equal or adjacent. Conflicting guards
//! never exist together, and each sees all that the earlier ones wrote. Other guards can overlap,
//! even if they have neighbours in common. So a parallel run of updates has the result of some
//! sequential run. GraphLab calls this *edge consistency*.
//!
//! **Progress.** [`lock`](GraphLock::lock) is blocking, with no deadlock and no starvation.
//! [`try_lock`](GraphLock::try_lock) and dropping a guard never wait. None of them allocates.
//!
//! **How it works.** With no conflict, locking is one CAS on the field's own word and a read of
//! each neighbour's word. After a conflict, a thread yields and tries that once more. Then it
//! queues for the field and its neighbours in ascending order.
//! `src/sync/claims/mod.rs` walks through the races and names the prior work.
//! This module only puts a value behind each of those claims.
//!
//! Checked by `loom-tests/graph_lock.rs`.

#![allow(unsafe_code)]

use std::fmt;
use std::iter::FusedIterator;
use std::ops::{Deref, DerefMut};
use std::slice;
use std::sync::Arc;

pub use super::claims::graph::{Field, Graph, GraphError};
use super::claims::{Claim, Claims, Fields};
use super::shim::{AtomicU64, UnsafeCell};

/// A value for each field of a [`Graph`], shared by reference among any number of threads.
///
/// ```
/// use lockfree_games::sync::graph_lock::{Field, Graph, GraphLock};
///
/// let row = Graph::from_edges(4, [(0, 1), (1, 2), (2, 3)])?;
/// let lock = GraphLock::new(row, vec![1, 0, 0, 10]);
/// std::thread::scope(|scope| {
///     for field in [Field(1), Field(2)] {
///         let lock = &lock;
///         scope.spawn(move || {
///             let mut guard = lock.lock(field);
///             *guard = guard.neighbours().map(|(_field, value)| value).sum();
///         });
///     }
/// });
/// // One update came first, and the other saw it.
/// let values: Vec<u32> = lock.into_inner();
/// assert!(values == [1, 1, 11, 10] || values == [1, 11, 10, 10]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A panic under a guard unlocks it, and there is no poisoning. A leaked guard keeps its field and
/// the neighbours locked for good.
///
/// A waiting thread holds the lower-numbered fields of its neighbourhood, and others may queue for
/// those. So a guard that is held for long, or leaked, can hold up fields that are far from it.
///
/// # With rayon
///
/// Don't call rayon under a guard. While a thread waits in `join`, `scope` or a parallel iterator,
/// it runs other jobs of the pool. If one of those calls [`lock`](Self::lock), it can wait for the
/// guard further up its own stack, and that is a deadlock.
///
/// It is safe to lock inside a parallel iterator, if the work under each guard is sequential. For
/// work that must itself be parallel, copy the values and drop the guard first, though they may
/// then change. Or keep the guard, and call `lock` only from plain threads, never from the pool's.
///
/// # Thread safety
///
/// Like an `RwLock`, it is `Sync` only if `T` is `Sync`, since two guards may read one neighbour:
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// fn test(lock: lockfree_games::sync::graph_lock::GraphLock<std::cell::Cell<u8>>) { share(lock) }
/// ```
///
/// `T` must also be `Send`, since any thread can move a value out through a guard:
///
/// ```compile_fail,E0277
/// # use {lockfree_games::sync::graph_lock::GraphLock, std::sync::MutexGuard};
/// fn share(_: impl Sync) {}
/// fn test(lock: GraphLock<MutexGuard<'_, u8>>) { share(lock) }
/// ```
///
/// It is invariant in `T`, so nobody can store a short-lived reference as a long-lived one:
///
/// ```compile_fail
/// # use lockfree_games::sync::graph_lock::GraphLock;
/// fn shorten<'a>(lock: &'a GraphLock<&'static str>) -> &'a GraphLock<&'a str> { lock }
/// ```
pub struct GraphLock<T> {
    claims: Claims<AtomicU64, Value<T>>,
}

/// A field's value. It is written only under a claim on its field, and read only under a claim on
/// its field or on a neighbour.
struct Value<T>(UnsafeCell<T>);

// SAFETY: claims keep each write apart from all other accesses. Several threads may have `&T` at
// once, which needs `Sync`, and any thread may get `&mut T`, which needs `Send`.
unsafe impl<T: Send + Sync> Sync for Value<T> {}

impl<T> GraphLock<T> {
    /// Gives field `i` the value `values[i]`. The graph is a [`Graph`] or an `Arc<Graph>`.
    ///
    /// # Panics
    /// If there are more or fewer values than fields.
    #[track_caller]
    pub fn new(graph: impl Into<Arc<Graph>>, values: Vec<T>) -> Self {
        let graph: Arc<Graph> = graph.into();
        let (fields, given) = (graph.fields().len(), values.len());
        assert!(fields == given, "a graph of {fields} fields needs {fields} values, not {given}");
        let untagged = values.into_iter().map(|value| (0, Value(UnsafeCell::new(value))));
        Self { claims: Claims::new(graph, untagged) }
    }

    /// The graph, which needs no lock.
    pub fn graph(&self) -> &Graph {
        self.claims.graph()
    }

    /// Locks `field` for writing and its neighbours for reading, waiting for conflicting guards.
    ///
    /// A thread that already has a guard should take others with [`try_lock`](Self::try_lock).
    /// This method could deadlock even on a distant field, because it may queue behind a thread
    /// that is waiting for the first guard. A call to [rayon](Self#with-rayon) under a guard can
    /// do the same.
    ///
    /// After a conflict it yields once. Beside an unrelated busy thread that can cost a time slice,
    /// and under `SCHED_DEADLINE` the rest of the period.
    ///
    /// # Panics
    /// If there is no such field.
    #[inline]
    pub fn lock(&self, field: Field) -> Guard<'_, T> {
        Guard { claim: self.claims.around(field).claim_after_yielding() }
    }

    /// Like [`lock`](Self::lock), but it never waits.
    ///
    /// It returns `None` only if this field or a neighbour has a guard, or another thread is in the
    /// middle of locking one of them. Two tries on adjacent fields at one instant may both fail.
    ///
    /// ```
    /// use lockfree_games::sync::graph_lock::{Field, Graph, GraphLock};
    ///
    /// let lock = GraphLock::new(Graph::from_edges(3, [(0, 1), (1, 2)])?, vec!['a', 'b', 'c']);
    /// let first = lock.lock(Field(0));
    /// assert!(lock.try_lock(Field(1)).is_none());
    /// assert_eq!(lock.try_lock(Field(2)).as_deref(), Some(&'c'));
    /// drop(first);
    /// assert!(lock.try_lock(Field(1)).is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If there is no such field.
    #[inline]
    pub fn try_lock(&self, field: Field) -> Option<Guard<'_, T>> {
        self.claims.around(field).try_claim().map(|claim| Guard { claim })
    }

    /// The value of `field`. It takes no lock, since `&mut self` shows that no guard is in use.
    ///
    /// ```
    /// use lockfree_games::sync::graph_lock::{Field, Graph, GraphLock};
    ///
    /// let mut lock = GraphLock::new(Graph::from_edges(2, [(0, 1)])?, vec![1, 2]);
    /// *lock.get_mut(Field(1)) += 10;
    /// assert_eq!(lock.into_inner(), [1, 12]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If there is no such field.
    pub fn get_mut(&mut self, field: Field) -> &mut T {
        // SAFETY: every other reference to a value borrows the lock, which is borrowed exclusively.
        self.claims.fields().data(field).0.with_mut(|ptr| unsafe { &mut *ptr })
    }

    /// The values, in field order.
    pub fn into_inner(self) -> Vec<T> {
        self.claims.into_data().map(|value| value.0.into_inner()).collect()
    }
}

/// It tries to lock each field in turn, and prints `<locked>` where that fails.
impl<T: fmt::Debug> fmt::Debug for GraphLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("GraphLock ")?;
        let mut map = f.debug_map();
        for field in self.graph().fields() {
            match self.try_lock(field) {
                Some(guard) => map.entry(&field.0, &*guard),
                None => map.entry(&field.0, &format_args!("<locked>")),
            };
        }
        map.finish()
    }
}

/// Dereferences to one field's value, and lends its neighbours' values. Dropping it unlocks.
///
/// The guard's own methods shadow those of `T` with the same names. Dereference it to call those:
///
/// ```
/// # use lockfree_games::sync::graph_lock::{Field, Graph, GraphLock};
/// struct Farm;
/// impl Farm {
///     fn field(&self) -> &str { "wheat" }
/// }
///
/// let lock = GraphLock::new(Graph::from_edges(1, [])?, vec![Farm]);
/// let guard = lock.lock(Field(0));
/// assert_eq!((guard.field(), (*guard).field()), (Field(0), "wheat"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// No reference outlives the guard:
///
/// ```compile_fail,E0515
/// # use lockfree_games::sync::graph_lock::{Field, GraphLock};
/// fn escape(lock: &GraphLock<u8>) -> Option<(Field, &u8)> {
///     let guard = lock.lock(Field(0));
///     guard.neighbours().next()
/// }
/// ```
///
/// A guard is `Send` and `Sync` only if the lock is `Sync`. Otherwise it could take a neighbour's
/// value to another thread, while a second guard reads that value on this one:
///
/// ```compile_fail,E0277
/// # use lockfree_games::sync::graph_lock::Guard;
/// fn send(_: impl Send) {}
/// fn test(guard: Guard<'_, std::cell::Cell<u8>>) { send(guard) }
/// ```
///
/// ```compile_fail,E0277
/// # use lockfree_games::sync::graph_lock::Guard;
/// fn share(_: impl Sync) {}
/// fn test(guard: Guard<'_, std::cell::Cell<u8>>) { share(guard) }
/// ```
///
/// Like the lock, it is invariant in `T`:
///
/// ```compile_fail
/// # use lockfree_games::sync::graph_lock::Guard;
/// fn shorten<'a>(guard: Guard<'a, &'static str>) -> Guard<'a, &'a str> { guard }
/// ```
#[must_use = "dropping a guard unlocks its field"]
pub struct Guard<'a, T> {
    claim: Claim<'a, AtomicU64, Value<T>>,
}

impl<T> Guard<'_, T> {
    /// The field that is locked for writing.
    #[inline]
    pub fn field(&self) -> Field {
        self.claim.target()
    }

    /// Each neighbour with its value, in ascending order.
    #[inline]
    pub fn neighbours(&self) -> Neighbours<'_, T> {
        Neighbours { fields: self.claim.neighbours().iter(), values: self.claim.fields() }
    }

    /// The field's value and its neighbours together, to change one while reading the others.
    ///
    /// ```
    /// use lockfree_games::sync::graph_lock::{Field, Graph, GraphLock};
    ///
    /// let row = Graph::from_edges(3, [(0, 1), (1, 2)])?;
    /// let lock = GraphLock::new(row, vec![vec![1], vec![2], vec![3]]);
    /// let mut guard = lock.lock(Field(1));
    /// let (own, neighbours) = guard.value_and_neighbours();
    /// neighbours.for_each(|(_field, theirs)| own.extend(theirs));
    /// assert_eq!(*guard, [2, 1, 3]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn value_and_neighbours(&mut self) -> (&mut T, Neighbours<'_, T>) {
        // SAFETY: as in `deref_mut`. A `Graph` never makes a field its own neighbour.
        (self.claim.data().0.with_mut(|ptr| unsafe { &mut *ptr }), self.neighbours())
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: only this guard can write the value, and it is borrowed shared.
        self.claim.data().0.with(|ptr| unsafe { &*ptr })
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: any other guard that could reach the value would conflict with this one, and this
        // one is borrowed exclusively.
        self.claim.data().0.with_mut(|ptr| unsafe { &mut *ptr })
    }
}

impl<T: fmt::Debug> fmt::Debug for Guard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").field("field", &self.field()).field("value", &**self).finish()
    }
}

/// The neighbours of a locked field, with their values. See [`Guard::neighbours`].
///
/// Leaving it unused is a warning:
///
/// ```compile_fail
/// #![deny(unused_must_use)]
/// fn forget_to_iterate(guard: lockfree_games::sync::graph_lock::Guard<'_, u8>) {
///     guard.neighbours();
/// }
/// ```
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Neighbours<'a, T> {
    fields: slice::Iter<'a, Field>,
    values: Fields<'a, AtomicU64, Value<T>>,
}

impl<'a, T> Iterator for Neighbours<'a, T> {
    type Item = (Field, &'a T);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let field = *self.fields.next()?;
        // SAFETY: a guard on an adjacent field is borrowed for `'a`. Until it is dropped, nobody
        // can claim this field, and so nobody can write its value.
        Some((field, self.values.data(field).0.with(|ptr| unsafe { &*ptr })))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.fields.size_hint()
    }
}

impl<T> ExactSizeIterator for Neighbours<'_, T> {}

impl<T> FusedIterator for Neighbours<'_, T> {}

impl<T> Clone for Neighbours<'_, T> {
    fn clone(&self) -> Self {
        Self { fields: self.fields.clone(), values: self.values }
    }
}

impl<T: fmt::Debug> fmt::Debug for Neighbours<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
