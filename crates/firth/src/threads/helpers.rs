//! Threads that help with one phase of a compilation after another.
//!
//! A phase of a small file lasts a few milliseconds, and a busy or virtual machine can take as long to get a thread
//! going. So helpers outlive their phase, and are only *invited* to it. The thread that invites them starts on the work
//! at once, and in the end waits for those alone that have come. One that is late finds its invitation withdrawn.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError, RwLock};
use std::thread;
use std::time::Duration;

use super::lock;

/// Stated limits bound all recursion in the compiler, and this much stack covers them.
const STACK_SIZE: usize = 16 << 20;

/// A helper ends once it has had nothing to do for so long.
const PATIENCE: Duration = Duration::from_millis(200);

/// Work, until it is withdrawn. A helper holds the lock for reading while it works.
type Invitation = RwLock<Option<&'static (dyn Fn() + Sync)>>;

struct Office {
    invitations: VecDeque<Arc<Invitation>>,
    /// How many helpers are not at work.
    idle: usize,
}

static OFFICE: Mutex<Office> = Mutex::new(Office { invitations: VecDeque::new(), idle: 0 });
static BELL: Condvar = Condvar::new();

/// How many helpers would come without a thread being started.
pub(super) fn idle() -> usize {
    lock(&OFFICE).idle
}

/// Runs `own` on this thread, while up to `count` others run `help`. That must not panic.
pub(super) fn with_help(count: usize, help: &(dyn Fn() + Sync), own: impl FnOnce()) {
    #[allow(unsafe_code)]
    // SAFETY: only the invitation has this reference, and the `Withdrawal` takes it away before this function is left.
    let help = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(help) };
    let withdrawal = Withdrawal(Arc::new(RwLock::new(Some(help))));
    for _ in 0..count {
        invite(withdrawal.0.clone());
    }
    own();
}

/// When it is dropped, no helper is at the invitation's work any more, and none will be.
struct Withdrawal(Arc<Invitation>);

impl Drop for Withdrawal {
    fn drop(&mut self) {
        lock(&OFFICE).invitations.retain(|invitation| !Arc::ptr_eq(invitation, &self.0));
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

fn invite(invitation: Arc<Invitation>) {
    let mut office = lock(&OFFICE);
    office.invitations.push_back(invitation);
    if office.invitations.len() <= office.idle {
        drop(office);
        BELL.notify_one();
    } else if thread::Builder::new().stack_size(STACK_SIZE).spawn(serve).is_ok() {
        office.idle += 1;
    }
}

/// The life of a helper.
fn serve() {
    let mut office = lock(&OFFICE);
    loop {
        let waited = BELL.wait_timeout_while(office, PATIENCE, |office| office.invitations.is_empty());
        office = waited.unwrap_or_else(PoisonError::into_inner).0;
        office.idle -= 1;
        let Some(invitation) = office.invitations.pop_front() else { return };
        drop(office);
        let attendance = invitation.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(work) = *attendance {
            work();
        }
        // It counts as idle before the phase can end, so that the next one starts no thread in its place.
        office = lock(&OFFICE);
        office.idle += 1;
    }
}
