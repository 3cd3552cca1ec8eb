package node

import (
	"runtime"
	"slices"
	"time"

	"go.uber.org/zap"

	"kindred/engine"
	"kindred/internal/noded/store"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// faultLogInterval keeps a learner that diverges again and again from filling the log.
const faultLogInterval = 10 * time.Minute

// actor is the part of a Node that only its run goroutine touches.
type actor struct {
	engine *engine.Engine
	store  *store.Store

	saves      saves
	relearning relearning
	workload   workload
	arrivals   arrivals
	latest     []item // the last estimate of each model, or the zero item
	standIns   map[subject]*standIn
	replay     replay

	rounds

	now    learn.Time // as the engine was last told
	probes []func() []*controlv1.Problem

	faultLogTime time.Time
}

func (n *Node) run() {
	n.startRounds()
	syncs, checkpoints := time.Tick(store.SyncInterval), time.Tick(n.config.CheckpointInterval)
	rowDue := time.NewTimer(0)
	always := make(chan struct{})
	close(always)
	n.save() // finds out now, not in minutes, if the folder is unusable
	for {
		var working chan struct{}
		if n.engine.Busy() || n.engine.MonitorsBehind() {
			working = always
		}
		select {
		case d := <-n.frames:
			n.receive(d)
		case call := <-n.calls:
			n.setClock()
			call()
		case query := <-n.queries:
			n.setClock()
			query()
		case <-n.ticks:
			n.round()
		case <-n.members:
			n.noteMembers()
		case <-n.early:
			n.exchangeEarly()
		case <-rowDue.C:
			n.setClock()
		case <-working:
			n.workload.step()
			n.answer()
			n.work()
			n.engine.CatchUpMonitor()
			runtime.Gosched() // a program may have one thread, which calls need too
		case <-n.workload.checks:
			n.workload.check()
		case <-syncs:
			n.sync()
		case <-checkpoints:
			n.saveUnlessSaving()
		case <-n.stop:
			return
		}
		n.drain()
		n.endStep()
		n.feed.notify()
		n.noteSettled()
		if deadline, ok := n.engine.Deadline(); ok {
			rowDue.Reset(time.Until(deadline.UTC()))
		}
	}
}

// setClock gives a live engine the time of day.
func (n *Node) setClock() {
	if !n.config.Lockstep {
		n.now = learn.TimeOf(time.Now())
		n.engine.Tick(n.now)
		n.drain()
	}
}

// drain passes on whatever the engine has to say.
func (n *Node) drain() {
	if n.config.Lockstep {
		return // the replay has had it
	}
	for _, estimate := range n.engine.Estimates() {
		it := item{estimate: estimate, made: n.now}
		n.feed.add(it)
		n.latest[slices.Index(n.models, estimate.Model)] = it
		if estimate.StoodIn != nil && !estimate.Uninformed {
			n.keepStandIn(n.standInOf(n.config.Name, estimate.Model.Target()), estimate.Time, estimate.Value, estimate.Low, estimate.High)
		}
	}
	n.drainMonitors()
	if fault := n.engine.Fault(); fault != nil {
		n.arrivals.fault = fault
		if time.Since(n.faultLogTime) > faultLogInterval {
			n.log.Error("the learner failed", zap.Error(fault))
			n.faultLogTime = time.Now()
		}
	}
}
