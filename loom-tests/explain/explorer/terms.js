// Explains the terms in a text to a reader who knows C and pthreads.

import { element, prose } from "./elements.js";

const TERMS = [
  [/\bCAS\b|compare_exchange|compare_and_swap|fetch_update/, "CAS", "Compare and swap: in one step, \
write a new value only if the word still holds the expected one. In C, `atomic_compare_exchange_strong`."],
  [/\bfetch_(add|sub|or)\b|\.swap\(/, "fetch_add, swap and the like", "In one step, change a word and \
return its old value. In C, `atomic_fetch_add` and `atomic_exchange`."],
  [/fence/i, "fence", "It touches no word, but orders the accesses before it against those after it. In C, \
`atomic_thread_fence`."],
  [/futex|sleeps on/i, "futex", "The system call that puts a thread to sleep unless a word has changed, or \
wakes it. In C, `futex(2)`, which is under `pthread_cond_wait`."],
  [/stamp/i, "stamp", "A word in each slot of a ring that says whether it is full, and in which lap. In C, \
an `atomic_size_t` beside each item of the array."],
  [/\blaps?\b/i, "lap", "How often a position has gone round the ring. In C, `position / capacity`."],
  [/\btasks?\b|\bfuture/i, "task, future", "A function that returns when it has to wait, and is called \
again later, so that it blocks no thread. Its *future* holds its state. In C, a callback and its `struct` in an \
event loop."],
  [/\bwaker/i, "waker", "What a task leaves behind, so that somebody can have it called again. In C, a \
function pointer with its argument."],
  [/forg[eo]t/i, "forget", "Give up a value without running its destructor. In C, losing a `struct` without \
calling its clean-up function."],
  [/hazard/i, "hazard pointer", "A word in which a thread says what it is reading, so that nobody frees \
it. In C, an `_Atomic(void *)` per thread, checked before each `free`."],
  [/preemption/i, "preemption", "A switch away from a thread that could have gone on, as when its time \
slice ends between two lines of C."],
];

export function terms(text) {
  const found = TERMS.filter(([pattern]) => pattern.test(text));
  const entry = ([, term, meaning]) => element("div", {}, element("dt", {}, term), element("dd", {}, prose(meaning)));
  return found.length > 0 && element("dl", { class: "terms", "aria-label": "Terms" }, found.map(entry));
}
