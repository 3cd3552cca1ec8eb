package source

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

type names = map[string]string

var (
	lines    = []Sensor{{Stdin: true}}
	oneTopic = []Sensor{{Topic: "t"}}
	perTopic = []Sensor{{Topic: "y", Column: "y"}, {Topic: "a", Column: "a"}, {Topic: "b", Column: "b"}}
	tasmota  = []Sensor{{Topic: "tele", Values: names{"a": "BME.T", "b": "ADC.1"}}, {Topic: "y", Column: "y"}}
	late     = []Sensor{{Topic: "ref", Values: names{"y": "v"}, Time: "at.local", Zone: "Local", Late: true}, {Stdin: true}}
)

// giving returns a sensor that gives y, beside one for the other columns.
func giving(s Sensor) []Sensor { return []Sensor{s, {Stdin: true}} }

func TestDecoding(t *testing.T) {
	const scratchpad = `%[1]s : crc=57 %[2]s\n%[1]s t=%[3]d`
	w1 := func(bytes, verdict string, t int) string { return fmt.Sprintf("0s 0 "+scratchpad, bytes, verdict, t) }
	oneWire := giving(Sensor{File: "w1_slave", Values: names{"y": "t"}, Scale: 0.001})
	check(t, []scenario{
		{"kinds of line", lines, `
			0s 0 {"a":1,"B":"2","y":nan}
			1s 0 y=3 a=-4.5, b = ON
			2s 0 a:6,b:7,y:unavailable
			3s 0 "clock";"B";"a";"y"
			4s 0 2024-01-31 12:00:00;8;9;10;
			5s 0 2024-01-31 12:00:00;8;9;10
			6s 0 12:01;8;9;`,
			"0s a=1 b=2, 1s y=3 a=-4.5 b=1, 2s a=6 b=7, 4s y=10 a=9 b=8, 5s y=10 a=9 b=8, 6s a=9 b=8", ""},
		{"fields and a torn line", []Sensor{{Serial: "p", Fields: []string{"uptime", "y", "a", "b"}, Missing: []string{"-999"}}}, `
			0s 0t 7 1 2 3
			1s 0 18 -999.0 5 6`,
			"1s a=5 b=6 uptime=18", ""},
		{"scale and offset", []Sensor{{File: "f", Column: "a", Offset: -100, Scale: 0.5}, {Stdin: true}}, "0s 0 130", "0s a=15", ""},
		{"numbers that nothing reads are kept", []Sensor{{Topic: "t"}, {Topic: "u", Values: names{"co2": "c"}}}, `
			0s 0 {"a":1,"wifi":{"rssi":-60,"ssid":"x"},"co2":5}
			1s 1 {"c":400,"d":1}`,
			"0s a=1 wifi.rssi=-60, 1s co2=400", ""},
		{"no names", lines, "0s 0 1,2,3", "", "list them in fields"},
		{"wrong count", lines, "0s 0 y,a,b\n0s 0 1,2,5,3", "", "has 4 values, not 3"},
		{"decimal comma", lines, "0s 0 y=1; a=2,5; b=3", "0s y=1 b=3", `a: "2,5" is not a plain number`},
		{"decimal commas between commas", lines, "0s 0 y:1,5,a:2,b:3,5V", "0s a=2", `b: "3,5V"`},
		{"a pair with no value", lines, "0s 0 at: 12:00 y= a=2 b: 3", "0s a=2 b=3", ""},
		{"cut-off JSON", lines, `0s 0 {"y":1,"a":2,"b":3`, "", "not valid JSON"},
		{"wrong path", tasmota, `0s 0 {"BME":{"H":1}}`, "", `has no "BME.T": it has "BME.H"`},
		{"a slip in one name", giving(Sensor{Topic: "t", Values: names{"y": "ｒｅｆ.", "a": "T"}}), `0s 0 {"T":1,"ref":2}`, "0s a=1", `has "ref", and its entry asks for`},
		{"updates of something else", giving(Sensor{Topic: "shelly", Values: names{"y": "params.switch:0.apower"}}), `
			0s 0 {"params":{"sys":{"uptime":5}}}
			1s 0 {"params":{"switch:0":{"id":0,"apower":8.9}}}
			9s 0 {"params":{"switch:0":{"id":0,"aenergy":{"total":6.5}}}}`,
			"1s y=8.9", ""},

		{"a list's entry by a field", giving(Sensor{Topic: "t", Values: names{"y": "list(type=PM2.5).value"}}), `
			0s 0 {"list":[{"type":"PM10","value":"9"},{"type":"PM2.5","value":"6"}]}
			1s 0 {"list":[{"value":"7","type":"PM2.5"}]}
			2s 0 {"list":[{"type":"T","value":"12"},{"type":"RH","value":"80"}]}`,
			"0s y=6, 1s y=7", ""},
		{"a list whose entries shift", []Sensor{{Topic: "t", Values: names{"y": "y", "a": "list.1.value"}}, {Stdin: true}}, `
			0s 0 {"y":1,"list":[{"value_type":"P1","value":9},{"value_type":"P2","value":6}]}
			1s 0 {"y":2,"list":[{"value_type":"T","value":12},{"value_type":"RH","value":80}]}`,
			"0s a=6 y=1, 1s y=2", `"list.1.value_type" is "P2"`},
		{"batches", oneTopic, `
			0s 0 [{"time":<-2hZ>,"a":1,"y":2},{"time":<-1hZ>,"a":1,"y":2}]
			9s 0 {"b":7,"rows":[{"a":3},{"a":3}]}
			20s 0 {"data":{"rows":[{"time":<-9m>,"a":4},{"time":<-8m>,"a":5}]}}`,
			"old -2h0m0s y=2 a=1, old -1h0m0s y=2 a=1, 9s a=3 b=7, 9s a=3 b=7, old -9m0s a=4, old -8m0s a=5", ""},
		{"batches of lines", oneTopic, `
			0s 0 {"a":1}\n{"wifi":"up"}\n{"a":2}
			1s 0 time,y,a,b\n<-2hZ>,1,2,3\n<-1hZ>,4,5,6
			2s 0 y=7 a=8\ny=9 a=10
			3s 0 y=11\na=12
			4s 0 {\n"y": {"no":1},\n"a": 13\n}`,
			"0s a=1, 0s a=2, old -2h0m0s y=1 a=2 b=3, old -1h0m0s y=4 a=5 b=6, 2s y=7 a=8, 2s y=9 a=10, 3s y=11 a=12, 4s a=13 y.no=1", ""},
		{"a batch of pollutants", []Sensor{
			{Topic: "t", Values: names{"y": "value"}, Where: names{"parameter.name": "pm25", "ok": "true"}}, {Stdin: true},
		}, `0s 0 {"ok":true,"results":[{"parameter":{"name":"no2"},"value":30},{"parameter":{"name":"pm25"},"value":8}]}`, "0s y=8", ""},
		{"a filter that lets nothing through", giving(Sensor{Topic: "t", Values: names{"y": "v"}, Where: names{"id": "11"}}),
			`0s 0 {"id":52,"v":1}`, "", `has "id" "52", and where asks for "11"`},

		{"1-Wire", oneWire, w1("72 01 4b 46 7f ff 0e 10 57", "YES", 23125), "0s y=23.125", ""},
		{"1-Wire as a column", giving(Sensor{File: "w1_slave", Column: "y"}), w1("5e ff 4b 46 7f ff 02 10 57", "YES", -10125), "0s y=-10125", ""},
		{"1-Wire at a true 85", oneWire, w1("50 05 4b 46 7f ff 10 10 57", "YES", 85000), "0s y=85", ""},
		{"1-Wire at power-on", oneWire, w1("50 05 4b 46 7f ff 0c 10 57", "YES", 85000), "", "power-on"},
		{"1-Wire with a wrong CRC", oneWire, w1("ff ff ff ff ff ff ff ff ff", "NO", -62), "", "CRC"},
		{"1-Wire with a short", oneWire, w1("00 00 00 00 00 00 00 00 00", "YES", 0), "", "all zeros"},
	})
}

