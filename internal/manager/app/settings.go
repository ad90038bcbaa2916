package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const (
	contractV1Beta1, contractV1Beta2 = "v1beta1", "v1beta2"

	disableMachineAzureJSON = "DisableAzureJSONMachineController"
	disableASOSecret        = "DisableASOSecretController"
)

// resolve settles the values that depend on more than one flag.
func (s *settings) resolve(flags *pflag.FlagSet) {
	c := &s.controllers
	if !flags.Changed("azurecluster-concurrency") {
		c.ClusterWorkers = s.defaultWorkers
	}
	if !flags.Changed("azuremachine-concurrency") {
		c.MachineWorkers = s.defaultWorkers
	}
	if !flags.Changed("azuremachinepool-concurrency") {
		c.PoolWorkers = s.defaultWorkers
	}
	c.FailureDomainsAsList = s.contract == contractV1Beta2
	c.DisableMachineAzureJSON = slices.Contains(s.disabled, disableMachineAzureJSON)
	c.Features = s.gates.Features()

	s.election.namespace, s.election.name = s.election.lease()
	s.diagnostics.Address = cmp.Or(s.metricsAddress, s.diagnostics.Address)
	if isOff(s.diagnostics.Address) {
		s.diagnostics.Address = "0" // Given no address, controller-runtime would choose one.
	}

	s.ignored = slices.Concat(ignoredFlags(flags), ignoredGates(s.gates), capVerbosity(flags))
	if s.observeOnly && s.election.enabled {
		s.election.enabled, s.ignored = false, append(s.ignored, ignoredSetting{"--leader-elect", "a manager that only observes takes no lease"})
	}
	if slices.Contains(s.disabled, disableASOSecret) {
		s.ignored = append(s.ignored, ignoredSetting{"--disable-controllers-or-webhooks=" + disableASOSecret, noASO})
	}
}

// lease splits the namespace/name that the Cluster API operator passes as the ID.
func (e election) lease() (namespace, name string) {
	if namespace, name, found := strings.Cut(e.name, "/"); found {
		return cmp.Or(namespace, e.namespace), name
	}
	return e.namespace, e.name
}

func isOff(address string) bool { return address == "" || address == "0" }
