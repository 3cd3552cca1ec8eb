package broker

import (
	"context"
	"fmt"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// A Message is what a broker delivers. The broker sends it again, on a later
// connection, until its Ack is called. A payload of over 1 MiB
// may have been cut short.
type Message = mqtt.Message

// A Conn is one connection to a broker.
type Conn struct {
	client mqtt.Client
	// Resumed says that the broker had kept the client's session.
	Resumed bool
	// Retains is false for a broker that has no retained messages.
	Retains bool
}

// Publish sends a message that is of no use later, at most once.
func (c Conn) Publish(ctx context.Context, topic string, payload []byte) error {
	return await(ctx, c.client.Publish(topic, 0, false, payload))
}

// Deliver sends a message, and waits until the broker has it.
func (c Conn) Deliver(ctx context.Context, topic string, payload []byte) error {
	return await(ctx, c.client.Publish(topic, 1, false, payload))
}

// Retain has the broker keep a message for later subscribers, if it can.
func (c Conn) Retain(ctx context.Context, topic string, payload []byte) error {
	return await(ctx, c.client.Publish(topic, 1, c.Retains, payload))
}

// Subscribe asks for the messages on some topics.
func (c Conn) Subscribe(ctx context.Context, topics ...string) error {
	const refused = 0x80 // MQTT 3.1.1, section 3.9.3
	filters := make(map[string]byte)
	for _, topic := range topics {
		filters[topic] = 1
	}
	token := c.client.SubscribeMultiple(filters, nil)
	if err := await(ctx, token); err != nil {
		return err
	}
	for topic, result := range token.(*mqtt.SubscribeToken).Result() {
		if result == refused {
			return fmt.Errorf("it does not let this user read %q", topic)
		}
	}
	return nil
}

// Unsubscribe ends a subscription, and waits for no answer.
func (c Conn) Unsubscribe(topic string) { c.client.Unsubscribe(topic) }

func await(ctx context.Context, token mqtt.Token) error {
	select {
	case <-token.Done():
		return token.Error()
	case <-time.After(replyTimeout):
		return fmt.Errorf("no answer in %v", replyTimeout)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
