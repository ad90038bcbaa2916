package doctor

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capaz-project/capaz/v2/config/rbac"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/manager/features"
)

// need is one verb on one resource.
type need = authorizationv1.ResourceAttributes

// conveniences are cluster-wide. The manager works without them, at the cost given, and one with --namespace is not expected to have them.
var conveniences = map[string]string{
	"customresourcedefinitions": "new kinds are noticed late",
	"namespaces":                "an identity's allowedNamespaces.selector matches nothing",
	"tokenreviews":              "nobody can read the protected metrics",
	"subjectaccessreviews":      "nobody can read the protected metrics",
}

// shippedNeeds spells out the manager's roles in config/rbac.
func shippedNeeds() (needs []need, err error) {
	files, err := fs.Glob(rbac.Manifests, "*.yaml")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		text, err := rbac.Manifests.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
			var role rbacv1.Role
			if err := decoder.Decode(&role); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, err
			}
			if role.Kind == "Role" || role.Labels["cluster.x-k8s.io/aggregate-to-capz-manager"] == "true" {
				needs = append(needs, spellOut(role.Rules)...)
			}
		}
	}
	return needs, nil
}

func spellOut(rules []rbacv1.PolicyRule) (needs []need) {
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			for _, path := range rule.Resources {
				resource, subresource, _ := strings.Cut(path, "/")
				for _, verb := range rule.Verbs {
					needs = append(needs, need{Group: group, Resource: resource, Subresource: subresource, Verb: verb})
				}
			}
		}
	}
	return needs
}

// needsOf narrows the shipped needs to a manager's flags and the kinds that are served.
func (c *Cluster) needsOf(m installation.Manager, shipped []need) (needs []need) {
	used := c.kindsUsedBy(m)
	uses := func(some ...*gate.Kind) bool {
		return slices.ContainsFunc(some, func(k *gate.Kind) bool { return slices.Contains(used, k) })
	}
	lease, elects := m.Lease()
	for _, n := range shipped {
		n.Namespace = m.Flag("namespace")
		needed := true
		switch i := slices.IndexFunc(known, func(k *gate.Kind) bool { return k.Resource == n.Resource }); {
		case n.Resource == "leases":
			if needed, n.Namespace = elects, lease.Namespace; n.Verb != "create" {
				n.Name = lease.Name
			}
		case conveniences[n.Resource] != "":
			needed = n.Namespace == ""
		case n.Resource == "configmaps":
			needed = uses(kinds.AzureManagedControlPlane) || uses(kinds.Inline...)
		case n.Resource == kinds.Machine.Resource && n.Verb == "delete":
			needed = uses(kinds.AzureMachinePool)
		case n.Resource == kinds.MachinePool.Resource:
			needed = c.serves(kinds.MachinePool) && uses(kinds.AzureMachinePool, kinds.AzureManagedMachinePool, kinds.InlinePool)
		case i >= 0:
			needed = uses(known[i])
		}
		if needed && (!m.Observes() || slices.Contains([]string{"get", "list", "watch"}, n.Verb)) {
			needs = append(needs, n)
		}
	}
	return needs
}

func (c *Cluster) kindsUsedBy(m installation.Manager) []*gate.Kind {
	gates := features.Gates{}
	for setting := range strings.SplitSeq(strings.Join(m.Flags("feature-gates"), ","), ",") {
		_ = gates.Set(setting) // A later release may have gates that this one lacks.
	}
	var off []*gate.Kind
	if !gates.Features().MachinePool {
		off = append(off, kinds.AzureMachinePool, kinds.AzureMachinePoolMachine,
			kinds.AzureManagedCluster, kinds.AzureManagedControlPlane, kinds.AzureManagedMachinePool)
	}
	if !gates.Features().ASOAPI {
		off = append(off, kinds.Inline...)
	}
	return slices.DeleteFunc(slices.Clone(known), func(k *gate.Kind) bool { return slices.Contains(off, k) || !c.serves(k) })
}
