// Package route finds the nodes that the rows of a table name.
package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kindred/client"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A Known node has answered, and so has a name and a model.
type Known struct {
	*client.Node
	Self *controlv1.StatusResponse
}

// A Directory finds the nodes that a table's rows name. It is not safe for
// concurrent use.
type Directory struct {
	// Home is the addressed node, whose columns the table is read for.
	Home *Known

	found map[string]*Known
}

// NewDirectory asks node who it is.
func NewDirectory(ctx context.Context, node *client.Node) (*Directory, error) {
	self, err := client.Status(ctx, node)
	if err != nil {
		return nil, err
	}
	home := &Known{node, self}
	return &Directory{Home: home, found: map[string]*Known{self.GetNode(): home}}, nil
}

// Find returns the member with a name, once sure that it is that node which
// answers.
func (d *Directory) Find(ctx context.Context, name string) (*Known, error) {
	if known, ok := d.found[name]; ok {
		return known, nil
	}
	member, err := d.Home.Member(ctx, name)
	if errors.Is(err, client.ErrNoMember) {
		return nil, fmt.Errorf("%w: start that node, pick rows with --only, or send them all to %s with --node-column none", err, d.Home.Self.GetNode())
	}
	if err != nil {
		return nil, err
	}
	if d.found[member.GetName()] == nil {
		self, err := member.Reach(ctx)
		if err != nil {
			return nil, err
		}
		d.found[member.GetName()] = &Known{member.Node, self}
	}
	d.found[name] = d.found[member.GetName()]
	return d.found[name], nil
}

// Pick is [Directory.Find], but returns nil if only is not empty and lacks the name.
func (d *Directory) Pick(ctx context.Context, name string, only []string) (*Known, error) {
	if len(only) > 0 && !slices.ContainsFunc(only, func(wanted string) bool { return strings.EqualFold(wanted, name) }) {
		return nil, nil
	}
	return d.Find(ctx, name)
}
