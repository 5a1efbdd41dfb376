#!/usr/bin/env python3
"""An escrow counter that speaks escrowsim's node protocol (docs/node-protocol.md).

    escrowsim sweep --exec 'python3 examples/python/node.py'
    escrowsim sweep --exec 'python3 examples/python/node.py --bug' --out failures

A replica spends its own balance, and asks its neighbours for what it lacks. A
transfer is the total ever sent, so hearing it twice or late does no harm.
"""

import argparse
import base64
import json
import sys
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class State:
    """What must survive a crash. Keys are strings, as JSON would make them."""

    identity: int
    balance: int
    peers: dict[str, int]  # each neighbour's latest identity
    sent: dict[str, int] = field(default_factory=dict)  # totals, by identity
    received: dict[str, int] = field(default_factory=dict)
    served: list[int] = field(default_factory=list)  # ops that a client may retry


class Node:
    """One replica, from its start to its crash."""

    def __init__(self, config: Json, start: Json, *, bug: bool) -> None:
        self.config = config
        me = config["replicas"][start["replica"]]
        self.links: list[int] = [link["peer"] for link in me["links"]]
        round_trip = max((link["there_ns"] + link["back_ns"] for link in me["links"]), default=0)
        self.patience_ns = max(2 * (round_trip + config["jitter_ns"] + config["disk_sync_ns"]), 10**6)

        # Only a replica's first identity has a budget, and another's disk is not its own.
        budget = me["budget"] if start["identity"] == start["replica"] else 0
        self.state = State(start["identity"], budget, {str(peer): peer for peer in self.links})
        if start["disk"]:
            saved = State(**json.loads(base64.b64decode(start["disk"])))
            if saved.identity == start["identity"]:
                self.state = saved
        if bug:  # as if the table that weeds out duplicates were kept only in memory
            self.state.received = {}
        self.stored = json.dumps(vars(self.state))

        self.written = self.synced = 0
        self.held: list[tuple[int, str, Json]] = []  # effects, each behind a number of writes
        self.echoed: dict[str, int] = {}  # how much of each total has been acknowledged
        self.waiting: dict[int, int] = {}  # the amount of each short spend, by op
        self.resend_set = False
        self.effects: list[tuple[str, Json]] = []  # the sends and answers of this step
        self.reply: Json = {}

    def step(self, event: Json) -> Json:
        self.effects, self.reply = [], {"timers": []}
        match event:
            case {"kind": "request"}:
                self.request(event)
            case {"kind": "message"}:
                self.receive(event["from"], event["message"])
            case {"kind": "timer", "id": "resend"} | {"kind": "start"}:
                self.resend_set = False
                self.send_unfinished()
            case {"kind": "timer", "id": op} if op in self.waiting:
                del self.waiting[op]
                self.refuse(op, "deadline")
            case {"kind": "synced"}:
                self.synced = event["count"]
        if not self.resend_set and self.unfinished():
            self.resend_set = True
            self.reply["timers"].append({"id": "resend", "after_ns": self.patience_ns})
        self.store_then_reveal()
        return self.reply | {"balance": self.state.balance, "accounts": self.accounts()}

    def store_then_reveal(self) -> None:
        """Let nothing out until every write before it is durable."""
        state = json.dumps(vars(self.state))
        if state != self.stored:
            self.stored, self.written = state, self.written + 1
            self.reply["writes"] = [{"data": base64.b64encode(state.encode()).decode(), "replace": True}]
        self.held += [(self.written, kind, effect) for kind, effect in self.effects]
        while self.held and self.held[0][0] <= self.synced:
            _, kind, effect = self.held.pop(0)
            self.reply.setdefault(kind, []).append(effect)

    def request(self, request: Json) -> None:
        op, amount, state = request["op"], request["amount"], self.state
        state.served = [done for done in state.served if done >= request["oldest"]]
        if op in state.served:
            self.effects.append(("answers", {"op": op, "outcome": "served"}))
        elif request["type"] == "deposit":
            self.serve(op, +amount)
            self.serve_waiting()
        elif request["type"] == "grant" and request["to"] not in self.links:
            self.refuse(op, "no link")
        elif request["type"] == "grant" and amount <= state.balance:
            self.give(request["to"], amount)
            self.serve(op, 0)
            self.send(request["to"])
        elif amount <= state.balance:
            self.serve(op, -amount)
        elif request["type"] == "spend" and self.config["policy"]["name"] == "on-demand":
            self.waiting[op] = amount
            self.reply["timers"].append({"id": op, "after_ns": self.config["timeout_ns"]})
            self.send_unfinished()
        else:
            self.refuse(op, "insufficient")

    def serve(self, op: int, change: int) -> None:
        self.state.balance += change
        self.state.served.append(op)
        self.effects.append(("answers", {"op": op, "outcome": "served"}))

    def refuse(self, op: int, reason: str) -> None:
        self.effects.append(("answers", {"op": op, "outcome": "refused", "reason": reason}))

    def serve_waiting(self) -> None:
        for op, amount in list(self.waiting.items()):
            if amount <= self.state.balance:
                self.serve(op, -self.waiting.pop(op))

    def receive(self, replica: int, message: Json) -> None:
        state, peer = self.state, str(message["from"])
        if message["from"] < state.peers[str(replica)]:
            return  # from an identity that has died
        state.peers[str(replica)] = message["from"]
        if message["to"] != state.identity:
            self.send(replica)  # which tells it who is here now
            return
        rise = message["total"] - state.received.get(peer, 0)
        if rise > 0:
            state.received[peer] = message["total"]
            state.balance += rise
            self.serve_waiting()
        self.echoed[peer] = max(self.echoed.get(peer, 0), message["echo"])
        gift = 0 if self.waiting else min(message["want"] - state.sent.get(peer, 0), state.balance)
        if gift > 0:
            self.give(replica, gift)
        if gift > 0 or message["unechoed"]:
            self.send(replica, is_echo=gift <= 0)

    def give(self, replica: int, amount: int) -> None:
        peer = self.identity_at(replica)
        self.state.balance -= amount
        self.state.sent[peer] = self.state.sent.get(peer, 0) + amount

    def send(self, replica: int, *, is_echo: bool = False) -> None:
        state, peer = self.state, self.identity_at(replica)
        total, echo = state.sent.get(peer, 0), state.received.get(peer, 0)
        want = echo + sum(self.waiting.values()) - state.balance if self.waiting else 0
        unechoed = self.owes(replica) and not is_echo  # so that echoes do not bounce for ever
        message = {"from": state.identity, "to": int(peer), "total": total, "echo": echo}
        send = {
            "to": replica,
            "class": "transfer" if self.owes(replica) else "request" if want else "gossip",
            "message": message | {"want": want, "unechoed": unechoed},
            "text": f"my total to you is {total}" + (f"; raise yours to me to {want}" if want else ""),
        }
        self.effects.append(("sends", send))

    def send_unfinished(self) -> None:
        for replica in self.unfinished():
            self.send(replica)

    def unfinished(self) -> list[int]:
        return [replica for replica in self.links if self.waiting or self.owes(replica)]

    def owes(self, replica: int) -> bool:
        peer = self.identity_at(replica)
        return self.state.sent.get(peer, 0) > self.echoed.get(peer, 0)

    def identity_at(self, replica: int) -> str:
        return str(self.state.peers[str(replica)])

    def accounts(self) -> list[Json]:
        sent, received = self.state.sent, self.state.received
        return [{"peer": int(p), "sent": sent.get(p, 0), "received": received.get(p, 0)} for p in sent | received]


