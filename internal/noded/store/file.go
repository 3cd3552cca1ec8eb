package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"kindred/internal/noded/checkpoint"
	statev1 "kindred/proto/kindred/state/v1"
)

const (
	// lockTimeout outlasts the copy of bbolt's lock that a child process has
	// between fork and exec. The folder's lock keeps other daemons out.
	lockTimeout = 5 * time.Second
	// readsPerRelease is how many blocks may be read, half a megabyte, before their
	// pages are given back.
	readsPerRelease = 32
)

// A file is history's bbolt file. One goroutine may read while another writes.
type file struct {
	path string
	// A file that is damaged anywhere is rebuilt before it is written to, since
	// bbolt may take pages that are in use for free ones.
	damaged  atomic.Bool
	panicked bool // in a write, so that bbolt may still hold its lock; the writer's
	reads    int  // the reader's

	boltMu sync.RWMutex
	bolt   *bolt.DB // nil if there is no file, or it cannot be opened
}

// contents is all that a file holds but for its blocks.
type contents struct {
	summaries map[uint64]*statev1.Summary
	notes     *statev1.Notes
	ledger    *statev1.Ledger
}

// load opens the file for reading only. Of a damaged one, it returns what is left
// and the damage. An error means that the file must not be touched.
func (f *file) load() (c contents, damage, err error) {
	c = contents{summaries: make(map[uint64]*statev1.Summary), notes: &statev1.Notes{}, ledger: &statev1.Ledger{}}
	f.bolt, damage = openBolt(f.path, bolt.Options{ReadOnly: true, PreLoadFreelist: true})
	switch {
	case errors.Is(damage, fs.ErrNotExist):
		return c, nil, nil
	case errors.Is(damage, fs.ErrPermission), errors.Is(damage, bolterrors.ErrTimeout), errors.Is(damage, syscall.ENOMEM):
		return c, nil, fmt.Errorf("cannot read %s: %w", f.path, damage)
	case errors.Is(damage, syscall.EBADF): // bbolt has tried to write its first pages
		damage = errors.New("it is empty")
	case damage != nil:
		f.bolt, _ = openBolt(f.path, bolt.Options{ReadOnly: true}) // the blocks may be whole all the same
	}
	var version uint64
	damage = cmp.Or(damage,
		f.read(key{bucket: formatBucket}, func(data []byte) error { version, _ = binary.Uvarint(data); return nil }),
		f.read(key{bucket: ledgerBucket}, into(c.ledger)),
		f.read(key{bucket: marksBucket}, into(c.notes)),
		f.read(key{bucket: eventsBucket}, into(c.notes)),
		f.view(func(tx *bolt.Tx) error {
			return tx.Bucket([]byte(summariesBucket)).ForEach(func(id, value []byte) error {
				summary := &statev1.Summary{}
				c.summaries[binary.BigEndian.Uint64(id)] = summary
				if len(c.summaries)%readsPerRelease == 0 { // their pages lie among the blocks'
					releasePages(tx)
				}
				return unseal(value, into(summary))
			})
		}))
	if version > format {
		return c, nil, fmt.Errorf("cannot use %s: %w (format %d, and this one reads %d)", f.path, checkpoint.ErrNewer, version, format)
	}
	if damage != nil {
		f.damaged.Store(true)
		clear(c.summaries)
		f.salvage(func(id uint64, _ []byte, summary *statev1.Summary) { c.summaries[id] = summary })
	}
	return c, damage, nil
}

// read passes a value to use, which must not keep it.
func (f *file) read(k key, use func(data []byte) error) error {
	err := f.view(func(tx *bolt.Tx) error {
		if f.reads++; f.reads%readsPerRelease == 0 {
			releasePages(tx)
		}
		return unseal(tx.Bucket([]byte(k.bucket)).Get(k.bytes()), use)
	})
	if err != nil {
		f.damaged.Store(true)
	}
	return err
}

func (f *file) view(read func(*bolt.Tx) error) error {
	f.boltMu.RLock()
	defer f.boltMu.RUnlock()
	if f.bolt == nil {
		return fmt.Errorf("%w: it cannot be opened", errDamaged)
	}
	return guard(func() error { return f.bolt.View(read) })
}

// update writes changes. It creates the file if there is none, and replaces one
// that is damaged. It returns the damage that it came across.
func (f *file) update(batch changes) (damage, err error) {
	if !f.damaged.Load() && f.bolt != nil {
		if err = f.makeWritable(); err == nil {
			err = write(f.bolt, batch, false)
		}
		if !errors.Is(err, errDamaged) {
			return nil, err
		}
		damage, f.panicked = err, true
		f.damaged.Store(true)
	}
	return damage, f.rebuild(batch)
}

func (f *file) makeWritable() (err error) {
	if !f.bolt.IsReadOnly() {
		return nil
	}
	// Try first, so that a disk that is still read-only costs no open database.
	probe, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	f.boltMu.Lock()
	defer f.boltMu.Unlock()
	_, _ = probe.Close(), f.bolt.Close() // neither has been written to
	if f.bolt, err = openBolt(f.path, bolt.Options{}); err != nil {
		f.bolt, _ = openBolt(f.path, bolt.Options{ReadOnly: true})
	}
	return err
}

func (f *file) close() error {
	if f.bolt == nil || f.panicked {
		return nil
	}
	return f.bolt.Close()
}

// write makes changes in one transaction. A file that is new gets even those that were stored.
func write(db *bolt.DB, batch changes, isNew bool) error {
	return guard(func() error {
		return db.Update(func(tx *bolt.Tx) (err error) {
			releasePages(tx) // those that the last write has read
			for _, k := range slices.SortedFunc(maps.Keys(batch), key.compare) {
				bucket := tx.Bucket([]byte(k.bucket))
				bucket.FillPercent = 1 // ids only grow
				switch c := batch[k]; {
				case c.stored && !isNew:
				case c.value == nil:
					err = cmp.Or(err, bucket.Delete(k.bytes()))
				default:
					err = cmp.Or(err, bucket.Put(k.bytes(), c.value))
				}
			}
			return err
		})
	})
}

func openBolt(path string, options bolt.Options) (db *bolt.DB, err error) {
	options.Timeout, options.NoStatistics = lockTimeout, true
	err = guard(func() error { db, err = bolt.Open(path, 0o600, &options); return err })
	return db, err
}

// guard runs f, and returns as an error the panic or the memory fault with which
// bbolt meets a damaged or unreadable page.
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errDamaged, cause)
		}
	}()
	return f()
}
