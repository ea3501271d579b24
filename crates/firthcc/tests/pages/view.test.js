// The page of `firth view`.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";

import { MARKUP, isDark, open, run, scratch, sources, write } from "./harness.js";

/** @import { Locator, Page } from "playwright-core" */

/** The page numbers its nodes in order, from %0. */
const FORWARDING = `fn @f(%p: i64, %x: i32) -> i32 {
entry:
    %sum = add i32 %x, 7
    store %p, %sum
    %next = ptradd i64 %p, 4
    store %next, 2: i32
    %again = load i32 %p
    %square = mul i32 %again, %again
    call @g() -> i32
    return %square
}
fn @g
`;

before(() => {
  write("a.fir", FORWARDING);
  run("firth view a.fir --passes forward-loads -o forwarding.html");
  run(`cp '${sources}/tally.c' . && firth view tally.c -f tally -o tally.html`);
});

/** @type {(page: Page, title: string) => Locator} */
const column = (page, title) => page.locator(`.column[data-title="${title}"]:visible`).first();

/** @type {(page: Page, title: string, text: string | RegExp) => Promise<void>} */
const clickRow = (page, title, text) =>
  column(page, title).locator(".row", { hasText: text }).first().click({ position: { x: 4, y: 9 } });

/** @type {(page: Page, title: string, kind: string) => Promise<string[]>} The text of the rows of one class. */
const rows = async (page, title, kind) =>
  (await column(page, title).locator(`.row.${kind} > span`).allTextContents()).map((text) => text.trim());

/** @type {(page: Page, ...keys: string[]) => Promise<void>} */
const press = async (page, ...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};

/** @type {(page: Page) => Promise<(string | null)[]>} */
const openColumns = (page) =>
  page.locator(".column:visible").evaluateAll((all) => all.map((each) => each.getAttribute("data-title")));

test("a pass's changes are marked, under names that last", async () => {
  const page = await open("forwarding.html");
  assert.deepEqual(await rows(page, "forward-loads", "removed"), ["%4 = load i32 %arg0"]);
  assert.deepEqual(await rows(page, "forward-loads", "changed"), ["%5 = mul i32 %0, %0"]);
  assert.deepEqual(await rows(page, "forward-loads", "added"), []);
  assert.equal(await column(page, "forward-loads").locator(".removed small").textContent(), "→ %0");
  await press(page, "r");
  assert.deepEqual(await rows(page, "forward-loads", "removed"), []);
});

test("a value lights up what it became, its operands, its users, its source and its instructions", async () => {
  const page = await open("forwarding.html");
  await press(page, "a");
  await clickRow(page, "lower-abi", "load");
  assert.deepEqual(await rows(page, "lower-abi", "user"), ["%5 = mul i32 %4, %4"]);
  assert.deepEqual(await rows(page, "source", "selected"), ["%again = load i32 %p"]);
  assert.deepEqual(await rows(page, "source", "user"), ["%square = mul i32 %again, %again"]);
  assert.deepEqual(await rows(page, "forward-loads", "selected:not(.removed)"), ["%0 = add i32 %arg1, 7"]);
  assert.match(await page.locator("#details").innerText(), /a\.fir:7 · replaced with %0 by forward-loads/);

  await clickRow(page, "assembly", "imul");
  assert.deepEqual(await rows(page, "lower-abi", "selected"), ["%5 = mul i32 %4, %4"]);
  assert.deepEqual(await rows(page, "lower-abi", "operand"), ["%4 = load i32 %arg0"]);
  assert.deepEqual(await rows(page, "forward-loads", "operand"), ["%0 = add i32 %arg1, 7"]);
  assert.deepEqual(await rows(page, "forward-loads", "user"), ["return %5"]);

  await column(page, "forward-loads").locator(".changed .name", { hasText: "%0" }).first().click();
  assert.deepEqual(await rows(page, "lower-abi", "selected"), ["%0 = add i32 %arg1, 7", "%4 = load i32 %arg0"]);
  assert.match((await rows(page, "assembly", "selected")).join(), /(lea|add)l +\$?7/);
});

test("a line of C lights up its nodes in every column, and its block", async () => {
  const page = await open("tally.html");
  await press(page, "a");
  await clickRow(page, "source", "sum += v / 3");
  assert.match((await rows(page, "lower-abi", "selected")).join(), /sdiv.*add/);
  assert.match((await rows(page, "lower-abi", "operand")).join(), /call @clamp/);
  assert.match((await rows(page, "expand-divisions", "selected:not(.removed)")).join(), /mul.*lshr/);
  assert.match((await rows(page, "assembly", "selected")).join(), /imul.*shr/);
  assert.equal(await page.locator(".node.within").count(), 1);

  await clickRow(page, "source", "x > high");
  assert.deepEqual(await rows(page, "lower-abi", "selected"), []);
  assert.notDeepEqual(await rows(page, "inline", "selected.added"), []);
  assert.match((await rows(page, "assembly", "selected")).join(), /cmov/);
  await clickRow(page, "source", "v = clamp");
  assert.match((await rows(page, "if-convert", "selected:not(.removed)")).join(), /smin.*smax/);
  await clickRow(page, "if-convert", "smin");
  assert.match(await page.locator("#details").innerText(), /tally\.c:6:\d+, inlined at tally\.c:15:/);
  await press(page, "m");
  assert.match((await rows(page, "source", "remark")).join(), /inline: inlined 'clamp'/);
});