func TestMixedMessages(t *testing.T) {
	value := giving(Sensor{Topic: "t", Values: names{"y": "v"}})
	check(t, []scenario{
		{"two pollutants", value, `
			0s 0 {"parameter":"pm25","v":1}
			1s 0 {"parameter":"no2","v":30}
			1h 0 {"parameter":"pm25","v":2}`,
			"0s y=1, 1h0m0s y=2", `sensor-mixed reading topic t: the field "parameter" is "pm25"`},
		{"a neighbour's radio sensor, and new batteries", value, `
			0s 0 {"model":"T","id":11,"v":1}
			1s 0 {"model":"T","id":52,"v":-18}
			1m 0 {"model":"T","id":11,"v":2}
			2m 0 {"model":"T","id":77,"v":3}
			15m 0 {"model":"T","id":52,"v":-18}
			16m 0 {"model":"T","id":77,"v":4}`,
			"0s y=1, 1m0s y=2, 16m0s y=4", `the field "id"`},
		{"an id that comes back", value, `
			0s 0 {"id":1,"v":1}
			1s 0 {"id":2,"v":2}
			2s 0 {"id":1,"v":3}
			3s 0 {"id":2,"v":4}`,
			"0s y=1, 1s y=2, 2s y=3", `the field "id"`},
		{"an id that numbers the messages", value, `
			0s 0 {"id":1,"v":1}
			1s 0 {"id":2,"v":2}
			2s 0 {"id":2,"v":2}
			3s 0 {"id":3,"v":3}`,
			"0s y=1, 1s y=2, 2s y=2, 3s y=3", ""},
		{"all are wanted", giving(Sensor{Topic: "t", Values: names{"y": "v"}, Where: names{"channel": "*"}}), `
			0s 0 {"channel":1,"v":1}
			1s 0 {"channel":2,"v":2}`,
			"0s y=1, 1s y=2", ""},
	})
}

