// Package publish sends a node's estimates, models and events to an MQTT broker,
// and announces them to Home Assistant.
package publish

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"golang.org/x/sync/errgroup"

	"kindred/internal/noded/broker"
	"kindred/internal/noded/trouble"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// modelPeriod is the least time between messages about a model. Its weights
	// change with every round, and each change is a row in a subscriber's database.
	modelPeriod = 10 * time.Second
	// maxDelay is how long an estimate waits for a broker that is away. A
	// subscriber takes whatever arrives for the present.
	maxDelay = time.Minute
	// maxEventAge is that of the oldest event to publish. Older ones are found in files.
	maxEventAge = 24 * time.Hour
	// These bound what waits for the broker to about 2 MB. The oldest give way.
	queuedEstimates, queuedEvents = 8192, 256
)

// A Node is what is published. *node.Node is one.
type Node interface {
	Estimate(context.Context, *controlv1.EstimateRequest) (*controlv1.EstimateResponse, error)
	Subscribe(ctx context.Context, recent bool, deliver func(*controlv1.WatchResponse) error) error
}

type publisher struct {
	node         Node
	topics       topics
	availability string
	entities     map[string]entity
	// birth is the topic on which Home Assistant says that it has started.
	birth string
	born  chan struct{}

	filter            eventFilter
	estimates, events chan outgoing
	unsent            *outgoing // the event that a connection failed on
}

type outgoing struct {
	topic   string
	payload []byte
	made    time.Time
}

// Run publishes until ctx ends, if there is a broker. Trouble with the broker goes
// into the registry and ends nothing. Both configs must be valid.
func Run(ctx context.Context, c Config, mqtt broker.Config, subject Subject, node Node, troubles *trouble.Registry) error {
	if mqtt.Broker == "" || !on(c.Enabled) {
		return nil
	}
	p := &publisher{
		node: node, topics: c.topics(subject), availability: c.Availability(subject.Name), birth: c.prefix() + "/status",
		born: make(chan struct{}, 1), estimates: make(chan outgoing, queuedEstimates), events: make(chan outgoing, queuedEvents),
		filter: eventFilter{started: learn.TimeOf(time.Now())},
	}
	if on(c.HomeAssistant) {
		p.entities = c.entities(subject)
	}
	tasks, running := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		if err := node.Subscribe(running, true, p.queue); running.Err() == nil {
			return err
		}
		return nil
	})
	// The same id at each start makes the broker end a dead connection, and send
	// its will, before the new one says that it is online.
	mqtt.Keep(running, troubles, broker.Client{
		Purpose: "estimates", Identity: p.topics.parent, WillTopic: p.availability, Will: "offline", Session: p.serve,
		Receive: func(_ broker.Conn, m broker.Message) { m.Ack(); push(p.born, struct{}{}) },
	})
	return tasks.Wait()
}

// queue outlasts connections, and so bridges a short outage.
func (p *publisher) queue(batch *controlv1.WatchResponse) error {
	now := time.Now()
	for _, e := range batch.GetPredictions() {
		switch {
		case e.GetHistory(): // a subscriber would act on it as if it were now
		case e.GetMonitored():
			push(p.estimates, outgoing{p.topics.monitor(e.GetNode(), e.GetColumn()), encode(newStandIn(e)), now})
		default:
			push(p.estimates, outgoing{p.topics.model(e.GetColumn(), "prediction"), encode(newPrediction(e)), now})
		}
	}
	for _, e := range p.filter.pick(batch, learn.TimeOf(now)) {
		push(p.events, outgoing{p.topics.events(e.GetNode()), encode(newEvent(e)), now})
	}
	return nil
}

// push adds to a queue, and makes room by dropping the oldest.
func push[T any](queue chan T, item T) {
	for {
		select {
		case queue <- item:
			return
		default:
		}
		select {
		case <-queue:
		default:
		}
	}
}

// serve begins each connection from nothing: a broker that restarts may have
// forgotten what it retained.
func (p *publisher) serve(ctx context.Context, conn broker.Conn) error {
	if !conn.Retains && p.entities != nil {
		if err := conn.Subscribe(ctx, p.birth); err != nil {
			return err
		}
	}
	sent := make(map[string][]byte)
	err := p.announce(ctx, conn, sent)
	ticker := time.NewTicker(modelPeriod)
	defer ticker.Stop()
	for err == nil {
		if p.unsent != nil {
			if err = conn.Deliver(ctx, p.unsent.topic, p.unsent.payload); err == nil {
				p.unsent = nil
			}
			continue
		}
		select {
		case m := <-p.estimates:
			if time.Since(m.made) < maxDelay {
				err = conn.Publish(ctx, m.topic, m.payload)
			}
		case m := <-p.events:
			p.unsent = &m
		case <-ticker.C:
			err = p.sendState(ctx, conn, sent)
		case <-p.born:
			err = p.announce(ctx, conn, sent)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (p *publisher) announce(ctx context.Context, conn broker.Conn, sent map[string][]byte) error {
	for topic, e := range p.entities {
		if err := conn.Retain(ctx, topic, encode(e)); err != nil {
			return err
		}
	}
	return p.sendState(ctx, conn, sent)
}

// sendState publishes the models, and that the node is online. It passes over what
// the broker has retained, which sent holds by topic.
func (p *publisher) sendState(ctx context.Context, conn broker.Conn, sent map[string][]byte) error {
	estimate, err := p.node.Estimate(ctx, &controlv1.EstimateRequest{})
	retain := func(topic string, payload []byte) {
		if err == nil && (!conn.Retains || !bytes.Equal(payload, sent[topic])) {
			sent[topic], err = payload, conn.Retain(ctx, topic, payload)
		}
	}
	for _, m := range estimate.GetModels() {
		retain(p.topics.model(m.GetTarget(), "model"), encode(newModel(m)))
	}
	retain(p.availability, []byte("online"))
	return err
}

// encode cannot fail: the messages hold only text and finite numbers.
func encode(message any) []byte {
	payload, _ := json.Marshal(message)
	return payload
}
