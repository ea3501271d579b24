// Builds the page, and connects its columns, its graph, its buttons and the keys.

import { Canvas } from "./canvas.js";
import { Column } from "./column.js";
import { readStory } from "./data.js";
import { describe, history } from "./details.js";
import { byId, html } from "./elements.js";
import { GRAPHS, surroundings } from "./graphs.js";
import { assemblyRows, countChanges, sourceRows, stageRows } from "./rows.js";
import { Lights } from "./selection.js";

/** @import { Row } from "./rows.js" */
/** @import { Choice } from "./selection.js" */

/** How far a key pans the graph, and how much it zooms. */
const PAN_STEP = 80;
const ZOOM_STEP = 1.3;
/** The kinds of rows that can be hidden. Each is also the id of its button. */
const OPTIONAL_ROWS = ["removed", "remark"];

const story = readStory(byId("data").textContent ?? "");
const lastStage = story.stages.length - 1;
const columns = [
  { title: "source", summary: "", stage: null, makeRows: () => sourceRows(story) },
  ...story.stages.map((stage, index) => {
    const makeRows = () => stageRows(stage, story.stages[index - 1]);
    return { title: stage.pass, summary: stage.summary, stage: index, makeRows };
  }),
  { title: "assembly", summary: "", stage: lastStage, makeRows: () => assemblyRows(story) },
].map((contents) => new Column(contents, select));
const passColumns = columns.slice(1, -1);
/** How many lines each pass touched. Placement touches nearly all, and says little. */
const touched = story.stages.map((stage, index) =>
  index && stage.pass !== "place" ? countChanges(stage, story.stages[index - 1]).reduce((a, b) => a + b) : 0,
);
/** The page opens on the pass that did the most. */
const optimized = passColumns[touched.indexOf(Math.max(...touched))];
const usualColumns = [columns[0], optimized, columns[columns.length - 1]];
const canvas = new Canvas(byId("canvas"), (name) => select(null, { stage: graphStage, name }));
const finder = /** @type {HTMLInputElement} */ (byId("find"));

let lights = new Lights(story.stages, null);
/** The column that keys go to. */
let current = optimized;
/** The graph's kind, or nothing if it is folded; its stage; and both as they were last drawn. */
let graphKind = "CFG";
let graphStage = 0;
let drawn = "";

/**
 * @param {Column | null} origin The column in which the choice was made.
 * @param {Choice | null} choice
 */
function select(origin, choice) {
  lights = new Lights(story.stages, choice);
  columns.forEach((column) => column.light(lights, column !== origin));
  byId("details").replaceChildren(...describe(story, lights));
  byId("details").title = byId("details").textContent ?? "";
  const events = choice ? history(story, choice.name) : [];
  passColumns.forEach((column, stage) => column.tab.classList.toggle("touches", !!events[stage]));
  updateGraph();
}

/** Draws the graph again if it is another one, or if edges of the selection lie beyond the part that is drawn. */
function updateGraph() {
  byId("graph").hidden = byId("divider").hidden = !graphKind;
  byId("graph").classList.toggle("wide", graphKind !== "CFG");
  graphTab.ariaPressed = String(!!graphKind);
  graphButtons.forEach((button) => (button.ariaPressed = String(button.textContent === graphKind)));
  if (!graphKind) return;
  const [stage, selected] = [story.stages[graphStage], lights.selected[graphStage]];
  const isShown = canvas.graph.nodes.some(({ name, kind }) => selected.has(name) && !kind.includes("partial"));
  const isPart = canvas.element.classList.contains("part");
  if (drawn !== `${graphKind} ${graphStage}` || (isPart && selected.size && !isShown)) {
    drawn = `${graphKind} ${graphStage}`;
    const whole = GRAPHS[graphKind](stage);
    const part = surroundings(whole, [...lights.roles(graphStage).keys()]);
    canvas.show(part);
    canvas.element.classList.toggle("part", part !== whole);
    const share = part === whole ? "" : `${part.nodes.length} of ${whole.nodes.length} nodes `;
    byId("graph-note").textContent = `${whole.nodes.length ? share : "empty "}after ${stage.pass}`;
  }
  const roles = new Map(lights.roles(graphStage));
  for (const name of canvas.graph.isFlow ? selected : []) {
    const block = stage.lines.get(name)?.block;
    if (block) roles.set(block, "within");
  }
  canvas.light(roles);
}

/** @param {string} kind */
function showGraph(kind) {
  graphKind = kind;
  updateGraph();
}

/**
 * Opens a column, and gives it the keys and the graph.
 * @param {Column | undefined} column
 */
function enter(column) {
  if (!column) return;
  if (!column.isOpen) {
    column.isOpen = true;
    column.light(lights, true);
  }
  column.scroller.focus({ preventScroll: true });
  makeCurrent(column);
  // The source stays in view, above the others.
  byId("columns").style.scrollPaddingLeft = `${columns[0].element.offsetWidth}px`;
  column.element.scrollIntoView({ inline: "nearest" });
}

/** @param {Column} column */
function makeCurrent(column) {
  current = column;
  columns.forEach((other) => other.element.classList.toggle("current", other === column));
  if (passColumns.includes(column)) graphStage = column.stage ?? lastStage;
  updateGraph();
}

/**
 * The nearest open column on one side.
 * @param {Column} column
 * @param {1 | -1} side
 */
function beside(column, side) {
  const way = side > 0 ? columns : columns.toReversed();
  return way.slice(way.indexOf(column) + 1).find((other) => other.isOpen);
}

/** @param {Column} column */
function fold(column) {
  column.isOpen = false;
  if (column === current) enter(beside(column, 1) ?? beside(column, -1));
}

