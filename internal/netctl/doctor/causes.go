package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
)

// The codes that the doctor makes, or reasons about.
const (
	noNetwork            = "no-network"
	isolated             = "isolated"
	versionMismatch      = "version-mismatch"
	lost                 = "lost"
	gossipBlocked        = "gossip-blocked"
	wrongAddress         = "wrong-address"
	unreachableAddress   = "unreachable-address"
	unreachableNeighbour = "unreachable-neighbour"
	modelMismatch        = "model-mismatch"
	brokerDown           = "broker-down"
	boardSilent          = "board-silent"
	paused               = "paused"
	noData               = "no-data"
)

// causesFirst orders the problems that can cause others. Those not listed come after.
var causesFirst = []string{
	noNetwork, isolated, "wrong-credentials", "duplicate-name", "seed-unreachable", wrongAddress, unreachableAddress,
	gossipBlocked, "udp-blocked", lost, versionMismatch, modelMismatch, brokerDown, "sensor-absent", "sensor-unreadable",
}

// effects gives the problems of a node that another of its problems explains.
var effects = map[string][]string{
	noNetwork:           {isolated, "seed-unreachable", unreachableAddress, "udp-blocked", unreachableNeighbour, brokerDown, "no-companions"},
	isolated:            {"seed-unreachable", unreachableNeighbour, "no-companions"},
	brokerDown:          {noData},
	"sensor-absent":     {noData},
	"sensor-unreadable": {noData},
}

// leadWithCauses drops the problems that others explain, and puts causes first.
// own is the node through which the others were found.
func (d *Diagnosis) leadWithCauses(own string) {
	d.mergeLosses(own)
	all := slices.Clone(d.Problems)
	d.Problems = slices.DeleteFunc(d.Problems, func(p report.Problem) bool {
		explained := slices.ContainsFunc(all, func(cause report.Problem) bool { return explains(cause, p) })
		if explained && p.Code == boardSilent {
			d.Notes = append(d.Notes, p.Node+" says that "+p.Cause)
		}
		return explained
	})
	rank := func(p report.Problem) uint { return uint(slices.Index(causesFirst, p.Code)) } // the absent are last
	slices.SortStableFunc(d.Problems, func(a, b report.Problem) int { return cmp.Compare(rank(a), rank(b)) })
}

func explains(cause, p report.Problem) bool {
	if cause.Node == p.Node {
		return slices.Contains(effects[cause.Code], p.Code)
	}
	if p.Code == boardSilent {
		return cause.Code == lost && strings.HasPrefix(p.Cause, cause.Node+" ")
	}
	// Every neighbour of a node that cannot be reached says so, and quotes its name.
	return p.Code == unreachableNeighbour && strings.Contains(p.Cause, strconv.Quote(cause.Node)) &&
		slices.Contains([]string{lost, wrongAddress, unreachableAddress}, cause.Code)
}

// mergeLosses blames the one node that answers, if it has lost several others.
func (d *Diagnosis) mergeLosses(own string) {
	var names []string
	others := slices.DeleteFunc(slices.Clone(d.Problems), func(p report.Problem) bool {
		if p.Code == lost {
			names = append(names, p.Node)
		}
		return p.Code == lost
	})
	if len(d.Checked) == 1 && len(names) > 1 {
		d.Problems = others
		d.Problems = append(d.Problems, report.Problem{
			Node: own, Code: isolated, Cause: fmt.Sprintf("it has lost every other member (%s)", output.Some(names)),
			Remedy: "check its own cable or Wi-Fi first, and then their power; it learns alone, and rejoins by itself",
		})
	}
}

// folded returns the problems with one that many nodes have, word for word, given once.
func folded(problems []report.Problem) (out []report.Problem) {
	const many = 3
	nodes := make(map[report.Problem][]string)
	for _, p := range problems {
		node := p.Node
		p.Node = ""
		nodes[p] = append(nodes[p], node)
	}
	for _, p := range problems {
		shared := p
		shared.Node = ""
		if names := nodes[shared]; len(names) < many {
			out = append(out, p)
		} else if names[0] == p.Node {
			shared.Node = "each of " + output.Some(names)
			out = append(out, shared)
		}
	}
	return out
}
