// Package source feeds a node from its sensors: MQTT topics, lines on a serial
// port or standard input, and polled files. Each sensor's reader only passes text
// to one goroutine, which decodes it, drops copies and works out when each reading
// was made. The node's engine joins the readings into rows.
package source

import (
	"context"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/noded/broker"
	"kindred/internal/noded/trouble"
)

const (
	// queuedMessages lets readers note a burst's true times of arrival. It is also
	// the most that go to the node at once.
	queuedMessages = 256
	// queuedBytes bounds the text of those that wait, and of those that go at once.
	queuedBytes = 2 << 20
	// silencePeriod is the time between looks for sensors that have gone quiet.
	silencePeriod = 5 * time.Second
)

// A Node takes in what the sensors read. *node.Node is one.
type Node interface {
	// TakeMarked returns when the readings are safe, and with them a mark for Mark to return.
	TakeMarked(ctx context.Context, readings []intake.Reading, origin engine.Origin, key string, mark []byte) error
	Mark(ctx context.Context, key string) ([]byte, error)
}

// An Env is what sensors are connected to.
type Env struct {
	Node    Node
	Columns Columns
	Window  time.Duration // that of the node's rows
	Broker  broker.Config
	// Identity tells the node from others that use the broker.
	Identity string
	// Echo, if it is not empty, is a topic on which the node keeps a message of its own.
	Echo     string
	Stdin    io.Reader
	Problems *trouble.Registry
}

type runner struct {
	Env
	*pipeline
	messages chan message
	room     *semaphore.Weighted // for the bytes in messages
	size     int                 // of the messages in the inbox
	acks     []func()            // for those
}

// Run feeds the node until ctx ends, and then gives it what has already arrived.
// Trouble with a sensor is reported, and ends nothing. c must be valid.
func Run(ctx context.Context, c Config, env Env) error {
	if len(c.Sensors) == 0 {
		return nil
	}
	p, err := newPipeline(c, env.Columns, env.Window, env.Problems)
	if err != nil {
		return err
	}
	// The broker's connection outlasts ctx, so that the last messages are acknowledged.
	feeding, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	ctx, stop := context.WithCancel(ctx)
	var readers sync.WaitGroup
	defer func() { stop(); disconnect(); readers.Wait() }()

	if err := p.load(feeding, env.Node); err != nil {
		return err
	}
	r := &runner{Env: env, pipeline: p, messages: make(chan message, queuedMessages), room: semaphore.NewWeighted(queuedBytes)}
	r.startReaders(ctx, feeding, &readers)
	return r.run(ctx, feeding)
}

func (r *runner) startReaders(ctx, feeding context.Context, readers *sync.WaitGroup) {
	var topics []*sensor
	for _, s := range r.sensors {
		switch {
		case s.Topic != "":
			topics = append(topics, s)
		case s.Serial != "":
			readers.Go(func() { r.readSerial(ctx, s) })
		// Nothing can interrupt a read of standard input or of a hung driver's
		// file, so stopping does not wait for those.
		case s.Stdin:
			go r.readStdin(ctx, s)
		default:
			go r.poll(ctx, s)
		}
	}
	if topics != nil {
		subscriber := newSubscriber(r.Env, topics, func(m message) { r.send(ctx, m) })
		readers.Go(func() { subscriber.run(feeding) })
	}
}

// send waits for room, which slows a fast source and drops nothing.
func (r *runner) send(ctx context.Context, m message) {
	if m.at = time.Now(); r.room.Acquire(ctx, int64(len(m.text))) != nil {
		return
	}
	select {
	case r.messages <- m:
	case <-ctx.Done():
	}
}

func (r *runner) run(ctx, feeding context.Context) (err error) {
	wait, silence := time.NewTimer(time.Hour), time.NewTicker(silencePeriod)
	defer wait.Stop()
	defer silence.Stop()
	for err == nil && (ctx.Err() == nil || len(r.messages)+len(r.inbox) > 0) {
		select {
		case m := <-r.messages:
			r.receive(m)
		case <-wait.C:
		case now := <-silence.C:
			r.checkSilences(now)
		case <-ctx.Done():
		}
		for len(r.messages) > 0 && !r.full() {
			r.receive(<-r.messages)
		}
		if left := time.Until(r.due); left > 0 && !r.full() && ctx.Err() == nil {
			wait.Reset(left)
		} else {
			err = r.deliver(feeding)
		}
	}
	return err
}

// full reports whether the inbox must be read. All that a broker resends is looked at together.
func (r *runner) full() bool {
	n := len(r.inbox)
	return n >= queuedMessages && !r.inbox[n-1].resent || r.size >= queuedBytes
}

func (r *runner) receive(m message) {
	r.room.Release(int64(len(m.text)))
	r.add(m)
	r.size += len(m.text)
	if m.ack != nil {
		r.acks = append(r.acks, m.ack)
	}
}

// deliver gives the node the inbox's readings, and only then acknowledges its messages.
func (r *runner) deliver(ctx context.Context) error {
	var batch []intake.Reading
	readings := r.read()
	for i, this := range readings {
		batch = append(batch, this.Reading)
		last := i == len(readings)-1
		if !last && readings[i+1].live == this.live {
			continue
		}
		var key string
		var mark []byte
		if last { // a mark that was ahead of its readings would have them taken for copies
			key, mark = markKey, r.encodeMark()
		}
		if err := r.Node.TakeMarked(ctx, batch, engine.Origin{Live: this.live}, key, mark); err != nil {
			return err
		}
		batch = nil
	}
	for _, ack := range r.acks {
		ack()
	}
	r.acks, r.size = nil, 0
	return nil
}

func (r *runner) checkSilences(now time.Time) {
	for _, s := range r.sensors {
		for _, silence := range s.silences {
			silence.check(now)
		}
	}
}
