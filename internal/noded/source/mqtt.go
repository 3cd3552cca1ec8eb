package source

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kindred/internal/lists"
	"kindred/internal/noded/broker"
	"kindred/internal/noded/trouble"
)

const (
	// echoWait is how long a broker may take to send what it has retained.
	echoWait = 2 * time.Second
	// lossMemory is for how long lost messages are reported.
	lossMemory = 10 * time.Minute
)

// A subscriber receives the messages of the sensors that are topics.
type subscriber struct {
	Env
	sensors                  []*sensor
	send                     func(message)
	denied, lost, overflowed *trouble.Tracker
	heard                    chan struct{} // is closed by the first message
	markHeard                func()

	// These belong to the sessions, which run one after another.
	away     time.Time // when the last connection ended
	returned bool      // the node has had messages before this start
	probed   bool
	missed   int

	mu      sync.Mutex // guards the rest
	topics  map[string]*topicRate
	conn    broker.Conn // of the last message
	ids     packetIDs
	dropped int
}

func newSubscriber(env Env, sensors []*sensor, send func(message)) *subscriber {
	subject := "MQTT broker " + env.Broker.Broker
	s := &subscriber{Env: env, sensors: sensors, send: send, heard: make(chan struct{}), topics: make(map[string]*topicRate)}
	s.denied = env.Problems.Add(trouble.Part{
		Code: "broker-denies", Subject: subject,
		Remedy: "the likely cause is the broker's ACL, which denies with no error: let this user read the sensors' topics, and read and write the node's own",
	})
	s.lost = env.Problems.Add(trouble.Part{
		Code: "readings-lost", Subject: subject, Linger: lossMemory,
		Remedy: "have the devices publish at QoS 1, and the broker keep sessions (in Mosquitto, persistence true)",
	})
	s.overflowed = env.Problems.Add(trouble.Part{
		Code: "readings-lost", Subject: subject, Linger: lossMemory,
		Remedy: "have the broker queue more messages (in Mosquitto, max_queued_messages)",
	})
	s.markHeard = sync.OnceFunc(func() { close(s.heard) })
	for _, sensor := range sensors {
		s.topics[broker.Delivered(sensor.Topic)] = new(topicRate)
		s.returned = s.returned || len(sensor.duplicates.recent) > 0
	}
	return s
}

func (s *subscriber) run(ctx context.Context) {
	s.Broker.Keep(ctx, s.Problems, broker.Client{
		Purpose: "readings", Identity: "readings of " + s.Identity, Persistent: true, Receive: s.receive, Session: s.session,
	})
}

func (s *subscriber) session(ctx context.Context, conn broker.Conn) error {
	s.estimateLosses(conn.Resumed, time.Now())
	defer func() { s.away = time.Now() }()
	if err := conn.Subscribe(ctx, lists.Map(s.sensors, func(s *sensor) string { return s.Topic })...); err != nil {
		return err
	}
	s.probe(ctx, conn)
	<-ctx.Done()
	return nil
}

// probe tells sensors that report rarely from a broker that lets nothing through,
// by asking it for the node's own message.
func (s *subscriber) probe(ctx context.Context, conn broker.Conn) {
	quiet := func(wait <-chan time.Time) bool {
		select {
		case <-wait:
			return true
		case <-s.heard:
			s.denied.Set(nil)
		case <-ctx.Done():
		}
		return false
	}
	if s.Echo != "" && !s.probed && quiet(time.After(echoWait)) {
		s.probed = true // once, since some brokers hang up on a client that asks for too much
		if conn.Subscribe(ctx, s.Echo) == nil && quiet(time.After(echoWait)) {
			s.denied.Set(errors.New("it has passed on no message, not even the node's own on " + s.Echo))
		}
	}
	quiet(nil)
}

func (s *subscriber) receive(conn broker.Conn, m broker.Message) {
	s.markHeard()
	s.count(conn, m)
	takers := lists.Filter(s.sensors, func(sensor *sensor) bool { return broker.Delivered(sensor.Topic) == m.Topic() })
	if len(takers) == 0 {
		// The session has it from the probe, or from earlier settings.
		go conn.Unsubscribe(m.Topic())
		m.Ack()
	}
	next := message{text: string(m.Payload()), stored: m.Retained(), resent: m.Duplicate(), packet: m.MessageID()}
	for i, sensor := range takers {
		if next.from = sensor; i == len(takers)-1 {
			next.ack = m.Ack
		}
		s.send(next)
	}
}

// count notes a message, and reports those that the broker has dropped before it.
func (s *subscriber) count(conn broker.Conn, m broker.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.topics[m.Topic()]; t != nil && !m.Retained() {
		t.add(time.Now(), m.Qos())
	}
	if conn != s.conn { // a broker that has restarted may count on from anywhere
		s.conn, s.ids.last = conn, 0
	}
	if m.Qos() == 0 {
		return
	}
	if skipped := s.ids.skipped(m.MessageID(), m.Duplicate()); skipped > 0 {
		s.dropped += skipped
		s.overflowed.Note(fmt.Errorf("its queue was full, and it has dropped %d messages since the node started", s.dropped))
	}
}

// estimateLosses reports what was published while the node was away, and is not queued.
func (s *subscriber) estimateLosses(resumed bool, now time.Time) {
	if s.away.IsZero() {
		if s.returned && !resumed {
			s.lost.Note(errors.New("it had no session for this node, so what was published while the node was stopped is lost"))
		}
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	missed := 0
	for _, t := range s.topics {
		if t.unqueued || !resumed {
			missed += t.expected(s.away, now)
		}
	}
	if s.missed += missed; missed > 0 {
		s.lost.Note(fmt.Errorf("it did not queue what was published between %s and %s; at their usual rates, the topics have lost about %d messages since the node started",
			s.away.Format(time.RFC3339), now.Format(time.RFC3339), s.missed))
	}
}
