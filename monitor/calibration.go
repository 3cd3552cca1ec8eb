package monitor

import "math"

const (
	// errorMemory is over how many steps the errors are measured.
	errorMemory = 300
	// quantileRate is how far one miss widens an interval, as a share of its width.
	quantileRate = 0.05
	// settling is after how many steps of an outage the subject's last value has
	// lost most of its worth.
	settling = 3.0
	// slowRate sets the span, of about 60 steps, over which errors are tested for persistence.
	slowRate = 1.0 / 32

	// A station departs from its companions for a while, as under one wind. The errors
	// of the last biasSpan steps tell how far, and that fades in biasFade steps.
	biasSpan, biasFade = 16, 24

	// missRate is the share of readings that an interval may miss. It is under 5%
	// because the law goes on learning while it is measured, and in an outage does not.
	missRate       = 0.04
	normalQuantile = 1.96
	// maxSurprise caps the square of an error, in its usual ones, that is learned.
	maxSurprise = 16
)

// A calibration measures a tracker's errors against what its filters claim.
type calibration struct {
	Count float64
	// Short and Long are the half-widths of a 95% interval in standard deviations,
	// for the first step of an outage and for a long one. Each follows its misses
	// (Gibbs and Candès, 2021).
	Short, Long float64

	// Lead is the mean square of the model's prediction minus the filter's, Miss that
	// of the filter's error, and Gain the mean of their product.
	Lead, Miss, Gain float64
	// Recent is the running mean of the blind filter's error.
	Recent float64

	// The rest is about the witness's errors. Inflation is their mean square over the
	// claimed variance, and Unexplained their mean square over the subject's variance.
	Inflation, Unexplained float64
	// Slow is the running mean of the errors in standard deviations, and SlowSquare
	// its mean square. Jump is the mean square of their changes, and Last the last.
	Slow, SlowSquare, Jump, Last float64
}

func newCalibration() calibration {
	return calibration{Short: normalQuantile, Long: normalQuantile, Inflation: 1, Unexplained: 1, Jump: 1}
}

// settled returns how much of its worth the subject's last value has lost, so many
// steps into an outage.
func settled(outage int) float64 {
	if outage <= 1 {
		return 0
	}
	return 1 - math.Exp(-float64(outage-1)/settling)
}

// bias returns how much of the recent errors is likely to last so far into an outage.
func (c *calibration) bias(outage int) float64 {
	return c.Recent / 2 * math.Exp(-float64(outage)/biasFade)
}

// margin returns half the width of the interval so many steps into an outage.
func (c *calibration) margin(variance float64, outage int) float64 {
	// The few values that a young law has seen understate how far the column can go.
	youth := 1 + 8/(c.Count+1)
	return (c.Short + settled(outage)*(c.Long-c.Short)) * youth * math.Sqrt(variance)
}

// blend moves an estimate towards the model's prediction, if there is one, as far as
// that has reduced the errors. So a stand-in is no worse than the model.
func (c *calibration) blend(estimate, modelled float64) float64 {
	sure := c.Gain - 2*math.Sqrt(c.Lead*c.Miss/min(c.Count+1, errorMemory)) // two standard errors down
	if !present(modelled) || sure <= 0 {
		return estimate
	}
	return estimate + min(sure/c.Lead, 1)*(modelled-estimate)
}

func (c *calibration) deviation(variance float64) float64 { return math.Sqrt(c.Inflation * variance) }

// persistence returns for how many steps an error lasts: the variance of a long sum
// of errors over that of as many independent ones.
func (c *calibration) persistence() float64 { return c.SlowSquare * (2 - slowRate) / slowRate }

// learn takes in the subject's scaled value z, and what was forecast for it.
func (c *calibration) learn(f forecast, z float64, outage int) {
	c.Count++
	follow := func(width *float64, err, variance float64) {
		miss := 0.0
		if square(err) > square(*width)*variance*f.roughness {
			miss = 1
		}
		*width = min(max(*width*(1+max(quantileRate, 1/math.Sqrt(c.Count+8))*(miss-missRate)), 0.1), 100)
	}
	if follow(&c.Long, z-f.blind, f.blindVariance); outage == 1 {
		follow(&c.Short, z-f.mean, f.variance)
	}

	err := z - f.witnessed
	score := err / c.deviation(f.witnessVariance*f.roughness)
	clipped := min(max(score, -clip), clip)
	c.Slow += slowRate * (clipped - c.Slow)
	// One long excursion, as a slow fault is, must not pass for the usual.
	c.SlowSquare += (min(square(c.Slow), 3*c.SlowSquare+0.05) - c.SlowSquare) / min(c.Count, 4*errorMemory)
	if f.suspect {
		return
	}
	c.Recent += (z - f.alone - c.Recent) / biasSpan
	// The first errors, of a law that knew nothing, are forgotten soon.
	rate := 1 / min(c.Count/2+1, errorMemory)
	c.Inflation = max(c.Inflation*(1+rate*(min(score*score, maxSurprise)-1)), 0.01)
	if lead, miss := f.modelled-f.alone, z-f.alone; math.Abs(lead) < farOut {
		c.Lead, c.Miss, c.Gain = c.Lead+rate*(lead*lead-c.Lead), c.Miss+rate*(miss*miss-c.Miss), c.Gain+rate*(lead*miss-c.Gain)
	}
	c.Unexplained += rate * (min(err*err, maxSurprise) - c.Unexplained)
	c.Jump += rate * (max(square(clipped-c.Last), 1e-6) - c.Jump)
	c.Last = clipped
}
