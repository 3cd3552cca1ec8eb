package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kindred/client"
	"kindred/internal/cli"
	"kindred/internal/table"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

const spanHelp = `A time is a date such as 2026-03-01 or 2026-03-01T14:00, in UTC unless it has a
zone; a time ago, such as 90m or 7d; or seconds, for rows that have no date.`

// spanFlags choose a stretch of history.
type spanFlags struct{ since, until string }

func (f *spanFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.since, "since", "", "from this `TIME` on")
	cmd.Flags().StringVar(&f.until, "until", "", "up to this `TIME`, which is not included")
}

func (f spanFlags) span(ctx context.Context, s scope, node *client.Node) (*controlv1.Span, error) {
	dated := false
	if isNumber(f.since) || isNumber(f.until) {
		nodes, _, err := gather(ctx, s, node, client.Status)
		if err != nil {
			return nil, err
		}
		dated = slices.ContainsFunc(nodes, func(n *controlv1.StatusResponse) bool { return learn.Time(n.GetHistory().GetLast()).Dated() })
	}
	since, errSince := parseTime("--since", f.since, dated)
	until, errUntil := parseTime("--until", f.until, dated)
	err := errors.Join(errSince, errUntil)
	if err == nil && !since.IsZero() && !until.IsZero() && !since.Before(until) {
		err = fmt.Errorf("--since %s is not before --until %s", f.since, f.until)
	}
	return client.Span(since, until), cli.Misuse(err)
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return err == nil
}

// parseTime returns the zero time for "". Among dated readings, a number must be a date.
func parseTime(flag, text string, dated bool) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if dated && isNumber(text) {
		if t, ok := table.NumberAsDate(text); ok {
			return t, nil
		}
		return time.Time{}, fmt.Errorf("%s %s is not a whole date, and the readings have dates: give one such as 2026-03-01, or a time ago such as 90m or 7d", flag, text)
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Now().AddDate(0, 0, -int(days)), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		return time.Now().Add(-ago), nil
	}
	t, err := table.ParseInstant(text, time.UTC)
	if err != nil {
		return t, fmt.Errorf("%s: %w, or a time ago such as 90m or 7d", flag, err)
	}
	return t, nil
}
