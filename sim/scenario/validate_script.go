package scenario

import "time"

func (v *validator) checkScript() {
	var previous time.Duration
	for i := range v.Script {
		step := &v.Script[i]
		at := place{list: inScript, index: i}
		v.checkTurn(at.dot("at"), step.At, previous)
		previous = step.At
		if known(v, at.dot("action"), step.Action, actionNames) {
			v.checkStep(at.dot(actionNames[step.Action]), step)
		}
	}
}

// checkStep checks a step whose action has the key at.
func (v *validator) checkStep(at place, step *Step) {
	if step.Action == Partition {
		v.checkGroups(at, step.Groups)
		return
	}
	if step.Action == Heal || !v.replica(at, step.Replica) {
		return
	}
	switch step.Action {
	case Spend, Deposit, Grant:
		v.checkRequest(at, step)
	case Crash:
		known(v, at.dot("when"), step.When, momentNames)
		known(v, at.dot("traffic"), step.Traffic, trafficNames)
		known(v, at.dot("unsynced"), step.Unsynced, unsyncedNames)
		v.duration(at.dot("lasts"), step.Lasts, 0, maxWait)
		v.checkCount(at.dot("skip"), step.Skip)
		if step.Skip > 0 && step.When == Now {
			v.fail(at.dot("skip"), "skip counts moments, and this crash waits for none", "add when, such as when: after-send")
		}
		v.checkCount(at.dot("writes"), step.Writes)
		if step.Writes > 0 && step.Unsynced != UnsyncedLost && step.Unsynced != UnsyncedTorn {
			v.fail(at.dot("writes"), "writes counts those that are lost or torn", "add unsynced: lost or unsynced: torn")
		}
	case Restore:
		if step.Witnessed && !step.Unannounced {
			v.fail(at.dot("witnessed"), "only a restore that is not announced needs a witness", "add announced: false, or remove witnessed")
		}
	case Corrupt:
		v.checkDamage(at, step)
	case JumpClock:
		v.duration(at, step.By, -maxWait, maxWait)
	case DriftClock:
		within(v, at, step.Drift, -MaxDrift, MaxDrift, formatChance)
	case Cut:
		v.checkLinked(at.dot("to"), step)
	case Drop, Duplicate, Delay:
		known(v, at, step.Traffic, trafficNames)
		v.checkCount(at.dot("skip"), step.Skip)
		v.checkLinked(at.dot("to"), step)
		v.duration(at.dot("lasts"), step.Lasts, 0, maxWait)
		if step.Action != Drop {
			v.duration(at.dot("by"), step.By, 0, maxWait)
		}
	}
}

func (v *validator) checkCount(at place, count int64) { within(v, at, count, 0, MaxTotal, formatWhole) }

func (v *validator) checkDamage(at place, step *Step) {
	if !known(v, at, step.Damage, damageNames) {
		return
	}
	at = at.dot(damageNames[step.Damage])
	switch {
	case step.Damage == FlippedBit:
		within(v, at, step.Amount, 0, MaxTotal, formatWhole)
	case step.Damage != ForeignFile:
		within(v, at, step.Amount, 1, maxTailBytes, formatWhole)
	case v.replica(at, step.To) && step.To == step.Replica:
		v.fail(at, v.quoted(step.To)+" would get its own file", "name another replica")
	}
}

func (v *validator) checkRequest(at place, step *Step) {
	known(v, at.dot("expect"), step.Expect, outcomeNames)
	spendsAll := step.Action == Spend && step.Amount == All
	if !spendsAll && v.amount(at, step.Amount) && step.Action != Grant {
		v.count(at, step.Amount, step.Action == Deposit)
	}
	at = at.dot("to")
	switch {
	case step.Action != Grant || !v.replica(at, step.To):
	case step.To == step.Replica:
		v.fail(at, v.quoted(step.To)+" grants to itself", "name another replica")
	case !v.reach.connected(v.Scenario, step.Replica, step.To):
		v.fail(at, "no path of links leads from "+v.quoted(step.Replica)+" to "+v.quoted(step.To), "add a link, or name another replica")
	}
}

func (v *validator) checkLinked(at place, step *Step) {
	if v.replica(at, step.To) && !v.reach.linked(v.Scenario, step.Replica, step.To) {
		v.fail(at, "no link joins "+v.quoted(step.Replica)+" and "+v.quoted(step.To), "name the two ends of a link")
	}
}

func (v *validator) checkGroups(at place, groups [][]int) {
	const remedy = "write it like [[a], [b, c]]"
	if len(groups) == 0 {
		v.fail(at, "the partition has no group", remedy)
	}
	for _, group := range groups {
		if len(group) == 0 {
			v.fail(at, "a group is empty", remedy)
		}
	}
	v.distinct(at, groups...)
}
