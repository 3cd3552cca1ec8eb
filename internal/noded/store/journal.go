package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kindred/internal/noded/checkpoint"
	statev1 "kindred/proto/kindred/state/v1"
)

// A journal holds the records since the last commit, each as its length in four
// bytes and then a sealed [statev1.Record]. Appending one is enough to outlive
// SIGKILL. A commit for each would write and sync five pages.
type journal struct {
	path     string
	file     *os.File // nil until the first write
	size     int64    // up to the end of the last good record
	unsynced bool
	// broken is why it misses a record. No later one may follow, or a mark could count
	// readings that are not there.
	broken error
}

const lengthBytes = 4

// replay passes on the records that are whole. A crash may cut the last one short,
// or leave zeros after it; anything else that cannot be read is damage.
func (j *journal) replay(apply func(record *statev1.Record, changes [kinds]*rows)) (damaged bool, err error) {
	text, err := os.ReadFile(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	for rest := text; len(rest) > lengthBytes; {
		length := binary.BigEndian.Uint32(rest)
		if rest = rest[lengthBytes:]; uint64(length) > uint64(len(rest)) {
			break
		}
		record := &statev1.Record{}
		value := rest[:length]
		rest = rest[length:]
		errRecord := unseal(value, into(record))
		readings, errReadings := rowsOf(record.GetReadings())
		standIns, errStandIns := rowsOf(record.GetStandIns())
		receipts, errReceipts := rowsOf(record.GetReceipts())
		if cmp.Or(errRecord, errReadings, errStandIns, errReceipts) != nil {
			damaged = damaged || slices.ContainsFunc(rest, func(b byte) bool { return b != 0 })
			continue
		}
		apply(record, [...]*rows{readings, standIns, receipts})
		j.size = int64(len(text) - len(rest))
	}
	return damaged, err
}

func (j *journal) open() error {
	if j.file != nil {
		return nil
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := cmp.Or(file.Truncate(j.size), checkpoint.SyncDir(filepath.Dir(j.path))); err != nil {
		return errors.Join(err, file.Close())
	}
	j.file = file
	return nil
}

// entryOf returns a record as the journal holds it.
func entryOf(record *statev1.Record) []byte {
	entry := appendSealed(make([]byte, lengthBytes), record)
	binary.BigEndian.PutUint32(entry, uint32(len(entry)-lengthBytes))
	return entry
}

func (j *journal) append(entry []byte) error {
	if j.broken == nil {
		j.broken = j.open()
	}
	if j.broken == nil {
		_, j.broken = j.file.WriteAt(entry, j.size)
		j.size, j.unsynced = j.size+int64(len(entry)), true
	}
	return j.broken
}

func (j *journal) sync() error {
	if j.unsynced {
		j.broken, j.unsynced = cmp.Or(j.broken, j.file.Sync()), false
	}
	return j.broken
}

// clear drops the records, which the database now has. After a failure it opens the
// file anew, in case the old one was on a disk that has gone.
func (j *journal) clear() error {
	j.size, j.unsynced = 0, false
	if j.broken != nil || j.file == nil || j.file.Truncate(0) != nil {
		_ = j.close() // whatever it failed to write is no longer needed
		j.broken = j.open()
	}
	return j.broken
}

func (j *journal) close() (err error) {
	if j.file != nil {
		err, j.file = j.file.Close(), nil
	}
	return err
}
