package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/mesh"
)

const batch = "POST /v1/batch"

func under(key string) string { return "Idempotency-Key: " + key }

func kept(units int) string { return fmt.Sprintf(`200 {"ok":true,"amount":%d}`, units) }

func TestHolds(t *testing.T) {
	r := start(t, mesh.Config{MaxHolds: 2}, Options{})
	const hold, settle = `{"amount": 4, "hold": "10m"}`, "POST /v1/holds/cart%2F1/settle"
	r.expect("200", deposit, `{"amount": 10}`)
	r.expect(`200 {"ok":true}`, spend, hold, under("cart/1"))
	r.expect("200", spend, hold, under("cart-2"))
	r.expect(`503 {"reason":"unavailable"`, spend, `{"amount": 1, "hold": "10m"}`, under("cart-3"))
	r.await("escrowd_holds 2", "GET /metrics")
	r.expect(holds(2), status, "")

	r.expect(kept(1), settle, one)
	r.expect(kept(1)+"\ntrue", settle, one, under("any"))
	r.expect(`422 {"reason":"key_reused"`, settle, `{"amount": 2}`)
	r.expect(kept(0), "POST /v1/holds/cart-2/settle", `{"amount": 0}`)
	r.expect(`404 {"reason":"no_hold"`, "POST /v1/holds/cart-3/settle", one)
	r.expect(holds(9), status, "")

	r.expect("200", spend, `{"amount": 9, "hold": "1ms"}`, under("brief"))
	r.await(holds(9), status)
	r.expect(`410 {"reason":"expired"`, "POST /v1/holds/brief/settle", one)
	r.expect("200", spend, hold, under("low"))
	r.expect(kept(9), "POST /v1/holds/low/settle", `{"amount": 50}`)
}

func TestUpTo(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	r.expect("200", deposit, `{"amount": 10}`)
	for _, want := range []int{7, 3, 0} {
		r.expect(kept(want), spend, `{"amount": 7, "up_to": true}`)
	}
}

func TestQuotas(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	const yearly = `, "period": "12mo"}`
	r.expect("200", spend, `{"amount": 4, "limit": 5`+yearly)
	r.expect(holds(1), status+"?period=12mo", "")
	r.expect(holds(0), status, "")
	r.expect("409", spend, `{"amount": 2, "limit": 5`+yearly)
	r.expect(kept(3), spend, `{"amount": 9, "up_to": true, "hold": "1h", "limit": 7`+yearly, under("call"))
	r.expect(kept(1), "POST /v1/holds/call/settle", one)
	r.expect(holds(2), status+"?period=12mo", "")
	r.expect(bad, status+"?period=", "")
}

func TestBadTermsDoNothing(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	r.expect("200", deposit, one)
	for _, terms := range []string{
		`"hold": "0s"`, `"hold": ""`, `"hold": "-1m"`, `"hold": "soon"`, `"hold": 60`, `"hold": "400d"`, `"hold_for": "1m"`, `"up_to": "yes"`,
		`"limit": 5`, `"limit": 0`, `"period": "1m"`, `"limit": 0, "period": "1m"`, `"limit": 5, "period": ""`, `"limit": 5, "period": "10ms"`,
	} {
		r.expect(bad, spend, `{"amount": 1, `+terms+"}", under("k"))
	}
	r.expect(bad, spend, `{"amount": 1, "hold": "1m"}`)
	r.expect(bad, spend, `{"amount": 1, "hold": "1m"}`, under("\xff")) // which no path could settle
	r.expect(bad, deposit, `{"amount": 1, "up_to": true}`)
	r.expect(bad, deposit, `{"amount": 0}`)
	for _, body := range []string{"", "{}", `{"amount": -1}`, `{"amount": 1, "hold": "1m"}`} {
		r.expect(bad, "POST /v1/holds/k/settle", body)
	}
	r.expect(holds(1), status, "")
	r.expect(`200 {"ok":true}`, spend, `{"amount": 1, "hold": null, "up_to": false, "limit": null, "period": null}`)
}

func batchOf(atomic bool, operations ...string) string {
	return fmt.Sprintf(`{"atomic": %t, "operations": [%s]}`, atomic, strings.Join(operations, ","))
}

func line(kind, counter string, amount int, more string) string {
	return fmt.Sprintf(`{"type": %q, "counter": %q, "amount": %d%s}`, kind, counter, amount, more)
}

func TestABatchAnswersEachOperation(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	body := batchOf(false, line("deposit", "a", 9, ""), line("spend", "b", 1, `, "key": "own"`), line("spend", "b", 1, `, "up_to": true`))
	r.expect(`200 {"results":[{"status":200},{"status":409,"reason":"sold_out"},{"status":200,"amount":0}]}`, batch, body, under("k"))
	r.expect(`200 {"results":[{"status":200,"replayed":true},{"status":409,"replayed":true,"reason":"sold_out"},{"status":200,"amount":0,"replayed":true}]}`+"\ntrue", batch, body, under("k"))
	r.expect(`200 {"ok":true}`+"\ntrue", deposit, `{"amount": 9}`, under("k/0"))
	r.expect("422", spend, one, under("own"))

	r.expect(`200 {"results":[{"status":200},{"status":400,"reason":"invalid"`, batch, batchOf(false, line("spend", "a", 5, `, "hold": "1h"`), line("spend", "", 1, "")), under("cart"))
	r.expect(`200 {"results":[{"status":200,"amount":2},{"status":404,"reason":"no_hold"`, batch,
		batchOf(false, `{"type": "settle", "key": "cart/0", "amount": 2}`, `{"type": "settle", "key": "cart/1", "amount": 0}`))
	r.expect(holds(7), status, "")
}

