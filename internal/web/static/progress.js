/** @import { Job } from "./types.js" */
import { chart, WHOLE_STEPS } from "./chart.js";
import { INK } from "./colours.js";
import { button, el, figures, heading } from "./dom.js";
import { causeOf, number, score } from "./format.js";

/** A view of work under way. @param {string} title @param {string} note @param {() => unknown} cancel */
export function busyView(title, note, cancel) {
  const bar = el("progress", { ariaLabel: title });
  const live = el("div", { className: "report" });
  const best = { x: /** @type {number[]} */ ([]), y: /** @type {number[]} */ ([]) };

  /** @param {Job} job */
  function update({ status, progress }) {
    const { iterations, restarts_done, restarts_total, best_log_likelihood } = progress;
    if (progress.share_done > 0) bar.value = progress.share_done;
    if (iterations < (best.x.at(-1) ?? 0)) best.x.length = best.y.length = 0; // the service began the job again
    if (best_log_likelihood != null && iterations !== best.x.at(-1)) {
      best.x.push(iterations);
      best.y.push(best_log_likelihood);
    }
    live.replaceChildren(
      figures({
        Status: status === "queued" ? "Waiting its turn" : "Running",
        Stage: progress.stage.replace("_", " "),
        "States being tried": progress.n_hidden_states.join(", ") || "none",
        Elapsed: `${Math.round(progress.elapsed_seconds)} s`,
        ...(progress.groups_total && { Groups: `${progress.groups_done ?? 0} of ${progress.groups_total}` }),
        Restarts: `${restarts_done} of ${restarts_total}`,
        Iterations: number(iterations),
        "Best log-likelihood": score(best_log_likelihood),
      }),
      best.x.length > 1
        ? chart([{ colour: INK, ...best, line: 1.5 }], {
            x: { label: "Iterations", incrs: WHOLE_STEPS },
            y: { label: "Best log-likelihood" },
          })
        : "",
    );
  }

  /** Says why nothing is moving, in place of figures that may no longer be true. @param {unknown} error */
  function wait(error) {
    const reason = causeOf(error);
    if (live.textContent.startsWith(reason)) return; // so that a screen reader says it once
    bar.removeAttribute("value");
    live.replaceChildren(el("div", { className: "notice", role: "alert" }, `${reason} The page will keep trying.`));
  }

  const stop = button("Cancel", () => {
    stop.disabled = true;
    stop.textContent = "Cancelling…";
    cancel();
  });
  const element = el(
    "div",
    { className: "report busy", tabIndex: -1 },
    heading("h1", title, note, stop),
    el("div", { className: "card" }, bar, live),
  );
  return { element, update, wait };
}
