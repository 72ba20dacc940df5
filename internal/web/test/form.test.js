/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { file, launch, normal, press, root, settled, startFit, twoRegimes, upload } from "./harness.js";

const lab = await launch();
after(lab.close);

/** The query of the fit that an action starts, once its report is in view. @param {Page} page @param {() => unknown} act */
async function fitBy(page, act) {
  const [request] = await Promise.all([page.waitForRequest(/\/fit\?/), page.waitForResponse(/marginals/), act()]);
  await page.getByRole("region", { name: "Series by state" }).waitFor();
  await settled(page);
  return Object.fromEntries(new URL(request.url()).searchParams);
}

/** @param {number} state @param {() => number} random */
const level = (state, random) => (10 + 5 * state + normal(random)).toFixed(3);
const withFills = `level\n${twoRegimes(300, (state, random, row) => (row % 25 === 3 ? -200 : level(state, random)))}`;
const weather = `hour,temp,level\n${twoRegimes(300, (state, random, row) => `${row % 24},${normal(random).toFixed(3)},${level(state, random)}`)}`;

test("a missing mark that has just been typed counts, with Fit or with Enter", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "fills.csv", withFills);
  await page.getByText("How the file is read").click();
  const marks = page.getByLabel("Missing marks");
  await marks.fill("-200");
  assert.equal((await fitBy(page, () => press(page, "Fit"))).missing, "-200");
  await marks.fill("-200, -999");
  assert.equal((await fitBy(page, () => marks.press("Enter"))).missing, "-200,-999");
  assert.equal(await page.locator("#file-facts").innerText(), "300 rows, 1 column");
  assert.equal(await page.locator("#view h1").innerText(), "Gaussian, 2 states");
});

test("advice is in the form's words, and a click follows it", async (t) => {
  const { page } = await lab.open(t);
  let x = 0;
  const rows = twoRegimes(600, (_, random, row) => (row % 50 ? (x = 0.7 * x + normal(random)).toFixed(3) : -9999));
  await upload(page, "drift.csv", `ar_order=9\n${rows}`);
  await page.getByText("How the file is read").click();
  await page.getByLabel("Missing marks").fill("none");
  await fitBy(page, () => startFit(page, "gaussian", 1, 1));
  assert.equal((await fitBy(page, () => press(page, "Missing marks: -9999"))).missing, "none,-9999");
  const text = await page.locator("#view .warnings").innerText();
  assert.match(text, /column "ar_order=9" are correlated/);
  assert.doesNotMatch(text.replaceAll("ar_order=9", ""), /\w_\w|JSON/);
  await page.getByLabel("Family").selectOption("student_t"); // the advice is for the fit in view
  const query = await fitBy(page, () => press(page, "Lags: 1"));
  assert.deepEqual([query.ar_order, query.emission_type], ["1", "gaussian"]);
  assert.match(await page.locator("#variants summary").innerText(), /Lags: 1/);
});

test("a refusal names the column, and a click settles it", async (t) => {
  const { page } = await lab.open(t, { statuses: [422] });
  await upload(page, "fills.csv", withFills);
  await page.getByLabel("Transform").selectOption("log");
  await press(page, "Fit");
  const text = await page.getByRole("alert").innerText();
  assert.match(text, /column "level": -200 has no logarithm, which Transform: Logarithm needs/);
  assert.doesNotMatch(text, /observations/i);
  assert.equal((await fitBy(page, () => press(page, "Missing marks: -200"))).transform, "log");

  await page.locator("#file").setInputFiles(file("doubt.csv", "1,5\n2,5\n3,1\n"));
  await press(page, "Decimal mark: Comma");
  await page.getByText("3 rows, 1 column").waitFor();
});

test("advice that the form cannot follow is text, as is a warning without mentions", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "fills.csv", withFills);
  await page.getByLabel("Family").selectOption("gamma");
  const shown = await page.evaluate(async (path) => {
    const { warningList } = await import(path);
    const mentions = [
      { field: "ar_order", value: "1", start: 7, end: 17, remedy: 1 },
      { field: "seed", value: "2", start: 21, end: 27, remedy: 2 },
    ];
    const warnings = [
      { code: "not_converged", message: "😀; try ar_order=1 or seed=2", mentions },
      { code: "of_another_version", message: "column 0 is odd" },
    ];
    const list = warningList(warnings, () => {});
    return [list.querySelectorAll("button").length, ...[...list.children].map((item) => item.textContent)];
  }, "/static/warnings.js");
  assert.deepEqual(shown, [
    0,
    "The fit was still improving when it stopped. 😀; try Lags: 1 or seed=2.",
    "Take note. The 1st column is odd.",
  ]);
});