func TestAnAtomicBatchIsServedWholeOrNotAtAll(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	r.expect("200", batch, batchOf(false, line("deposit", "a", 5, ""), line("deposit", "b", 1, "")))
	tooMuch, enough := batchOf(true, line("spend", "a", 2, ""), line("spend", "b", 2, "")), batchOf(true, line("spend", "a", 2, ""), line("spend", "b", 1, ""))
	r.expect(`409 {"reason":"sold_out","operation":1}`, batch, tooMuch, under("first"))
	r.expect(`409 {"reason":"sold_out"}`+"\ntrue", batch, tooMuch, under("first"))
	r.expect(holds(5), status, "")
	r.expect(`200 {"results":[{"status":200},{"status":200}]}`, batch, enough, under("second"))
	r.expect(`200 {"results":[{"status":200,"replayed":true},{"status":200,"replayed":true}]}`+"\ntrue", batch, enough, under("second"))
	r.expect("422", batch, tooMuch, under("second"))
	for _, other := range []string{line("deposit", "a", 1, ""), line("spend", "a", 1, `, "up_to": true`), line("spend", "a", 0, "")} {
		if got := r.ask(batch, batchOf(true, line("spend", "a", 1, ""), other)); !strings.HasPrefix(got, bad) || !strings.Contains(got, `"operation":1}`) {
			t.Errorf("%s got %s", other, got)
		}
	}
	r.expect(holds(3), status, "")
}

func TestABatchThatCannotBeReadDoesNothing(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	good := line("deposit", "a", 1, "")
	for _, other := range []string{
		"1", "null", "{}", line("grant", "a", 1, ""), line("spend", "a\n", 1, ""), line("spend", "a", -1, ""), line("spend", "a", 1, `, "key": ""`),
		line("spend", "a", 1, `, "keys": "k"`), line("settle", "a", 1, `, "key": "k"`), `{"type": "settle", "amount": 1}`, `{"type": "spend", "counter": "a"}`,
	} {
		if got := r.ask(batch, batchOf(false, good, other), under("k")); !strings.HasPrefix(got, bad) || !strings.Contains(got, `"operation":1}`) {
			t.Errorf("%s got %s", other, got)
		}
	}
	for _, body := range []string{"", "{}", "[" + good + "]", batchOf(false), `{"atomc": true, "operations": [` + good + "]}", strings.Replace(batchOf(false, good), `"a"`, "\"a\xff\"", 1)} {
		r.expect(bad, batch, body)
	}
	many := func(count int) string { return batchOf(false, strings.Repeat(good+",", count-1)+good) }
	r.expect(limit, batch, many(mesh.MaxBatch+1))
	r.expect(limit, batch, batchOf(false, strings.Repeat("{},", mesh.MaxBatch)+"{and what follows is not read"))
	for _, body := range []string{`{"operations": 5}`, `{"operations": {}}`, `{"operations": null}`, `{"operations": [`, `{"operations": [` + good, `{"operations": [` + good + `,]}`} {
		r.expect(bad, batch, body)
	}
	r.expect(`413 {"reason":"too_large"`, batch, many(1)+strings.Repeat(" ", maxBatchBytes))
	r.expect(holds(0), status, "")
	r.expect("200", batch, many(mesh.MaxBatch))
	r.expect(holds(mesh.MaxBatch), status, "")
}

func TestLists(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	r.expect(`200 {"counters":[],"next":""}`, "GET /v1/counters", "")
	r.expect(`200 {"stranded":[],"next":""}`, "GET /v1/stranded?after=&limit=", "")
	r.expect("200", batch, batchOf(false, line("deposit", "c", 4, ""), line("deposit", "b/2", 3, ""), line("deposit", "b/1", 2, ""), line("deposit", "a", 1, "")))
	r.expect(`200 {"counters":[{"name":"a","value":1,"local":1},{"name":"b/1",`, "GET /v1/counters?prefix=&after=&limit=", "")
	r.expect(`200 {"counters":[{"name":"b/1","value":2,"local":2}],"next":"b/1"}`, "GET /v1/counters?prefix=b%2F&limit=1", "")
	r.expect(`200 {"counters":[{"name":"b/2","value":3,"local":3}],"next":""}`, "GET /v1/counters?prefix=b%2F&limit=1&after=b%2F1", "")
	for _, query := range []string{"limit=0", "limit=1001", "limit=x", "prefx=b", "after=a&after=b", "after=%zz"} {
		r.expect(bad, "GET /v1/counters?"+query, "")
		r.expect(bad, "GET /v1/stranded?"+query, "")
	}
}

func TestAQueryIsNeverIgnored(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	r.expect("200", deposit, one)
	for _, route := range []string{
		spend + "?period=1m&limit=5", deposit + "?x", status + "?perod=1d", status + "?period=1d&period=1m", "GET /v1/members?all=1", "POST /v1/holds/k/settle?amount=1",
	} {
		r.expect(bad, route, one)
	}
	r.expect(bad, batch+"?atomic=true", batchOf(false, line("spend", "a", 1, "")))
	r.expect("200", "GET /healthz?probe=1", "")
	r.expect(holds(1), status+"?", "")
}

func TestTheSameTextIsTheSameKeyEverywhere(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	r.expect("200", deposit, `{"amount": 9}`)
	r.expect("200", spend, `{"amount": 2, "hold": "1h"}`, under(`"k"`))
	r.expect(`200 {"results":[{"status":200,"replayed":true}]}`, batch, batchOf(false, line("spend", "a", 2, `, "hold": "1h", "key": "\"k\""`)))
	r.expect(kept(1), "POST /v1/holds/%22k%22/settle", one)
	r.expect(bad, batch, batchOf(false, line("spend", "a", 1, `, "key": "\"\""`)))
	r.expect(holds(8), status, "")
}
