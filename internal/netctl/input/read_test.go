package input_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"kindred/internal/netctl/input"
	"kindred/internal/table"
	"kindred/learn"
)

// check compares what a command reads with want, or its error with what follows "error: ".
func check(t *testing.T, command, want string) {
	t.Helper()
	rec, err := read(t, command)
	switch phrase, fails := strings.CutPrefix(want, "error: "); {
	case fails && (err == nil || !strings.Contains(err.Error(), phrase)), !fails && err != nil:
		t.Errorf("%s: got the error %v, want %s", command, err, want)
	case !fails && show(rec) != want:
		t.Errorf("%s:\n got %s\nwant %s", command, show(rec), want)
	}
}

func TestSeveralDevicesAreNeverTakenForOne(t *testing.T) {
	within(t, map[string]string{
		"turns.csv":   "time,device,x,y|1,a,1,2|2,b,3,2|3,a,2,4",
		"blocks.csv":  "time,Station ID,x,y|2,7,1,2|3,7,3,2|1,8,2,4",
		"untimed.csv": "device,x,y|a,1,2|b,3,2",
		"unknown.csv": "time,Gerät,x,y|1,a,1,2|1,b,3,2|2,a,2,4|2,b,6,4",
		"ids.jsonl":   `{"time":1,"id":5,"x":1,"y":1}|{"time":1,"id":6,"x":1}|{"time":2,"id":5,"x":1}|{"time":2,"id":6,"x":1}`,
		"moved.csv":   "time,site,x,y|1,lab,1,2|2,,3,2|3,roof,2,",
		"coarse.csv":  "time,state,x,y|2025-01-01,on,1,2|2025-01-01,on,3,2|2025-01-02,on,2,4|2025-01-02,off,6,4",
	})
	for command, want := range map[string]string{
		"turns.csv":                      `error: turns.csv, column "device": the table has readings for both "a" and "b": make each a node with --node-column device`,
		"turns.csv --node-name n":        "error: --node-column device",
		"turns.csv --node-column device": "a 1 y=2 x=1|a 3 y=4 x=2|b 2 y=2 x=3",
		"turns.csv --where device=b":     "turns 2 y=2 x=3 device=b",
		"turns.csv --node-column none":   "turns 1 y=2 x=1 device=a|turns 2 y=2 x=3 device=b|turns 3 y=4 x=2 device=a",
		"blocks.csv":                     "error: --node-column 'Station ID'",
		"untimed.csv":                    "error: --node-column device",
		"unknown.csv":                    "error: --node-column Gerät",
		"ids.jsonl":                      "error: --node-column id",
		"moved.csv":                      "moved 1 y=2 x=1 site=lab|moved 2 y=2 x=3|moved 3 x=2 site=roof",
	} {
		check(t, command, want)
	}
	if rec, err := read(t, "coarse.csv"); err != nil || !strings.Contains(fmt.Sprint(rec.Notes), "share a stamp") {
		t.Errorf("rows that nothing tells apart gave %+v and %v", rec, err)
	}
}

