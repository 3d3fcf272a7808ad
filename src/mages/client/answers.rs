//! What has become of the casts that were sent.
//!
//! A refused cast gets no reply. A performed one is answered with the pouch, in a datagram that
//! looks just like a tick's and names no cast. So there are only two proofs:
//!
//! - A divination is confirmed by its sight.
//! - A summon or a fireball is confirmed when the pouch has fallen further than the ticks and all
//!   the other casts could have taken it. It has then been paid for, so it will be performed.
//!
//! A tick takes at most one pebble. The server's threads send independently, so a datagram can be
//! overtaken and carry an old pouch. Therefore a rise counts for nothing while casts are under way.
//!
//! The proofs assume that no datagram is lost, and that a batch which has been closed causes no
//! further payment and no overtaking. How many casts still wait, and the income, are only estimates.
//! They decide how long to wait and when to warn, and never confirm anything.

use std::mem;
use std::time::{Duration, Instant};

use crate::mages::protocol::{Cast, Spell};
use crate::mages::rules::cost;

/// A batch is closed after this long without a cast, a payment or a sight.
pub const PATIENCE: Duration = Duration::from_secs(2);
/// The same, when a cast seems paid for but not answered, so that a slow familiar is at work.
const PATIENCE_ONCE_PAID: Duration = Duration::from_secs(10);
/// The same, when every cast is confirmed, so that only overtaken datagrams can still come.
const PATIENCE_ONCE_CONFIRMED: Duration = Duration::from_millis(300);
/// Bounds the memory of an endless script. The largest queue of a server holds half as many.
const MAX_BATCH: usize = 1 << 21;
const LOWEST_INCOME: i64 = -1;

/// A cast, with the time at which it was sent.
pub type Sent = (Cast, Instant);

/// Casts that are under way together.
#[derive(Default)]
struct Batch {
    /// In the order of `Spell::ALL`.
    unconfirmed: [Vec<Sent>; 3],
    /// How many of the unconfirmed divinations have had a sight.
    sights: usize,
    /// How far the pouch has fallen to its lowest, less what ticks and confirmed casts explain.
    /// The unconfirmed casts have paid at least this.
    paid: i64,
    /// An estimate of what the casts will still take from the pouch.
    due: i64,
    /// A cast was sent before the first datagram, so there is no earlier pouch to compare with.
    is_early: bool,
    /// A tick has shown a payment, and no answer has followed.
    is_familiar_at_work: bool,
}

#[derive(Default)]
pub struct Answers {
    /// `None` until the server's first datagram, which is the only sign that the game has begun.
    pub pouch: Option<u16>,
    /// What the latest tick seems to have paid.
    pub income: Option<i64>,
    /// The lowest pouch since the last datagram that came with no batch open.
    lowest: Option<u16>,
    follows_sight: bool,
    batch: Batch,
    /// `None` while no batch is open.
    last_progress: Option<Instant>,
}

impl Answers {
    pub fn new(pouch: Option<u16>) -> Self {
        Self { pouch, lowest: pouch, ..Self::default() }
    }

    pub fn note_cast(&mut self, cast: Cast, now: Instant) {
        self.last_progress = Some(now);
        self.batch.unconfirmed[cast.spell as usize].push((cast, now));
        self.batch.is_early |= self.pouch.is_none();
        self.batch.due += price(cast.spell);
    }

    fn unconfirmed(&self) -> usize {
        self.batch.unconfirmed.iter().map(Vec::len).sum()
    }

    /// How many of the unconfirmed casts show no sign of having been accepted.
    pub fn awaited(&self) -> usize {
        let [divinations, summons, fireballs] = self.batch.unconfirmed.each_ref().map(Vec::len);
        let unseen = divinations - self.batch.sights;
        let due = (self.batch.due as usize).saturating_sub(unseen);
        // A summon costs 3 and a fireball 4. A smaller remainder may be a change of the income.
        let unpaid = if fireballs > 0 { (due + 2) / 4 } else { due / 3 };
        unseen + unpaid.min(summons + fireballs)
    }

    /// How many casts can still be expected to get an answer.
    pub fn under_way(&self, now: Instant) -> usize {
        self.awaited().min(self.recent(now).iter().sum())
    }

    /// The pouch, less what the casts under way will still cost.
    pub fn spendable(&self, now: Instant) -> Option<i64> {
        let recent = Spell::ALL.into_iter().zip(self.recent(now));
        let most: i64 = recent.map(|(spell, count)| price(spell) * count as i64).sum();
        Some(i64::from(self.pouch?) - self.batch.due.min(most))
    }

