// Package logging sets up the manager's log, and keeps the content of Secrets out of it.
package logging

import (
	stdlog "log"
	"log/slog"
	"math"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capaz-project/capaz/gate/logfilter"
)

// The formats of the log.
const (
	FormatText = "text"
	FormatJSON = "json"
)

// Start sends the output of every library through klog, so that -v and
// --vmodule mean the same in both formats.
func Start(format string) logr.Logger {
	if format == FormatJSON {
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

// WithQuietStop drops the errors that a clean stop can cause: a renewal of the lease is cancelled, and the
// release of the lease is reported as its loss. A lease that is lost at any other time still ends the process with
// an error.
func WithQuietStop(log logr.Logger) logr.Logger {
	return logfilter.Without(log, func(err error, message string) bool {
		return logfilter.Cancelled(err, message) ||
			message == "error received after stop sequence was engaged" && err.Error() == "leader election lost"
	})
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
