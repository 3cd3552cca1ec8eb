package monitor

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

var (
	epoch   = learn.TimeOf(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))
	columns = []string{"y"}
	nan     = math.NaN()
)

// noise is the deviation of each station's own share of the weather.
const noise = 0.2

// weather returns readings[node][step]: a daily swing and a slow wander that all
// share, plus each one's offset and noise.
func weather(seed uint64, nodes, steps int) [][]float64 {
	rng, wander := rand.New(rand.NewPCG(seed, 0)), 0.0
	readings := make([][]float64, nodes)
	for step := range steps {
		wander = 0.97*wander + 0.6*rng.NormFloat64()
		for k := range readings {
			readings[k] = append(readings[k], 15+3*math.Sin(float64(step)*math.Pi/12)+wander+float64(k)/4+noise*rng.NormFloat64())
		}
	}
	return readings
}

// changed returns a copy of the readings with one node's changed from one step until another.
func changed(readings [][]float64, node, from, until int, change func(step int, v float64) float64) [][]float64 {
	readings = slices.Clone(readings)
	readings[node] = slices.Clone(readings[node])
	for step := from; step < until; step++ {
		readings[node][step] = change(step, readings[node][step])
	}
	return readings
}

func missing(int, float64) float64 { return nan }

// A rig is a fleet in which all are neighbours.
type rig struct {
	t     *testing.T
	nodes []*station
	step  time.Duration // between readings
	now   learn.Time
	rng   *rand.Rand
	loss  float64 // the share of messages that are lost
	sent  int     // values, in all messages
}

type station struct {
	*Monitor
	dead      bool
	ahead     time.Duration // its clock
	estimates []Estimate
	events    []Event // the latest report of each
}

func newRig(t *testing.T, nodes int, step time.Duration, c Config) *rig {
	r := &rig{t: t, step: step, now: epoch, rng: rand.New(rand.NewPCG(1, 2)), nodes: make([]*station, nodes)}
	c.Column, c.Limits = "y", screen.Limits{Valid: intake.Unbounded, Stuck: screen.Automatic}
	for k := range r.nodes {
		c.Node, c.History = name(k), new(intake.Memory)
		r.nodes[k] = &station{Monitor: New(c)}
		r.introduce(k)
	}
	return r
}

func name(k int) string { return fmt.Sprintf("n%02d", k) }

func (r *rig) introduce(k int) {
	var names []string
	for i := range r.nodes {
		names = append(names, name(i))
	}
	m := r.nodes[k]
	m.SetMembers(names)
	m.SetNeighbours(slices.Delete(slices.Clone(names), k, k+1))
	for i := range len(names) - 1 {
		m.SetTrial(i, false)
	}
}

// restart starts a node again from its history and a state.
func (r *rig) restart(k int, state []byte) error {
	s := r.nodes[k]
	s.Monitor, s.dead = New(s.config), false
	defer r.introduce(k)
	return s.Resume(state)
}

func (r *rig) take(k int, t learn.Time, v float64, live bool) {
	if s := r.nodes[k]; present(v) && !s.dead {
		reading := intake.Reading{Time: t.Add(s.ahead), Columns: columns, Values: []float64{v}}
		s.Tick(r.now.Add(s.ahead))
		s.config.History.Put(reading)
		s.Take(reading, live)
	}
}

func (r *rig) round() {
	seat := func(of, at int) int {
		_, i := r.nodes[at].find(name(of))
		return i
	}
	for _, s := range r.nodes {
		s.Tick(r.now.Add(s.ahead))
	}
	for from, s := range r.nodes {
		for to, other := range r.nodes {
			if from == to || s.dead {
				continue
			}
			message := s.Share(seat(to, from))
			if err := message.Check(); err != nil {
				r.t.Fatalf("%s sent a bad message: %v", name(from), err)
			}
			if r.sent += len(message.Values); !other.dead && r.rng.Float64() >= r.loss {
				other.Receive(seat(from, to), message)
			}
		}
	}
	for _, s := range r.nodes {
		if !s.dead {
			for s.Combine(); s.Behind(); {
				s.CatchUp()
			}
			s.drain()
		}
	}
}

