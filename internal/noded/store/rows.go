package store

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"kindred/intake"
	"kindred/learn"
	statev1 "kindred/proto/kindred/state/v1"
)

// rows is a list of readings, laid out as a [statev1.Block] is. It has no pointer for
// each reading, which would make work for the garbage collector.
type rows struct {
	times   []learn.Time
	layout  []uint32 // of each reading, as an index into layouts
	starts  []uint32 // of each reading, as an index into values
	layouts []*statev1.Layout
	values  []float64
	// scattered is set if the values are not in the order of the readings, or have gaps.
	scattered bool
}

// newRows makes room for so many bytes of readings like r.
func newRows(bytes int, r intake.Reading) *rows {
	n := bytes/rowBytes(r) + 1
	return &rows{times: make([]learn.Time, 0, n), layout: make([]uint32, 0, n), starts: make([]uint32, 0, n), values: make([]float64, 0, n*len(r.Values))}
}

// rowBytes is about the room that a reading takes: a word for each value, and
// one for its time and layout.
func rowBytes(r intake.Reading) int { return 8 * (len(r.Values) + 1) }

func (l *rows) len() int { return len(l.times) }

// at returns reading i, whose values are the list's own.
func (l *rows) at(i int) intake.Reading {
	columns := l.layouts[l.layout[i]].Columns
	return intake.Reading{Time: l.times[i], Columns: columns, Values: l.values[l.starts[i]:][:len(columns):len(columns)]}
}

// find returns where the reading of time t is, or would be, in a list that is in order.
func (l *rows) find(t learn.Time) (i int, found bool) {
	if n := l.len(); n == 0 || t > l.times[n-1] { // as for nearly every new one
		return n, false
	}
	return slices.BinarySearch(l.times, t)
}

// put is that of [intake.History].
func (l *rows) put(r intake.Reading) intake.Change {
	i, found := l.find(r.Time)
	if !found {
		l.scattered = l.scattered || i < l.len()
		l.insert(i, r)
		return intake.Added
	}
	stored := l.at(i)
	merged, change := intake.Merge(stored, r)
	if len(merged.Values) > len(stored.Values) {
		l.layout[i], l.starts[i] = l.hold(merged)
		l.scattered = true
	}
	return change
}

func (l *rows) add(r intake.Reading) { l.insert(l.len(), r) }

func (l *rows) insert(i int, r intake.Reading) {
	layout, start := l.hold(r)
	l.times, l.layout, l.starts = slices.Insert(l.times, i, r.Time), slices.Insert(l.layout, i, layout), slices.Insert(l.starts, i, start)
}

// hold stores a reading's columns and values, and returns where.
func (l *rows) hold(r intake.Reading) (layout, start uint32) {
	i := slices.IndexFunc(l.layouts, func(known *statev1.Layout) bool { return sameNames(known.Columns, r.Columns) })
	if i < 0 {
		i, l.layouts = len(l.layouts), append(l.layouts, &statev1.Layout{Columns: r.Columns})
	}
	l.values = append(l.values, r.Values...)
	return uint32(i), uint32(len(l.values) - len(r.Values))
}

// slice returns a copy of the readings from i up to end, which is not scattered.
func (l *rows) slice(i, end int) *rows {
	part := newRows(blockBytes, l.at(i))
	for ; i < end; i++ {
		part.add(l.at(i))
	}
	return part
}

// clear empties the list, and keeps its room.
func (l *rows) clear() {
	*l = rows{l.times[:0], l.layout[:0], l.starts[:0], l.layouts[:0], l.values[:0], false}
}

// message returns the list as it is stored, or nil if it is empty. That shares its memory.
func (l *rows) message(k kind) *statev1.Block {
	if l.len() == 0 {
		return nil
	}
	if l.scattered {
		*l = *l.slice(0, l.len())
	}
	b := &statev1.Block{Steps: make([]int64, l.len()), Layout: l.layout, Layouts: l.layouts, Values: l.values, Series: uint32(k)}
	var last learn.Time
	for i, t := range l.times {
		b.Steps[i], last = int64(t-last), t
	}
	return b
}

var errMalformed = errors.New("its times, columns and values do not match")

// rowsOf is the inverse of [rows.message].
func rowsOf(b *statev1.Block) (*rows, error) {
	n := len(b.GetSteps())
	l := &rows{make([]learn.Time, n), b.GetLayout(), make([]uint32, n), b.GetLayouts(), b.GetValues(), false}
	if len(l.layout) != n {
		return nil, errMalformed
	}
	var t learn.Time
	values := 0
	for i, layout := range l.layout {
		if layout >= uint32(len(l.layouts)) {
			return nil, errMalformed
		}
		t += learn.Time(b.Steps[i])
		l.times[i], l.starts[i] = t, uint32(values)
		values += len(l.layouts[layout].Columns)
	}
	if values != len(l.values) {
		return nil, errMalformed
	}
	return l, nil
}

// decodeBlock returns the readings of a stored block, and their kind.
func decodeBlock(data []byte) (*rows, kind, error) {
	var b statev1.Block
	if proto.Unmarshal(data, &b) != nil || len(b.Steps) == 0 {
		return nil, 0, errMalformed
	}
	l, err := rowsOf(&b)
	return l, kind(b.Series), err
}

// summary describes a list that is not empty, and whose encoding has the given size.
func (l *rows) summary(bytes int, k kind) *statev1.Summary {
	var columns []string
	unseen := make([][]int, len(l.layouts)) // by layout, the columns that have had no value yet
	for i, layout := range l.layouts {
		for j := range layout.Columns {
			unseen[i] = append(unseen[i], j)
		}
	}
	for i, layout := range l.layout {
		unseen[layout] = slices.DeleteFunc(unseen[layout], func(j int) bool {
			present := intake.Present(l.values[int(l.starts[i])+j])
			if present {
				columns = append(columns, l.layouts[layout].Columns[j])
			}
			return present
		})
	}
	slices.Sort(columns)
	return &statev1.Summary{
		First: int64(slices.Min(l.times)), Last: int64(slices.Max(l.times)), Readings: uint32(l.len()),
		Bytes: uint32(bytes), Columns: slices.Compact(columns), Series: uint32(k),
	}
}

func sameNames(a, b []string) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}
