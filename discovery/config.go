package discovery

import (
	"fmt"
	"net"
	"net/netip"

	"go.uber.org/zap"

	"kindred/discovery/overlay"
	"kindred/learn"
)

const (
	// MaxName is the length of the longest name in bytes.
	MaxName = 64
	// MaxFingerprints is how many fit in gossip's metadata beside the longest list
	// of neighbours and the version.
	MaxFingerprints = 18
	// DefaultPort is the gossip port of a seed that is given without one.
	DefaultPort = 7401
	// anyHost is the usual gossip address of a node that has credentials.
	anyHost = "0.0.0.0:7401"
)

// Config describes a node to the gossip.
type Config struct {
	Name string
	// Bind is the host:port to listen on, for TCP and UDP. Port 0 picks a free one.
	Bind string
	// Advertise is the IP address, with or without a port, at which others reach
	// Bind. If it is empty, a node on a wildcard address follows its routes.
	Advertise string
	// RPCAddr is the host:port on which gRPC listens. A wildcard host stands for
	// the advertised one.
	RPCAddr string
	// Fingerprints say what the node runs, and Version which build it is.
	Fingerprints []uint64
	Version      string
	Choice       overlay.Choice
	// Seeds are nodes to join. Names are looked up again and again, and those
	// that end in .local by mDNS too.
	Seeds []string
	// Known is what [Gossip.Known] returned before a restart.
	Known []string
	// Keys encrypt the gossip: the first is used and all are accepted. Without
	// them, every address must be a loopback one.
	Keys [][]byte
	// MDNS finds nodes on the LAN that share a key. It is off on loopback.
	MDNS bool
	// Logger may be nil.
	Logger *zap.Logger
}

// settings is a Config that has been checked.
type settings struct {
	Config
	bind, rpc netip.AddrPort
	advertise netip.AddrPort // not valid if none was given; port 0 stands for bind's
}

func (s settings) loopback() bool { return s.bind.Addr().IsLoopback() }

func (c Config) check() (s settings, err error) {
	s.Config = c
	if c.Name == "" || len(c.Name) > MaxName {
		return s, learn.BadSetting("name", "a node's name must have 1 to %d bytes, not %d", MaxName, len(c.Name))
	}
	if err := c.Choice.Check(); err != nil {
		return s, err
	}
	if len(c.Fingerprints) > MaxFingerprints {
		return s, fmt.Errorf("%d models and monitored columns are over the limit of %d", len(c.Fingerprints), MaxFingerprints)
	}
	if s.bind, err = parseLocal(c.Bind); err != nil {
		return s, badAddress("gossip", "HOST:PORT", fmt.Errorf("cannot gossip on %q: %w", c.Bind, err))
	}
	if s.rpc, err = parseLocal(c.RPCAddr); err != nil {
		return s, fmt.Errorf("cannot advertise the gRPC address %q: %w", c.RPCAddr, err)
	}
	if c.Advertise != "" {
		if ip, err := netip.ParseAddr(c.Advertise); err == nil {
			s.advertise = netip.AddrPortFrom(ip, 0)
		} else {
			s.advertise, _ = netip.ParseAddrPort(c.Advertise) // checked below
		}
		s.advertise = unmap(s.advertise)
		switch ip := s.advertise.Addr(); {
		case !ip.IsValid() || ip.IsUnspecified() || ip.IsMulticast():
			return s, learn.BadSetting("advertise", "%q is not an IP address at which other nodes can reach this one", c.Advertise)
		case s.loopback() && !ip.IsLoopback():
			return s, badAddress("gossip", anyHost, fmt.Errorf("cannot advertise %s: %w", ip, errLoopback))
		}
	}
	if len(c.Keys) == 0 && !s.loopback() {
		return s, learn.BadSetting("credentials", "gossip on %s would be open to anyone without the node.pem of `netctl init`", c.Bind)
	}
	return s, nil
}

// badAddress returns an error about a setting, and the form that it should have.
func badAddress(setting, want string, err error) error {
	return &learn.SettingError{Setting: setting, Want: want, Err: err}
}

// parseLocal reads an address of this host. An empty host is the wildcard.
func parseLocal(text string) (netip.AddrPort, error) {
	if _, _, err := net.SplitHostPort(text); err != nil {
		return netip.AddrPort{}, err
	}
	addr, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return netip.AddrPort{}, err
	}
	if addr.IP == nil {
		addr.IP = net.IPv4zero
	}
	return unmap(addr.AddrPort()), nil
}

// unmap gives an IPv4 address its one form, so that addresses can be compared.
func unmap(addr netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}
