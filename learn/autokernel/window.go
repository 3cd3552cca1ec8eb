package autokernel

import (
	"errors"
	"math"
	"slices"

	"kindred/learn"
)

const (
	// recentRows is how many of its latest labelled samples a node remembers. A
	// full budget of terms then adds 6% to the noise in a lone node's squared error.
	recentRows = 2048
	// archiveRows is the most older samples that it remembers besides.
	archiveRows = 1 << archiveBits
	archiveBits = 9

	maxRows = recentRows + archiveRows
)

// A window holds the samples that curves are fitted to, each its scaled features
// and then its target.
//
// The latest are in a ring. At a sample a second they span half an hour, in which
// the weather hardly moves, so an archive keeps the last sample from each cell of
// a grid over the features. A curve then stays right where the node has not been
// for months.
type window struct {
	width  int
	recent []float64
	oldest int // the row that the next sample replaces, once the ring is full

	archive []float64
	cells   []uint16 // of each row in the archive
}

func (w *window) size() int { return (len(w.recent) + len(w.archive)) / w.width }

// add takes a sample. The one that it pushes out of the ring goes to the archive
// if keep is set.
func (w *window) add(u []float64, y float64, keep bool) {
	if len(w.recent) < recentRows*w.width {
		w.recent = append(append(reserve(w.recent, recentRows*w.width), u...), y)
		w.archive, w.cells = reserve(w.archive, archiveRows*w.width), reserve(w.cells, archiveRows)
		return
	}
	row := w.recent[w.oldest*w.width:][:w.width]
	if keep {
		w.addToArchive(row)
	}
	row[copy(row, u)] = y
	w.oldest = (w.oldest + 1) % recentRows
}

func (w *window) addToArchive(row []float64) {
	c := cell(row[:w.width-1])
	if i := slices.Index(w.cells, c); i >= 0 {
		copy(w.archive[i*w.width:], row)
		return
	}
	w.archive, w.cells = append(w.archive, row...), append(w.cells, c)
}

func (w *window) clearArchive() { w.archive, w.cells = w.archive[:0], w.cells[:0] }

// cell returns the place in the archive for a point. The grid has far more cells
// than the archive has rows, since readings fill little of their ranges, and
// cells share rows by Fibonacci hashing.
func cell(u []float64) uint16 {
	const gridBits, golden = 12, 0x9e3779b97f4a7c15
	steps := float64(int(1) << max(gridBits/len(u), 2))
	var hash uint64
	for _, v := range u {
		hash = (hash ^ hash>>32 + uint64(math.Floor((v+1)/2*steps))) * golden
	}
	return uint16(hash >> (64 - archiveBits))
}

// at returns the sample that came age samples before the latest. The archive
// follows the ring, in no order.
func (w *window) at(age int) (u []float64, y float64) {
	var row []float64
	if rows := len(w.recent) / w.width; age < rows {
		row = w.recent[(w.oldest+rows-1-age)%rows*w.width:]
	} else {
		row = w.archive[(age-rows)*w.width:]
	}
	return row[:w.width-1], row[w.width-1]
}

func (w *window) persist(s *learn.State) {
	recent, archived := len(w.recent)/w.width, len(w.cells)
	s.Int(&recent, recentRows)
	s.Int(&archived, archiveRows)
	s.Int(&w.oldest, recentRows-1)
	if s.Restoring() {
		w.recent, w.archive = make([]float64, recent*w.width), make([]float64, archived*w.width)
	}
	s.Floats(w.recent)
	s.Floats(w.archive)
	if !s.Restoring() {
		return
	}
	for age := range w.size() {
		u, _ := w.at(age)
		if slices.Max(u) > 1 || slices.Min(u) < -1 {
			s.Fail(errors.New("it holds a sample outside the ranges"))
			return
		}
		if age >= recent {
			w.cells = append(w.cells, cell(u))
		}
	}
}
