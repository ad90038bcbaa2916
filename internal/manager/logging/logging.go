package main

import (
	"fmt"
	stdlog "log"
	"log/slog"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capaz-project/capaz/v2/gate/logfilter"
	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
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

// level matches the value of -v, and each level in that of --vmodule.
var level = regexp.MustCompile(`\d+(,|$)`)

// capVerbosity lowers the levels that would log Secrets. They are not refused, since a takeover keeps CAPZ's flags.
func capVerbosity(flags *pflag.FlagSet) (ignored []ignoredSetting) {
	for _, name := range []string{"v", "vmodule"} {
		value := flags.Lookup(name).Value
		capped := level.ReplaceAllStringFunc(value.String(), func(match string) string {
			digits := strings.TrimSuffix(match, ",")
			n, _ := strconv.Atoi(digits) // klog has parsed it
			return strconv.Itoa(min(n, diagnostics.MostVerbose)) + match[len(digits):]
		})
		if capped != value.String() {
			_ = value.Set(capped) // it is as valid as it was
			ignored = append(ignored, ignoredSetting{fmt.Sprintf("--%s above %d", name, diagnostics.MostVerbose), "it would log the content of Secrets"})
		}
	}
	return ignored
}

// withQuietStop drops the errors that a clean stop can cause: a renewal of the lease is cut short, and
// giving it up is reported as its loss. A lease that is lost at any other time still ends the process with one.
func withQuietStop(log logr.Logger) logr.Logger {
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
