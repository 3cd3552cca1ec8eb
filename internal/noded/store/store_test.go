package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kindred/intake"
	"kindred/internal/noded/checkpoint"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
	statev1 "kindred/proto/kindred/state/v1"
)

var (
	noon = learn.TimeOf(time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC))
	ten  = strings.Fields("y a b c d e f g h i")
)

func minute(i int) learn.Time { return noon.Add(time.Duration(i) * time.Minute) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, o Options) (*Store, State) {
	t.Helper()
	s, state, err := Open(o)
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s, state
}

// crash leaves the folder as SIGKILL would, and opens it again.
func crash(t testing.TB, s *Store, o Options) (*Store, State) {
	t.Helper()
	check(t, s.Close()) // which writes nothing
	return open(t, o)
}

// fill stores a reading for each minute from first up to end.
func fill(s *Store, columns []string, first, end int) {
	values := make([]float64, len(columns))
	for i := first; i < end; i++ {
		for j := range values {
			values[j] = float64(i + j)
		}
		if s.Readings().Put(intake.Reading{Time: minute(i), Columns: columns, Values: values}); i%1000 == 0 {
			_ = s.Append().Wait() // a test of a failed disk looks at the status
		}
	}
}

func dump(h intake.History, after learn.Time) (all []intake.Reading) {
	for r := range h.After(after) {
		r.Values = slices.Clone(r.Values)
		all = append(all, r)
	}
	return all
}

func same(a, b intake.Reading) bool {
	bits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
	return a.Time == b.Time && slices.Equal(a.Columns, b.Columns) && slices.EqualFunc(a.Values, b.Values, bits)
}

func TestAStoreIsAHistoryThroughCrashes(t *testing.T) {
	layouts := [][]string{ten, ten[:1], ten[3:7], {"z", "a"}}
	for seed := range uint64(4) {
		random, want := rand.New(rand.NewPCG(seed, 1)), new(intake.Memory)
		o := Options{}
		if seed > 0 {
			o.Dir = t.TempDir()
		}
		s, _ := open(t, o)
		for range 40 {
			at, step := random.IntN(8000), []int{1, -1, 2, 37}[random.IntN(4)]
			columns := layouts[random.IntN(len(layouts))]
			for range random.IntN(500) {
				r := intake.Reading{Time: minute(at), Columns: columns}
				for range columns {
					r.Values = append(r.Values, []float64{1, 1, 2, math.NaN()}[random.IntN(4)])
				}
				if got, change := s.Readings().Put(r), want.Put(r); got != change {
					t.Fatalf("seed %d: the change is %v, want %v", seed, got, change)
				}
				at += step
			}
			switch s.Append(); random.IntN(4) {
			case 0:
				s.Save(State{}) // with no wait, so that later changes overlap it
			case 1:
				if o.Dir != "" {
					s, _ = crash(t, s, o)
				}
			}
			after := minute(random.IntN(8000))
			got := dump(s.Readings(), after)
			if !slices.EqualFunc(got, dump(want, after), same) || s.Readings().Latest() != want.Latest() || s.Readings().Count(after+1, learn.Latest) != uint64(len(got)) {
				t.Fatalf("seed %d: the readings after %v differ", seed, after.UTC())
			}
		}
		if got := s.Status(); got.Readings != uint64(len(dump(want, learn.Earliest))) || got.Lost+got.Pruned != 0 || got.Damage != nil || got.Failure != nil {
			t.Errorf("seed %d: the status is %+v", seed, got)
		}
	}
}

func TestAMarkCountsItsReadingsWhereverTheJournalIsCut(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	s, _ := open(t, o)
	for batch := range 4 {
		fill(s, ten[:1], 1+2*batch, 3+2*batch)
		s.SetMark(&statev1.Source{Name: "file", Progress: &controlv1.Progress{Rows: uint64(2*batch + 2)}})
		check(t, s.Append().Wait())
	}
	path := filepath.Join(o.Dir, JournalFile)
	whole, err := os.ReadFile(path)
	check(t, err)
	var counts []uint64
	for end := range len(strings.TrimRight(string(whole), "\x00")) + 2 {
		for _, tail := range []int{0, 100} { // a power cut can leave zeros
			check(t, os.WriteFile(path, slices.Concat(whole[:min(end, len(whole))], make([]byte, tail)), 0o600))
			s, _ = crash(t, s, o)
			got := s.Status()
			if marked := s.Mark("file").GetProgress().GetRows(); marked != got.Readings || got.Damage != nil {
				t.Fatalf("cut at %d: the mark counts %d, and the status is %+v", end, marked, got)
			}
			counts = append(counts, got.Readings)
		}
	}
	if slices.Sort(counts); !slices.Equal(slices.Compact(counts), []uint64{0, 2, 4, 6, 8}) {
		t.Errorf("the cuts left %v readings", counts)
	}
}

