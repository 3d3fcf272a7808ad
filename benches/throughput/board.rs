//! Divinations and spells on the lab's board.

use std::hint::black_box;
use std::sync::{Mutex, RwLock};

use criterion::Criterion;
use lockfree_games::mages::board::Board;
use lockfree_games::mages::protocol::{Cast, Seen, Spell};
use lockfree_games::mages::rules::lab::BOARD_SIZE;
use lockfree_games::sync::CowCell;
use lockfree_games::sync::pouches::Side;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::common::threads::{Job, race};
use crate::{Work, measure, threads_shape};

trait Holder: Sync {
    const NAME: &str;

    fn new(board: Board) -> Self;
    fn read<R>(&self, look: impl FnOnce(&Board) -> R) -> R;
    /// Returns the change in the number of elementals.
    fn cast(&self, caster: Side, cast: Cast) -> i64;
}

impl Holder for CowCell<Board> {
    const NAME: &str = "ours";

    fn new(board: Board) -> Self {
        Self::new(board)
    }

    fn read<R>(&self, look: impl FnOnce(&Board) -> R) -> R {
        self.read(look)
    }

    fn cast(&self, caster: Side, cast: Cast) -> i64 {
        let mut change = 0;
        self.update(|board| {
            change = board.effect(cast).into();
            board.after(caster, cast)
        });
        change
    }
}

/// The locks change the board in place, with no copy.
macro_rules! lock {
    ($lock:ident, $name:literal, $read:ident, $write:ident) => {
        impl Holder for $lock<Board> {
            const NAME: &str = $name;

            fn new(board: Board) -> Self {
                Self::new(board)
            }

            fn read<R>(&self, look: impl FnOnce(&Board) -> R) -> R {
                look(&$lock::$read(self).unwrap())
            }

            fn cast(&self, caster: Side, cast: Cast) -> i64 {
                let mut board = self.$write().unwrap();
                let change = board.effect(cast);
                if change != 0 {
                    board.apply(caster, cast);
                }
                change.into()
            }
        }
    };
}

lock!(Mutex, "mutex", lock, lock);
lock!(RwLock, "rwlock", read, write);

pub fn run(criterion: &mut Criterion) {
    let read = [2, 8].map(|threads| ("board-read", 5, threads));
    for setting in read.into_iter().chain([("board-alone", 5, 1), ("board-write", 100, 2)]) {
        contend::<CowCell<Board>>(criterion, setting);
        contend::<Mutex<Board>>(criterion, setting);
        contend::<RwLock<Board>>(criterion, setting);
    }
}

fn contend<H: Holder>(
    criterion: &mut Criterion,
    (group, spell_percent, threads): (&str, u32, usize),
) {
    measure(criterion, [group, H::NAME, &threads_shape(threads)], |count| {
        let (holder, work) = (&H::new(Board::new(BOARD_SIZE)), &Work::new(count));
        let (time, changes) = race((0..threads).map(|thread| -> Job<'_, i64> {
            let (caster, mut rng) =
                (Side::BOTH[thread % 2], Xoshiro256PlusPlus::seed_from_u64(thread as u64));
            Box::new(move || {
                let mut change = 0;
                for _ in work.batches().flatten() {
                    let bits = rng.next_u64();
                    let (x, y) = (bits as u16 % BOARD_SIZE, (bits >> 8) as u16 % BOARD_SIZE);
                    // Three summons to a fireball keep the board about a quarter full.
                    let spell = if bits >> 16 & 3 == 0 { Spell::Fireball } else { Spell::Summon };
                    if (bits >> 32) as u32 % 100 < spell_percent {
                        change += holder.cast(caster, spell.at(x, y));
                    } else {
                        let sight = holder.read(|board| board.divine(caster, spell.at(x, y).at));
                        assert_ne!(black_box(&sight)[2][2], Seen::Outside);
                    }
                }
                change
            })
        }));
        let standing = holder.read(|board| Side::BOTH.map(|side| board.elementals(side)));
        assert_eq!(changes.iter().sum::<i64>(), (standing[0] + standing[1]) as i64);
        time
    });
}
