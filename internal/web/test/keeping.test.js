// Addresses, the browser's history, jobs, stored models and keys.
/** @import { Page } from "playwright-core" */
/** @import { Job } from "../static/types.js" */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { file, launch, normal, press, settled, startFit, twoRegimes, upload } from "./harness.js";

const lab = await launch();
after(lab.close);

const levels = `level\n${twoRegimes(300, (state, random) => (10 + 5 * state + normal(random)).toFixed(3))}`;
const noise = twoRegimes(20_000, (_, random) => normal(random).toFixed(4));
const lopsided = {
  emission_type: "gaussian",
  start: [0.5, 0.5],
  transition: [
    [0.98, 0.02],
    [0.18, 0.82],
  ],
  emission: { covariance_type: "full", means: [[0], [10]], covariances: [[[1]], [[1]]] },
};
const [ANN, BOB] = ["the-secret-of-ann-1", "the-secret-of-bob-2"];
const keyed = { flags: [`--api-keys=ann:${ANN},bob:${BOB}`], statuses: [401, 404] };
const OUTAGE = /net::ERR_|input stream/;

/** @param {string} url @param {RequestInit} [init] */
const json = async (url, init) => (await fetch(url, init)).json();

/** @param {string} url @param {object} fields @returns {Promise<string>} the model's id */
const store = async (url, fields = {}, key = "") =>
  (
    await json(`${url}models`, {
      method: "POST",
      body: JSON.stringify({ ...lopsided, ...fields }),
      headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    })
  ).id;

/** @param {string} url @returns {Promise<Job[]>} */
const jobs = async (url) => (await json(`${url}jobs`)).jobs;
/** @param {string} url */
const statuses = async (url) => (await jobs(url)).map(({ status }) => status);

/** @param {Page} page @param {string | RegExp} name */
const titled = (page, name) => page.getByRole("heading", { level: 1, name }).waitFor();
/** @param {Page} page */
const series = (page) => page.getByRole("region", { name: "Series by state" });
/** @param {Page} page */
const entries = (page) => page.locator("#models a");

// In Firefox, Playwright's goBack waits for a load, which a step within one document never has.
/** @param {Page} page */
const back = (page) => page.evaluate(() => history.back());
/** @param {Page} page */
const forward = (page) => page.evaluate(() => history.forward());

/** @param {Page} page @param {number} states */
async function fitStates(page, states) {
  await startFit(page, "gaussian", states, states);
  await titled(page, new RegExp(`${states} state`));
}

/** Starts a fit that would outlast the test. @param {Page} page */
async function startLongFit(page) {
  await upload(page, "noise.csv", noise);
  await startFit(page, "gaussian", 30, 60);
}

/** @param {Page} page */
const running = (page) => page.locator("main").getByText("Running", { exact: true });

/** @param {Page} page @param {string} secret */
async function giveKey(page, secret) {
  await page.getByLabel("Secret").fill(secret);
  await press(page, "Use key");
}

/** Holds back the reply to the next fit, which has made its job by then. @param {Page} page */
async function holdFitReply(page) {
  /** @type {() => void} */
  let release = () => {};
  const released = new Promise((resolve) => (release = () => resolve(undefined)));
  await page.exposeFunction("released", () => released);
  await page.evaluate(() => {
    const plain = fetch;
    window.fetch = async (path, init) => {
      const reply = await plain(path, init);
      if (String(path).startsWith("fit?")) await Object(window).released();
      return reply;
    };
  });
  return release;
}

test("Back and Forward restore each view, with its series and its settings", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "levels.csv", levels);
  await fitStates(page, 2);
  await fitStates(page, 1);
  let decoded = 0;
  page.on("request", (request) => request.url().includes("/decode") && decoded++);
  await back(page);
  await titled(page, /2 states/);
  assert.ok(await series(page).isVisible());
  assert.equal(await page.locator("[name=most]").inputValue(), "2");
  await back(page);
  await titled(page, "levels.csv is ready");
  await back(page);
  await titled(page, "Find the regimes");
  assert.ok(await page.getByRole("button", { name: "Fit", exact: true }).isDisabled());
  assert.equal(await page.locator("#view .card").count(), 0);
  await forward(page);
  await titled(page, "levels.csv is ready");
  await forward(page);
  await titled(page, /2 states/);
  assert.ok(await series(page).isVisible());
  assert.equal(decoded, 0);
  await entries(page).filter({ hasText: "1 state" }).click();
  await titled(page, /1 state/);
  assert.ok(await series(page).isVisible());
});

