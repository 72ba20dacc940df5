/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { downloaded, file, launch, normal, press, settled, startFit, twoRegimes, upload } from "./harness.js";

const lab = await launch();
after(lab.close);
const visit = lab.open;

/** Whether a card's nth plot has the colours of the first two states. @param {Page} page @param {string} card */
const hasBothColours = (page, card, nth = 0) =>
  page
    .getByRole("region", { name: card })
    .locator("canvas")
    .nth(nth)
    .evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
      const pixels = new Uint32Array(
        canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data.buffer ?? new ArrayBuffer(),
      );
      return pixels.includes(0xffb27200) && pixels.includes(0xff009fe6);
    });

/** @param {Page} page */
async function assertPlotted(page) {
  await settled(page);
  assert.ok(await hasBothColours(page, "Series by state"), "the series");
  assert.ok(await hasBothColours(page, "Series by state", 1), "the probabilities");
  assert.ok(await hasBothColours(page, "Distributions"), "the distributions");
}

/** @param {Page} page */
const cards = (page) => page.locator(".card h2").allInnerTexts();

/** @param {Page} page @param {number} share of the way across the series */
async function readoutAt(page, share) {
  await settled(page);
  const area = page.locator(".timeline .u-over").first();
  const x = share * ((await area.boundingBox())?.width ?? 0);
  // Firefox sends no event for a move to where the pointer already is.
  for (const y of [30, 20]) await area.hover({ position: { x, y } });
  return page.locator(".readout").innerText();
}

const levels = `day,level,other\n${twoRegimes(400, (state, random, row) => `d${row},${row === 7 ? "" : (5 * state + normal(random)).toFixed(3)},${random()}`)}`;

test("the family follows the chosen columns until the user picks one", async (t) => {
  const { page } = await visit(t);
  const rows = twoRegimes(200, (state, random) => `${normal(random)},${Number(random() < 0.2 + 0.6 * state)},7`);
  await upload(page, "flags.csv", `level,flag,constant\n${rows}`);
  const family = page.getByLabel("Family");
  assert.equal(await family.inputValue(), "mixed");
  assert.ok(!(await page.getByRole("checkbox", { name: "constant" }).isChecked()));
  await page.getByRole("checkbox", { name: "level" }).uncheck();
  await press(page, "Fit");
  await settled(page);
  assert.match(await page.locator("#view h1").innerText(), /^Bernoulli/);
  await family.selectOption("poisson");
  await Promise.all([page.waitForResponse(/tables/), page.getByRole("checkbox", { name: "constant" }).check()]);
  await press(page, "Fit");
  await settled(page);
  assert.equal(await family.inputValue(), "poisson");
});

