//! Sharing work among threads, within the limit that `make` sets.

mod helpers;

use std::num::NonZeroUsize;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{panic, thread};

use jobserver::{Acquired, Client, FromEnvErrorKind};

use crate::error::catch_bugs;

/// A thread is worth starting to optimize so many nodes, or to generate their code. That takes some milliseconds.
const NODES_PER_THREAD: usize = 2500;
/// One that is idle is worth waking for so many.
const NODES_PER_IDLE_THREAD: usize = 400;

/// Locks what workers share. If one of them has panicked, that is reported once the others are done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many threads a compilation may use. The default is one: the caller's.
#[derive(Clone, Debug)]
pub struct Threads {
    /// `None` stands for as many as the machine has cores.
    limit: Option<NonZeroUsize>,
    jobserver: Option<Client>,
}

impl Default for Threads {
    fn default() -> Threads {
        Threads::exactly(1)
    }
}

impl Threads {
    /// Up to `count` threads, the caller's among them. Zero stands for one on each core.
    pub fn exactly(count: usize) -> Threads {
        Threads { limit: NonZeroUsize::new(count), jobserver: None }
    }

    /// One thread on each core; or, under a parallel `make` or Cargo, one for each job slot that is free.
    ///
    /// Call this at the start of `main`, before any file is opened. The environment names the jobserver by the
    /// numbers of its descriptors, and `make` closes those for most commands.
    pub fn from_environment() -> Threads {
        #[allow(unsafe_code)]
        // SAFETY: the descriptors are checked to be open pipes, and the client works on duplicates of them.
        let found = unsafe { Client::from_env_ext(true) };
        match found.client {
            Ok(client) => Threads { limit: None, jobserver: Some(client) },
            Err(error) if matches!(error.kind(), FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver) => {
                Threads::exactly(0)
            }
            Err(_) => Threads::exactly(1),
        }
    }

    /// Tells `work` how many threads it may run on, the caller's among them, and holds their job slots meanwhile.
    pub fn reserve<R>(&self, wanted: usize, work: impl FnOnce(usize) -> R) -> R {
        let slots: Vec<Option<Acquired>> = self.slots(wanted).collect();
        work(1 + slots.len())
    }

    /// An item for each thread besides the caller's that is wanted and allowed, with its job slot if it needs one.
    fn slots(&self, wanted: usize) -> impl Iterator<Item = Option<Acquired>> {
        static CORES: LazyLock<Option<NonZeroUsize>> = LazyLock::new(|| thread::available_parallelism().ok());
        let cores = || (wanted > 1).then(|| *CORES)?;
        let limit = self.limit.or_else(cores).map_or(1, NonZeroUsize::get);
        (1..wanted.min(limit)).map_while(|_| match &self.jobserver {
            Some(client) => client.try_acquire().ok()?.map(Some),
            None => Some(None),
        })
    }

    /// Runs `worker` on this thread, and on as many more as functions of so many nodes are worth. It must be able to do
    /// all the work alone.
    pub(crate) fn share(&self, nodes: usize, worker: &(dyn Fn() + Sync)) {
        let woken = if nodes < NODES_PER_IDLE_THREAD { 0 } else { helpers::idle().min(nodes / NODES_PER_IDLE_THREAD) };
        self.run(1 + woken.max(nodes / NODES_PER_THREAD), worker);
    }

    /// What `work` gives for each item, in order. The items with the most `nodes` go first.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        nodes: impl Fn(&T) -> usize,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let total = items.iter().map(&nodes).sum();
        let mut queue: Vec<(usize, T)> = items.into_iter().enumerate().collect();
        queue.sort_by_cached_key(|(_, item)| nodes(item));
        let (queue, results) = (Mutex::new(queue), Mutex::new(Vec::new()));
        let next = || lock(&queue).pop();
        self.share(total, &|| {
            while let Some((index, item)) = next() {
                let result = work(item);
                lock(&results).push((index, result));
            }
        });
        let mut results = std::mem::take(&mut *lock(&results));
        results.sort_unstable_by_key(|entry| entry.0);
        results.into_iter().map(|entry| entry.1).collect()
    }

    /// Runs `worker` on this thread and on others, `wanted` in all at most, and waits for those that have started it.
    fn run(&self, wanted: usize, worker: &(dyn Fn() + Sync)) {
        self.reserve(wanted, |count| {
            if count == 1 {
                return worker();
            }
            let first_bug = OnceLock::new();
            let work = || {
                worker();
                Ok(())
            };
            helpers::with_help(count - 1, &|| _ = catch_bugs(work).map_err(|bug| first_bug.set(bug)), worker);
            if let Some(bug) = first_bug.into_inner() {
                panic::resume_unwind(Box::new(bug));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn count(threads: &Threads, wanted: usize) -> usize {
        let allowed = threads.reserve(wanted, |count| count);
        let (all_there, started) = (Barrier::new(allowed), AtomicUsize::new(0));
        threads.run(wanted, &|| {
            started.fetch_add(1, Ordering::Relaxed);
            all_there.wait();
        });
        started.into_inner()
    }

    #[test]
    fn no_helper_works_after_its_phase_has_ended() {
        static PHASE: AtomicUsize = AtomicUsize::new(0);
        for phase in 0..2000 {
            PHASE.store(phase, Ordering::SeqCst);
            Threads::exactly(3).run(3, &|| {
                thread::yield_now();
                assert_eq!(PHASE.load(Ordering::SeqCst), phase);
            });
        }
    }

    #[test]
    fn the_limit_and_the_work_both_bound_the_threads() {
        assert_eq!([count(&Threads::exactly(3), 8), count(&Threads::exactly(3), 2)], [3, 2]);
    }

    /// A jobserver is only ever inherited, so the test runs itself again as the child of one.
    #[test]
    fn each_further_thread_takes_a_job_slot_and_gives_it_back() {
        const IS_CHILD: &str = "FIRTH_TEST_UNDER_JOBSERVER";
        if std::env::var_os(IS_CHILD).is_none() {
            let (server, mut child) = (Client::new(2).unwrap(), Command::new(std::env::current_exe().unwrap()));
            server.configure(child.arg("each_further_thread").env(IS_CHILD, "1"));
            let output = child.output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
            return assert_eq!(server.available().unwrap(), 2);
        }
        let threads = Threads { limit: NonZeroUsize::new(8), ..Threads::from_environment() };
        let client = threads.jobserver.as_ref().unwrap();
        let taken = [client.acquire().unwrap(), client.acquire().unwrap()];
        assert_eq!(count(&threads, 8), 1);
        drop(taken);
        assert_eq!(count(&threads, 3), 3);
    }

    #[test]
    fn a_bug_on_another_thread_reaches_the_caller() {
        let (caller, both_there) = (thread::current().id(), Barrier::new(2));
        let error = catch_bugs(|| {
            Threads::exactly(2).run(2, &|| {
                let _activity = firth_ir::activity::enter("f", "select");
                both_there.wait();
                assert_eq!(thread::current().id(), caller);
            });
            Ok(())
        });
        assert!(error.unwrap_err().message().contains("pass 'select' on function 'f'"));
    }
}