test("Back returns to an earlier file, which can be fitted again", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "levels.csv", levels);
  await page.getByLabel("Transform").selectOption("log");
  await fitStates(page, 2);
  await upload(page, "noise.csv", noise);
  await back(page);
  await series(page).waitFor();
  assert.equal(await page.locator("#file-name").innerText(), "levels.csv");
  await fitStates(page, 1);
  await page.locator("#view").getByText("Fitted to levels.csv · logarithm of level").waitFor();
});

test("a link opens a model by id or name, and a bad one says so in place of any report", async (t) => {
  const { page, url } = await lab.open(t, { statuses: [404] });
  const [id, deleted] = [await store(url, { name: "pumps/no 7" }), await store(url)];
  await fetch(`${url}models/${deleted}`, { method: "DELETE" });
  for (const [good, bad, title] of [
    [id, deleted, "This model is not here"],
    ["pumps%2Fno%207", id.slice(0, 30), "This model is not here"],
    [id, "%E0%A4", "This link is damaged"],
    [id, "..", "This link is damaged"],
    [id, "/jobs/12", "This link is damaged"],
    [id, `/jobs/${id}`, "This fit is not here"],
  ]) {
    await page.goto(`${url}#${good}`);
    await titled(page, /2 states/);
    await page.goto(`${url}#${bad}`);
    await titled(page, title);
    assert.equal(await page.locator("#view .card").count(), 0);
  }
});

test("the list and a link follow the key", async (t) => {
  const { page, url } = await lab.open(t, keyed);
  const id = await store(url, { name: "of ann" }, ANN);
  await store(url, { name: "of bob" }, BOB);
  await press(page, "Cancel");
  await page.getByText("Enter your key to see its models").waitFor();
  await page.goto(`${url}#${id}`);
  await page.getByRole("dialog").getByRole("button", { name: "Cancel" }).click();
  await titled(page, "This link needs a key");

  await page.locator("header").getByRole("button", { name: "Enter key" }).click();
  await giveKey(page, BOB);
  await titled(page, "This model is not here");
  await entries(page).getByText("of bob").waitFor();

  await page.locator("main").getByRole("button", { name: "Change key" }).click();
  await giveKey(page, ANN);
  await titled(page, /2 states/);
  await entries(page).getByText("of ann").waitFor();
  assert.equal(await entries(page).count(), 1);
});

