/** @import { Locator, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fillByTyping, inFirefox, startBrowser } from "./browsers.js";
import { program, root } from "./build.js";

export { inFirefox, root };

const folder = mkdtempSync(join(tmpdir(), "hmmd-pages-"));
const downloads = join(folder, "downloads");
mkdirSync(downloads);

const TIMEOUT_MS = 90_000;
// With one worker, a long fit outlasts its test on a machine of any size, and leaves a core for the browser.
const FLAGS = ["--data-dir=", "--workers=1"];

/** Starts the service, and waits until it listens. @param {string[]} flags */
async function startService(flags) {
  const service = spawn(program, flags, { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(service, "exit");
  const [line] = await once(createInterface(service.stderr), "line");
  /** @type {string} */
  const address = JSON.parse(line).address ?? assert.fail(line);
  async function stop() {
    service.kill("SIGKILL");
    await exited;
  }
  return { address, stop };
}

/** Collects a tab's console errors, uncaught exceptions and calls to other hosts. @param {Page} page @param {string} url */
function watchForFaults(page, url) {
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(`${error.message}\n${error.stack}`));
  page.on(
    "request",
    (request) => /^(data|blob):/.test(request.url()) || request.url().startsWith(url) || faults.push(request.url()),
  );
  return faults;
}

/** Starts a browser: Chromium, or Firefox with BROWSER=firefox. */
export async function launch() {
  const browser = await startBrowser(downloads);
  if (inFirefox) fillByTyping(await browser.newPage());

  /** Starts a service with no models, and opens a tab on it. @param {string[]} flags */
  async function visit(...flags) {
    let service = await startService(["--listen=127.0.0.1:0", ...FLAGS, ...flags]);
    const url = `http://${service.address}/`;
    const context = await browser.newContext({
      viewport: { width: 1360, height: 900 },
      permissions: inFirefox ? [] : ["clipboard-read", "clipboard-write"],
    });
    context.setDefaultTimeout(TIMEOUT_MS);
    const page = await context.newPage();
    const faults = watchForFaults(page, url);
    await page.goto(url);

    /** Starts the service again at the same address. @param {string[]} changed flags that replace the first ones */
    async function restart(...changed) {
      await service.stop();
      service = await startService([`--listen=${service.address}`, ...FLAGS, ...flags, ...changed]);
    }
    const stop = () => service.stop();
    return { page, url, faults, stop, restart, close: () => context.close().finally(stop) };
  }

  /**
   * Visits a service for the length of a test, which fails if the tab has a fault.
   * @param {TestContext} t
   * @param {object} options
   * @param {string[]} [options.flags] the service's flags, such as --api-keys
   * @param {boolean} [options.durable] whether models and jobs outlast a restart
   * @param {number[]} [options.statuses] the refusals that the test provokes, which Chromium notes in its console
   * @param {RegExp} [options.expected] other faults that it provokes, such as /net::ERR_/ while the service is down
   */
  async function open(t, { flags = [], durable = false, statuses = [], expected } = {}) {
    const tab = await visit(...(durable ? [`--data-dir=${mkdtempSync(join(folder, "data-"))}`] : []), ...flags);
    /** @param {string} fault */
    const isProvoked = (fault) =>
      expected?.test(fault) || statuses.some((status) => fault.includes(`a status of ${status}`));
    t.after(async () => {
      const faults = tab.faults.filter((fault) => !isProvoked(fault));
      await tab.close();
      assert.deepEqual(faults, []);
    });
    return tab;
  }

  return { visit, open, folder, close: () => browser.close().finally(() => rmSync(folder, { recursive: true })) };
}

/** @param {Page} page @param {string} name */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** Presses a button, and returns the text of the file that it saves. Firefox tells Playwright nothing of a download
 * from a blob, so this watches the folder. @param {Page} page @param {string} button */
export async function downloaded(page, button) {
  const earlier = readdirSync(downloads);
  await press(page, button);
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await setTimeout(20)) {
    const name = readdirSync(downloads).find((name) => !earlier.includes(name) && !/\.(part|crdownload)$/.test(name));
    // Firefox reserves the name with an empty file.
    const path = join(downloads, name ?? "");
    if (name && statSync(path, { throwIfNoEntry: false })?.size) return readFileSync(path, "utf8");
  }
  return assert.fail(`${button} saved no file`);
}

/** @param {string} name @param {string} text */
export const file = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

/** Waits for the page to end its task, and fails if it shows a problem. @param {Page} page */
export async function settled(page) {
  await page.locator("#view").waitFor();
  await page.locator(".slot[aria-busy]").first().waitFor({ state: "detached" });
  assert.deepEqual(await page.locator("#problem:visible").allInnerTexts(), []);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/** @param {Page} page @param {string} name @param {string} text */
export async function upload(page, name, text) {
  await page.locator("#file").setInputFiles(file(name, text));
  await page.locator("#file-name", { hasText: name }).waitFor();
  await settled(page);
}

/** @param {Page} page @param {string} family @param {number} fewest @param {number} most */
export async function startFit(page, family, fewest, most) {
  await page.getByLabel("Family").selectOption(family);
  await page.locator("[name=fewest]").fill(String(fewest));
  await page.locator("[name=most]").fill(String(most));
  await press(page, "Fit");
}

/** Gives a way to swipe over an element, in Chromium only. @param {Locator} area */
export async function fingersOn(area) {
  const page = area.page();
  const session = await page.context().newCDPSession(page);
  await session.send("Emulation.setTouchEmulationEnabled", { enabled: true, maxTouchPoints: 2 });
  await area.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const { x, y, width } = (await area.boundingBox()) ?? assert.fail();

  /** @param {number[][]} fingers each one's first and last share of the way across @param {number} rise in pixels */
  return async (fingers, rise = 0) => {
    for (let step = 0; step <= 4; step++) {
      const touchPoints = fingers.map(([from, to], id) => ({
        id,
        x: x + width * (from + ((to - from) * step) / 4),
        y: y + 150 - (rise * step) / 4,
      }));
      await session.send("Input.dispatchTouchEvent", { type: step ? "touchMove" : "touchStart", touchPoints });
    }
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  };
}

/** Rows of a chain that switches between two states now and then.
 * @param {number} rows @param {(state: number, random: () => number, row: number) => string | number} emit */
export function twoRegimes(rows, emit, stay = 50) {
  let [seed, state] = [1, 0];
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  return Array.from({ length: rows }, (_, row) => emit((state ^= Number(random() < 1 / stay)), random, row)).join("\n");
}

/** @param {() => number} random */
export const normal = (random) => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
