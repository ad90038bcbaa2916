// Package features has the feature gates, and reads the flag --feature-gates that sets them.
package features

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Gates says which features are on.
type Gates struct {
	MachinePool, ASOAPI, EdgeZone, APIServerILB, AKSResourceHealth bool
	// SkipMachinePoolModelReconciliation keeps pools from replacing instances that are out of date.
	SkipMachinePoolModelReconciliation bool
}

// A feature is a gate that changes what the manager does.
type feature struct {
	byDefault bool
	// stage is the gate that sets every feature of this maturity.
	stage string
}

const allAlpha, allBeta = "AllAlpha", "AllBeta"

var features = map[string]feature{
	"MachinePool":       {byDefault: true, stage: allBeta},
	"ASOAPI":            {byDefault: true},
	"EdgeZone":          {stage: allAlpha},
	"APIServerILB":      {stage: allAlpha},
	"AKSResourceHealth": {stage: allAlpha},

	"SkipMachinePoolModelReconciliation": {stage: allAlpha},
}

// Usage is the flag's help.
func Usage() string {
	var effective []string
	for _, name := range slices.Sorted(maps.Keys(features)) {
		effective = append(effective, fmt.Sprintf("%s (default %t)", name, features[name].byDefault))
	}
	return fmt.Sprintf("Features to turn on or off, as Name=true,Name=false: %s. These have no effect: %s.",
		strings.Join(effective, ", "), strings.Join(slices.Sorted(maps.Keys(inertGates)), ", "))
}

// Flag is the value of --feature-gates: the gates that were set.
type Flag map[string]bool

// Set implements pflag.Value.
func (f Flag) Set(list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, value, _ := strings.Cut(entry, "=")
		name = strings.TrimSpace(name)
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		_, effective := features[name]
		switch {
		case !effective && inertGates[name] == "" && name != allAlpha && name != allBeta:
			return fmt.Errorf("unknown feature gate %q", name)
		case err != nil:
			return fmt.Errorf("write %s=true or %[1]s=false", name)
		case name == "AKS" && !on:
			return fmt.Errorf("%s cannot be turned off; use MachinePool=false", name)
		}
		f[name] = on
	}
	return nil
}

func (f Flag) String() string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		entries = append(entries, name+"="+strconv.FormatBool(f[name]))
	}
	return strings.Join(entries, ",")
}

// Type implements pflag.Value.
func (Flag) Type() string { return "gates" }

func (f Flag) enabled(name string) bool {
	for _, gate := range []string{name, features[name].stage} {
		if on, set := f[gate]; set {
			return on
		}
	}
	return features[name].byDefault
}

// Gates applies the gates that were set to the defaults.
func (f Flag) Gates() Gates {
	return Gates{
		MachinePool:       f.enabled("MachinePool"),
		ASOAPI:            f.enabled("ASOAPI"),
		EdgeZone:          f.enabled("EdgeZone"),
		APIServerILB:      f.enabled("APIServerILB"),
		AKSResourceHealth: f.enabled("AKSResourceHealth"),

		SkipMachinePoolModelReconciliation: f.enabled("SkipMachinePoolModelReconciliation"),
	}
}

// Names lists every gate that is accepted, sorted.
func Names() []string {
	names := slices.Collect(maps.Keys(features))
	names = slices.AppendSeq(names, maps.Keys(inertGates))
	slices.Sort(names)
	return names
}