test("the curl line says to set KEY", async (t) => {
  const { page } = await lab.open(t, keyed);
  await giveKey(page, ANN);
  await page.getByRole("button", { name: "Nile" }).click();
  assert.match(await page.getByRole("region", { name: "from a shell" }).innerText(), /Set KEY.*\$\{KEY:\?/s);
});

test("a reload follows the same job, and says that the file is gone", async (t) => {
  const { page, url } = await lab.open(t);
  await startLongFit(page);
  await running(page).waitFor();
  await page.reload();
  await running(page).waitFor();
  await page.getByText("does not have the fit’s file").waitFor();
  await press(page, "Cancel");
  await titled(page, "The fit was cancelled");
  assert.deepEqual(await statuses(url), ["cancelled"]);
});

test("a job's address leads to its model, or to those of its groups", async (t) => {
  const { page, url } = await lab.open(t);
  /** @param {string} query @param {string} body @returns {Promise<Job>} */
  const fit = (query, body) =>
    json(`${url}fit?emission_type=gaussian&n_hidden_states=2${query}`, {
      method: "POST",
      body,
      headers: { "Content-Type": "text/csv" },
    });
  const plain = await fit("", levels);
  await page.goto(`${url}#/jobs/${plain.id}`);
  await page.waitForURL(`${url}#${plain.result?.model_id}`);
  await titled(page, /2 states/);

  const rows = twoRegimes(200, (_, random, row) => (row < 100 ? `north,${normal(random)}` : "south,oops"));
  await page.goto(`${url}#/jobs/${(await fit("&per_group=true&group=site&columns=x", `site,x\n${rows}`)).id}`);
  await page.getByText("a model for 1 of 2 groups").waitFor();
  await page.getByText(/south: .*oops/).waitFor();
  await page.locator("#view").getByRole("link", { name: "north" }).click();
  await titled(page, /2 states/);
});

test("Cancel ends a job whose id has not yet arrived", async (t) => {
  const { page, url } = await lab.open(t);
  const release = await holdFitReply(page);
  await Promise.all([page.waitForResponse(/fit\?/), startLongFit(page)]);
  await press(page, "Cancel");
  await titled(page, "noise.csv is ready");
  await Promise.all([page.waitForResponse((reply) => reply.request().method() === "DELETE"), release()]);
  assert.deepEqual(await statuses(url), ["cancelled"]);
});

test("a fit that outruns its Cancel leaves no model", async (t) => {
  const { page, url } = await lab.open(t);
  const release = await holdFitReply(page);
  await Promise.all([page.waitForResponse(/fit\?/), page.getByRole("button", { name: "Nile" }).click()]);
  assert.equal((await json(`${url}jobs/${(await jobs(url))[0].id}?wait=60`)).status, "succeeded");
  await press(page, "Cancel");
  await Promise.all([page.waitForResponse(/models\//), release()]);
  assert.deepEqual((await json(`${url}models`)).models, []);
});

test("a fit whose reply is lost is found again, and not made twice", async (t) => {
  const { page, url } = await lab.open(t);
  await page.evaluate(() => {
    const plain = fetch;
    window.fetch = async (path, init) => {
      const reply = await plain(path, init);
      if (!String(path).startsWith("fit?")) return reply;
      window.fetch = plain;
      throw new TypeError("the connection was cut");
    };
  });
  await page.getByRole("button", { name: "Nile" }).click();
  await series(page).waitFor();
  assert.deepEqual(await statuses(url), ["succeeded"]);
});

test("Cancel stops a fit that is waiting for a busy service", async (t) => {
  const { page, url } = await lab.open(t);
  await page.evaluate(() => {
    const plain = fetch;
    window.fetch = async (path, init) => {
      if (!String(path).startsWith("fit?")) return plain(path, init);
      document.body.dataset.tries = String(Number(document.body.dataset.tries ?? 0) + 1);
      return Response.json({ status: 429, detail: "the queue is full" }, { status: 429 });
    };
  });
  await upload(page, "levels.csv", levels);
  await page.clock.install();
  await press(page, "Fit");
  await page.locator("body[data-tries]").waitFor();
  await press(page, "Cancel");
  await titled(page, "levels.csv is ready");
  await page.clock.runFor(5000);
  const tries = await page.locator("body").getAttribute("data-tries");
  await page.clock.runFor(5000);
  assert.equal(await page.locator("body").getAttribute("data-tries"), tries);
  assert.deepEqual(await statuses(url), []);
});

test("a stream of progress that falls silent is opened again", async (t) => {
  const { page } = await lab.open(t);
  await page.clock.install();
  await page.evaluate(() => {
    const plain = fetch;
    window.fetch = async (path, init) => {
      if (!String(path).endsWith("/events")) return plain(path, init);
      window.fetch = plain;
      document.body.dataset.silent = "";
      return new Response(
        new ReadableStream({ start: (own) => init?.signal?.addEventListener("abort", () => own.error()) }),
      );
    };
  });
  await page.getByRole("button", { name: "Nile" }).click();
  await page.locator("body[data-silent]").waitFor();
  await page.clock.fastForward(21_000);
  await series(page).waitFor();
});

test("neither Back nor another file cancels a fit, which stays in the list", async (t) => {
  const { page, url } = await lab.open(t);
  await startLongFit(page);
  await running(page).waitFor();
  await back(page);
  await titled(page, "noise.csv is ready");
  await forward(page);
  await running(page).waitFor();
  await upload(page, "levels.csv", levels);
  await titled(page, "levels.csv is ready");
  assert.deepEqual(await statuses(url), ["running"]);
  await page.locator("#jobs").getByText("noise.csv").click();
  await press(page, "Cancel");
  await titled(page, "The fit was cancelled");
});

test("a fit that ends out of sight joins the list, and opens with its series", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "levels.csv", levels);
  const release = await holdFitReply(page);
  await Promise.all([page.waitForResponse(/fit\?/), startFit(page, "gaussian", 2, 2)]);
  await back(page);
  await titled(page, "Find the regimes");
  release();
  await entries(page).waitFor();
  await forward(page);
  await titled(page, "levels.csv is ready");
  await entries(page).click();
  await series(page).waitFor();
});

test("a fit that is refused out of sight still says so", async (t) => {
  const { page } = await lab.open(t, { statuses: [422] });
  await upload(page, "levels.csv", `${levels}\n-200`);
  const release = await holdFitReply(page);
  await Promise.all([page.waitForResponse(/fit\?/), startFit(page, "gamma", 2, 2)]);
  await back(page);
  await titled(page, "Find the regimes");
  release();
  assert.match(await page.getByRole("alert").innerText(), /levels.csv could not be fitted/);
});

test("a fit that fails out of sight says why", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "levels.csv", levels);
  const release = await holdFitReply(page);
  await page.evaluate(() => {
    const plain = Response.prototype.json;
    Response.prototype.json = async function () {
      const body = await plain.call(this);
      const failure = { status: "failed", result: undefined, error: { detail: "no model suits the data" } };
      return this.url.includes("/jobs/") ? { ...body, ...failure } : body;
    };
  });
  await Promise.all([page.waitForResponse(/fit\?/), startFit(page, "gaussian", 2, 2)]);
  await back(page);
  await titled(page, "Find the regimes");
  release();
  assert.match(await page.getByRole("alert").innerText(), /levels.csv could not be fitted.*No model suits/s);
});

