package aks

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Newer reports whether version a is above b. Either may begin with v, and one without a patch
// stands for every patch. What is not a version is neither above nor below another.
func Newer(a, b string) bool {
	first, errA := version.ParseGeneric(a)
	second, errB := version.ParseGeneric(b)
	if errA != nil || errB != nil {
		return false
	}
	shared := min(len(first.Components()), len(second.Components()))
	return slices.Compare(first.Components()[:shared], second.Components()[:shared]) > 0
}

// ValidVersion reports whether text is a version, with or without a v and a patch.
func ValidVersion(text string) bool {
	_, err := version.ParseGeneric(text)
	return err == nil
}

// Bare is a version as Azure spells it.
func Bare(v string) string { return strings.TrimPrefix(v, "v") }

// VersionToSend is the kubernetesVersion for a spec that wants the given one. It is empty if the
// cluster has that version in another spelling, or a later one, so that no downgrade is ever asked for.
func (c Cluster) VersionToSend(wanted string) string {
	wanted = Bare(wanted)
	if !c.Exists() || shouldSend(wanted, c.KubernetesVersion, c.CurrentKubernetesVersion) {
		return wanted
	}
	return ""
}

// shouldSend reports whether wanted is an upgrade, or is what was asked for last and still holds.
func shouldSend(wanted, asked, current string) bool {
	if wanted == asked {
		return !Newer(current, wanted)
	}
	return Newer(wanted, cmp.Or(current, asked)) && !Newer(asked, wanted)
}

// RunningVersion is the version for a control plane's status, or empty while an operation is under way
// or has failed. Cluster API upgrades the pools as soon as it sees the new version there.
func (c Cluster) RunningVersion() string {
	if !c.Succeeded() || c.CurrentKubernetesVersion == "" {
		return ""
	}
	return "v" + c.CurrentKubernetesVersion
}

// PoolVersion is the orchestratorVersion for a pool that wants the given version, which may be empty.
// A pool is never downgraded, nor upgraded past its control plane. It then keeps the version that it has, and
// the halt says what it waits for. A pool that does not exist yet must not be created while it waits.
func (c Cluster) PoolVersion(wanted string, live Pool) (string, *outcome.Halt) {
	wanted = Bare(wanted)
	has := live.OrchestratorVersion
	if Newer(live.CurrentOrchestratorVersion, has) {
		has = live.CurrentOrchestratorVersion
	}
	switch {
	case live.Exists() && !shouldSend(wanted, live.OrchestratorVersion, live.CurrentOrchestratorVersion):
		return has, nil
	case wanted != has && Newer(wanted, c.CurrentKubernetesVersion):
		return has, outcome.Block(infrav1.WaitingForControlPlaneReason,
			"the MachinePool asks for version %.40s and the control plane runs %s; upgrade the control plane first",
			wanted, c.CurrentKubernetesVersion)
	case !live.Exists() && c.UpgradesItself() && Newer(c.CurrentKubernetesVersion, wanted):
		return c.CurrentKubernetesVersion, nil // the older version may no longer be on offer
	}
	return wanted, nil
}
