// Tells whom a replica asked before it refused. A message does not say which spend it
// serves, and a reply may count as gossip. So this is all that passed while the spend waited, in the design's own words.
import { heading, isThinned, moments } from "./data.js";
import { el } from "./dom.js";
import { clock, counted } from "./format.js";
import { linkTo, windowCommand } from "./links.js";
import { copyOf, counterpart, flightOf } from "./messages.js";
import { firstWhere } from "./scale.js";

/** @import { Letter, Refusal } from "./data.js" */

/**
 * A message as it stood at the refusal. index is the moment at which the replica sent or got it.
 * @typedef {{index: number, letter: Letter, sent: boolean, lost?: string, fate: string}} Exchange
 */

/** Past these numbers of peers and of messages, the rest fold away. */
const [mostPeers, mostUnfolded] = [5, 4];

/**
 * @param {number} index
 * @param {Refusal} refusal
 */
export function whomItAsked(index, refusal) {
  if (isThinned && moments[index].at !== heading.detail.only) {
    return [el("p", "This page leaves its messages out. This draws them:"), windowCommand(`refusal:${moments[index].op}`)];
  }
  const request = counterpart.get(index);
  const exchanges = exchangesSince(request ?? firstWhere(index, (n) => moments[n].time >= refusal.arrived), index);
  /** @type {Map<number, Exchange[]>} */
  const byPeer = new Map(exchanges.map(({ letter }) => [letter.peer, []]));
  for (const exchange of exchanges) byPeer.get(exchange.letter.peer)?.push(exchange);
  const peers = [...new Set(exchanges.filter(({ sent, letter }) => sent && letter.class !== "gossip").map(({ letter }) => letter.peer))];
  const items = [...new Set([...peers, ...byPeer.keys()])].map((peer) => peerItem(byPeer.get(peer) ?? [], exchanges.length <= mostUnfolded));
  const list = [...items.slice(0, mostPeers), items.length > mostPeers && el("details", el("summary", `${items.length - mostPeers} more`), ...items.slice(mostPeers))];
  if (request === undefined && moments[index].op === heading.refusal) {
    return [el("p", `More happened at this replica while the spend waited than a page holds. These are its messages from ${clock(heading.detail.from)} on; --trace records them all.`), ...list];
  }
  if (request === undefined) {
    return [el("p", "The spend came before the detail begins, so its first messages are missing. This draws it whole:"), windowCommand(`refusal:${moments[index].op}`), ...list];
  }
  if (peers.length > 0) return [el("p", `While the spend waited, it sent requests, replies or transfers to ${counted(peers.length, "replica")}. These counts include gossip:`), ...list];
  const spoke = exchanges.some(({ sent }) => sent);
  return [el("p", spoke ? "While the spend waited, it sent only gossip, which may ask for news." : "Nobody, between this spend and its refusal."), ...list, ...lastAsk(request, index)];
}

/**
 * @param {number} first
 * @param {number} refused
 */
function exchangesSince(first, refused) {
  /** @type {Exchange[]} */
  const exchanges = [];
  for (let index = first; index <= refused; index++) {
    const { at, got, sends = [] } = moments[index];
    if (at !== moments[refused].at) continue;
    if (got) exchanges.push({ index, letter: got, sent: false, lost: got.lost, fate: got.lost ? lossOf(got.lost) : "" });
    for (const letter of sends) exchanges.push(sentExchange(index, letter, refused));
  }
  return exchanges;
}

/**
 * @param {number} index
 * @param {Letter} letter
 * @param {number} refused
 * @returns {Exchange}
 */
function sentExchange(index, letter, refused) {
  const copies = [flightOf.get(letter.id), copyOf.get(letter.id)].filter((copy) => copy && copy.ended >= 0 && copy.ended <= refused);
  const { ended = -1, lost } = copies.find((copy) => !copy?.lost) ?? copies[0] ?? {};
  if (ended < 0) return { index, letter, sent: true, fate: "still on its way" };
  return { index, letter, sent: true, lost, fate: lost ? lossOf(lost) : `arrived ${clock(moments[ended].time - moments[index].time)} later` };
}

/** @param {string} reason */
function lossOf(reason) {
  return `lost${{ cut: ", as the link was down", down: ", as the receiver was down" }[reason] ?? " on the way"}`;
}

/**
 * A replica that asks nobody has often learnt from an earlier ask.
 * @param {number} request
 * @param {number} refused
 */
function lastAsk(request, refused) {
  for (let index = request; index >= 0; index--) {
    const letter = moments[index].at === moments[refused].at && moments[index].sends?.findLast((sent) => sent.class === "request");
    if (!letter) continue;
    const since = exchangesSince(index, refused).filter((exchange) => exchange.letter.peer === letter.peer);
    return [el("p", `Its last request or reply was ${clock(moments[request].time - moments[index].time)} before. From then on:`), el("div.earlier", peerItem(since, since.length <= mostUnfolded))];
  }
  return [];
}

/**
 * @param {Exchange[]} exchanges With one peer.
 * @param {boolean} open
 */
function peerItem(exchanges, open) {
  const sent = exchanges.filter((exchange) => exchange.sent);
  const [lost, heard] = [sent.filter((exchange) => exchange.lost).length, exchanges.filter((exchange) => !exchange.sent && !exchange.lost).length];
  const tally = `sent ${sent.length}${lost ? ` (${lost} lost)` : ""}, heard ${heard || "nothing"}`;
  const summary = el("summary", el("bdi", heading.names[exchanges[0].letter.peer]), el("span.quiet", ` · ${tally}`));
  const details = Object.assign(el("details.peer", summary), { open });
  // A long wait has thousands of messages, so they are listed only when they are looked at.
  const unfold = () => details.append(el("ul", ...exchanges.map(exchangeItem)));
  if (open) unfold();
  else details.addEventListener("toggle", unfold, { once: true });
  return details;
}

/** @param {Exchange} exchange */
function exchangeItem({ index, letter, sent, lost, fate }) {
  const words = letter.says ? `“${letter.says}”` : letter.class === "gossip" ? "gossip" : `a ${letter.class}`;
  return el("li", linkTo(index, sent ? "sent" : lost ? "missed" : "heard"), ` ${words}`, el("small", [clock(moments[index].time), letter.says && letter.class === "gossip" && "gossip", fate].filter(Boolean).join(" · ")));
}
