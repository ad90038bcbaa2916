package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// checkNamespaces finds the namespaces whose deletion waits for a manager that has gone. It looks beyond the namespace
// that is examined, because the one that is stuck is usually the manager's own.
func (d *doctor) checkNamespaces(ctx context.Context) (found bool, _ error) {
	handlesAll := func(m Manager) bool { return d.byURL || !m.observes() && m.deployment.Handles(d.namespace) }
	if d.managersErr != nil || slices.ContainsFunc(d.managers, handlesAll) {
		return false, nil //nolint:nilerr // the caller reports why the managers are unknown
	}
	var deleted []string
	err := installation.EachMetadata(ctx, d.client, installation.NamespaceKind, func(o *metav1.PartialObjectMetadata) {
		if o.DeletionTimestamp != nil {
			deleted = append(deleted, o.Name)
		}
	})
	errs := []error{err}
	for _, namespace := range deleted {
		managers, err := installation.Managers(ctx, d.client, namespace)
		empties := func(m installation.Manager) bool { return m.Empties(namespace) }
		if err != nil || slices.ContainsFunc(managers, empties) {
			errs = append(errs, err)
			continue
		}
		held, err := installation.Held(ctx, d.client, namespace)
		errs = append(errs, err)
		if len(held) > 0 {
			found = true
			d.addStuck(namespace, held)
		}
	}
	return found, errors.Join(errs...)
}

func (d *doctor) addStuck(namespace string, held []*metav1.PartialObjectMetadata) {
	names := make([]string, len(held))
	for i, obj := range held {
		names[i] = obj.Kind + " " + obj.Name
	}
	d.add(Error, "NamespaceStuck", Object{Kind: installation.NamespaceKind.Kind, Name: namespace},
		"it is being deleted, and no manager is left to release "+text.Several(names),
		fmt.Sprintf("Do not remove the finalizers, which would lose those objects. If the manager ran in it, run "+
			"`capaz rescue %s --apply` first. Then install capaz again", namespace))
}