// A crash can come between a commit and the clearing of the journal.
func TestRecordsThatTheDatabaseHasAreNotAppliedAgain(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	s, _ := open(t, o)
	put := func(v float64) { s.Readings().Put(intake.Reading{Time: noon, Columns: ten[:1], Values: []float64{v}}) }
	put(1)
	check(t, s.Append().Wait())
	stale, err := os.ReadFile(filepath.Join(o.Dir, JournalFile))
	check(t, err)
	put(2)
	check(t, s.Save(State{}).Wait())
	check(t, os.WriteFile(filepath.Join(o.Dir, JournalFile), stale, 0o600))
	if s, _ = crash(t, s, o); dump(s.Readings(), learn.Earliest)[0].Values[0] != 2 {
		t.Error("the revision was undone")
	}
}

func TestTheEarliestChangeSinceEitherSavedStateIsKnown(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	s, _ := open(t, o)
	for i := range 2 * maxChanges {
		fill(s, ten, 100+i, 101+i)
		check(t, s.Save(State{}).Wait())
	}
	fill(s, ten, 20, 21)
	check(t, s.Save(State{}).Wait())
	want := func(when string, earliest learn.Time) {
		t.Helper()
		var state State
		if s, state = crash(t, s, o); s.ChangedSince(state) != earliest {
			t.Errorf("%s, the earliest change is at %v, want %v", when, s.ChangedSince(state).UTC(), earliest.UTC())
		}
	}
	want("after a save", learn.Latest)
	fill(s, ten, 30, 31)
	check(t, s.Append().Wait())
	want("with a record in the journal", minute(30))
	check(t, s.commit(nil).Wait())
	want("once the database has that", minute(30))
	check(t, os.Remove(filepath.Join(o.Dir, checkpoint.Current)))
	want("for the previous state", minute(20))
}

func TestUnlabelledStretchesArePrunedFirst(t *testing.T) {
	const day = 24 * 60
	for _, o := range []Options{{}, {Dir: t.TempDir()}} {
		o.Limit, o.Targets = MinLimit, ten[:1]
		s, _ := open(t, o)
		fill(s, ten[1:], 0, 5*day)
		fill(s, ten, 5*day, 6*day)
		fill(s, ten[1:], 6*day, 40*day)
		if s.Append(); o.Dir != "" {
			s, _ = crash(t, s, o)
		}
		for _, span := range []struct{ first, end, want int }{{0, 3, 0}, {4, 7, 3 * day}, {8, 30, 0}, {39, 40, day}} {
			if got := s.Readings().Count(minute(span.first*day), minute(span.end*day)); got != uint64(span.want) {
				t.Errorf("days %d to %d have %d readings, want %d", span.first, span.end, got, span.want)
			}
		}

		fill(s, ten, 40*day, 100*day)
		check(t, s.Save(State{}).Wait())
		got := s.Status()
		if got.Bytes > o.Limit || got.Readings+got.Pruned != 100*day || got.Lost != 0 || s.Readings().Count(minute(95*day), learn.Latest) != 5*day {
			t.Errorf("with labels throughout, the status is %+v", got)
		}
		if file, err := os.Stat(filepath.Join(o.Dir, DatabaseFile)); err == nil && file.Size() > 2*o.Limit {
			t.Errorf("the file has %d bytes", file.Size())
		}
	}
}

func TestColumnsPastTheLimitAreRefusedButNeverNeededOnes(t *testing.T) {
	s, _ := open(t, Options{Columns: []string{"y"}})
	for i := range MaxColumns + 2 {
		s.Readings().Put(intake.Reading{Time: minute(i), Columns: []string{fmt.Sprint("made-up ", i)}, Values: []float64{1}})
	}
	s.Readings().Put(intake.Reading{Time: minute(-1), Columns: []string{"\xff", "y"}, Values: []float64{1, 2}})
	want := intake.Reading{Time: minute(-1), Columns: []string{"y"}, Values: []float64{2}}
	if got := s.Status(); got.Refused != 3 || len(s.Readings().Columns()) != MaxColumns+1 || !same(dump(s.Readings(), learn.Earliest)[0], want) {
		t.Errorf("the status is %+v", got)
	}
}

func TestTheLastValueOfADeadColumnIsFound(t *testing.T) {
	s, _ := open(t, Options{})
	fill(s, ten[:2], 0, 5000)
	fill(s, ten[1:2], 5000, 20000)
	s.Readings().Put(intake.Reading{Time: minute(20000), Columns: ten[:3], Values: []float64{math.NaN(), 7, math.NaN()}})
	want := []intake.Reading{{Time: minute(20000), Columns: ten[1:2], Values: []float64{7}}, {Time: minute(4999), Columns: ten[:1], Values: []float64{4999}}}
	if diff := cmp.Diff(want, s.Readings().LastValues()); diff != "" {
		t.Error(diff)
	}
}

