package clusterfile

import (
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

func TestRelease2ClusterFiles(t *testing.T) {
	files := os.DirFS("../../../../testdata/release-2")
	texts := map[string]string{}
	for _, name := range []string{"cluster.yaml", "every-key.yaml"} {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = string(text)
	}
	inNewSite(t)
	c, err := load(t, texts["cluster.yaml"])
	if err != nil || c.Config.Policy.Name != "diffuse" || c.Config.Members["asia"] != 2 || c.Members[1].Mesh != "127.0.0.1:27002" {
		t.Errorf("got %+v, %v", c, err)
	}
	c, err = load(t, texts["every-key.yaml"])
	if err != nil {
		t.Fatal(err)
	}
	got := c.Config
	if got.Members["eu"] != 5 || got.PeerWait != mesh.Forever || got.Latency("eu", "us") != 35*time.Millisecond ||
		got.KeyLifetime != 48*time.Hour || got.Policy.Settings["weights.eu"] != "3" || got.MaxCounters != 5000 {
		t.Errorf("got %+v", got)
	}
}
