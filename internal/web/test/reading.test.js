/** @import { Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { fingersOn, inFirefox, launch, normal, settled, startFit, twoRegimes, upload } from "./harness.js";

const lab = await launch();
after(lab.close);

const PHONE = { width: 390, height: 844 };

/** Keeps what is written on each canvas, and where, in its `data-texts`. */
function recordTexts() {
  const { prototype } = CanvasRenderingContext2D;
  const { fillText, clearRect } = prototype;
  prototype.clearRect = function (...area) {
    this.canvas.dataset.texts = "[]";
    clearRect.apply(this, area);
  };
  prototype.fillText = function (text, x, y) {
    const { actualBoundingBoxLeft, actualBoundingBoxRight } = this.measureText(text);
    const [left, right] = [x - actualBoundingBoxLeft, x + actualBoundingBoxRight];
    const clipped = this.getTransform().isIdentity && (left < 0 || right > this.canvas.width + 1);
    const entry = { text, left, right, y, clipped, align: this.textAlign };
    this.canvas.dataset.texts = JSON.stringify([...JSON.parse(this.canvas.dataset.texts ?? "[]"), entry]);
    fillText.call(this, text, x, y);
  };
}

/** @param {Page} page @returns {Promise<{text: string, left: number, right: number, y: number, clipped: boolean, align: string}[][]>} */
async function canvasTexts(page, selector = ".timeline canvas") {
  await settled(page);
  return page.locator(selector).evaluateAll((all) => all.map((canvas) => JSON.parse(canvas.dataset.texts ?? "[]")));
}

/** @param {Page} page */
const seriesTexts = async (page) => (await canvasTexts(page))[0].map(({ text }) => text);

/** Opens the report of a fit. @param {TestContext} t @param {string} text
 * @param {{family?: string, states?: number[], prepare?: (page: Page) => Promise<unknown>}} options */
async function fitted(t, text, { family = "gaussian", states = [2, 2], prepare } = {}) {
  const { page } = await lab.open(t);
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.evaluate(recordTexts);
  await upload(page, "data.csv", text);
  await prepare?.(page);
  await startFit(page, family, states[0], states[1]);
  await page.locator(".timeline").waitFor();
  await page.locator("#view [aria-busy]").first().waitFor({ state: "detached" });
  await settled(page);
  return page;
}

/** @param {Page} page @param {string} card */
const rowsOf = (page, card) =>
  page
    .getByRole("region", { name: card, exact: true })
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent).join("|")));

/** The numbers of the rows at the plot's two edges. @param {Page} page */
async function rowsInView(page) {
  await settled(page);
  return page
    .locator(".timeline .u-over")
    .first()
    .evaluate((area) => {
      const { left, right } = area.getBoundingClientRect();
      return [left + 0.01, right - 0.01].map((clientX) => {
        area.dispatchEvent(new PointerEvent("pointermove", { clientX }));
        return Number(/\d+/.exec(document.querySelector(".readout")?.textContent ?? ""));
      });
    });
}

// Low from 1601, high from 1701, low from 1901, and high from 1951 to 2000.
const years = twoRegimes(400, (_, random, row) => {
  const high = (row >= 100 && row < 300) || row >= 350;
  return `${1601 + row},${(20 * Number(high) + normal(random)).toFixed(3)}`;
}).split("\n");
const yearly = (rows = years) => `year,x\n${rows.join("\n")}`;

for (const [order, rows] of Object.entries({
  sorted: years,
  reversed: years.toReversed(),
  shuffled: years.map((_, row) => years[(row * 171) % 400]),
})) {
  test(`a ${order} file has its segments in time order, and its latest state in words`, async (t) => {
    const page = await fitted(t, yearly(rows), {
      prepare: (page) => page.getByLabel("Label rows by").selectOption("year"),
    });
    assert.deepEqual(await rowsOf(page, "Segments"), [
      "State 0|1601|1700|100|over 99.9%",
      "State 1|1701|1900|200|over 99.9%",
      "State 0|1901|1950|50|over 99.9%",
      "State 1|1951|2000|50|over 99.9%",
    ]);
    assert.equal(
      await page.locator(".latest").innerText(),
      "The latest state is State 1, since 1951 (50 rows). It is over 99.9% likely as of 2000.",
    );
    await page.getByRole("cell", { name: "1901" }).click();
    assert.deepEqual(await rowsInView(page), [1876, 1975]);
    const [area, mark] = await Promise.all(
      [".u-over", ".marked"].map((part) => page.locator(part).first().boundingBox()),
    );
    assert.ok(area && mark && area.y >= 0 && Math.abs(mark.x - area.x - area.width / 4) < 2);
  });
}

test("a date and a time in two columns label the rows together", async (t) => {
  const hourly = years.map((line, row) => {
    const [date, time] = new Date(Date.UTC(2024, 0, 1, row)).toISOString().slice(0, 16).split("T");
    return [date, time, line.split(",")[1]].join();
  });
  const page = await fitted(t, `Date,Time,x\n${hourly.join("\n")}`);
  assert.equal((await rowsOf(page, "Segments"))[1], "State 1|2024-01-05 04:00|2024-01-13 11:00|200|over 99.9%");
});