test("the plots of a report are released when another takes its place", async (t) => {
  const { page } = await lab.open(t);
  // Each plot listens to the window until it is destroyed, which keeps its whole series in memory.
  const listeners = await page.evaluateHandle(() => {
    const live = new Set();
    const { addEventListener: add, removeEventListener: remove } = window;
    window.addEventListener = (/** @type {Parameters<typeof add>} */ ...call) => {
      if (call[0] === "dppxchange") live.add(call[1]);
      add(...call);
    };
    window.removeEventListener = (/** @type {Parameters<typeof remove>} */ ...call) => {
      live.delete(call[1]);
      remove(...call);
    };
    return live;
  });
  await upload(page, "levels.csv", levels);
  await fitStates(page, 2);
  await settled(page);
  assert.ok((await listeners.evaluate((live) => live.size)) > 0);
  const release = await holdFitReply(page);
  await startFit(page, "gaussian", 1, 1);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))); // the report is hidden meanwhile
  release();
  await titled(page, /1 state/);
  await page.locator("#home").click();
  await page.waitForFunction((live) => live.size === 0, listeners);
});

test("a fit says when the service is down, and goes on when it is back", async (t) => {
  const { page, url, stop, restart } = await lab.open(t, { durable: true, expected: OUTAGE });
  await startLongFit(page);
  await running(page).waitFor();
  await stop();
  await page.getByRole("alert").getByText("cannot be reached").waitFor();
  assert.equal(await running(page).count(), 0);
  await restart();
  await running(page).waitFor();
  await stop();
  await press(page, "Cancel");
  await restart();
  await titled(page, "The fit was cancelled");
  assert.deepEqual(await statuses(url), ["cancelled"]);
});

