// Shows one graph as SVG, which can be panned and zoomed. Only the shapes near the window are in the document.

import { dataAt, svg } from "./elements.js";
import { layOut } from "./layout.js";

/** @import { Graph, GraphEdge, GraphNode } from "./graphs.js" */
/** @import { Drawing, Point } from "./layout.js" */
/** @import { Role } from "./selection.js" */

/**
 * @typedef {object} Shape A node, an edge or a label.
 * @property {Point[]} corners Its upper left and its lower right, or its middle alone.
 * @property {() => Element} draw
 * @property {Element} [element]
 * @property {Role} [role]
 */

/** The size of a character and of a line in a node, and the space around a drawing. */
const CHARACTER_WIDTH = 6.7;
const TEXT_HEIGHT = 13;
const BORDER = 16;
/** No shape reaches further than this beyond its corners. */
const REACH = 120;
/** The limits of zooming; where text vanishes and where it can be read; and the most that a small graph is given. */
const SCALES = { least: 0.005, distant: 0.25, legible: 0.62, fitted: 1.15, most: 4 };
/** A pointer that moves less than this between press and release has clicked. */
const CLICK_DISTANCE = 4;

export class Canvas {
  /** @type {Graph} */
  graph = { nodes: [], edges: [], isFlow: true };
  /** @type {Drawing} */
  #drawing = layOut([], 0, [], { sinks: false });
  /** @type {Record<"edges" | "labels" | "nodes", Shape[]>} From the back to the front. */
  #shapes = { edges: [], labels: [], nodes: [] };
  /** @type {Shape[]} */
  #present = [];
  #scene = svg("g", {});
  /** Where the drawing's origin is in the window, and its scale. */
  #view = { x: 0, y: 0, scale: 1 };

