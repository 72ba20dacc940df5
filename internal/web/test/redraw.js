// Times the timeline's redraws at a million rows: from the start of a frame until all three strips are painted.
import { launch, normal, settled, startFit, twoRegimes, upload } from "./harness.js";

const lab = await launch();
const { page, close } = await lab.visit();
try {
  await upload(
    page,
    "million.csv",
    twoRegimes(1e6, (state, random) => (3 * state + (1 + state) * normal(random)).toFixed(4), 5000),
  );
  await startFit(page, "gaussian", 2, 2);
  await settled(page);
  for (const [view, keys] of Object.entries({ "1,000,000 rows": ["0"], "31,250 rows": ["+", "+", "+", "+", "+"] })) {
    for (const key of keys) await page.locator(".timeline").press(key);
    const times = await page.locator(".timeline").evaluate(async (timeline) => {
      const taken = [];
      for (let repeat = 0; repeat < 41; repeat++) {
        let began = 0;
        requestAnimationFrame(() => (began = performance.now())); // a frame's callbacks run in order
        timeline.dispatchEvent(
          new KeyboardEvent("keydown", { shiftKey: true, key: repeat % 2 ? "ArrowLeft" : "ArrowRight" }),
        );
        await new Promise(requestAnimationFrame);
        for (const canvas of timeline.querySelectorAll("canvas")) canvas.getContext("2d")?.getImageData(0, 0, 1, 1); // which forces the raster
        taken.push(performance.now() - began);
      }
      return taken.sort((a, b) => a - b);
    });
    console.log(
      `${view}: least ${times[0].toFixed(1)} ms, median ${times[20].toFixed(1)} ms, most ${times[40].toFixed(1)} ms`,
    );
  }
} finally {
  await close();
  await lab.close();
}
