// Explains the terms in a text to a reader who knows C and pthreads.

import { capitalised, element, prose } from "./elements.js";

export const ORDERINGS = {
  Relaxed: "atomic, but orders no other memory access",
  Acquire: "like a lock: if it reads a Release write, it also sees all that came before that write",
  Release: "like an unlock: publishes all that came before it",
  AcqRel: "both Acquire and Release",
  SeqCst: "the strongest: all threads also agree on one order of all SeqCst operations",
};

const inC = (ordering) => `memory_order_${ordering.replace(/\B[A-Z]/, "_$&").toLowerCase()}`;

const TERMS = [
  [new RegExp(`ordering|${Object.keys(ORDERINGS).join("|")}`), "memory ordering", "An argument of each atomic \
operation. It says what a thread may assume about its other memory accesses. In C, the default is SeqCst."],
  ...Object.entries(ORDERINGS).map(([name, meaning]) =>
    [new RegExp(name), name, `${capitalised(meaning)}. In C, \`${inC(name)}\`.`]),
  [/may write/, "may write", "The thread gets a mutable pointer to memory that is not atomic. The checker counts \
that as a write, even if the thread only reads. In C, an access to a plain variable."],
  [/\bCAS\b|compare_exchange|compare_and_swap|fetch_update/, "CAS", "Compare and swap: in one step, \
write a new value only if the word still holds the expected one. It has two orderings, and uses the second \
if it fails. In C, `atomic_compare_exchange_strong`."],
  [/\bfetch_(add|sub|or)\b|\.swap\(/, "fetch_add, swap and the like", "In one step, change a word and \
return its old value. In C, `atomic_fetch_add` and `atomic_exchange`."],
  [/\bcreates /, "creates", "Writes the first value of a variable. That write is not atomic, even if the \
variable is. In C, `atomic_init`."],
  [/fence/i, "fence", "It touches no word, but orders the accesses before it against those after it. In C, \
`atomic_thread_fence`."],
  [/futex|sleeps on/i, "futex", "The system call that puts a thread to sleep unless a word has changed, or \
wakes it. In C, `futex(2)`, which is under `pthread_cond_wait`."],
  [/stamp/i, "stamp", "A word in each slot of a ring that says whether it is full, and in which lap. In C, \
an `atomic_size_t` beside each item of the array."],
  [/\blaps?\b/i, "lap", "How often a position has gone round the ring. In C, `position / capacity`."],
  [/\bhome\b|_home/, "home cell, spare", "A *cell* is the memory for one item. Each slot has a *home cell* \
beside it, with a flag that says whether it is in use. If it is, a sender writes into its own *spare* cell."],
  [/_hint/, "hint", "The position at which a thread starts to look for the next slot. It may be out of date."],
  [/sleeps on epoch/, "epoch", "A counter that a notifier increases before it wakes a thread. It is the futex's word."],
  [/\btasks?\b|\bfuture/i, "task, future", "A function that returns when it has to wait, and is called \
again later, so that it blocks no thread. Its *future* holds its state. In C, a callback and its `struct` in an \
event loop."],
  [/\bwaker/i, "waker", "What a task leaves behind, so that somebody can have it called again. In C, a \
function pointer with its argument."],
  [/forg[eo]t/i, "forget", "Give up a value without running its destructor. In C, losing a `struct` without \
calling its clean-up function."],
  [/hazard|cow_cell\/slots/i, "hazard pointer", "A word in which a thread says what it is reading, so that nobody frees \
it. Each thread has one, in a *slot* of a linked list that starts at `head`. In C, an `_Atomic(void *)` per thread, \
checked before each `free`."],
  [/preemption/i, "preemption", "A switch away from a thread that could have gone on, as when its time \
slice ends between two lines of C."],
];

/** `explained` are the terms that the screen explains elsewhere. */
export function terms(text, explained = []) {
  const found = TERMS.filter(([pattern, term]) => pattern.test(text) && !explained.includes(term));
  const entry = ([, term, meaning]) => element("div", {}, element("dt", {}, term), element("dd", {}, prose(meaning)));
  return found.length > 0 && element("dl", { class: "terms", "aria-label": "Terms" }, found.map(entry));
}
