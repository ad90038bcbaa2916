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

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/config/rbac"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// permission is one verb on one resource.
type permission = authorizationv1.ResourceAttributes

// optionalResources are cluster-scoped resources that the manager can do without, each with what that costs. A manager
// that runs with --namespace is not expected to have them.
var optionalResources = map[string]string{
	"customresourcedefinitions": "new kinds are noticed late",
	"namespaces":                "an identity's allowedNamespaces.selector matches nothing",
	"tokenreviews":              "nobody can read the protected metrics",
	"subjectaccessreviews":      "nobody can read the protected metrics",
}

// shippedPermissions lists everything that the manager's roles in config/rbac grant.
func shippedPermissions() ([]permission, error) {
	files, err := fs.Glob(rbac.Manifests, "*.yaml")
	if err != nil {
		return nil, err
	}
	var permissions []permission
	for _, file := range files {
		roles, err := readRoles(file)
		if err != nil {
			return nil, err
		}
		for _, role := range roles {
			if role.Kind == "Role" || role.Labels["cluster.x-k8s.io/aggregate-to-capz-manager"] == "true" {
				permissions = append(permissions, grantedBy(role.Rules)...)
			}
		}
	}
	return permissions, nil
}

// readRoles decodes every document of a file as a Role, which has all that is needed of a ClusterRole too.
func readRoles(file string) ([]rbacv1.Role, error) {
	data, err := rbac.Manifests.ReadFile(file)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(data))
	var roles []rbacv1.Role
	for {
		var role rbacv1.Role
		err := decoder.Decode(&role)
		if errors.Is(err, io.EOF) {
			return roles, nil
		}
		if err != nil {
			return nil, err
		}
		roles = append(roles, role)
	}
}

func grantedBy(rules []rbacv1.PolicyRule) []permission {
	var permissions []permission
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			for _, path := range rule.Resources {
				p := permission{Group: group}
				p.Resource, p.Subresource, _ = strings.Cut(path, "/")
				for _, verb := range rule.Verbs {
					p.Verb = verb
					permissions = append(permissions, p)
				}
			}
		}
	}
	return permissions
}

// requiredBy narrows the shipped permissions to those that a manager uses, given its flags and the served kinds.
func requiredBy(m installation.Manager, shipped []permission, serves func(*gate.Kind) bool) []permission {
	disabled := disabledKinds(m)
	usesAny := func(some ...*gate.Kind) bool {
		return slices.ContainsFunc(some, func(k *gate.Kind) bool { return serves(k) && !slices.Contains(disabled, k) })
	}
	lease, elects := m.Lease()
	var required []permission
	for _, p := range shipped {
		p.Namespace = m.Flag("namespace")
		kind := slices.IndexFunc(known, func(k *gate.Kind) bool { return k.Resource == p.Resource })
		used := true
		switch {
		case p.Resource == "leases":
			used = elects
			p.Namespace = lease.Namespace
			if p.Verb != "create" {
				p.Name = lease.Name
			}
		case optionalResources[p.Resource] != "":
			used = p.Namespace == ""
		case p.Resource == "configmaps":
			used = usesAny(kinds.AzureManagedControlPlane) || usesAny(kinds.ASO...)
		case p.Resource == kinds.Machine.Resource && p.Verb == "delete":
			used = usesAny(kinds.AzureMachinePool)
		case p.Resource == kinds.MachinePool.Resource:
			used = serves(kinds.MachinePool) &&
				usesAny(kinds.AzureMachinePool, kinds.AzureManagedMachinePool, kinds.ASOPool)
		case kind >= 0:
			used = usesAny(known[kind])
		}
		isRead := slices.Contains([]string{"get", "list", "watch"}, p.Verb)
		if used && (isRead || !m.Observes()) {
			required = append(required, p)
		}
	}
	return required
}

// disabledKinds are those that a manager's feature gates turn off.
func disabledKinds(m installation.Manager) []*gate.Kind {
	gates := m.FeatureGates().Gates()
	return kinds.Select(func(info kinds.Info) bool { return !info.Enabled(gates) })
}
