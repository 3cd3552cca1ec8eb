package lists

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestOrderIsKeptAndNothingIsNull(t *testing.T) {
	names := strings.Fields("b a B c a")
	got, err := json.Marshal([][]string{
		Distinct(Map(names, strings.ToUpper)),
		Filter(names, func(name string) bool { return name > "a" }),
		Distinct[string](nil),
		Map(nil, strings.ToUpper),
	})
	if want := `[["B","A","C"],["b","c"],[],[]]`; err != nil || string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
