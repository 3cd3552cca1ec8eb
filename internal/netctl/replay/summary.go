package replay

import (
	"slices"

	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/groups"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/offline"
	"kindred/monitor"
)

// A Summary is the outcome of a replay.
type Summary struct {
	// ModelSummary is the first model's, or nil. Models has them all, if there are several.
	*ModelSummary
	Models   []*ModelSummary  `json:"models,omitempty"`
	Monitors []MonitorSummary `json:"monitors,omitempty"`
	Events   []offline.Event  `json:"events"`

	Rows          int      `json:"rows"`
	Rounds        int      `json:"rounds"`
	Timed         bool     `json:"timed"`   // rounds go by a time column, and not by the rows' order
	WarmUp        int      `json:"warm_up"` // the first rounds, which are scored apart
	LabelFraction float64  `json:"label_fraction"`
	LeftOut       []string `json:"left_out"`
	// Notes say in sentences how the files were understood, and which labels the nodes got.
	Notes []string `json:"notes"`

	nodes int
}

// A ModelSummary is how one model did.
type ModelSummary struct {
	Algorithm string   `json:"algorithm"`
	Target    string   `json:"target"`
	Features  []string `json:"features"`
	// Ranges are a kernel model's, as MIN:MAX by column or feature.
	Ranges map[string]string `json:"ranges,omitempty"`

	Counts Counts `json:"counts"` // of every node's rows, left out or not
	// Rejected counts the labels that the screen kept out, by the column at fault.
	Rejected map[string]int `json:"rejected"`
	// Scored, HeldOut and Warming count the labels behind the scores for the next
	// label, after labels stop, and in the warm-up.
	Scored  int `json:"scored"`
	HeldOut int `json:"held_out"`
	Warming int `json:"warming"`

	Quality          Quality `json:"quality"`
	Verdict          Verdict `json:"verdict"`
	VerdictAfterStop Verdict `json:"verdict_after_labels_stop"`

	Together  Result   `json:"together"`
	Alone     Result   `json:"alone"`
	Compared  []Result `json:"compared"`
	LastLabel Result   `json:"last_label"`
	// LeastSquares is each node's own fit, and Pooled one fit for all.
	LeastSquares Result `json:"least_squares"`
	Pooled       Result `json:"pooled_least_squares"`
	// Raw is the score of RawFeature, if there is one.
	Raw        *Result `json:"raw,omitempty"`
	RawFeature string  `json:"raw_feature,omitempty"`

	Grouping
	Unlike []string      `json:"unlike"`
	Nodes  []NodeSummary `json:"nodes"`
}

// A NodeSummary is how one node's model did.
type NodeSummary struct {
	Node   string `json:"node"`
	Counts Counts `json:"counts"`
	// Period and Stamp say what its labels are the means of, if they are means.
	Period string `json:"period,omitempty"`
	Stamp  string `json:"stamp,omitempty"`
	// HeldOutFrom is the time of the first row whose label is held out, if one is.
	HeldOutFrom string `json:"held_out_from,omitempty"`

	Scored    int               `json:"scored"`
	HeldOut   int               `json:"held_out"`
	Together  Scores            `json:"together"`
	Alone     Scores            `json:"alone"`
	LastLabel Scores            `json:"last_label"`
	Compared  map[string]Scores `json:"compared,omitempty"`
	Group     int               `json:"group"` // from 1, in Groups; 0 for none
	Standing
}

// A Standing is the state of a node's model at the end of a replay.
type Standing struct {
	Linked []string `json:"linked"`
	// Follows are the neighbours whose labels the node uses, for lack of its own.
	Follows []string           `json:"follows,omitempty"`
	Weights map[string]float64 `json:"weights,omitempty"`
	// Centres is the size of a kernel model's dictionary or basis.
	Centres int `json:"centres,omitempty"`
	// Unlike is set if none of the peers that the node has tried obeys its model.
	Unlike bool `json:"unlike"`
	// Discounted counts the samples that the node took for absurd.
	Discounted uint64 `json:"discounted"`
}

// A MonitorSummary scores the stand-ins for a column against the readings that there were.
type MonitorSummary struct {
	Column string `json:"column"`
	Scored int    `json:"scored"`
	Score
}

// Counts say what became of some rows. Labelled and the four after it add up to
// Rows, and take no notice of which labels were withheld.
type Counts struct {
	Rows           int `json:"rows"`
	Labelled       int `json:"labelled"`
	MissingTarget  int `json:"missing_target"`
	MissingFeature int `json:"missing_feature"`
	OutOfRange     int `json:"out_of_range"`
	Stuck          int `json:"stuck"`
	// Spikes are the labelled rows that the screen took for absurd.
	Spikes int `json:"spikes"`
	// Withheld are the labels that --label-fraction hides from the node.
	Withheld int `json:"withheld"`
}

