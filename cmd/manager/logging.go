package main

import (
	stdlog "log"
	"log/slog"
	"math"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const formatText, formatJSON = "text", "json"

// startLogging sends the output of every library through klog, so that -v and
// --vmodule mean the same in both formats.
func startLogging(format string) logr.Logger {
	if format == formatJSON {
		klog.SetLogger(logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{
			Level:       slog.Level(math.MinInt), // klog has filtered already.
			ReplaceAttr: nameVerboseLevels,
		})))
	}
	log := klog.Background()
	ctrllog.SetLogger(log)
	// net/http reports failed handshakes through the standard logger.
	stdlog.SetFlags(0)
	stdlog.SetOutput(slog.NewLogLogger(logr.ToSlogHandler(log), slog.LevelInfo).Writer())
	return log
}

// withQuietRelease drops the error that controller-runtime sometimes logs when a clean stop gives up
// the lease. A lease that is lost at any other time still ends the process with one.
func withQuietRelease(log logr.Logger) logr.Logger {
	return log.WithSink(quietRelease{log.GetSink(), log.WithCallDepth(1).GetSink()})
}

type quietRelease struct {
	logr.LogSink
	forCaller logr.LogSink
}

func (q quietRelease) Error(err error, msg string, keysAndValues ...any) {
	if msg != "error received after stop sequence was engaged" || err.Error() != "leader election lost" {
		q.forCaller.Error(err, msg, keysAndValues...)
	}
}

// nameVerboseLevels writes DEBUG where slog would write DEBUG+3, which log collectors do not know.
func nameVerboseLevels(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key != slog.LevelKey {
		return attr
	}
	if level, ok := attr.Value.Any().(slog.Level); ok && level < slog.LevelInfo {
		attr.Value = slog.AnyValue(slog.LevelDebug)
	}
	return attr
}