test("the graphs show frequencies and syncs, and select", async () => {
  let page = await open("tally.html");
  const labels = await page.locator(".node text:first-of-type").allTextContents();
  const frequencies = labels.map((text) => text.split("×≈"));
  assert.deepEqual(frequencies[0], ["b0 ", "1"]);
  assert.ok(frequencies.some(([, frequency]) => Number(frequency) > 4));
  assert.ok((await page.locator(".link.back").count()) > 0);
  await page.locator('.node[data-name="b0"]').click();
  assert.match((await rows(page, "source", "within")).join(), /seen->low = 255|seen->high = 0/);

  page = await open("forwarding.html");
  await page.getByRole("button", { name: "Memory" }).click();
  await page.locator(".node", { hasText: "sync" }).click();
  assert.deepEqual(await rows(page, "forward-loads", "operand"), ["store %arg0, %0", "store %2, 2: i32"]);
  assert.match((await rows(page, "forward-loads", "user")).join(), /call @g/);
  await page.getByRole("button", { name: "Data" }).click();
  await page.locator(".node", { hasText: "mul" }).click();
  assert.deepEqual(await page.locator(".node.operand text").allTextContents(), ["%0 = add i32 %arg1, 7"]);
  assert.match((await rows(page, "assembly", "selected")).join(), /imul/);
});

test("everything can be done with keys", async () => {
  const page = await open("forwarding.html", "dark");
  const selected = async () => (await page.locator("#details code").allTextContents()).join();
  assert.deepEqual(await openColumns(page), ["source", "forward-loads", "assembly"]);
  await press(page, "ArrowDown", "ArrowDown");
  assert.equal(await selected(), "%0 = add i32 %arg1, 7");
  await press(page, "u");
  assert.equal(await selected(), "store %arg0, %0");
  await press(page, "End", "o");
  assert.equal(await selected(), "%5 = mul i32 %0, %0");
  await press(page, "[", "o");
  assert.deepEqual(await openColumns(page), ["source", "lower-abi", "assembly"]);
  assert.equal(await selected(), "%4 = load i32 %arg0");
  await press(page, "ArrowLeft", "/", "n", "e", "x", "t", "Enter");
  assert.equal(await selected(), "a.fir:5");
  await press(page, "Escape", "Escape", "f", "g", "g", "g");
  assert.equal(await selected(), "");
  assert.deepEqual(await openColumns(page), ["lower-abi", "assembly"]);
  assert.ok(await page.locator("#graph").isHidden());
  assert.ok(await isDark());
  await press(page, "t", "?");
  assert.ok(!(await isDark()) && (await page.locator("#keys").isVisible()));
});

test("markup in a source, a file's name, a symbol or assembly text stays text", async () => {
  const name = "<img src=x onerror=alert(3)>";
  const lines = [
    `int odd(int x) __asm__("${name}");`,
    `int odd(int x) { /* é ${MARKUP} */ __asm__("nop # ${MARKUP}"); return x * x; }`,
  ];
  write(`${name}.c`, lines.join("\n"));
  run(`firth view '${name}.c' -o markup.html`);
  const page = await open("markup.html");
  assert.equal(await page.title(), `${name}: ${name}.c at -O2`);
  assert.equal(await page.locator("h1").textContent(), name);
  assert.ok((await rows(page, "source", "source")).includes(lines[1]));
  assert.ok((await column(page, "assembly").innerText()).includes(MARKUP));
  await press(page, "g", "/", "a", "s", "m", "Enter");
  assert.ok((await page.locator("#details").textContent())?.includes(MARKUP));
  assert.deepEqual(await column(page, "source").locator(".marked").allTextContents(), ["__asm__"]);
  assert.equal(await page.locator("img, script").count(), 2);
});

test("a function of five hundred blocks makes a small page that stays light", async () => {
  const step = (/** @type {number} */ n) => `    if (p[${n}] > x) { x = g(x + ${n}); if (x < 0) goto out; }`;
  const steps = Array.from({ length: 250 }, (_, n) => step(n));
  write("big.c", ["int g(int);", "int big(int *p, int x) {", ...steps, "out:", "    return x;", "}"].join("\n"));
  run("firth view big.c -o big.html");
  assert.ok(statSync(join(scratch, "big.html")).size < 600_000);
  const page = await open("big.html");
  assert.ok((await page.locator(".node").count()) < 100);
  await press(page, "ArrowLeft", "/", "[", "2", "4", "0", "Enter", "Escape");
  assert.ok((await page.locator(".row").count()) < 600);
  const isInSight = (/** @type {Locator} */ shape) =>
    shape.first().evaluate((element) => {
      const { x, y, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + 8, y + height / 2));
    });
  assert.ok(await isInSight(column(page, "assembly").locator(".selected", { hasText: "960(" })));
  const block = page.locator(".node.within").first();
  assert.ok(await isInSight(block));

  const [start, canvas] = [await block.boundingBox(), await page.locator("#canvas").boundingBox()];
  assert.ok(start && canvas);
  await page.mouse.move(canvas.x + 5, canvas.y + 100);
  await page.mouse.down();
  await page.mouse.move(canvas.x + 35, canvas.y + 150);
  await page.mouse.up();
  const moved = await block.boundingBox();
  assert.deepEqual(moved && [moved.x - start.x, moved.y - start.y].map(Math.round), [30, 50]);
  await press(page, "+");
  assert.ok(((await block.boundingBox())?.width ?? 0) > start.width * 1.2);

  await press(page, "0");
  assert.ok((await page.locator(".node").count()) >= 500);

  await press(page, "g", "0");
  assert.match(await page.locator("#graph-note").innerText(), /^\d\d of \d+ nodes/);
  assert.match((await page.locator(".node.selected text").allTextContents()).join(), /call @g/);
});