@dataclass
class Run:
    """The nodes of one run. A process may serve many runs at once."""

    config: Json
    nodes: dict[int, Node] = field(default_factory=dict)


def handle(event: Json, runs: dict[int, Run], *, bug: bool) -> Json:
    reply: Json = {}
    if event["kind"] == "hello":
        reply = {"version": 1, "design": "python", "reports": ["accounts"], "runs": 32}
    elif event["kind"] == "cluster":
        runs[event.get("run", 0)] = Run(event["config"])
        if event["config"]["policy"]["name"] not in ("on-demand", "static"):
            error = "this design has only the policies on-demand and static"
            reply = {"error": error, "setting": "policy"}
    else:
        run = runs[event.get("run", 0)]
        if event["kind"] == "start":
            run.nodes[event["replica"]] = Node(run.config, event, bug=bug)
        reply = run.nodes[event["replica"]].step(event)
    return {"seq": event["seq"]} | reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bug", action="store_true", help="forget in a crash which transfers were credited")
    bug = parser.parse_args().bug
    runs: dict[int, Run] = {}
    for line in sys.stdin.buffer:
        asked = json.loads(line)
        if isinstance(asked, list):
            print(json.dumps([handle(event, runs, bug=bug) for event in asked]), flush=True)
        else:
            print(json.dumps(handle(asked, runs, bug=bug)), flush=True)


if __name__ == "__main__":
    main()
