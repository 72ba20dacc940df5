/** @import { Locator, Page } from "playwright-core" */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import yaml from "js-yaml";
import { launch, press, root } from "./harness.js";

const lab = await launch();
after(lab.close);

/** @typedef {{summary: string, value: unknown, "x-parameters"?: {id?: string, fields?: object}}} Example */
/** @typedef {{operationId: string, requestBody?: {content: Record<string, {examples?: Record<string, Example>}>}}} Operation */

const { paths } = /** @type {{paths: Record<string, Record<string, Operation>>}} */ (
  yaml.load(readFileSync(join(root, "openapi.yaml"), "utf8"))
);
const operations = Object.values(paths)
  .flatMap(Object.values)
  .filter((operation) => operation.operationId);

/** The types of body that can have no example, because the user must choose a file. */
const BINARY = ["application/x-npy", "multipart/form-data"];

/** Opens /docs on a fresh service. @param {Parameters<typeof lab.open>} options */
async function openDocs(...options) {
  const tab = await lab.open(...options);
  await tab.page.goto(`${tab.url}docs`);
  await tab.page.locator(".opblock").first().waitFor();
  return tab;
}

/** Unfolds an operation, and presses Try it out. @param {Page} page @param {string} id */
async function tryOut(page, id) {
  const block = page.locator(`.opblock[id$="-${id}"]`);
  await block.locator(".opblock-summary-control").click();
  await block.locator(".try-out__btn").click();
  return block;
}

/** Presses Execute, and fails unless the call succeeds. @param {Locator} block */
async function execute(block) {
  const [response] = await Promise.all([
    block.page().waitForResponse((response) => !/\/(static|swagger)\//.test(response.url())),
    block.locator(".execute").click(),
  ]);
  await block.locator(".loading-container").waitFor({ state: "detached" });
  const shown = await block.locator(".live-responses-table tbody").innerText();
  assert.ok(response.ok(), `${response.url()}: ${shown}`);
  return new URL(response.url());
}

/** Tries out some operations in the page's order.
 * @param {Page} page @param {Operation[]} wanted @param {(block: Locator, operation: Operation) => Promise<unknown>} use */
async function walk(page, wanted, use) {
  const ids = await page.locator(".opblock").evaluateAll((blocks) => blocks.map((block) => block.id.split("-").pop()));
  assert.deepEqual(ids.toSorted(), operations.map(({ operationId }) => operationId).sort());
  for (const id of ids) {
    const operation = wanted.find((operation) => operation.operationId === id);
    if (!operation) continue;
    const block = await tryOut(page, operation.operationId);
    await use(block, operation);
    await block.locator(".opblock-summary-control").click(); // Swagger UI slows down with each one that is open
  }
}

test("every call succeeds with nothing typed or chosen, from top to bottom", async (t) => {
  const { page } = await openDocs(t);
  await walk(page, operations, execute);
});

test("every body has examples, and each runs as it is given", async (t) => {
  const { page } = await openDocs(t);
  const withBodies = operations.filter(({ requestBody }) => requestBody);
  await walk(page, withBodies, async (block, { operationId, requestBody }) => {
    for (const [type, { examples = {} }] of Object.entries(requestBody?.content ?? {})) {
      if (BINARY.includes(type)) continue;
      assert.notDeepEqual(examples, {}, `${operationId} has no example of ${type}`);
      await block.getByLabel("Request content type").selectOption(type);
      for (const [nth, example] of Object.values(examples).entries()) {
        const { summary, value, "x-parameters": { id = "", fields = {} } = {} } = example;
        assert.ok(summary, `an example of ${operationId} has no summary`);
        // The first must appear without being chosen.
        if (nth > 0)
          await block
            .locator(".opblock-section-request-body .examples-select-element")
            .selectOption({ label: summary });
        const url = await execute(block);
        const body = await block.locator(".body-param__text").inputValue();
        assert.deepEqual(type === "application/json" ? JSON.parse(body) : body, value, summary);
        url.searchParams.delete("wait");
        assert.deepEqual(Object.fromEntries(url.searchParams), fields, summary);
        assert.ok(url.pathname.includes(id), url.pathname);
      }
    }
  });
});

test("a parameter that the user typed outlasts a change of example", async (t) => {
  const { page } = await openDocs(t);
  const block = await tryOut(page, "decode");
  const id = block.getByPlaceholder("id");
  await block.getByLabel("Request content type").selectOption("text/x-fasta");
  await block.locator("input[value=dna]").waitFor();
  await id.fill("mine");
  await id.blur();
  await block.getByLabel("Request content type").selectOption("text/csv");
  await block.locator(".parameters textarea", { hasText: "index" }).waitFor();
  assert.equal(await id.inputValue(), "mine");
});

test("the two pages link to each other, and share the key both ways", async (t) => {
  const [first, second] = ["the-secret-of-the-first", "the-secret-of-the-second"];
  const { page, url } = await lab.open(t, { flags: [`--api-keys=a:${first},b:${second}`], statuses: [401] });
  await page.getByLabel("Secret").fill(first);
  await Promise.all([page.waitForResponse((response) => response.ok()), page.keyboard.press("Enter")]);
  await page.getByRole("link", { name: "API" }).click();
  await execute(await tryOut(page, "listModels"));

  await press(page, "Authorize");
  await press(page, "Remove authorization");
  assert.equal(await page.evaluate(() => Object.values(sessionStorage).join().includes("the-secret")), false);
  await page.locator(".modal-ux input").fill(second);
  await press(page, "Apply credentials");
  await press(page, "Close");
  const [request] = await Promise.all([
    page.waitForRequest((request) => request.url().startsWith(`${url}models`)),
    page.getByRole("link", { name: "Fit a file" }).click(),
  ]);
  assert.equal(request.headers().authorization, `Bearer ${second}`);
});
