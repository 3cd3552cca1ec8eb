//go:build integration

package source_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"kindred/internal/netctl/fleet/fleettest"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	mqttUser     = "sensors"
	mqttPassword = "correct horse"
)

// A mosquitto is a real broker that asks for a password, in plain text on one
// port and over TLS on another. Unless its settings say otherwise, it
// forgets everything when it stops.
type mosquitto struct {
	t             *testing.T
	dir           string
	plain, secure string
	ca            string
	process       *exec.Cmd
}

func freePorts(t *testing.T) (ports [2]int) {
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}

// loopbackCertificate returns the standard library's test certificate, which is for 127.0.0.1.
func loopbackCertificate() tls.Certificate {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return server.TLS.Certificates[0]
}

func startMosquitto(t *testing.T, settings ...string) *mosquitto {
	ports, pair := freePorts(t), loopbackCertificate()
	m := &mosquitto{t: t, dir: t.TempDir(), plain: fmt.Sprint("127.0.0.1:", ports[0]), secure: fmt.Sprint("127.0.0.1:", ports[1])}
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	m.ca = write(t, filepath.Join(m.dir, "cert"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	write(t, filepath.Join(m.dir, "key"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	fleettest.Run(t, exec.Command("mosquitto_passwd", "-b", "-c", filepath.Join(m.dir, "users"), mqttUser, mqttPassword)).OK(t)
	write(t, filepath.Join(m.dir, "conf"), fmt.Sprintf(`user %s
password_file %[2]s/users
persistence_location %[2]s/
%[5]s
set_tcp_nodelay true
listener %[3]d 127.0.0.1
listener %[4]d 127.0.0.1
certfile %[2]s/cert
keyfile %[2]s/key
`, me.Username, m.dir, ports[0], ports[1], strings.Join(settings, "\n")))
	m.start()
	t.Cleanup(m.kill)
	return m
}

func (m *mosquitto) start() {
	program, err := exec.LookPath("mosquitto")
	if err != nil {
		program = "/usr/sbin/mosquitto" // where Debian puts it, off most users' paths
	}
	m.process = exec.Command(program, "-c", filepath.Join(m.dir, "conf"))
	if err := m.process.Start(); err != nil {
		m.t.Fatal(err)
	}
}

func (m *mosquitto) kill() {
	_ = m.process.Process.Kill()
	_ = m.process.Wait()
}

// stop lets the broker save what it keeps.
func (m *mosquitto) stop() {
	_ = m.process.Process.Signal(syscall.SIGTERM)
	_ = m.process.Wait()
}

// section returns the line of a config file that connects a node to the broker.
func (m *mosquitto) section() string {
	return fmt.Sprintf("\nmqtt: {broker: %q, username: %s, password: %s}\n", m.plain, mqttUser, mqttPassword)
}

// A house is the rest of a home: it publishes as devices do, and hears every topic.
type house struct {
	t      *testing.T
	client mqtt.Client

	mu    sync.Mutex
	heard map[string][]string // by topic
}

func (m *mosquitto) connect() *house {
	h := &house{t: m.t, heard: make(map[string][]string)}
	fleettest.Eventually(m.t, func() error {
		h.client = mqtt.NewClient(mqtt.NewClientOptions().AddBroker("tcp://" + m.plain).SetUsername(mqttUser).SetPassword(mqttPassword).SetAutoReconnect(false))
		token := h.client.Connect()
		token.Wait()
		return token.Error()
	})
	m.t.Cleanup(func() { h.client.Disconnect(0) })
	h.wait(h.client.Subscribe("#", 1, func(_ mqtt.Client, message mqtt.Message) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.heard[message.Topic()] = append(h.heard[message.Topic()], string(message.Payload()))
	}))
	return h
}

func (h *house) wait(token mqtt.Token) {
	h.t.Helper()
	if !token.WaitTimeout(time.Minute) || token.Error() != nil {
		h.t.Fatalf("the broker failed: %v", token.Error())
	}
}

func (h *house) retain(topic, format string, args ...any) {
	h.t.Helper()
	h.wait(h.client.Publish(topic, 1, true, fmt.Sprintf(format, args...)))
}

func (h *house) send(topic, format string, args ...any) {
	h.t.Helper()
	h.wait(h.client.Publish(topic, 1, false, fmt.Sprintf(format, args...)))
}

func (h *house) all(topic string) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.heard[topic])
}

// await waits until check accepts the latest message on a topic.
func (h *house) await(topic string, check func(payload string) bool) {
	h.t.Helper()
	fleettest.Eventually(h.t, func() error {
		if all := h.all(topic); len(all) == 0 || !check(all[len(all)-1]) {
			return fmt.Errorf("the last messages on %s are %q", topic, all[max(0, len(all)-3):])
		}
		return nil
	})
}

// awaitSubscriber sends messages about nothing until the node shows that it gets them.
// It must not have had a reading on the topic yet. They go at QoS 0, so that one still
// on its way takes no place in the broker's queue if the node then stops.
func (h *house) awaitSubscriber(node board, topic string) {
	h.t.Helper()
	node.await(func(s *controlv1.StatusResponse, _ *controlv1.EstimateResponse) error {
		h.wait(h.client.Publish(topic, 0, false, `{"hello":true}`))
		if !strings.Contains(fmt.Sprint(s.GetProblems()), "hello") {
			return fmt.Errorf("the node has had no message: %v", s.GetProblems())
		}
		return nil
	})
}