test("every warning of the service has a headline, and no other", () => {
  const sources = readdirSync(join(root, "internal"), { recursive: true, encoding: "utf8" })
    .filter((name) => /(?<!_test)\.go$/.test(name) && !/^(command|web)/.test(name))
    .map((name) => readFileSync(join(root, "internal", name), "utf8"));
  const codes = [...sources.join().matchAll(/(?:Warnf|\.warn|\be\.add)\("(\w+)"/g)].map(([, code]) => code);
  const headlines = readFileSync(join(root, "internal/web/static/warnings.js"), "utf8").matchAll(/^ {2}(\w+): "/gm);
  assert.deepEqual([...headlines].map(([, code]) => code).sort(), [...new Set(codes)].sort());
});

test("the range of states is kept to, until the user allows more", async (t) => {
  const { page } = await lab.open(t);
  await upload(
    page,
    "four.csv",
    twoRegimes(400, (_, random, row) => (10 * (Math.floor(row / 25) % 4) + normal(random)).toFixed(3)),
  );
  await fitBy(page, () => startFit(page, "gaussian", 1, 2));
  assert.equal(await page.locator("#view h1").innerText(), "Gaussian, 2 states");
  await fitBy(page, () => page.getByRole("button", { name: /^States: 1 to/ }).click());
  assert.ok(Number(await page.locator("[name=most]").inputValue()) > 2);
  await page.getByLabel("Go beyond the range").check();
  assert.equal((await fitBy(page, () => startFit(page, "gaussian", 1, 2))).include, "model");
  assert.equal(await page.locator("#view h1").innerText(), "Gaussian, 4 states");
});

test("a pair of choices is offered only if the service takes it", async (t) => {
  const { page } = await lab.open(t, { statuses: [422] });
  const rows = twoRegimes(60, (_, random) => `${random()},${random()},${random()}`);
  await upload(page, "shares.csv", `a,b,z\n${rows}`);
  const { offered, refused, withheld } = await page.evaluate(async (folder) => {
    const [{ state, change }, { chosenUpload, fitFields }, { target }] = await Promise.all(
      ["state", "setup", "query"].map((name) => import(`${folder}/${name}.js`)),
    );
    const control = (/** @type {string} */ name) =>
      /** @type {HTMLSelectElement} */ (document.querySelector(`#setup [name="${name}"]`));
    const menus = ["transform", "emission_type", "covariance_type", "dwell"];
    const picks = [
      ...menus.flatMap((name) => [...control(name).options].flatMap(({ value }) => (value ? [[name, value]] : []))),
      ...Object.entries({ n_components: "2", ar_order: "1", transition_covariates: "z", emission_covariates: "z" }),
      ["most", "1"],
    ];
    /** @type {Map<string, string>} */
    const bodies = new Map();
    let withheld = 0;
    /** Enters a value as a user can. @param {string[]} pick */
    function enter([name, value]) {
      const option = [...(control(name).options ?? [])].find((own) => own.value === value);
      if (control(name).disabled || option?.disabled) return void withheld++;
      control(name).value = value;
      control(name).dispatchEvent(new Event("input", { bubbles: true }));
    }
    for (const columns of ["a", "a,b"])
      for (const [at, first] of picks.entries())
        for (const second of picks.slice(at + 1).filter(([name]) => name !== first[0])) {
          change({ settings: { columns, most: "2", n_restarts: "1", error_bars: "false" } });
          [first, second].forEach(enter);
          const query = { ...chosenUpload().query, ...fitFields(), max_iterations: "0" };
          bodies.set(target("fit", query), state.source.file);
        }
    const refused = [];
    for (const [url, body] of bodies) {
      const reply = await (await fetch(url, { method: "POST", body, headers: { "Content-Type": "text/csv" } })).json();
      // One file cannot suit every family, so a refusal of a cell is not one of the pair.
      if (reply.detail && !/line \d/.test(reply.detail)) refused.push(`${url}: ${reply.detail}`);
    }
    return { offered: bodies.size, refused, withheld };
  }, "/static");
  assert.deepEqual(refused, []);
  assert.ok(offered > 200 && withheld > 200, `${offered} offered, ${withheld} withheld`);
});

test("a family or a movement that the ticked columns rule out is greyed out", async (t) => {
  const { page } = await lab.open(t);
  const offered = (/** @type {string} */ value) =>
    page
      .locator(`#setup option[value=${value}]`)
      .first()
      .evaluate((option) => !option.hasAttribute("disabled"));
  await upload(page, "weather.csv", weather.replace("hour", "calls"));
  await page.getByRole("checkbox", { name: "calls" }).check();
  assert.deepEqual(await Promise.all(["poisson", "gamma", "movement"].map(offered)), [false, false, false]);
  await page.getByRole("checkbox", { name: "temp" }).uncheck();
  assert.deepEqual(await Promise.all(["poisson", "gamma", "movement"].map(offered)), [false, true, true]);
  await page.getByRole("checkbox", { name: "level" }).uncheck();
  assert.deepEqual(await Promise.all(["poisson", "gamma", "movement"].map(offered)), [true, true, false]);
});

test("subjects without times are kept apart, unless the user joins them", async (t) => {
  const { page } = await lab.open(t);
  const rows = twoRegimes(200, (state, random, row) => `${1 + Math.floor(row / 100)},${level(state, random)}`);
  await upload(page, "subjects.csv", `ID,level\n${rows}`);
  assert.equal((await fitBy(page, () => press(page, "Fit this file"))).group, "ID");
  await page.getByText("The latest state of sequence 2 is").waitFor();
  await page.getByLabel("Split sequences by").selectOption("");
  assert.equal((await fitBy(page, () => press(page, "Fit"))).group, undefined);
});

test("a file that lacks the model's column leads on to the ticked one", async (t) => {
  const { page } = await lab.open(t, { statuses: [422] });
  await upload(page, "first.csv", `level\n${twoRegimes(300, level)}`);
  await fitBy(page, () => startFit(page, "gaussian", 2, 2));
  await page.locator("#view input[type=file]").setInputFiles(file("second.csv", `height\n${twoRegimes(99, level)}`));
  await press(page, "Apply it to the ticked columns");
  await page.getByText("Applied to second.csv").waitFor();
});

test("symbols have no transform, and a FASTA file has one family", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "words.csv", `word\n${twoRegimes(60, (_, random) => (random() < 0.5 ? "rain" : "sun"))}`);
  assert.equal(await page.locator("[name=transform] option:enabled").count(), 1);
  await upload(page, "bases.fa", ">one\nACGTTGCAACGT\n");
  assert.deepEqual(await page.locator("[name=emission_type] option:enabled").allInnerTexts(), ["Discrete: symbols"]);
});