func TestCopies(t *testing.T) {
	check(t, []scenario{
		{"a timestamped copy is dropped", tasmota, `
			0s 0 {"Time":"12:00","BME":{"T":1},"ADC":[0,2]}
			1s 0 {"Time":"12:01","BME":{"T":1},"ADC":[0,2]}
			9s 0 {"Time":"12:00","BME":{"T":1},"ADC":[0,2]}`,
			"0s a=1 b=2, 1s a=1 b=2", ""},
		{"a revision that is taken back is no copy", giving(Sensor{Topic: "y", Values: names{"y": "y"}, Time: "time", Late: true}), `
			0s 0 {"time":<-1h>,"y":5}
			10s 0 {"time":<-1h>,"y":6}
			20s 0 {"time":<-1h>,"y":5}
			30s 0 {"time":<-1h>,"y":5}`,
			"old -1h0m0s y=5, old -1h0m0s y=6, old -1h0m0s y=5", ""},
		{"a file is news when its time changes, or if it has none", []Sensor{{File: "f"}}, `
			0s 0 {"ts":1,"y":1}
			10s 0 {"ts":1,"y":1}
			20s 0 {"y":4}
			20.1s 0 {"y":4}`,
			"0s y=1, 20s y=4, 20.1s y=4", ""},
		{"a reading named like a timestamp is none", giving(Sensor{Topic: "soil", Values: names{"y": "ts"}}), `
			0s 0 {"ts":2}
			60s 0 {"ts":2}`,
			"0s y=2, 1m0s y=2", ""},
		{"an echo is dropped, and a steady reading kept", oneTopic, `
			0s 0 {"y":1,"a":2}
			0.3s 0 {"y":1,"a":2}
			1s 0 {"y":1,"a":2}
			9s 0d {"y":1,"a":2}`,
			"0s y=1 a=2, 1s y=1 a=2", ""},
		{"what is resent after a crash is taken once", perTopic, `
			0s 1 1
			0s 0 2
			1s 1 3
			restart
			9s 1d 1
			9s 0d 2
			9s 1d 3
			9s 0d 4`,
			"0s a=1, 0s y=2, 1s a=3, 9s y=4", ""},
		{"and so is what a broker resends in parts", perTopic, `
			0s 1 1
			0s 0 2
			1s 1 3
			9s 1d 1
			10s 0d 2
			10s 1d 3
			10s 0d 4`,
			"0s a=1, 0s y=2, 1s a=3, 10s y=4", ""},
		{"an equal label beside a new feature is kept", perTopic, `
			0s 1 1
			0s 0 5
			0.25s 1 2
			0.25s 0 5`,
			"0s a=1, 0s y=5, 250ms a=2, 250ms y=5", ""},
		{"a radio's repeats", oneTopic, `
			0s 0 {"time":<0.1s>,"y":1,"a":2}
			0.1s 0 {"time":<0.2s>,"y":1,"a":2}
			16s 0 {"time":<16s>,"y":1,"a":2,"mic":"a"}
			16.1s 0 {"time":<16s>,"y":1,"a":2,"mic":"b"}`,
			"100ms y=1 a=2, 16s y=1 a=2", ""},
		{"a cached state is one measurement", oneTopic, `
			0s 0 {"y":60,"a":22,"p":1}
			0.05s 0 {"y":56,"a":22,"p":1}
			9s 0 {"y":56,"a":19,"p":1}
			9.05s 0 {"y":62,"a":19,"p":1}
			9.1s 0 {"y":62,"a":19,"p":2}
			20s 0 {"y":62,"a":19,"p":3}
			10m 0 {"y":62,"a":19,"p":4}`,
			"0s y=60 a=22 p=1, 0s y=56 a=22 p=1, 9s y=62 a=19 p=2, 20s p=3, 10m0s y=62 a=19 p=4", ""},
		{"a rush of rows is no burst", oneTopic, `
			0s 0 {"y":1,"a":1}
			1ms 0 {"y":1,"a":2}
			2ms 0 {"y":2,"a":2}
			3ms 0 {"y":2,"a":3}`,
			"0s y=1 a=1, 1ms y=1 a=2, 2ms y=2 a=2, 3ms y=2 a=3", ""},
		{"retained messages are taken once", perTopic, `
			0s 0r 1
			0s 1r 2
			5s 0 4
			9s 0r 1
			9s 1r 2
			restart
			20s 0r 1
			20s 1r 2
			25s 0 5
			restart
			30s 0r 5
			30s 1r 6`,
			"0s y=1, 0s a=2, 5s y=4, 25s y=5, 30s a=6", ""},
	})
}

