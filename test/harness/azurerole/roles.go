package azurerole

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

type role struct{ file, name, description string }

var (
	selfManaged = &role{
		file:        "self-managed.json",
		name:        "capaz self-managed clusters",
		description: "Lets capaz run AzureClusters and AzureMachines.",
	}
	pools = &role{
		file:        "machine-pools.json",
		name:        "capaz machine pools",
		description: "Lets capaz add AzureMachinePools to a cluster.",
	}
	aks = &role{
		file:        "aks.json",
		name:        "capaz AKS clusters",
		description: "Lets capaz run AKS clusters, through the typed and the inline API.",
	}
	sizes = &role{
		file:        "vm-sizes.json",
		name:        "capaz VM sizes",
		description: "Lets capaz list VM sizes, where its other roles are assigned below the subscription.",
	}
	identities = &role{
		file:        "managed-identities.json",
		name:        "capaz managed identities",
		description: "Lets capaz make managed identities, and say who may sign in as one.",
	}
	assignments = &role{
		file:        "role-assignments.json",
		name:        "capaz role assignments",
		description: "Lets capaz grant roles: any role, unless a condition limits the assignment.",
	}

	monitoring = &role{
		file:        "monitoring.json",
		name:        "capaz monitoring",
		description: "Lets capaz make workspaces and read their keys, and send them the logs of any resource.",
	}
	registries = &role{
		file:        "container-registries.json",
		name:        "capaz container registries",
		description: "Lets capaz make container registries, and delete them with their images.",
	}

	allRoles = []*role{selfManaged, pools, aks, sizes, identities, assignments, monitoring, registries}
)

// definition is the form that `az role definition create` takes.
type definition struct {
	Name             string
	IsCustom         bool
	Description      string
	Actions          []string
	AssignableScopes []string
}

// Root is a folder that is laid out as the repository. The empty one is the repository.
type Root string

func (root Root) path(parts ...string) string {
	if root == "" {
		return repo.Path(parts...)
	}
	return filepath.Join(append([]string{string(root)}, parts...)...)
}

func (root Root) list() string          { return root.path("test", "harness", "azurerole", "requests.txt") }
func (root Root) refused() string       { return root.path("bin", "azure-requests") }
func (root Root) fileOf(r *role) string { return root.path("config", "azure", r.file) }

// Generate writes the roles that allow the listed requests, and no more.
func (root Root) Generate() error {
	requests, err := readList(root.list())
	if err != nil {
		return err
	}
	granted := map[*role][]string{}
	for _, r := range requests {
		actions, roles, unknown := r.needs()
		err = errors.Join(err, unknown)
		for _, role := range roles {
			granted[role] = append(granted[role], actions...)
		}
	}
	if err != nil {
		return err
	}
	for _, r := range allRoles {
		slices.SortFunc(granted[r], func(a, b string) int {
			return strings.Compare(strings.ToLower(a), strings.ToLower(b))
		})
		text, err := json.MarshalIndent(definition{
			Name:             r.name,
			IsCustom:         true,
			Description:      r.description,
			Actions:          slices.CompactFunc(granted[r], strings.EqualFold),
			AssignableScopes: []string{"/subscriptions/${AZURE_SUBSCRIPTION_ID}"},
		}, "", "  ")
		if err != nil {
			return err
		}
		if err := write(root.fileOf(r), append(text, '\n')); err != nil {
			return err
		}
	}
	return nil
}

// Learn adds to the list what audits have set aside, unless the tables lack a row for some of it.
func (root Root) Learn() error {
	files, err := filepath.Glob(filepath.Join(root.refused(), "*"))
	if err != nil {
		return err
	}
	var all []request
	for _, file := range append(files, root.list()) {
		requests, err := readList(file)
		if err != nil {
			return err
		}
		all = append(all, requests...)
	}
	for _, r := range all {
		_, _, unknown := r.needs()
		err = errors.Join(err, unknown)
	}
	if err != nil {
		return err
	}
	if err := write(root.list(), formatList(all)); err != nil {
		return err
	}
	return os.RemoveAll(root.refused())
}

// granted reads the actions of each role as it is shipped.
func (root Root) granted() (map[*role][]string, error) {
	granted := map[*role][]string{}
	for _, r := range allRoles {
		text, err := os.ReadFile(root.fileOf(r))
		if err != nil {
			return nil, err
		}
		var d definition
		if err := json.Unmarshal(text, &d); err != nil {
			return nil, err
		}
		granted[r] = d.Actions
	}
	return granted, nil
}

func write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
