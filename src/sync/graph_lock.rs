//! A lock over a graph that has one value per vertex. A guard gives write access to one vertex's
//! value, and read access to the values of its neighbours. A vertex is called a [`Field`].
//!
//! **Promise.** Two guards *conflict* when their fields are equal or adjacent. Conflicting guards
//! never exist at the same time, and a guard sees everything that earlier conflicting guards wrote.
//! Guards that don't conflict can exist at the same time, even if their fields have neighbours in
//! common. So updates that run in parallel give the same result as some sequential order of those
//! updates. GraphLab calls this *edge consistency*.
//!
//! **Progress.** [`lock`](GraphLock::lock) is blocking. It has no deadlock and no starvation,
//! provided that no thread waits for a second guard while it holds one.
//! [`try_lock`](GraphLock::try_lock) and dropping a guard never wait. None of these operations
//! allocates.
//!
//! **How it works.** Each field has an atomic lock word. If there is no conflict, locking takes one
//! CAS on the field's word and one load of each neighbour's word. After a conflict, the thread
//! yields and makes the same attempt once more. If that also fails, the thread locks the field and
//! its neighbours in ascending order, and waits in a queue at each one.
//!
//! This protocol is in `src/sync/claims/mod.rs`, which explains the races and names the prior work.
//! This module adds only the values that the locks protect.
//!
//! The models in `loom-tests/graph_lock.rs` check this module.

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
/// If a thread panics while it holds a guard, the guard unlocks its field. There is no poisoning.
/// If a guard is leaked, its field and the field's neighbours can never be locked again.
///
/// A thread that waits in [`lock`](Self::lock) takes the locks of its field and the neighbours in
/// ascending order, and keeps the ones that it already has while it waits for the next. Other
/// threads may have to wait for those locks. So a guard that is held for a long time, or leaked,
/// can delay threads that lock distant fields.
///
/// # With rayon
///
/// Don't call rayon while you hold a guard. While a thread waits in `join`, `scope` or a parallel
/// iterator, it runs other jobs of the pool. If one of those jobs calls [`lock`](Self::lock), the
/// job can wait for the guard that its own thread holds, which is a deadlock.
///
/// It is safe to lock inside a parallel iterator, if the work that is done under each guard is
/// sequential. If that work must itself be parallel, there are two options:
///
/// - Copy the values, and drop the guard before you call rayon. Other threads may then change the
///   original values.
/// - Keep the guard, and call `lock` only from threads that are not in rayon's pool.
///
/// # Thread safety
///
/// Like an `RwLock`, a `GraphLock` is `Sync` only if `T` is `Sync`, since two guards may read the
/// same neighbour:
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
/// A `GraphLock` is invariant in `T`, so a short-lived reference can't be stored in place of a
/// long-lived one:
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
    /// Creates a lock in which field `i` has the value `values[i]`. `graph` can be a [`Graph`] or
    /// an `Arc<Graph>`.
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

    /// Returns the graph. The graph never changes, so reading it needs no lock.
    pub fn graph(&self) -> &Graph {
        self.claims.graph()
    }

    /// Locks `field` for writing and its neighbours for reading, waiting for conflicting guards.
    ///
    /// A thread that already holds a guard should take further guards with
    /// [`try_lock`](Self::try_lock). A second `lock` can deadlock even on a distant field, because
    /// it may queue behind a thread that is waiting for the first guard. [Calling
    /// rayon](Self#with-rayon) while holding a guard can deadlock in the same way.
    ///
    /// After a conflict, this method calls `yield_now` once. If an unrelated busy thread shares the
    /// core, that yield can cost a whole time slice. Under Linux's `SCHED_DEADLINE` policy, it
    /// gives up the rest of the thread's current period.
    ///
    /// # Panics
    /// If there is no such field.
    #[inline]
    pub fn lock(&self, field: Field) -> Guard<'_, T> {
        Guard { claim: self.claims.around(field).claim_after_yielding() }
    }

    /// Like [`lock`](Self::lock), but it never waits.
    ///
    /// Returns `None` only if this field or a neighbour has a guard, or if another thread is in the
    /// middle of locking one of them. Two simultaneous calls on adjacent fields may both fail.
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

    /// Returns the value of `field` without locking, since `&mut self` proves that no guard is in
    /// use.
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

    /// Consumes the lock, and returns the values in field order.
    pub fn into_inner(self) -> Vec<T> {
        self.claims.into_data().map(|value| value.0.into_inner()).collect()
    }
}

/// Calls `try_lock` on each field in turn, and prints `<locked>` for a field if the call fails.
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

/// Gives write access to one field's value through `DerefMut`, and read access to the values of its
/// neighbours. Dropping the guard unlocks the field.
///
/// The guard's methods shadow any methods of `T` that have the same names. To call such a method of
/// `T`, dereference the guard first:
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
/// A reference to a value can't outlive the guard:
///
/// ```compile_fail,E0515
/// # use lockfree_games::sync::graph_lock::{Field, GraphLock};
/// fn escape(lock: &GraphLock<u8>) -> Option<(Field, &u8)> {
///     let guard = lock.lock(Field(0));
///     guard.neighbours().next()
/// }
/// ```
///
/// A guard is `Send` and `Sync` only if the lock is `Sync`. Otherwise a second thread could read a
/// neighbour's value through the guard, while the first thread reads the same value through another
/// guard:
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
/// Like the lock, a guard is invariant in `T`:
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

    /// Iterates over the neighbours and their values, in ascending field order.
    #[inline]
    pub fn neighbours(&self) -> Neighbours<'_, T> {
        Neighbours { fields: self.claim.neighbours().iter(), values: self.claim.fields() }
    }

    /// Returns the field's value and its neighbours together, so that you can change the value
    /// while you read the neighbours.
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

/// An iterator over the neighbours of a locked field and their values. [`Guard::neighbours`]
/// creates it.
///
/// The compiler warns if the iterator is not used:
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
