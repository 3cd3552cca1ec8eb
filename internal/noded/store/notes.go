package store

import (
	"cmp"
	"slices"

	controlv1 "kindred/proto/kindred/control/v1"
	statev1 "kindred/proto/kindred/state/v1"
)

const (
	// maxMarks is how many sources can resume: a year of daily files in one
	// command, with room to spare.
	maxMarks = 1024
	// MaxEvents is how many are kept. Of those that have ended, the oldest go.
	MaxEvents = 2000
)

// Mark returns how far a source has been read, or nil if that is not remembered.
func (s *Store) Mark(source string) *statev1.Source {
	for _, mark := range slices.Backward(s.notes.Marks) {
		if mark.GetName() == source {
			return mark
		}
	}
	return nil
}

// SetMark records how far a source has been read, in one piece with the readings
// since the last Append. The mark must not be changed afterwards.
func (s *Store) SetMark(mark *statev1.Source) {
	marks := slices.DeleteFunc(s.notes.Marks, func(old *statev1.Source) bool { return old.GetName() == mark.GetName() })
	marks = append(marks, mark)
	s.notes.Marks = marks[max(0, len(marks)-maxMarks):]
	s.newNotes.Marks = append(s.newNotes.Marks, mark)
}

// Events returns the events in order of their start. None may be changed.
func (s *Store) Events() []*controlv1.Event { return slices.Clone(s.notes.Events) }

// PutEvent stores an event, in place of any with its node, column, kind and
// start. It must not be changed afterwards.
func (s *Store) PutEvent(event *controlv1.Event) {
	events := s.notes.Events
	i, found := slices.BinarySearchFunc(events, event, func(a, b *controlv1.Event) int {
		return cmp.Or(cmp.Compare(a.GetStart(), b.GetStart()), cmp.Compare(a.GetNode(), b.GetNode()),
			cmp.Compare(a.GetColumn(), b.GetColumn()), cmp.Compare(a.GetKind(), b.GetKind()))
	})
	if found {
		events[i] = event
	} else if events = slices.Insert(events, i, event); len(events) > MaxEvents {
		oldest := max(0, slices.IndexFunc(events, func(e *controlv1.Event) bool { return e.End != nil }))
		events = slices.Delete(events, oldest, oldest+1)
	}
	s.notes.Events, s.newNotes.Events = events, append(s.newNotes.Events, event)
}

func (s *Store) addNotes(notes *statev1.Notes) {
	for _, mark := range notes.GetMarks() {
		s.SetMark(mark)
	}
	for _, event := range notes.GetEvents() {
		s.PutEvent(event)
	}
}
