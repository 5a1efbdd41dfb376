// Buttons, keys and the pointer.
import { moments } from "./data.js";
import { byId } from "./dom.js";
import { momentAt } from "./lanes.js";
import { view, violationIndex } from "./view.js";

/** @import { Frame } from "./frame.js" */

const isRefusal = (/** @type {number} */ index) => moments[index].refusal;

/** @param {1 | -1} direction */
function stepOnce(direction) {
  const next = view.neighbour(direction);
  if (next >= 0) view.select(next);
}

/**
 * Goes on to a refusal, and round again from the last.
 * @param {1 | -1} direction
 */
function stepToRefusal(direction) {
  let next = view.neighbour(direction, isRefusal);
  if (next < 0) next = moments[direction > 0 ? "findIndex" : "findLastIndex"](({ refusal }) => refusal);
  if (next >= 0) view.visit(next);
}

export function listenToButtons() {
  const [toScale, gossip] = ["to-scale", "gossip"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
  [toScale.checked, gossip.checked] = [view.scale.toScale, view.scale.gossip];
  toScale.onchange = gossip.onchange = () => view.rescale(toScale.checked, gossip.checked);
  byId("back").onclick = () => stepOnce(-1);
  byId("forward").onclick = () => stepOnce(1);
  byId("next-refusal").onclick = () => stepToRefusal(1);
  byId("next-refusal").hidden = !moments.some(({ refusal }) => refusal);
  byId("to-violation").onclick = () => violationIndex >= 0 && view.visit(violationIndex);
  byId("to-violation").hidden = violationIndex < 0;
  byId("zoom-in").onclick = () => view.zoom(2);
  byId("zoom-out").onclick = () => view.zoom(1 / 2);
  byId("fit").onclick = () => view.fit();

  /** @type {Record<string, string | undefined>} */
  const buttons = { ArrowLeft: "back", ArrowRight: "forward", r: "next-refusal", v: "to-violation", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit", t: "to-scale", g: "gossip" };
  document.onkeydown = (event) => {
    const button = buttons[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (button) byId(button).click();
    else if (event.key === "R") stepToRefusal(-1);
    else if (event.key === "Escape") view.select(-1);
    else return;
    event.preventDefault();
  };
}

/** @param {() => Frame} currentFrame */
export function listenToLanes(currentFrame) {
  const scroller = byId("scroller");
  const pointOf = (/** @type {MouseEvent} */ event) => {
    const { left, top } = scroller.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  /** @type {{x: number, moved: boolean} | null} */
  let press = null;
  scroller.onpointerdown = (event) => {
    const [x] = pointOf(event);
    if (event.button !== 0 || x < currentFrame().left || x > scroller.clientWidth) return;
    press = { x, moved: false };
    scroller.setPointerCapture(event.pointerId);
  };
  scroller.onpointermove = (event) => {
    const [[x, y], frame] = [pointOf(event), currentFrame()];
    if (!press) {
      const under = x < frame.left ? undefined : moments[momentAt(frame, x, y)];
      [scroller.style.cursor, scroller.title] = [under ? "pointer" : "", under?.lines?.[0] ?? ""];
    } else if (press.moved || Math.abs(x - press.x) > 3) {
      view.pan((press.x - x) / frame.perPlace);
      [press, scroller.style.cursor] = [{ x, moved: true }, "grabbing"];
    }
  };
  scroller.onpointerup = (event) => {
    const [x, y] = pointOf(event);
    if (press && !press.moved) view.select(momentAt(currentFrame(), x, y));
    press = null;
  };
  scroller.onpointercancel = () => (press = null);
  byId("figure").addEventListener("wheel", (event) => {
    const [[x], frame] = [pointOf(event), currentFrame()];
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // The plain wheel zooms only where there is nothing to scroll.
    const scrolls = [scroller, document.documentElement].some((box) => box.scrollHeight > box.clientHeight);
    if (scrolls && !sideways && !event.ctrlKey) return;
    event.preventDefault();
    if (sideways) view.pan(event.deltaX / frame.perPlace);
    else view.zoom(Math.exp(Math.min(Math.max(-event.deltaY * 0.008, -0.4), 0.4)), frame.placeAt(Math.max(x, frame.left)));
  }, { passive: false });
}
