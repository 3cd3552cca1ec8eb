//go:build integration

package browser

import (
	"context"
	"fmt"
	"math"
	"net"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"google.golang.org/grpc"

	"kindred/internal/netctl/demo/town"
	controlv1 "kindred/proto/kindred/control/v1"
)

func TestIntegrationDashboardSuitsAnySizeAndScreen(t *testing.T) {
	p := newPage(t)
	for _, size := range []int{3, 12, 200} {
		url := serveDashboard(t, serveMocks(t, size))
		for _, l := range looks {
			colour := map[string]string{"dark": "group"}[l.name]
			p.open(url+"#node=n03&colour="+colour, l)
			p.await(fmt.Sprintf(`document.querySelectorAll("#map .node").length == %d && document.querySelector("#terms tr")`, size))
			p.await(`document.querySelector("#map .lost.estimated") && document.querySelector("#charts .event") && document.querySelector("#timeline .silent")`)
			p.await(`document.querySelector("#trouble").hidden && document.querySelector("#charts .stand-in")`)
			p.inspect(fmt.Sprintf("dashboard-%d-%s", size, l.name))
		}
	}
}

func TestIntegrationDashboardOfAColumnWithNoModelFitsAPhone(t *testing.T) {
	p, url := newPage(t), serveDashboard(t, serveMocks(t, 6))
	const headings = `document.querySelector("#nodes").parentElement.tHead.innerText.trim().split("\t").join()`
	p.open(url+"#node=n03", looks[0])
	p.await(`document.querySelector("#terms tr") && ` + headings + ` == "Node,Value,Group,Error,Alone,Label age,State"`)
	p.open(url+"#node=n03&column=raw", looks[0])
	p.await(`document.querySelector("#charts .line") && ` + headings + ` == "Node,Value,State"`)
	p.inspect("dashboard-no-model")

	p.do(chromedp.EmulateViewport(looks[2].width, 900))
	p.await(`[...document.querySelectorAll("#map .dot, #charts .line, #timeline .bar")].every((mark) =>
		mark.getBoundingClientRect().right <= mark.closest("svg").getBoundingClientRect().right)`)
	p.inspect("dashboard-no-model-phone")
}

// A mock answers as one node of a fleet that would be too costly to run. The
// first node is dead and the second speaks for it; the third has a sensor that reads high.
type mock struct {
	controlv1.UnimplementedControlServiceServer
	i       int
	members []*controlv1.Member
}

var mockNow = time.Date(2026, 6, 10, 15, 0, 0, 0, time.UTC).UnixNano()

func hoursAgo(hours float64) int64 { return mockNow - int64(hours*float64(time.Hour)) }

// serveMocks returns the address of one of them.
func serveMocks(t *testing.T, size int) string {
	members := make([]*controlv1.Member, size)
	for i := range members {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		s := town.NewSensor(i, 1)
		members[i] = &controlv1.Member{Name: town.Name(i), Address: listener.Addr().String(), Lost: i == 0, Position: &controlv1.Position{X: s.X, Y: s.Y}}
		server := grpc.NewServer()
		controlv1.RegisterControlServiceServer(server, mock{i: i, members: members})
		go func() { _ = server.Serve(listener) }() // until Stop
		t.Cleanup(server.Stop)
	}
	members[1].Name = markup
	return members[1].Address
}

func (m mock) name() string { return m.members[m.i].Name }

func (m mock) peers() (names []string) {
	for _, j := range []int{m.i - town.Makes, m.i + town.Makes} {
		if 0 < j && j < len(m.members) {
			names = append(names, m.members[j].Name)
		}
	}
	return names
}

func (m mock) Members(context.Context, *controlv1.MembersRequest) (*controlv1.MembersResponse, error) {
	return &controlv1.MembersResponse{Node: m.name(), Members: m.members}, nil
}

func (m mock) Status(context.Context, *controlv1.StatusRequest) (*controlv1.StatusResponse, error) {
	return &controlv1.StatusResponse{
		Node: m.name(), History: &controlv1.HistoryStatus{First: new(hoursAgo(1000)), Last: &mockNow, Columns: []string{"pm25", "raw", markup}},
		Models: []*controlv1.ModelStatus{{Target: "pm25", Algorithm: "auto", Features: []string{"raw", markup}, Columns: []string{"pm25", "raw", markup}}},
	}, nil
}

