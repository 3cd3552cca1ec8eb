package trouble_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"kindred/internal/noded/trouble"
)

func TestAnHourOfFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		registry := trouble.NewRegistry(zap.New(core))
		tracker := registry.Add(trouble.Part{Code: "down", Subject: "the pump", Linger: time.Minute})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		attempts := 0
		tracker.Retry(ctx, func() error { attempts++; return errors.New("no power") })
		if attempts < 360 || attempts > 730 || logs.Len() != 6 {
			t.Errorf("%d attempts and %d log lines, want one in 5 to 10 s and one in 10 min", attempts, logs.Len())
		}

		tracker.Set(nil)
		if p := registry.Problems(); len(p) != 1 || !strings.HasPrefix(p[0].GetCause(), "the pump: no power (") {
			t.Errorf("just after the repair, the problems are %v", p)
		}
		<-time.After(time.Minute) // of the bubble's clock
		if p := registry.Problems(); len(p) != 0 || logs.FilterMessage("the pump works").Len() != 1 {
			t.Errorf("a minute later, the problems are %v and the log is %v", p, logs.All())
		}
	})
}
