package input

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"kindred/internal/table"
	"kindred/learn"
)

// A part is the rows of one track in one file. Until [part.finish], they are in the
// file's order, and columns may be shorter than Times.
type part struct {
	Series
	file   *file
	clock  localClock
	counts []float64 // plain numbers for times, until their unit is known
}

// put sets column[row], and fills any gap before it with absent.
func put[T any](column []T, row int, value, absent T) []T {
	if row >= cap(column) {
		column = slices.Grow(column, 2*row-len(column)) // append's smaller steps would copy it five times over
	}
	return append(pad(column, row, absent), value)
}

func pad[T any](column []T, length int, absent T) []T {
	for len(column) < length {
		column = append(column, absent)
	}
	return column
}

// add appends a row's time and numbers.
func (p *part) add(row *table.Row) {
	n := p.Len()
	if p.Times = put(p.Times, n, p.clock.instant(row, p.file.zone), 0); p.file.clock == Numbered {
		p.counts = append(p.counts, float64(row.Time.Whole)+float64(row.Time.Nanos)/1e9)
	}
	if width := len(row.Columns); width > len(p.Columns) {
		p.Columns, p.Values, p.text = row.Columns, pad(p.Values, width, nil), pad(p.text, width, nil)
	}
	for i, v := range row.Values {
		if !math.IsNaN(v) {
			p.Values[i] = put(p.Values[i], n, v, math.NaN())
		}
	}
}

// addText keeps the texts of the row that was added last.
func (p *part) addText(row *table.Row, texts interner) {
	for i, text := range row.Text {
		if text != "" {
			p.text[i] = put(p.text[i], p.Len()-1, texts.intern(text), "")
		}
	}
}

// An interner copies text out of a row's memory, and keeps one copy of what recurs.
type interner map[string]string

func (known interner) intern(text string) string {
	const enough = 1 << 16 // beyond this, texts are unlikely to recur
	kept, ok := known[text]
	if !ok {
		if kept = strings.Clone(text); len(known) < enough {
			known[kept] = kept
		}
	}
	return kept
}

// finish puts the rows in order of time, and makes every time differ. It returns the
// start of an hour that repeats in them, or 0, and how many had the time of the one before.
func (p *part) finish() (repeated learn.Time, shared int) {
	for i := range p.Columns {
		if p.Values[i] != nil {
			p.Values[i] = pad(p.Values[i], p.Len(), math.NaN())
		}
		if p.text[i] != nil {
			p.text[i] = pad(p.text[i], p.Len(), "")
		}
	}
	if !slices.IsSorted(p.Times) {
		order := indices(0, p.Len())
		if p.file.zoneless {
			order, repeated = p.placeRepeatedHour(order)
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Times[a], p.Times[b]) })
		p.Series = p.pick(order)
	}
	for i := 1; i < p.Len(); i++ {
		if p.Times[i] <= p.Times[i-1] {
			p.Times[i] = p.Times[i-1] + 1
			shared++
		}
	}
	return repeated, shared
}

// placeRepeatedHour applies a [repeatedHour], if the rows are in true order or in the
// reverse. It returns that order and the hour, or else the order given and 0.
func (p *part) placeRepeatedHour(order []int) ([]int, learn.Time) {
	along, placed := slices.Clone(order), slices.Clone(p.Times)
	if p.Times[0] > p.Times[p.Len()-1] {
		slices.Reverse(along)
	}
	var hour repeatedHour
	for _, i := range along {
		placed[i] = hour.place(p.Times[i])
	}
	if hour.unordered {
		return order, 0
	}
	p.Times = placed
	return along, hour.hour
}

// from returns the rows from the last at or before t on, or all if none is.
func (p *part) from(t learn.Time) *part {
	after, _ := slices.BinarySearch(p.Times, t+1)
	return &part{Series: p.pick(indices(max(after-1, 0), p.Len())), file: p.file}
}

// pick returns a copy of some rows.
func (s *Series) pick(rows []int) Series {
	picked := Series{Name: s.Name, Columns: s.Columns, Times: gather(s.Times, rows), spelling: gather(s.spelling, rows)}
	for i := range s.Columns {
		picked.Values, picked.text = append(picked.Values, gather(s.Values[i], rows)), append(picked.text, gather(s.text[i], rows))
	}
	return picked
}

func gather[T any](column []T, rows []int) []T {
	if column == nil {
		return nil
	}
	gathered := make([]T, len(rows))
	for to, from := range rows {
		gathered[to] = column[from]
	}
	return gathered
}

func indices(from, to int) []int {
	all := make([]int, to-from)
	for i := range all {
		all[i] = from + i
	}
	return all
}
