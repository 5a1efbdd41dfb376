// Draws the balances, stacked on the floor, under the true value. In a safe design the stack never rises above it.
import { abridged } from "./abridge.js";
import { heading, moments } from "./data.js";
import { byId } from "./dom.js";
import { units } from "./format.js";
import { drawLabels } from "./labels.js";
import { drawRules } from "./lanes.js";
import { font, hatching, line, penFor, themed, trace, write } from "./paint.js";
import { firstWhere } from "./scale.js";
import { advance, truthAfter, valueOf } from "./state.js";
import { view } from "./view.js";

/** @import { Amount } from "./data.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Label } from "./labels.js" */
/** @import { Pen } from "./paint.js" */

/**
 * The state from x on. edges holds 0, the top of each layer, and the top of what is in no balance. low is the least slack since the last sample.
 * @typedef {{x: number, slack: Amount, low: number, edges: number[]}} Sample
 */

/** In a large cluster, each layer is several replicas. */
const perLayer = Math.ceil(heading.names.length / 32);
const layerCount = Math.ceil(heading.names.length / perLayer);
const layerNames = abridged((name) => [...name].length <= 36);

/**
 * Returns a layer's part of a list by replica. The first replica is on top, as its lane is.
 * @template T
 * @param {T[]} list
 * @param {number} layer
 */
function inLayer(list, layer) {
  return list.slice((layerCount - 1 - layer) * perLayer, (layerCount - layer) * perLayer);
}

/** @param {number} layer */
function layerName(layer) {
  const names = inLayer(layerNames, layer);
  return names.length > 1 ? `${names[0]} to ${names.at(-1)}` : names[0];
}

/**
 * Returns the states in sight, at most one to a pixel, and a last one at the right edge.
 * @param {Frame} frame
 */
function samplesIn(frame) {
  const first = frame.firstMoment();
  const truth = truthAfter(first - 1);
  /** @type {Sample[]} */
  const samples = [];
  let [x, low] = [frame.left, Number(truth.slack)];
  const sample = () => {
    const edges = [0];
    for (let layer = 0; layer < layerCount; layer++) {
      edges.push(inLayer(truth.balances, layer).reduce((/** @type {number} */ sum, balance) => sum + Math.max(Number(balance), 0), edges[layer]));
    }
    edges.push(Math.max(edges[layerCount], Number(truth.slack)));
    samples.push({ x, slack: truth.slack, low, edges });
  };
  for (let i = first; i < moments.length && view.scale.places[i] <= view.right; i++) {
    const { balance, slack, meanwhile } = moments[i];
    if (balance === undefined && slack === undefined && !meanwhile) continue;
    if (frame.x(i) >= x + 1) {
      sample();
      [x, low] = [frame.x(i), Infinity];
    }
    advance(truth, i);
    low = Math.min(low, Number(truth.slack));
  }
  sample();
  return [...samples, { ...samples[samples.length - 1], x: frame.right }];
}

/**
 * Returns the points of a line that holds each sample's height until the next.
 * @param {Sample[]} samples
 * @param {(sample: Sample) => number} height
 */
function stairs(samples, height) {
  return samples.slice(0, -1).flatMap((sample, i) => [[sample.x, height(sample)], [samples[i + 1].x, height(sample)]]);
}

/**
 * @param {Pen} pen
 * @param {number[][]} upper
 * @param {number[][]} lower
 * @param {string | CanvasPattern} paint
 */
function fillBetween(pen, upper, lower, paint) {
  trace(pen, [...upper, ...lower.toReversed()].flat());
  pen.fillStyle = paint;
  pen.fill();
}

