package compare

import (
	"maps"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
)

func TestARowNamesAReplicaByAWord(t *testing.T) {
	sc := simtest.Parse(t, `{initial: 10, replicas: [US West us-west-1, US East us-east-1], policy: {name: diffuse, weights: {US East us-east-1: 1}}}`)
	r := mustRun(t, sc, 1, 1, "leader:primary=us-east-1", "diffuse:weights.us-east-1=3")
	if keepers := r.Rows[0].candidate.keepers; keepers[0] != 1 {
		t.Errorf("the primary is replica %d", keepers[0])
	}
	if got := r.Rows[1].candidate.policy.Settings; !maps.Equal(got, map[string]string{"weights.US East us-east-1": "3"}) {
		t.Errorf("the weights are %v", got)
	}
	if _, err := NewBench(sc, nil).parse("raft:voters=us"); err == nil || !strings.Contains(err.Error(), `"us" matches`) {
		t.Errorf("got %v for a word of both", err)
	}
}
