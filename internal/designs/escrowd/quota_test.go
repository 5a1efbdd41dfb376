package escrowd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

func datedScenario(t *testing.T, zone, periodKeys string) *scenario.Scenario {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "orders"), []byte("t\n2024-02-14 15:43\n2024-04-02 09:00\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	text := fmt.Appendf(nil, "initial: 9\nreplicas: 1\nworkload: [{file: orders, columns: {time: t}, zone: %s}]\n%s", zone, periodKeys)
	sc, err := scenario.Parse(filepath.Join(dir, "s.yaml"), text)
	if err != nil {
		t.Fatal(err)
	}
	return sc
}

func TestTheServerAndAScenarioAgreeOnTheUsualPeriods(t *testing.T) {
	for _, period := range []string{"10m", "1h", "6h", "1d", "1w", "1mo", "3mo", "12mo"} {
		sc := datedScenario(t, "UTC", "period: "+period)
		if _, err := QuotaPeriod(sc); err != nil || OtherPeriods(sc) != "" {
			t.Errorf("%s: %v, %s", period, err, OtherPeriods(sc))
		}
	}
}

func TestPeriodsThatDifferAreToldHowToAgree(t *testing.T) {
	for _, c := range [][2]string{
		{"America/New_York", "1d"}, {"Europe/London", "1d"}, {"Asia/Kolkata", "1h"}, {"Asia/Tokyo", "1mo"}, {"UTC", "7h"}, {"UTC", "30d"}, {"UTC", "5mo"},
	} {
		zone, period := c[0], "period: "+c[1]
		_, remedy, differs := strings.Cut(OtherPeriods(datedScenario(t, zone, period)), "to simulate that, set ")
		if still := OtherPeriods(datedScenario(t, zone, period+"\n"+remedy)); !differs || still != "" {
			t.Errorf("%s: %q, and then %q", c, remedy, still)
		}
	}
}
