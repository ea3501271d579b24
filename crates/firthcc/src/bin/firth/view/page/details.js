// Says in words what is selected: where it comes from, and what the passes did to it.

import { placeNamed, times } from "./data.js";
import { html } from "./elements.js";
import { changeOf } from "./rows.js";

/** @import { Place, Story } from "./data.js" */
/** @import { Lights } from "./selection.js" */

/**
 * @param {Story} story
 * @param {Lights} lights
 * @returns {(Node | string)[]}
 */
export function describe(story, { choice, selected }) {
  if (!choice) return ["Click a value, a block, an instruction or a line of source."];
  const { stage, name } = choice;
  if (stage === null) {
    const [first, last] = [selected[0].size, selected[selected.length - 1].size];
    const instructions = story.assembly.filter(([, node]) => node && selected[selected.length - 1].has(node)).length;
    const counts = `nodes at first: ${first} · at the end: ${last} · instructions: ${instructions}`;
    return [html("code", {}, placeText(story, placeNamed(name))), counts];
  }
  const [line, block] = [story.stages[stage].lines.get(name), story.stages[stage].blocks.get(name)];
  const basis = story.stages[stage].isMeasured ? "measured" : "estimated";
  const facts = block ? [`${times(block.frequency, story.stages[stage])} for each call, ${basis}`] : [];
  const variables = story.stages[stage].variables.get(name);
  if (variables) facts.push(`holds ${variables}`);
  if (line?.places.length) facts.push(line.places.map((place) => placeText(story, place)).join(", inlined at "));
  return [html("code", {}, line?.text ?? name), [...facts, ...history(story, name).filter(Boolean)].join(" · ")];
}

/**
 * @param {Story} story
 * @param {Place} place
 */
function placeText({ excerpts }, [file, line, column]) {
  const path = excerpts.find((excerpt) => excerpt.file === file)?.path ?? "?";
  return column ? `${path}:${line}:${column}` : `${path}:${line}`;
}

/**
 * For each stage, what its pass did to the line or the block of this name; or nothing.
 * @param {Story} story
 * @param {string} name
 * @returns {string[]}
 */
export function history({ stages }, name) {
  return stages.map((stage, index) => {
    if (index === 0) return "";
    const before = stages[index - 1];
    const [was, is] = [before, stage].map(({ lines, blocks }) => lines.has(name) || blocks.has(name));
    const line = stage.lines.get(name);
    const original = stage.copies.find(([, copy]) => copy === name)?.[0];
    const successor = stage.became.find(([earlier]) => earlier === name)?.[1];
    if (is && !was) return original ? `copied from ${original} by ${stage.pass}` : `made by ${stage.pass}`;
    if (was && !is) return successor ? `replaced with ${successor} by ${stage.pass}` : `removed by ${stage.pass}`;
    const change = line && changeOf(line, stage, before);
    return change ? `${change} by ${stage.pass}` : "";
  });
}
