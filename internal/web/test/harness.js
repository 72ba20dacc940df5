/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export const root = join(import.meta.dirname, "../../..");

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  return (
    process.env.CHROMIUM ?? onPath.find(existsSync) ?? assert.fail("put chromium on PATH, or its path in CHROMIUM")
  );
}

/** Builds the service and starts a browser. */
export async function launch() {
  const folder = mkdtempSync(join(tmpdir(), "hmmd-pages-"));
  const program = join(folder, "hmmd");
  execFileSync("go", ["build", "-o", program, "./cmd/hmmd"], { cwd: root, stdio: "inherit" });
  const browser = await chromium.launch({
    executablePath: findChromium(),
    chromiumSandbox: process.getuid?.() !== 0, // it cannot start as root
    args: ["--disable-gpu", "--disable-quic"],
  });

  /** Starts a service with no models, and opens a tab on it. @param {string[]} flags */
  async function visit(...flags) {
    const service = spawn(program, ["--listen=127.0.0.1:0", "--data-dir=", ...flags], {
      stdio: ["ignore", "ignore", "pipe"],
    });
    const [line] = await once(createInterface(service.stderr), "line");
    const url = `http://${JSON.parse(line).address}/`;
    const context = await browser.newContext({
      viewport: { width: 1360, height: 900 },
      permissions: ["clipboard-read", "clipboard-write"],
    });
    context.setDefaultTimeout(180_000);
    const page = await context.newPage();
    /** Console errors, uncaught exceptions and calls to other hosts. @type {string[]} */
    const faults = [];
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on(
      "request",
      (request) => /^(data|blob):/.test(request.url()) || request.url().startsWith(url) || faults.push(request.url()),
    );
    await page.goto(url);
    return { page, url, faults, close: () => context.close().finally(() => service.kill("SIGKILL")) };
  }

  return { visit, folder, close: () => browser.close().finally(() => rmSync(folder, { recursive: true })) };
}

/** @param {Page} page @param {string} name */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** @param {string} name @param {string} text */
export const file = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

/** Waits for the page to end its task, and fails if it shows a problem. @param {Page} page */
export async function settled(page) {
  await page.locator("#view").waitFor();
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

/** Rows of a chain that switches between two states now and then.
 * @param {number} rows @param {(state: number, random: () => number, row: number) => string | number} emit */
export function twoRegimes(rows, emit, stay = 50) {
  let [seed, state] = [1, 0];
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  return Array.from({ length: rows }, (_, row) => emit((state ^= Number(random() < 1 / stay)), random, row)).join("\n");
}

/** @param {() => number} random */
export const normal = (random) => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