test("a reopened model has its fit's warnings, and says its transform and its file", async (t) => {
  const { page } = await lab.open(t);
  const walk = twoRegimes(400, (_, random, row) => 100 + 20 * Math.sin(row / 5) + random());
  await upload(page, 'prices, it\'s "new".csv', `Close\n${walk}`);
  await page.getByLabel("Transform").selectOption("log_return");
  // A check of the whole file can find more than the fit did, and what it finds is not stored.
  await page.evaluate(() => {
    const plain = Response.prototype.json;
    Response.prototype.json = async function () {
      const body = await plain.call(this);
      if (this.url.includes("/diagnose")) body.warnings.push({ code: "low_agreement", message: "not stored" });
      return body;
    };
  });
  await fitStates(page, 2);
  const headlines = page.getByRole("list", { name: "Warnings" }).locator("li > strong");
  const first = await headlines.allInnerTexts();
  assert.ok(first.length > 0);
  await page.reload();
  await settled(page);
  assert.deepEqual(await headlines.allInnerTexts(), first);
  assert.match(await page.locator("#view .bar").first().innerText(), /log returns of Close/);
  assert.match(await entries(page).innerText(), /log returns of Close · prices, it's "new".csv/);
});

test("stored models are filtered, renamed and deleted", async (t) => {
  const { page, url } = await lab.open(t, { statuses: [404, 422] });
  await store(url, { name: "pump", tags: ["<b>Cellar</b>"] });
  for (let count = 0; count < 11; count++) await store(url, { name: "fan" });
  await page.reload();
  await entries(page).getByText("fan (version 11)").waitFor();
  await page.getByLabel("Filter").fill("cellar gauss");
  await entries(page).nth(1).waitFor({ state: "detached" });
  assert.match(await entries(page).innerText(), /pump.*<b>Cellar<\/b>/s);

  await page.goto(`${url}#pump`);
  const dialog = page.getByRole("dialog");
  await press(page, "Rename");
  await dialog.getByLabel("New name").fill("..");
  await page.keyboard.press("Enter");
  await dialog.getByRole("alert").waitFor();
  await dialog.getByLabel("New name").fill("boiler");
  await page.keyboard.press("Enter");
  await entries(page).getByText("boiler").waitFor();
  await page.reload();
  await page.locator("#view").getByText("boiler", { exact: true }).waitFor();

  await press(page, "Delete");
  await dialog.getByRole("button", { name: "Cancel" }).click();
  assert.equal((await fetch(`${url}models/boiler`)).status, 200);
  await press(page, "Delete");
  await dialog.getByRole("button", { name: "Delete" }).click();
  await titled(page, "Find the regimes");
  assert.equal((await fetch(`${url}models/boiler`)).status, 404);
  await back(page);
  await titled(page, "This model is not here");
});

/** @param {Page} page @param {number} ratio of the first state's peak to the second's */
async function assertPeaks(page, ratio) {
  const canvas = page.getByRole("region", { name: "Distributions" }).locator("canvas");
  const [first, second] = await canvas.evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
    const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new Uint32Array(image?.data.buffer ?? new ArrayBuffer());
    return [0xffb27200, 0xff009fe6].map((colour) => pixels.lastIndexOf(colour) - pixels.indexOf(colour));
  });
  assert.ok(Math.abs(first / second / ratio - 1) < 2 / 9, `the peaks are as ${first} to ${second}, not ${ratio} to 1`);
}

test("a dropped model is imported, and its curves are weighted by its long-run probabilities", async (t) => {
  const { page } = await lab.open(t);
  await page.locator("#file").setInputFiles(file("cut.json", '{"emission_type": "gau'));
  assert.match(await page.getByRole("alert").innerText(), /could not be imported.*not valid JSON/s);
  await page.locator("#file").setInputFiles(file("job.json", JSON.stringify({ result: { model: lopsided } })));
  await entries(page).getByText("imported · job.json").waitFor();
  await page.locator("#file").setInputFiles(file("model.json", `\uFEFF${JSON.stringify(lopsided)}`));
  await page.locator("#view").getByText("model.json", { exact: true }).waitFor();
  await settled(page);
  await assertPeaks(page, 9);
});

test("an imported model's curves follow its training rows, and none lies flat", async (t) => {
  const { page } = await lab.open(t);
  const transition = [
    [1, 0],
    [0.1, 0.9],
  ];
  /** @param {string} name @param {object} model */
  async function drop(name, model) {
    await page.locator("#file").setInputFiles(file(name, JSON.stringify(model)));
    await page.locator("#view").getByText(name, { exact: true }).waitFor();
    await settled(page);
  }
  await drop("fitted.json", { ...lopsided, transition, evidence: { rows: [75, 25], sequences: 1 } });
  await assertPeaks(page, 3);
  await drop("bare.json", { ...lopsided, transition });
  await assertPeaks(page, 1);
});

test("a comparison has an address, and asks for its file after a reload", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "levels.csv", levels);
  await fitStates(page, 1);
  await fitStates(page, 2);
  await press(page, "Compare 2 fits");
  const best = page.getByRole("row", { name: /2 states.*Best/ });
  await best.getByRole("link").click();
  await series(page).waitFor();
  await back(page);
  await best.waitFor();
  await page.reload();
  await titled(page, "The comparison needs its file");
  await page.locator("#view [type=file]").setInputFiles(file("levels.csv", levels));
  await best.waitFor();
});