/**
 * Shows the pass before or after in place of the current one.
 * @param {1 | -1} side
 */
function stepPass(side) {
  const [shown, next] = [passColumns[graphStage], passColumns[graphStage + side]];
  if (next) shown.isOpen = false;
  enter(next);
}

function toggleAll() {
  const opensAll = columns.some((column) => !column.isOpen);
  columns.forEach((column) => (column.isOpen = opensAll || usualColumns.includes(column)));
  byId("all").ariaPressed = String(opensAll);
  columns.forEach((column) => column.light(lights, true));
  enter(current.isOpen ? current : optimized);
}

/** @param {string} kind */
function toggleRows(kind) {
  byId(kind).ariaPressed = String(byId(kind).ariaPressed !== "true");
  filterRows();
}

function filterRows() {
  for (const column of columns) {
    column.leaveOut(OPTIONAL_ROWS.filter((kind) => byId(kind).ariaPressed !== "true"));
    column.light(lights, true);
  }
}

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function findNext() {
  const text = finder.value.toLowerCase();
  const isFound = !text || current.seek((row) => row.text.toLowerCase().includes(text));
  finder.style.borderColor = isFound ? "" : "var(--red)";
}

/**
 * Moves the cursor, and then on to a row that can be selected; at the end of the column, back to one.
 * @param {number} distance
 */
function move(distance) {
  const start = Math.min(Math.max(current.cursor + distance, 0), current.rows.length - 1);
  const [step, isNamed] = [Math.sign(distance), (/** @type {Row} */ row) => !!row.name];
  [step, -step].some((way) => current.seek(isNamed, { start, step: way, wraps: false }));
}

/** @type {Record<string, () => unknown>} */
const KEYS = {
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  PageDown: () => move(current.pageLength),
  PageUp: () => move(-current.pageLength),
  End: () => move(Infinity),
  Home: () => move(-Infinity),
  ArrowRight: () => enter(beside(current, 1)),
  ArrowLeft: () => enter(beside(current, -1)),
  "]": () => stepPass(1),
  "[": () => stepPass(-1),
  o: () => current.seek((_, role) => role === "operand", { start: 0 }),
  u: () => current.seek((_, role) => role === "user"),
  c: () => current.seek((row) => /added|changed|moved/.test(row.kind)),
  "/": () => finder.select(),
  f: () => fold(current),
  a: toggleAll,
  r: () => toggleRows("removed"),
  m: () => toggleRows("remark"),
  t: toggleTheme,
  g: () => showGraph(Object.keys(GRAPHS)[Object.keys(GRAPHS).indexOf(graphKind) + 1] ?? ""),
  "+": () => canvas.zoom(ZOOM_STEP),
  "=": () => canvas.zoom(ZOOM_STEP),
  "-": () => canvas.zoom(1 / ZOOM_STEP),
  0: () => canvas.fit(),
  "?": () => byId("keys").togglePopover(),
  Escape: () => (byId("keys").matches(":popover-open") ? byId("keys").hidePopover() : select(null, null)),
};

/** @type {Record<string, () => unknown>} */
const CANVAS_KEYS = {
  ...KEYS,
  ArrowDown: () => canvas.pan(0, -PAN_STEP),
  ArrowUp: () => canvas.pan(0, PAN_STEP),
  ArrowRight: () => canvas.pan(-PAN_STEP, 0),
  ArrowLeft: () => canvas.pan(PAN_STEP, 0),
};

/** @type {Record<string, () => unknown>} */
const FINDER_KEYS = { Enter: findNext, Escape: () => enter(current) };

document.addEventListener("keydown", (event) => {
  const keys = event.target === finder ? FINDER_KEYS : event.target === canvas.element ? CANVAS_KEYS : KEYS;
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (Object.hasOwn(keys, event.key) && !isShortcut) {
    event.preventDefault();
    keys[event.key]();
  }
});

for (const column of columns) {
  column.isOpen = usualColumns.includes(column);
  column.tab.addEventListener("click", () => (column.isOpen ? fold(column) : enter(column)));
  column.folder.addEventListener("click", () => fold(column));
  column.scroller.addEventListener("focus", () => makeCurrent(column));
  byId("tabs").append(column.tab);
  byId("columns").append(column.element);
}

story.stages.slice(1).forEach((stage, before) => {
  countChanges(stage, story.stages[before]).forEach((count, kind) => {
    if (count) passColumns[before + 1].tab.append(html(["ins", "del", "i"][kind], {}, "+−~"[kind] + count));
  });
});

const graphTab = byId("tabs").appendChild(html("button", {}, "graph"));
const graphButtons = Object.keys(GRAPHS).map((kind) => byId("graph-kinds").appendChild(html("button", {}, kind)));
graphTab.addEventListener("click", () => showGraph(graphKind ? "" : "CFG"));
graphButtons.forEach((button) => button.addEventListener("click", () => showGraph(button.textContent ?? "")));
byId("all").addEventListener("click", toggleAll);
OPTIONAL_ROWS.forEach((kind) => byId(kind).addEventListener("click", () => toggleRows(kind)));
byId("theme").addEventListener("click", toggleTheme);
byId("fit").addEventListener("click", () => canvas.fit());
byId("divider").addEventListener("pointerdown", ({ pointerId }) => byId("divider").setPointerCapture(pointerId));
byId("divider").addEventListener("pointermove", ({ pointerId, clientX }) => {
  if (byId("divider").hasPointerCapture(pointerId)) byId("graph").style.width = `${innerWidth - clientX}px`;
});

filterRows();
enter(optimized);
optimized.show((row) => /added|changed|moved|removed/.test(row.kind));
select(null, null);