  /**
   * @param {HTMLElement} element
   * @param {(name: string) => void} choose
   */
  constructor(element, choose) {
    this.element = element;
    element.append(this.#scene);
    /** @type {{name: string | undefined, distance: number} | null} */
    let press = null;
    element.addEventListener("pointerdown", (event) => {
      press = event.button === 0 ? { name: dataAt(event, "name"), distance: 0 } : null;
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", ({ movementX, movementY }) => {
      if (!press) return;
      press.distance += Math.hypot(movementX, movementY);
      this.pan(movementX, movementY);
    });
    element.addEventListener("pointerup", () => press?.name && press.distance < CLICK_DISTANCE && choose(press.name));
    element.addEventListener("lostpointercapture", () => (press = null));
    element.addEventListener("wheel", (event) => this.#roll(event), { passive: false });
    new ResizeObserver(() => this.#look(this.#view)).observe(element.parentElement ?? element);
  }

  /** @param {WheelEvent} event */
  #roll(event) {
    event.preventDefault();
    const { left, top } = this.element.getBoundingClientRect();
    const factor = Math.exp(-Math.max(Math.min(event.deltaY, 30), -30) / 120);
    if (event.ctrlKey || event.metaKey) this.zoom(factor, { x: event.clientX - left, y: event.clientY - top });
    else this.pan(-event.deltaX, -event.deltaY);
  }

  /** @param {Graph} graph */
  show(graph) {
    const indices = new Map(graph.nodes.map(({ name }, index) => [name, index]));
    const arcs = graph.edges.map(({ from, to }) => ({ from: indices.get(from) ?? 0, to: indices.get(to) ?? 0 }));
    const widths = graph.nodes.map(({ texts }) => Math.max(...texts.map((text) => text.length)) * CHARACTER_WIDTH + 14);
    const height = (graph.isFlow ? 2 : 1) * TEXT_HEIGHT + 9;
    const drawing = layOut(widths, height, arcs, { sinks: !graph.isFlow });
    const { centres, routes } = drawing;
    const nodes = graph.nodes.map((node, index) => {
      return { corners: [centres[index]], draw: () => drawNode(node, centres[index], widths[index], height) };
    });
    const edges = graph.edges.map((edge, index) => {
      const { path, corners } = routes[index];
      return { corners, draw: () => drawEdge(edge, path, arcs[index].from >= arcs[index].to) };
    });
    const labels = graph.edges.flatMap(({ label }, index) => {
      const at = routes[index].label;
      return label ? [{ corners: [at], draw: () => svg("text", { class: "label", ...at }, label) }] : [];
    });
    [this.graph, this.#drawing, this.#shapes] = [graph, drawing, { edges, labels, nodes }];
    this.fit(SCALES.legible);
  }

  /**
   * Colours the nodes, and the edges of those that are selected. If none of those is in sight, it pans to the first.
   * @param {Map<string, Role>} roles
   */
  light(roles) {
    /** @type {Point[]} */
    const targets = [];
    this.graph.nodes.forEach(({ name }, index) => {
      const role = roles.get(name);
      setRole(this.#shapes.nodes[index], role);
      if (role === "selected" || role === "within") targets.push(this.#drawing.centres[index]);
    });
    this.graph.edges.forEach(({ from, to }, index) => {
      const [isInput, isOutput] = [to, from].map((end) => roles.get(end) === "selected");
      setRole(this.#shapes.edges[index], isInput ? "operand" : isOutput ? "user" : undefined);
    });

    const { clientWidth, clientHeight } = this.element;
    const { x, y, scale } = this.#view;
    const seen = targets.map((centre) => ({ x: x + centre.x * scale, y: y + centre.y * scale }));
    const isInside = (/** @type {number} */ at, /** @type {number} */ size) => at > BORDER && at < size - BORDER;
    if (seen.length && !seen.some((at) => isInside(at.x, clientWidth) && isInside(at.y, clientHeight))) {
      this.pan(clientWidth / 2 - seen[0].x, Math.min(clientHeight / 2 - seen[0].y, BORDER - y));
    }
  }

  /**
   * Shows the whole drawing; or its start, if that would need a scale below `least`.
   * @param {number} least
   */
  fit(least = SCALES.least) {
    const { clientWidth, clientHeight } = this.element;
    const { left, width, height } = this.#drawing.bounds;
    const across = (clientWidth - 2 * BORDER) / width;
    const scale = Math.max(Math.min(across, (clientHeight - 2 * BORDER) / height, SCALES.fitted), least);
    const middle = scale > across ? (this.#drawing.centres[0]?.x ?? 0) : left + width / 2;
    this.#look({ x: clientWidth / 2 - middle * scale, y: BORDER, scale });
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.#look({ ...this.#view, x: this.#view.x + right, y: this.#view.y + down });
  }

  /**
   * @param {number} factor
   * @param {Point} fixed The point of the window that stays where it is.
   */
  zoom(factor, fixed = { x: this.element.clientWidth / 2, y: this.element.clientHeight / 2 }) {
    const { x, y, scale: old } = this.#view;
    const scale = Math.min(Math.max(old * factor, SCALES.least), SCALES.most);
    this.#look({ x: fixed.x + ((x - fixed.x) * scale) / old, y: fixed.y + ((y - fixed.y) * scale) / old, scale });
  }

  /** @param {{x: number, y: number, scale: number}} view */
  #look(view) {
    this.#view = view;
    this.#scene.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
    this.#scene.classList.toggle("distant", view.scale < SCALES.distant);
    const { clientWidth, clientHeight } = this.element;
    const [left, top] = [-view.x / view.scale - REACH, -view.y / view.scale - REACH];
    const [right, bottom] = [(clientWidth - view.x) / view.scale + REACH, (clientHeight - view.y) / view.scale + REACH];
    const isNear = (/** @type {Shape} */ { corners: [first, last = first] }) =>
      first.x < right && last.x > left && first.y < bottom && last.y > top;
    const wanted = new Set(Object.values(this.#shapes).flatMap((shapes) => shapes.filter(isNear)));
    this.#present.forEach((shape) => wanted.has(shape) || shape.element?.remove());
    this.#present = [...wanted];
    let next = this.#scene.firstElementChild;
    for (const shape of wanted) {
      shape.element ??= shape.draw();
      if (shape.role) shape.element.classList.add(shape.role);
      if (shape.element === next) next = next.nextElementSibling;
      else this.#scene.insertBefore(shape.element, next);
    }
  }
}

/**
 * @param {Shape} shape
 * @param {Role | undefined} role
 */
function setRole(shape, role) {
  if (shape.role) shape.element?.classList.remove(shape.role);
  if (role) shape.element?.classList.add(role);
  shape.role = role;
}

/**
 * @param {GraphEdge} edge
 * @param {string} path
 * @param {boolean} isBack
 */
function drawEdge({ kind, weight }, path, isBack) {
  return svg("path", {
    class: `link ${kind} ${isBack ? "back" : ""}`,
    d: path,
    style: weight ? `--weight: ${weight.toFixed(1)}px` : "",
    [isBack ? "marker-start" : "marker-end"]: "url(#arrow)",
  });
}

/**
 * @param {GraphNode} node
 * @param {Point} centre
 * @param {number} width
 * @param {number} height
 */
function drawNode({ name, texts, kind, hint, heat = 0 }, { x, y }, width, height) {
  return svg(
    "g",
    { class: `node ${kind}`, "data-name": name, transform: `translate(${x} ${y})`, style: `--heat: ${heat}` },
    svg("title", {}, hint),
    svg("rect", { x: -width / 2, y: -height / 2, width, height }),
    ...texts.map((text, line) => svg("text", { y: (line - (texts.length - 1) / 2) * TEXT_HEIGHT }, text)),
  );
}
