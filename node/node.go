// Package node is a Kindred node that any Go program can embed: noded is this
// package and some flags.
//
// One goroutine, the actor, owns the engine and its history. Readings, queries, neighbours' frames
// and ticks all reach it through bounded channels, so the engine needs no lock
// and a fast sender is slowed, not dropped. A [Node] is the control service: its
// methods are the same in process as over gRPC, and are safe for concurrent use.
package node

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/netutil"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"kindred/discovery"
	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
	peerv1 "kindred/proto/kindred/peer/v1"
	"kindred/transport"
)

// maxConnections leaves room for clients beside every neighbour and every one
// that is on its way out. Further connections wait.
const maxConnections = 4 * overlay.MaxNeighbours

// A Node is a running member of a fleet.
type Node struct {
	controlv1.UnimplementedControlServiceServer

	config  Config
	log     *zap.Logger
	columns []string
	// Of the models only what never changes may be read outside the actor.
	models []*engine.Model
	// fingerprints are those of the models, and then of the monitored columns.
	fingerprints []uint64
	started      time.Time

	listener net.Listener
	server   *grpc.Server
	mesh     *transport.Mesh
	gossip   *discovery.Gossip

	calls   chan func()
	queries chan func() // calls that change nothing
	frames  chan transport.Delivery
	stop    chan struct{}
	tasks   sync.WaitGroup
	close   func() error

	feed     feed
	watching atomic.Int32 // calls of Watch under way

	actor
}

// Start restores the node's state, opens its ports and joins the fleet. It does not
// wait for any other member. If models must be learned anew from history, it waits
// for that for up to 20 s, and leaves the rest to the background.
func Start(config Config) (*Node, error) { return StartContext(context.Background(), config) }

// StartContext is Start, but waits for no relearning once ctx has ended.
func StartContext(ctx context.Context, config Config) (*Node, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	config = config.withDefaults()
	n := &Node{
		config:  config,
		log:     config.Logger,
		started: time.Now(),
		calls:   make(chan func()),
		queries: make(chan func()),
		frames:  make(chan transport.Delivery, overlay.MaxNeighbours),
		stop:    make(chan struct{}),
	}
	n.workload.report = config.OnBusy
	n.standIns = make(map[subject]*standIn)
	n.close = sync.OnceValue(n.shutDown)
	if err := n.open(ctx); err != nil {
		return nil, errors.Join(err, n.release())
	}
	n.serve()
	n.tasks.Go(n.run)
	return n, nil
}

// open takes the data folder and the ports.
func (n *Node) open(ctx context.Context) (err error) {
	config := n.config
	if err := n.resume(); err != nil {
		return err
	}
	if n.listener, err = net.Listen("tcp", config.Listen); err != nil {
		return learn.BadSetting("listen", "%w: choose another address", err)
	}
	n.relearnAtStart(ctx)
	settings := discovery.Config{
		Name:         config.Name,
		Bind:         config.Gossip,
		Advertise:    config.Advertise,
		RPCAddr:      n.Addr(),
		Fingerprints: n.fingerprints,
		Version:      config.Version,
		Known:        n.saves.peers,
		Choice:       config.Choice,
		Seeds:        config.Join,
		MDNS:         config.MDNS,
		Logger:       n.log,
	}
	if config.Credentials != nil {
		settings.Keys = config.Credentials.GossipKeys()
	}
	n.gossip, err = discovery.Start(settings)
	return err
}

func (n *Node) serve() {
	self := engine.Peer{Name: n.config.Name, Boot: rand.Uint64(), Interval: n.config.engine(nil).Interval}
	n.mesh = transport.NewMesh(transport.Config{Self: self, Credentials: n.config.Credentials, Inbox: n.frames})
	n.server = transport.NewServer(n.config.Credentials)
	peerv1.RegisterPeerServiceServer(n.server, n.mesh)
	controlv1.RegisterControlServiceServer(n.server, n)
	healthv1.RegisterHealthServer(n.server, health.NewServer())
	reflection.Register(n.server)
	n.tasks.Go(func() {
		err := n.server.Serve(netutil.LimitListener(n.listener, maxConnections))
		if err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			n.log.Error("gRPC has stopped accepting connections", zap.Error(err))
		}
	})
}

// Addr returns the address on which the node serves gRPC.
func (n *Node) Addr() string { return n.listener.Addr().String() }

// GossipAddr returns the address through which others can join the node.
func (n *Node) GossipAddr() string { return n.gossip.Addr() }

// Columns returns the input columns that the node reads, the first target first.
func (n *Node) Columns() []string { return slices.Clone(n.columns) }

// Close saves the state, leaves the fleet and frees everything. It waits
// for no peer or client. Further calls return the same result.
func (n *Node) Close() error { return n.close() }

func (n *Node) shutDown() error {
	close(n.stop)
	n.server.Stop() // GracefulStop would wait for every neighbour's stream
	n.tasks.Wait()
	n.mesh.Close()
	// The actor has ended, so the engine is this goroutine's.
	return errors.Join(n.save().Wait(), n.release())
}

// release undoes open, as far as it got.
func (n *Node) release() (err error) {
	if n.gossip != nil {
		err = n.gossip.Close()
	}
	if n.listener != nil {
		_ = n.listener.Close() // the server has closed it already, if it ran
	}
	if n.store != nil {
		err = errors.Join(err, n.store.Close())
	}
	return err
}
