/** @import { Child } from "./dom.js" */
import { button, card, el } from "./dom.js";
import { causeOf } from "./format.js";
import { onRemoval } from "./removal.js";

/** @param {string} text */
export const remark = (text) => el("p", { className: "muted" }, text);

/** Makes a card, or one that says why it could not be made. @param {string} title @param {() => Child} make */
export function attempt(title, make) {
  try {
    return make();
  } catch (error) {
    return card(title, `This could not be shown. ${causeOf(error)}`, []);
  }
}

/**
 * A part of a card that is filled when its content is ready, so that the report never waits for it or fails with it.
 * The latest call to `fill` wins, and a slot that leaves the page abandons its requests.
 * @param {string} subject what it shows, as the start of a sentence
 */
export function slot(subject) {
  const box = el("div", { className: "slot" }, remark("Loading…"));
  let latest = new AbortController();
  onRemoval(box, () => latest.abort());

  /** @param {(signal: AbortSignal) => Child[] | Promise<Child[]>} make */
  async function fill(make) {
    latest.abort();
    latest = new AbortController();
    const { signal } = latest;
    box.ariaBusy = "true";
    let content;
    try {
      content = await make(signal);
    } catch (error) {
      const retry = button("Try again", () => fill(make));
      content = [el("p", { role: "status" }, `${subject} could not be shown. ${causeOf(error)}`), retry];
    }
    if (signal.aborted) return;
    box.replaceChildren(...content.flatMap((child) => child || []));
    box.ariaBusy = null;
  }
  return { box, fill };
}
