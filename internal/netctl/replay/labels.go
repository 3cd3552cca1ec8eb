package replay

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"kindred/internal/netctl/input"
	"kindred/internal/netctl/output"
	"kindred/internal/table"
	"kindred/learn"
)

// Labels says which of the labels in the files the nodes get, and when.
type Labels struct {
	// Fraction is the share that they get, drawn by Seed.
	Fraction float64
	Seed     uint64
	// Late is how long after its time a label comes.
	Late time.Duration

	// For the figure after labels stop, a node gets those up to the time Until, or
	// its First so many, or else its first third. The nodes in Kept get them all.
	Until string
	First int
	Kept  []string
}

// learningShare is the inverse of the share of its labels that a node has before
// they stop. Of a month beside a reference, it leaves 20 days to score.
const learningShare = 3

// AddFlags declares the flags that set l.
func (l *Labels) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&l.Until, "labels-until", "", "stop the labels after this `TIME` (default: after each node's first third)")
	flags.IntVar(&l.First, "labels-first", 0, "stop each node's labels after its first `N`")
	flags.StringSliceVar(&l.Kept, "labels-kept", nil, "the nodes `A,B` whose labels do not stop")
	flags.DurationVar(&l.Late, "labels-late", 0, "give the nodes each label this `TIME` late, such as 2h")
	flags.Float64Var(&l.Fraction, "label-fraction", 1, "give the nodes only this `SHARE` of the labels, and score against all")
	flags.Uint64Var(&l.Seed, "seed", 1, "the `NUMBER` from which --label-fraction draws")
}

func (l Labels) check() error {
	switch {
	case !(0 < l.Fraction && l.Fraction <= 1):
		return fmt.Errorf("--label-fraction %v: give a share over 0 and up to 1, such as 0.05", l.Fraction)
	case l.Late < 0:
		return fmt.Errorf("--labels-late %v: give a positive time, such as 2h", l.Late)
	case l.First < 0:
		return fmt.Errorf("--labels-first %d: give a positive number of labels", l.First)
	case l.First > 0 && l.Until != "":
		return errors.New("--labels-first and --labels-until both say when labels stop: give one")
	}
	return nil
}

// asked reports whether the user has said how labels stop.
func (l Labels) asked() bool { return l.Until != "" || l.First > 0 || len(l.Kept) > 0 }

// notes say in sentences which labels the nodes got.
func (l Labels) notes() (notes []string) {
	if l.Fraction < 1 {
		notes = append(notes, fmt.Sprintf("The nodes got %s%% of the labels, and are scored against all.", output.Number(100*l.Fraction)))
	}
	if l.Late > 0 {
		notes = append(notes, fmt.Sprintf("Each label came %s late.", flagDuration(l.Late)))
	}
	stop := cmp.Or(l.Until, "the first third of each node's")
	if l.First > 0 {
		stop = fmt.Sprintf("each node's first %d", l.First)
	}
	if len(l.Kept) > 0 {
		stop += ", except on " + output.Some(l.Kept)
	}
	return append(notes, fmt.Sprintf("In a second run the labels stopped after %s, and the rest were held out.", stop))
}

// until parses Until as the files tell the time.
func (l Labels) until(clock input.Clock) (learn.Time, error) {
	if clock != input.Dated {
		seconds, err := strconv.ParseFloat(l.Until, 64)
		if err != nil {
			return 0, fmt.Errorf("--labels-until %s: the files have %v, so give a number", l.Until, clock)
		}
		return learn.Time(seconds * float64(time.Second)), nil
	}
	t, err := table.ParseInstant(l.Until, time.UTC)
	if err != nil {
		return 0, fmt.Errorf("--labels-until: %w", err)
	}
	return learn.TimeOf(t), nil
}

// A supply is the labels that one node gets.
type supply struct {
	dropped []bool // by row, or nil for none
	// cuts has, for each model, the first row whose label is held out when labels
	// stop. If kept is set, they do not stop.
	cuts []int
	kept bool
}

// gives reports whether the node gets model m's label in a row.
func (s supply) gives(m, row int, stop bool) bool {
	return (s.dropped == nil || !s.dropped[row]) && (!stop || !s.heldOut(m, row))
}

func (s supply) heldOut(m, row int) bool { return !s.kept && row >= s.cuts[m] }

// supplyLabels sets each node's supply.
func (r *recording) supplyLabels() error {
	l := r.Labels
	until, err := l.until(r.input.Clock)
	if l.Until != "" && err != nil {
		return err
	}
	for _, name := range l.Kept {
		if !slices.Contains(r.names, name) {
			return fmt.Errorf("--labels-kept: the readings have no usable node %s: spell it as they do (one is %s)", table.Quote(name), table.Quote(r.names[0]))
		}
	}
	for _, n := range r.nodes {
		n.supply = supply{dropped: l.draw(n), kept: slices.Contains(l.Kept, n.Name)}
		for _, t := range n.truths {
			cut, first := n.Len(), cmp.Or(l.First, (len(t.samples)+learningShare-1)/learningShare)
			if l.Until != "" {
				cut, _ = slices.BinarySearch(n.Times, until+1)
			} else if first < len(t.samples) {
				cut = t.samples[first-1].row + 1
			}
			n.cuts = append(n.cuts, cut)
		}
	}
	return nil
}

// draw says which rows lose their labels. That depends only on the seed, the node's
// name and the row's number, and a smaller fraction keeps a subset of a larger.
func (l Labels) draw(n *node) []bool {
	if l.Fraction == 1 {
		return nil
	}
	name := fnv.New64a()
	_, _ = name.Write([]byte(n.Name)) // a hash's Write cannot fail
	random, dropped := rand.New(rand.NewPCG(l.Seed, name.Sum64())), make([]bool, n.Len())
	for row := range dropped {
		dropped[row] = random.Float64() >= l.Fraction
	}
	return dropped
}
