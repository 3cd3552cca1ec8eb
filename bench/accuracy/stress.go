package accuracy

import (
	"math"
	"math/rand/v2"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/sim/scenario"
)

// A stress is a change for the worse to the samples of the two-cluster task.
type stress struct {
	name    string
	disturb func(round, node int, s *scenario.Sample, rng *rand.Rand)
	// calm is set if the baseline learns alone without the disturbance.
	calm bool
}

// sentCurve returns parts of the curve in a message of auto-kernel's: the
// count of samples, the noise, and the coefficients.
func sentCurve(m *learn.Message) (count, noise *float64, coefs []float64) {
	const sizeAt = 4
	size := int(m.Stats[sizeAt])
	return &m.Stats[sizeAt+1], &m.Stats[sizeAt+2], m.Stats[sizeAt+3:][:size]
}

func shiftCurve(m *learn.Message, by float64) {
	if _, _, coefs := sentCurve(m); len(coefs) > 0 {
		coefs[0] += by
	}
}

func boast(m *learn.Message) {
	count, noise, _ := sentCurve(m)
	*count, *noise = *count*1e9, *noise/1e9
}

var curveFaults = []fault{
	{"huge coefficients", func(m *learn.Message, _ *rand.Rand) {
		_, _, coefs := sentCurve(m)
		for i := range coefs {
			coefs[i] *= 1e100
		}
	}},
	{"NaN and wrong lengths", func(m *learn.Message, rng *rand.Rand) {
		if at := rng.IntN(len(m.Stats)); rng.IntN(2) == 0 {
			m.Stats[at] = math.NaN()
		} else {
			m.Stats = m.Stats[:at]
		}
	}},
	{"inflated counts", func(m *learn.Message, _ *rand.Rand) { boast(m) }},
	{"slightly off and inflated", func(m *learn.Message, _ *rand.Rand) {
		shiftCurve(m, 0.04)
		boast(m)
	}},
	{"off at times and inflated", func(m *learn.Message, rng *rand.Rand) {
		if rng.IntN(10) == 0 {
			shiftCurve(m, rng.NormFloat64()/2)
		}
		boast(m)
	}},
	{"sound φ, wild ψ", func(m *learn.Message, _ *rand.Rand) { shiftPsi(m, 100) }},
	{"one random number", func(m *learn.Message, rng *rand.Rand) {
		m.Stats[rng.IntN(len(m.Stats))] = 1000 * rng.NormFloat64()
	}},
}

var stresses = []stress{
	{name: "2% of labels are 999.9, −9999 or 1e300", calm: true, disturb: func(_, _ int, s *scenario.Sample, rng *rand.Rand) {
		if rng.IntN(50) == 0 {
			s.Y = []float64{999.9, -9999, 1e300}[rng.IntN(3)]
		}
	}},
	{name: "every label is 999.9 in rounds 1,150 to 1,200", calm: true, disturb: func(round, _ int, s *scenario.Sample, _ *rand.Rand) {
		if 1150 <= round && round < 1200 {
			s.Y = 999.9
		}
	}},
	{name: "every second node has no labels", calm: true, disturb: func(_, node int, s *scenario.Sample, _ *rand.Rand) {
		if (node+node/4)%2 == 0 {
			s.Y = math.NaN()
		}
	}},
	{name: "5% of samples have labels", disturb: func(_, _ int, s *scenario.Sample, rng *rand.Rand) {
		if rng.IntN(20) > 0 {
			s.Y = math.NaN()
		}
	}},
	{name: "a column changes its law in round 1,150", disturb: func(round, node int, s *scenario.Sample, _ *rand.Rand) {
		if round >= 1150 && node%4 == 1 {
			s.Clean, s.Y = s.Clean+s.X[0]*s.X[1], s.Y+s.X[0]*s.X[1]
		}
	}},
	{name: "offsets drift apart", disturb: func(round, node int, s *scenario.Sample, _ *rand.Rand) {
		offset := 0.3 * math.Sin(float64(round)/200+float64(node))
		s.Clean, s.Y = s.Clean+offset, s.Y+offset
	}},
}

func (k stress) of(s scenario.Scenario) scenario.Scenario {
	source := s.Source
	s.Screened = true
	s.Source = func(rng *rand.Rand, nodes int) scenario.Generator {
		generate := source(rng, nodes)
		return func(round, node int, sample *scenario.Sample) {
			generate(round, node, sample)
			k.disturb(round, node, sample, rng)
		}
	}
	return s
}

// stressRows holds auto-kernel to within 1 dB of learning alone.
func stressRows(l *lab) {
	task := scenario.TwoClusters(1).Scenario
	add := func(name string, s scenario.Scenario, alone float64) {
		l.compare("Error, dB: "+name, l.finalErrors(s, autoKernel)[0], report.AtMost(alone+1), "alone", alone)
	}
	calm := l.finalErrors(task, autoKernelAlone)[0]
	for _, f := range curveFaults {
		// Every other node of the grid has one of these beside it, of its kind.
		add("faulty peers, "+f.name, f.at(task, 4, 7, 12, 15), calm)
	}
	for _, k := range stresses {
		alone := calm
		if !k.calm {
			alone = l.finalErrors(k.of(task), autoKernelAlone)[0]
		}
		add(k.name, k.of(task), alone)
	}
}
