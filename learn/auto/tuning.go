package auto

// A Tuning holds the constants of the model in docs/auto.md, whose equations are
// cited by number. Users never set them: they are here for tests and benchmarks to
// vary. Times are in gaps, the usual time between a node's labels.
type Tuning struct {
	Trends [trends]Trend // indexed by [GroupSlow] and the rest

	// GainPrior is the inverse variance of a gain before any evidence (6).
	GainPrior float64
	// Doubt is the evidence, in labels, at which the odds of there being any trend are
	// halved. They go on falling, as a false one costs more once the weights are exact.
	Doubt float64
	// Evidence is how many labels' evidence sets the gains. A young node keeps only
	// a share of its life, since what helped it then says little about later.
	Evidence, EvidenceShare float64
	// Outlier is the squared error, in units of the noise, beyond which a label
	// counts for less as evidence and in a neighbour's trends.
	Outlier float64

	// Difference is the variance of a node's difference from its group, in units of
	// the noise, that is assumed until it has DifferenceLabels labels to show it (3).
	Difference, DifferenceLabels float64
	// These say how many deviations beyond chance it takes to believe a difference
	// (3), and to refuse a link (7).
	DifferenceDeviations, LinkDeviations float64
	// CloseGap is the mean squared distance between two models' predictions, in units
	// of the noise, up to which they are similar. They are also similar if, offsets
	// apart, that distance is under SlopeGap of the target's variance.
	CloseGap, SlopeGap float64
	// NoiseRatio parts two nodes. It is well under the 100 of a unit that is off by ten.
	NoiseRatio float64

	// Leak is the share of a pool that a node's own labels replace in each round. It
	// lets a pool reach about seven hops.
	Leak float64
	// Trust bounds how much more, or less, a node's labels count in the pools for
	// being less noisy than the others', or more.
	Trust float64
	// Lag is how far a node's last label must be behind its neighbours' before it
	// follows them (4). Labels that come at random are seldom that far apart.
	Lag float64
	// Wander is how much variance, in units of the noise, the weights are taken to
	// gain as the time since the last label grows by a factor of e (9).
	Wander float64

	// Without names a part to leave out, to show what it earns.
	Without Part
}

// A Trend holds the constants of one trend (5).
type Trend struct {
	Memory float64 // in which a label's weight falls by a factor of e
	Life   float64 // in which the trend does, once labels stop
	// Prior is how many rows of no residual hold it back, and Stiffness how much more
	// they hold back its slopes than its offset.
	Prior, Stiffness float64
	Gain             float64 // what its gain is expected to be, if it is of use
}

// The trends of equation (1), in the order in which they get to explain an error.
const (
	GroupSlow = iota
	GroupFast
	OwnSlow
	OwnFast
	trends
)

// A Part is a piece of the model that can be left out.
type Part string

// The parts other than the trends.
const (
	Difference Part = "own difference"
	Ageing     Part = "ageing"
	Fading     Part = "fading"
	Changes    Part = "changes of law"
)

// Parts lists the trends by index, and then the rest.
var Parts = []Part{"group's slow trend", "group's fast trend", "own slow trend", "own fast trend", Difference, Ageing, Fading, Changes}

// Defaults returns the constants of [Algorithm]. They were chosen on the tasks of
// the benchmark.
func Defaults() Tuning {
	return Tuning{
		Trends: [trends]Trend{
			GroupSlow: {Memory: 30, Life: 50, Prior: 5, Stiffness: 1, Gain: 0.9},
			GroupFast: {Memory: 1.1, Life: 8, Prior: 0.4, Stiffness: 1, Gain: 0.6},
			OwnSlow:   {Memory: 40, Life: 50, Prior: 4, Stiffness: 1},
			OwnFast:   {Memory: 3, Life: 8, Prior: 0.2, Stiffness: 2},
		},
		GainPrior: 20, Doubt: 400, Evidence: 400, EvidenceShare: 0.4, Outlier: 25,
		Difference: 0.1, DifferenceLabels: 20,
		DifferenceDeviations: 2.5, LinkDeviations: 3,
		CloseGap: 4, SlopeGap: 0.15, NoiseRatio: 40,
		Leak: 0.02, Trust: 4, Lag: 25, Wander: 0.4,
	}
}
