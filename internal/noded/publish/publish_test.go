package publish

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kindred/internal/noded/broker"
	"kindred/internal/settings"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

func TestPredictionMessages(t *testing.T) {
	for want, p := range map[string]*controlv1.Prediction{
		`"value":3,"estimated":false,"prediction":2,"low":1.5,"high":2.5,"suspect":false`:         {Value: new(2.0), Low: new(1.5), High: new(2.5), Target: new(3.0)},
		`"value":2,"estimated":true,"prediction":2,"low":null,"high":null,"suspect":true`:         {Value: new(2.0), Estimated: true, Suspect: true},
		`"value":0,"estimated":false,"prediction":null,"low":null,"high":null,"suspect":false`:    {Target: new(0.0)},
		`"value":null,"estimated":false,"prediction":null,"low":null,"high":null,"suspect":false`: {Estimated: true},
	} {
		if got := string(encode(newPrediction(p))); got != `{"time":"1970-01-01T00:00:00Z",`+want+"}" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEventsThatAreOverAtTheStartAreNotPublished(t *testing.T) {
	started := learn.TimeOf(time.Now())
	at := func(step int) int64 { return int64(started.Add(time.Duration(step) * time.Minute)) }
	event := func(column, kind string, raised int, end *int64) *controlv1.WatchResponse {
		return &controlv1.WatchResponse{Events: []*controlv1.Event{{Node: "a", Column: column, Kind: kind, Raised: at(raised), End: end}}}
	}
	silentUntil := func(end int) *controlv1.WatchResponse {
		batch := new(controlv1.WatchResponse)
		for step := -9; step < end; step++ {
			batch.Predictions = append(batch.Predictions, &controlv1.Prediction{Node: "a", Column: "t", Time: at(step), Flag: "silent", History: true})
		}
		return batch
	}
	const week = 7 * 24 * 60
	for name, c := range map[string]struct {
		batches []*controlv1.WatchResponse
		want    string
	}{
		"the node's own outage":  {[]*controlv1.WatchResponse{event("t", "silent", -9, nil), silentUntil(2), event("t", "silent", -9, new(at(2)))}, ""},
		"a long outage":          {[]*controlv1.WatchResponse{event("t", "silent", -week, nil), event("t", "silent", -week, new(at(0)))}, ""},
		"a sensor that stays so": {[]*controlv1.WatchResponse{event("t", "silent", -9, nil), silentUntil(5), event("t", "silent", -9, new(at(5)))}, "silent ended"},
		"told before the stop":   {[]*controlv1.WatchResponse{event("t", "high", -99, new(at(-5)))}, "ended"},
		"after the start":        {[]*controlv1.WatchResponse{event("t", "high", 1, nil), event("t", "high", 1, new(at(2)))}, "high ended"},
		"the step of the start":  {[]*controlv1.WatchResponse{event("t", "high", -1, nil)}, "high"},
		"a model's":              {[]*controlv1.WatchResponse{event("y", "stuck", -9, nil), event("y", "changed", 1, new(at(1)))}, "stuck changed"},
		"found in a file":        {[]*controlv1.WatchResponse{event("y", "changed", -week, new(at(-week)))}, ""},
	} {
		f := eventFilter{started: started}
		var got []string
		for _, batch := range c.batches {
			for _, e := range f.pick(batch, started) {
				got = append(got, newEvent(e).Type)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	discovery := regexp.MustCompile(`^homeassistant/(sensor|binary_sensor|event)/[\w-]+/[\w-]+/config$`)
	state := regexp.MustCompile(`^kindred/[\w-]+/([\w-]+/)?\w+$`)
	owners := make(map[string]string)
	for _, name := range []string{"a_b", "a/b", "a+b", "a#b", "$SYS", "Zürich", "{{ 1 }}"} {
		for topic, e := range (Config{}).entities(Subject{Name: name, Targets: []string{name, "y"}, Monitored: []string{name + "2"}}) {
			if !discovery.MatchString(topic) || !state.MatchString(e.State) || strings.Contains(e.Template, name) {
				t.Errorf("%q gives %s: %+v", name, topic, e)
			}
			if other, taken := owners[e.UniqueID]; taken {
				t.Errorf("%q and %q share the id %s", name, other, e.UniqueID)
			}
			owners[e.UniqueID] = name
		}
	}
}

func TestEntities(t *testing.T) {
	c := Config{Columns: map[string]settings.Quantity{"t": {Unit: "°C"}}}
	quantities := map[string]settings.Quantity{"pm": {Unit: "µg/m³"}, "e": {Unit: "kWh", DeviceClass: "energy"}}
	for want, node := range map[string]Subject{
		`estimated prediction online
		 event event
		 prediction prediction µg/m³ measurement online
		 unlike model online
		 value prediction µg/m³ measurement online`: {Targets: []string{"pm"}},

		`e_estimated e/prediction online
		 e_prediction e/prediction kWh online
		 e_unlike e/model online
		 e_value e/prediction kWh online
		 event event
		 pm_estimated pm/prediction online
		 pm_prediction pm/prediction µg/m³ measurement online
		 pm_unlike pm/model online
		 pm_value pm/prediction µg/m³ measurement online`: {Targets: []string{"pm", "e"}},

		`estimated pm/monitor
		 event event
		 prediction prediction µg/m³ measurement online
		 problem pm/monitor
		 t_estimated t/monitor
		 t_problem t/monitor
		 t_value t/monitor °C measurement
		 unlike model online
		 value pm/monitor µg/m³ measurement`: {Targets: []string{"pm"}, Monitored: []string{"pm", "t"}},
	} {
		node.Name, node.Quantities = "n", quantities
		short := strings.NewReplacer("kindred/n/availability", "online", "kindred_n_", "", "kindred/n/", "")
		var got []string
		for e := range maps.Values(c.entities(node)) {
			got = append(got, short.Replace(strings.Join([]string{e.UniqueID, e.State, e.Unit, e.StateClass, e.Availability}, " ")))
		}
		slices.Sort(got)
		if diff := cmp.Diff(strings.Fields(want), strings.Fields(strings.Join(got, " "))); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", node, diff)
		}
	}
}

func TestASpeakerUsesTheTopicOfTheDeadBoard(t *testing.T) {
	for want, parents := range map[string][2]string{
		"kindred/a/t/monitor":     {"", ""},
		"farm/a/t/monitor":        {"farm/box1", "farm/box2/"},
		"home/a/sensor/t/monitor": {"home/a/sensor", "home/b/sensor"},
	} {
		own := Config{Topic: parents[0]}.topics(Subject{Name: "a"}).monitor("a", "t")
		spoken := Config{Topic: parents[1]}.topics(Subject{Name: "b"}).monitor("a", "t")
		if own != want || spoken != want {
			t.Errorf("with the topics %q, a uses %s and b uses %s; want %s", parents, own, spoken, want)
		}
	}
}

func TestWhatHomeAssistantRejectsIsRefused(t *testing.T) {
	one, mqtt := Subject{Targets: []string{"y"}}, broker.Config{Broker: "pi"}
	for _, c := range []struct{ unit, class, want string }{
		{"ug/m3", "pm25", "write μg/m³"},
		{"C", "temperature", "write °C"},
		{"l/min", "volume_flow_rate", "write L/min"},
		{"mw", "power", "write mW or MW"},
		{"mg/m³", "ozone", "write ppb or ppm or μg/m³"},
		{"", "PM2.5", "write pm25"},
		{"ppb", "NO2", "write nitrogen_dioxide"},
		{"pH", "ph", "has no unit"},
		{"", "timestamp", "for numbers"},
		{"\u00b5g/m³", "pm25", ""},
		{"\u03bcg/m³", "PM25", ""},
		{"kWh", "energy", ""},
		{"EUR", "monetary", ""},
		{"furlongs", "", ""},
	} {
		err := Config{Quantity: settings.Quantity{Unit: c.unit, DeviceClass: c.class}}.Validate(one, mqtt)
		if (err == nil) != (c.want == "") || err != nil && !strings.HasSuffix(err.Error(), c.want) && !strings.Contains(err.Error(), c.want+":") {
			t.Errorf("%s, %s: got error %v, want %q", c.unit, c.class, err, c.want)
		}
	}
	two := Subject{Targets: []string{"y", "z"}, Quantities: map[string]settings.Quantity{"z": {Unit: "F", DeviceClass: "temperature"}}}
	for want, c := range map[string]Config{
		"write homeassistant": {DiscoveryPrefix: "homeassistant/"},
		"say which column":    {Quantity: settings.Quantity{Unit: "m"}},
		`columns has "x"`:     {Columns: map[string]settings.Quantity{"x": {}}},
		"z: the unit":         {},
	} {
		if err := c.Validate(two, mqtt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
