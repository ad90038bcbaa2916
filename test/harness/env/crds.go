package env

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/gate/gatetest"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// CRDs is a set of definitions. Its methods return changed copies.
type CRDs []*apiextensionsv1.CustomResourceDefinition

// ReadCRDs reads the YAML files of a folder, each of which holds one CRD. Parsing them is slow, so a process does it
// once for each folder, and gets copies after that.
func ReadCRDs(dir string) (CRDs, error) {
	read, _ := crdReaders.LoadOrStore(dir, sync.OnceValues(func() (CRDs, error) { return parseCRDs(dir) }))
	crds, err := read.(func() (CRDs, error))()
	return crds.Edited(func(*apiextensionsv1.CustomResourceDefinition) {}), err
}

var crdReaders sync.Map

func parseCRDs(dir string) (CRDs, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil || len(files) == 0 {
		return nil, fmt.Errorf("no CRDs in %s", dir)
	}
	crds := make(CRDs, len(files))
	for i, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(text, &crds[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return crds, nil
}

// OwnCRDs returns this project's CRDs.
func OwnCRDs() (CRDs, error) { return ReadCRDs(repo.Path("config", "crd", "bases")) }

// CAPZCRDs returns the CRDs that CAPZ generates, read from dir and labelled as it installs them.
func CAPZCRDs(dir string) (CRDs, error) {
	crds, err := ReadCRDs(dir)
	return crds.Labelled("cluster.x-k8s.io/v1beta1", "v1beta1"), err
}

// ClusterAPICRDs returns the CRDs of core Cluster API. No webhook converts
// between their versions, so choose one with Serving.
func ClusterAPICRDs() (CRDs, error) {
	source, err := ClusterAPISource()
	if err != nil {
		return nil, err
	}
	return ReadCRDs(filepath.Join(source, "core", "config", "crd", "bases"))
}

// SchemalessCRD returns a namespaced CRD that accepts any object. It serves all the versions, and stores the first.
func SchemalessCRD(group, kind string, versions ...string) CRDs {
	return CRDs{gatetest.NewCRD(schema.GroupVersionKind{Group: group, Version: versions[0], Kind: kind}, versions...)}
}

// DropSchema is an edit that makes a CRD accept any object.
func DropSchema(crd *apiextensionsv1.CustomResourceDefinition) {
	for i := range crd.Spec.Versions {
		crd.Spec.Versions[i].Schema = &apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
		}
	}
}

// Only returns the CRDs of the given kinds. It panics on one that the set lacks.
func (c CRDs) Only(kinds ...string) CRDs {
	only := make(CRDs, len(kinds))
	for i, kind := range kinds {
		found := slices.IndexFunc(c, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
			return crd.Spec.Names.Kind == kind
		})
		if found < 0 {
			panic("no CRD of kind " + kind)
		}
		only[i] = c[found].DeepCopy()
	}
	return only
}

// Without returns the CRDs of all other kinds.
func (c CRDs) Without(kinds ...string) CRDs {
	return slices.DeleteFunc(slices.Clone(c), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return slices.Contains(kinds, crd.Spec.Names.Kind)
	})
}

// Edited returns the CRDs as edit leaves them.
func (c CRDs) Edited(edit func(*apiextensionsv1.CustomResourceDefinition)) CRDs {
	edited := make(CRDs, len(c))
	for i, crd := range c {
		edited[i] = crd.DeepCopy()
		edit(edited[i])
	}
	return edited
}

// Labelled returns the CRDs with one more label.
func (c CRDs) Labelled(key, value string) CRDs {
	return c.Edited(func(crd *apiextensionsv1.CustomResourceDefinition) {
		metav1.SetMetaDataLabel(&crd.ObjectMeta, key, value)
	})
}

// Serving returns the CRDs with only the given versions served, and the first
// of them stored. A CRD that lacks the first is left out. The other versions
// stay defined, so the result can be installed over an earlier choice.
func (c CRDs) Serving(stored string, others ...string) CRDs {
	edited := c.Edited(func(crd *apiextensionsv1.CustomResourceDefinition) {
		for i := range crd.Spec.Versions {
			version := &crd.Spec.Versions[i]
			version.Storage = version.Name == stored
			version.Served = version.Storage || slices.Contains(others, version.Name)
		}
	})
	return slices.DeleteFunc(edited, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return !slices.ContainsFunc(crd.Spec.Versions,
			func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
	})
}
