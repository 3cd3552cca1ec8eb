package node

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"kindred/engine"
	"kindred/internal/lists"
	"kindred/internal/noded/store"
	"kindred/learn"
	statev1 "kindred/proto/kindred/state/v1"
)

const (
	// rejoinPeers is how many of the present members the saved state should name.
	// With fewer it is saved at once, so that a power cut cannot strand the node.
	rejoinPeers = 3
	// countsMark names the mark that holds the engine's counts of rows.
	countsMark = "node/row-counts"
)

// saves is what the actor knows of its saves. The store does the writing.
type saves struct {
	peers []string // as of the last save
	due   bool     // a save is wanted before its time
	// alarmed holds, by column, when an alarm last asked for a save.
	alarmed map[string]time.Time
	saving  *store.Write // the last save
	syncing *store.Write
	damage  error // what was wrong with the state at the start, if anything
}

// resume takes the data folder, and restores the engine from it.
func (n *Node) resume() error {
	config := n.config
	blank, err := engine.New(config.engine(nil))
	if err != nil {
		return err
	}
	n.columns = blank.Columns()
	targets := lists.Map(blank.Models(), (*engine.Model).Target)
	options := store.Options{Dir: config.DataDir, Limit: config.HistoryLimit, Columns: n.columns, Targets: targets, Logger: n.log}
	var state store.State
	if n.store, state, err = store.Open(options); err != nil {
		return err
	}
	changed := n.store.ChangedSince(state)
	state.Engine.RowCounts = n.store.Mark(countsMark).GetMark()
	var resumptions []engine.Resumption
	if n.engine, resumptions, err = engine.Restore(config.engine(n.store.Readings()), state.Engine); err != nil {
		return err
	}
	if changed != learn.Latest {
		n.engine.Invalidate(changed)
	}
	n.endForgottenEvents()
	n.models, n.fingerprints = n.engine.Models(), n.engine.Fingerprints()
	n.latest = make([]item, len(n.models))
	n.saves = saves{peers: state.Peers, damage: state.Damage, alarmed: make(map[string]time.Time)}
	for _, r := range resumptions {
		if r.Damaged && n.saves.damage == nil {
			n.saves.damage = fmt.Errorf("the saved model of %s cannot be used: %s", r.Target, r.Reason)
		}
		if r.Outcome != engine.Fresh || r.Reason != "" {
			n.log.Info(describe(r, n.store.Status().Readings))
		}
		if r.Outcome == engine.Relearned {
			n.relearning.reported = time.Now() // so that its end is logged too
		}
	}
	if n.saves.damage != nil {
		n.log.Warn("the saved state was damaged", zap.Error(n.saves.damage))
	}
	return nil
}

// Preview says, a line for each model, what [Start] would make of the state in the
// data folder. It changes nothing, and a node may be using the folder meanwhile.
func Preview(config Config) (lines []string, err error) {
	config = config.withDefaults()
	state, outline, err := store.Inspect(config.DataDir)
	if err != nil {
		return nil, err
	}
	_, resumptions, err := engine.Restore(config.engine(outline), state.Engine)
	if state.Damage != nil {
		lines = append(lines, state.Damage.Error())
	}
	for _, r := range resumptions {
		lines = append(lines, describe(r, state.History.Readings))
	}
	return lines, err
}

func describe(r engine.Resumption, readings uint64) string {
	text := "the model of " + r.Target
	switch r.Outcome {
	case engine.Resumed:
		text += " resumes"
	case engine.Relearned:
		text += fmt.Sprintf(" is relearned from the %d readings in history", readings)
	case engine.Fresh:
		text += " starts from nothing"
	}
	if r.Reason != "" {
		text += ", because " + r.Reason
	}
	if len(r.Absent) > 0 {
		text += "; history has no readings of " + strings.Join(r.Absent, ", ")
	}
	return text
}

// save begins to put everything that the node has taken in so far on disk.
func (n *Node) save() *store.Write {
	if n.config.DataDir == "" {
		return nil
	}
	s := &n.saves
	s.peers, s.due = n.gossip.Known(), false
	n.markCounts()
	s.saving = n.store.Save(store.State{Engine: n.engine.State(), Peers: s.peers})
	return s.saving
}

// markCounts stores the counts of rows in one piece with the readings that they count.
func (n *Node) markCounts() {
	if counts := n.engine.RowCounts(); !slices.Equal(counts, n.store.Mark(countsMark).GetMark()) {
		n.store.SetMark(&statev1.Source{Name: countsMark, Mark: counts})
	}
}

// saveUnlessSaving keeps saves from piling up behind a slow card.
func (n *Node) saveUnlessSaving() {
	if n.saves.saving.Done() {
		n.save()
	}
}

// endStep ends a step of the actor. Nothing within a step may begin a write, but for
// its end: a batch of readings must stay in one piece with its mark.
func (n *Node) endStep() {
	n.store.Append()
	if n.saves.due {
		n.saveUnlessSaving()
	}
}

// sync makes the journal outlive a power cut, or tries a failed disk again.
func (n *Node) sync() {
	if n.store.Status().Failure != nil {
		n.saveUnlessSaving()
	} else if n.saves.syncing.Done() {
		n.saves.syncing = n.store.Sync()
	}
}

// notePeers asks for a save if the saved peers no longer lead to the fleet.
func (s *saves) notePeers(known []string) {
	saved := len(lists.Filter(s.peers, func(addr string) bool { return slices.Contains(known, addr) }))
	s.due = s.due || saved < min(len(known), rejoinPeers)
}

// noteAlarm asks for a save, at most once in an interval for each column. After a crash, a
// monitor whose saved state is too young to raise the alarm again would learn the fault.
func (s *saves) noteAlarm(column string, interval time.Duration) {
	if time.Since(s.alarmed[column]) >= interval {
		s.due, s.alarmed[column] = true, time.Now()
	}
}
