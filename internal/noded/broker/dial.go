package broker

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"net/url"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

const (
	// maxPayload is far beyond any sensor's message, and safe for a small board.
	maxPayload = 1 << 20
	// maxPacket has room for the longest topic with its length, a packet id, and
	// one byte more than maxPayload.
	maxPacket = 2 + 65535 + 2 + maxPayload + 1
	// maxLength is the most that a packet can say it holds (MQTT 3.1.1, section 2.2.3).
	maxLength = 1<<28 - 1
)

// dial connects straight to a broker. The library would follow all_proxy, which
// is meant for the web and not for a broker on the local network.
func dial(address *url.URL, options mqtt.ClientOptions) (conn net.Conn, err error) {
	dialer := &net.Dialer{Timeout: replyTimeout}
	switch {
	case address.Scheme == "ws" || address.Scheme == "wss":
		conn, err = mqtt.NewWebsocket(address.String(), options.TLSConfig, replyTimeout, nil, nil)
	case schemes[address.Scheme].secure:
		conn, err = tls.DialWithDialer(dialer, "tcp", address.Host, options.TLSConfig)
	default:
		conn, err = dialer.Dial("tcp", address.Host)
	}
	if err != nil {
		return nil, err
	}
	return &truncating{Conn: conn, in: bufio.NewReader(conn)}, nil
}

// truncating cuts each incoming packet to maxPacket. The library's own limit ends
// the connection, and the broker would send the same message first on the next.
type truncating struct {
	net.Conn
	in *bufio.Reader

	// What is left of the current packet: its header, and the bytes to pass on and to skip.
	header     []byte
	pass, skip int
}

func (t *truncating) Read(p []byte) (n int, err error) {
	if len(t.header) == 0 && t.pass == 0 {
		if err := t.nextPacket(); err != nil {
			return 0, err
		}
	}
	if len(t.header) > 0 {
		n = copy(p, t.header)
		t.header = t.header[n:]
		return n, nil
	}
	n, err = t.in.Read(p[:min(len(p), t.pass)])
	t.pass -= n
	return n, err
}

func (t *truncating) nextPacket() error {
	if _, err := t.in.Discard(t.skip); err != nil {
		return err
	}
	kind, err := t.in.ReadByte()
	if err != nil {
		return err
	}
	length, err := binary.ReadUvarint(t.in) // MQTT's "remaining length" has this encoding
	if err != nil {
		return err
	} else if length > maxLength {
		return errors.New("it does not speak MQTT")
	}
	t.pass = min(int(length), maxPacket)
	t.header, t.skip = binary.AppendUvarint([]byte{kind}, uint64(t.pass)), int(length)-t.pass
	return nil
}
