package replay

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kindred/internal/lists"
	"kindred/internal/netctl/evaluation"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/offline"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
	"kindred/learn"
)

// report writes the page of --report, if it is wanted.
func (x *experiment) report(s *Summary) error {
	if x.Report == "" {
		return nil
	}
	span := fmt.Sprintf("The readings run from %s to %s.", readable(offline.TimeText(x.ends[0])), readable(offline.TimeText(x.ends[len(x.ends)-1])))
	r := evaluation.Report{
		Method: strings.Join(slices.Insert(s.method(), 1, span), " "), Dated: x.input.Clock == input.Dated,
		Monitors: s.monitorsTable(), Events: eventsTable(s.Events),
	}
	for m, model := range s.models() {
		r.Models = append(r.Models, x.reportModel(m, model))
	}
	page, err := offline.NewDraft(x.Report)
	if err != nil {
		return err
	}
	defer page.Discard()
	if err := r.Write(page); err != nil {
		return err
	}
	return page.Commit()
}

// readable spells an ISO 8601 time as prose does.
var readable = strings.NewReplacer("T", " ", ":00Z", "", "Z", "").Replace

func (x *experiment) reportModel(m int, s *ModelSummary) evaluation.Model {
	quantity, description := x.settings.Quantities[s.Target], x.models[m].Description()
	model := evaluation.Model{
		Target: s.Target, Raw: s.RawFeature, Unit: quantity.Unit, DeviceClass: quantity.DeviceClass,
		Verdict: s.verdict(), Groups: s.groupsText(), Predictors: s.resultsTable(), Notes: slices.Concat(s.scoringText(), s.inputText()),
	}
	after, raw := x.together.after, slices.Index(description.Features, s.RawFeature)
	for i, n := range s.Nodes {
		t, heldOut := x.nodes[i].truths[m], x.scored(m, i, true)
		node := evaluation.Node{Name: n.Node, Formula: spell(description, after.standing(i, m)), Note: "has no held-out label", Spacing: t.spacing()}
		if n.HeldOut > 0 {
			node.Note = fmt.Sprintf("%s held out, from %s", output.Count(n.HeldOut, "label"), readable(n.HeldOutFrom))
		} else if x.nodes[i].kept {
			node.Note = "kept its labels"
		}
		for k, sample := range t.samples {
			if heldOut(k) {
				pair := evaluation.Pair{Time: sample.time, Reference: sample.y, Estimate: after.drivers[i].predictions[m][k].value, Raw: math.NaN()}
				if raw >= 0 {
					pair.Raw = t.features(k)[raw]
				}
				node.Pairs = append(node.Pairs, pair)
			}
		}
		model.Nodes = append(model.Nodes, node)
	}
	return model
}

// spacing returns the median time between labels, or their period if that is longer.
func (t *truth) spacing() time.Duration {
	gaps := make([]time.Duration, 0, len(t.samples))
	for k := 1; k < len(t.samples); k++ {
		gaps = append(gaps, t.samples[k].time.Sub(t.samples[k-1].time))
	}
	if slices.Sort(gaps); len(gaps) == 0 {
		return t.period.Length
	}
	return max(gaps[len(gaps)/2], t.period.Length)
}

// spell spells out a model as it stood at the end.
func spell(m learn.Model, s Standing) string {
	if len(s.Weights) == 0 {
		return fmt.Sprintf("%s is a kernel model of %s, with %s", m.Target, strings.Join(m.Features, ", "), output.Count(s.Centres, "centre"))
	}
	weights := lists.Map(m.WeightNames(), func(name string) report.Field[float64] {
		return report.Field[float64]{Name: name, Value: s.Weights[name]}
	})
	const digits = 6 // a large feature's term and the intercept may nearly cancel
	return report.Formula(m.Target, weights, digits)
}
