import assert from "node:assert/strict";
import { test } from "node:test";
import { numberBeside } from "../static/format.js";
import { roundTicks, tickLabels } from "../static/ticks.js";

/** @param {string} label */
function valueOf(label) {
  const plain = label.replaceAll("−", "-").replaceAll(",", "");
  return Number(plain.replace(/[KMBT]$/, (unit) => `e${3 * ("KMBT".indexOf(unit) + 1)}`));
}

test("ticks of any size and offset are few, and their labels read back as their values", () => {
  for (let power = -40; power <= 40; power++) {
    for (const offset of [0, -0.4, 7, -3e3, 1e6, -9.99e11]) {
      const span = 2.3 * 10 ** power;
      const ticks = roundTicks(offset * span, (offset + 1) * span, 6);
      const labels = tickLabels(ticks);
      assert.ok(ticks.length >= 2 && ticks.length <= 7, labels.join(" "));
      labels.forEach((label, at) => assert.ok(Math.abs(valueOf(label) - ticks[at]) < span / 100, label));
    }
  }
  assert.deepEqual(tickLabels(roundTicks(-1e9, 4.5e9, 3)), ["0", "2B", "4B"]);
  assert.ok(roundTicks(1e18, 1e18 + 512, 6).length < 2);
});

test("a value keeps the digits in which its series varies", () => {
  assert.equal(numberBeside(1000000.0123456, 0.5), "1,000,000.012");
  assert.equal(numberBeside(-0.0123456, 0.5), "−0.01235");
  assert.equal(numberBeside(7, 0), "7");
});
