package main

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager/app"
)

// noEffect starts the help of a flag that is accepted only so that manifests
// and installers written for CAPZ keep working. The reason follows it.
const noEffect = "No effect: "

const (
	noWebhooks = "capaz has no webhooks"
	noASO      = "capaz does not use Azure Service Operator"
	noWaiting  = "a worker never waits for an Azure operation"
)

func addInertFlags(flags *pflag.FlagSet) {
	flags.Int("webhook-port", 9443, noEffect+noWebhooks)
	flags.String("webhook-host", "", noEffect+noWebhooks)
	flags.String("webhook-cert-dir", "", noEffect+noWebhooks)
	flags.Int("azuremachinepoolmachine-concurrency", 10, noEffect+"instances are handled with their pool")
	flags.Duration("debouncing-timer", 10*time.Second, noEffect+"a change is handled at once")
	flags.Duration("service-reconcile-timeout", 12*time.Second, noEffect+noWaiting)
	flags.Duration("api-call-timeout", 2*time.Second, noEffect+noWaiting)
	flags.Bool("enable-tracing", false, noEffect+"capaz sends no traces")
	flags.String("bootstrap-config-gvk", "", noEffect+"capaz works with any bootstrap provider")
}

var concurrencyFlag = regexp.MustCompile(`^--([a-zA-Z0-9]+-concurrency)(=|$)`)

// acceptAnyConcurrency defines the --<kind>-concurrency flags among args that
// are unknown. The Cluster API operator passes one for any kind that its user names.
func acceptAnyConcurrency(flags *pflag.FlagSet, args []string) {
	for _, arg := range args {
		if match := concurrencyFlag.FindStringSubmatch(arg); match != nil && flags.Lookup(match[1]) == nil {
			flags.Int(match[1], 0, noEffect+"that kind has no concurrency of its own")
		}
	}
}

// inertSettings lists the flags and gates that were set, and that only CAPZ acts on.
func (s *settings) inertSettings(flags *pflag.FlagSet) (ignored []ignoredSetting) {
	flags.Visit(func(flag *pflag.Flag) {
		if because, inert := strings.CutPrefix(flag.Usage, noEffect); inert {
			ignored = append(ignored, ignoredSetting{"--" + flag.Name, because})
		}
	})
	for _, name := range features.Names() {
		if _, set := s.FeatureGates[name]; set && features.Inert(name) != "" {
			ignored = append(ignored, ignoredSetting{"--feature-gates=" + name, features.Inert(name)})
		}
	}
	if slices.Contains(s.Disabled, app.DisableASOSecret) {
		ignored = append(ignored, ignoredSetting{"--disable-controllers-or-webhooks=" + app.DisableASOSecret, noASO})
	}
	return ignored
}
