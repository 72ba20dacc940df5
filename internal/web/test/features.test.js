/** @import { Locator, Page } from "playwright-core" */
/** @import { Family } from "../static/types.js" */
/** @typedef {{page: Page, url: string}} Tab */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { file, fingersOn, inFirefox, launch, normal, press, root, settled, twoRegimes } from "./harness.js";

const lab = await launch();
after(lab.close);

const example = (/** @type {string} */ name) => readFileSync(join(root, "examples", name), "utf8");
const MOVEMENT = "transform=movement&emission_type=mixed&column_types=gamma,von_mises";
const [BLUE, ORANGE] = [0xffb27200, 0xff009fe6]; // the first two states, as a canvas stores them

/** @param {string} address @param {string} body */
async function post(address, body) {
  const reply = await fetch(address, { method: "POST", body, headers: { "Content-Type": "text/csv" } });
  return reply.ok ? reply.json() : assert.fail(await reply.text());
}

/** Opens a stored model, and applies it to a table. @param {Tab} tab @param {string} id @param {string} csv */
async function apply({ page, url }, id, csv) {
  await page.goto("about:blank");
  await page.goto(`${url}#${id}`);
  await page.locator("#view input[type=file]").setInputFiles(file("data.csv", csv));
  await card(page, "Forecast").waitFor();
}

/** Fits two states through the API, and shows them on the same table. @param {Tab} tab @param {string} query @param {string} csv */
async function show(tab, query, csv) {
  const { result } = await post(`${tab.url}fit?n_hidden_states=2&${query}`, csv);
  await apply(tab, result.model_id, csv);
  await settled(tab.page);
  return result;
}

/** @param {Page} page @param {string} name */
const card = (page, name) => page.getByRole("region", { name, exact: true });

/** The text of each cell of a card's tables, by its row's heading. @param {Locator} region */
const rowsOf = async (region) =>
  /** @type {Record<string, string[]>} */ (
    Object.fromEntries(
      await region
        .locator("tbody tr:has(td)")
        .evaluateAll((rows) =>
          rows
            .map((row) => [...row.children].map((cell) => /** @type {HTMLElement} */ (cell).innerText))
            .map(([heading, ...cells]) => [heading, cells]),
        ),
    )
  );

/** @param {string} text */
const numbersIn = (text) =>
  (text.match(/−?\d[\d,]*(\.\d+)?(e−\d+)?/g) ?? []).map((digits) =>
    Number(digits.replaceAll(",", "").replaceAll("−", "-")),
  );

/** @param {number[]} shown @param {number[]} expected */
function assertClose(shown, expected, tolerance = 2e-3) {
  const close = expected.every((value, at) => Math.abs(shown[at] - value) <= tolerance * Math.max(1, Math.abs(value)));
  assert.ok(close, `${shown} should be ${expected}`);
}

/** Counts the pixels of a card's first plot that have a colour, or with none given are a band's. @param {Locator} region */
const pixelsOf = (region, colour = 0) =>
  region
    .locator("canvas")
    .first()
    .evaluate((/** @type {HTMLCanvasElement} */ canvas, colour) => {
      const { width, height } = canvas;
      const data = canvas.getContext("2d")?.getImageData(0, 0, width, height).data.buffer ?? new ArrayBuffer();
      const counts = (/** @type {number} */ pixel) => (colour ? pixel === colour : Math.abs((pixel >>> 24) - 41) <= 1);
      return new Uint32Array(data).filter(counts).length;
    }, colour);

/** Collects what the page's canvases write from now on. @param {Page} page */
async function watchLabels(page) {
  const labels = await page.evaluateHandle(() => {
    /** @type {string[]} */
    const texts = [];
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (/** @type {[string, number, number]} */ ...text) {
      texts.push(text[0]);
      fillText.apply(this, text);
    };
    return texts;
  });
  return () => labels.evaluate((texts) => texts.splice(0));
}

/** @param {() => number} random @param {number} mean */
const count = (random, mean) => Array.from({ length: 60 }, () => random() < mean / 60).filter(Boolean).length;

/** Data for each support, and the rows that the states' table must have for it.
 * @type {Record<string, {emit(state: number, random: () => number): string | number, rows: string[]}>} */
