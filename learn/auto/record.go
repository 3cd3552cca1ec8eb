package auto

import (
	"slices"

	"kindred/learn"
	"kindred/learn/moments"
)

const (
	// maxBlocks bounds a record. A year's labels are then told apart to about a month.
	maxBlocks = 16
	// year is how long a label counts towards the lasting weights, in seconds of
	// labelled time: long enough to hold every season. Numbered rows seldom reach it.
	year = 366 * 24 * 3600
)

// A period is a closed interval of time, in seconds.
type period struct{ from, to float64 }

func (p period) length() float64 { return p.to - p.from }

// A block is the labels of one period.
type block struct {
	period
	labels moments.Moments
	marked bool // a neighbour's labels end in this period, so it had best not grow
}

// A record holds all of a node's labels, by period, so that they can be compared
// with those that a neighbour had at the same time.
type record struct {
	blocks []block // in order of time; the memory of the rest follows, up to cap
	first  int     // the first block under the present law
	width  float64 // how long the newest block may grow
}

func newRecord(width int) record {
	blocks := make([]block, maxBlocks+1)
	for i := range blocks {
		blocks[i].labels = moments.New(width)
	}
	return record{blocks: blocks[:0]}
}

// add takes in the newest labels, which may be the first under a new law.
func (r *record) add(b block, changed bool) {
	n := len(r.blocks)
	if n > 0 && !changed && b.to-r.blocks[n-1].from <= r.width {
		r.blocks[n-1].absorb(b)
		return
	}
	r.blocks = r.blocks[:n+1]
	r.blocks[n].period, r.blocks[n].marked = b.period, false
	r.blocks[n].labels.Set(b.labels)
	if changed {
		r.first = n
	}
	if n == maxBlocks {
		r.compact()
	}
}

func (b *block) absorb(next block) {
	b.labels.Merge(next.labels, next.labels.Count())
	b.to, b.marked = next.to, b.marked || next.marked
}

// compact joins the two blocks that make the shortest one.
func (r *record) compact() {
	joined := func(i int) float64 {
		length := r.blocks[i].to - r.blocks[i-1].from
		if r.blocks[i-1].marked {
			return maxBlocks * length
		}
		return length
	}
	best := 0
	for i := 1; i < len(r.blocks); i++ {
		if i != r.first && (best == 0 || joined(i) < joined(best)) {
			best = i
		}
	}
	r.width = r.blocks[best].to - r.blocks[best-1].from
	spare := r.blocks[best]
	r.blocks[best-1].absorb(spare)
	r.blocks = append(slices.Delete(r.blocks, best, best+1), spare)[:maxBlocks]
	if best < r.first {
		r.first--
	}
}

// expire drops the oldest block from the present law if the rest cover a year.
func (r *record) expire() (expired bool) {
	var covered float64
	for _, b := range r.blocks[r.first+1:] {
		covered += b.length()
	}
	if covered >= year {
		r.first++
	}
	return covered >= year
}

// dropPresent forgets the labels under the present law, which must not be the first.
func (r *record) dropPresent() {
	r.blocks = r.blocks[:max(r.first, 1)]
	r.first = len(r.blocks) - 1
}

// reopen extends the present law back to a time.
func (r *record) reopen(since float64) {
	for r.first > 0 && r.blocks[r.first-1].from >= since {
		r.first--
	}
}

// sum sets m to the labels under the present law.
func (r *record) sum(m moments.Moments) {
	m.Reset()
	for _, b := range r.blocks[r.first:] {
		m.Merge(b.labels, b.labels.Count())
	}
}

// period returns when the labels under the present law were given. It leaves out a
// few that came long after the rest, such as a spot check of a box that has moved.
func (r *record) period() period {
	blocks := r.blocks[r.first:]
	if len(blocks) == 0 {
		return period{}
	}
	whole := period{blocks[0].from, blocks[len(blocks)-1].to}
	var total, labels, best float64
	for _, b := range blocks {
		total += b.labels.Count()
	}
	p := whole
	for _, b := range blocks {
		const sparse = 0.1 // of the mean rate of labels
		labels += b.labels.Count()
		if score := labels/total*whole.length() - sparse*(b.to-whole.from); score >= best {
			best, p.to = score, b.to
		}
	}
	return p
}

// during sets m to the labels of a period. If the record does not cover that, the
// nearest period of the same length stands in.
func (r *record) during(m moments.Moments, p period) {
	m.Reset()
	if len(r.blocks) == 0 {
		return
	}
	first, last := r.blocks[0].from, r.blocks[len(r.blocks)-1].to
	if p.to > last {
		p = period{last - p.length(), last}
	}
	if p.from < first {
		p = period{first, first + p.length()}
	}
	for i, b := range r.blocks {
		if b.from <= p.to && p.to <= b.to && i < len(r.blocks)-2 {
			r.blocks[i].marked = true
		}
		share := 1.0
		if b.from < p.from || b.to > p.to {
			share = max(min(b.to, p.to)-max(b.from, p.from), 0) / max(b.length(), minGap)
		}
		m.Merge(b.labels, share*b.labels.Count())
	}
}

func (r *record) persist(s *learn.State) {
	n := len(r.blocks)
	s.Int(&n, maxBlocks)
	s.Int(&r.first, max(n-1, 0))
	r.blocks = r.blocks[:n]
	for i := range r.blocks {
		r.blocks[i].persist(s)
		s.Bool(&r.blocks[i].marked)
	}
	s.Size(&r.width)
}

func (b *block) persist(s *learn.State) {
	s.Number(&b.from, &b.to)
	b.labels.Persist(s)
}