func TestNotesAndStandInsAreKeptWithinTheirLimits(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	s, _ := open(t, o)
	for i := range maxMarks {
		s.SetMark(&statev1.Source{Name: fmt.Sprint(i)})
	}
	for i := range int64(MaxEvents) {
		s.PutEvent(&controlv1.Event{Start: i})
	}
	check(t, s.Save(State{}).Wait())
	s.SetMark(&statev1.Source{Name: "0", Mark: []byte("again")})
	s.SetMark(&statev1.Source{Name: "new"})
	s.PutEvent(&controlv1.Event{Start: 1, End: new(int64(9))})
	s.PutEvent(&controlv1.Event{Start: MaxEvents})
	standIn := intake.Reading{Time: noon, Columns: []string{"a/x.value"}, Values: []float64{3}}
	s.StandIns().Put(standIn)
	check(t, s.Append().Wait())
	for range 2 { // from the journal, and from the database
		s, _ = crash(t, s, o)
		if string(s.Mark("0").GetMark()) != "again" || s.Mark("1") != nil || s.Mark("2") == nil || s.Mark("new") == nil {
			t.Error("the mark that was forgotten is not the oldest")
		}
		if events := s.Events(); len(events) != MaxEvents || events[0].GetStart() != 0 || events[1].GetStart() != 2 {
			t.Errorf("there are %d events, from %v", len(events), events[:2])
		}
		if diff := cmp.Diff([]intake.Reading{standIn}, dump(s.StandIns(), learn.Earliest), cmpopts.EquateEmpty()); diff != "" || s.Status().Readings != 0 {
			t.Errorf("the stand-ins:\n%s", diff)
		}
		check(t, s.Save(State{}).Wait())
	}
}

func TestReceiptsKnowAReadingByItsDateAndValues(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	s, _ := open(t, o)
	of := func(at learn.Time, a float64) intake.Reading {
		return intake.Reading{Time: at, Columns: ten[:2], Values: []float64{1, a}}
	}
	dates := []learn.Time{learn.Earliest + 5, -1, 0, 1, noon, learn.Latest + 9}
	for a := range 1<<slotBits + 1 {
		for _, at := range dates {
			if s.Received(of(at, float64(a)), true) {
				t.Fatalf("reading %d of %d is not new", a, at)
			}
		}
		if s.Received(of(learn.Earliest, float64(a)), false) {
			t.Fatalf("reading %d is taken for that of another date with the same slots", a)
		}
	}
	check(t, s.Append().Wait())
	for range 2 { // from the journal, and from the database
		s, _ = crash(t, s, o)
		for _, at := range dates {
			rearranged := intake.Reading{Time: at, Columns: []string{"b", "a", "y"}, Values: []float64{math.NaN(), 7, 1}}
			if !s.Received(rearranged, false) || !s.Received(of(at, 1<<slotBits-1), false) || s.Received(of(at, 1<<slotBits), false) {
				t.Errorf("the receipts of %d are not those that had a slot", at)
			}
		}
		if s.Received(of(minute(1), 0), false) || s.Status().Readings != 0 {
			t.Error("a reading with a right date has a receipt, or receipts count as readings")
		}
		check(t, s.Save(State{}).Wait())
	}
}

func TestReceiptsCountTowardsTheLimit(t *testing.T) {
	s, _ := open(t, Options{Limit: MinLimit})
	for i := range MinLimit / 8 {
		s.Received(intake.Reading{Time: learn.Time(i), Columns: ten[:1], Values: []float64{1}}, true)
	}
	fill(s, ten, 0, 20_001)
	if got := s.Status(); got.Bytes > MinLimit-MinLimit/standInShare || s.readings.bytes < MinLimit/2 {
		t.Errorf("the readings have %d bytes of %d", s.readings.bytes, got.Bytes)
	}
}

func TestANewerDatabaseIsLeftAlone(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	s, _ := open(t, o)
	check(t, s.Save(State{}).Wait())
	newer := binary.AppendUvarint(nil, format+1)
	check(t, write(s.db.bolt, changes{{bucket: formatBucket}: {value: appendChecksum(newer, newer)}}, false))
	check(t, s.Close())
	if _, _, err := Open(o); !errors.Is(err, checkpoint.ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoad(b *testing.B) {
	s, _ := open(b, Options{Dir: b.TempDir()})
	fill(s, ten, 0, b.N)
	check(b, s.Save(State{}).Wait())
}

func BenchmarkScan(b *testing.B) {
	const readings = 100_000
	s, _ := open(b, Options{Dir: b.TempDir()})
	fill(s, ten, 0, readings)
	check(b, s.Save(State{}).Wait())
	s.Append()
	for b.Loop() {
		for range s.Readings().After(learn.Earliest) {
			continue
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/readings, "ns/reading")
}
