package source

import "testing"

func TestOnlyGapsInCountedIDsAreLosses(t *testing.T) {
	for name, c := range map[string]struct {
		runs [][2]int // of ids, from and to
		want int
	}{
		"a full queue, twice":  {[][2]int{{1, 100}, {151, 152}, {160, 170}}, 57},
		"past the largest id":  {[][2]int{{65500, 65535}, {1, 5}}, 0},
		"a gap across it":      {[][2]int{{65500, 65530}, {3, 5}}, 7},
		"ids that are reused":  {[][2]int{{1, 20}, {1, 20}, {26, 30}}, 0},
		"ids chosen at random": {[][2]int{{700, 700}, {9, 9}, {31000, 31040}, {5, 5}}, 0},
	} {
		var ids packetIDs
		lost := 0
		for _, run := range c.runs {
			for id := run[0]; id <= run[1]; id++ {
				lost += ids.skipped(uint16(id), false)
			}
		}
		if lost != c.want {
			t.Errorf("%s: %d lost, want %d", name, lost, c.want)
		}
	}
}
