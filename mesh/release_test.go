package mesh

import "testing"

// testdata/release-2/README.md tells what these folders hold.
func TestRelease2Folders(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"stopped", "killed", "draining"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			r, ctx := newRig(t, "us", "eu", "asia"), t.Context()
			for name := range r.slots {
				r.copyDir("../testdata/release-2/"+ending+"/"+name, r.dir(name))
			}
			r.start("us", "eu", "asia")
			us, eu, asia := r.members["us"], r.members["eu"], r.members["asia"]
			r.must(us.Deposit(ctx, "stock", 100, "delivery-1"))
			r.must(eu.Deposit(ctx, "seats", 50, `"delivery-2"`))
			r.must(us.Spend(ctx, "stock", 3, "order-1"))
			r.must(eu.Spend(ctx, "stock", 20, `"order-2"`))
			r.must(asia.Spend(ctx, "seats", 5, "order-3"))
			r.must(eu.Spend(ctx, "stock", 20, "order-2")) // as the server now spells it
			r.must(asia.Deposit(ctx, "stock", 100, "delivery-1"))
			r.must(asia.Deposit(ctx, "seats", 50, "delivery-2"))
			if ending == "draining" {
				r.eventually("the drain ends", func() bool { return us.Stats().State == Drained })
				r.stop("us")
			}
			r.must(asia.Spend(ctx, "seats", 45, ""))
			r.is(asia.Spend(ctx, "seats", 1, ""), ErrSoldOut)
			r.sellOut("eu", 77)
		})
	}
}