func TestOneTable(t *testing.T) {
	within(t, map[string]string{
		"junk.csv":    "time,x,y,rh,id,state,when|2,1,2,bad,007,on,1/2/2024|1,3,4,55.5,12,off,",
		"same.csv":    "time,x,y|5,1,1|4,2,2|5,3,3",
		"none.csv":    "node,x,y|a,1,2|b,3,4|a,5,6",
		"uptime.csv":  "time,x,y|1000,1,2|50000000,3,4",
		"comma.csv":   "x;y;rh|1;2;1,234|3;4;5,5",
		"keys.jsonl":  `{"time":1,"x":1}|{"time":2,"y":2,"rh":3}`,
		"wide.csv":    "time,y,north,south|1,9,1,2",
		"pairs.csv":   "time,a_x,a_y,a_volts,b_x,b_y,rain|1,1,2,3,4,5,6",
		"long.jsonl":  `{"date":{"utc":"2025-01-01T00:00Z"},"parameter":"x","value":1}|{"date":{"utc":"2025-01-01T00:00Z"},"parameter":"y","value":2}`,
		"codes.csv":   "time,code,mean,max|1,88101,1,9|1,44201,2,9",
		"sites.csv":   "time,site,what,level|1,a,x,1|1,b,x,2|1,a,y,3|2,a,door,open|2,b,rh,50",
		"influx.csv":  "#group,false,true|#datatype,string,long|,result,table,_start,_time,_value,_field,_measurement|,,0,1,5,1.5,x,air||#group,false|,result,table,_start,_time,_value,_field,_measurement|,,1,1,5,2.5,y,air",
		"spring.csv":  "time,x,y|2025-03-30 01:30,1,1|2025-03-30 03:30,2,2",
		"autumn.csv":  "time,x,y|2025-10-26 04:00,5,|2025-10-26 03:00,4,|2025-10-26 02:00,3,|2025-10-26 02:00,2,|2025-10-26 01:00,1,",
		"swapped.csv": "time,x,y|2025-10-26 02:00,1,|2025-10-26 02:20,3,|2025-10-26 02:10,2,",
		"letters.csv": "time,x,y|2025-10-26 01:30 CEST,1,|2025-10-26 02:30 CEST,2,|2025-10-26 02:30 CET,3,",
		"bad.csv.gz":  "time,x,y|1,2,3|4,5,6",
	})
	for command, want := range map[string]string{
		"junk.csv":                             "junk 1 y=4 x=3 rh=55.5 id=12 state=off|junk 2 y=2 x=1 rh=bad id=007 state=on when=1/2/2024",
		"junk.csv --missing BAD --missing 007": "junk 1 y=4 x=3 rh=55.5 id=12 state=off|junk 2 y=2 x=1 state=on when=1/2/2024",
		"letters.csv --zone Europe/Paris":      "letters 2025-10-25T23:30:00Z x=1|letters 2025-10-26T00:30:00Z x=2|letters 2025-10-26T01:30:00Z x=3",
		"same.csv":                             "same 4 y=2 x=2|same 5 y=1 x=1|same 5.000000001 y=3 x=3",
		"none.csv":                             "a 1 y=2 x=1|a 2 y=6 x=5|b 1 y=4 x=3",
		"uptime.csv":                           "uptime 1 y=2 x=1|uptime 50000 y=4 x=3",
		"comma.csv":                            "comma 1 y=2 x=1 rh=1.234|comma 2 y=4 x=3 rh=5.5",
		"keys.jsonl":                           "keys 1 x=1|keys 2 y=2 rh=3",
		"wide.csv --wide x":                    "north 1 y=9 x=1|south 1 y=9 x=2",
		"wide.csv --wide z":                    `error: give one of "y", "x"`,
		"pairs.csv --wide {node}_{column}":     "a 1 y=2 x=1 volts=3 rain=6|b 1 y=5 x=4 rain=6",
		"long.jsonl":                           "long 2025-01-01T00:00:00Z y=2 x=1",
		"codes.csv --long code,mean --rename 88101=x --rename 44201=y": "codes 1 y=2 x=1",
		"sites.csv --node-column site":                                 "a 1 y=3 x=1|a 2 door=open|b 1 x=2|b 2 rh=50",
		"sites.csv --where site=a":                                     "sites 1 y=3 x=1|sites 2 door=open",
		"sites.csv --where sight=a":                                    `error: no column "sight"`,
		"influx.csv":                                                   "influx 5 y=2.5 x=1.5",
		"spring.csv --zone Europe/Paris":                               "spring 2025-03-30T00:30:00Z y=1 x=1|spring 2025-03-30T01:30:00Z y=2 x=2",
		"spring.csv --zone Paris":                                      "error: --zone",
		"autumn.csv --zone Europe/Paris":                               "autumn 2025-10-25T23:00:00Z x=1|autumn 2025-10-26T00:00:00Z x=2|autumn 2025-10-26T01:00:00Z x=3|autumn 2025-10-26T02:00:00Z x=4|autumn 2025-10-26T03:00:00Z x=5",
		"swapped.csv":                                                  "swapped 2025-10-26T02:00:00Z x=1|swapped 2025-10-26T02:10:00Z x=2|swapped 2025-10-26T02:20:00Z x=3",
		"bad.csv.gz":                                                   "error: bad.csv.gz: gzip",
		"same.csv --encoding ebcdic":                                   "error: --encoding",
	} {
		check(t, command, want)
	}
}