const SUPPORTS = {
  real: { emit: (state, random) => 5 * state + normal(random), rows: ["Mean ± SD"] },
  positive: {
    emit: (state, random) => (random() < 0.2 ? 0 : Math.exp(1.5 * state + 0.3 * normal(random))),
    rows: ["Mean ± SD", "Exactly 0"],
  },
  share: {
    emit: (state, random) => 0.05 + 0.5 * state + 0.2 * (random() + random()),
    rows: ["Mean ± SD", "Precision"],
  },
  angle: {
    emit: (state, random) => (7.3 + 3.5 * state + 0.4 * normal(random)) % (2 * Math.PI),
    rows: ["Mean direction", "Concentration"],
  },
  binary: { emit: (state, random) => String(random() < 0.1 + 0.8 * state), rows: ["Probability of 1"] },
  count: { emit: (state, random) => (random() < 0.1 ? 0 : count(random, 4 + 12 * state)), rows: ["Mean ± SD"] },
  symbol: { emit: (state, random) => (random() < 0.1 + 0.8 * state ? "wet" : "dry"), rows: ["wet", "dry"] },
  counts_by_category: {
    emit: (state, random) => `${count(random, 3 + 9 * state)},${1 + count(random, 6)}`,
    rows: ["value", "other"],
  },
};

test("every family has its table, distributions and forecast, alone and among mixed columns", async (t) => {
  const tab = await lab.open(t);
  /** @type {{families: Family[]}} */
  const { families } = await (await fetch(`${tab.url}families`)).json();
  /** @param {string} query @param {string} csv @param {Family[]} columns */
  async function check(query, csv, columns) {
    await show(tab, `include=uncertainty&${query}`, csv);
    const rows = await rowsOf(card(tab.page, "States"));
    for (const label of columns.flatMap(({ support }) => SUPPORTS[support].rows))
      assert.match(rows[label]?.join() ?? "no such row", /^−?\d/, `${query}: ${label}`);
    assert.doesNotMatch(await tab.page.locator("#view").innerText(), /NaN|undefined|could not be shown/, query);
    for (const colour of [BLUE, ORANGE])
      assert.ok((await pixelsOf(card(tab.page, "Distributions"), colour)) > 20, query);
    assert.ok(await card(tab.page, "Forecast").locator("canvas").count(), query);
    return rows;
  }
  for (const family of families) {
    const { emission_type, support } = family;
    const header = support === "counts_by_category" ? "value,other" : "value";
    const rows = await check(
      `emission_type=${emission_type}`,
      `${header}\n${twoRegimes(300, SUPPORTS[support].emit, 25)}`,
      [family],
    );
    assert.equal("Extra zeros" in rows, emission_type.startsWith("zero_inflated"));
    if (support === "angle")
      assertClose(rows["Mean direction"].map((cell) => numbersIn(cell)[0]).sort(), [-1.77, 1.02], 0.1);
    if (support === "positive")
      assert.match(
        await card(tab.page, "Distributions").innerText(),
        /zeros .* in State 1, .* [12]\d\.\d% of the data/,
      );
  }

  const columns = families.filter(({ options }) => options.includes("column_types"));
  const names = columns.map(({ emission_type }) => emission_type);
  const rows = twoRegimes(
    300,
    (...draw) => columns.map(({ support }) => SUPPORTS[support].emit(draw[0], draw[1])).join(),
    25,
  );
  await check(`emission_type=mixed&column_types=${names}&columns=${names}`, `${names}\n${rows}`, columns);
  for (const name of names) {
    await card(tab.page, "Distributions").getByLabel("Column").selectOption({ label: name });
    await card(tab.page, "Forecast").getByLabel("Column").selectOption({ label: name });
    await settled(tab.page);
    assert.ok((await pixelsOf(card(tab.page, "Distributions"), ORANGE)) > 20, name);
    assert.doesNotMatch(await card(tab.page, "Forecast").innerText(), /NaN|–|could not/, name);
  }

  for (const [type, options] of [
    ["discrete", "ar_order=2"],
    ["gaussian", "n_components=2"],
  ]) {
    const [family] = families.filter(({ emission_type }) => emission_type === type);
    const csv = `value\n${twoRegimes(600, SUPPORTS[family.support].emit)}`;
    await check(`emission_type=${type}&${options}`, csv, [family]);
  }
});

