// The page does one action at a time. While that is under way, the route's view is only hidden.
/** @import { Follow } from "./advice.js" */
import { byId, el } from "./dom.js";
import { busyView } from "./progress.js";
import { watch } from "./state.js";
import { problemText } from "./warnings.js";

/**
 * @typedef {object} Task
 * @property {AbortSignal} signal
 * @property {(title: string, options?: {locks?: boolean, cancel?: () => unknown}) => ReturnType<typeof busyView>} show
 *   says what is under way, and may lock the form meanwhile. Cancel aborts the signal, unless `cancel` is given.
 */

/** Why a signal is aborted when the user presses Cancel, and not because the page has moved on. */
export const CANCELLED = new Error("cancelled");

const problem = byId("problem", HTMLElement);
const work = byId("work", HTMLElement);
let current = new AbortController();

/** @param {string} text for a screen reader */
export const announce = (text) => (byId("status", HTMLElement).textContent = text);

/** @param {string} headline @param {unknown} error @param {Follow} [follow] */
export function showProblem(headline, error, follow) {
  problem.replaceChildren(el("strong", {}, headline), problemText(error, follow));
  problem.hidden = false;
  problem.scrollIntoView({ block: "nearest" });
}

/**
 * Fills a box with a view of progress, or empties it. A fit locks the form, where a second press would start another.
 * @param {HTMLElement} box @param {HTMLElement[]} content
 */
export function showProgress(box, ...content) {
  const hadFocus = box.contains(document.activeElement);
  box.replaceChildren(...content);
  const locking = document.querySelector(".locking");
  byId("setup", HTMLElement).inert = locking !== null;
  if (locking || hadFocus) (content[0] ?? byId("view", HTMLElement)).focus({ preventScroll: !locking });
}

/**
 * Makes a task that shows its progress in a box, and empties the box when it is aborted.
 * @param {HTMLElement} box @param {string} subject @param {AbortController} control
 * @returns {Task}
 */
export function taskIn(box, subject, control) {
  const { signal } = control;
  signal.addEventListener("abort", () => {
    showProgress(box);
    announce(signal.reason === CANCELLED ? "Cancelled" : "");
  });
  return {
    signal,
    show(title, { locks = false, cancel = () => control.abort(CANCELLED) } = {}) {
      signal.throwIfAborted();
      const busy = busyView(title, subject, cancel);
      busy.element.classList.toggle("locking", locks);
      showProgress(box, busy.element);
      announce(title);
      return busy;
    },
  };
}

function dropAction() {
  current.abort();
  problem.hidden = true;
}

/**
 * Runs an action in place of any other, and says why if it fails.
 * @param {string} failure the headline of an error
 * @param {string} subject
 * @param {(task: Task) => Promise<unknown>} perform
 * @param {Follow} [follow] takes any advice that an error gives
 */
export async function run(failure, subject, perform, follow) {
  dropAction();
  const control = (current = new AbortController());
  await perform(taskIn(work, subject, control)).catch((error) => {
    if (!control.signal.aborted) showProblem(failure, error, follow);
  });
  if (control.signal.aborted) return;
  showProgress(work);
  announce("");
}

watch(["route"], dropAction);
