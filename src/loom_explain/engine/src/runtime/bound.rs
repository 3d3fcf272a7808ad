//! What one execution may spend, in a search that is not to try everything.
//!
//! Most bugs need few *preemptions*: switches away from a thread that could go on (Musuvathi and Qadeer,
//! "Iterative context bounding for systematic testing of multithreaded programs", PLDI 2007). A bound on
//! them makes a search much smaller. At a yield it is the other way round: a switch is free, and going
//! on counts as a preemption.
//!
//! But the reductions of the exact search assume that every other order is tried somewhere else, and
//! that other order may now be too expensive. So under a bound, four rules are more careful (after Coons,
//! Musuvathi and McKinley, "Bounded partial-order reduction", OOPSLA 2013):
//!
//! 1. A step races with the last conflicting step of *each* other thread.
//! 2. A race is also reversed at the start of the rival's uninterrupted run, where a switch costs no more.
//! 3. A thread sleeps on all that its uninterrupted run touched, and not only on its next step.
//! 4. A few accesses may be *early*: they miss a write, though reversing their race has the same result.

/// The limits of one search.
#[derive(Clone, Copy)]
pub struct Limits {
    pub preemptions: Option<usize>,
    /// How many accesses may be early.
    pub early: usize,
    /// How many accesses may miss a word's latest write.
    pub old: usize,
    /// Whether a weak CAS may fail, and a wait may end, for no reason.
    pub spurious: bool,
    /// Whether choices are made that loom doesn't make, or that put SeqCst operations out of order.
    pub unusual: bool,
}

impl Limits {
    /// The search that a model with this bound asks for.
    pub fn new(preemptions: Option<usize>, spurious: bool) -> Self {
        let early = usize::from(preemptions.is_some());
        Self { preemptions, early, old: usize::MAX, spurious, unusual: true }
    }
}

/// What a choice uses up.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub preemption: bool,
    pub early: bool,
    pub old: bool,
    pub unusual: bool,
    pub spurious: Option<Spurious>,
}

/// A loop that retries would never end if these were unlimited.
#[derive(Clone, Copy, PartialEq)]
pub enum Spurious {
    /// Of a weak CAS, once per execution.
    Failure,
    /// From `park` or a condition variable, once per execution.
    WakeUp,
    /// From a `Notify` or `block_on`, once per object, as on loom.
    Notification,
}

impl Cost {
    /// Loom makes only the last kind. The others count as a preemption, because a search in which they
    /// are free is several times larger.
    pub fn spurious(kind: Spurious) -> Self {
        let is_new = kind != Spurious::Notification;
        Self { preemption: is_new, unusual: is_new, spurious: Some(kind), ..Self::default() }
    }
}

/// What is left of the limits in this execution.
#[derive(Clone, Copy)]
pub struct Budget {
    left: Limits,
    may_fail: bool,
    may_wake: bool,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { left: limits, may_fail: limits.spurious, may_wake: limits.spurious }
    }

    pub fn is_bounded(&self) -> bool {
        self.left.preemptions.is_some()
    }

    pub fn can_preempt(&self) -> bool {
        self.left.preemptions != Some(0)
    }

    pub fn allows(&self, cost: Cost) -> bool {
        let allows_spurious = cost.spurious.is_none_or(|kind| match kind {
            Spurious::Failure => self.may_fail,
            Spurious::WakeUp => self.may_wake,
            Spurious::Notification => self.left.spurious,
        });
        allows_spurious
            && (!cost.preemption || self.can_preempt())
            && (!cost.early || self.left.early > 0)
            && (!cost.old || self.left.old > 0)
            && (!cost.unusual || self.left.unusual)
    }

    pub fn spend(&mut self, cost: Cost) {
        if cost.preemption {
            self.preempt();
        }
        self.left.early -= usize::from(cost.early);
        self.left.old -= usize::from(cost.old);
        self.may_fail &= cost.spurious != Some(Spurious::Failure);
        self.may_wake &= cost.spurious != Some(Spurious::WakeUp);
    }

    pub fn preempt(&mut self) {
        self.left.preemptions = self.left.preemptions.map(|left| left.saturating_sub(1));
    }
}