test("error bars stand apart from a state's spread, and a parameter on a bound says so", async (t) => {
  const tab = await lab.open(t);
  const { page } = tab;
  const { model_id } = await show(tab, "emission_type=gaussian", example("nile.csv"));
  assert.deepEqual((await rowsOf(card(page, "States")))["Mean ± SD"], ["850.8 ± 124.4", "1,097 ± 133.7"]);
  await press(page, "Add error bars");
  await card(page, "States").locator(".interval").first().waitFor();
  const states = await rowsOf(card(page, "States"));
  assert.equal(states["Mean ± SD"][0], "850.8 ± 124.4\nmean 821.8 to 879.7");
  assert.match(states["Mean stay"][0], /\non a bound$/);
  assert.equal(states["Mean stay"][1], "27.8\n4.6 to 198.6");
  const moves = await rowsOf(card(page, "Transitions"));
  assert.match(moves["State 0"][1], /on a bound/);
  assertClose(numbersIn(moves["State 1"][0]), [0.036, 0.005, 0.215]);

  await apply(tab, model_id, example("nile.csv").split("\n").slice(0, 50).join("\n"));
  await press(page, "Add error bars");
  await page.getByText("Error bars need the data that the model was fitted to").waitFor();
  assert.equal(await page.locator(".interval").count(), 0);
});

test("a regression shows its coefficients and bands, and forecasts once its future is given", async (t) => {
  const tab = await lab.open(t);
  const { page } = tab;
  const options = "emission_covariates=previous&covariance_type=tied&start_type=stationary&include=uncertainty";
  const { model_id } = await show(tab, `emission_type=gaussian&${options}`, example("fedfunds.csv"));
  const { previous } = await rowsOf(card(page, "Coefficients"));
  assertClose(previous.flatMap(numbersIn), [0.763, 0.697, 0.829, 1.061, 1.025, 1.097]);
  assert.ok((await pixelsOf(card(page, "Effects"))) > 500, "the bands");
  assert.match(await card(page, "Distributions").innerText(), /varies with the covariates/);

  assert.match(await card(page, "Forecast").innerText(), /depends on previous, whose future it cannot know/);
  await page.getByLabel("Rows ahead").fill("2");
  await page.getByLabel("previous stays at").fill("1");
  await page.getByLabel("previous stays at").blur();
  const summary = await page.getByText("At 2011-04-01, the median").innerText();
  const query = `horizon=2&future_covariates={"previous":[1,1]}`;
  const { sequences } = await post(`${tab.url}models/${model_id}/forecast?${query}`, example("fedfunds.csv"));
  const [low, , median, , high] = sequences[0].steps[1].quantiles[0];
  assertClose(numbersIn(summary).slice(-3), [median, low, high]);
});

test("effects have a clock for a daily cycle, and points with bars for a factor", async (t) => {
  const tab = await lab.open(t);
  const { page } = tab;
  const rows = twoRegimes(
    600,
    (state, random, row) =>
      [new Date(row * 3600e3).toISOString(), row % 7 < 3 ? "<b>dry" : "wet", 4 * state + normal(random)].join(),
    6,
  );
  const options = "columns=level&transition_covariates=weather,cycle(time/1)&include=uncertainty";
  await show(tab, `emission_type=gaussian&${options}`, `time,weather,level\n${rows}`);
  assert.match(await card(page, "Transitions").innerText(), /at typical covariates/);
  const labels = await watchLabels(page);
  const effects = card(page, "Effects");
  await effects.getByLabel("Covariate").selectOption("time");
  await settled(page);
  assert.ok((await labels()).includes("12:00"));
  assert.match(await effects.innerText(), /holds weather at wet\. The bands are 95%/);

  await effects.getByLabel("Covariate").selectOption("weather");
  await effects.getByLabel("Effect on").selectOption("Moves from State 1");
  await settled(page);
  assert.ok((await labels()).includes("<b>dry"));
  assert.match(await effects.innerText(), /holds time at 13 Jan 1970.* The bars are 95%/);

  await page.getByLabel("weather stays at").selectOption("<b>dry");
  await page.getByText("At 1970-01-26 11:00").waitFor();
});