func (c Counts) plus(d Counts) Counts {
	return Counts{
		c.Rows + d.Rows, c.Labelled + d.Labelled, c.MissingTarget + d.MissingTarget, c.MissingFeature + d.MissingFeature,
		c.OutOfRange + d.OutOfRange, c.Stuck + d.Stuck, c.Spikes + d.Spikes, c.Withheld + d.Withheld,
	}
}

// models returns every model's summary.
func (s *Summary) models() []*ModelSummary {
	if s.Models == nil && s.ModelSummary != nil {
		return []*ModelSummary{s.ModelSummary}
	}
	return s.Models
}

func (x *experiment) summarize() *Summary {
	s := &Summary{
		Rounds: len(x.ends), Timed: x.input.Clock != input.Untimed, WarmUp: x.warmUp(), LabelFraction: x.Labels.Fraction,
		LeftOut: lists.Map(x.leftOut, func(n *node) string { return n.Name }), Notes: append([]string{}, x.input.Notes...), nodes: len(x.nodes),
		Events: offline.Events(slices.Concat(lists.Map(x.traced.drivers, func(d *driver) []monitor.Event { return d.events })...)),
	}
	if !s.Timed {
		s.Notes = append(s.Notes, "With no time column (see --time-column), each node's rows were taken in the order given.")
	}
	for _, n := range slices.Concat(x.nodes, x.leftOut) {
		s.Rows += len(n.rowTimes)
	}
	for m := range x.models {
		s.Models = append(s.Models, x.summarizeModel(m))
	}
	if len(s.Models) > 0 {
		s.ModelSummary, s.Notes = s.Models[0], append(s.Notes, x.Labels.notes()...)
	}
	if len(s.Models) == 1 {
		s.Models = nil
	}
	if x.traced.trace != nil && x.traced.labelsStop {
		s.Notes = append(s.Notes, "The trace is of that run.")
	}
	for c, column := range x.settings.Monitor {
		var sum tally
		for _, d := range x.traced.drivers {
			sum.Merge(d.standIns[c])
		}
		s.Monitors = append(s.Monitors, MonitorSummary{column, sum.Count(), sum.score()})
	}
	return s
}

func (x *experiment) summarizeModel(m int) *ModelSummary {
	model := x.settings.Models[m]
	s := &ModelSummary{
		Algorithm: model.Algorithm.Name, Target: model.Target, Features: model.Features,
		Together: x.scoreCandidate(m, x.together, ""), Alone: x.scoreCandidate(m, x.alone, " alone"),
		Compared: lists.Map(x.compared, func(c candidate) Result { return x.scoreCandidate(m, c, "") }),
		Grouping: x.together.next.groupings[m], Rejected: map[string]int{}, Unlike: []string{},
	}
	x.scoreBaselines(s, m)
	every := s.LeastSquares.total // which cannot have stopped
	s.Scored, s.HeldOut, s.Warming = every.next.Count(), every.heldOut, s.Together.total.warmUp.Count()
	s.Groups = append([][]string{}, s.Groups...) // an array in JSON, even if the run has stopped
	if model.Algorithm.NeedsRanges {
		s.Ranges = make(map[string]string)
		for name, r := range model.Ranges {
			s.Ranges[name] = r.String()
		}
	}
	for _, n := range slices.Concat(x.nodes, x.leftOut) {
		s.Counts = s.Counts.plus(n.truths[m].counts)
		for column, count := range n.truths[m].rejected {
			s.Rejected[column] += count
		}
	}
	numbers := groups.Numbers(s.Groups)
	for i := range x.nodes {
		n := x.summarizeNode(s, m, i)
		if n.Group = numbers[n.Node]; n.Unlike {
			s.Unlike = append(s.Unlike, n.Node)
		}
		s.Nodes, s.Counts.Withheld = append(s.Nodes, n), s.Counts.Withheld+n.Counts.Withheld
	}
	s.judge()
	return s
}

func (x *experiment) summarizeNode(s *ModelSummary, m, i int) NodeSummary {
	node, t, every := x.nodes[i], x.nodes[i].truths[m], s.LeastSquares.nodes[i]
	n := NodeSummary{
		Node: node.Name, Counts: t.counts, Scored: every.next.Count(), HeldOut: every.heldOut, Standing: x.together.next.standing(i, m),
		Together: s.Together.nodes[i].scores(), Alone: s.Alone.nodes[i].scores(), LastLabel: s.LastLabel.nodes[i].scores(), Compared: make(map[string]Scores),
	}
	n.Linked = append([]string{}, n.Linked...) // an array in JSON, even if empty
	for _, other := range s.Compared {
		n.Compared[other.Name] = other.nodes[i].scores()
	}
	if t.period.Stamp != intake.Instant {
		n.Period, n.Stamp = flagDuration(t.period.Length), t.period.Stamp.String()
	}
	if n.HeldOut > 0 {
		n.HeldOutFrom = offline.TimeText(node.Times[node.cuts[m]])
	}
	for row, dropped := range node.dropped {
		if dropped && intake.Present(node.Value(x.sources[x.targets[m]], row)) {
			n.Counts.Withheld++
		}
	}
	return n
}
