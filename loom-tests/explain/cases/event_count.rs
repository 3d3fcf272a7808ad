//! The orderings of the event count, and of the timed wait under it.

use super::Kind::Weakening;
use super::{Case, Model, model};

const TIMED_WAIT: Model =
    model("channel::timeouts::the_portable_timed_wait_misses_no_wake_call", "waker,sleeper");

const A_WAKE_CALL_ENDS_A_TIMED_WAIT: &str = "\
    a wake call ends a timed wait, also where the system's futex has no timeout. In the model the \
    timeout never comes.";

const NO_LOST_WAKE_UP: &str = "if a thread changes a condition and then notifies, a waiter either \
    sees the change or is woken. The waiter registers, and then checks the condition again. The \
    notifier changes the condition, and then reads the registrations.";

const A_WAKE_CALL_COMES_LATER: &str = "a waiter reads the epoch before any notifier that counts it \
    changes the epoch. Otherwise it could read the new epoch and sleep on it, and the wake call \
    would already be over. No model lets a load see a later write, so the model puts a store where \
    that load is, and checks that the notifier sees it.";

pub const CASES: &[Case] = &[
    Case {
        name: "event-count/register-fence",
        summary: "A notifier misses a registration, and the waiter sleeps for ever.",
        kind: Weakening(
            "event_count.rs register fence SeqCst>AcqRel",
            model("event_count::a_notify_racing_a_wait_is_not_lost", "waiter,notifier"),
        ),
        promise: NO_LOST_WAKE_UP,
        reason: "each thread writes one word and then reads the other's, with a SeqCst fence in \
            between. One of the two fences comes first. If the notifier's does, the waiter's last \
            check sees the flag. If the waiter's does, the notifier sees the registration.",
    },
    Case {
        name: "event-count/notify-fence",
        summary: "A notifier looks for waiters too early, and one sleeps for ever.",
        kind: Weakening(
            "event_count.rs fence_and_load fence SeqCst>AcqRel",
            model("event_count::a_notify_racing_a_wait_is_not_lost", "waiter,notifier"),
        ),
        promise: NO_LOST_WAKE_UP,
        reason: "one fence is not enough: each side needs its own. With both, \
            either the waiter's last check sees the flag or the notifier sees the registration. \
            Without this one, even x86 lets the notifier's load overtake its store.",
    },
    Case {
        name: "event-count/notify-load",
        summary: "A channel's notify misses a receiver, which sleeps for ever.",
        kind: Weakening(
            "event_count.rs needs_a_wake_call load SeqCst>Acquire",
            model("orderings::a_send_wakes_a_sleeping_receiver_without_a_fence", "receiver,sender"),
        ),
        promise: NO_LOST_WAKE_UP,
        reason: "the sender's CAS and this load are both SeqCst, so they have places in the one \
            order of all SeqCst operations, as the receiver's fence has. If the fence comes before \
            the load, the load sees the registration. If not, it comes after the CAS, and the \
            receiver's last check sees that the tail has moved. An Acquire load has no place in \
            that order.",
    },
    Case {
        name: "event-count/register-release",
        summary: "A waiter's registration is reordered before its read of the epoch.",
        kind: Weakening(
            "event_count.rs register fetch_add Release>Relaxed",
            model(
                "event_count::a_wake_call_comes_after_all_that_its_waiter_did_before_registering",
                "waiter,notifier",
            ),
        ),
        promise: A_WAKE_CALL_COMES_LATER,
        reason: "the notifier's Acquire CAS reads the Release registration, so all that the waiter \
            did before registering happens before all that the notifier does next. The waiter's \
            fence doesn't help, because it comes after the registration.",
    },
    Case {
        name: "event-count/signal-acquire",
        summary: "A change of the epoch is reordered before the marking of the waiter.",
        kind: Weakening(
            "event_count.rs signal fetch_update Acquire>Relaxed",
            model(
                "event_count::a_wake_call_comes_after_all_that_its_waiter_did_before_registering",
                "waiter,notifier",
            ),
        ),
        promise: A_WAKE_CALL_COMES_LATER,
        reason: "this Acquire reads the waiter's Release registration, so all that the waiter did \
            before registering happens before all that the notifier does next. The notifier's \
            fence doesn't help, because it comes before the read.",
    },
    Case {
        name: "timed-wait/sleeper-fence",
        summary: "A sleeper misses a wake call, and sleeps for its whole timeout.",
        kind: Weakening("futex/timed_sleepers.rs wait fence SeqCst>AcqRel", TIMED_WAIT),
        promise: A_WAKE_CALL_ENDS_A_TIMED_WAIT,
        reason: "the sleeper writes its entry and reads the word. The waker writes the word and \
            reads the entries. With a SeqCst fence in the middle of each, one sees the other.",
    },
    Case {
        name: "timed-wait/waker-fence",
        summary: "A waker's search is reordered before its change of the word.",
        kind: Weakening("futex/timed_sleepers.rs wake_all fence SeqCst>AcqRel", TIMED_WAIT),
        promise: A_WAKE_CALL_ENDS_A_TIMED_WAIT,
        reason: "each side needs its own fence. With both, either the sleeper sees the new \
            word and doesn't park, or the waker sees the entry and unparks it.",
    },
];
