package monitor

import (
	"math"
	"slices"
)

// A member is one series in a tracker's vector.
type member struct {
	Name  string // of a station; empty for an input
	Scale scale
	// Spread is the mean square of a station's distance from the stations' median.
	Spread float64
	Offset float64 // of an angle, from the subject's

	series *series
}

// align gives a companion the scale on which it has the subject's mean and variance,
// over the steps that they share.
func (c *member) align(subject *member, through int64) {
	own := subject.Scale
	if own.Angle {
		c.Scale, c.Offset = own, matchAngles(subject.series, c.series, through, 0).offset
		return
	}
	c.Scale = standardise(c.series, through, own.Knee != 0)
	if m := matchOf(subject.series, own, c.series, c.Scale, through, 0); m.ratio > 0 {
		c.Scale.Centre, c.Scale.Unit = m.offset+m.ratio*own.Centre, m.ratio*own.Unit
	}
}

func (t *tracker) subject() *member { return &t.Members[len(t.Members)-1] }

func (t *tracker) stations() []member { return t.Members[len(t.Members)-t.Law.Stations:] }

func (t *tracker) companions() []member { return t.stations()[:t.Law.Stations-1] }

func (t *tracker) uses(name string) bool {
	return slices.ContainsFunc(t.companions(), func(m member) bool { return m.Name == name })
}

// read sets t.z to a step's trusted values, scaled, without those of companions
// that are far from the rest. It returns the step's roughness.
func (t *tracker) read(step int64) float64 {
	if t.z = t.z[:0]; t.subject().Scale.Angle {
		t.orient(step)
	}
	inputs, doubters := len(t.Members)-t.Law.Stations, 0
	for i := range t.Members {
		m := &t.Members[i]
		v, marks := m.series.at(step)
		z := m.Scale.to(v)
		switch {
		case !present(v):
		case marks != 0: // never an input
			z, doubters = math.NaN(), doubters+1
		case i < inputs && math.Abs(z) > farOut:
			z = math.NaN()
		}
		t.z = append(t.z, z)
	}
	if 2*doubters > t.Law.Stations { // of all, since the few that are heard may share a fault
		t.readDoubted(step, t.z[inputs:])
	}
	return t.gate.pass(t.z[inputs:], t.stations())
}

// readDoubted sets z to all the companions' values. If most stations doubt themselves, it
// is the world that has changed, and were they left out none could be found sound again.
// But an absurd value that two have exactly is an error code from a source that they share.
func (t *tracker) readDoubted(step int64, z []float64) {
	for i, c := range t.companions() {
		v, _ := c.series.at(step)
		same := func(other member) bool {
			w, _ := other.series.at(step)
			return w == v && other.series != c.series
		}
		if scaled := c.Scale.to(v); math.Abs(scaled) <= farOut || !slices.ContainsFunc(t.stations(), same) {
			z[i] = scaled
		}
	}
}
