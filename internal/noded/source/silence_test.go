package source

import (
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"kindred/internal/noded/trouble"
)

func TestOnlyASilentTargetMayBeAMove(t *testing.T) {
	for step, sensor := range map[string]Sensor{
		"remove y from sensors":                         {Topic: "box", Values: map[string]string{"a": "a", "b": "b", "y": "ref"}},
		"give its entry under sensors values without y": {Topic: "box"},
	} {
		problems := trouble.NewRegistry(zap.NewNop())
		p, err := newPipeline(Config{Sensors: []Sensor{sensor}}, columns, 0, problems)
		if err != nil {
			t.Fatal(err)
		}
		(&runner{pipeline: p}).checkSilences(time.Now().Add(time.Hour))
		if len(problems.Problems()) != 3 {
			t.Fatalf("three silent columns give %v", problems.Problems())
		}
		for _, p := range problems.Problems() {
			move := strings.Contains(p.GetRemedy(), "has left its reference, "+step)
			if move != (p.GetColumn() == "y") || !strings.HasPrefix(p.GetCause(), p.GetColumn()+" ") || !strings.Contains(p.GetRemedy(), "check the sensor") {
				t.Errorf("%s: %s", p.GetCause(), p.GetRemedy())
			}
		}
	}
}
