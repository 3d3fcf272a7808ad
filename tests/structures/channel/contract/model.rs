//! A plain channel with no waiting in it: what each call must return.

use std::collections::VecDeque;

/// What one call or poll gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// `Pending`, full or empty.
    NotReady,
    Closed,
    /// A send has succeeded, or a sink is ready.
    Done,
    Item(u32),
}

#[derive(Default)]
pub struct Model {
    pub capacity: usize,
    pub is_closed: bool,
    items: VecDeque<u32>,
    /// With a capacity of zero, the items of the sending tasks that wait, oldest first.
    offers: VecDeque<u32>,
    /// The offers that a receiver has taken.
    taken: Vec<u32>,
}

impl Model {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    /// How many receives could end now.
    pub fn items(&self) -> usize {
        if self.is_closed { usize::MAX } else { self.items.len() + self.offers.len() }
    }

    /// How many new sends could end now.
    pub fn room(&self) -> usize {
        if self.is_closed { usize::MAX } else { self.capacity - self.items.len() }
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

    pub fn force_send(&mut self, item: u32) -> Answer {
        match self.try_send(item) {
            Answer::NotReady => {
                self.items.push_back(item);
                Answer::Item(self.items.pop_front().unwrap())
            }
            other => other,
        }
    }

    pub fn poll_send(&mut self, item: u32) -> Answer {
        let answer = if self.was_taken(item) { Answer::Done } else { self.try_send(item) };
        if answer == Answer::NotReady && self.capacity == 0 && !self.offers.contains(&item) {
            self.offers.push_back(item);
        }
        answer
    }

    pub fn cancel_send(&mut self, item: u32) {
        self.offers.retain(|&offer| offer != item);
    }

    pub fn try_recv(&mut self) -> Answer {
        match self.items.pop_front() {
            Some(item) => Answer::Item(item),
            None if self.is_closed => Answer::Closed,
            None => {
                let offer = self.offers.pop_front();
                self.taken.extend(offer);
                offer.map_or(Answer::NotReady, Answer::Item)
            }
        }
    }
}
