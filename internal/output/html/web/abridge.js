// Shortens the replicas' names, and keeps the part by which each differs from the others.
import { heading } from "./data.js";

const spellings = heading.names.map((name) => [...name]);

/** How many characters each name shares with the one that is most like it. That one is next to it in order. */
const sharedStart = spellings.map(() => 0);
[...heading.names.keys()].sort((a, b) => (heading.names[a] < heading.names[b] ? -1 : 1)).forEach((lane, i, sorted) => {
  if (i === 0) return;
  const other = sorted[i - 1];
  const differsAt = spellings[lane].findIndex((character, n) => character !== spellings[other][n]);
  for (const each of [lane, other]) sharedStart[each] = Math.max(sharedStart[each], differsAt);
});

/**
 * Keeps so many characters of a name: its start, and then its end or else the place where it differs.
 * @param {number} lane
 * @param {number} count
 */
function keeping(lane, count) {
  const [characters, differsAt] = [spellings[lane], sharedStart[lane]];
  const part = (/** @type {number} */ from, /** @type {number} */ length) => characters.slice(from, from + length).join("");
  if (count >= characters.length) return heading.names[lane];
  if (differsAt < count) return `${part(0, count)}…`;
  const head = Math.floor(count / 3);
  const from = Math.min(differsAt - Math.floor((count - head) / 3), characters.length - count + head);
  const end = characters.length - differsAt <= count - head ? characters.length - count + head : from;
  return `${part(0, head)}…${part(end, count - head)}${end + count - head < characters.length ? "…" : ""}`;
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
