package gate

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
)

// withoutCancellations drops the errors that only say that work was cancelled.
// client-go logs one when a controller is stopped in the middle of a response.
func withoutCancellations(log logr.Logger) logr.Logger {
	if log.GetSink() == nil {
		return log
	}
	return log.WithSink(calmSink{log.GetSink()})
}

type calmSink struct{ logr.LogSink }

func (s calmSink) Error(err error, message string, keysAndValues ...any) {
	if !errors.Is(err, context.Canceled) {
		s.deeper(1).Error(err, message, keysAndValues...)
	}
}

func (s calmSink) WithName(name string) logr.LogSink { return calmSink{s.LogSink.WithName(name)} }

func (s calmSink) WithValues(keysAndValues ...any) logr.LogSink {
	return calmSink{s.LogSink.WithValues(keysAndValues...)}
}

func (s calmSink) WithCallDepth(depth int) logr.LogSink { return calmSink{s.deeper(depth)} }

// deeper keeps a line attributed to its caller.
func (s calmSink) deeper(frames int) logr.LogSink {
	if sink, ok := s.LogSink.(logr.CallDepthLogSink); ok {
		return sink.WithCallDepth(frames)
	}
	return s.LogSink
}
