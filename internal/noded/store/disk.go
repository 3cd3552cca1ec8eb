package store

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"sync"

	"go.uber.org/zap"

	"kindred/internal/noded/checkpoint"
	statev1 "kindred/proto/kindred/state/v1"
)

// commitBytes is how much the journal, or the blocks that wait for a commit, may
// hold. It bounds the memory of a bulk load and the time of a recovery.
const commitBytes = 256 << 10

// A Write is under way in the background. A nil one has nothing to do.
type Write struct {
	done chan struct{}
	err  error
}

// Wait returns when the write, and every one before it, has ended. Any goroutine
// may call it.
func (w *Write) Wait() error {
	if w == nil {
		return nil
	}
	<-w.done
	return w.err
}

// Done reports whether Wait would return at once.
func (w *Write) Done() bool {
	if w == nil {
		return true
	}
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

// A disk does a store's writes one after another, away from the store's
// goroutine, so that a slow card delays no round.
type disk struct {
	log     *zap.Logger
	folder  *checkpoint.Store
	journal journal

	last      *Write
	journaled int // bytes since the last commit began

	mu     sync.Mutex
	health Health
}

// Health is how the writes have gone.
type Health struct {
	// Saves and FailedSaves count the calls of Save that have ended.
	Saves, FailedSaves uint64
	// Failure is that of the last write, until a save works. Damage is the first that
	// has been found in history since the start.
	Failure, Damage error
}

// enqueue begins a write, which fails unless the folder is this process's.
func (d *disk) enqueue(write func() error, isSave bool) *Write {
	before, w := d.last, &Write{done: make(chan struct{})}
	d.last = w
	go func() {
		defer close(w.done)
		_ = before.Wait() // it has reported its own failure
		if w.err = d.folder.Hold(); w.err == nil {
			w.err = write()
		} else {
			d.journal.broken = w.err
		}
		d.noteWrite(w.err, isSave)
	}()
	return w
}

func (d *disk) noteWrite(err error, isSave bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	h := &d.health
	switch {
	case err != nil:
		if h.Failure == nil {
			d.log.Error("nothing can be saved; estimation goes on", zap.Error(err))
		}
		if h.Failure = err; isSave {
			h.FailedSaves++
		}
	case isSave:
		if h.Failure != nil {
			d.log.Info("saving works again")
		}
		h.Failure, h.Saves = nil, h.Saves+1
	}
}

func (d *disk) noteDamage(path string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil && d.health.Damage == nil {
		d.health.Damage = fmt.Errorf("%s: %w", path, err)
		d.log.Error("history is damaged; what can be read is kept", zap.Error(d.health.Damage))
	}
}

// report returns the zero Health for no disk.
func (d *disk) report() Health {
	if d == nil {
		return Health{}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.health
}

// Full reports whether the changes have used up the memory that is meant for them. A
// batch that need not be kept whole should then end.
func (s *Store) Full() bool {
	return s.disk != nil && max(s.db.fresh, s.disk.journaled) > commitBytes && s.disk.report().Failure == nil
}

// Append ends a batch of changes, which are kept whole or not at all. Once the
// write is done they outlive SIGKILL, and after the next Sync a power cut.
func (s *Store) Append() *Write {
	write := s.record()
	others := s.standIns.prune(s.limit/standInShare, nil) + s.receipts.prune(s.limit/receiptShare, nil)
	pruned := s.readings.prune(s.limit-s.limit/standInShare-s.receipts.bytes, s.targets)
	s.ledger.Pruned += pruned
	switch {
	case s.disk.report().Failure != nil:
		s.readings.shed(s.targets)
		s.standIns.shed(nil)
		s.receipts.shed(nil)
	case s.disk != nil && pruned+others > 0, s.Full():
		s.commit(nil) // the next batch is learned meanwhile, and its record waits for it
	}
	return write
}

// record sends the changes since the last call to the journal. It returns the write of
// the last record.
func (s *Store) record() *Write {
	defer s.clearChanges()
	d := s.disk
	if d == nil {
		return nil
	}
	if s.readings.changes.len()+s.standIns.changes.len()+s.receipts.changes.len()+len(s.newNotes.Marks)+len(s.newNotes.Events) == 0 {
		return d.last
	}
	s.ledger.Sequence++
	entry := entryOf(&statev1.Record{
		Sequence: s.ledger.Sequence, Added: s.ledger.Added, Refused: s.ledger.Refused,
		Readings: s.readings.changes.message(readingKind), StandIns: s.standIns.changes.message(standInKind),
		Receipts: s.receipts.changes.message(receiptKind), Notes: s.newNotes,
	})
	d.journaled += len(entry)
	return d.enqueue(func() error { return d.journal.append(entry) }, false)
}

func (s *Store) clearChanges() {
	for _, series := range s.series() {
		series.changes.clear()
	}
	s.newNotes.Marks, s.newNotes.Events = nil, nil
}

// Sync is Append for changes that must outlive a power cut. It also checks a few
// blocks, so that damage is found before the readings are needed.
func (s *Store) Sync() *Write {
	if s.Append(); s.disk == nil {
		return nil
	}
	s.verify(blocksPerSync)
	return s.disk.enqueue(s.disk.journal.sync, false)
}

// Save moves the journal's records into the database, and then saves a state that
// has taken account of all of them. The state must not be changed afterwards.
func (s *Store) Save(state State) *Write {
	if s.Append(); s.disk == nil {
		return nil
	}
	s.beginChange()
	state.History = Extent{
		Sequence: s.ledger.Sequence, Added: s.ledger.Added, Pruned: s.ledger.Pruned,
		Readings: s.readings.count, Latest: s.readings.Latest(), Columns: s.readings.Columns(),
	}
	return s.commit(&state)
}

// commit moves the journal's records into the database, and then saves the state, if
// there is one.
func (s *Store) commit(state *State) *Write {
	d, db, version := s.disk, &s.db, binary.AppendUvarint(nil, format)
	for _, series := range s.series() {
		series.flushAll()
	}
	db.set(key{bucket: formatBucket}, appendChecksum(version, version))
	db.put(key{bucket: ledgerBucket}, s.ledger)
	db.put(key{bucket: marksBucket}, &statev1.Notes{Marks: s.notes.Marks})
	db.put(key{bucket: eventsBucket}, &statev1.Notes{Events: s.notes.Events})
	batch := db.begin()
	d.journaled = 0
	return d.enqueue(func() error {
		damage, err := db.commit(batch)
		if d.noteDamage(db.path, damage); err != nil {
			return err
		}
		if err := d.journal.clear(); err != nil || state == nil {
			return err
		}
		payload, err := json.Marshal(state)
		if err != nil {
			return err
		}
		return d.folder.Save(payload)
	}, state != nil)
}
