// The page does one thing at a time. Until that succeeds, the last view is only hidden.
import { byId, el } from "./dom.js";
import { sentence } from "./format.js";
import { busyView } from "./progress.js";

/** @typedef {{signal: AbortSignal, show(title: string): ReturnType<typeof busyView>}} Task */

const problem = byId("problem", HTMLElement);
const work = byId("work", HTMLElement);
const view = byId("view", HTMLElement);
let current = new AbortController();

/** @param {string} text for a screen reader */
const announce = (text) => (byId("status", HTMLElement).textContent = text);

/** @param {string} headline @param {unknown} error */
export function showProblem(headline, error) {
  problem.replaceChildren(el("strong", {}, headline), sentence(error instanceof Error ? error.message : String(error)));
  problem.hidden = false;
  problem.scrollIntoView({ block: "nearest" });
}

/**
 * Runs a task in place of any other, and shows the view that it returns, or why it failed.
 * @param {string} failure the headline of an error
 * @param {string} subject
 * @param {(task: Task) => Promise<HTMLElement | void>} perform
 */
export async function run(failure, subject, perform) {
  current.abort();
  const control = (current = new AbortController());
  const focused = document.activeElement;
  problem.hidden = true;

  /** @param {string} title */
  function show(title) {
    const busy = busyView(title, subject, () => control.abort());
    work.replaceChildren(busy.element);
    lockControls(true);
    work.querySelector("button")?.focus();
    announce(title);
    return busy;
  }

  const result = await perform({ signal: control.signal, show }).catch((error) => {
    if (!control.signal.aborted) showProblem(failure, error);
  });
  if (control !== current) return;
  const wasBusy = work.hasChildNodes();
  work.replaceChildren();
  lockControls(false);
  announce(control.signal.aborted ? "Cancelled" : "");
  if (result) {
    view.replaceChildren(result);
    view.focus({ preventScroll: true });
    result.scrollIntoView();
  } else if (wasBusy && focused instanceof HTMLElement) {
    focused.focus({ preventScroll: true });
  }
}

/** @param {boolean} locked */
function lockControls(locked) {
  for (const side of document.querySelectorAll(".side")) side.toggleAttribute("inert", locked);
}
