//! A plain channel with no waiting in it: what each call must return.

use std::collections::VecDeque;

/// What one call or poll gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// `Pending`, full or empty.
    NotReady,
    Closed,
    /// A send or a reserve has succeeded, or a sink is ready.
    Done,
    Item(u32),
    Batch([Option<u32>; BATCH]),
}

/// The limit of a task that receives many.
pub const BATCH: usize = 3;

impl Answer {
    pub fn of_send<E>(result: Result<(), E>) -> Self {
        result.map_or(Self::Closed, |()| Self::Done)
    }
}

/// A sender that waits on a channel of capacity zero, by its item.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Offer {
    Task(u32),
    Arm(u32),
}

#[derive(Default)]
pub struct Model {
    pub capacity: usize,
    pub is_closed: bool,
    /// How many are held. `rendezvous_permits.rs` has a model for those at capacity zero.
    pub permits: usize,
    /// With a capacity of zero, these are the items that arms have made for tasks.
    items: VecDeque<u32>,
    /// Oldest first.
    offers: VecDeque<Offer>,
    /// The sending tasks' offers that a receiver has taken.
    taken: Vec<u32>,
    /// The arms that have won and not ended. Each has the task that waits for its item, if one does.
    winners: Vec<(u32, Option<u32>)>,
}

impl Model {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    /// How many receives could end now, or make an arm win.
    pub fn items(&self) -> usize {
        if self.is_closed { usize::MAX } else { self.items.len() + self.offers.len() }
    }

    /// How many new sends could end now.
    pub fn room(&self) -> usize {
        let taken = self.items.len() + self.winners.len() + self.permits;
        if self.is_closed { usize::MAX } else { self.capacity.saturating_sub(taken) }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn can_receive_at_once(&self) -> bool {
        self.is_closed || !self.items.is_empty() || self.first_offer_of_a_task().is_some()
    }

    /// Whether arms and permits hold all the room.
    pub fn is_stalled(&self) -> bool {
        self.capacity > 0 && self.room() == 0 && self.items() == 0
    }

    pub fn was_taken(&self, item: u32) -> bool {
        self.taken.contains(&item)
    }

    pub fn try_send(&mut self, item: u32) -> Answer {
        match self.room() {
            _ if self.is_closed => Answer::Closed,
            0 => Answer::NotReady,
            _ => {
                self.items.push_back(item);
                Answer::Done
            }
        }
    }

    /// No room is held.
    pub fn force_send(&mut self, item: u32) -> Answer {
        match self.try_send(item) {
            Answer::NotReady if self.capacity == 0 => Answer::Item(item),
            Answer::NotReady => {
                self.items.push_back(item);
                Answer::Item(self.items.pop_front().unwrap())
            }
            other => other,
        }
    }

    pub fn poll_send(&mut self, item: u32) -> Answer {
        let answer = if self.was_taken(item) { Answer::Done } else { self.try_send(item) };
        let offer = Offer::Task(item);
        if answer == Answer::NotReady && self.capacity == 0 && !self.offers.contains(&offer) {
            self.offers.push_back(offer);
        }
        answer
    }

    /// For a sending task or an arm.
    pub fn cancel_send(&mut self, item: u32) {
        self.offers.retain(|offer| ![Offer::Task(item), Offer::Arm(item)].contains(offer));
    }

    /// A thread's receive. If it meets an arm, that makes its item and ends.
    pub fn try_recv(&mut self) -> Answer {
        match self.items.pop_front() {
            Some(item) => Answer::Item(item),
            None if self.is_closed => Answer::Closed,
            None => self.offers.pop_front().map_or(Answer::NotReady, |offer| {
                let (Offer::Task(item) | Offer::Arm(item)) = offer;
                self.taken.push(item);
                Answer::Item(item)
            }),
        }
    }

    /// A task's receive. It makes an arm win if it is that arm's turn, but waits for it only if no
    /// other item is there.
    pub fn poll_recv(&mut self, task: u32) -> Answer {
        let is_ready = self.can_receive_at_once();
        if let Some(arm) = self.arm_that_is_next().filter(|_| is_ready || !self.has_asked(task)) {
            self.offers.pop_front();
            self.winners.push((arm, Some(task)));
        }
        if !is_ready {
            return Answer::NotReady;
        }
        self.cancel_recv(task);
        let offer = self.first_offer_of_a_task().filter(|_| self.items.is_empty());
        if let Some(offer) = offer.and_then(|index| self.offers.remove(index)) {
            self.offers.push_front(offer);
        }
        self.try_recv()
    }

    pub fn poll_recv_many(&mut self, task: u32) -> Answer {
        let first = self.poll_recv(task);
        let Answer::Item(first) = first else { return first };
        let mut batch = [None; BATCH];
        batch[0] = Some(first);
        for place in &mut batch[1..] {
            if let Some(Answer::Item(item)) =
                self.can_receive_at_once().then(|| self.poll_recv(task))
            {
                *place = Some(item);
            }
        }
        Answer::Batch(batch)
    }

    pub fn try_reserve(&mut self) -> Answer {
        match self.room() {
            _ if self.is_closed => Answer::Closed,
            0 => Answer::NotReady,
            _ => {
                self.permits += 1;
                Answer::Done
            }
        }
    }

    pub fn cancel_recv(&mut self, task: u32) {
        self.winners.iter_mut().for_each(|(_, asker)| _ = asker.take_if(|asker| *asker == task));
    }

    fn first_offer_of_a_task(&self) -> Option<usize> {
        self.offers.iter().position(|offer| matches!(offer, Offer::Task(_)))
    }
}

/// Send arms.
impl Model {
    /// With a capacity of zero the arm waits. With any other, it wins or loses at once.
    pub fn start_arm(&mut self, arm: u32) {
        if self.room() > 0 {
            self.winners.push((arm, None));
        } else if self.capacity == 0 {
            self.offers.push_back(Offer::Arm(arm));
        }
    }

    /// An arm that has won never waits, whatever the receivers have done meanwhile.
    pub fn end_arm(&mut self, arm: u32, makes_its_item: bool) -> Answer {
        self.winners.retain(|&(winner, _)| winner != arm);
        match (makes_its_item, self.is_closed) {
            (false, _) => Answer::NotReady,
            (true, true) => Answer::Closed,
            (true, false) => {
                self.items.push_back(arm);
                Answer::Done
            }
        }
    }

    pub fn has_won(&self, arm: u32) -> bool {
        let was_waiting = self.is_closed && self.offers.contains(&Offer::Arm(arm));
        was_waiting || self.winners.iter().any(|&(winner, _)| winner == arm)
    }

    pub fn has_asked(&self, task: u32) -> bool {
        self.winners.iter().any(|&(_, asker)| asker == Some(task))
    }

    /// The arm that the next receive would meet.
    pub fn arm_that_is_next(&self) -> Option<u32> {
        match self.offers.front() {
            Some(&Offer::Arm(arm)) if self.items.is_empty() && !self.is_closed => Some(arm),
            _ => None,
        }
    }
}
