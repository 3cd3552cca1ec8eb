package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"kindred/internal/noded/checkpoint"
	statev1 "kindred/proto/kindred/state/v1"
)

// maxGap is how many unreadable ids in a row end a salvage: more blocks than
// hang from one of bbolt's lowest branch pages.
const maxGap = 1024

// salvage passes on every block that can still be read, sealed, in order of id.
func (f *file) salvage(found func(id uint64, value []byte, summary *statev1.Summary)) {
	for id, gap, more := uint64(1), 0, f.bolt != nil; more && gap < maxGap; id, gap = id+1, gap+1 {
		_ = f.view(func(tx *bolt.Tx) error { // what cannot be read is passed over
			next, value := tx.Bucket([]byte(blocksBucket)).Cursor().Seek(key{id: id}.bytes())
			if more = next != nil; !more || binary.BigEndian.Uint64(next) < id {
				return nil
			}
			return unseal(value, func(data []byte) error {
				rows, k, err := decodeBlock(data)
				if err == nil {
					id, gap = binary.BigEndian.Uint64(next), 0
					found(id, bytes.Clone(value), rows.summary(len(data), k))
				}
				releasePages(tx)
				return err
			})
		})
	}
}

// rebuild writes a new file with whatever is left of the old one, and the changes.
// The old one is kept for inspection.
func (f *file) rebuild(batch changes) (err error) {
	staged := f.path + ".new"
	_ = os.Remove(staged) // one that a crash has left
	db, err := openBolt(staged, bolt.Options{})
	if err == nil {
		err = cmp.Or(f.copyTo(db, batch), db.Close())
	}
	if err == nil {
		if err = os.Rename(f.path, f.path+checkpoint.AsideSuffix); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err != nil {
		_ = os.Remove(staged) // a full disk needs the room
		return err
	}
	if err := os.Rename(staged, f.path); err != nil {
		return err
	}
	if db, err = openBolt(f.path, bolt.Options{}); err != nil {
		return err
	}
	f.boltMu.Lock()
	defer f.boltMu.Unlock()
	_ = f.close() // all that it had has been copied
	f.bolt, f.panicked = db, false
	f.damaged.Store(false)
	return checkpoint.SyncDir(filepath.Dir(f.path))
}

func (f *file) copyTo(db *bolt.DB, batch changes) error {
	err := db.Update(func(tx *bolt.Tx) error {
		for _, name := range [...]string{blocksBucket, summariesBucket, marksBucket, eventsBucket, ledgerBucket, formatBucket} {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	old, size := make(changes), 0
	f.salvage(func(id uint64, value []byte, summary *statev1.Summary) {
		old[key{blocksBucket, id}], old[key{summariesBucket, id}] = &change{value: value}, &change{value: appendSealed(nil, summary)}
		if size += len(value); size > commitBytes {
			err, old, size = cmp.Or(err, write(db, old, true)), make(changes), 0
		}
	})
	return cmp.Or(err, write(db, old, true), write(db, batch, true))
}
