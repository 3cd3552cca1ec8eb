package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/knadh/koanf/providers/env/v2"
	"github.com/knadh/koanf/providers/posflag"
	"github.com/knadh/koanf/providers/rawbytes"
	"github.com/knadh/koanf/v2"
	"github.com/spf13/pflag"

	"kindred/internal/cli"
)

const (
	// EnvPrefix turns --data-dir into KINDRED_DATA_DIR.
	EnvPrefix = "KINDRED_"
	// keySeparator is koanf's between nested keys. Its usual dot occurs in the
	// names of columns, such as PM2.5.
	keySeparator = "\x00"
)

// Load fills config, a pointer to a struct with koanf tags, and refuses keys that
// it has no field for. Flags win over the environment, given as by [os.Environ],
// and that over the config file at path, which may be "".
func Load(config any, path string, environ []string, flags *pflag.FlagSet) error {
	k, err := readFile(path)
	if err != nil {
		return err
	}
	fromEnv := env.Opt{Prefix: EnvPrefix, EnvironFunc: func() []string { return environ }, TransformFunc: func(name, value string) (string, any) {
		key := strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(name, EnvPrefix)), "_", "-")
		if flags.Lookup(key) == nil {
			return "", nil // netctl's, or nobody's
		}
		return key, value
	}}
	err = cmp.Or(k.Load(env.Provider(keySeparator, fromEnv), nil), k.Load(posflag.Provider(flags, keySeparator, k), nil))
	if err != nil {
		return err
	}
	if err := decode(k, config); err != nil {
		return cli.Misuse(fmt.Errorf("%s: %w", cmp.Or(path, "environment"), err))
	}
	return nil
}

func readFile(path string) (*koanf.Koanf, error) {
	k := koanf.New(keySeparator)
	if path == "" {
		return k, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w: check --config", err)
	}
	if err := k.Load(rawbytes.Provider(text), verbatimYAML{}); err != nil {
		return nil, cli.Misuse(fmt.Errorf("%s: %w", path, withoutText(text, err)))
	}
	for key, value := range k.Raw() {
		if value == nil {
			k.Delete(key) // "key:" alone leaves the default
		}
	}
	return k, nil
}

// These match the errors in which the YAML library quotes the file.
var (
	quotesKey   = regexp.MustCompile(`mapping key ".*" already`)
	quotesValue = regexp.MustCompile(`anchor '|cannot decode|cannot unmarshal|invalid map key`)
)

// withoutText rewords a syntax error so that it quotes nothing, since any of a broken
// file may be a password.
func withoutText(text []byte, err error) error {
	if !quotesValue.MatchString(err.Error()) {
		return errors.New(quotesKey.ReplaceAllString(err.Error(), "the key is already"))
	}
	// The library gives no line for these. It is the first up to which the file has the error.
	number, end := 0, 0
	for line := range bytes.Lines(text) {
		number, end = number+1, end+len(line)
		if _, early := (verbatimYAML{}).Unmarshal(text[:end]); early != nil && strings.HasPrefix(err.Error(), early.Error()) {
			break
		}
	}
	return fmt.Errorf("line %d: put a value that begins with *, &, ! or { in quotes; if it is an alias, define its anchor above", number)
}

// unknownSetting names a key, but nothing that a slip may have made of a password: a missing
// space joins one to its key, and between braces a comma makes a key of the rest.
func unknownSetting(k *koanf.Koanf, name string) error {
	if key, ok := strings.CutPrefix(name, "mqtt."); ok && k.Get("mqtt"+keySeparator+key) == nil {
		return errors.New("mqtt has a key with no value, which may be part of a password: put a space after each colon, and the password in quotes")
	}
	if at := strings.IndexAny(name, ":= "); at >= 0 {
		return fmt.Errorf("unknown setting %q: write it as key: value, with a space after the colon", name[:at+1]+"…")
	}
	return fmt.Errorf("unknown setting %q: the keys are the flags of noded --help, and the sections models, sensors, mqtt, publish and tables", name)
}

func decode(k *koanf.Koanf, config any) error {
	var found mapstructure.Metadata
	err := k.UnmarshalWithConf("", config, koanf.UnmarshalConf{DecoderConfig: &mapstructure.DecoderConfig{
		DecodeHook:       mapstructure.ComposeDecodeHookFunc(decodeDuration, decodeList, mapstructure.TextUnmarshallerHookFunc()),
		WeaklyTypedInput: true,
		Metadata:         &found,
	}})
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the decoder's preamble
	}
	if err == nil && len(found.Unused) > 0 {
		err = unknownSetting(k, slices.Min(found.Unused))
	}
	return err
}

// decodeDuration insists on a unit, since a bare number would be nanoseconds.
func decodeDuration(_, to reflect.Type, value any) (any, error) {
	if to != reflect.TypeFor[time.Duration]() {
		return value, nil
	}
	d, err := time.ParseDuration(fmt.Sprint(value))
	if err != nil {
		return nil, errors.New("is not a time with a unit, such as 30s or 5m")
	}
	return d, nil
}

// decodeList lets a list be text with commas, as in a flag, and a list of
// KEY=VALUE be a mapping.
func decodeList(_, to reflect.Type, value any) (any, error) {
	if to != reflect.TypeFor[[]string]() {
		return value, nil
	}
	var list []string
	switch value := value.(type) {
	case string:
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				list = append(list, item)
			}
		}
	case map[string]any:
		list = spelled(value)
	default:
		return value, nil
	}
	return list, nil
}
