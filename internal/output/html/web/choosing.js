// Chooses a part of the run on the overview, with the pointer or the keys.
import { causes, hasRetries, heading } from "./data.js";
import { byId } from "./dom.js";
import { causeNames, clock, counted, units } from "./format.js";
import { drawOverview, runLength } from "./overview.js";
import { valueOf } from "./state.js";
import { view } from "./view.js";

/** @import { Frame } from "./frame.js" */

/** @param {number} time */
function describeSlice(time) {
  const { slices, width } = heading.overview;
  const index = Math.min(Math.floor(time / width), slices.length - 1);
  const { low, high, served, refused, split, out, newLeader } = slices[index];
  const noun = hasRetries ? "attempt" : "order";
  const end = index === slices.length - 1 ? heading.overview.end : (index + 1) * width;
  return [
    `${clock(index * width, width / 10)} to ${clock(end, width / 10)}`,
    `true value ${[...new Set([low, high])].map((slack) => units(valueOf(slack))).join(" to ")}`,
    served && `${counted(served, noun)} served`,
    ...causes.map((cause, i) => refused[i] && `${counted(refused[i], noun)} refused: ${causeNames[cause]}`),
    split && "a partition or a cut link",
    out && "a replica down or paused",
    newLeader && "a new leader",
  ].filter(Boolean).join("\n");
}

/**
 * Goes to a time, with as much around it as is in sight or, outside the detail, as fits in a page.
 * @param {number} time
 */
function goToTime(time) {
  const [{ from, to }, [left, right]] = [heading.detail, view.times()];
  if (time < from || time > to) {
    const half = Math.max((to - from) / 2, heading.overview.width);
    view.choose(Math.max(time - half, 0), time + half);
  } else {
    const half = Math.min(right - left, (to - from) / 4) / 2;
    view.select(-1);
    view.showTimes(time - half, time + half);
  }
}

/**
 * A drag chooses the times that it covers, and a click goes to one. With the keys, the arrows
 * move a mark, Shift with them is a drag, and Enter lets go.
 * @param {() => Frame} currentFrame
 */
export function listenToOverview(currentFrame) {
  const [canvas, tip] = [byId("overview-canvas"), byId("slice")];
  const timeAt = (/** @type {number} */ x) => {
    const { left, right } = currentFrame();
    return x >= right ? Math.max(heading.overview.end, runLength) : Math.max((x - left) / (right - left), 0) * runLength;
  };
  /**
   * Where the mark is, and where the choice began, if one has. Both are in pixels.
   * @type {{x: number, anchor: number | null}}
   */
  const mark = { x: 0, anchor: null };
  const moveTo = (/** @type {number} */ x) => {
    const frame = currentFrame();
    [mark.x, tip.hidden, tip.textContent] = [x, x < frame.left, describeSlice(timeAt(x))];
    [canvas.ariaValueNow, canvas.ariaValueText] = [String(Math.round(100 * Math.min(timeAt(x) / runLength, 1))), tip.textContent];
    tip.style.left = `${Math.min(x, canvas.clientWidth - tip.offsetWidth)}px`;
    if (mark.anchor === null) return;
    view.choosing = [timeAt(Math.min(mark.anchor, x)), timeAt(Math.max(mark.anchor, x))];
    drawOverview(frame);
  };
  const cancel = () => {
    [mark.anchor, view.choosing, tip.hidden] = [null, null, true];
    drawOverview(currentFrame());
  };
  const letGo = () => {
    if (view.choosing && Math.abs(mark.x - (mark.anchor ?? mark.x)) >= 3) view.choose(...view.choosing);
    else goToTime(timeAt(mark.x));
    cancel();
  };
  canvas.onpointerdown = (event) => {
    event.preventDefault(); // with the focus, it would take the arrow keys from the lanes
    mark.x = mark.anchor = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => moveTo(event.offsetX);
  canvas.onpointerup = letGo;
  canvas.onpointerleave = canvas.onblur = cancel;
  canvas.onfocus = () => {
    const [{ left, right }, [from, to]] = [currentFrame(), view.times()];
    moveTo((mark.anchor = left + Math.min((from + to) / 2 / runLength, 1) * (right - left)));
  };
  canvas.onkeydown = (event) => {
    const { left, right } = currentFrame();
    const stride = (right - left) / 50;
    const x = { ArrowLeft: mark.x - stride, ArrowRight: mark.x + stride, Home: left, End: right }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || (x === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (x === undefined) return letGo();
    const within = Math.min(Math.max(x, left), right);
    mark.anchor = event.shiftKey ? (mark.anchor ?? mark.x) : within;
    moveTo(within);
  };
}
