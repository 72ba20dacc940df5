/** @import { Locator, Page } from "playwright-core" */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

export const inFirefox = process.env.BROWSER === "firefox";

/** Firefox calls no host of its own accord. Playwright's profile already turns off safe browsing and add-on updates. */
const OFFLINE = {
  "app.normandy.enabled": false,
  "app.shield.optoutstudies.enabled": false,
  "app.update.auto": false,
  "browser.region.network.url": "",
  "browser.region.update.enabled": false,
  "browser.safebrowsing.provider.mozilla.updateURL": "",
  "browser.topsites.contile.enabled": false,
  "datareporting.healthreport.documentServerURI": "",
  "dom.push.connection.enabled": false,
  "extensions.blocklist.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.webservice.discoverURL": "",
  "media.gmp-manager.url": "",
  "messaging-system.rsexperimentloader.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disablePrefetch": true,
  "network.prefetch-next": false,
  "network.trr.mode": 5, // no DNS over HTTPS
  "services.settings.server": "data:,#remote-settings-dummy/v1", // the value that turns remote settings off
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.server": "",
  "toolkit.telemetry.unified": false,
};

/** The path in an environment variable, or else the first of the names on PATH.
 * @param {string} variable @param {string[]} names */
function findProgram(variable, names) {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  return (
    process.env[variable] ??
    onPath.find(existsSync) ??
    assert.fail(`put ${names[0]} on PATH, or its path in ${variable}`)
  );
}

/** @param {string} downloadsPath */
export function startBrowser(downloadsPath) {
  if (inFirefox)
    return firefox.launch({
      channel: "moz-firefox", // a stock Firefox, driven over WebDriver BiDi
      executablePath: findProgram("FIREFOX", ["firefox-esr", "firefox"]),
      downloadsPath,
      firefoxUserPrefs: { ...OFFLINE, "ui.useOverlayScrollbars": 1 }, // scrollbars take no width, as in headless Chromium
      // The first variable makes Firefox honour services.settings.server, and refuse to connect beyond this machine.
      env: { ...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1", MOZ_CRASHREPORTER_DISABLE: "1" },
    });
  return chromium.launch({
    executablePath: findProgram("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
    downloadsPath,
    chromiumSandbox: process.getuid?.() !== 0, // it cannot start as root
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** In Firefox, Playwright's fill appends to a number and causes no change event. This makes it type, as a user does.
 * @param {Page} page any page, since all locators share one prototype */
export function fillByTyping(page) {
  const locator = Object.getPrototypeOf(page.locator("input"));
  const { fill } = locator;
  /** @this {Locator} @param {string} text */
  locator.fill = async function (text) {
    await fill.call(this, "");
    await this.pressSequentially(text);
  };
}