func TestStamps(t *testing.T) {
	found := giving(Sensor{Topic: "t", Values: names{"y": "y"}})
	named := giving(Sensor{Topic: "t", Values: names{"y": "y"}, Time: "time"})
	check(t, []scenario{
		{"a lone sensor's stamps are its times", oneTopic, `
			0.4s 0 {"time":<0s>,"y":1}
			0.65s 0 {"time":<0s>,"y":2}
			1.2s 0 {"time":<1s>,"y":3}`,
			"0s y=1, 250ms y=2, 1s y=3", ""},
		{"beside another sensor, the present is the arrival", named, `
			0.9s 0 {"time":<0sZ>,"y":1}
			1s 0 {"time":<-5hZ>,"y":2}
			1m 0 {"time":<0sZ>,"y":3}`,
			"900ms y=1, old -5h0m0s y=2, 900ms y=3", ""},
		{"a backlog with no zone", found, `
			0s 0 {"time":<-1h>,"y":1}
			0.03s 0 {"time":<-59m>,"y":2}
			5s 0 {"time":<-58m>,"y":3}`,
			"old -1h0m0s y=1, old -59m0s y=2, old -58m0s y=3", ""},
		{"on a serial port", []Sensor{{Serial: "p"}}, "0s 0 time,y,a,b\n0s 0 <-3hZ>,1,2,3", "old -3h0m0s y=1 a=2 b=3", ""},
		{"a zone behind, and its backlog after a restart", named, `
			0s 0 {"time":<-7h>,"y":1}
			5m 0 {"time":<-6h55m>,"y":2}
			restart
			20m 0 {"time":<-6h50m>,"y":3}`,
			"0s y=1, 5m0s y=2, old 10m0s y=3", ""},
		{"a zone ahead", oneTopic, `
			0.2s 0 {"time":<1h>,"y":1}
			60.2s 0 {"time":<1h1m>,"y":2}`,
			"200ms y=1, 1m0s y=2", ""},
		{"a local time that claims to be UTC", found, `
			0s 0 {"time":<-5hZ>,"y":1}
			1m 0 {"time":<-4h59mZ>,"y":2}`,
			"old -5h0m0s y=1, 1m0s y=2", ""},
		{"summer time begins", found, `
			0s 0 {"time":<0s>,"y":1}
			1m 0 {"time":<1h1m>,"y":2}
			2m 0 {"time":<1h2m>,"y":3}`,
			"0s y=1, 1m0s y=2, 2m0s y=3", ""},
		{"a clock that is not set", found, `
			0s 0 {"time":"1970-01-01T00:00:11","y":1}
			1m 0 {"time":"2000-01-01T00:01:11","y":2}
			2m 0 {"time":"2000-01-01T00:02:11","y":3}`,
			"0s y=1, 1m0s y=2, 2m0s y=3", ""},
		{"one that the settings rely on", named, `0s 0 {"time":0,"y":1}`, "0s y=1", "its clock is not set"},
		{"one wild stamp", found, `
			0s 0 {"time":<0s>,"y":1}
			1m 0 {"time":"2099-01-01T00:00:00Z","y":2}
			2m 0 {"time":<2m>,"y":3}`,
			"0s y=1, 1m0s y=2, 2m0s y=3", "sensor-clock reading topic t: its clock is wrong: it says 2099"},
		{"a sensor that is always late", named, `
			0s 0 {"time":<-10mZ>,"y":1}
			1h 0 {"time":<50mZ>,"y":2}`,
			"old -10m0s y=1, 50m0s y=2", "always 10m0s old"},
		{"stamps that are ignored", giving(Sensor{Topic: "t", Values: names{"y": "y"}, Time: "none"}), `0s 0 {"time":<-1hZ>,"y":1}`, "0s y=1", ""},
		{"an old retained message", found, `
			0s 0r {"Time":<-720h>,"y":1}
			restart
			1m 0r {"Time":<-720h>,"y":1}`,
			"old -720h0m0s y=1", "sensor-stale"},
		{"one as old as a zone is wide", found, `
			0s 0r {"Time":<-3h>,"y":1}`,
			"old -3h0m0s y=1", "sensor-stale"},
		{"a revised row, and a clock that has stopped", oneTopic, `
			0s 0 {"time":<-100mZ>,"y":1}
			1m 0 {"time":<-100mZ>,"y":2}
			2m 0 {"time":<-100mZ>,"y":3}
			3m 0 {"time":<-100mZ>,"y":4}`,
			"old -1h40m0s y=1, old -1h40m0s y=2, old -1h40m0s y=3, 3m0s y=4", ""},
		{"late references", late, `
			0s 1 a=1 b=2
			8h 0 {"v":7,"at":{"local":<1m>}}
			9h 0 {"v":7,"at":{"local":<1m>}}
			9h 0 {"v":9,"at":{"local":<1m>}}
			9h 0 {"v":8,"at":{"local":<10h>}}`,
			"0s a=1 b=2, old 1m0s y=7, old 1m0s y=9", "is in the future"},
	})
}