/** @param {Frame} frame */
export function drawStock(frame) {
  const [pen, height, samples] = [penFor(byId("stock-canvas")), byId("stock").clientHeight, samplesIn(frame)];
  const stackOf = (/** @type {Sample} */ sample) => sample.edges[layerCount];
  const [most, least] = [Math.max(1, ...samples.map((sample) => Math.max(stackOf(sample), Number(sample.slack)))), Math.min(0, ...samples.map(({ low }) => low))];
  const y = (/** @type {number} */ slack) => 22 + ((most - slack) / (most - least)) * (height - 34);

  pen.font = font(11, 600);
  write(pen, "Balances", 16, 13, "ink");
  pen.font = font();
  if (y(0) > 42) write(pen, "stacked by lane", 16, 28);
  write(pen, `floor ${units(heading.floor)}`, frame.left - 8, y(0), "ink", "right");
  frame.clip(pen);

  /** @type {Label[]} */
  const labels = [];
  const lane = view.pointedLane >= 0 ? view.pointedLane : (moments[view.selected]?.at ?? -1);
  const chosen = layerCount - 1 - Math.floor(lane / perLayer);
  const edges = samples[0].edges.map((_, edge) => stairs(samples, (sample) => y(sample.edges[edge])));
  for (let layer = 0; layer < layerCount; layer++) {
    fillBetween(pen, edges[layer + 1], edges[layer], themed(`stack-${layer === chosen ? "chosen" : "abc"[layer % 3]}`));
    line(pen, edges[layer].flat(), "paper", layerCount > 8 ? 0.5 : 1);
    labelLayer(samples, layer, y, labels);
  }
  labelLayer(samples, layerCount, y, labels);
  const value = stairs(samples, ({ low }) => y(low));
  const excessive = samples.find((sample) => stackOf(sample) > Number(sample.slack));
  if (excessive) {
    pen.globalAlpha = 0.55;
    fillBetween(pen, stairs(samples, (s) => y(stackOf(s) > Number(s.slack) ? stackOf(s) : s.low)), value, hatching(pen, "bad"));
    pen.globalAlpha = 1;
    const text = Number(excessive.slack) < 0 ? "below the floor" : "more is held than exists";
    labels.push({ text, spots: [[excessive.x + 3 * text.length, y(stackOf(excessive)) - 10]], rank: 3, colour: "bad", bold: true });
  }
  line(pen, [frame.left, y(0), frame.right, y(0)], "ink", 1, [4, 3]);
  line(pen, value.flat(), "ink", 2);
  drawRules(pen, frame, height);
  for (const [sample, x, name] of /** @type {const} */ ([[samples[0], frame.left, "true value "], [samples[samples.length - 1], frame.right, ""]])) {
    labels.push({ text: name + units(valueOf(sample.slack)), spots: [[x, y(Number(sample.slack)) - 10]], rank: 2, colour: "ink", bold: true });
  }
  drawLabels(pen, labels, frame);
}

/**
 * Names a layer wherever it has room, with its balance where that stays the same.
 * @param {Sample[]} samples
 * @param {number} layer
 * @param {(slack: number) => number} y
 * @param {Label[]} labels
 */
function labelLayer(samples, layer, y, labels) {
  const [name, colour] = layer < layerCount ? [layerName(layer), "ink"] : ["in no balance", "quiet"];
  const held = (/** @type {Sample} */ { edges }) => edges[layer + 1] - edges[layer];
  for (let [i, from, last] = [0, 0, ""]; i < samples.length - 1; i++) {
    const start = samples[i];
    if (start.x < from) continue;
    const figure = Number.isSafeInteger(start.edges[layer + 1]) ? `${name}: ${units(held(start))}` : name;
    const widthOf = (/** @type {string} */ words) => 6 * words.length + 10;
    const beneath = (/** @type {string} */ words) => samples.slice(i, firstWhere(samples.length, (n) => samples[n].x >= start.x + widthOf(words)));
    const text = beneath(figure).every((sample) => held(sample) === held(start)) ? figure : name;
    const [width, under] = [widthOf(text), beneath(text)];
    const [top, bottom] = [Math.max(...under.map(({ edges }) => y(edges[layer + 1]))), Math.min(...under.map(({ edges }) => y(edges[layer])))];
    if (bottom - top < 12 || text === last || (text === name && last !== "" && samples.length <= 40) || under.length === samples.length - i) continue;
    labels.push({ text, spots: [[start.x + width / 2, (top + bottom) / 2]], rank: 1, colour, bare: true });
    [from, last] = [start.x + width + (samples.length > 40 ? 300 : 0), text];
  }
}
