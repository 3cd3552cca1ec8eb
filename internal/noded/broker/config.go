package broker

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Config is the mqtt section of the config file.
type Config struct {
	Broker       string `koanf:"broker"`
	Username     string `koanf:"username"`
	Password     string `koanf:"password"`
	PasswordFile string `koanf:"password-file"`
	// CA holds the certificates to trust in place of the system's.
	CA string `koanf:"ca"`
	// Cert and Key are for brokers that ask clients for a certificate.
	Cert string `koanf:"cert"`
	Key  string `koanf:"key"`
}

// schemes gives each kind of address its usual port, and says if it is TLS.
var schemes = map[string]struct {
	port   string
	secure bool
}{
	"mqtt": {"1883", false}, "tcp": {"1883", false}, "ws": {"80", false},
	"mqtts": {"8883", true}, "ssl": {"8883", true}, "tls": {"8883", true}, "wss": {"443", true},
}

// Validate says what is wrong with c, and never quotes a password. The zero
// Config is valid, and means that there is no broker.
func (c Config) Validate() error {
	if c == (Config{}) {
		return nil
	}
	address, err := c.address()
	switch {
	case err != nil:
		return err
	case c.Password != "" && c.PasswordFile != "":
		return errors.New("mqtt: give password or password-file, not both")
	case c.Username == "" && c.Password+c.PasswordFile != "":
		return errors.New("mqtt: a password needs a username")
	case (c.Cert == "") != (c.Key == ""):
		return errors.New("mqtt: give both cert and key, or neither")
	case c.CA+c.Cert != "" && !schemes[address.Scheme].secure:
		return errors.New("mqtt: ca and cert are for TLS: begin the broker's address with mqtts://")
	}
	_, passwordErr := c.password()
	_, tlsErr := c.tls()
	return cmp.Or(passwordErr, tlsErr)
}

// address returns the broker's URL, with its scheme and port filled in.
func (c Config) address() (*url.URL, error) {
	text := c.Broker
	if strings.Contains(text, "@") {
		return nil, errors.New("mqtt: take the user and password out of the broker's address, and give them as username and password")
	}
	if !strings.Contains(text, "://") {
		text = "mqtt://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || schemes[address.Scheme].port == "" {
		return nil, errors.New("mqtt: give the broker as mqtt://HOST[:PORT], or with mqtts:// for TLS")
	}
	if address.Port() == "" {
		address.Host = net.JoinHostPort(address.Hostname(), schemes[address.Scheme].port)
	}
	return address, nil
}

func (c Config) password() (string, error) {
	if c.PasswordFile == "" {
		return c.Password, nil
	}
	text, err := os.ReadFile(c.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("mqtt: password-file: %w", err)
	}
	return strings.TrimRight(string(text), "\r\n"), nil
}

func (c Config) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CA != "" {
		pem, err := os.ReadFile(c.CA)
		if err != nil {
			return nil, fmt.Errorf("mqtt: ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("mqtt: ca: %s holds no certificate in PEM form", c.CA)
		}
	}
	if c.Cert != "" {
		pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, fmt.Errorf("mqtt: cert and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// CheckTopic says why text cannot be the name of one topic.
func CheckTopic(text string) error {
	const maxTopic = 1024 // MQTT allows 65535 bytes, and this leaves room for suffixes
	switch {
	case strings.ContainsAny(text, "+#"):
		return fmt.Errorf("the topic %q has a wildcard: name one topic in full", text)
	case len(text) > maxTopic || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return fmt.Errorf("the topic %.60q must be plain text of at most %d bytes", text, maxTopic)
	case text != "" && Delivered(text) == "":
		return fmt.Errorf("%q is not a whole shared subscription: write $share/GROUP/TOPIC", text)
	}
	return nil
}

// Delivered returns the topic of the messages that a subscription brings. It
// differs for a shared one, $share/GROUP/TOPIC.
func Delivered(subscription string) string {
	if rest, shared := strings.CutPrefix(subscription, "$share/"); shared {
		_, topic, _ := strings.Cut(rest, "/")
		return topic
	}
	return subscription
}
