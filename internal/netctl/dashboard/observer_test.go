package dashboard

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"kindred/client"
	controlv1 "kindred/proto/kindred/control/v1"
)

func TestOnlyAMembersOwnAnswerIsShown(t *testing.T) {
	member := client.Member{Member: &controlv1.Member{Name: "a"}, Node: &client.Node{Addr: "pi:7400"}}
	from := func(name string) replies { return replies{status: &controlv1.StatusResponse{Node: name}} }
	for want, answer := range map[string]client.Answer[replies]{
		"<nil>":                  {Member: member, Value: from("a")},
		"node b answers":         {Member: member, Value: from("b")},
		"no answer from pi:7400": {Member: member, Err: context.DeadlineExceeded},
	} {
		if got := fmt.Sprint(checkAnswer(answer)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
