package handback

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// instructions list what is left to the user, in order. The names of objects need no quoting in a shell.
func (h *handback) instructions() []string {
	steps := slices.Concat(h.howToRemove(), h.howToInstall(), h.howToGrant(), h.howToRestore(), h.howToUnpause())
	if h.settings.hasASO {
		steps = append(steps, "last, give the ASO objects that a takeover kept their reconcile policies back: "+
			"run `capaz turnback --apply`")
	}
	return steps
}

func (h *handback) howToRemove() (instructions []string) {
	if slices.Contains(h.settings.inventory, installation.Provider) {
		return []string{"next, remove capaz and keep its CRDs: run `clusterctl delete --infrastructure azure`, " +
			"never with --include-crd or --include-namespace"}
	}
	for _, m := range h.managers {
		instructions = append(instructions, fmt.Sprintf(
			"next, remove capaz's Deployment and nothing else: run `kubectl -n %s delete deployment %s`",
			m.Namespace, m.Name))
	}
	return instructions
}

func (h *handback) howToInstall() []string {
	var command strings.Builder
	variables := h.variables()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Fprintf(&command, "%s=%s ", name, migrate.Quote(variables[name]))
	}
	release := fmt.Sprintf("--infrastructure azure:%s --target-namespace %s", newestCAPZ, h.settings.namespace)
	if len(h.settings.inventory) > 0 {
		command.WriteString("clusterctl init " + release)
	} else {
		// Under a field manager that has applied before, kubectl would remove the keys that CAPZ's manifest lacks.
		command.WriteString("clusterctl generate provider " + release +
			" | kubectl apply --server-side --force-conflicts --field-manager capz-install -f -")
	}
	return []string{fmt.Sprintf("then install CAPZ, %s or later: "+
		"take any provider named azure out of clusterctl.yaml, and run `%s`", oldestCAPZ, &command)}
}

func (h *handback) howToGrant() []string {
	kinds := h.state.settings[additionalKindsVariable]
	if len(kinds) == 0 {
		return nil
	}
	role, _ := json.Marshal(roleFor(kinds)) // Strings always encode.
	return []string{fmt.Sprintf("then let CAPZ apply the inline kinds that its role lacks: "+
		"run `echo %s | kubectl apply -f -`", migrate.Quote(string(role)))}
}

// howToRestore is for the settings that installing CAPZ loses whatever the variables are.
func (h *handback) howToRestore() (instructions []string) {
	if ids := h.settings.blankedIDs(); len(ids) > 0 {
		patch, _ := json.Marshal(map[string]any{"stringData": ids}) // Strings always encode.
		instructions = append(instructions, fmt.Sprintf("then put back the IDs that CAPZ's manifest empties: run "+
			"`kubectl -n %[1]s patch secret %[2]s --type merge -p %[3]s && "+
			"kubectl -n %[1]s rollout restart deployment %[4]s`",
			h.settings.namespace, installation.ASOSettings, migrate.Quote(string(patch)), installation.ASODeployment))
	}
	for _, m := range h.managers {
		if additions := additionsTo(m); len(additions) > 0 {
			instructions = append(instructions, fmt.Sprintf(
				"then give CAPZ's Deployment what it still needs of this, which %s has and the backup shows: %s",
				migrate.Label(migrate.Deployment(m)), text.Many(additions)))
		}
	}
	return instructions
}

func (h *handback) howToUnpause() (instructions []string) {
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:null}},"spec":{"paused":null}}`, migrate.PausedByAnnotation)
	for _, cluster := range h.state.clusters {
		// A user who turns back from an unfinished takeover has Clusters that the takeover paused.
		pausedByTakeover := cluster.GetAnnotations()[migrate.PausedByAnnotation] == "takeover"
		if h.PausedHere(cluster) || !migrate.Paused(cluster) || pausedByTakeover {
			instructions = append(instructions, fmt.Sprintf(
				"once CAPZ runs, unpause: `kubectl -n %s patch clusters.cluster.x-k8s.io %s --type merge -p %s`",
				cluster.GetNamespace(), cluster.GetName(), migrate.Quote(patch)))
		}
	}
	return instructions
}
