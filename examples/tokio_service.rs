//! A tokio service that hands jobs to a pool of threads, with backpressure, timeouts and a clean
//! shutdown.
//!
//! Each client is a task. It reserves room in the pool's queue, makes a job only once it has that, and
//! gives the job up if the pool stays busy. Each job has a channel for its reply. Then the pool is closed
//! while the clients are still sending, and every job that was accepted is still answered.
//!
//! A future that can go on is always ready. So the task that adds up the results could keep its thread
//! for as long as results are queued, and it uses tokio's budget to take turns with the others.

#[cfg(not(loom))]
fn main() {
    service::run();
}

/// tokio is not built for the models.
#[cfg(loom)]
fn main() {}

#[cfg(not(loom))]
mod service {
    use std::thread;
    use std::time::Duration;

    use lockfree_games::sync::channel::{self, Receiver, Sender, WeakSender};
    use tokio::task::JoinSet;
    use tokio::task::coop::cooperative;
    use tokio::time::{sleep, timeout};

    const CLIENT_PATIENCE: Duration = Duration::from_millis(5);
    const BATCH: usize = 32;

    struct Job {
        number: u64,
        reply: Sender<u64>,
    }

    /// Returns how many jobs it gave up.
    async fn client(jobs: Sender<Job>, results: Sender<u64>) -> usize {
        let mut given_up = 0;
        for number in 50_000.. {
            // The timeout drops the future, which holds no room yet.
            let Ok(reserved) = timeout(CLIENT_PATIENCE, jobs.reserve_async()).await else {
                given_up += 1;
                continue;
            };
            let Ok(permit) = reserved else { break };
            let (reply, answer) = channel::bounded(1);
            if permit.send(Job { number, reply }).is_err() {
                break;
            }
            let sum = answer.recv_async().await.expect("an accepted job was lost");
            results.send_async(sum).await.expect("the tally ends last");
        }
        given_up
    }

    /// Returns the number of results, and the largest.
    async fn tally(results: Receiver<u64>) -> (usize, u64) {
        let (mut count, mut largest, mut batch) = (0, 0, Vec::new());
        while let Ok(more) = cooperative(results.recv_many_async(&mut batch, BATCH)).await {
            (count, largest) = (count + more, batch.drain(..).fold(largest, u64::max));
        }
        (count, largest)
    }

    /// Returns the longest queue that it saw. With a weak sender, it doesn't keep the pool open.
    async fn monitor(jobs: WeakSender<Job>, closed: impl Future<Output = ()>) -> usize {
        let (mut longest, mut closed) = (0, std::pin::pin!(closed));
        while timeout(Duration::from_millis(10), &mut closed).await.is_err() {
            longest = longest.max(jobs.upgrade().map_or(0, |jobs| jobs.len()));
        }
        longest
    }

    /// Sums each number's divisors, until the pool is closed and empty. Returns how many jobs it ran.
    fn worker(jobs: Receiver<Job>) -> usize {
        let mut count = 0;
        for Job { number, reply } in jobs {
            // A client that has gone needs no reply.
            let _ = reply.send((1..=number).filter(|d| number % d == 0).sum());
            count += 1;
        }
        count
    }

    #[tokio::main]
    pub async fn run() {
        let (jobs, queue) = channel::bounded(8);
        let workers = [queue.clone(), queue].map(|queue| thread::spawn(|| worker(queue)));
        let (results, to_tally) = channel::unbounded();
        let clients: JoinSet<_> = (0..50).map(|_| client(jobs.clone(), results.clone())).collect();
        println!("{} clients and {} workers", results.sender_count() - 1, jobs.receiver_count());
        drop(results);
        let tally = tokio::spawn(tally(to_tally));
        let monitor = tokio::spawn(monitor(jobs.downgrade(), jobs.closed()));

        sleep(Duration::from_millis(300)).await;
        jobs.close();

        let given_up: usize = clients.join_all().await.iter().sum();
        let (answered, largest) = tally.await.unwrap();
        // The workers have no jobs left, so this doesn't block for long.
        let run: usize = workers.map(|worker| worker.join().unwrap()).iter().sum();
        println!("{run} jobs run, {answered} answered and {given_up} given up");
        println!("the largest sum of divisors was {largest}");
        println!("the longest queue had {} jobs", monitor.await.unwrap());
        assert_eq!(run, answered, "a job was run, but its answer was lost");
    }
}