test("a new file starts from the defaults, with its own warnings", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "fills.csv", withFills);
  await page.getByText("More options").click();
  await page.getByLabel("Lags").fill("1");
  await page.getByLabel("Name", { exact: true }).fill("first");
  const query = await fitBy(page, () => startFit(page, "gaussian", 2, 2));
  assert.deepEqual([query.name, query.include], ["first", "model,uncertainty"]);
  const flags = twoRegimes(200, (state, random, row) => `${2000 - row},${Number(random() < 0.1 + 0.8 * state)}`);
  await upload(page, "flags.csv", `year,flag\n${flags}`);
  await page.getByText("The rows were put in time order").waitFor();
  const next = await fitBy(page, () => press(page, "Fit"));
  assert.deepEqual(
    [next.emission_type, next.ar_order, next.name, next.state_range, next.include],
    ["bernoulli", undefined, undefined, "1,2,3,4", "model,uncertainty"],
  );
});

test("Apply takes the ticked column for a renamed one, with the form's transform", async (t) => {
  const { page } = await lab.open(t);
  await upload(page, "first.csv", `level\n${twoRegimes(300, level)}`);
  await page.getByLabel("Transform").selectOption("log");
  await fitBy(page, () => startFit(page, "gaussian", 2, 2));
  await upload(page, "second.csv", weather.replace("level", "height"));
  for (const name of ["hour", "temp"]) await page.getByRole("checkbox", { name }).uncheck();
  async function apply() {
    const [request] = await Promise.all([page.waitForRequest(/decode/), page.locator("#apply").click()]);
    await page.getByRole("region", { name: "Series by state" }).waitFor();
    const { searchParams } = new URL(request.url());
    return [searchParams.get("columns"), searchParams.get("transform")];
  }
  assert.deepEqual(await apply(), ["height", "log"]);
  await page.getByLabel("Transform").selectOption("");
  assert.deepEqual(await apply(), ["height", "none"]);
});

test("covariates are picked or typed, and leave the fitted columns", async (t) => {
  const { page, url } = await lab.open(t);
  await upload(page, "weather.csv", weather);
  await page.locator("#covariates summary").click();
  await page.getByLabel("Add a covariate of the emissions").selectOption("temp");
  await page.getByRole("checkbox", { name: "hour" }).uncheck();
  await page.getByLabel("Transitions depend on").fill("cycle(hour/24), temp");
  await fitBy(page, () => startFit(page, "gaussian", 2, 2));
  const { model, result } = await (await fetch(`${url}models/${new URL(page.url()).hash.slice(1)}`)).json();
  assert.deepEqual(
    [model.input.columns, model.transition_covariates.terms, model.emission_covariates.terms],
    [["level"], ["cycle(hour/24)", "temp"], ["temp"]],
  );
  assert.ok(result.uncertainty);
});

test("a track becomes steps and turns, with a family for each", async (t) => {
  const { page } = await lab.open(t);
  let [x, y] = [0, 0];
  const rows = twoRegimes(200, (state, random) =>
    [(y += (1 + 9 * state) * normal(random)), (x += (1 + 9 * state) * normal(random)), random()].join(),
  );
  await upload(page, "track.csv", `y,x,depth\n${rows}`);
  await page.getByLabel("Transform").selectOption("movement");
  await page.locator("[name=most]").fill("2");
  const query = await fitBy(page, () => press(page, "Fit"));
  assert.deepEqual([query.columns, query.emission_type, query.column_types], ["x,y", "mixed", "gamma,von_mises"]);
  assert.equal(await page.locator('[name="type:y"] option[value=gamma]:disabled').count(), 1);
});
