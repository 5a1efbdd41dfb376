// Shortens the replicas' names, and keeps the parts by which each differs from the others.
import { heading } from "./data.js";

const spellings = heading.names.map((name) => [...name]);

const sorted = [...heading.names.keys()].sort((a, b) => (heading.names[a] < heading.names[b] ? -1 : 1));

/** Where each name in that order first differs from the one before it. */
const partings = sorted.map((lane, i) => (i === 0 ? 0 : spellings[lane].findIndex((character, n) => character !== spellings[sorted[i - 1]][n])));

/**
 * Returns a name's start, and each place where it first differs from some other name.
 * @param {number} lane
 */
function forksOf(lane) {
  const [at, forks] = [sorted.indexOf(lane), new Set([0])];
  for (const outwards of [partings.slice(0, at + 1).reverse(), partings.slice(at + 1)]) {
    let shared = Infinity;
    for (const parting of outwards) if (parting < shared) forks.add((shared = parting));
  }
  return [...forks];
}

/** The places in each name, those nearest to a fork first. What follows a fork counts as nearer than what leads to it. */
const mostTelling = spellings.map((characters, lane) => {
  const forks = forksOf(lane);
  const distances = characters.map((_, n) => Math.min(...forks.map((fork) => (n < fork ? 1.5 * (fork - n) : n - fork))));
  return [...characters.keys()].sort((a, b) => distances[a] - distances[b] || b - a);
});

/**
 * Keeps so many characters of a name, with an ellipsis for each gap. A gap of one is not worth it.
 * @param {number} lane
 * @param {number} count
 */
function keeping(lane, count) {
  const kept = new Set(mostTelling[lane].slice(0, count));
  const isEdge = (/** @type {number} */ n) => kept.has(n) || !(n in spellings[lane]);
  return spellings[lane].map((character, n) => (kept.has(n) || (isEdge(n - 1) && isEdge(n + 1)) ? character : isEdge(n - 1) ? "…" : "")).join("");
}

/**
 * Returns each name at the greatest length that fits. Any that would read the same get their lane's number.
 * @param {(text: string) => boolean} fits
 */
export function abridged(fits) {
  const longest = (/** @type {number} */ lane, prefix = "") => {
    let count = spellings[lane].length;
    while (count > 1 && !fits(prefix + keeping(lane, count))) count--;
    return prefix + keeping(lane, count);
  };
  const names = heading.names.map((_, lane) => longest(lane));
  return names.map((name, lane) => (names.indexOf(name) === names.lastIndexOf(name) ? name : longest(lane, `${lane + 1}: `)));
}
