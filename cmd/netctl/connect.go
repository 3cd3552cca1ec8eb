package main

import (
	"os"

	"github.com/spf13/cobra"

	"kindred/client"
	"kindred/internal/netctl/profile"
)

// globals are the flags that every verb has.
type globals struct {
	profile profile.Profile
	node    string // a member's name, or "" for the node at the address
}

func (g *globals) add(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&g.profile.Addr, "addr", os.Getenv("KINDRED_ADDR"), "any node's --listen `HOST:PORT` (see netctl help config)")
	flags.StringVar(&g.profile.Credentials, "credentials", os.Getenv("KINDRED_CREDENTIALS"), "the operator's `FILE` from netctl init")
	flags.StringVar(&g.node, "node", "", "talk to the member with this `NAME`")
}

// A nodeFunc is the body of a verb that talks to a node.
type nodeFunc func(cmd *cobra.Command, node *client.Node, args []string) error

// withNode makes a verb's RunE from its body.
func (g *globals) withNode(run nodeFunc) func(*cobra.Command, []string) error {
	return g.withAddressed(func(cmd *cobra.Command, node *client.Node, args []string) error {
		if g.node == "" {
			return run(cmd, node, args)
		}
		member, err := node.Member(cmd.Context(), g.node)
		if err != nil {
			return err
		}
		if _, err := member.Reach(cmd.Context()); err != nil {
			return err
		}
		return run(cmd, member.Node, args)
	})
}

// withAddressed is [globals.withNode] for a verb that deals with --node by itself.
func (g *globals) withAddressed(run nodeFunc) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		p, err := g.profile.Complete(profile.UserFile(), profile.BoardFile)
		if err != nil {
			return err
		}
		c, err := p.NewClient()
		if err != nil {
			return err
		}
		defer c.Close()
		return run(cmd, c.Node(p.Addr), args)
	}
}
