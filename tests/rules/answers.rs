//! The client's account of its casts, against a model of a busy server that uses the real rules.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use lockfree_games::mages::board::Board;
use lockfree_games::mages::client::answers::Answers;
use lockfree_games::mages::protocol::Spell::{Divination, Fireball, Summon};
use lockfree_games::mages::protocol::{Cast, Spell};
use lockfree_games::mages::rules::{self, cost, lab};
use lockfree_games::sync::pouches::Side;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Event {
    Send(Cast),
    /// The cast reaches the queue.
    Arrive(Cast),
    /// A familiar tries to pay.
    Pay(Cast),
    Perform(Cast),
    /// A familiar is free again.
    Rest,
    /// The opponent's fireball.
    Burn(Cast),
    Tick,
    Sight,
    Pouch(u16),
}

struct Game {
    pebbles: u16,
    elementals: u16,
    casts: u16,
    /// The pauses between casts are drawn from these, in milliseconds.
    pauses: &'static [u32],
    queue: usize,
    /// The server refuses the casts of this spell, and this percentage of the others.
    refused: (Option<Spell>, u32),
    enemy_fireballs: u32,
    /// One step in ten waits for a core, for less than this many milliseconds.
    lag: u32,
}

const CALM: Game = Game {
    pebbles: 100,
    elementals: 0,
    casts: 7,
    pauses: &[0, 0, 50, 200, 700],
    queue: lab::MAX_QUEUE as usize,
    refused: (None, 0),
    enemy_fireballs: 0,
    lag: 150,
};

impl Game {
    /// What the client sends and hears, and each successful `Pay`, with the time in milliseconds.
    /// No two casts have the same target.
    fn play(&self, seed: u64) -> Vec<(u32, Event)> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let delay = if rng.random() { lab::FAMILIAR_DELAY_MS } else { 0 };
        let (mut agenda, mut order) = (BTreeMap::new(), 0..);
        let mut plan = |agenda: &mut BTreeMap<_, _>, time, event| {
            agenda.insert((time, order.next()), event);
        };
        let mut end = rng.random_range(0..2000);
        for i in 0..rng.random_range(1..=self.casts) {
            let spell = Spell::ALL.choose(&mut rng).unwrap();
            plan(&mut agenda, end, Event::Send(spell.at(i % 8, i / 8)));
            end += self.pauses.choose(&mut rng).unwrap();
        }
        for _ in 0..self.enemy_fireballs {
            let cast = Fireball.at(rng.random_range(0..8), rng.random_range(0..8));
            plan(&mut agenda, rng.random_range(0..=end), Event::Burn(cast));
        }
        for time in (lab::TICK_MS..end + 4000).step_by(lab::TICK_MS as usize) {
            plan(&mut agenda, time, Event::Tick);
        }
        let (me, mut board) = (Side::First, Board::new(lab::BOARD_SIZE));
        (0..self.elementals).for_each(|i| board.apply(me, Summon.at(i % 8, 7 - i / 8)));
        let (mut pouch, mut queue, mut idle) = (self.pebbles, VecDeque::new(), lab::THREAD_COUNT);
        let mut record = Vec::new();
        while let Some(((time, _), event)) = agenda.pop_first() {
            let lag = if rng.random_ratio(1, 10) { rng.random_range(0..self.lag) } else { 0 };
            let later = time + lag;
            match event {
                Event::Send(cast) => {
                    record.push((time, event));
                    let (spell, percentage) = self.refused;
                    if Some(cast.spell) != spell && !rng.random_ratio(percentage, 100) {
                        plan(&mut agenda, time, Event::Arrive(cast));
                    }
                }
                Event::Arrive(cast) if queue.len() < self.queue => queue.push_back(cast),
                Event::Arrive(_) => {}
                Event::Pay(cast) if pouch >= cost(cast.spell) => {
                    pouch -= cost(cast.spell);
                    record.push((time, event));
                    plan(&mut agenda, later + delay, Event::Perform(cast));
                }
                Event::Pay(_) => plan(&mut agenda, later + delay, Event::Rest),
                Event::Perform(cast) => {
                    board.apply(me, cast);
                    record.extend((cast.spell == Divination).then_some((time, Event::Sight)));
                    plan(&mut agenda, later, Event::Pouch(pouch));
                    plan(&mut agenda, later, Event::Rest);
                }
                Event::Rest => idle += 1,
                Event::Burn(cast) => board.apply(me.other(), cast),
                Event::Tick => {
                    let income = rules::income(board.elementals(me));
                    pouch = rules::tick([pouch, 1], [income, 0]).balances[me];
                    plan(&mut agenda, later, Event::Pouch(pouch));
                }
                Event::Sight | Event::Pouch(_) => record.push((time, event)),
            }
            if idle > 0
                && let Some(cast) = queue.pop_front()
            {
                idle -= 1;
                plan(&mut agenda, later, Event::Pay(cast));
            }
        }
        record
    }
}

