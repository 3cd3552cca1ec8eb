package autokernel

import "math"

// A frame is the part of a feature's scaled range over which a curve's atoms
// are laid out. A range is often a sensor's limits, of which the readings fill a
// small part, and atoms spread over all of it would be too coarse there.
//
// A frame is the range halved some number of times, and moved by eighths of its
// own width. So it is exact on any processor, and nodes whose readings are alike
// mostly have the same one.
type frame struct{ centre, radius float64 }

var wholeRange = frame{0, 1}

// minRadius is reached by a feature that does not vary.
const minRadius = 1.0 / (1 << 20)

// place returns the scaled feature u as the atoms see it, from −1 to 1.
func (f frame) place(u float64) float64 { return clamp((u-f.centre)/f.radius, -1, 1) }

func (f frame) holds(u float64) bool { return math.Abs(u-f.centre) <= f.radius }

func (f frame) possible() bool { return f.radius >= minRadius && math.Abs(f.centre)+f.radius <= 1 }

// around returns the narrowest frame that is room times as wide as low to high.
func around(low, high, room float64) frame {
	radius := 1.0
	for radius > minRadius && radius >= room*(high-low) {
		radius /= 2
	}
	step := radius / 4
	return frame{clamp(step*math.Round((low+high)/2/step), radius-1, 1-radius), radius}
}

// follow returns the frame for count samples from low to high. A curve has to
// find its terms again in a new frame, so f is kept while it serves.
func (f frame) follow(low, high float64, count int) frame {
	// A third more is enough wherever the steps fall. Few samples get more, as
	// they show less of where the next ones will be.
	room := 4.0/3 + 16/float64(count)
	// Samples near a threshold must not move it to and fro, and a few that lie
	// close together may be the start of a slow sweep.
	hysteresis := 1.3 + 256/float64(count)
	if f.holds(low) && f.holds(high) && f.radius <= around(low, high, hysteresis*room).radius {
		return f
	}
	return around(low, high, room)
}
