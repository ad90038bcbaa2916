// Package logfilter keeps what libraries log in the course of an orderly stop from showing as errors.
package logfilter

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
)

// Harmless picks the errors to drop.
type Harmless func(err error, message string) bool

// Cancelled picks those that only say that work was cancelled. client-go logs one when it is stopped in the middle
// of a request.
func Cancelled(err error, _ string) bool { return errors.Is(err, context.Canceled) }

// Without drops the harmless errors of a logger, and of all that are derived from it.
func Without(log logr.Logger, harmless Harmless) logr.Logger {
	if log.GetSink() == nil {
		return log
	}
	return log.WithSink(sink{log.GetSink(), harmless})
}

type sink struct {
	logr.LogSink
	harmless Harmless
}

func (s sink) Error(err error, message string, keysAndValues ...any) {
	if !s.harmless(err, message) {
		s.deeper(1).Error(err, message, keysAndValues...)
	}
}

func (s sink) WithName(name string) logr.LogSink { return sink{s.LogSink.WithName(name), s.harmless} }

func (s sink) WithValues(keysAndValues ...any) logr.LogSink {
	return sink{s.LogSink.WithValues(keysAndValues...), s.harmless}
}

func (s sink) WithCallDepth(depth int) logr.LogSink { return sink{s.deeper(depth), s.harmless} }

// deeper keeps a line attributed to its caller.
func (s sink) deeper(frames int) logr.LogSink {
	if inner, ok := s.LogSink.(logr.CallDepthLogSink); ok {
		return inner.WithCallDepth(frames)
	}
	return s.LogSink
}