test("a segment stops at a long hole in time, as the service's do", async (t) => {
  const page = await fitted(t, yearly(years.toSpliced(140, 120).toReversed()));
  const spans = (await rowsOf(page, "Segments")).map((row) => row.split("|")[3]);
  assert.deepEqual(spans, ["100", "40", "40", "50", "50"]);
});

test("one of thousands of subjects is found by name, and the lists stay short", async (t) => {
  const rows = twoRegimes(12_000, (_, random, row) => {
    const subject = Math.floor(row / 6);
    return `patient ${subject},${(20 * Number(row % 6 > 3 && subject % 4 === 0) + normal(random)).toFixed(2)}`;
  });
  const page = await fitted(t, `who,x\n${rows}`, {
    prepare: (page) => page.getByLabel("Split sequences by").selectOption("who"),
  });
  assert.match(await page.locator(".latest").innerText(), /is State 0 in 1,500 sequences, State 1 in 500\./);
  const cards = page.getByRole("region", { name: /^(Series by state|Latest states|Segments)$/ });
  assert.equal(await cards.locator("tbody tr").count(), 16);
  assert.equal(await cards.locator("option").count(), 50);
  assert.ok(!(await seriesTexts(page)).some((text) => text.startsWith("patient")));
  await page.getByRole("region", { name: "Latest states" }).getByLabel("Last page").click();
  assert.equal((await rowsOf(page, "Latest states"))[4], "patient 1996|State 1|4|5|over 99.9%");

  const finder = page.getByLabel("Find a sequence");
  await finder.fill("T 1236");
  await finder.press("Enter");
  assert.match(await page.locator(".latest").innerText(), /^The latest state of patient 1236 is State 1, since row 4 /);
  assert.equal((await rowsOf(page, "Segments")).length, 2);
  assert.ok((await seriesTexts(page)).includes("patient 1236"));
  await finder.fill("");
  await page.getByText("1–8 of 2,500").waitFor();
});

test("six warnings are noticed, and leave the series, its dates and the hover line in view", async (t) => {
  const codes = ["not_converged", "empty_state", "low_agreement", "overfitting", "too_little_data", "times_uneven"];
  const warnings = codes.map((code) => ({ code, message: "this takes a good many words to explain, ".repeat(8) }));
  const text = `year,x,site\n${years.map((line, row) => `${line},site ${Math.floor(row / 100)}`).join("\n")}`;
  const page = await fitted(t, text, {
    async prepare(page) {
      await page.getByLabel("Label rows by").selectOption("year");
      await page.getByLabel("Split sequences by").selectOption("site");
      await page.route(/\/models\/[\w-]+$/, async (route) => {
        const stored = await (await fetch(route.request().url())).json();
        await route.fulfill({ json: { ...stored, result: { ...stored.result, warnings } } });
      });
    },
  });
  /** @param {string} selector */
  async function inView(selector) {
    const box = await page.locator(selector).first().boundingBox();
    return box && box.y >= 0 && box.y + box.height <= 800;
  }
  assert.match(await page.locator(".alert").innerText(), /^6 warnings:.*A state is hardly used/s);
  assert.ok((await seriesTexts(page)).some((text) => /^1[6-9]\d\d$/.test(text)));
  assert.equal(await page.locator(".latest p", { hasText: /^The latest state of site \d is / }).count(), 4);
  for (const part of [".alert", ".latest", ".readout", ".timeline canvas"]) assert.ok(await inView(part), part);
  await page.locator(".alert").click();
  assert.ok(await inView("#view .warnings"));
});

for (const [kind, offset, unit] of /** @type {[string, number, number][]} */ ([
  ["billions", 5e9, 1e9],
  ["tiny negative numbers", -3e-19, 1e-20],
  ["a narrow range far from zero", -4e9, 0.01],
])) {
  test(`every chart's ticks are whole and distinct for ${kind}`, async (t) => {
    const page = await fitted(
      t,
      `x\n${twoRegimes(300, (state, random) => offset + unit * (6 * state + normal(random)))}`,
    );
    for (const size of [{ width: 1280, height: 800 }, PHONE]) {
      await page.setViewportSize(size);
      await settled(page);
      for (const texts of await canvasTexts(page, "#view canvas")) {
        assert.deepEqual(
          texts.filter(({ clipped }) => clipped),
          [],
        );
        const ticks = texts.filter(({ align }) => align === "right").map(({ text }) => text);
        assert.ok(ticks.length >= 2 && new Set(ticks).size === ticks.length, ticks.join(" "));
        const across = texts.filter(({ align, text }) => align === "center" && /\d/.test(text));
        across.slice(1).forEach(({ left, text }, at) => assert.ok(left > across[at].right, text));
      }
      const lefts = await page.locator(".timeline .u-over").evaluateAll((all) => all.map(({ style }) => style.left));
      assert.equal(new Set(lefts).size, 1, "the strips line up");
    }
  });
}

