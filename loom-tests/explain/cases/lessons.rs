//! The cases in which nothing is weakened: classic mistakes, and suspended threads.

use super::Kind::{Mistake, Progress};
use super::{Case, Guess, Lesson, Listing, model};

const fn right(text: &'static str, why: &'static str) -> Guess {
    Guess { is_right: true, text, why }
}

const fn wrong(text: &'static str, why: &'static str) -> Guess {
    Guess { is_right: false, text, why }
}

const fn faulty(
    function: &'static str,
    marked: &'static [&'static str],
    caption: &'static str,
) -> Listing {
    Listing { caption, file: "loom-tests/mistakes.rs", function, marked }
}

const fn cure(function: &'static str, marked: &'static [&'static str]) -> Option<Listing> {
    let caption = "This is the corrected model, and it passes:";
    Some(Listing { caption, file: "loom-tests/cures.rs", function, marked })
}

const PAYING: Lesson = Lesson {
    listings: &[faulty(
        "checking_a_balance_and_paying_in_two_steps",
        &["balance.load(SeqCst) >= 4", "fetch_sub"],
        "This model has a mistake. `spawn` is like `pthread_create`, and its last argument is \
            the new thread's function. `|x| ...` is a function with the parameter `x`.",
    )],
    question: "The pouch holds 5 pebbles, and two threads each try to pay 4. What can happen?",
    guesses: [
        wrong(
            "Exactly one of them pays, since every access is atomic.",
            "Each access is atomic, but the other thread can run between two of them.",
        ),
        right(
            "Both pay, and the balance wraps round.",
            "Both can pass the check before either has paid.",
        ),
        wrong(
            "Neither pays.",
            "The balance falls only when one pays, so the first check always passes.",
        ),
    ],
    titles: &[],
    cure: cure("checking_a_balance_and_paying_in_one_step", &["compare_exchange"]),
};

const JOINING: Lesson = Lesson {
    listings: &[faulty(
        "counting_the_members_and_joining_in_two_steps",
        &["roster.read", "roster.join"],
        "This model has a mistake. `spawn` is like `pthread_create`, and its last argument is \
            the new thread's function. `roster.read(<[_]>::len)` returns the number of members, \
            and `roster.join` adds a member. `other.join` is like `pthread_join`.",
    )],
    question: "Two players log in at once. Each takes the number of members as its seat, and \
            then joins. What can happen?",
    guesses: [
        wrong(
            "One of the two joins is lost.",
            "A join that loses the race tries again, so both are in the list.",
        ),
        wrong(
            "Nothing bad, since the roster is thread-safe.",
            "Each call is safe alone, but another thread can run between two calls.",
        ),
        right(
            "Both join, and both think that they have seat 0.",
            "Both can count before either has joined.",
        ),
    ],
    titles: &[],
    cure: cure("taking_the_seat_from_the_join", &["roster.join"]),
};

const SLEEPING: Lesson = Lesson {
    listings: &[faulty(
        "sleeping_without_a_last_look",
        &["polls % 2"],
        "This model has a mistake. `spawn` is like `pthread_create`, and its last argument is \
            the new thread's function. `wait_until` calls its argument to check the flag, which \
            is called a *poll*. `.then_some(())` turns true into the result that ends the wait.",
    )],
    question: "The waiter checks the flag, registers as a sleeper, and sleeps. The notifier \
            sets the flag, and wakes whoever has registered. When is the waiter never \
            woken?",
    guesses: [
        wrong(
            "If the notifier finishes before the waiter checks the flag.",
            "The waiter then sees the flag, and doesn't sleep.",
        ),
        right(
            "If the notifier runs between the check and the registration.",
            "The check comes too early to see the flag, and the registration comes too late to be \
            seen. It is like `pthread_cond_wait` with the condition checked outside the \
            mutex.",
        ),
        wrong(
            "If the notifier starts once the waiter is asleep.",
            "The notifier then finds the registration, and wakes it.",
        ),
    ],
    titles: &[],
    cure: cure("sleeping_after_a_last_look", &["wait_until"]),
};

const CANCELLING: Lesson = Lesson {
    listings: &[faulty(
        "cancelling_a_task_without_passing_its_wake_up_on",
        &["first.forget()"],
        "This model has a mistake. `start` is like `pthread_create`, and its argument is the \
            new thread's function.",
    )],
    question: "Two tasks wait, and one item is sent. The first task is woken, but is forgotten \
            before it takes the item. What happens next?",
    guesses: [
        right(
            "The item stays in the channel, and the second task goes on sleeping.",
            "One item gives one wake-up, and the first task has kept it.",
        ),
        wrong(
            "The item is lost with the first task.",
            "A wake-up carries no item. The item stays until a task takes it.",
        ),
        wrong(
            "The second task gets the item.",
            "It would if it were polled, but nothing wakes it.",
        ),
    ],
    titles: &[],
    cure: cure("cancelling_a_task_by_dropping_its_future", &["first.cancel()"]),
};

const SENDING: Lesson = Lesson {
    listings: &[faulty(
        "looking_for_room_and_sending_in_two_steps",
        &["is_full", "try_send(job)"],
        "This model has a mistake. `spawn` is like `pthread_create`, and its last argument is \
            the new thread's function.",
    )],
    question: "The channel has room for one item. A thread sees that room, takes a job from its \
        list, and sends it. Another thread sends too. What can happen?",
    guesses: [
        wrong(
            "Both sends succeed, and the channel holds two items.",
            "Each send checks the room again, in the same step in which it takes it.",
        ),
        right(
            "The job has left its list, and then finds the channel full.",
            "Looking at the room doesn't reserve it, so the other thread can take it first.",
        ),
        wrong(
            "The job is always sent, since its thread saw the room first.",
            "`is_full` only reads. The other thread can't know that anybody has looked.",
        ),
    ],
    titles: &[],
    cure: cure("holding_the_room_before_taking_the_job", &["send(sender, jobs.pop()"]),
};

const LOCKING: Lesson = Lesson {
    listings: &[faulty(
        "locking_out_of_order",
        &["let _both", "let both"],
        "This model has a mistake. `spawn` is like `pthread_create`, and its last argument is \
            the new thread's function. `|x| ...` is a function with the parameter `x`.",
    )],
    question: "Each thread locks two fields, as with two calls of `pthread_mutex_lock`. The \
            marked lines do so in opposite orders. When do they deadlock?",
    guesses: [
        wrong(
            "Never: one simply waits until the other is done.",
            "That is so only if one thread gets both locks before the other gets any.",
        ),
        wrong(
            "Always.",
            "If one thread gets both locks first, both finish. That is why a test rarely \
            finds this.",
        ),
        right(
            "If each gets its first lock before the other gets its second.",
            "Each then waits for a lock that the other holds.",
        ),
    ],
    titles: &[],
    cure: cure("locking_in_one_order", &["let _both", "let both"]),
};

const SUSPENDING: Lesson = Lesson {
    listings: &[
        Listing {
            caption: "The first ring is `channel::bounded`. It reserves a slot by a CAS, in \
                `move_tail`, and fills the slot afterwards:",
            file: "src/sync/fifo/ring/fast.rs",
            function: "push",
            marked: &["move_tail", "fill_slot"],
        },
        Listing {
            caption: "The second ring is `channel::lock_free`. It copies the item first, and then \
                puts it into the slot by a CAS, in `replace`:",
            file: "src/sync/fifo/ring/lock_free.rs",
            function: "fill",
            marked: &["copy_from", "slot.replace"],
        },
    ],
    question: "Neither ring has a mutex. A sender is suspended just after its CAS. A second thread \
        then sends an item, and tries to receive one. Can the suspended sender block it?",
    guesses: [
        wrong(
            "On neither ring, since there is no lock.",
            "A slot that is reserved and not yet filled works like a lock.",
        ),
        right(
            "Only on the first ring.",
            "On the first ring the slot is taken, but is not yet marked as full. On the second, \
            the item is there as soon as the slot is taken.",
        ),
        wrong(
            "On both rings.",
            "On the second ring, nobody can see the sender's work until all of it is done.",
        ),
    ],
    titles: &["the first ring", "the second ring"],
    cure: None,
};

pub const CASES: &[Case] = &[
    Case {
        name: "mistake/check-then-pay",
        summary: "Two threads each check a balance, and then pay.",
        kind: Mistake(
            model(
                "mistakes::checking_a_balance_and_paying_in_two_steps",
                "first familiar,second familiar",
            ),
            PAYING,
        ),
        promise: "each step is atomic, but the check and the payment are two steps. The second \
            payment relies on a check that is no longer true.",
        reason: "make them one step. `Pouches::pay` checks the word that it loaded, and its CAS \
            succeeds only if the word is still the same.",
    },
    Case {
        name: "mistake/count-then-join",
        summary: "Two logins each count the players, and then join.",
        kind: Mistake(
            model(
                "mistakes::counting_the_members_and_joining_in_two_steps",
                "first login,second login",
            ),
            JOINING,
        ),
        promise: "both threads counted the same list. Whatever a read shows may be out of date as \
            soon as the read returns.",
        reason: "take the answer from the operation that made the change. `Roster::join` returns \
            the length of the list that its CAS replaced.",
    },
    Case {
        name: "mistake/no-last-look",
        summary: "A waiter checks its flag only once before it sleeps.",
        kind: Mistake(model("mistakes::sleeping_without_a_last_look", "waiter,notifier"), SLEEPING),
        promise: "the flag was set after the waiter's only check and before its registration. The \
            notifier correctly found no thread to wake. No load read an old value, so no memory \
            ordering can fix this.",
        reason: "check once more after registering. `EventCount::wait_until` does, as long as the \
            function that it gets really reads the condition each time that it is called.",
    },
    Case {
        name: "mistake/swallowed-wake-up",
        summary: "One of two waiting tasks is woken, and is then forgotten.",
        kind: Mistake(
            model(
                "mistakes::cancelling_a_task_without_passing_its_wake_up_on",
                "second task,sender,first task",
            ),
            CANCELLING,
        ),
        promise: "one item gives one wake-up. It went to the first task, which was then forgotten, \
            so its future's destructor never ran. The second task sleeps, although there is an \
            item.",
        reason: "drop a future that is no longer wanted. Its destructor finds that it was woken, \
            and wakes the next waiter in its place.",
    },
    Case {
        name: "mistake/check-then-send",
        summary: "A sender looks for room, and then makes its item and sends it.",
        kind: Mistake(
            model("mistakes::looking_for_room_and_sending_in_two_steps", "scheduler,other sender"),
            SENDING,
        ),
        promise: "there was room when the scheduler looked, but nothing reserved it. The scheduler \
            is left with a job that it has taken out of its list, and can't send.",
        reason: "hold the room first. A send arm of `select!` wins by taking a hold on the room, \
            and only then evaluates its item.",
    },
    Case {
        name: "mistake/lock-order",
        summary: "Two threads lock two fields in opposite orders.",
        kind: Mistake(model("mistakes::locking_out_of_order", "first mover,second mover"), LOCKING),
        promise: "each thread holds one field and waits for the other. A program does this if it \
            locks a field's neighbours in the order of a list that is not sorted.",
        reason: "take all locks in one order. `GraphLock` locks a field and its neighbours in \
            ascending order. So a thread that waits for a field holds only lower ones, and there \
            can be no cycle. That is true only if a thread has one claim at a time.",
    },
    Case {
        name: "progress/half-written-slot",
        summary: "A sender is suspended during a send, on two kinds of ring.",
        kind: Progress(
            &[
                model(
                    "progress::a_bounded_send_that_is_suspended_after_its_cas",
                    ",first sender,second thread",
                ),
                model(
                    "progress::a_lock_free_send_that_is_suspended_after_its_cas",
                    ",first sender,second thread",
                ),
            ],
            SUSPENDING,
        ),
        promise: "`channel::bounded` has no mutex, but a suspended thread can block it. That is \
            also true of crossbeam's `ArrayQueue`. `channel::lock_free` goes on.",
        reason: "a send on the first ring has two steps: a CAS reserves the slot, and a stamp \
            publishes the item. Between them no other thread can finish the send or skip the slot. \
            The lock-free ring writes the item first, into a cell that only it can use. One CAS \
            then reserves the slot and publishes the item, so there is no half-written state.",
    },
];
