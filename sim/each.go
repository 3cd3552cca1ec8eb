package sim

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// nodesPerWorker is the least share of a round that repays a goroutine.
	nodesPerWorker = 12
	// Workers take nodes in so many lots each, so that one slow node holds up few others.
	lotsPerWorker = 8
)

// Each calls do for every node, on several cores if the network is large, so do
// must touch only what belongs to node i. It returns the first node's error.
func (n *Network) Each(do func(i int) error) error {
	nodes := len(n.nodes)
	if nodes < 2*nodesPerWorker || n.config.Serial || n.config.Channel != nil {
		return n.visit(0, nodes, do)
	}
	workers := min(nodes/nodesPerWorker, runtime.GOMAXPROCS(0))
	errs := make([]error, workers*lotsPerWorker)
	var taken atomic.Int32
	work := func() {
		for lot := int(taken.Add(1)); lot <= len(errs); lot = int(taken.Add(1)) {
			errs[lot-1] = n.visit((lot-1)*nodes/len(errs), lot*nodes/len(errs), do)
		}
	}
	var others sync.WaitGroup
	for range workers - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	return cmp.Or(errs...)
}

func (n *Network) visit(from, to int, do func(i int) error) (first error) {
	for i := from; i < to; i++ {
		if err := do(i); err != nil && first == nil {
			first = fmt.Errorf("node %s: %w", n.config.Names[i], err)
		}
	}
	return first
}
