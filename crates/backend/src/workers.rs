use std::num::NonZeroUsize;
use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::ComputeError;

/// Threads that run independent tensor jobs, with results that do not depend on their number.
///
/// Each thread is a rayon pool of its own, so a backend's internal parallelism stays on it. That
/// fixes the order of every sum. It also keeps a thread that holds the lock of burn's gradient
/// graph from picking up a second job that waits for that lock.
#[derive(Debug)]
pub struct Workers {
    pools: Vec<ThreadPool>,
}

impl Workers {
    /// Starts `threads` threads, or one per core.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self, ComputeError> {
        let cores = || std::thread::available_parallelism().ok();
        let threads = threads.or_else(cores).map_or(1, NonZeroUsize::get);
        let pools = (0..threads)
            .map(|_| ThreadPoolBuilder::new().num_threads(1).build())
            .collect::<Result<_, _>>()
            .map_err(|source| ComputeError::Threads { threads, source })?;
        Ok(Self { pools })
    }

    /// One pool of `threads` threads, or one per core if zero, for work on the host.
    pub fn shared(threads: usize) -> Result<ThreadPool, ComputeError> {
        // A job runs on one of them, and gets the stack of a main thread.
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(8 << 20)
            .build()
            .map_err(|source| ComputeError::Threads { threads, source })
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.pools.len()
    }

    /// Runs one job on one of the threads.
    pub fn run<R: Send>(&self, job: impl FnOnce() -> R + Send) -> R {
        self.pools[0].install(job)
    }

    /// Runs `job` on every item and returns the results in the items' order.
    pub fn map<T: Send, R: Send>(&self, items: Vec<T>, job: impl Fn(T) -> R + Sync) -> Vec<R> {
        let pools = &self.pools[..self.pools.len().min(items.len())];
        let done = Mutex::new(Vec::with_capacity(items.len()));
        let queue = Mutex::new(items.into_iter().enumerate());
        let next = || queue.lock().expect(UNPOISONED).next();
        run_on_each(pools, &|| {
            while let Some((index, item)) = next() {
                let result = job(item);
                done.lock().expect(UNPOISONED).push((index, result));
            }
        });
        let mut done = done.into_inner().expect(UNPOISONED);
        done.sort_unstable_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}

const UNPOISONED: &str = "no job runs under this lock";

fn run_on_each(pools: &[ThreadPool], work: &(impl Fn() + Sync)) {
    if let Some((first, rest)) = pools.split_first() {
        first.in_place_scope(|scope| {
            scope.spawn(|_| work());
            run_on_each(rest, work);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_jobs_see_one_thread() {
        let workers = Workers::new(NonZeroUsize::new(3)).unwrap();
        let results = workers.map((0..100).collect(), |i| (i, rayon::current_num_threads()));
        assert_eq!(results, (0..100).map(|i| (i, 1)).collect::<Vec<_>>());
    }
}