test("a table goes from upload to plots, downloads and a stored model", async (t) => {
  const { page } = await visit(t);
  await upload(page, "levels.csv", levels);
  await page.getByRole("checkbox", { name: "other" }).uncheck();
  await page.getByLabel("Label rows by").selectOption("day");
  await startFit(page, "gaussian", 1, 3);
  await assertPlotted(page);
  assert.equal(await page.locator("#view h1").innerText(), "Gaussian, 2 states");
  assert.deepEqual(await cards(page), [
    "Series by state",
    "Segments",
    "States",
    "Transitions",
    "Forecast",
    "Distributions",
    "Dwell times",
    "Number of states",
    "Convergence",
    "Residuals",
    "The same from a shell",
    "Stored model",
  ]);

  assert.match(await readoutAt(page, 7.5 / 400), /^d7 · missing/);
  await page.locator(".timeline").press("+");
  assert.match(await readoutAt(page, 0.0025), /^d100 /);
  await page.locator(".timeline").press("Shift+ArrowRight");
  assert.match(await readoutAt(page, 0.0025), /^d140 /);
  await press(page, "Show all");
  assert.match(await readoutAt(page, 0.001), /^d0 /);
  await readoutAt(page, 0.5);
  await page.mouse.down();
  await readoutAt(page, 0.75);
  await page.mouse.up();
  assert.match(await readoutAt(page, 0.005), /^d200 /);

  assert.deepEqual(JSON.parse(await downloaded(page, "Download model")).input.columns, ["level"]);
  assert.equal((await downloaded(page, "Download states")).trim().split("\n").length, 401);

  await page.goto(page.url().split("#")[0]);
  await page.getByRole("link", { name: "Gaussian, 2 states" }).click();
  await page.getByRole("region", { name: "Transitions" }).waitFor();
  assert.ok(!(await cards(page)).includes("Series by state"));
  await page.locator("#view [type=file]").setInputFiles(file("again.csv", levels));
  await page.getByText("Applied to again.csv").waitFor();
  await assertPlotted(page);

  await page.setViewportSize({ width: 360, height: 700 });
  await settled(page);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("a dropped table is split into sequences, and each of its columns is shown", async (t) => {
  const { page } = await visit(t);
  const text = `site;x;y\n${twoRegimes(400, (state, random, row) => `${row % 2 ? "south" : "north"};${5 * state + normal(random)};${row === 3 ? "" : normal(random)}`)}`;
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "sites.csv"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, text);
  await page.getByText("sites.csv is ready").waitFor();
  await page.getByLabel("Split sequences by").selectOption("site");
  await startFit(page, "gaussian", 2, 2);
  await assertPlotted(page);
  await page.getByRole("region", { name: "Series by state" }).getByLabel("Column").selectOption("y");
  assert.match(await readoutAt(page, 201.5 / 400), /^south · Row 1 · missing/);
});

test("a table that runs from new to old is plotted in time order", async (t) => {
  const { page } = await visit(t);
  const rows = twoRegimes(
    400,
    (_, random, row) => `${2000 - row},${row < 100 ? 100 + normal(random) : normal(random)}`,
  );
  await upload(page, "years.csv", `year,x\n${rows}`);
  await startFit(page, "gaussian", 2, 2);
  await assertPlotted(page);
  assert.match(await readoutAt(page, 50.5 / 400), /^1651 · −?\d(\.\d+)? · State 0/);
  assert.match(await readoutAt(page, 350.5 / 400), /^1951 · (9\d|10\d)(\.\d+)? · State 1/);
});

for (const [family, text] of Object.entries({
  poisson: twoRegimes(300, (state, random) => Math.floor(9 * state + 4 * random())),
  negative_binomial: twoRegimes(300, (state, random) => Math.floor((200 * state + 20) * (random() + random()))),
  multinomial: `a,b\n${twoRegimes(300, (state, random) => [state, 1 - state].map((x) => Math.floor(9 * x + 4 * random())).join())}`,
})) {
  test(`${family} counts are plotted`, async (t) => {
    const { page } = await visit(t);
    await upload(page, "counts.csv", text);
    await startFit(page, family, 2, 2);
    await assertPlotted(page);
  });
}

for (const [name, family, options] of /** @type {[string, string, Record<string, string>][]} */ ([
  ["heavy tails", "student_t", {}],
  ["positive values", "gamma", {}],
  ["a tied mixture", "gaussian", { Components: "2", Covariance: "tied" }],
  ["an autoregression with dwell times", "gaussian", { Lags: "2", Stays: "negative_binomial" }],
])) {
  test(`${name} can be chosen, and is plotted`, async (t) => {
    const { page } = await visit(t);
    await upload(
      page,
      "levels.csv",
      twoRegimes(400, (state, random) => (5 + 9 * state + normal(random)).toFixed(3)),
    );
    await page.getByText("More options").click();
    for (const [label, value] of Object.entries(options)) {
      const control = page.locator("#variants").getByLabel(label);
      await (Number(value) ? control.fill(value) : control.selectOption(value));
    }
    await startFit(page, family, 2, 2);
    await assertPlotted(page);
    const command = await page.locator("#view pre").innerText();
    for (const value of Object.values(options)) assert.ok(command.includes(`=${value}&`), command);
  });
}

for (const [family, emit] of /** @type {[string, (state: number, random: () => number) => string | number][]} */ ([
  ["weibull", (state, random) => (random() < 0.1 ? 0 : Math.exp(3 * state + normal(random) / 2).toFixed(3))],
  ["log_normal", (state, random) => Math.exp(3 * state + normal(random) / 2).toFixed(3)],
  ["beta", (state, random) => (0.1 + 0.5 * state + 0.3 * random()).toFixed(3)],
  ["von_mises", (state, random) => Math.atan2(normal(random), 3 - 6 * state + normal(random)).toFixed(3)],
  ["wrapped_cauchy", (state, random) => Math.atan2(normal(random), 3 - 6 * state + normal(random)).toFixed(3)],
  ["bernoulli", (state, random) => Number(random() < 0.1 + 0.8 * state)],
  ["zero_inflated_poisson", (state, random) => (random() < 0.3 ? 0 : Math.floor(2 + 12 * state + 5 * random()))],
  [
    "zero_inflated_negative_binomial",
    (state, random) => (random() < 0.3 ? 0 : Math.floor((9 + 90 * state) * random())),
  ],
])) {
  test(`${family} can be chosen, and is plotted`, async (t) => {
    const { page } = await visit(t);
    await upload(page, "values.csv", twoRegimes(400, emit));
    await startFit(page, family, 2, 2);
    await assertPlotted(page);
  });
}

test("mixed columns are each plotted in their own way", async (t) => {
  const { page } = await visit(t);
  const rows = twoRegimes(
    400,
    (state, random) => `${(5 * state + normal(random)).toFixed(3)},${random() < 0.2 + 0.6 * state ? "yes" : "no"}`,
  );
  await upload(page, "trials.csv", `speed,answer\n${rows}`);
  await page.getByRole("checkbox", { name: "answer" }).check();
  await startFit(page, "mixed", 2, 2);
  await assertPlotted(page);
  await page.getByRole("region", { name: "States", exact: true }).getByRole("rowheader", { name: "yes" }).waitFor();
  for (const name of ["Series by state", "Distributions"])
    await page.getByRole("region", { name }).getByLabel("Column").selectOption("answer");
  await assertPlotted(page);
  assert.match(await readoutAt(page, 0.5), /· (yes|no) ·/);
});

for (const example of ["Nile", "Lambda"]) {
  test(`the ${example} example is plotted`, async (t) => {
    const { page } = await visit(t);
    await page.getByRole("button", { name: example }).click();
    await assertPlotted(page);
  });
}

test("with a key, hostile names stay text, on the page and in the shell", async (t) => {
  const secret = "a-secret-of-the-test";
  const { page } = await visit(t, { flags: [`--api-keys=lab:${secret}`], statuses: [401] });
  for (const [note, key] of [
    ["Enter your key", "a-wrong-secret"],
    ["does not know that key", secret],
  ]) {
    await page.getByText(note).waitFor();
    await page.getByLabel("Secret").fill(key);
    await page.keyboard.press("Enter");
  }
  await page.getByText("None yet").waitFor();

  const [name, column] = ["<i>it's $(exit 1).csv", `<img src=x onerror=alert(1)>, 'a' "b" $HOME &c=[1]`];
  const symbols = ["<script>x</script>", "<b>", "&amp;"];
  const text = `"${column.replaceAll('"', '""')}"\n${twoRegimes(300, (state, random) => symbols[random() < 0.2 ? 2 : state])}`;
  await upload(page, name, text);
  await page.getByRole("checkbox", { name: column }).check();
  await startFit(page, "discrete", 2, 2);
  await assertPlotted(page);
  for (const symbol of symbols)
    await page.getByRole("region", { name: "States", exact: true }).getByRole("rowheader", { name: symbol }).waitFor();
  assert.equal(await page.locator("body :is(script, b, i, img[onerror])").count(), 0);

  await press(page, "Copy");
  await page.getByText("Copied").waitFor();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  assert.ok(!command.includes(secret));
  writeFileSync(join(lab.folder, name), text);
  const reply = execFileSync("sh", ["-c", command], {
    cwd: lab.folder,
    env: { ...process.env, KEY: secret },
    stdio: "pipe",
  });
  assert.deepEqual(JSON.parse(String(reply)).result.model, JSON.parse(await downloaded(page, "Download model")));
});

test("a refusal is explained, and a fit can be watched and cancelled", async (t) => {
  const { page, url } = await visit(t, { statuses: [422] });
  await upload(
    page,
    "noise.csv",
    twoRegimes(50_000, (_, random) => normal(random).toFixed(4)),
  );
  await page.getByLabel("Transform").selectOption("log");
  await startFit(page, "gaussian", 2, 2);
  assert.match(await page.getByRole("alert").innerText(), /could not be fitted.*row \d/is);
  await page.getByLabel("Transform").selectOption("");

  await startFit(page, "gaussian", 30, 60);
  await page.getByRole("img", { name: "Best log-likelihood" }).waitFor();
  await press(page, "Cancel");
  await page.getByRole("heading", { name: "The fit was cancelled" }).waitFor();
  assert.equal((await (await fetch(`${url}jobs`)).json()).jobs[0].status, "cancelled");
});

test("a fit is followed again when its stream breaks", async (t) => {
  const { page } = await visit(t);
  const breaks = ["", 'event: problem\ndata: {"status": 503, "detail": "stopping"}\n\n'];
  await page.route("**/events", (route) => route.fulfill({ body: breaks.pop() }), { times: breaks.length });
  await page.getByRole("button", { name: "Nile" }).click();
  await assertPlotted(page);
  assert.deepEqual(breaks, []);
});

test("the API's page makes a call", async (t) => {
  const { page } = await visit(t);
  await page.getByRole("link", { name: "API" }).click();
  await page.getByText("Liveness").click();
  await press(page, "Try it out");
  await press(page, "Execute");
  assert.match(await page.locator(".live-responses-table .highlight-code").innerText(), /ok/);
});