func (m mock) Estimate(context.Context, *controlv1.EstimateRequest) (*controlv1.EstimateResponse, error) {
	return &controlv1.EstimateResponse{
		Node: m.name(), Target: "pm25", Linked: m.peers(), Error: new(1.2), ErrorAlone: new(1.9), LabelAgeSeconds: new(3e5), Redundant: []string{markup},
		Weights: []*controlv1.Weight{{Name: "raw", Value: 0.5}, {Name: markup, Value: -0.1}, {Name: "intercept", Value: 6}},
	}, nil
}

func (m mock) Links(context.Context, *controlv1.LinksRequest) (*controlv1.LinksResponse, error) {
	reply := &controlv1.LinksResponse{Node: m.name(), Links: []*controlv1.Link{{Peer: markup, Target: "pm25", Heard: true, Reason: markup}}}
	for _, peer := range m.peers() {
		reply.Links = append(reply.Links, &controlv1.Link{Peer: peer, Target: "pm25", Linked: true, Reason: "same model"})
	}
	return reply, nil
}

func (m mock) Current(context.Context, *controlv1.CurrentRequest) (*controlv1.CurrentResponse, error) {
	latest := func(i int) *controlv1.Prediction {
		value := 20 + m.members[i].Position.X
		return &controlv1.Prediction{Node: m.members[i].Name, Speaker: m.name(), Column: "pm25", Time: mockNow, Value: &value}
	}
	reply := &controlv1.CurrentResponse{
		Predictions: []*controlv1.Prediction{latest(m.i)},
		Readings:    []*controlv1.Reading{{Column: "raw", Value: 40, Time: mockNow}, {Column: markup, Value: 60, Time: mockNow}},
	}
	if m.i == 1 {
		reply.Predictions = append(reply.Predictions, latest(0))
	}
	return reply, nil
}

func (m mock) Events(context.Context, *controlv1.EventsRequest) (*controlv1.EventsResponse, error) {
	event := func(i int, column, kind string, start float64, end *int64) *controlv1.Event {
		return &controlv1.Event{Node: m.members[i].Name, Speaker: m.name(), Column: column, Kind: kind, Start: hoursAgo(start), Raised: hoursAgo(start - 0.5), End: end}
	}
	return &controlv1.EventsResponse{Events: map[int][]*controlv1.Event{
		1: {event(1, markup, "noisy", 90, new(hoursAgo(70))), event(0, "pm25", "silent", 30, nil)},
		2: {event(2, "raw", "silent", 16, new(hoursAgo(12))), event(2, "raw", "high", 5, nil)},
	}[m.i]}, nil
}

func (m mock) Predict(context.Context, *controlv1.PredictRequest) (*controlv1.PredictResponse, error) {
	terms := []*controlv1.Weight{{Name: "raw", Value: 20}, {Name: markup, Value: -6}, {Name: "intercept", Value: 6}}
	return &controlv1.PredictResponse{Predictions: []*controlv1.Prediction{{Column: "pm25", Value: new(20.0), Low: new(17.0), High: new(23.0), Terms: terms}}}, nil
}

func (m mock) Series(_ context.Context, r *controlv1.SeriesRequest) (*controlv1.SeriesResponse, error) {
	wave := func(column string, level, spread float64, has func(i int, t int64) bool) *controlv1.Series {
		s := &controlv1.Series{Column: column}
		for i := range int(r.Buckets) {
			v := level * (1 + 0.4*math.Sin(float64(i)/30) + 0.05*math.Sin(float64(i)))
			if !has(i, r.Since+int64(i)*r.Step) {
				v = math.NaN()
			}
			s.Mean, s.Low, s.High = append(s.Mean, v), append(s.Low, v-spread), append(s.High, v+spread)
		}
		return s
	}
	out := func(_ int, t int64) bool { return hoursAgo(16) <= t && t < hoursAgo(12) }
	in := func(i int, t int64) bool { return !out(i, t) }
	return &controlv1.SeriesResponse{
		Readings:  []*controlv1.Series{wave("pm25", 21, 0, func(i int, _ int64) bool { return i%12 == 0 }), wave("raw", 40, 2, in), wave(markup, 60, 1, in)},
		Estimates: []*controlv1.Series{wave("pm25", 20, 3, in)},
		StandIns:  []*controlv1.Series{wave("raw", 40, 6, out)},
	}, nil
}
