package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/proto"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/noded/checkpoint"
	"kindred/learn"
	statev1 "kindred/proto/kindred/state/v1"
)

// maxChanges is for how many saved states the ledger knows what changed since.
// The two on disk are normally the latest.
const maxChanges = 8

// A State is what a node has made of its history. It has a file of its own, so
// that damage to either leaves the other.
type State struct {
	Engine engine.State `json:"engine"`
	// Peers are gossip addresses through which to rejoin.
	Peers []string `json:"peers"`
	// History is set by [Store.Save].
	History Extent `json:"history"`

	// Damage says why this is not the last state that was saved, if it is not.
	Damage error `json:"-"`

	releasedMarks []*statev1.Source // version 1 kept them with the state
}

// An Extent describes history as it was when a state was saved.
type Extent struct {
	Sequence uint64     `json:"sequence"`
	Added    uint64     `json:"added"`
	Pruned   uint64     `json:"pruned"`
	Readings uint64     `json:"readings"`
	Latest   learn.Time `json:"latest"`
	Columns  []string   `json:"columns"`
}

func (e Extent) lost() uint64 { return e.Added - min(e.Added, e.Pruned+e.Readings) }

func (e *Extent) include(s *statev1.Summary) {
	e.Readings, e.Latest = e.Readings+uint64(s.GetReadings()), max(e.Latest, learn.Time(s.GetLast()))
	e.Columns = slices.Compact(slices.Sorted(slices.Values(append(e.Columns, s.GetColumns()...))))
}

// Inspect returns the state in a folder that a daemon may be using, and changes
// nothing. In place of history it gives one reading, with the latest time and
// every column. The state's count of readings includes those in the journal.
func Inspect(dir string) (State, intake.History, error) {
	saved, err := checkpoint.Read(dir)
	if err != nil {
		return State{}, nil, err
	}
	state := decodeState(saved)
	extent := &state.History
	if saved.Payload == nil || state.Damage != nil { // and so no daemon has the database
		if *extent, err = extentOf(filepath.Join(dir, DatabaseFile)); err != nil {
			return State{}, nil, err
		}
	}
	lost := extent.lost()
	j := journal{path: filepath.Join(dir, JournalFile)}
	_, err = j.replay(func(record *statev1.Record, changes [kinds]*rows) {
		if readings := changes[readingKind]; readings.len() > 0 && record.GetSequence() > extent.Sequence {
			extent.include(readings.summary(0, readingKind))
			extent.Readings = record.GetAdded() - min(record.GetAdded(), extent.Pruned+lost)
		}
	})
	outline := new(intake.Memory)
	if extent.Readings > 0 {
		outline.Put(intake.Reading{Time: extent.Latest, Columns: extent.Columns, Values: make([]float64, len(extent.Columns))})
	}
	return state, outline, err
}

func extentOf(path string) (Extent, error) {
	db := file{path: path}
	c, _, err := db.load()
	extent := Extent{Sequence: c.ledger.GetSequence(), Added: c.ledger.GetAdded(), Pruned: c.ledger.GetPruned()}
	for _, summary := range c.summaries {
		if kind(summary.GetSeries()) == readingKind {
			extent.include(summary)
		}
	}
	return extent, cmp.Or(err, db.close())
}

func decodeState(saved checkpoint.Saved) (state State) {
	var err error
	switch {
	case saved.Payload == nil:
	case saved.Version == checkpoint.Released:
		state, err = decodeReleased(saved.Payload)
	default:
		err = json.Unmarshal(saved.Payload, &state)
	}
	if err != nil {
		return State{Damage: fmt.Errorf("the saved state cannot be decoded: %w", err)}
	}
	state.Damage = saved.Recovered
	return state
}

func decodeReleased(payload []byte) (State, error) {
	var c statev1.Checkpoint
	err := proto.Unmarshal(payload, &c)
	n := c.GetCounters()
	released := engine.Version1{
		Identity: c.GetModel(), Learner: c.GetLearner(), Score: c.GetScore(), Intake: c.GetIntake(), Rounds: n.GetRounds(), Paused: c.GetPaused(),
		Counts: engine.Counts{
			Samples: n.GetSamples(), Unlabelled: n.GetUnlabelled(), Incomplete: n.GetIncomplete(),
			OutOfRange: n.GetOutOfRange(), Stuck: n.GetStuck(), Paused: n.GetPaused(),
		},
	}
	return State{Engine: released.State(), Peers: c.GetPeers(), releasedMarks: c.GetSources()}, err
}

// ChangedSince returns the earliest time of a reading that has been stored since
// a state was saved, or [learn.Latest].
func (s *Store) ChangedSince(state State) learn.Time {
	earliest := learn.Latest
	for _, change := range slices.Backward(s.ledger.Changes) {
		earliest = min(earliest, learn.Time(change.GetEarliest()))
		if change.GetAfter() <= state.History.Sequence {
			break
		}
	}
	return earliest
}

// beginChange starts to track the changes after the present record.
func (s *Store) beginChange() {
	changes := s.ledger.Changes
	if n := len(changes); n > 0 && changes[n-1].GetAfter() == s.ledger.Sequence {
		return
	}
	if len(changes) == maxChanges {
		changes[0].Earliest = min(changes[0].GetEarliest(), changes[1].GetEarliest())
		s.ledger.Changes = slices.Delete(changes, 1, 2)
	}
	s.ledger.Changes = append(s.ledger.Changes, &statev1.Change{After: s.ledger.Sequence, Earliest: int64(learn.Latest)})
}
