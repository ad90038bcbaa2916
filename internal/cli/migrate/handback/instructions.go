package handback

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// capzRelease is the one whose defaults and validation this package knows.
const capzRelease = "v1.26.0"

// whatNext lists what is left to the user. Names of objects need no quoting in a shell.
func (h *handback) whatNext() []string {
	namespace := installation.Namespace
	if len(h.managers) > 0 {
		namespace = h.managers[0].Namespace
	}
	var settings strings.Builder
	for _, variable := range slices.Sorted(maps.Keys(h.fleet.settings)) {
		fmt.Fprintf(&settings, "%s='%s' ", variable, strings.Join(h.fleet.settings[variable], ";"))
	}
	next := []string{
		"next, remove capaz and keep its CRDs: run `clusterctl delete --infrastructure azure`, never with --include-crd or --include-namespace. " +
			"If clusterctl did not install it, delete only its Deployment",
		fmt.Sprintf("then install CAPZ: take any provider named azure out of clusterctl.yaml, and run `%sclusterctl init --infrastructure azure:%s --target-namespace %s`",
			&settings, capzRelease, namespace),
	}
	for _, cluster := range h.fleet.clusters {
		// Someone who turns back from an unfinished takeover has Clusters that it paused.
		if h.PausedHere(cluster) || !migrate.Paused(cluster) || cluster.GetAnnotations()[migrate.PausedByAnnotation] == "takeover" {
			next = append(next, fmt.Sprintf("once CAPZ runs, unpause: `kubectl -n %s patch clusters.cluster.x-k8s.io %s --type merge "+
				`-p '{"metadata":{"annotations":{%q:null}},"spec":{"paused":null}}'`+"`", cluster.GetNamespace(), cluster.GetName(), migrate.PausedByAnnotation))
		}
	}
	return next
}