#[derive(Debug, Default)]
struct Counts {
    sent: usize,
    paid: usize,
    confirmed: usize,
    unanswered: usize,
}

/// Plays the record to the client, and panics if it confirms a cast that has not been paid for.
fn follow(record: &[(u32, Event)], pouch: Option<u16>) -> Counts {
    let (mut answers, start) = (Answers::new(pouch), Instant::now());
    let (mut counts, mut paid) = (Counts::default(), HashSet::new());
    for &(time, event) in record {
        let now = start + Duration::from_millis(time.into());
        if answers.deadline().is_some_and(|deadline| now >= deadline) {
            counts.unanswered += answers.close().1;
        }
        let mut confirmed = Vec::new();
        match event {
            Event::Send(cast) => {
                counts.sent += 1;
                answers.note_cast(cast, now);
            }
            Event::Pay(cast) => _ = paid.insert(cast.at),
            Event::Pouch(pouch) => confirmed = answers.hear_pouch(pouch, now),
            _ => confirmed = answers.hear_sight(now),
        }
        for (cast, _) in confirmed {
            assert!(paid.contains(&cast.at), "{cast} at {time} from {pouch:?}: {record:?}");
            counts.confirmed += 1;
        }
    }
    Counts { paid: paid.len(), unanswered: counts.unanswered + answers.close().1, ..counts }
}

#[test]
fn no_cast_is_confirmed_falsely() {
    let (mut refused, mut confirmed) = (0, 0);
    for seed in 0..20_000 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let game = Game {
            pebbles: *[3, 10, 40, 100, u16::MAX].choose(&mut rng).unwrap(),
            elementals: *[0, 1, 2, 4, 8, 16].choose(&mut rng).unwrap(),
            casts: 20,
            pauses: &[0, 0, 0, 20, 100, 350, 700, 2500],
            queue: rng.random_range(1..=10),
            refused: (None, rng.random_range(0..50)),
            enemy_fireballs: rng.random_range(0..8),
            lag: 150,
        };
        let counts = follow(&game.play(seed), rng.random::<bool>().then_some(game.pebbles));
        refused += counts.sent - counts.paid;
        confirmed += counts.confirmed;
    }
    println!("{refused} casts were refused, and {confirmed} confirmed");
    assert!(refused > 50_000 && confirmed > 50_000);
}

#[test]
fn without_an_income_every_cast_that_is_sent_alone_is_confirmed() {
    let game = Game { casts: 3, pauses: &[700, 1500], lag: 1, ..CALM };
    for seed in 0..300 {
        let counts = follow(&game.play(seed), Some(game.pebbles));
        assert_eq!(counts.confirmed, counts.sent, "{seed}");
    }
}

#[test]
fn an_answered_cast_is_not_called_unanswered() {
    for record in (0..300).map(|seed| CALM.play(seed)) {
        for pouch in [None, Some(CALM.pebbles)] {
            assert_eq!(follow(&record, pouch).unanswered, 0, "{pouch:?} {record:?}");
        }
    }
}

/// A refusal can hide, because some mixes of casts and ticks change the pouch in the same way.
#[test]
fn refused_casts_are_never_overcounted_and_seldom_missed() {
    const GAMES: u64 = 100;
    for spell in Spell::ALL {
        let (game, mut exact) = (Game { refused: (Some(spell), 0), ..CALM }, 0);
        for record in (0..GAMES).map(|seed| game.play(seed)) {
            let Counts { sent, paid, unanswered, .. } = follow(&record, Some(game.pebbles));
            assert!(unanswered <= sent - paid, "{record:?}");
            exact += u64::from(unanswered == sent - paid);
        }
        assert!(exact >= GAMES * 85 / 100, "{spell:?}: {exact}");
    }
}

/// Stands for a divination's 50 bytes among the pouches.
const SIGHT: u16 = u16::MAX;

/// Returns how many casts were confirmed, how many were unanswered, and the income.
fn replay(before: &[u16], spells: &[Spell], after: &[u16]) -> (usize, usize, Option<i64>) {
    let (mut answers, now) = (Answers::new(None), Instant::now());
    before.iter().for_each(|&pouch| _ = answers.hear_pouch(pouch, now));
    spells.iter().for_each(|spell| answers.note_cast(spell.at(0, 0), now));
    let hear = |&pouch| match pouch {
        SIGHT => answers.hear_sight(now),
        _ => answers.hear_pouch(pouch, now),
    };
    (after.iter().flat_map(hear).count(), answers.close().1, answers.income)
}

