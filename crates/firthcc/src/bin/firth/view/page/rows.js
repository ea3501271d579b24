// The rows of each kind of column, and the colours of their words.

import { sourceName, times } from "./data.js";

/** @import { Line, Stage, Story } from "./data.js" */

/**
 * @typedef {object} Row
 * @property {string} text
 * @property {string} kind Its classes.
 * @property {string} [name] What a click on it selects. That of a removed line is a name in the stage before.
 * @property {string} [gutter]
 * @property {string} [note] What follows it in small print.
 * @property {string} [hint] What pointing at it shows.
 * @property {RegExp} [words] Matches each word; the name of the group that matches is its class.
 */

/** @type {(...parts: RegExp[]) => RegExp} */
const anyOf = (...parts) => new RegExp(parts.map((part) => part.source).join("|"), "g");

const IR_WORDS = anyOf(
  /(?<aside>\[(?:"[^"]*"|[^\]"])*\]|\b(?:[if]\d+(?:x\d+)?|bool)\b)/,
  /(?<name>%\w+|\$s\d+|\bb\d+\b)/,
  /(?<literal>@"[^"]*"|@[\w.]+|-?\d[\w.]*|\b(?:true|false|undef)\b)/,
  /(?<keyword>(?<=^ *(?:%\d+ = )?)[a-z_]+)/,
  /\w+/,
);

