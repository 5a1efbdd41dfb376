package scenario

import (
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/text/pluslist"
)

func TestAListSettingIsOneStringAndIsWrittenBack(t *testing.T) {
	const design = `{name: raft, voters: [us, "a+b", "c\\d"]}`
	sc, err := Parse("test.yaml", []byte("initial: 1\nreplicas: 1\ndesign: "+design))
	if err != nil {
		t.Fatal(err)
	}
	value := sc.Design.Settings["voters"]
	if value != `us+a\+b+c\\d` || !slices.Equal(pluslist.Split(value), []string{"us", "a+b", `c\d`}) {
		t.Errorf("the setting is %q, with the items %q", value, pluslist.Split(value))
	}
	if written := writeChoice(sc, &sc.Design); written != design {
		t.Errorf("it is written as %s", written)
	}
}