test("a forecast follows the chosen subject, column and horizon", async (t) => {
  const tab = await lab.open(t, { statuses: [422] });
  const forecast = card(tab.page, "Forecast");
  const { model_id } = await show(tab, `${MOVEMENT}&include=uncertainty`, example("track.csv"));
  await forecast.getByLabel("Subject").selectOption("B");
  await forecast.getByLabel("Column").selectOption({ index: 1 });
  await forecast.getByLabel("Rows ahead").fill("2");
  await forecast.getByLabel("Rows ahead").blur();
  const summary = await forecast.getByText("At 2024-06-21 01:00").innerText();
  const { sequences } = await post(`${tab.url}models/${model_id}/forecast?horizon=2`, example("track.csv"));
  const [low, , median, , high] = sequences[1].steps[1].quantiles[1];
  assertClose(numbersIn(summary).slice(-3), [median, low, high], 5e-4);
  assert.ok((await pixelsOf(forecast)) > 100, "the bands");

  await forecast.getByLabel("Allow for error").check();
  await settled(tab.page);
  assert.notEqual(await forecast.getByText("At 2024-06-21 01:00").innerText(), summary);
  const third = example("track.csv").replaceAll(/^B(,2024-06-0)/gm, "C$1");
  await apply(tab, model_id, third);
  await forecast.getByLabel("Allow for error").check();
  await forecast.getByLabel("Rows ahead").fill("1000");
  await forecast.getByLabel("Rows ahead").blur();
  await forecast.getByText("Choose fewer rows ahead").waitFor();
});

test("the forecast and the map find one of many tracks by its name", async (t) => {
  const tab = await lab.open(t);
  const { result } = await post(`${tab.url}fit?n_hidden_states=2&${MOVEMENT}`, example("track.csv"));
  const fixes = Array.from({ length: 240 }, (_, row) => {
    const animal = Math.floor(row / 4);
    const hour = (row % 4) + Number(animal === 57);
    return `elk ${animal},2024-06-01 0${hour}:00,${60 + (row * row) / 1e6},${10 + (row % 3) / 1e3}`;
  });
  await apply(tab, result.model_id, ["animal,timestamp,latitude,longitude", ...fixes].join("\n"));
  await settled(tab.page);
  const [forecast, map] = [card(tab.page, "Forecast"), card(tab.page, "Map")];
  await forecast.getByText("At 2024-06-01 15:00").waitFor();
  await forecast.getByLabel("Subject").fill("elk 57");
  await forecast.getByText("At 2024-06-01 16:00").waitFor();
  const all = await squareOn(map);
  await map.getByLabel("Track").fill("elk 57");
  await settled(tab.page);
  assert.ok((await squareOn(map)).width > all.width, "one track fills the map");
  assert.ok((await tab.page.locator("#view option").count()) < 100);
});

/** The size of the square that a map's colours span, and which of its sides are drawn. A line that falls between two
 * pixels has none of its exact colour, so any that is far from grey counts. @param {Locator} region */
const squareOn = (region) =>
  region.locator("canvas").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
    const data = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    const points = Array.from({ length: data.length / 4 }, (_, at) => at)
      .filter((at) => data[4 * at + 3] > 64 && Math.abs(data[4 * at] - data[4 * at + 2]) > 80)
      .map((at) => [at % canvas.width, Math.floor(at / canvas.width)]);
    const ends = (/** @type {number} */ way) =>
      [Math.min, Math.max].map((end) => end(...points.map((point) => point[way])));
    const [[left, right], [top, bottom]] = [ends(0), ends(1)];
    const [across, down] = [(left + right) / 2, (top + bottom) / 2];
    const middles = { top: [across, top], right: [right, down], bottom: [across, bottom], left: [left, down] };
    const drawn = Object.entries(middles).filter(([, [x, y]]) => points.some(([u, v]) => Math.hypot(u - x, v - y) < 5));
    return { left, top, width: right - left, height: bottom - top, sides: drawn.map(([side]) => side) };
  });

test("a map has equal scales across the 180th meridian, and joins neither gaps nor animals", async (t) => {
  const tab = await lab.open(t);
  const { result } = await post(`${tab.url}fit?n_hidden_states=2&${MOVEMENT}`, example("track.csv"));
  /** The map of some fixes, each an animal, an hour and a corner of a square at 60° north. @param {string[]} fixes */
  async function drawn(fixes) {
    const corners = ["59.995,179.99", "59.995,-179.99", "60.005,-179.99", "60.005,179.99"];
    const rows = fixes.map(([animal, hour, corner]) => `${animal},2024-06-01 0${hour}:00,${corners[Number(corner)]}`);
    await apply(tab, result.model_id, ["animal,timestamp,latitude,longitude", ...rows].join("\n"));
    await settled(tab.page);
    return squareOn(card(tab.page, "Map"));
  }
  const square = await drawn(["A00", "A11", "A22", "A33"]);
  assert.ok(square.width > 200);
  assertClose([square.width], [square.height], 0.02);
  assert.deepEqual(square.sides, ["top", "right", "bottom"]);
  assert.deepEqual((await drawn(["A00", "A11", "A32", "A43"])).sides, ["top", "bottom"]);
  assert.deepEqual((await drawn(["A11", "B22", "A00", "B33"])).sides, ["top", "bottom"]);
});