// Allocation is the measure, since it does not depend on the machine's load, and
// each message is too long for quadratic time to end within the test's.
func TestLongMessagesCostInProportion(t *testing.T) {
	const size, bytesPerByte = 1 << 20, 100
	fill := func(piece string) string { return strings.Repeat(piece, (size-100)/len(piece)) }
	for name, c := range map[string]struct{ text, complaint string }{
		"deep":       {fill("["), "sensor-unreadable"},
		"long key":   {`{"y":1,"` + strings.Repeat("k", size/4) + `":[` + strings.Repeat("1,", size/4) + `1]}`, "sensor-unreadable"},
		"long list":  {`{"y":1,"unused":[` + fill("1234567890.5,") + `1]}`, ""},
		"many":       {`{"y":1,"unused":[` + fill("1,") + `1]}`, "sensor-unreadable"},
		"batch":      {"[" + fill(`{"time":1700000000,"y":1.5,"a":2.5},`) + "{}]", ""},
		"many pairs": {fill("k=1 "), "1,000 values"},
		"many cells": {fill("1,"), "1,000 values"},
		"many lines": {fill("y=1\\n"), "10,000 lines"},
		"too long":   {fill("1") + fill("1"), "1 MiB"},
	} {
		var before, after runtime.MemStats
		script := "0s 0 " + c.text
		runtime.ReadMemStats(&before)
		problems := play(t, oneTopic, columns, script, func(time.Time, reading) {})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > size*bytesPerByte {
			t.Errorf("%s: %d MB were allocated", name, used>>20)
		}
		if !strings.Contains(problems, c.complaint) || c.complaint == "" && problems != "" {
			t.Errorf("%s: the problems are %.200q, want %q", name, problems, c.complaint)
		}
	}
}
