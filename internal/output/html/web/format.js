// Numbers and times, for people and for the command line.

/** @import { Amount, Cause } from "./data.js" */

const thousands = new Intl.NumberFormat("en-US");

/** @param {Amount | bigint} amount */
export function units(amount) {
  return thousands.format(BigInt(amount)).replace("-", "−");
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function counted(n, noun) {
  return `${units(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {Amount[]} amounts */
export function total(amounts) {
  return amounts.reduce((sum, amount) => sum + BigInt(amount), 0n);
}

/** @type {Record<Cause, string>} */
export const causeNames = { sold_out: "sold out", partition: "partition", late: "late", down: "down" };

export const [millisecond, second, minute, hour, day] = [1e6, 1e9, 60e9, 3600e9, 86400e9];

/**
 * Returns a time such as "2m 3.5s", with no digit finer than grain.
 * @param {number} time
 */
export function clock(time, grain = 1e3) {
  const fine = 10 ** Math.floor(Math.log10(Math.max(grain, 1)));
  const step = Math.min(fine, second);
  let rest = Math.round(time / step) * step;
  if (rest > 0 && rest < second) return `${+(rest / millisecond).toFixed(6)}ms`;
  const parts = [];
  for (const [size, unit] of /** @type {const} */ ([[day, "d"], [hour, "h"], [minute, "m"]])) {
    if (rest >= size) parts.push(Math.floor(rest / size) + unit);
    rest %= size;
  }
  const seconds = +(rest / second).toFixed(9 - Math.round(Math.log10(step)));
  if (seconds > 0 || parts.length === 0) parts.push(`${seconds}s`);
  return parts.join(" ");
}

/**
 * Returns the value of --window that covers two times, in round figures.
 * @param {number} from
 * @param {number} to
 */
export function windowFlag(from, to) {
  const grain = 10 ** Math.floor(Math.log10(Math.max((to - from) / 20, 1e3)));
  const word = (/** @type {number} */ time) => clock(time, grain).replaceAll(" ", "");
  return `${word(Math.floor(Math.max(from, 0) / grain) * grain)}..${word(Math.ceil(to / grain) * grain)}`;
}

/**
 * Returns a round interval of at least the given length.
 * @param {number} least
 */
export function roundInterval(least) {
  const clockwise = [15 * second, 30 * second, ...[1, 2, 5, 10, 15, 30].map((n) => n * minute), ...[1, 2, 3, 6, 12].map((n) => n * hour)];
  const onTheClock = least > 10 * second && clockwise.find((interval) => interval >= least);
  if (onTheClock) return onTheClock;
  const unit = least > hour ? day : 1;
  const power = 10 ** Math.floor(Math.log10(Math.max(least / unit, 1))) * unit;
  return [1, 2, 5].map((n) => n * power).find((interval) => interval >= least) ?? 10 * power;
}
