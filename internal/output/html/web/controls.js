// Buttons, keys and the pointer.
import { heading, moments } from "./data.js";
import { byId } from "./dom.js";
import { momentAt } from "./lanes.js";
import { hasRefusals, stepToRefusal } from "./refusals.js";
import { view, violationIndex } from "./view.js";

/** @import { Frame } from "./frame.js" */

/** @param {1 | -1} direction */
function stepOnce(direction) {
  const next = view.neighbour(direction);
  if (next >= 0) view.select(next);
}

/** Goes to the foremost violation, and from one violation to the next. */
function stepToViolation() {
  const all = [...moments.keys()].filter((i) => moments[i].invariant);
  const here = view.seesSelection() ? all.indexOf(view.selected) : -1;
  if (violationIndex >= 0) view.visit(here < 0 ? violationIndex : all[(here + 1) % all.length]);
}

export function listenToButtons() {
  const [toScale, gossip] = ["to-scale", "gossip"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
  [toScale.checked, gossip.checked] = [view.scale.toScale, view.scale.gossip];
  toScale.onchange = gossip.onchange = () => view.rescale(toScale.checked, gossip.checked);
  byId("back").onclick = () => stepOnce(-1);
  byId("forward").onclick = () => stepOnce(1);
  byId("next-refusal").onclick = () => stepToRefusal(1);
  byId("next-refusal").hidden = !hasRefusals;
  byId("to-violation").onclick = stepToViolation;
  byId("to-violation").hidden = violationIndex < 0;
  byId("zoom-in").onclick = () => view.zoom(2);
  byId("zoom-out").onclick = () => view.zoom(1 / 2);
  byId("fit").onclick = () => view.fit();
  const toWays = document.getElementById("to-ways");
  if (toWays) {
    toWays.hidden = heading.ways === null;
    toWays.onclick = () => {
      view.select(-1);
      byId("ways").scrollIntoView({ block: "nearest" });
      byId("ways").querySelector("button")?.focus();
    };
  }

  const click = (/** @type {string} */ id) => () => byId(id).click();
  const panBy = (/** @type {number} */ views) => () => view.pan(views * (view.right - view.left));
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    arrowleft: click("back"), arrowright: click("forward"), "shift arrowleft": panBy(-0.25), "shift arrowright": panBy(0.25),
    home: () => view.pan(view.scale.start - view.left), end: () => view.pan(view.scale.end - view.right),
    r: click("next-refusal"), "shift r": () => stepToRefusal(-1), v: click("to-violation"), escape: () => view.select(-1),
    "+": click("zoom-in"), "=": click("zoom-in"), "-": click("zoom-out"), 0: click("fit"), t: click("to-scale"), g: click("gossip"),
  };
  document.onkeydown = (event) => {
    const key = event.key.toLowerCase(); // Caps Lock changes nothing
    const action = (event.shiftKey && keys[`shift ${key}`]) || keys[key];
    if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    action();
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
