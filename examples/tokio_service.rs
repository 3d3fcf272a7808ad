//! A tokio service that hands jobs to a pool of threads, with backpressure, timeouts and a clean
//! shutdown.
//!
//! Each client is a task. It waits for room in the pool's queue, and gives a job up if the pool
//! stays busy. Each job has a channel for its reply. Then the pool is closed while the clients are
//! still sending, and every job that was accepted is still answered.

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
    use tokio::time::{sleep, timeout};

    const CLIENT_PATIENCE: Duration = Duration::from_millis(5);

    struct Job {
        number: u64,
        reply: Sender<u64>,
    }

    /// Returns how many of its jobs were answered, and how many it gave up.
    async fn client(jobs: Sender<Job>) -> (usize, usize) {
        let (mut answered, mut given_up) = (0, 0);
        for number in 50_000.. {
            let (reply, answer) = channel::bounded(1);
            // The timeout drops the future, and then the job has not been sent.
            match timeout(CLIENT_PATIENCE, jobs.send_async(Job { number, reply })).await {
                Ok(Ok(())) => {
                    let sum = answer.recv_async().await.expect("an accepted job was lost");
                    assert!(sum > number);
                    answered += 1;
                }
                Ok(Err(SendError(_job))) => break,
                Err(_elapsed) => given_up += 1,
            }
        }
        (answered, given_up)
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
        let clients: JoinSet<_> = (0..50).map(|_| client(jobs.clone())).collect();

        sleep(Duration::from_millis(300)).await;
        jobs.close();

        let (answered, given_up): (Vec<_>, Vec<_>) = clients.join_all().await.into_iter().unzip();
        let [answered, given_up] = [answered, given_up].map(|counts| counts.iter().sum::<usize>());
        // The workers have no jobs left, so this doesn't block for long.
        let run: usize = workers.map(|worker| worker.join().unwrap()).iter().sum();
        println!("{run} jobs run, {answered} answered and {given_up} given up");
        assert_eq!(run, answered, "a job that was given up was run all the same");
    }
}
