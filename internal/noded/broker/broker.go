// Package broker keeps a connection to an MQTT broker, in version 3.1.1 of the
// protocol, which every broker speaks.
package broker

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"net"
	"net/netip"
	"syscall"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"kindred/internal/lan"
	"kindred/internal/noded/trouble"
)

const (
	// replyTimeout is how long a broker may take to answer: several of the worst
	// round trips of a Pi's Wi-Fi.
	replyTimeout = 10 * time.Second
	// disconnectTimeout is how long a node that stops waits for the broker.
	disconnectTimeout = 500 * time.Millisecond
	// version311 is the protocol level of MQTT 3.1.1.
	version311 = 4
	// persistentRetry is the longest pause of a persistent client. A broker that has
	// forgotten the session discards all that is published during it.
	persistentRetry = time.Second

	// A broker gives no reason when it ends a connection for another with the same
	// id. The sign is that it accepts the client and soon hangs up, several times in
	// a row. Soon is longer than the other client's pause between attempts.
	clashTime  = 15 * time.Second
	clashDrops = 3
)

// A Client describes one use of a broker.
type Client struct {
	// Purpose completes "the broker, for ...".
	Purpose string
	// Identity gives the client's id. A connection displaces any with the same.
	Identity string
	// Persistent has the broker keep the subscriptions, and queue their messages,
	// while the client is away.
	Persistent bool
	// Will, if set, is retained on WillTopic when the connection ends in any way.
	WillTopic, Will string
	// Receive is given each message, one at a time and in order. It may be called
	// before Session is.
	Receive func(Conn, Message)
	// Session uses one connection, until it fails or its context ends.
	Session func(ctx context.Context, conn Conn) error
}

// A reconnector keeps a client connected.
type reconnector struct {
	Config
	Client
	tracker *trouble.Tracker
	drops   int // connections in a row that the broker soon ended
}

// Keep runs the client's session on one connection after another until ctx
// ends. c must be valid.
func (c Config) Keep(ctx context.Context, problems *trouble.Registry, client Client) {
	part := trouble.Part{
		Code:    "broker-down",
		Subject: fmt.Sprintf("MQTT broker %s, for %s", c.Broker, client.Purpose),
		Remedy:  "check that the broker runs, and the mqtt section of the config file; the node keeps trying",
	}
	if client.Persistent {
		part.MaxPause = persistentRetry
	}
	r := &reconnector{Config: c, Client: client, tracker: problems.Add(part)}
	r.tracker.Retry(ctx, func() error { return r.attempt(ctx) })
}

func (r *reconnector) attempt(ctx context.Context) error {
	began := time.Now()
	accepted, err := r.connect(ctx, true)
	if !accepted && r.Will != "" && hungUp(err) {
		// This is how a broker with no retained messages answers a retained will.
		_, err = r.connect(ctx, false)
	}
	if r.drops++; !errors.Is(err, errLost) || time.Since(began) > clashTime {
		r.drops = 0
	}
	if r.drops < clashDrops {
		return err
	}
	return trouble.Diagnosis{
		Code:   "name-clash",
		Cause:  "it accepts this node and soon hangs up, again and again, as when another node with the same name uses it",
		Remedy: "give each node its own name, or each fleet its own topic under publish; if no name is used twice, see the broker's log",
	}
}

var errLost = errors.New("the connection was lost")

func hungUp(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) }

// connect runs one session, and reports whether the broker accepted the connection.
func (r *reconnector) connect(ctx context.Context, retains bool) (accepted bool, err error) {
	options, err := r.options(ctx, r.Client, lan.Find)
	if err != nil {
		return false, err
	}
	ctx, lost := context.WithCancelCause(ctx)
	defer lost(nil)
	options.SetConnectionLostHandler(func(_ mqtt.Client, err error) { lost(fmt.Errorf("%w: %w", errLost, err)) })
	// One handler for every topic keeps the library's router out of it, which
	// panics on topics such as $shared.
	options.SetDefaultPublishHandler(func(client mqtt.Client, m mqtt.Message) { r.Receive(Conn{client: client}, m) })
	if r.Will != "" {
		options.SetWill(r.WillTopic, r.Will, 1, retains)
	}
	conn := Conn{client: mqtt.NewClient(options), Retains: retains}
	defer conn.client.Disconnect(uint(disconnectTimeout.Milliseconds()))
	token := conn.client.Connect()
	if err := await(ctx, token); err != nil {
		return false, err
	}
	conn.Resumed = token.(*mqtt.ConnectToken).SessionPresent()
	if r.drops < clashDrops {
		r.tracker.Set(nil)
	} else {
		defer time.AfterFunc(clashTime, func() { r.tracker.Set(nil) }).Stop()
	}

	err = r.Session(ctx, conn)
	if err != nil {
		// If the connection was lost, the library says so only after failing what was under way.
		select {
		case <-ctx.Done():
		case <-time.After(disconnectTimeout):
		}
	}
	if r.Will != "" {
		// A broker discards the will of a client that disconnects in good order.
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), disconnectTimeout)
		defer cancel()
		_ = conn.Retain(last, r.WillTopic, []byte(r.Will))
	}
	if ctx.Err() != nil {
		return true, context.Cause(ctx)
	}
	return true, err
}

// A finder looks up the names that Go's resolver cannot, such as homeassistant.local.
type finder func(ctx context.Context, host string) (ip netip.Addr, found bool)

// options reads the files anew, so that a renewed password or certificate needs no restart.
func (c Config) options(ctx context.Context, client Client, find finder) (*mqtt.ClientOptions, error) {
	address, addressErr := c.address()
	password, passwordErr := c.password()
	tls, tlsErr := c.tls()
	if err := errors.Join(addressErr, passwordErr, tlsErr); err != nil {
		return nil, err
	}
	if ip, found := find(ctx, address.Hostname()); found {
		tls.ServerName = address.Hostname() // the certificate is still for the name
		address.Host = net.JoinHostPort(ip.String(), address.Port())
	}
	id := fnv.New64a()
	id.Write([]byte(client.Identity))
	return mqtt.NewClientOptions().AddBroker(address.String()).SetProtocolVersion(version311).
		SetClientID(fmt.Sprintf("kindred%016x", id.Sum64())). // the 23 letters and digits that any broker must take
		SetCleanSession(!client.Persistent).SetAutoAckDisabled(true).
		SetUsername(c.Username).SetPassword(password).SetTLSConfig(tls).SetCustomOpenConnectionFn(dial).
		SetAutoReconnect(false).SetConnectTimeout(replyTimeout).SetWriteTimeout(replyTimeout), nil
}
