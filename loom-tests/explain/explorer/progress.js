// What the reader has answered. It is read from the storage each time, since another tab may change it.

import { recall, remember } from "./elements.js";

export const RULE = "A case is done when you have chosen its right answer.";

export const isDone = (entry) => recall("done", []).includes(entry.name);
export const score = (entries) => `${entries.filter(isDone).length} of ${entries.length} done`;

/** An answer is saved as "CASE CHOICE". */
export const hasTried = (entry, choice) => recall("tried", []).includes(`${entry.name} ${choice}`);
export const hasProgress = () => ["done", "tried"].some((key) => recall(key, []).length > 0);

/** Only a press of a button calls this. An address that names a choice may be somebody else's. */
export function saveAnswer(entry, choice, isRight) {
  const add = (key, value) => remember(key, [...new Set([...recall(key, []), value])]);
  add("tried", `${entry.name} ${choice}`);
  if (isRight) add("done", entry.name);
}

export function resetProgress() {
  for (const key of ["done", "tried"]) remember(key, []);
}
