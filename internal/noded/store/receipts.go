package store

import (
	"crypto/sha256"
	"encoding/binary"
	"math"

	"kindred/intake"
	"kindred/learn"
)

// slotBits gives each date room for 256 receipts, since a board with no clock uses the
// same dates after each start. Further readings of that date get none.
const slotBits = 8

var receiptColumns = []string{"digest"}

// Received reports whether a reading of this date and these values has a receipt. If it
// has none and is misdated, it gets one. History holds such a reading under another
// time, and so cannot know it again.
func (s *Store) Received(r intake.Reading, misdated bool) bool {
	if !misdated && s.receipts.count == 0 {
		return false
	}
	// The slots keep the dates' order, so that a table's lie in few blocks. They wrap
	// round before they pass [learn.Latest].
	first := learn.Time(uint64(r.Time) << (slotBits + 3) >> 3)
	free, end, digest := first, first+1<<slotBits, digestOf(r)
	for receipt := range s.receipts.After(first - 1) {
		if receipt.Time != free || free == end {
			break
		}
		if free++; receipt.Values[0] == digest {
			return true
		}
	}
	if misdated && free < end {
		s.receipts.Put(intake.Reading{Time: free, Columns: receiptColumns, Values: []float64{digest}})
	}
	return false
}

// digestOf depends on neither the order of the columns nor those that have no value.
func digestOf(r intake.Reading) float64 {
	var sum uint64
	for i, v := range r.Values {
		if intake.Present(v) {
			cell := binary.LittleEndian.AppendUint64(make([]byte, 0, sha256.BlockSize), uint64(r.Time))
			cell = binary.LittleEndian.AppendUint64(cell, math.Float64bits(v))
			hash := sha256.Sum256(append(cell, r.Columns[i]...)) // sums of FNV hashes cancel
			sum += binary.LittleEndian.Uint64(hash[:])
		}
	}
	return float64(sum)
}