test("a map's ticks keep their leading digits", async (t) => {
  let [east, north] = [512_000, 14_992_000];
  const fixes = twoRegimes(200, (state, random) => {
    east += (1 + 9 * state) * normal(random);
    north += (1 + 9 * state) * normal(random);
    return `${east.toFixed(2)},${north.toFixed(2)}`;
  });
  const page = await fitted(t, `x,y\n${fixes}`, {
    family: "mixed",
    prepare: (page) => page.getByLabel("Transform").selectOption("movement"),
  });
  const texts = (await canvasTexts(page, "#view canvas")).flat();
  assert.deepEqual(
    texts.filter(({ clipped }) => clipped),
    [],
  );
  assert.ok(texts.some(({ text }) => /^14,99\d,\d{3}$/.test(text)));
  const columns = page.getByRole("region", { name: "Series by state" }).locator("option");
  assert.deepEqual(await columns.allTextContents(), ["Step length", "Turn (radians)"]);
});

for (const count of [4, 20]) {
  test(`no table of ${count} symbols is cut off`, async (t) => {
    const symbol = (/** @type {number} */ code) => `"kind of behaviour ${code} as the observers wrote it down"`;
    const rows = twoRegimes(
      600,
      (state, random, row) => `${symbol(Math.floor(((state + random()) * count) / 2))},${row}`,
    );
    const page = await fitted(t, `seen,row\n${rows}`, { family: "discrete" });
    const headings = page.getByRole("region", { name: "States", exact: true }).locator("th", { hasText: "kind of" });
    await headings.first().waitFor();
    assert.equal(await headings.count(), count);
    for (const size of [{ width: 1280, height: 800 }, PHONE]) {
      await page.setViewportSize(size);
      await settled(page);
      const { width, cut, scrolling } = await page.evaluate(() => {
        const overflowing = (/** @type {string} */ selector) =>
          [...document.querySelectorAll(selector)].filter((box) => box.scrollWidth > box.clientWidth + 1);
        return {
          width: document.documentElement.scrollWidth - document.documentElement.clientWidth,
          cut: overflowing("#view :is(th, td, .card)").map(({ textContent }) => textContent),
          scrolling: overflowing("#view .scroll").map((box) => getComputedStyle(box).backgroundImage),
        };
      });
      assert.deepEqual({ width, cut }, { width: 0, cut: [] });
      for (const shadow of scrolling) assert.match(shadow, /gradient/);
      if (count === 4 && size !== PHONE) assert.deepEqual(scrolling, []);
    }
  });
}

test("a transformed column is called what it is, and one state is singular", async (t) => {
  let price = 100;
  const prices = twoRegimes(300, (_, random) => (price *= Math.exp(normal(random) / 100)).toFixed(3));
  const page = await fitted(t, `Close\n${prices}`, {
    states: [1, 2],
    prepare: (page) => page.getByLabel("Transform").selectOption("log_return"),
  });
  const drawn = (await canvasTexts(page, "#view canvas")).flat().map(({ text }) => text);
  const headings = await page.locator("#view th").allInnerTexts();
  for (const texts of [drawn, headings])
    assert.deepEqual([...new Set(texts.filter((text) => text.includes("Close")))], ["Log return of Close"]);
  const words = await page.locator("body").innerText();
  assert.match(words, /BIC prefers 1 state,/);
  assert.doesNotMatch(words, /(?<![\d,.])1 (states|rows|segments|sequences|warnings|restarts)/);
});

test("the keys move a row cursor, which is announced and stays in view", async (t) => {
  const page = await fitted(t, yearly(), { prepare: (page) => page.getByLabel("Label rows by").selectOption("year") });
  const spoken = page.getByRole("region", { name: "Series by state" }).locator("[aria-live=polite]");
  for (const [key, year, state] of [
    ["ArrowRight", 1601, 0],
    ["ArrowRight", 1602, 0],
    ["PageDown", 1701, 1],
    ["ArrowLeft", 1700, 0],
    ["+", 1700, 0],
    ["End", 2000, 1],
    ["PageUp", 1951, 1],
  ]) {
    await page.locator(".timeline").press(String(key));
    assert.match(await spoken.innerText(), new RegExp(`^${year} .* State ${state},`));
    await page.locator(".row-cursor").first().waitFor();
  }
  assert.deepEqual(await rowsInView(page), [1801, 2000]);
});

test("fingers zoom and move the series, and still scroll the page", { skip: inFirefox && "needs CDP" }, async (t) => {
  const page = await fitted(t, yearly(), { prepare: (page) => page.getByLabel("Label rows by").selectOption("year") });
  await page.setViewportSize(PHONE);
  await settled(page);
  const swipe = await fingersOn(page.locator(".timeline .u-over").first());
  await swipe([
    [0.4, 0.1],
    [0.6, 0.9],
  ]);
  assert.deepEqual(await rowsInView(page), [1751, 1850]);
  await swipe([[0.8, 0.3]]);
  assert.deepEqual(await rowsInView(page), [1801, 1900]);
  const before = await page.evaluate(() => scrollY);
  await swipe([[0.5, 0.5]], 140);
  await page.waitForFunction((before) => scrollY > before + 50, before);
  assert.deepEqual(await rowsInView(page), [1801, 1900]);
});