test("a map is zoomed and moved by its buttons, by keys and by fingers", async (t) => {
  const tab = await lab.open(t);
  const { result } = await post(`${tab.url}fit?n_hidden_states=2&${MOVEMENT}`, example("track.csv"));
  const fixes = ["0,59.999,9.998", "1,59.999,10.002", "2,60.001,10.002", "3,60.001,9.998"];
  const rows = fixes.map((fix) => `2024-06-01 0${fix.replace(",", ":00,")}`);
  await apply(tab, result.model_id, ["timestamp,latitude,longitude", ...rows].join("\n"));
  const map = card(tab.page, "Map");
  const surface = map.getByRole("application");
  const square = () => settled(tab.page).then(() => squareOn(map));
  const whole = await square();

  await map.getByRole("button", { name: "Zoom out" }).click();
  assert.deepEqual(await square(), whole, "there is nothing beyond the whole map");
  await surface.press("ArrowLeft");
  assertClose([(await square()).left], [whole.left + 60], 0.01);
  await surface.press("0");
  await map.getByRole("button", { name: "Zoom in" }).click();
  for (let step = 0; step < 12; step++) await surface.press("ArrowUp");
  const { top, width } = await square();
  assertClose([width], [2 * whole.width], 0.03);
  assertClose([top], [whole.top + whole.height / 2], 0.03); // the view stops with the square's top at its middle
  await surface.press("-");
  assertClose([(await square()).width], [whole.width], 0.03);

  if (inFirefox) return; // whose fingers cannot be emulated
  await surface.press("0");
  const swipe = await fingersOn(map.locator(".u-over"));
  await swipe(
    [
      [0.4, 0.35],
      [0.6, 0.65],
    ],
    -150,
  );
  assertClose([(await square()).width], [1.5 * whole.width], 0.03);
});

test("a card that fails or is slow leaves the rest of the report", { skip: inFirefox }, async (t) => {
  const tab = await lab.open(t, { statuses: [503] });
  const { page } = tab;
  const { result } = await post(`${tab.url}fit?n_hidden_states=2&emission_type=gaussian`, example("nile.csv"));
  await page.route("**/forecast?*", () => {});
  await page.route("**/marginals", (route) => route.fulfill({ status: 503, json: { detail: "the store is down" } }));
  await apply(tab, result.model_id, example("nile.csv"));
  await page.getByText("The states could not be shown. The store is down.").waitFor();
  await card(page, "Distributions").locator("canvas").waitFor();
  assert.match(await card(page, "Forecast").innerText(), /Loading/);
  await page.unroute("**/marginals");
  await press(page, "Try again");
  await page.getByText("850.8 ± 124.4").waitFor();
});

test("a card that cannot be drawn says so", async (t) => {
  const tab = await lab.open(t);
  const { result } = await post(`${tab.url}fit?n_hidden_states=2&emission_type=gaussian`, example("nile.csv"));
  await tab.page.evaluate(() => {
    Response.prototype.json = async function () {
      return JSON.parse(await this.text(), (key, value) => (key === "restarts" ? undefined : value));
    };
  });
  await tab.page.evaluate((id) => (location.hash = id), result.model_id);
  await card(tab.page, "Convergence").getByText("This could not be shown").waitFor();
  await tab.page.getByText("850.8 ± 124.4").waitFor();
});

test("the examples of a regression and of tracks reach their reports in one click", async (t) => {
  const { page } = await lab.open(t);
  await page.getByRole("button", { name: "The federal funds rate" }).click();
  await card(page, "Coefficients").waitFor();
  const { previous } = await rowsOf(card(page, "Coefficients"));
  assertClose(previous.flatMap(numbersIn), [0.76, 0.69, 0.83, 1.06, 1.02, 1.1], 0.01);

  await page.locator("#home").click();
  await page.getByRole("button", { name: "Animal tracks" }).click();
  await card(page, "Map").waitFor();
  await settled(page);
  assert.match((await rowsOf(card(page, "States")))["Mean ± SD"].join(), /^0\.036.*\nmean .*,0\.59/);
  for (const name of ["Map", "Effects"]) assert.ok((await pixelsOf(card(page, name), ORANGE)) > 100, name);
});