    /// For each spell, the unconfirmed casts that are not overdue. A steady stream of casts keeps
    /// the batch open, and its old refusals must not add up in the estimates.
    fn recent(&self, now: Instant) -> [usize; 3] {
        let patience = self.patience();
        let is_overdue = |&(_, sent): &Sent| now >= sent + patience;
        self.batch
            .unconfirmed
            .each_ref()
            .map(|casts| casts.len() - casts.partition_point(is_overdue))
    }

    /// Returns the casts that the sight confirms.
    pub fn hear_sight(&mut self, now: Instant) -> Vec<Sent> {
        if self.batch.sights < self.batch.unconfirmed[Spell::Divination as usize].len() {
            self.batch.sights += 1;
            self.batch.paid -= price(Spell::Divination);
            self.follows_sight = true;
            self.last_progress = Some(now);
        }
        self.confirm()
    }

    /// Returns the casts that the pouch confirms.
    pub fn hear_pouch(&mut self, pouch: u16, now: Instant) -> Vec<Sent> {
        self.estimate(pouch, now);
        let lowest = self.lowest.filter(|_| self.last_progress.is_some()).unwrap_or(pouch);
        if pouch < lowest && !self.batch.is_early {
            self.batch.paid += i64::from(lowest - pouch);
            // If confirmed casts don't explain the whole fall, a tick may have had a part in it.
            self.batch.paid += LOWEST_INCOME * i64::from(self.batch.paid > 0);
        }
        (self.pouch, self.lowest) = (Some(pouch), Some(lowest.min(pouch)));
        self.confirm()
    }

    fn confirm(&mut self) -> Vec<Sent> {
        let Batch { unconfirmed, sights, paid, .. } = &mut self.batch;
        let total = |spell| price(spell) * unconfirmed[spell as usize].len() as i64;
        let unproven = Spell::ALL.map(total).iter().sum::<i64>() - *sights as i64 - *paid;
        let mut confirmed = Vec::new();
        for (spell, casts) in Spell::ALL.into_iter().zip(unconfirmed) {
            if spell == Spell::Divination && *sights == casts.len() {
                *sights = 0;
                confirmed.append(casts);
            } else if spell != Spell::Divination && unproven < price(spell) {
                *paid -= price(spell) * casts.len() as i64;
                confirmed.append(casts);
            }
        }
        confirmed.sort_by_key(|&(_, sent)| sent);
        confirmed
    }

    /// Estimates the payments and the income. In doubt it counts too much as paid, so that the
    /// client would rather miss a refusal than warn of a cast that worked.
    fn estimate(&mut self, pouch: u16, now: Instant) {
        let income = self.income.unwrap_or(LOWEST_INCOME);
        let change = self.pouch.map_or(0, |before| i64::from(pouch) - i64::from(before));
        let is_open = self.last_progress.is_some();
        if !mem::take(&mut self.follows_sight) && change == income {
            self.income = Some(income);
        } else if !is_open || (change > 0 && self.awaited() == 0) {
            // A full pouch hides the income.
            let is_income = self.pouch.is_some() && change >= LOWEST_INCOME && pouch < u16::MAX;
            self.income = is_income.then_some(change).or(self.income);
        } else {
            let batch = &mut self.batch;
            let is_tick = income != 0 && batch.due > 0 && change == income - batch.due;
            self.income = self.income.or(is_tick.then_some(income));
            if mem::replace(&mut batch.is_familiar_at_work, is_tick) || change < LOWEST_INCOME {
                self.last_progress = Some(now);
            }
            // This may answer a cast that was paid for before the first datagram.
            let has_fireball = !batch.unconfirmed[Spell::Fireball as usize].is_empty();
            let dearest = if has_fireball { Spell::Fireball } else { Spell::Summon };
            let before_first = if batch.is_early { price(dearest) } else { 0 };
            let payments = (income.max(0) - change).max(0) + before_first;
            batch.due = (batch.due - payments).max(0);
        }
    }

    /// When the batch will be closed, if one is open.
    pub fn deadline(&self) -> Option<Instant> {
        Some(self.last_progress? + self.patience())
    }

    fn patience(&self) -> Duration {
        match self.unconfirmed() {
            MAX_BATCH.. => Duration::ZERO,
            _ if self.batch.is_familiar_at_work => PATIENCE_ONCE_PAID,
            0 => PATIENCE_ONCE_CONFIRMED,
            _ if self.batch.due == 0 && self.awaited() > 0 => PATIENCE_ONCE_PAID,
            _ => PATIENCE,
        }
    }

    /// Closes the batch. Returns its unconfirmed casts, and how many of them were still awaited.
    pub fn close(&mut self) -> (Vec<Cast>, usize) {
        let unanswered = self.awaited();
        self.last_progress = None;
        let casts = mem::take(&mut self.batch).unconfirmed.into_iter().flatten();
        (casts.map(|(cast, _)| cast).collect(), unanswered)
    }
}

fn price(spell: Spell) -> i64 {
    cost(spell).into()
}