const ASSEMBLY_WORDS = anyOf(
  /(?<aside>^ +\..*|#.*)/,
  /(?<keyword>(?<=^ +)[a-z]\w*)/,
  /(?<literal>\$-?\w+|-?\d\w*)/,
  /[%.\w]+/,
);

const C_KEYWORDS =
  "auto bool break case char const continue default do double else enum extern float for goto if inline int long " +
  "register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while";

const SOURCE_WORDS = anyOf(
  /(?<aside>\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$))/,
  /(?<literal>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'|\d[\w.]*)/,
  new RegExp(`(?<keyword>(?:${C_KEYWORDS.replaceAll(" ", "|")})\\b)`),
  /\w+|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S/,
);

/**
 * @param {Story} story
 * @returns {Row[]}
 */
export function sourceRows({ excerpts, remarks }) {
  /** @type {Map<string, Map<string, Row>>} The remarks on each line, without repeats. */
  const notes = new Map();
  for (const { path, line, pass, isMissed, text } of remarks) {
    const row = { kind: isMissed ? "remark missed" : "remark", text: `↳ ${pass}: ${text}`, hint: text };
    notes.set(`${path}:${line}`, (notes.get(`${path}:${line}`) ?? new Map()).set(row.text, row));
  }
  return excerpts.flatMap(({ file, path, first, lines }) => [
    { kind: "path", text: path, note: lines.length ? "" : "cannot be read" },
    ...lines.flatMap((text, offset) => {
      const line = first + offset;
      const row = { kind: "source", text, name: sourceName([file, line, 0]), gutter: `${line}`, words: SOURCE_WORDS };
      return [row, ...(notes.get(`${path}:${line}`)?.values() ?? [])];
    }),
  ]);
}

/**
 * @param {Story} story
 * @returns {Row[]}
 */
export function assemblyRows({ assembly, stages }) {
  const labels = labelNames(assembly, stages[stages.length - 1]);
  return assembly.map(([text, name]) => ({
    kind: text.endsWith(":") ? "block" : "",
    text: text
      .replace(/\.L[\w.]+/g, (label) => labels.get(label) ?? label)
      .replace(/^\t([a-z]\w*)\s+/, (_, mnemonic) => `\t${mnemonic.padEnd(7)} `)
      .replace("\t", "  "),
    name: name ?? undefined,
    words: ASSEMBLY_WORDS,
  }));
}

/**
 * Names each label after the block of the first node that follows it. Further labels of one block get a number.
 * @param {Story["assembly"]} assembly
 * @param {Stage} stage
 * @returns {Map<string, string>}
 */
function labelNames(assembly, stage) {
  const [names, counts] = [new Map(), new Map()];
  let label = "";
  for (const [text, node] of assembly) {
    const block = stage.lines.get(node ?? "")?.block;
    if (text.endsWith(":")) label = text.slice(0, -1);
    else if (label && block && !names.has(label)) {
      counts.set(block, (counts.get(block) ?? 0) + 1);
      names.set(label, counts.get(block) > 1 ? `${block}.${counts.get(block)}` : block);
    }
  }
  return names;
}

/** @typedef {"" | "added" | "changed" | "moved"} Change */

/**
 * What the pass that made `stage` did to a line. A floating line has no block, and one whose block is gone stays put.
 * @param {Line} line
 * @param {Stage} stage
 * @param {Stage | undefined} before
 * @returns {Change}
 */
export function changeOf(line, stage, before) {
  const earlier = before?.lines.get(line.name);
  if (!earlier) return before ? "added" : "";
  if (earlier.text !== line.text) return "changed";
  return earlier.isPinned && earlier.block !== line.block && stage.blocks.has(earlier.block) ? "moved" : "";
}

/**
 * How many lines the pass that made `stage` added, removed, and changed or moved.
 * @param {Stage} stage
 * @param {Stage} before
 * @returns {[number, number, number]}
 */
export function countChanges(stage, before) {
  const counts = { "": 0, added: 0, changed: 0, moved: 0 };
  stage.lines.forEach((line) => counts[changeOf(line, stage, before)]++);
  return [counts.added, before.lines.size + counts.added - stage.lines.size, counts.changed + counts.moved];
}

const GUTTERS = { "": "", added: "+", changed: "~", moved: "↕" };

/**
 * The lines of a stage. Each that its pass removed follows the line that it followed before.
 * @param {Stage} stage
 * @param {Stage | undefined} before
 * @returns {Row[]}
 */
export function stageRows(stage, before) {
  const removed = before ? removedRows(stage, before) : new Map();
  /** @type {Row[][]} */
  const rows = stage.heading.map((text, index) => {
    const kind = !before || before.heading.includes(text) ? "" : index ? "added" : "changed";
    const name = text.match(/^\$s\d+/)?.[0];
    return [{ kind, text, name, note: stage.variables.get(name ?? ""), gutter: GUTTERS[kind], words: IR_WORDS }];
  });
  for (const { name, frequency, lines } of stage.blocks.values()) {
    const change = before && !before.blocks.has(name) ? "added" : "";
    const note = times(frequency, stage);
    const row = { kind: `block ${change}`, text: `${name}:`, name, note, gutter: GUTTERS[change] };
    rows.push([row], removed.get(name) ?? []);
    for (const line of lines) {
      const kind = changeOf(line, stage, before);
      const earlier = before?.lines.get(line.name);
      const hint = kind && earlier ? `was ${kind === "moved" ? `in ${earlier.block}` : earlier.text}` : undefined;
      const row = { kind, text: `  ${line.text}`, name: line.name, gutter: GUTTERS[kind], hint, words: IR_WORDS };
      rows.push([{ ...row, note: stage.variables.get(line.name) }], removed.get(line.name) ?? []);
    }
  }
  return rows.flat();
}

/**
 * The rows that are gone, by the name of the line or the block that they follow.
 * @param {Stage} stage
 * @param {Stage} before
 * @returns {Map<string, Row[]>}
 */
function removedRows(stage, before) {
  const became = new Map(stage.became);
  /** @type {Map<string, Row[]>} */
  const removed = new Map();
  /** @type {Row[]} */
  let run = [];
  /** @type {(name: string, text: string) => void} */
  const remove = (name, text) => {
    run.push({ kind: "removed", text, name, gutter: "−", note: became.has(name) ? `→ ${became.get(name)}` : "" });
  };
  for (const block of before.blocks.values()) {
    if (stage.blocks.has(block.name)) removed.set(block.name, (run = []));
    else remove(block.name, `${block.name}:`);
    for (const { name, text } of block.lines) {
      const later = stage.lines.get(name);
      if (!later) remove(name, `  ${text}`);
      else if (later.block === block.name || !stage.blocks.has(block.name)) removed.set(name, (run = []));
    }
  }
  return removed;
}
