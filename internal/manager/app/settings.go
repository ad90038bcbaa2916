package app

import (
	"cmp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/internal/manager/lease"
)

// The values of --disable-controllers-or-webhooks.
const (
	DisableMachineAzureJSON = "DisableAzureJSONMachineController"
	DisableASOSecret        = "DisableASOSecretController"
)

// Settings holds the values of the manager's flags. Call Validate and then Complete before Run.
type Settings struct {
	Controllers manager.Options
	Diagnostics diagnostics.Options
	Election    lease.Election
	ObserveOnly bool

	Kubeconfig string
	QPS        float32
	Burst      int

	HealthAddress   string
	ProfilerAddress string
	LoggingFormat   string

	// Complete applies the fields below to those above.

	FeatureGates   features.Flag
	Disabled       []string
	DefaultWorkers int
	MetricsAddress string
}

// Complete settles the values that depend on more than one flag.
func (s *Settings) Complete(flags *pflag.FlagSet) {
	c := &s.Controllers
	if !flags.Changed("azurecluster-concurrency") {
		c.ClusterWorkers = s.DefaultWorkers
	}
	if !flags.Changed("azuremachine-concurrency") {
		c.MachineWorkers = s.DefaultWorkers
	}
	if !flags.Changed("azuremachinepool-concurrency") {
		c.PoolWorkers = s.DefaultWorkers
	}
	c.DisableMachineAzureJSON = slices.Contains(s.Disabled, DisableMachineAzureJSON)
	c.Features = s.FeatureGates.Gates()

	if s.ObserveOnly {
		s.Election.Enabled = false
	}
	s.Diagnostics.Address = cmp.Or(s.MetricsAddress, s.Diagnostics.Address)
	if isOff(s.Diagnostics.Address) {
		s.Diagnostics.Address = "0" // Given no address, controller-runtime would choose one.
	}
}

func isOff(address string) bool { return address == "" || address == "0" }
