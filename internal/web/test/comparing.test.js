/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, normal, settled, startFit, twoRegimes, upload } from "./harness.js";

const lab = await launch();
after(lab.close);

/** @param {Page} page @param {string} family @param {number} states @returns {Promise<number>} the fit's own BIC */
async function fit(page, family, states) {
  const [reply] = await Promise.all([
    page.waitForResponse(/models\/[\da-f-]{36}$/),
    page.waitForResponse(/marginals/),
    startFit(page, family, states, states),
  ]);
  const { result } = await reply.json();
  await page.getByRole("region", { name: "Series by state" }).waitFor();
  await settled(page);
  return result.bic;
}

/** The text of each group's links. @param {Page} page */
async function rankings(page) {
  await page.getByRole("button", { name: /^Compare \d fits/ }).click();
  await page.locator(".comparison[aria-busy=false]").waitFor();
  return Promise.all((await page.locator(".ranking").all()).map((group) => group.getByRole("link").allInnerTexts()));
}

test("with gaps, the true model ranks above one whose lags skip rows", async (t) => {
  const { page } = await lab.open(t);
  const rows = twoRegimes(2000, (_, random, row) => {
    const value = 3 * (Math.floor(row / 40) % 3) + normal(random);
    return `${row},${random() < 0.08 ? "" : (1000 * value).toFixed(1)}`;
  });
  await upload(page, "gaps.csv", `t,level\n${rows}`);
  const truth = await fit(page, "gaussian", 3);
  await page.getByText("More options").click();
  await page.getByLabel("Lags").fill("1");
  assert.ok((await fit(page, "gaussian", 2)) < truth, "the fits' own BICs rank them wrongly");
  assert.match(await page.locator("#view .figures").first().innerText(), /BIC\n.*\nTo rank the fits\nCompare 2 fits$/);
  assert.match(await page.locator("#view .bar").first().innerText(), /level · 1 lag/);
  assert.deepEqual(await rankings(page), [["Gaussian, 3 states", "Gaussian, 2 states, 1 lag"]]);
  assert.match(await page.locator(".ranking").innerText(), /the same [\d,]+ rows, without \d+ that a model with lags/);

  await page.locator(".ranking").getByRole("link").first().click();
  await page.getByRole("region", { name: "Series by state" }).waitFor();
  assert.equal(await page.getByLabel("Lags").inputValue(), "");
});

test("fits that cannot be compared stand apart, with the reason", async (t) => {
  const { page } = await lab.open(t, { statuses: [422] });
  await upload(
    page,
    "counts.csv",
    `n\n${twoRegimes(200, (state, random) => Math.floor(1 + 9 * state + 6 * random()))}`,
  );
  await fit(page, "poisson", 1);
  await fit(page, "gaussian", 2);
  await fit(page, "poisson", 2);
  await page.getByLabel("Transform").selectOption("log_return");
  await fit(page, "gaussian", 1);
  assert.deepEqual(await rankings(page), [
    ["Poisson, 2 states", "Poisson, 1 state"],
    ["Gaussian, 2 states"],
    ["Gaussian, 1 state"],
  ]);
  const [, family, transform] = await page.locator(".ranking").allInnerTexts();
  assert.match(family, /#1 and #2 cannot be compared: in column "n", Poisson gives .* Gaussian gives/);
  assert.match(transform, /#2 and #4 cannot be compared: their transforms are none and Log return/);
});
