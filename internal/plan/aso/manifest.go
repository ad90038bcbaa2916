// Package aso plans the ASO kinds, whose specs embed manifests of Azure Service Operator. Namespace.Plan translates the
// manifests into Resource Manager's IDs, API versions and bodies, and is handed what it must look up. The graphs of a
// Plan, a ControlPlane and a Pool are then pure functions of what is in Azure.
//
// Bodies stay generic JSON, so a manifest can use any API version, and Azure judges the keys that
// need no translation. Whatever would have to be guessed is refused.
package aso

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The annotations of a manifest that have an effect.
const (
	CredentialAnnotation = "serviceoperator.azure.com/credential-from"
	PolicyAnnotation     = "serviceoperator.azure.com/reconcile-policy"
)

// Limits on what is translated. The number of manifests keeps an object's record within its annotation.
const (
	MostManifests = 128
	largestText   = 256 << 10
	deepest       = 32
	longestName   = 260
	longestPath   = 1024
)

// Policy says what may be done to a resource in Azure.
type Policy string

// The reconcile policies.
const (
	PolicyManage         Policy = "manage"
	PolicyDetachOnDelete Policy = "detach-on-delete"
	PolicySkip           Policy = "skip"
)

// Name is how manifests refer to each other within a namespace. No two supported kinds share a name.
type Name struct{ Kind, Name string }

func (n Name) String() string { return fmt.Sprintf("%.40s %.80s", n.Kind, n.Name) }

// Head is what a manifest says outside its spec, unchecked.
type Head struct {
	Name
	Group, Version string
	// Credential is the Secret that the manifest asks to sign in with, if it does.
	Credential string
	Policy     Policy

	annotations map[string]string
}

