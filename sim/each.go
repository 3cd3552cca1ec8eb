package sim

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
)

// nodesPerWorker is the least share of a round that repays a goroutine.
const nodesPerWorker = 12

// Each calls do for every node, on several cores if the network is large, so do
// must touch only what belongs to node i. It returns the first node's error.
func (n *Network) Each(do func(i int) error) error {
	nodes := len(n.nodes)
	if nodes < 2*nodesPerWorker || n.config.Serial || n.config.Channel != nil {
		return n.visit(0, nodes, do)
	}
	errs := make([]error, min(nodes/nodesPerWorker, runtime.GOMAXPROCS(0)))
	var workers sync.WaitGroup
	for w := range errs {
		workers.Go(func() { errs[w] = n.visit(w*nodes/len(errs), (w+1)*nodes/len(errs), do) })
	}
	workers.Wait()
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
