package source

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"
	_ "time/tzdata" // a container or a bare board may have no zones

	"kindred/internal/lists"
	"kindred/internal/noded/broker"
)

const (
	defaultBaud  = 9600 // what most sketches and modules begin with
	defaultEvery = 10 * time.Second
	minEvery     = 10 * time.Millisecond
	// defaultMatch is the period at which Tasmota reports unless told otherwise.
	defaultMatch = 5 * time.Minute
	// noTime, as a sensor's Time, says that its stamps are to be ignored.
	noTime = "none"
)

// A Config is the part of the config file that says where readings come from.
type Config struct {
	Sensors []Sensor `koanf:"sensors"`
}

// A Sensor is one source of readings.
type Sensor struct {
	// Exactly one of these four says where the readings come from.
	Topic  string `koanf:"topic"`
	Serial string `koanf:"serial"`
	Stdin  bool   `koanf:"stdin"`
	File   string `koanf:"file"`

	Baud  int           `koanf:"baud"`  // of Serial
	Every time.Duration `koanf:"every"` // between readings of File

	// Column takes a message that is one value. Values gives, by column, the
	// name or JSON path of its value in a message. With neither, the sensor gives
	// every number that no other does, each under its own name.
	Column string            `koanf:"column"`
	Values map[string]string `koanf:"values"`
	// Fields names the values in a line that has no names, in order.
	Fields  []string `koanf:"fields"`
	Missing []string `koanf:"missing"`
	// Where keeps only the messages whose fields have these values; * is any.
	Where map[string]string `koanf:"where"`
	// A reading is (raw + Offset) × Scale, as in Linux IIO. A Scale of 0 is 1.
	Offset float64 `koanf:"offset"`
	Scale  float64 `koanf:"scale"`
	// Hold is how long a feature's reading stands in for a newer one. By default
	// it follows from how often the sensor reports.
	Hold time.Duration `koanf:"hold"`

	// Time is the name or path of a message's timestamp, which is in Zone unless
	// it names its own. Late says that the sensor gives the target long after its
	// features, which must have been read within Match of the timestamp.
	Time  string        `koanf:"time"`
	Zone  string        `koanf:"zone"`
	Late  bool          `koanf:"late"`
	Match time.Duration `koanf:"match"`
}

// String names the sensor in messages.
func (s Sensor) String() string {
	switch {
	case s.Topic != "":
		return "topic " + s.Topic
	case s.Serial != "":
		return "serial port " + s.Serial
	case s.File != "":
		return "file " + s.File
	}
	return "standard input"
}

// Validate says what is wrong with c for a node with the given columns and broker.
func (c Config) Validate(columns Columns, mqtt broker.Config) error {
	for i, s := range c.Sensors {
		err := s.validate()
		switch {
		case err != nil:
		case s.Topic != "" && mqtt.Broker == "":
			err = errors.New("a topic needs a broker: add an mqtt section with broker: mqtt://HOST")
		case (s.Stdin || s.Serial != "") && slices.ContainsFunc(c.Sensors[:i], func(o Sensor) bool { return o.String() == s.String() }):
			err = fmt.Errorf("%v is listed twice: put all its values in one entry", s)
		}
		if err != nil {
			return fmt.Errorf("sensors, entry %d: %w", i+1, err)
		}
	}
	_, err := c.bind(columns)
	return err
}

func (s Sensor) validate() error {
	origins := lists.Filter([]bool{s.Topic != "", s.Serial != "", s.Stdin, s.File != ""}, func(given bool) bool { return given })
	_, badPattern := filepath.Match(s.File, "")
	_, badZone := s.zone()
	switch {
	case len(origins) != 1:
		return errors.New("give exactly one of topic, serial, stdin and file")
	case s.Baud < 0 || (s.Baud > 0 && s.Serial == ""):
		return errors.New("baud is a positive number, and only for a serial port")
	case s.Every != 0 && (s.Every < minEvery || s.File == ""):
		return fmt.Errorf("every is at least %v, and only for a file", minEvery)
	case s.Column != "" && len(s.Values)+len(s.Fields) > 0:
		return errors.New("column is for a message that is one value: with several, give values or fields alone")
	case s.Hold < 0 || s.Match < 0:
		return errors.New("hold and match are positive times, such as 5m")
	case math.IsNaN(s.Scale*s.Offset) || math.IsInf(s.Scale*s.Offset, 0):
		return errors.New("scale and offset are finite numbers")
	case s.Late && (!s.namesStamp() || s.Column != ""):
		return errors.New("a late reference needs values and time: the names of its value and its timestamp in a message")
	case !s.Late && s.Match != 0:
		return errors.New("match is only for a sensor with late: true")
	case badZone != nil:
		return fmt.Errorf("%w: give one such as UTC or Europe/Paris", badZone)
	case badPattern != nil:
		return fmt.Errorf("file %q: %w", s.File, badPattern)
	}
	return broker.CheckTopic(s.Topic)
}

func (s Sensor) zone() (*time.Location, error) { return time.LoadLocation(cmp.Or(s.Zone, "Local")) }

func (s Sensor) namesStamp() bool { return s.Time != "" && s.Time != noTime }

func (s Sensor) match() time.Duration { return cmp.Or(s.Match, defaultMatch) }

// every returns the time between reads of a file, and 0 for another origin.
func (s Sensor) every() time.Duration {
	if s.File == "" {
		return 0
	}
	return cmp.Or(s.Every, defaultEvery)
}
