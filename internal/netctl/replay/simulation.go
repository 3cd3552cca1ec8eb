package replay

import (
	"context"
	"math"
	"slices"

	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/offline"
	"kindred/learn"
	"kindred/monitor"
	"kindred/sim"
)

// A simulation is the network that runs every node in this process.
type simulation struct {
	*sim.Network
	run     *run
	drivers []*driver
	script  sim.Script // of one round

	end  learn.Time // of the round that is being played
	last bool
}

func (s *simulation) start(context.Context) (err error) {
	config := sim.Config{Engine: s.run.settings.Engine(), Names: lists.Map(s.drivers, func(d *driver) string { return d.Name }), Fleet: s.run.rec.graph.Fleet}
	if s.run.alone {
		config.Fleet, _ = overlay.FromEdges(config.Names, nil) // no edge can be wrong
	}
	s.script = sim.Script{Rounds: 1, Time: func(int) learn.Time { return s.end + s.run.rec.offset }, Feed: s.feed, Watch: s.watch}
	s.Network, err = sim.NewNetwork(config)
	return err
}

func (*simulation) stop() {}

func (s *simulation) play(end learn.Time, last bool) error {
	s.end, s.last = end, last
	if err := s.Play(s.script); err != nil {
		return fault{err}
	}
	return nil
}

func (s *simulation) feed(i, _ int) error {
	e, d := s.Engine(i), s.drivers[i]
	for r := range d.readings(s.end) {
		e.Take(r, engine.Origin{Whole: d.Whole})
		offline.CatchUp(e)
	}
	if s.last {
		e.Flush()
		offline.CatchUp(e)
	}
	return nil
}

func (s *simulation) watch(i, _ int) {
	e, d := s.Engine(i), s.drivers[i]
	if s.last {
		e.Settle(s.end + s.run.rec.offset)
	}
	for _, given := range e.Estimates() {
		d.addEstimate(estimate{
			column: slices.Index(e.Models(), given.Model), low: given.Low, high: given.High, reading: math.NaN(),
			timed: timed{given.Time, prediction{given.Value, given.Margin}, given.Suspect()},
		})
	}
	for _, given := range e.StandIns() {
		if given.Source != monitor.Measured {
			given.Reading = math.NaN()
		}
		d.addEstimate(estimate{
			column: len(e.Models()) + slices.Index(s.run.settings.Monitor, given.Column), low: given.Low, high: given.High, reading: given.Reading,
			timed: timed{time: given.Time, prediction: prediction{value: given.Expected}},
		})
	}
	for _, event := range e.Events() {
		d.addEvent(event)
	}
	if s.run.trace != nil {
		d.states = lists.Map(e.Models(), func(m *engine.Model) state { return state{m.Learner().Weights(), m.AppendLinked(nil)} })
	}
}

func (s *simulation) standings(i int) ([]Standing, error) {
	return lists.Map(s.Engine(i).Models(), func(m *engine.Model) Standing {
		report, names, weights := m.Learner().Report(), m.Description().WeightNames(), make(map[string]float64)
		for j, w := range m.Learner().Weights() {
			weights[names[j]] = w
		}
		return Standing{
			Linked: m.AppendLinked(nil), Follows: report.Follows, Weights: weights, Centres: report.Centres,
			Unlike: report.Unlike, Discounted: m.Counts().Spikes + report.Spikes,
		}
	}), nil
}

func (s *simulation) predict(i, m int, values []float64) (estimates []float64, _ error) {
	for row := range slices.Chunk(values, len(s.run.rec.columns)) {
		e, _ := s.Engine(i).Models()[m].Predict(intake.Reading{Columns: s.run.rec.columns, Values: row})
		if e.Uninformed {
			e.Value = math.NaN()
		}
		estimates = append(estimates, e.Value)
	}
	return estimates, nil
}
