//! A tokio service that hands jobs to a pool of threads, with backpressure, timeouts and a clean
//! shutdown.
//!
//! Each client is a task. It waits for room in the pool's queue, and gives a job up if the pool
//! stays busy. Each job has a channel for its reply. Then the pool is closed while the clients are
//! still sending, and every job that was accepted is still answered.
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

    use lockfree_games::sync::channel::{self, Receiver, SendError, Sender};
    use tokio::task::JoinSet;
    use tokio::task::coop::cooperative;
    use tokio::time::{sleep, timeout};

    const CLIENT_PATIENCE: Duration = Duration::from_millis(5);

    struct Job {
        number: u64,
        reply: Sender<u64>,
    }

    /// Returns how many jobs it gave up.
    async fn client(jobs: Sender<Job>, results: Sender<u64>) -> usize {
        let mut given_up = 0;
        for number in 50_000.. {
            let (reply, answer) = channel::bounded(1);
            // The timeout drops the future, and then the job has not been sent.
            match timeout(CLIENT_PATIENCE, jobs.send_async(Job { number, reply })).await {
                Ok(Ok(())) => {
                    let sum = answer.recv_async().await.expect("an accepted job was lost");
                    results.send_async(sum).await.expect("the tally ends last");
                }
                Ok(Err(SendError(_job))) => break,
                Err(_elapsed) => given_up += 1,
            }
        }
        given_up
    }

    /// Returns the number of results, and the largest.
    async fn tally(results: Receiver<u64>) -> (usize, u64) {
        let (mut count, mut largest) = (0, 0);
        while let Ok(sum) = cooperative(results.recv_async()).await {
            (count, largest) = (count + 1, largest.max(sum));
        }
        (count, largest)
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
        drop(results);
        let tally = tokio::spawn(tally(to_tally));

        sleep(Duration::from_millis(300)).await;
        jobs.close();

        let given_up: usize = clients.join_all().await.iter().sum();
        let (answered, largest) = tally.await.unwrap();
        // The workers have no jobs left, so this doesn't block for long.
        let run: usize = workers.map(|worker| worker.join().unwrap()).iter().sum();
        println!("{run} jobs run, {answered} answered and {given_up} given up");
        println!("the largest sum of divisors was {largest}");
        assert_eq!(run, answered, "a job that was given up was run all the same");
    }
}