func TestSeveralFiles(t *testing.T) {
	within(t, map[string]string{
		"a.csv":       "time,x|2,1|3,2",
		"b.csv":       "time,x|2,3|3,4",
		"fleet.csv":   "time,id,x|2,a,1|2,b,3",
		"ref.csv":     "time,y,qc|0,6,0|1,7,0|2,8,0|3,9,1",
		"far.csv":     "time,y|2,5",
		"refs.csv":    "time,node,y|2,a,8",
		"weather.csv": "time,t|2,20",
		"same.csv":    "time,x|2.5,8|3,9",
		"both.csv":    "time,x,y|2.5,8,1|3.5,9,1",
		"bare.csv":    "y|1",
		"old.csv":     "time,x,y|1,1,1|2,2,2|3,3,3",
		"new.csv":     "time,x,y|2,2,2|3,3,3|4,4,4",
		"newer.csv":   "time,x,y|3,3,7|5,5,5",
		"p/old.csv":   "time,x,y|1,5,5",
		"q/old.csv":   "time,x,y|1,6,6",
		"r/old.csv":   "time,x,y|1.5,6,6|2.5,7,7",
		"p/u.csv":     "x,y|1,1",
		"q/u.csv":     "x,y|2,2",
		"utc.csv":     "time,y|2025-01-01T05:00Z,2",
		"local.csv":   "time,x|2025-01-01 00:00,1",
	})
	for command, want := range map[string]string{
		"ref.csv a.csv b.csv --where qc=0":                              "a 2 y=8 x=1 qc=0|a 3 x=2|b 2 y=8 x=3 qc=0|b 3 x=4",
		"ref.csv a.csv --where q=0":                                     `error: no column "q"`,
		"ref.csv a.csv --where a.csv:qc=0":                              `error: a.csv: --where 'qc=0': no column "qc"`,
		"a.csv far.csv weather.csv --features x,t":                      "a 2 y=5 x=1 t=20|a 3 x=2",
		"a.csv b.csv far.csv weather.csv --features t,x":                "error: give the files that are not with --join",
		"a.csv far.csv --join weather.csv --features t,x":               "a 2 y=5 t=20 x=1|a 3 x=2",
		"fleet.csv far.csv --node-column id":                            "a 2 y=5 x=1|b 2 y=5 x=3",
		"fleet.csv far.csv weather.csv --node-column id --features t,x": "a 2 y=5 t=20 x=1|b 2 y=5 t=20 x=3",
		"fleet.csv a.csv far.csv --node-column id":                      `error: a.csv: --node-column: no column "id"`,
		"a.csv b.csv refs.csv":                                          "a 2 y=8 x=1|a 3 x=2|b 2 x=3|b 3 x=4",
		"a.csv b.csv ref.csv far.csv":                                   "error: --join FILE=A,B",
		"a.csv b.csv --join ref.csv=a --join far.csv=b":                 "a 2 y=8 x=1 qc=0|a 3 y=9 x=2 qc=1|b 2 y=5 x=3|b 3 x=4",
		"a.csv --join ref.csv=c":                                        `error: no node "c"`,
		"a.csv --join both.csv":                                         "error: --rename 'both.csv:x=x_ref'",
		"a.csv same.csv --rename same.csv:x=y":                          "a 2 x=1|a 2.5 y=8|a 3 y=9 x=2",
		"a.csv b.csv":                                                   `error: a.csv: no column "y"`,
		"a.csv bare.csv":                                                "error: it needs a time",
		"new.csv old.csv":                                               "error: new.csv goes on where old.csv ends",
		"newer.csv new.csv old.csv --node-name n":                       "n 1 y=1 x=1|n 2 y=2 x=2|n 3 y=7 x=3|n 4 y=4 x=4|n 5 y=5 x=5",
		"p/old.csv q/old.csv":                                           "error: both be the node",
		"p/old.csv q/old.csv --node-name {node}/*":                      "p 1 y=5 x=5|q 1 y=6 x=6",
		"old.csv r/old.csv":                                             "error: both be the node",
		"p/u.csv q/u.csv":                                               "error: both be the node",
		"p/u.csv q/u.csv --node-name n":                                 "n 1 y=1 x=1|n 2 y=2 x=2",
		"local.csv utc.csv":                                             "error: those in local.csv have none: give theirs with --zone",
		"local.csv utc.csv --zone -05:00":                               "local 2025-01-01T05:00:00Z y=2 x=1",
		"local.csv far.csv":                                             "error: local.csv has dates for times, but far.csv has plain numbers",
		"a.csv far.csv --home n":                                        "n 2 y=5 x=1|n 3 x=2",
	} {
		check(t, command, want)
	}
}

