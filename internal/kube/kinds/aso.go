package kinds

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// ASOObject is an object of any of the ASO kinds.
type ASOObject interface {
	client.Object
	Inline() (*infrav1.InlineSpec, *infrav1.InlineStatus)
}

// The indexes of the ASO kinds, besides ByCluster and ByResource.
const (
	// ByManifest selects by the Key of a manifest in the spec.
	ByManifest = "manifest"
	// ByCredential selects by the name of a Secret that the spec or the record would sign in with.
	ByCredential = "credential"
)

var asoIndexes = indexes{
	ByCluster:    clusterOf,
	ByManifest:   manifestsOf,
	ByResource:   resourcesOf,
	ByCredential: CredentialsOf,
}

// ListASO reads the objects of all ASO kinds. A kind that is not served has none.
func ListASO(ctx context.Context, from client.Reader, opts ...client.ListOption) ([]ASOObject, error) {
	var objects []ASOObject
	for _, kind := range ASO {
		items, err := List(ctx, from, kind, opts...)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if obj, ok := item.(ASOObject); ok {
				objects = append(objects, obj)
			}
		}
	}
	return objects, nil
}

// HeadsOf reads what it can of an ASO object's manifests.
func HeadsOf(obj client.Object) []aso.Head {
	embedder, ok := obj.(ASOObject)
	if !ok {
		return nil
	}
	spec, _ := embedder.Inline()
	heads := make([]aso.Head, len(spec.Resources))
	for i, raw := range spec.Resources {
		heads[i] = aso.HeadOf(raw)
	}
	return heads
}

func manifestsOf(obj client.Object) []string {
	var keys []string
	for _, head := range HeadsOf(obj) {
		keys = append(keys, head.Key())
	}
	return distinct(keys)
}

// CredentialsOf names the Secrets that an ASO object's spec or record would sign in with.
func CredentialsOf(obj client.Object) []string {
	var names []string
	for _, head := range HeadsOf(obj) {
		names = append(names, cmp.Or(head.Credential, identity.ASONamespaceSecret))
	}
	r, _ := record.Read(obj)
	for _, entry := range r.Entries() {
		names = append(names, cmp.Or(entry.Credential, identity.ASONamespaceSecret))
	}
	return distinct(names)
}

func distinct(keys []string) []string { return slices.Compact(slices.Sorted(slices.Values(keys))) }
