package mesh

import (
	"testing"
	"time"
)

func TestAMemberThatIsNotListedIsAskedAfterARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t, "us")
	configs := []Config{r.config("us"), r.config("us"), r.config("us")} // which lack eu
	r.members["us"] = r.open(configs[0])
	r.deposit("us", 100)
	r.list("eu")
	r.start("eu")
	r.awaitValue(100)
	r.stop("us")
	r.copyDir(r.dir("us"), r.dir("backup"))
	r.members["us"] = r.open(configs[1])
	r.sellOut("us", 100)
	r.stop("us")

	r.copyDir(r.dir("backup"), r.dir("us"))
	configs[2].PeerWait = time.Second
	us := r.open(configs[2])
	r.is(us.Spend(t.Context(), "stock", 100, ""), ErrUnavailable, ErrRolledBack)
}
