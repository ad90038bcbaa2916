package topology

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

// name returns the name that one of the Cluster's objects has by default.
func (e *expansion) name(parts ...string) string {
	return strings.Join(slices.Concat([]string{e.cluster.Name}, parts, []string{manifest.RandomSuffix}), "-")
}

// nameBy runs one of the class's naming templates, which sees more besides the Cluster's name. Without a template, it
// returns the fallback.
func (e *expansion) nameBy(template, fallback string, more object) (string, error) {
	if template == "" {
		return fallback, nil
	}
	variables := object{"cluster": object{"name": e.cluster.Name}, "random": manifest.RandomSuffix}
	maps.Copy(variables, more)
	name, err := e.execute(template, variables)
	if err != nil {
		return "", fmt.Errorf("naming template %.80q of ClusterClass %s: %w", template, e.class.Name, err)
	}
	if len(name) > validation.LabelValueMaxLength {
		name = append(name[:validation.LabelValueMaxLength-len(manifest.RandomSuffix)], manifest.RandomSuffix...)
	}
	return string(name), nil
}