// HeadOf reads what it can of any manifest, for indexes and for deletions, which must not fail.
func HeadOf(raw runtime.RawExtension) Head {
	var m struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name        string            `json:"name"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal(raw.Raw, &m) // a field of the wrong type stays empty, which Parse refuses
	h := Head{Name: Name{m.Kind, m.Metadata.Name}, annotations: m.Metadata.Annotations, Policy: PolicyManage}
	h.Group, h.Version, _ = strings.Cut(m.APIVersion, "/")
	h.Credential = h.annotations[CredentialAnnotation]
	if policy, ok := h.annotations[PolicyAnnotation]; ok {
		h.Policy = Policy(policy)
	}
	return h
}

// CheckPolicy refuses a misspelt policy, which ASO would take for "manage", and the annotations that only ASO obeys.
func (h Head) CheckPolicy() error {
	if !slices.Contains([]Policy{PolicyManage, PolicyDetachOnDelete, PolicySkip}, h.Policy) {
		return refuse(h.Name, "annotation "+PolicyAnnotation, "is %.40q; use %s, %s or %s",
			h.Policy, PolicyManage, PolicyDetachOnDelete, PolicySkip)
	}
	for _, name := range slices.Sorted(maps.Keys(h.annotations)) {
		if strings.HasPrefix(name, PolicyAnnotation+"-") {
			return refuse(h.Name, "annotation "+name, "is not supported; use %s", PolicyAnnotation)
		}
	}
	return nil
}

// Manifest is an ASO object of a supported kind.
type Manifest struct {
	Head
	// APIVersion is Resource Manager's.
	APIVersion string

	kind *kind
	spec object
}

// Type is the type of the manifest's resource in Azure.
func (m *Manifest) Type() arm.Type { return m.kind.armType }

// ChangesOwner reports whether the resource alters what its owner does, or sends its owner's data elsewhere.
func (m *Manifest) ChangesOwner() bool { return m.kind.changesOwner }

// ParseAll reads the manifests of one object.
func ParseAll(list []runtime.RawExtension) ([]*Manifest, error) {
	if len(list) > MostManifests {
		return nil, outcome.Block(infrav1.InvalidSpecReason,
			"spec.resources has %d manifests, and at most %d are supported; move some to another object of the cluster",
			len(list), MostManifests)
	}
	manifests := make([]*Manifest, len(list))
	for i, raw := range list {
		m, err := Parse(raw)
		if err == nil && slices.ContainsFunc(manifests[:i], func(other *Manifest) bool {
			return other.Name == m.Name
		}) {
			err = refuse(m.Name, "metadata.name", "is that of an earlier manifest of this kind; remove or rename one")
		}
		if err != nil {
			return nil, fmt.Errorf("spec.resources[%d]: %w", i, err)
		}
		manifests[i] = m
	}
	return manifests, nil
}

var versionPattern = regexp.MustCompile(`^v(?:1api)?(20\d\d)(\d\d)(\d\d)(preview)?$`)

// Parse reads one manifest.
func Parse(raw runtime.RawExtension) (*Manifest, error) {
	if len(raw.Raw) > largestText {
		return nil, outcome.Block(infrav1.InvalidSpecReason,
			"the manifest has %d KiB, and at most %d are supported; shorten it", len(raw.Raw)>>10, largestText>>10)
	}
	m := &Manifest{Head: HeadOf(raw)}
	m.kind = kinds[m.Kind]
	_, namesCredential := m.annotations[CredentialAnnotation]
	date := versionPattern.FindStringSubmatch(m.Version)
	switch {
	case m.kind == nil || m.kind.group != m.Group:
		return nil, refuse(m.Name, "kind",
			"%.40q of group %.60q is not supported; remove the manifest, create the resource by other means and "+
				"refer to it by armId", m.Kind, m.Group)
	case date == nil:
		return nil, refuse(m.Name, "apiVersion",
			"has version %.40q, which names no API version of Azure; use one such as v1api20240901, "+
				"and no storage version", m.Version)
	case !isObjectName(m.Name.Name):
		return nil, refuse(m.Name, "metadata.name",
			"is empty or malformed; use lower-case letters, digits, - and ., and give any other name as spec.azureName")
	case namesCredential && !isObjectName(m.Credential):
		return nil, refuse(m.Name, "annotation "+CredentialAnnotation,
			"is malformed; give only the name of a Secret in this namespace")
	}
	m.APIVersion = strings.TrimSuffix(strings.Join(date[1:], "-"), "-")

	whole, err := jsondoc.Decode(raw.Raw)
	m.spec, _ = whole["spec"].(object)
	if err != nil || m.spec == nil {
		return nil, refuse(m.Name, "spec", "is missing or not an object; add it")
	}
	return m, m.CheckPolicy()
}

// Identify recalls the group and version of a manifest that is no longer listed.
func Identify(name Name, apiVersion string) Head {
	h := Head{Name: name, Version: "v1api" + strings.ReplaceAll(apiVersion, "-", "")}
	if k := kinds[name.Kind]; k != nil {
		h.Group = k.group
	}
	return h
}

// Has reports whether the spec sets the field at a dotted path.
func (m *Manifest) Has(path string) bool { return !unset(jsondoc.Get(m.spec, path)) }

// IsTrue reports whether the spec turns on the field at a dotted path.
func (m *Manifest) IsTrue(path string) bool { return jsondoc.Get(m.spec, path) == true }

// Impose sets a field that Cluster API decides, unless value is empty. The source names where that
// is decided, for when the manifest says otherwise.
func (m *Manifest) Impose(path string, value any, source string) error {
	if unset(value) {
		return nil
	}
	if stated := jsondoc.Get(m.spec, path); !unset(stated) && fmt.Sprint(stated) != fmt.Sprint(value) {
		return refuse(m.Name, "spec."+path,
			"is %.40q, but %s is %.40q; remove it from the manifest", fmt.Sprint(stated), source, fmt.Sprint(value))
	}
	jsondoc.Set(m.spec, path, value)
	return nil
}

// Refuse is the halt for a field of the spec. The text continues a sentence about it.
func (m *Manifest) Refuse(path, text string) error { return refuse(m.Name, "spec."+path, "%s", text) }

func refuse(name Name, field, format string, args ...any) error {
	subject := cmp.Or(strings.TrimSpace(name.String()), "the manifest")
	return outcome.Block(infrav1.InvalidSpecReason, "%s: %.120s %s", subject, field, fmt.Sprintf(format, args...))
}

func isObjectName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
