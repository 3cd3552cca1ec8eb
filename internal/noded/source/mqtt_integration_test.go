//go:build integration

package source_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"kindred/internal/netctl/fleet/fleettest"
)

func is(want string) func(string) bool { return func(got string) bool { return got == want } }

// has checks one value in a JSON payload.
func has(path, want string) func(string) bool {
	return func(payload string) bool { return gjson.Get(payload, path).String() == want }
}

// sendFeatures publishes reading i as Tasmota does.
func (h *house) sendFeatures(i int) {
	_, a, b := reading(i)
	at := time.Unix(int64(i), 0).UTC().Format("2006-01-02T15:04:05") // its clock is not set yet
	h.retain("tele/shed/SENSOR", `{"Time":%q,"BME280":{"Temperature":%v,"Humidity":%v,"DewPoint":nan},"TempUnit":"C"}`, at, a, b)
}

// sendRows publishes each reading's features twice, and its target as ESPHome does.
func (h *house) sendRows(from, to int) {
	for i := from; i < to; i++ {
		h.sendFeatures(i)
		h.sendFeatures(i)
		y, _, _ := reading(i)
		h.retain("ref/sensor/y/state", "%v", y)
	}
}

// sendRowsOnATimer sends a row each second. A node needs a few such to learn the order of
// a row's messages: in a burst on a busy machine, their times would not show it.
func (h *house) sendRowsOnATimer(from, to int) {
	timer := time.Tick(time.Second)
	for i := from; i < to; i++ {
		<-timer
		h.sendRows(i, i+1)
	}
}

func TestIntegrationMQTT(t *testing.T) {
	broker := startMosquitto(t)
	h := broker.connect()
	h.sendRows(0, 1)
	node := startBoard(t, "shed", fmt.Sprintf(`
target: y
features: [a, b]
window: 3s
mqtt: {broker: "mqtts://%s", ca: %s, username: %s, password: %s}
publish: {unit: µg/m³}
sensors:
  - topic: tele/shed/SENSOR
    values: {a: BME280.Temperature, b: BME280.Humidity}
  - topic: ref/sensor/y/state
    column: y
`, broker.secure, broker.ca, mqttUser, mqttPassword))

	t.Log("Retained readings are learned, and then live ones, each once.")
	node.awaitModel(1)
	h.sendRowsOnATimer(1, 6)
	h.sendRows(6, 50)
	node.awaitModel(50, 2, -3, 5)
	y, _, _ := reading(49)
	h.await("kindred/shed/prediction", func(p string) bool { return has("value", fmt.Sprint(y))(p) && has("estimated", "false")(p) })

	t.Log("The broker dies, and returns with nothing retained.")
	broker.kill()
	node.awaitProblem("broker-down", true)
	broker.start()
	h = broker.connect()
	h.sendRows(50, 51)
	node.awaitModel(51)
	h.await("kindred/shed/availability", is("online"))
	h.await("kindred/shed/model", func(p string) bool {
		return math.Abs(gjson.Get(p, "weights.b").Float()+3) < 0.05 && has("unlike", "false")(p)
	})
	h.await("homeassistant/sensor/kindred_shed/value/config", has("unit_of_measurement", "µg/m³"))
	h.await("homeassistant/binary_sensor/kindred_shed/unlike/config", has("state_topic", "kindred/shed/model"))
	node.awaitProblem("broker-down", false)

	t.Log("A node that restarts does not learn the retained readings again.")
	node.stop()
	h.await("kindred/shed/availability", is("offline"))
	node.restart()
	h.await("kindred/shed/availability", is("online"))

	t.Log("The target's sensor dies, and an estimate stands in for it.")
	h.sendFeatures(51)
	y, _, _ = reading(51)
	h.await("kindred/shed/prediction", func(p string) bool {
		value := gjson.Get(p, "value").Float()
		return has("estimated", "true")(p) && math.Abs(value-y) < 0.5 && gjson.Get(p, "low").Float() <= value && value <= gjson.Get(p, "high").Float()
	})
	node.awaitModel(51)

	t.Log("The broker tells of a node that is killed.")
	node.Kill()
	h.await("kindred/shed/availability", is("offline"))
	if strings.Contains(node.Log(), mqttPassword) {
		t.Error("the password is in the log")
	}
}

func TestIntegrationInjectedHistoryIsNotPublished(t *testing.T) {
	broker := startMosquitto(t)
	h := broker.connect()
	node := startBoard(t, "n", "target: y\nfeatures: [a]"+broker.section())
	past := write(t, filepath.Join(t.TempDir(), "past.csv"), "a,y\n1,10\n2,20\n")
	fleettest.Netctl(t, "--addr", node.Listen, "inject", past).OK(t)
	present := fleettest.Command(t, "netctl", "--addr", node.Listen, "inject", "-")
	present.Stdin = strings.NewReader("a,y\n3,30\n")
	fleettest.Run(t, present).OK(t)

	h.await("kindred/n/prediction", has("value", "30"))
	if got := len(h.all("kindred/n/prediction")); got != 1 {
		t.Errorf("%d predictions were published, want only the present one", got)
	}
}

func TestIntegrationMQTTRefusals(t *testing.T) {
	broker := startMosquitto(t)
	broker.connect()
	for want, settings := range map[string]string{
		"not Authorized":    fmt.Sprintf(`broker: "%s", password: wrong horse`, broker.plain),
		"unknown authority": fmt.Sprintf(`broker: "mqtts://%s", password: %s`, broker.secure, mqttPassword),
	} {
		node := startBoard(t, "n", fmt.Sprintf("target: y\nfeatures: [a]\nmqtt: {username: %s, %s}", mqttUser, settings))
		node.awaitProblem(want, true)
		node.stop()
		if log := node.Log(); strings.Contains(log, "horse") || strings.Count(log, want) != 1 {
			t.Errorf("want one line with %q, and no password, in the log:\n%s", want, log)
		}
	}
}

func TestIntegrationSeveralModels(t *testing.T) {
	broker := startMosquitto(t)
	h := broker.connect()
	node := startBoard(t, "n", `
models:
  - {target: y, features: [a, b], unit: ppb, device-class: ozone}
  - {target: z, features: [a], unit: °C}
sensors: [{topic: box}]`+broker.section())
	h.awaitSubscriber(node, "box")
	for i := range 30 {
		y, a, b := reading(i)
		h.send("box", `{"a":%v,"b":%v,"y":%v,"z":%v}`, a, b, y, -a)
	}
	node.awaitModel(30, 2, -3, 5)
	y, a, _ := reading(29)
	for target, want := range map[string][2]any{"y": {y, "ppb"}, "z": {-a, "°C"}} {
		h.await("kindred/n/"+target+"/prediction", has("value", fmt.Sprint(want[0])))
		h.await("kindred/n/"+target+"/model", has("target", target))
		h.await("homeassistant/sensor/kindred_n/"+target+"_value/config", has("unit_of_measurement", fmt.Sprint(want[1])))
	}
}
