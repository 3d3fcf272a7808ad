//! Random attempts on a torus.

use std::cell::LazyCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use criterion::Criterion;
use lockfree_games::risk::shape::{Lattice, Shape};
use lockfree_games::sync::territory::{Counts, Field, Graph, Player, PlayerId, Scanner, Territory};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::common::notes;
use crate::common::threads::{Job, race};
use crate::locked_territory::{Global, PerField};
use crate::{Work, measure, threads_shape};

/// One field in this many is a home, which nobody attacks. Without homes, the players whose
/// threads are not running would be wiped out, and no move would be legal after that.
const HOME_EVERY: u32 = 6;
const SLOW_MOVE: Duration = Duration::from_micros(100);

pub type Owner = Option<PlayerId>;

pub trait Contender {
    const NAME: &str;

    fn open(graph: Arc<Graph>, players: u8, owners: Vec<Owner>) -> (Vec<impl Mover>, impl Watcher);
}

pub trait Mover: Send {
    /// Calls `wait` in the middle of a legal move, and returns the target's previous owner.
    fn attempt(&mut self, target: Field, wait: impl Fn()) -> Option<Owner>;
}

pub trait Watcher: Send {
    fn look(&mut self, into: &mut Vec<Owner>);

    fn counts(&self) -> Option<Counts> {
        None
    }
}

struct Ours;

impl Contender for Ours {
    const NAME: &str = "ours";

    fn open(graph: Arc<Graph>, players: u8, owners: Vec<Owner>) -> (Vec<impl Mover>, impl Watcher) {
        let start = graph.fields().zip(owners).filter_map(|(field, owner)| Some((field, owner?)));
        let Territory { players, scanner, .. } = Territory::new(graph, players, start);
        (players, scanner)
    }
}

impl Mover for Player {
    #[inline]
    fn attempt(&mut self, target: Field, wait: impl Fn()) -> Option<Owner> {
        let advance = self.begin(target).ok()?;
        wait();
        Some(advance.commit())
    }
}

impl Watcher for Scanner {
    fn look(&mut self, into: &mut Vec<Owner>) {
        into.clear();
        into.extend(self.snapshot());
    }

    fn counts(&self) -> Option<Counts> {
        Some(self.counts())
    }
}

#[derive(Clone, Copy)]
struct Setting {
    group: &'static str,
    side: u32,
    threads: usize,
    /// Another thread takes snapshots without pause.
    watched: bool,
    slow: bool,
}

pub fn run(criterion: &mut Criterion) {
    let plain =
        |group, side, threads| Setting { group, side, threads, watched: false, slow: false };
    let mut settings = Vec::new();
    for side in [100, 1000] {
        settings.extend([2, 8].map(|threads| plain("territory", side, threads)));
        settings.push(plain("territory-alone", side, 1));
        settings.push(Setting { watched: true, ..plain("territory-watched", side, 1) });
    }
    settings.extend([2, 8].map(|threads| plain("territory-small", 10, threads)));
    settings
        .extend([10, 100].map(|side| Setting { slow: true, ..plain("territory-slow", side, 8) }));
    for setting in settings {
        contend::<Ours>(criterion, setting);
        contend::<PerField>(criterion, setting);
        contend::<Global>(criterion, setting);
    }
}

fn contend<C: Contender>(criterion: &mut Criterion, setting: Setting) {
    let Setting { group, side, threads, .. } = setting;
    let shape = format!("{}-fields-{}", side * side, threads_shape(threads));
    // With few threads each plays two players, so that it has legal moves even when it runs alone.
    // With eight on a large board, sixteen players would have too few.
    let players = (if threads < 8 || side < 100 { 2 * threads } else { threads }) as u8;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut game = LazyCell::new(|| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
        let torus = Shape::Lattice(Lattice { width: side, height: side, wraps: true });
        let graph = Arc::new(torus.graph(&mut rng));
        let owner = |Field(field)| match field % HOME_EVERY {
            0 => (field / HOME_EVERY % u32::from(players)) as u8,
            _ => rng.random_range(0..players),
        };
        let start: Vec<_> = graph.fields().map(owner).map(|id| Some(PlayerId::new(id))).collect();
        (C::open(graph, players, start.clone()), start)
    });
    let (mut attempts, mut swings) = (0, Vec::new());
    measure(criterion, [group, C::NAME, &shape], |count| {
        let ((movers, watcher), _) = &mut *game;
        let (time, new_swings) = play(setting, movers, watcher, count, &mut rng);
        swings.extend(new_swings);
        attempts += count;
        time
    });
    if attempts == 0 {
        return;
    }

    let ((_, watcher), start) = &mut *game;
    let (mut end, mut captures) = (Vec::new(), 0);
    watcher.look(&mut end);
    for player in (0..players).map(PlayerId::new) {
        let held = |owners: &[Owner]| owners.iter().filter(|&&o| o == Some(player)).count() as u64;
        let won: u64 = swings.iter().map(|swing| swing.won[player.index()]).sum();
        let lost: u64 = swings.iter().map(|swing| swing.lost[player.index()]).sum();
        assert_eq!(held(start) + won, held(&end) + lost);
        captures += won;
    }
    let mut figures = vec![("legal", captures as f64 / attempts as f64)];
    figures.extend(watcher.counts().map(|n| ("fallback", n.fallback as f64 / captures as f64)));
    notes::save(&format!("{group}/{}/{shape}", C::NAME), &figures);
}

/// The fields that each player won and lost by one thread's moves.
#[derive(Default)]
struct Swing {
    won: [u64; 16],
    lost: [u64; 16],
}

fn play(
    setting: Setting,
    movers: &mut [impl Mover],
    watcher: &mut impl Watcher,
    count: u64,
    rng: &mut Xoshiro256PlusPlus,
) -> (Duration, Vec<Swing>) {
    let (work, done) = (&Work::new(count), &AtomicBool::new(false));
    let (fields, each) = (setting.side * setting.side, movers.len() / setting.threads);
    let wait = move || {
        if setting.slow {
            std::thread::sleep(SLOW_MOVE);
        }
    };
    let jobs = movers.chunks_mut(each).enumerate().map(|(thread, movers)| -> Job<'_, _> {
        let mut rng = Xoshiro256PlusPlus::from_rng(rng);
        Box::new(move || {
            let mut swing = Swing::default();
            for turn in work.batches().flatten() {
                let field = rng.random_range(0..fields - 1);
                let target = Field(field + u32::from(field % HOME_EVERY == 0));
                let mover = turn as usize & (each - 1);
                if let Some(loser) = movers[mover].attempt(target, wait) {
                    swing.won[thread * each + mover] += 1;
                    swing.lost[loser.unwrap().index()] += 1;
                }
            }
            done.store(true, Ordering::Relaxed);
            swing
        })
    });
    std::thread::scope(|scope| {
        if setting.watched {
            scope.spawn(|| {
                let mut seen = Vec::new();
                while !done.load(Ordering::Relaxed) {
                    watcher.look(&mut seen);
                    assert_eq!(std::hint::black_box(&seen).len(), fields as usize);
                }
            });
        }
        race(jobs)
    })
}