func (s *station) drain() {
	s.estimates = append(s.estimates, s.Estimates()...)
	for _, e := range s.Events() {
		s.events = append(slices.DeleteFunc(s.events, func(old Event) bool {
			return old.Node == e.Node && old.Kind == e.Kind && old.Start == e.Start
		}), e)
	}
}

func (r *rig) timeOf(step int) learn.Time { return epoch.Add(time.Duration(step) * r.step) }

func (r *rig) stepOf(t learn.Time) int { return int(t.Sub(epoch) / r.step) }

// fill plays hourly readings in lockstep.
func fill(t *testing.T, readings [][]float64, c Config) *rig {
	c.Step = time.Hour
	r := newRig(t, len(readings), time.Hour, c)
	r.lockstep(readings, 0, len(readings[0]))
	for _, s := range r.nodes {
		s.Conclude()
		s.drain()
	}
	return r
}

func (r *rig) lockstep(readings [][]float64, from, until int) {
	for step := from; step < until; step++ {
		r.now = r.timeOf(step)
		for k := range r.nodes {
			r.take(k, r.now, readings[k][step], false)
		}
		r.round()
		for _, s := range r.nodes {
			s.Settle(r.now)
			s.drain()
		}
	}
}

// A live rig has five rounds to a step.
const liveStep, liveInterval = 5 * time.Second, time.Second

func newLive(t *testing.T, nodes int) *rig {
	return newRig(t, nodes, liveStep, Config{Interval: liveInterval})
}

// live plays some steps, in which each node reads on a timer of its own.
func (r *rig) live(readings [][]float64, from, until int) {
	r.liveRounds(readings, from*r.roundsInStep(), until*r.roundsInStep())
}

func (r *rig) roundsInStep() int { return int(r.step / liveInterval) }

func (r *rig) liveRounds(readings [][]float64, from, until int) {
	rounds := r.roundsInStep()
	for round := from; round < until; round++ {
		r.now = epoch.Add(time.Duration(round) * liveInterval)
		for k := range r.nodes {
			if k%rounds == round%rounds {
				r.take(k, r.now.Add(time.Duration(r.rng.IntN(40)-20)*time.Millisecond), readings[k][round/rounds], true)
			}
		}
		r.round()
	}
}

// about returns all nodes' estimates of one node's step.
func (r *rig) about(node, step int) (all []Estimate) {
	for _, s := range r.nodes {
		for _, e := range s.estimates {
			if e.Node == name(node) && e.Time == r.timeOf(step) {
				all = append(all, e)
			}
		}
	}
	return all
}

// score returns the error and the coverage of the stand-ins for a node, of which
// there must be one for each step.
func (r *rig) score(truth [][]float64, node, from, until int) (rmse, coverage float64) {
	r.t.Helper()
	for step := from; step < until; step++ {
		all, want := r.about(node, step), truth[node][step]
		if len(all) != 1 {
			r.t.Fatalf("step %d of %s has the estimates %+v, want one", step, name(node), all)
		}
		if rmse += square(all[0].Expected - want); all[0].Low <= want && want <= all[0].High {
			coverage++
		}
	}
	return math.Sqrt(rmse / float64(until-from)), coverage / float64(until-from)
}

// wantQuiet fails if any node but these has had an event.
func (r *rig) wantQuiet(except ...int) {
	r.t.Helper()
	for k, s := range r.nodes {
		if len(s.events) > 0 && !slices.Contains(except, k) {
			r.t.Errorf("%s is sound, and has the events %+v", name(k), s.events)
		}
	}
}

// only returns a node's one event.
func (r *rig) only(node int) Event {
	r.t.Helper()
	if events := r.nodes[node].events; len(events) != 1 {
		r.t.Fatalf("%s has the events %+v, want one", name(node), events)
	}
	return r.nodes[node].events[0]
}
