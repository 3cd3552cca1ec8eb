package demo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"kindred/client"
	"kindred/internal/netctl/demo/town"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// The stations that die and that drift. The second's make does not respond to heat.
	dying, drifting = 4, 6
	// driftPerStep is in °C, and half a thermometer's noise.
	driftPerStep = 0.1
	// faultSteps is a day, over which the temperature rises and falls.
	faultSteps = 24
	// missWithin is ample time for the nodes to find that a board has died.
	missWithin = 30 * time.Second
	// tellEvery is the steps between lines.
	tellEvery = 4
)

// faults kills one board and has another's thermometer drift, and goes on until
// the fleet has dealt with both, or time is up.
func (d *Demo) faults(ctx context.Context) error {
	dead, faulty := d.stations[dying], d.stations[drifting]
	dead.kill()
	d.display.say(fmt.Sprintf("\n3. The nodes also watch each other's temperatures. At %s, %s is killed,\n   and the thermometer of %s begins to drift by %g °C an hour.\n   The clock stands still for the few seconds that it takes to miss a board.\n\n",
		clock(town.Time(d.rows)), dead.process.Name, faulty.process.Name, driftPerStep))
	var (
		misses   = make(map[int64]float64) // of the stand-ins, by time
		alarm    *report.Event
		missedBy = time.Now().Add(missWithin)
		standIn  *controlv1.Prediction
	)
	for step := 1; step <= faultSteps+overtimeSteps && (step <= faultSteps || alarm == nil); step++ {
		faulty.TempError += driftPerStep
		err := d.step(ctx)
		if err == nil {
			standIn, err = d.standIn(ctx, dead)
		}
		// Nodes take some real seconds to miss a board, for which the town's fast clock stands still.
		for err == nil && standIn == nil && time.Now().Before(missedBy) {
			<-d.tick
			standIn, err = d.standIn(ctx, dead)
		}
		if err == nil && alarm == nil {
			if alarm, err = raised(ctx, faulty); alarm != nil {
				d.display.say(fmt.Sprintf("   %s  %s raises an alarm: its %s is %s since %s\n", clock(alarm.Raised), alarm.Node, alarm.Column, alarm.Kind, clock(alarm.Start)))
			}
		}
		if err != nil {
			return err
		}
		if _, seen := misses[standIn.GetTime()]; standIn == nil || seen {
			continue
		}
		at := time.Unix(0, standIn.GetTime())
		truth := dead.Read(int(at.Sub(town.Start) / town.RowEvery))[town.Temp]
		if misses[standIn.GetTime()] = standIn.GetValue() - truth; len(misses)%tellEvery == 1 {
			d.display.say(fmt.Sprintf("   %s  %s says that %s has %4.1f °C (%4.1f to %4.1f); it has %4.1f\n",
				clock(at), standIn.GetSpeaker(), standIn.GetNode(), standIn.GetValue(), standIn.GetLow(), standIn.GetHigh(), truth))
		}
	}
	d.display.say("\n" + faultsVerdict(dead, faulty, misses, alarm))
	return d.display.err
}

// standIn returns the latest that any node has for a dead one, or nil.
func (d *Demo) standIn(ctx context.Context, dead *station) (latest *controlv1.Prediction, err error) {
	replies := make([]*controlv1.CurrentResponse, len(d.stations))
	err = d.each(func(i int, s *station) (err error) {
		replies[i], err = client.Current(ctx, s.node)
		return err
	})
	for _, reply := range replies {
		for _, p := range reply.GetPredictions() {
			if p.GetNode() == dead.process.Name && p.Value != nil && p.GetTime() > latest.GetTime() {
				latest = p
			}
		}
	}
	return latest, err
}

// raised returns a station's open event about its own thermometer, or nil.
func raised(ctx context.Context, s *station) (*report.Event, error) {
	reply, err := client.Events(ctx, s.node)
	open := report.NewEvents([]*controlv1.EventsResponse{reply}).Open()
	if i := slices.IndexFunc(open, func(e report.Event) bool { return e.Node == s.process.Name && e.Column == "temp" }); i >= 0 {
		return &open[i], err
	}
	return nil, err
}

func faultsVerdict(dead, faulty *station, misses map[int64]float64, alarm *report.Event) string {
	standIns := output.Line("No node has stood in for %s yet.", dead.process.Name)
	if len(misses) > 0 {
		standIns = output.Line("The temperature of %s goes on, with an error of %.2f °C.", dead.process.Name, rms(slices.Collect(maps.Values(misses))))
	}
	if alarm == nil {
		return standIns + output.Line("The drift of %s has not been noticed yet.", faulty.process.Name)
	}
	return standIns + output.Line("The drift was named at %s, and traced back to %s.", clock(alarm.Raised), clock(alarm.Start))
}

func clock(t time.Time) string { return t.UTC().Format("2 Jan 15:04") }
