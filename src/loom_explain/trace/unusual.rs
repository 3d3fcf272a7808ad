//! What a trace says about the choices that loom doesn't make.

use crate::loom_explain::steps::{Trace, Unusual};

/// It stands under the step.
pub fn remark(unusual: Unusual) -> &'static str {
    match unusual {
        Unusual::SpuriousFailure => "SPURIOUS FAILURE: the value is the expected one",
        Unusual::SpuriousWakeUp => "SPURIOUS WAKE-UP: nothing has woken it",
        Unusual::TimeOut => "TIMEOUT: a timed wait may end at any moment",
        Unusual::EarlyWrite => "EARLY WRITE: it takes effect before an earlier step's write",
        Unusual::OldExchange => "OLD VALUE: a CAS that fails is only a load",
        Unusual::SeqCstOrder => "OUT OF ORDER: the SeqCst order is not the order of these steps",
        Unusual::LaterWaiter => "LATER WAITER: it doesn't wake the thread that has waited longest",
        Unusual::IgnoredYield => "NO SWITCH: a thread that yields or spins may keep running",
    }
}

/// Whether a choice is one that stronger orderings could rule out.
pub fn has_a_weak_choice(trace: &Trace) -> bool {
    use Unusual::{EarlyWrite, OldExchange, SeqCstOrder};
    trace.unusual.iter().any(|one| matches!(one.1, EarlyWrite | OldExchange | SeqCstOrder))
}

/// They follow the conclusion.
pub fn caveats(trace: &Trace) -> Vec<&'static str> {
    let mut caveats: Vec<_> = trace.unusual.iter().map(|&(_, unusual)| caveat(unusual)).collect();
    caveats.sort_unstable();
    caveats.dedup();
    caveats
}

fn caveat(unusual: Unusual) -> &'static str {
    match unusual {
        Unusual::SpuriousFailure => {
            "This execution needs a weak CAS that fails spuriously. `--no-spurious` turns that off."
        }
        Unusual::SpuriousWakeUp => {
            "This execution needs a spurious wake-up. `--no-spurious` turns those off."
        }
        Unusual::TimeOut => "This execution needs a timeout, which never comes on loom.",
        Unusual::IgnoredYield => {
            "This execution has a choice that loom never makes: at a yield, no other thread runs."
        }
        Unusual::LaterWaiter => {
            "This execution needs a choice that loom never makes: std's `notify_one` may wake any waiter."
        }
        Unusual::SeqCstOrder => {
            "The language lets the order of the SeqCst operations differ from the order in which they \
             ran. If the test orders its threads by something that a model can't see, such as std's \
             types, this execution may be impossible."
        }
        Unusual::EarlyWrite | Unusual::OldExchange => {
            "This execution needs a choice that the language allows and loom never makes. If the test \
             orders its threads by something that a model can't see, such as std's types, it may be \
             impossible."
        }
    }
}

/// For a race with the creation of an object.
pub const UNSEEN_ORDER: &str = "If the object is published through std's types, such as a std Mutex or \
                                OnceLock, the model can't see that order. Use loom's types there.";
