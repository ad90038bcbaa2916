package handback

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// instructions list what is left to the user. The names of objects need no quoting in a shell.
func (h *handback) instructions() []string {
	namespace := installation.Namespace
	if len(h.managers) > 0 {
		namespace = h.managers[0].Namespace
	}
	var settings strings.Builder
	for _, variable := range slices.Sorted(maps.Keys(h.state.settings)) {
		fmt.Fprintf(&settings, "%s='%s' ", variable, strings.Join(h.state.settings[variable], ";"))
	}
	instructions := []string{
		"next, remove capaz and keep its CRDs: run `clusterctl delete --infrastructure azure`, " +
			"never with --include-crd or --include-namespace. " +
			"If clusterctl did not install it, delete only its Deployment",
		fmt.Sprintf("then install CAPZ: take any provider named azure out of clusterctl.yaml, "+
			"and run `%sclusterctl init --infrastructure azure:%s --target-namespace %s`",
			&settings, capzRelease, namespace),
	}
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:null}},"spec":{"paused":null}}`, migrate.PausedByAnnotation)
	for _, cluster := range h.state.clusters {
		// A user who turns back from an unfinished takeover has Clusters that the takeover paused.
		pausedByTakeover := cluster.GetAnnotations()[migrate.PausedByAnnotation] == "takeover"
		if h.PausedHere(cluster) || !migrate.Paused(cluster) || pausedByTakeover {
			instructions = append(instructions, fmt.Sprintf(
				"once CAPZ runs, unpause: `kubectl -n %s patch clusters.cluster.x-k8s.io %s --type merge -p '%s'`",
				cluster.GetNamespace(), cluster.GetName(), patch))
		}
	}
	return instructions
}
