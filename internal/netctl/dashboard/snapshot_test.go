package dashboard

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kindred/client"
	controlv1 "kindred/proto/kindred/control/v1"
)

// poll returns the snapshot after s, with nodes of one letter each. The letters of
// a word are all linked, and a capital letter is a node that does not answer.
func poll(s *snapshot, now time.Time, words string) *snapshot {
	var members []client.Member
	var answers []client.Answer[replies]
	for word := range strings.FieldsSeq(words) {
		letters := strings.Split(strings.ToLower(word), "")
		for i, name := range letters {
			member := client.Member{Member: &controlv1.Member{Name: name}}
			estimate := &controlv1.EstimateResponse{Node: name, Target: "y", Linked: slices.Delete(slices.Clone(letters), i, i+1)}
			answer := client.Answer[replies]{Member: member, Value: replies{estimate: estimate}}
			if word[i:i+1] != name {
				answer.Err = errors.New("no answer")
			}
			members, answers = append(members, member), append(answers, answer)
		}
	}
	return s.next(now, members, answers, nil)
}

func TestLostNodesHaveNoGroupAndStayOnShowForADay(t *testing.T) {
	const lost = -1
	s, now := new(snapshot), time.Now()
	for _, step := range []struct {
		words string
		want  map[string]int
	}{
		{"ab cde f", map[string]int{"a": 2, "b": 2, "c": 1, "d": 1, "e": 1, "f": 3}},
		{"Ab cd", map[string]int{"a": lost, "b": 2, "c": 1, "d": 1, "e": lost, "f": lost}},
		{"cd", map[string]int{"a": lost, "b": lost, "c": 1, "d": 1}},
	} {
		s, now = poll(s, now, step.words), now.Add(forgetAfter*2/3)
		got := make(map[string]int)
		for _, node := range s.view("y", false).Nodes {
			if got[node.Name] = lost; node.Lost == "" {
				got[node.Name] = node.Model.Group
			}
		}
		if diff := cmp.Diff(step.want, got); diff != "" {
			t.Errorf("after %q:\n%s", step.words, diff)
		}
	}
}

func TestValuesAreReadingsOrElseMarkedEstimates(t *testing.T) {
	says := func(predictions ...*controlv1.Prediction) record {
		return record{replies: replies{current: &controlv1.CurrentResponse{Predictions: predictions, Readings: []*controlv1.Reading{{Column: "t", Value: 85}}}}}
	}
	of := func(node string, estimate float64, reading *float64) *controlv1.Prediction {
		return &controlv1.Prediction{Node: node, Speaker: "sound", Column: "t", Value: &estimate, Target: reading, Monitored: true}
	}
	s := &snapshot{nodes: map[string]record{
		"sound": says(of("sound", 20, new(21.0)), of("dead", 22, nil), of("plain", 23, nil)),
		"coded": says(&controlv1.Prediction{Node: "coded", Column: "t", Value: new(24.0)}),
		"plain": says(),
		"dead":  {silence: "lost"},
	}}
	want := map[string]*value{"sound": {Value: 21}, "coded": {Value: 24, Estimated: true}, "plain": {Value: 85}, "dead": {Value: 22, Estimated: true, Speaker: "sound"}}
	if diff := cmp.Diff(want, s.values("t")); diff != "" {
		t.Error(diff)
	}
}

func TestDegreesKeepTheirShapeAcrossTheDateLine(t *testing.T) {
	s := &snapshot{nodes: map[string]record{
		"a":   {member: client.Member{Member: &controlv1.Member{Position: &controlv1.Position{X: 60, Y: 179}}}},
		"gps": {replies: replies{current: &controlv1.CurrentResponse{Readings: []*controlv1.Reading{{Column: "lat", Value: 61}, {Column: "lon", Value: -179}}}}},
	}}
	// At 60° north, two degrees of longitude are as long as one of latitude.
	at := s.positions(true)
	if east, north := at["gps"].X-at["a"].X, at["gps"].Y-at["a"].Y; math.Abs(east-1) > 1e-9 || north != 1 {
		t.Errorf("it lies %g east and %g north", east, north)
	}
}
