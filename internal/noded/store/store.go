// Package store keeps a node's history and its saved state in a data folder.
//
// Readings lie in blocks in a bbolt database, beside events and the marks that
// say how far each source has been read. Changes go first to a journal, and from
// there to the database when the state is saved, or sooner if they are many. No method fails or waits for a
// write: when the disk is full, read-only or damaged, the store goes on in memory,
// within a limit, and says so in its [Status].
package store

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"go.uber.org/zap"

	"kindred/intake"
	"kindred/internal/noded/checkpoint"
	"kindred/learn"
	statev1 "kindred/proto/kindred/state/v1"
)

// The files in the folder, beside those of package checkpoint.
const (
	DatabaseFile = "history.db"
	JournalFile  = "history.journal"
)

const (
	// SyncInterval is how often to call Sync, and so what a power cut can cost. Of the
	// minute that is promised, it leaves a slow card some to finish in.
	SyncInterval = 50 * time.Second
	// blocksAtStart are checked by Open, the latest first: 8 MiB, which a Pi Zero
	// reads within a second.
	blocksAtStart = 512
	// blocksPerSync are checked by each Sync, which covers the default limit in a day.
	blocksPerSync = 10
)

// Options describe a store. The zero Options keep it in memory.
type Options struct {
	Dir string
	// Limit bounds history, in bytes. Zero means [DefaultLimit], or [MemoryLimit]
	// if there is no folder.
	Limit int64
	// Columns are stored whatever else comes. Readings near those that have one of
	// the Targets are the last to be pruned.
	Columns, Targets []string
	Logger           *zap.Logger // nil logs nothing
}

// A Store is used by one goroutine at a time.
type Store struct {
	db      database
	disk    *disk // nil with no folder
	targets []string

	readings, standIns, receipts Series
	limit                        int64 // of the three together
	lastID                       uint64
	verified                     int // how many blocks have been checked

	notes, newNotes *statev1.Notes // all of them, and those since the last record
	ledger          *statev1.Ledger
}

// Open takes the folder, and returns its history and the last state that was
// saved. It fails only if the folder is another daemon's, another user's or a
// newer release's.
func Open(o Options) (*Store, State, error) {
	s := &Store{targets: o.Targets, db: database{changes: make(changes)}, notes: &statev1.Notes{}, newNotes: &statev1.Notes{}, ledger: &statev1.Ledger{}}
	if s.limit = cmp.Or(o.Limit, DefaultLimit); o.Dir == "" {
		s.limit = cmp.Or(o.Limit, MemoryLimit)
	}
	s.readings = Series{store: s, kind: readingKind, columns: newColumnLimit(o.Columns)}
	s.standIns = Series{store: s, kind: standInKind, columns: newColumnLimit(nil)}
	s.receipts = Series{store: s, kind: receiptKind, columns: newColumnLimit(nil)}
	s.beginChange()
	if o.Dir == "" {
		return s, State{}, nil
	}
	folder, err := checkpoint.Open(o.Dir)
	if err != nil {
		return nil, State{}, err
	}
	s.db.path = filepath.Join(o.Dir, DatabaseFile)
	s.disk = &disk{log: cmp.Or(o.Logger, zap.NewNop()), folder: folder, journal: journal{path: filepath.Join(o.Dir, JournalFile)}}
	saved, err := folder.Load()
	state := decodeState(saved)
	if err == nil {
		err = s.recover(state)
	}
	if err != nil {
		return nil, State{}, errors.Join(err, s.Close())
	}
	if state.History.Readings > 0 && s.readings.First() > state.History.Latest {
		state.Engine = state.Engine.WithoutHistory()
	}
	return s, state, nil
}

