// The pages of `firth cov report` and `firth coalesce`.

import assert from "node:assert/strict";
import { test } from "node:test";

import { MARKUP, isDark, open, run, sources, write } from "./harness.js";

const NAME = "<img src=x onerror=alert(3)>&.c";

test("coverage leads from the index to a source, whose lines are marked", async () => {
  const lines = [
    `int unused(void) { return 1; } /* ${MARKUP} */`,
    "int main(int count, char **words) {",
    "    if (count > 5)",
    "        return 1;",
    "    return 0;",
    "}",
  ];
  write(NAME, lines.join("\n"));
  run(`firthcc --coverage -c '${NAME}' -o a.o && firthcc --coverage a.o && ./a.out && firth cov report . --html`);
  const page = await open("coverage/index.html", "dark");
  assert.ok(await isDark());
  assert.match(await page.locator("tr", { hasText: "Total" }).innerText(), /60\.0%\s+3\/5/);
  await page.getByRole("link", { name: NAME }).click();
  assert.equal(await page.locator("h1").textContent(), NAME);
  assert.deepEqual(await page.locator(".source td:last-child").allTextContents(), lines);
  const marks = await page.locator(".source tr[id]").evaluateAll((rows) => rows.map((row) => row.className));
  assert.deepEqual(marks.slice(0, 5), ["missed", "ran", "partial", "missed", "ran"]);

  assert.match(await page.locator("#L3").innerText(), /to line 4: 0/);
  await page.getByRole("button", { name: "Next miss" }).click();
  await page.keyboard.press("n");
  assert.equal(await page.locator(":target").getAttribute("id"), "L3");

  await page.getByText("Functions", { exact: true }).last().click();
  await page.getByRole("button", { name: "Function", exact: true }).click();
  assert.deepEqual(await page.locator("details a").allTextContents(), ["main", "unused"]);
  await page.getByRole("link", { name: "main" }).click();
  assert.equal(await page.locator(":target").getAttribute("id"), "L2");
  await page.getByRole("link", { name: "All files" }).click();
  assert.equal(await page.locator("h1").textContent(), "Coverage");
});

test("coalescing has its tables, and charts whose labels can be read", async () => {
  run(`cp '${sources}/tally.c' '${NAME}' && firth coalesce '${NAME}' --steps 1000 --html page.html`);
  const page = await open("page.html");
  assert.ok(!(await isDark()));
  await page.getByText("Each function").click();
  assert.ok(await page.getByRole("cell", { name: `${NAME}: tally` }).first().isVisible());
  assert.equal(await page.getByRole("img").count(), 4);
  const overlaps = await page.locator("svg text").evaluateAll((labels) => {
    const boxes = labels.map((label) => label.getBoundingClientRect());
    /** @type {(a: DOMRect, b: DOMRect) => boolean} */
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
    const covered = labels.filter((_, index) => boxes.slice(0, index).some((box) => meet(box, boxes[index])));
    return covered.map((label) => label.textContent);
  });
  assert.deepEqual(overlaps, []);
});
