//! The two times that set one processor apart from another, for code that spins.

use std::hint::spin_loop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::cores::on_core;
use super::threads::{Job, run_for};

const END: u64 = u64::MAX;

/// The nanoseconds of one `spin_loop`.
pub fn pause() -> f64 {
    const PAUSES: u32 = 10_000;
    let start = Instant::now();
    (0..PAUSES).for_each(|_| spin_loop());
    start.elapsed().as_nanos() as f64 / f64::from(PAUSES)
}

/// The nanoseconds that a cache line takes to cross between two cores. Two threads take turns to add
/// 1 to a word. They don't pause, since a pause can take longer than the crossing.
///
/// `None` if there is only one core.
pub fn crossing() -> Option<f64> {
    std::thread::available_parallelism().ok().filter(|cores| cores.get() > 1)?;
    let word = &CachePadded::new(AtomicU64::new(0));
    let leader: Job<'_, _> = Box::new(|stop| {
        let mut turn = 0;
        let take_turn = || {
            word.store(turn + 1, Relaxed);
            turn += 2;
            while word.load(Relaxed) != turn {}
        };
        let turns = on_core(0, || stop.repeat(take_turn));
        word.store(END, Relaxed);
        turns
    });
    let follower: Job<'_, _> = Box::new(|_| {
        let words = std::iter::repeat_with(|| word.load(Relaxed)).take_while(|&seen| seen != END);
        let turns = words.filter(|seen| seen % 2 == 1).map(|odd| word.store(odd + 1, Relaxed));
        on_core(1, || turns.count() as u64)
    });
    let (time, turns) = run_for(Duration::from_millis(2), [leader, follower]);
    assert_eq!(turns[0], turns[1]);
    Some(time.as_nanos() as f64 / turns.iter().sum::<u64>() as f64)
}