// recover reads the database's summaries and the journal, and compares the result
// with what the saved state expects.
func (s *Store) recover(state State) error {
	d := s.disk
	c, damage, err := s.db.load()
	if err != nil {
		return err
	}
	d.noteDamage(s.db.path, damage)
	if len(c.ledger.Changes) > 0 {
		s.ledger = c.ledger
	}
	s.index(c.summaries)
	s.addNotes(&statev1.Notes{Marks: state.releasedMarks})
	s.addNotes(c.notes)
	s.verify(blocksAtStart)

	added, refused := s.ledger.Added, s.ledger.Refused
	damaged, err := d.journal.replay(func(record *statev1.Record, changes [kinds]*rows) {
		if record.GetSequence() <= s.ledger.Sequence {
			return
		}
		for k, series := range s.series() {
			for i := range changes[k].len() {
				series.Put(changes[k].at(i))
			}
		}
		s.addNotes(record.GetNotes())
		s.ledger.Sequence, added, refused = record.GetSequence(), record.GetAdded(), record.GetRefused()
	})
	if damaged || err != nil {
		d.noteDamage(d.journal.path, cmp.Or(err, errDamaged))
	}
	s.clearChanges()

	expected := state.History
	s.ledger.Sequence, s.ledger.Refused = max(s.ledger.Sequence, expected.Sequence), refused
	s.ledger.Added, s.ledger.Pruned = max(added, expected.Added), max(s.ledger.Pruned, expected.Pruned)
	if expected.Readings > 0 && s.lost() > expected.lost() {
		d.noteDamage(s.db.path, errors.New("it lacks readings that it had"))
	}
	return nil
}

func (s *Store) index(summaries map[uint64]*statev1.Summary) {
	ids := slices.SortedFunc(maps.Keys(summaries), func(a, b uint64) int { return cmp.Compare(summaries[a].GetFirst(), summaries[b].GetFirst()) })
	for _, id := range ids {
		summary := summaries[id]
		series := s.series()[kind(summary.GetSeries())%kinds]
		b := &block{id: id}
		s.lastID = max(s.lastID, id)
		s.db.newest = s.lastID
		if learn.Time(summary.GetFirst()) <= series.Latest() {
			s.db.deleteBlock(id) // an old copy, which only a salvage can bring up
			continue
		}
		series.blocks = append(series.blocks, b)
		series.describe(b, summary)
		series.columns.admit(intake.Reading{Columns: b.columns, Values: make([]float64, len(b.columns))})
	}
}

// verify checks the next n blocks of readings, going back in time and round again.
func (s *Store) verify(n int) {
	for range min(n, len(s.readings.blocks)) {
		blocks := s.readings.blocks
		b := blocks[len(blocks)-1-s.verified%len(blocks)]
		var err error
		if !b.edited {
			err = s.db.get(key{blocksBucket, b.id}, func([]byte) error { return nil })
		}
		switch {
		case err == nil:
			s.verified++
		case b.rows == nil:
			s.readings.lose(b, err)
		default:
			s.disk.noteDamage(s.db.path, err)
			b.edited = true // the cache has it, so it is written again
		}
	}
}

// Readings returns what the sensors have said.
func (s *Store) Readings() *Series { return &s.readings }

// StandIns returns the estimates that the monitor has given in place of readings.
func (s *Store) StandIns() *Series { return &s.standIns }

// series returns one of each kind, in their order.
func (s *Store) series() [kinds]*Series { return [...]*Series{&s.readings, &s.standIns, &s.receipts} }

func (s *Store) newID() uint64 {
	s.lastID++
	return s.lastID
}

// account enters in the ledger what a reading has done to history.
func (s *Store) account(t learn.Time, change intake.Change) {
	if change == intake.Added {
		s.ledger.Added++
	}
	latest := s.ledger.Changes[len(s.ledger.Changes)-1]
	latest.Earliest = min(latest.Earliest, int64(t))
}

func (s *Store) lost() uint64 {
	return Extent{Added: s.ledger.Added, Pruned: s.ledger.Pruned, Readings: s.readings.count}.lost()
}

// A Status is a store's size and its troubles.
type Status struct {
	Readings     uint64
	Bytes, Limit int64
	// Lost counts the readings that a full or damaged disk has cost, Pruned those
	// that made room for others, and Refused those with a column over the limit.
	Lost, Pruned, Refused uint64
	// RefusedColumn is the last such column since the start, if there was one.
	RefusedColumn string
	Health
}

// Status describes the store.
func (s *Store) Status() Status {
	return Status{
		Readings: s.readings.count, Bytes: s.readings.bytes + s.standIns.bytes + s.receipts.bytes, Limit: s.limit,
		Lost: s.lost(), Pruned: s.ledger.Pruned, Refused: s.ledger.Refused, RefusedColumn: s.readings.columns.refused,
		Health: s.disk.report(),
	}
}

// Close waits for the writes that are under way, and releases the folder.
func (s *Store) Close() error {
	d := s.disk
	if d == nil {
		return nil
	}
	_ = d.last.Wait() // whoever began it has its error
	return errors.Join(d.journal.close(), s.db.close(), d.folder.Close())
}
