//go:build integration

package source_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"kindred/internal/netctl/fleet/fleettest"
)

const wholeRows = "target: y\nfeatures: [a, b]\nsensors: [{topic: rows}]"

func (h *house) sendWholeRows(from, to int) {
	for i := from; i < to; i++ {
		y, a, b := reading(i)
		h.send("rows", `{"a":%v,"b":%v,"y":%v}`, a, b, y)
	}
}

func (b board) restart() {
	b.t.Helper()
	if err := b.Restart(b.t.Context()); err != nil {
		b.t.Fatal(err)
	}
}

func TestIntegrationNoMessageIsLost(t *testing.T) {
	broker := startMosquitto(t, "persistence true")
	h := broker.connect()
	node := startBoard(t, "n", wholeRows+broker.section())
	h.awaitSubscriber(node, "rows")

	t.Log("The node stops in the middle of a stream, and more comes while it is away.")
	streamed := make(chan struct{})
	go func() { defer close(streamed); h.sendWholeRows(0, 200) }()
	h.await("kindred/n/prediction", func(string) bool { return true })
	node.stop()
	<-streamed
	h.sendWholeRows(200, 300)
	node.restart()
	node.awaitModel(300, 2, -3, 5)

	t.Log("It is killed in the middle of one.")
	streamed = make(chan struct{})
	go func() { defer close(streamed); h.sendWholeRows(300, 400) }()
	node.Kill()
	<-streamed
	node.restart()
	node.awaitModel(400)

	t.Log("The broker restarts, and rows come before the node is back.")
	broker.stop()
	node.awaitProblem("broker-down", true)
	broker.start()
	broker.connect().sendWholeRows(400, 520)
	node.awaitModel(520, 2, -3, 5)
	node.awaitProblem("readings-lost", false)
}

func TestIntegrationLossesAreReported(t *testing.T) {
	broker := startMosquitto(t)
	h := broker.connect()
	node := startBoard(t, "n", wholeRows+broker.section())
	h.awaitSubscriber(node, "rows")
	h.sendWholeRows(0, 200)
	node.awaitModel(200)
	broker.kill()
	broker.start()
	node.awaitProblem("have lost about", true)

	node.stop()
	broker.kill()
	broker.start()
	node.restart()
	node.awaitProblem("had no session", true)
}

func TestIntegrationAFullQueueIsCounted(t *testing.T) {
	broker := startMosquitto(t, "max_queued_messages 100")
	h := broker.connect()
	node := startBoard(t, "n", wholeRows+broker.section())
	h.awaitSubscriber(node, "rows")
	node.stop()
	h.sendWholeRows(0, 137)
	node.restart()
	node.awaitModel(100)
	h.sendWholeRows(137, 138)
	node.awaitProblem("has dropped 37 messages", true)
}

func TestIntegrationOddTopicsAndALongMessage(t *testing.T) {
	broker := startMosquitto(t)
	h := broker.connect()
	h.retain("s/y", "%s", strings.Repeat("1", 3<<20))
	node := startBoard(t, "n", `
target: y
features: [a]
sensors: [{topic: s/y, column: y}, {topic: $share/g/s/a, column: a}, {topic: $shared, column: c}]`+broker.section())
	node.awaitProblem("topic s/y: a message is over the limit of 1 MiB", true)
	h.send("s/a", "1")
	h.send("s/y", "2")
	node.awaitModel(1)
	node.awaitProblem("broker-down", false)
}

func TestIntegrationAnACLIsNamed(t *testing.T) {
	broker := startMosquitto(t, "acl_file "+write(t, filepath.Join(t.TempDir(), "acl"), "user "+mqttUser+"\ntopic readwrite other/#\n"))
	startBoard(t, "n", wholeRows+broker.section()).awaitProblem("broker-denies", true)
}

func TestIntegrationABrokerWithNoRetainedMessages(t *testing.T) {
	const discovery = "homeassistant/sensor/kindred_n/value/config"
	t.Setenv("all_proxy", "http://127.0.0.1:1") // which is not for the broker
	broker := startMosquitto(t, "retain_available false")
	h := broker.connect()
	node := startBoard(t, "n", fmt.Sprintf("%s\nmqtt: {broker: 'mqtts://%s', ca: %s, username: %s, password: %s}", wholeRows, broker.secure, broker.ca, mqttUser, mqttPassword))
	h.await("kindred/n/availability", is("online"))
	h.awaitSubscriber(node, "rows")
	h.sendWholeRows(0, 1)
	h.await("kindred/n/prediction", has("value", "5"))
	node.awaitProblem("broker-", false)

	h.send("homeassistant/status", "online")
	h.await(discovery, func(string) bool { return len(h.all(discovery)) == 2 })
	node.Kill()
	h.await("kindred/n/availability", is("offline"))
}

func TestIntegrationANameClashIsNamed(t *testing.T) {
	broker := startMosquitto(t)
	broker.connect()
	for _, node := range []board{startBoard(t, "n", wholeRows+broker.section()), startBoard(t, "n", wholeRows+broker.section())} {
		node.awaitProblem("name-clash", true)
		node.awaitProblem("broker-down", false)
		if report := fleettest.Netctl(t, "--addr", node.Listen, "doctor").Stdout; !strings.Contains(report, "same name") {
			t.Errorf("doctor says:\n%s", report)
		}
	}
}