#[test]
fn a_tick_is_not_taken_for_an_answer() {
    assert_eq!(replay(&[39], &[Summon; 4], &[38, 37, 36]), (0, 4, Some(-1)));
    assert_eq!(replay(&[39], &[Divination], &[38]), (0, 1, Some(-1)));
    assert_eq!(replay(&[9, 9], &[Fireball], &[9, 9]), (0, 1, Some(0)));
    assert_eq!(replay(&[9, 12], &[Summon], &[15]), (0, 1, Some(3)));
}

#[test]
fn answers_are_found_among_ticks_and_early_payments() {
    assert_eq!(replay(&[39], &[Summon; 4], &[30, 27, 27, 27]), (4, 0, None));
    assert_eq!(replay(&[39], &[Summon], &[35, 35]), (1, 0, Some(-1)));
    assert_eq!(replay(&[39], &[Divination], &[37, SIGHT, 37]), (1, 0, Some(-1)));
    assert_eq!(replay(&[9, 10], &[Fireball], &[7, 7]), (1, 0, Some(1)));
    let mixed = [Summon, Divination, Fireball];
    assert_eq!(replay(&[39], &mixed, &[31, SIGHT, 31, 30, 30]), (3, 0, Some(-1)));
}

#[test]
fn the_income_may_rise_while_casts_are_under_way() {
    let spells = [Summon, Summon, Summon, Divination, Summon];
    let pouches = [47, 47, 44, 42, 42, SIGHT, 41, 39, 39, 41, 43];
    // Ticks could explain enough of this fall to hide a refused summon.
    assert_eq!(replay(&[50, 50], &spells, &pouches), (1, 0, Some(2)));
}

#[test]
fn answers_that_overtake_each_other_still_add_up() {
    assert_eq!(replay(&[40, 39], &[Summon; 2], &[33, 36, 32]).1, 0);
}

#[test]
fn a_cast_that_was_paid_for_is_confirmed_before_its_answer() {
    assert_eq!(replay(&[39], &[Summon], &[35]), (1, 0, Some(-1)));
}

#[test]
fn one_answer_for_two_casts_confirms_neither() {
    assert_eq!(replay(&[39], &[Summon, Summon], &[36]), (0, 1, None));
    // This may be the fireball's payment and a tick that paid 1.
    assert_eq!(replay(&[39], &[Fireball, Summon], &[36]), (0, 1, None));
}

#[test]
fn the_first_datagram_of_all_neither_confirms_a_cast_nor_counts_against_it() {
    assert_eq!(replay(&[], &[Summon], &[37]), (0, 0, None));
    assert_eq!(replay(&[], &[Summon; 2], &[39, 38]), (0, 1, Some(-1)));
    assert_eq!(replay(&[], &[Summon, Divination], &[7, SIGHT, 6]), (1, 0, None));
    assert_eq!(replay(&[], &[Summon], &[]), (0, 1, None));
}

/// Twelve summons 0.3 s apart and then one every 1.2 s, so the batch never closes. Returns the most
/// casts that were said to be under way, and the most pebbles that were held back for them.
fn steady_stream(is_refused: bool) -> (usize, i64) {
    let (mut answers, start) = (Answers::new(Some(1000)), Instant::now());
    let (mut pouch, mut elementals, mut most) = (1000_u16, 0, (0, 0));
    let is_cast = |tenth: u64| tenth.is_multiple_of(if tenth < 36 { 3 } else { 12 });
    for tenth in 0..3000 {
        let now = start + Duration::from_millis(100 * tenth);
        if tenth > 0 && is_cast(tenth - 1) && !is_refused {
            (pouch, elementals) = (pouch - cost(Summon), 64.min(elementals + 1));
            answers.hear_pouch(pouch, now);
        }
        if tenth % 10 == 5 {
            pouch = pouch.saturating_add_signed(rules::income(elementals));
            answers.hear_pouch(pouch, now);
        }
        if is_cast(tenth) {
            answers.note_cast(Summon.at(0, 0), now);
            assert!(answers.under_way(now) >= 1, "{tenth}");
        }
        if tenth >= 60 {
            let held_back = i64::from(pouch) - answers.spendable(now).unwrap();
            most = (most.0.max(answers.under_way(now)), most.1.max(held_back));
        }
    }
    most
}

#[test]
fn a_steady_stream_of_casts_does_not_add_up() {
    assert_eq!(steady_stream(false), (1, 3));
    assert_eq!(steady_stream(true), (2, 6));
}
