package replay

import (
	"cmp"
	"fmt"
	"slices"

	"kindred/internal/lists"
	"kindred/internal/netctl/output"
)

// A Quality says whether a model is any good.
type Quality string

// The qualities, by the share of the labels' variance that the model explains.
const (
	Good    Quality = "good"
	Fair    Quality = "fair"
	Poor    Quality = "poor"
	Unrated Quality = "unknown"

	goodShare = 0.7 // the US EPA's target for the R² of a PM2.5 sensor
	fairShare = 0.5 // below it, the errors vary more than what is explained
)

// A Verdict says what learning together does to the error.
type Verdict string

// The verdicts.
const (
	Helps   Verdict = "helps"
	Same    Verdict = "same"
	Hurts   Verdict = "hurts"
	Unknown Verdict = "unknown"
)

// fewestLabels give an RMSE to about a fifth, and fewer are no ground for a verdict.
const fewestLabels = 10

// noticeable is the least change in an error that is worth a fleet's trouble.
const noticeable = 0.02

// against compares a score with a baseline's.
func (s Score) against(baseline Score) Verdict {
	switch {
	case s.RMSE == nil || baseline.RMSE == nil:
		return Unknown
	case *s.RMSE < *baseline.RMSE*(1-noticeable):
		return Helps
	case *s.RMSE > *baseline.RMSE*(1+noticeable):
		return Hurts
	}
	return Same
}

func (r Result) againstAfterStop(rival Result) Verdict {
	return r.beside(rival).AfterStop.against(rival.AfterStop)
}

func (s Score) quality() Quality {
	switch {
	case s.Explained == nil:
		return Unrated
	case *s.Explained >= goodShare:
		return Good
	case *s.Explained >= fairShare:
		return Fair
	}
	return Poor
}

// judge sets the quality and the verdicts. A model is judged after labels stop, as
// it is then that it is needed, if there is a score for that.
func (s *ModelSummary) judge() {
	s.Verdict, s.VerdictAfterStop = Unknown, Unknown
	if len(s.Nodes) > 1 {
		s.Verdict, s.VerdictAfterStop = s.Together.against(s.Alone.Score), s.Together.againstAfterStop(s.Alone)
	}
	if s.Quality = s.Together.AfterStop.quality(); s.Scored < fewestLabels {
		s.Quality = Unrated
	} else if s.Quality == Unrated {
		s.Quality = s.Together.quality()
	}
}

// verdict says in sentences whether the model is any good, and then whether the fleet helps.
func (s *ModelSummary) verdict() []string {
	switch {
	case s.Counts.Labelled == 0:
		return []string{fmt.Sprintf("No verdict: every label of %s is stuck at one value, so there is nothing to learn.", s.Target)}
	case s.Scored < fewestLabels:
		return []string{"No verdict: there are too few labels to score. Each node's first is part of the warm-up, as is the first tenth of the rounds."}
	case s.Together.RMSE == nil || s.Alone.RMSE == nil:
		return []string{fmt.Sprintf("No verdict: %s did not finish both together and alone.", s.Algorithm)}
	}
	return slices.Concat(s.qualityText(), s.rivalsText(), s.fleetText())
}

func (s *ModelSummary) qualityText() []string {
	next, after := s.Together.Score, s.Together.AfterStop
	figure := func(s Score) string { return fmt.Sprintf("%s (R² %.2f)", output.Number(*s.RMSE), *s.Explained) }
	switch {
	case s.Quality == Unrated:
		return []string{fmt.Sprintf("The model cannot be judged: %s is constant in the labels that were scored.", s.Target)}
	case after.Explained != nil && next.Explained != nil:
		return []string{fmt.Sprintf("The model is %s. After labels stop its error is %s. While they come it is %s.", s.Quality, figure(after), figure(next))}
	case after.Explained != nil:
		return []string{fmt.Sprintf("The model is %s. After labels stop its error is %s.", s.Quality, figure(after))}
	}
	why := cmp.Or(output.If(after.RMSE != nil, "the held-out labels are constant"),
		"no held-out label has an estimate, since none is left after the cut, or the features include a target")
	return []string{fmt.Sprintf("The model is %s while labels come: its error is %s.", s.Quality, figure(next)), "How it does after labels stop is unknown: " + why + "."}
}

// rivalsText names the baselines that beat the model.
func (s *ModelSummary) rivalsText() (sentences []string) {
	if s.Raw != nil && s.Together.AfterStop.against(s.Raw.AfterStop) == Hurts {
		sentences = append(sentences, fmt.Sprintf("After labels stop it is worse than %s with no calibration.", s.RawFeature))
	}
	if s.Together.againstAfterStop(s.LeastSquares) == Hurts || s.Together.AfterStop.against(s.Pooled.AfterStop) == Hurts {
		sentences = append(sentences, "After labels stop, plain least squares does better.")
	}
	return sentences
}

func (s *ModelSummary) fleetText() (sentences []string) {
	if len(s.Nodes) == 1 {
		return []string{"No verdict on the fleet: there is only one node. If a column names the nodes, give it as --node-column."}
	}
	say := func(when string, verdict Verdict, of func(Scores) Score) {
		nodes := make(map[Verdict]int)
		for _, n := range s.Nodes {
			nodes[of(n.Together).against(of(n.Alone))]++
		}
		effect := map[Verdict]string{Helps: "helps", Same: "makes little difference to", Hurts: "hurts"}[verdict]
		sentences = append(sentences, fmt.Sprintf("%s, learning together %s this fleet: the error is %s alone. It is lower on %d of %d nodes, and higher on %d.",
			when, effect, relative(*of(s.Together.beside(s.Alone)).RMSE, *of(s.Alone.Scores).RMSE), nodes[Helps], len(s.Nodes)-nodes[Unknown], nodes[Hurts]))
	}
	if s.VerdictAfterStop != Unknown {
		say("After labels stop", s.VerdictAfterStop, func(s Scores) Score { return s.AfterStop })
	}
	unlabelled := lists.Filter(s.Nodes, func(n NodeSummary) bool { return n.Together.AfterStop.RMSE != nil && n.Alone.AfterStop.RMSE == nil })
	if len(unlabelled) > 0 {
		sentences = append(sentences, fmt.Sprintf("With no label before the stop, these have an estimate only together, and are not compared: %s.",
			output.Some(lists.Map(unlabelled, func(n NodeSummary) string { return n.Node }))))
	}
	say("While labels come", s.Verdict, func(s Scores) Score { return s.Score })
	return sentences
}

// relative says how one error stands to another.
func relative(rmse, baseline float64) string {
	switch {
	case rmse == baseline:
		return "the same as"
	case rmse < baseline:
		return fmt.Sprintf("%.1f%% lower than", 100*(1-rmse/baseline))
	case rmse < 2*baseline:
		return fmt.Sprintf("%.1f%% higher than", 100*(rmse/baseline-1))
	}
	return "over twice as high as"
}
