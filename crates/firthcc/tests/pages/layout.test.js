// The layout of graphs, which needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { layOut } from "../../src/bin/firth/view/page/layout.js";

/** @import { Arc } from "../../src/bin/firth/view/page/layout.js" */

const HEIGHT = 20;

test("nodes lie apart and within the bounds, and edges lead down from one to the other", () => {
  let seed = 1;
  const random = (/** @type {number} */ limit) => (seed = (seed * 48271) % 2147483647) % limit;
  for (let round = 0; round < 300; round++) {
    const widths = Array.from({ length: 1 + random(30) }, () => 20 + random(150));
    const arcs = Array.from({ length: random(60) }, () => ({ from: random(widths.length), to: random(widths.length) }));
    const { centres, routes, bounds } = layOut(widths, HEIGHT, arcs, { sinks: round % 2 === 0 });
    centres.forEach(({ x, y }, node) => {
      assert.ok(x - widths[node] / 2 >= bounds.left && x + widths[node] / 2 <= bounds.left + bounds.width);
      assert.ok(y + HEIGHT / 2 <= bounds.height + 0.01);
      centres.slice(0, node).forEach((other, index) => {
        assert.ok(other.y !== y || Math.abs(other.x - x) > (widths[index] + widths[node]) / 2, `round ${round}`);
      });
    });
    arcs.forEach(({ from, to }, index) => {
      if (from === to) return;
      const [upper, lower] = [Math.min(from, to), Math.max(from, to)];
      const numbers = (routes[index].path.match(/-?[\d.]+|NaN/g) ?? []).map(Number);
      assert.ok(centres[upper].y < centres[lower].y && numbers.every(Number.isFinite));
      assert.ok(Math.abs(numbers[0] - centres[upper].x) < widths[upper] / 2);
      assert.ok(Math.abs(numbers[1] - centres[upper].y - HEIGHT / 2) < 0.1);
      assert.ok(Math.abs(numbers[numbers.length - 1] - centres[lower].y + HEIGHT / 2) < 0.1);
    });
  }
});

test("a diamond is symmetric", () => {
  const arcs = [[0, 1], [0, 2], [1, 3], [2, 3]].map(([from, to]) => ({ from, to }));
  const [top, left, right, bottom] = layOut([50, 50, 50, 50], HEIGHT, arcs, { sinks: false }).centres;
  assert.deepEqual([top.x, bottom.x], [(left.x + right.x) / 2, (left.x + right.x) / 2]);
});

test("five hundred ways to one exit take the room of one", () => {
  const widths = Array.from({ length: 501 }, () => 50);
  /** @type {Arc[]} */
  const arcs = widths.slice(1).flatMap((_, from) => [from + 1, 500].map((to) => ({ from, to })));
  assert.ok(layOut(widths, HEIGHT, arcs, { sinks: false }).bounds.width < 100);
});