func TestFilesForTheAddressedNodeAreOneSensors(t *testing.T) {
	within(t, map[string]string{
		"a.csv":        "time,x,y|1,1,1|2,2,2|3,3,3|7,7,7",
		"beside.csv":   "time,x,y|1,5,1|2,2,2|3,6,3|7,8,7",
		"between.csv":  "time,x,y|1.5,5,1|2.5,6,2|3.5,6,3",
		"named.csv":    "time,node,x,y|1,n,5,1|2,n,6,2",
		"revised.csv":  "time,x,y|1,1,5|2,2,6|3,4,7|7,7,8",
		"gap.csv":      "time,x,y|4,4,4|5,5,5|6,6,6",
		"next.csv":     "time,x,y|7,8,8|8,9,9",
		"coarse.csv":   "time,x,y|0,1,1|1,2,2|1,3,3",
		"coarse2.csv":  "time,x,y|1,4,4|1,5,5|2,6,6",
		"labels.csv":   "time,y|1,5|2,6|3,7",
		"labels-2.csv": "time,y|1,6|2,7|3,8",
	})
	for files, refused := range map[string]bool{
		"a.csv beside.csv":                    true,
		"a.csv between.csv":                   true,
		"a.csv named.csv":                     true,
		"a.csv gap.csv next.csv beside.csv":   true,
		"a.csv beside.csv --node-name n":      false,
		"a.csv beside.csv --node-name {node}": false,
		"a.csv revised.csv":                   false,
		"a.csv gap.csv next.csv":              false,
		"coarse.csv coarse2.csv":              false,
		"labels.csv labels-2.csv --features=": false,
	} {
		if _, err := read(t, files+" --home n"); (err != nil) != refused || refused && !strings.Contains(err.Error(), "--node-name '{node}'") {
			t.Errorf("%s: got the error %v", files, err)
		}
	}
}

func TestAZoneInANameIsBelievedOrNoted(t *testing.T) {
	for name, noted := range map[string]bool{
		"Date (CET)": true, "Time [local]": true, "time (Europe/Paris)": true, "time (+01:00)": true,
		"Date (UTC+01:00)": false, "Date (GMT)": false, "time (ISO)": false, "Date (YYYY/MM/DD)": false, "CREATED_AT": false,
	} {
		within(t, map[string]string{"a.csv": name + ",x,y|2026-06-01 00:00,1,2"})
		for command, want := range map[string]bool{"a.csv": noted, "a.csv --zone +01:00": false} {
			if rec, err := read(t, command); err != nil || strings.Contains(fmt.Sprint(rec.Notes), "--zone") != want {
				t.Errorf("%s with %s: got %+v and %v", command, name, rec, err)
			}
		}
	}
}

// However a node's rows are cut into overlapping files, and in whatever order those
// are given, the readings are the same.
func TestOverlapsAndOrderChangeNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var stamps []string // each with one row or two
	for i := range 40 {
		row := func() string { return fmt.Sprintf("|%d,%d,%d", 1700000000+60*i, rng.IntN(99), rng.IntN(99)) }
		stamps = append(stamps, row()+strings.Repeat(row(), rng.IntN(2)))
	}
	for range 20 {
		files, names := map[string]string{"all.csv": "time,x,y" + strings.Join(stamps, "")}, []string{}
		for end := 0; end < len(stamps); {
			start := max(end-rng.IntN(5), 0)
			end = min(end+1+rng.IntN(15), len(stamps))
			rows := slices.Clone(stamps[start:end])
			rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			names = slices.Insert(names, rng.IntN(len(names)+1), fmt.Sprint(end, ".csv"))
			files[fmt.Sprint(end, ".csv")] = "time,x,y" + strings.Join(rows, "")
		}
		within(t, files)
		all, err := read(t, "all.csv --home n")
		if err != nil {
			t.Fatal(err)
		}
		check(t, strings.Join(names, " ")+" --home n", show(all))
	}
}

func TestAStreamGetsTheTimesOfTheFile(t *testing.T) {
	for _, zone := range []string{"", "Europe/Berlin"} {
		q := input.Request{Paths: []string{"testdata/repeated-hour-lags/shed.csv"}, Features: []string{"u"}}
		q.Options.Zone = table.PerFile{zone}
		rec, err := input.Read(t.Context(), q)
		if err != nil {
			t.Fatal(err)
		}
		r, _ := input.Open(q.Paths[0], nil, table.Want{Columns: q.Features}, q.Options)
		defer r.Close()
		timer, _ := input.NewTimer(r, q.Options)
		var times []learn.Time
		for row, err := r.Next(); !errors.Is(err, io.EOF); row, err = r.Next() {
			times = append(times, timer.Time(row))
		}
		if !slices.Equal(times, rec.Nodes[0].Times) || times[1].Sub(times[0]) != 10*time.Minute {
			t.Errorf("in the zone %q, the stream has %v and the file %v", zone, times, rec.Nodes[0].Times)
		}
	}
}
