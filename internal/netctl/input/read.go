package input

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kindred/internal/lists"
	"kindred/learn"
)

// A loader makes a recording.
type loader struct {
	Request
	Recording
	asked []string // the first of the recording's columns
	files []*file
}

// Read reads all the files. Those with no rows give no node.
func Read(ctx context.Context, q Request) (*Recording, error) {
	if len(q.Files()) == 0 {
		return new(Recording), nil
	}
	l := &loader{Request: q, asked: q.Want().Columns}
	// A read from a silent pipe cannot be interrupted, so it is not waited for.
	done := make(chan error, 1)
	go func() { done <- l.readFiles(ctx) }()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for _, step := range []func() error{l.checkOptions, l.checkColumns, l.setTimes, l.chooseShared, l.checkZones, l.checkSpans, l.merge} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return new(l.Recording), nil // and let go of the files
}

func (l *loader) note(format string, args ...any) {
	const enough = 20 // a large fleet could have a line for each node
	if note := fmt.Sprintf(format, args...); len(l.Notes) < enough && !slices.Contains(l.Notes, note) {
		l.Notes = append(l.Notes, note)
	}
}

// readFiles reads on every core. It returns the error of the first file that has
// one, so that the same input always gets the same complaint.
func (l *loader) readFiles(ctx context.Context) error {
	paths, want := l.Files(), l.Want()
	errs := make([]error, len(paths))
	tasks, running := errgroup.WithContext(ctx)
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(paths) && running.Err() == nil; i++ {
		f := new(file)
		l.files = append(l.files, f)
		tasks.Go(func() error {
			errs[i] = f.read(ctx, l.Request, paths[i], want)
			return errs[i]
		})
	}
	_ = tasks.Wait() // errs has it
	return cmp.Or(ctx.Err(), cmp.Or(errs...))
}

// checkOptions refuses an option that fits none of the files.
func (l *loader) checkOptions() error {
	unmet := l.files[0].Unmet()
	for _, flag := range slices.Sorted(maps.Keys(unmet)) {
		if !slices.ContainsFunc(l.files, func(f *file) bool { return f.Unmet()[flag] == nil }) {
			return unmet[flag]
		}
	}
	return nil
}

// checkColumns refuses a column that is in no file, and one that a file lacks if
// there are no times to join the others by.
func (l *loader) checkColumns() error {
	absent := without(l.asked, inAny(l.files))
	if l.Require != nil {
		absent = l.Require(inAny(l.files))
	}
	if len(absent) > 0 {
		return l.files[0].Absent(absent...)
	}
	present := l.columnsIn(l.files...)
	for _, f := range l.files {
		if absent := without(present, f.Has); len(absent) > 0 && !f.HasTime() {
			return fmt.Errorf("%w; to be joined with other files, it needs a time: see --time-column", f.Absent(absent...))
		}
	}
	l.files = lists.Filter(l.files, func(f *file) bool { return f.parts != nil })
	return nil
}

// inAny returns a test for the columns that some of the files have.
func inAny(files []*file) func(column string) bool {
	return func(column string) bool {
		return slices.ContainsFunc(files, func(f *file) bool { return f.Has(column) })
	}
}

// columnsIn returns those of the columns asked for that some of the files have.
func (l *loader) columnsIn(files ...*file) []string { return lists.Filter(l.asked, inAny(files)) }

func without(columns []string, has func(string) bool) []string {
	return lists.Filter(columns, func(column string) bool { return !has(column) })
}

// setTimes gives every row its final time, and puts each part in order.
func (l *loader) setTimes() error {
	// Plain numbers count seconds, or as many thousandths as keep them from being taken for dates.
	unit := float64(time.Second)
	for _, f := range l.files {
		if first := l.files[0]; f.clock != first.clock {
			return fmt.Errorf("%s has %s, but %s has %s: make them alike, or pair rows by their order with --time-column none", first.Name(), first.clock, f.Name(), f.clock)
		}
		l.Clock = f.clock
		for _, p := range f.parts {
			for _, count := range p.counts {
				for learn.Time(min(math.Abs(count)*unit, float64(learn.Latest))).Dated() {
					unit /= 1000
				}
			}
		}
	}
	numbered := make(map[string]learn.Time) // each node's last untimed row
	for _, f := range l.files {
		if note := f.ZoneNote(); note != "" {
			l.note("%s", note)
		}
		f.first, f.last = learn.Latest, learn.Earliest
		for _, p := range f.parts {
			for i, count := range p.counts {
				p.Times[i] = learn.Time(math.Round(count * unit))
			}
			if l.Clock == Untimed {
				for i := range p.Times {
					p.Times[i] = numbered[p.Name].Add(time.Duration(i+1) * time.Second)
				}
				numbered[p.Name] = p.Times[p.Len()-1]
			}
			hour, shared := p.finish()
			if hour != 0 {
				l.note("The hour from %s comes twice, and its rows keep their order. Add --zone to give them their true times.", hour.UTC().Format("2006-01-02 15:04"))
			}
			if l.Clock == Dated && !f.HasNode() && 3*shared >= p.Len() {
				l.note("Many rows of %s share a stamp, and all are taken for one sensor's. If they are of several, add --node-column or --where.", f.Name())
			}
			f.first, f.last = min(f.first, p.Times[0]), max(f.last, p.Times[p.Len()-1])
		}
	}
	return nil
}
