//! Counts primes with a pool of workers between two queues.
//!
//! The small first queue slows the reader down to the workers' pace, and closing each queue tells
//! the next stage that there is no more.

use std::num::NonZeroUsize;
use std::thread;

use lockfree_games::sync::Queue;

const BELOW: u32 = 200_000;

fn is_prime(n: u32) -> bool {
    n >= 2 && (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor))
}

fn main() {
    let capacity = NonZeroUsize::new(64).unwrap();
    let (candidates, primes) = (Queue::new(capacity), Queue::new(capacity));
    thread::scope(|scope| {
        let counter = scope.spawn(|| std::iter::from_fn(|| primes.pop()).count());
        let workers = [(); 3].map(|()| {
            scope.spawn(|| {
                while let Some(n) = candidates.pop() {
                    if is_prime(n) {
                        primes.push(n).expect("closed only after the workers end");
                    }
                }
            })
        });
        (0..BELOW).for_each(|n| candidates.push(n).expect("closed only below"));
        candidates.close();
        workers.into_iter().for_each(|worker| worker.join().unwrap());
        primes.close();
        println!("{} primes below {BELOW}", counter.join().unwrap());
    });
}
