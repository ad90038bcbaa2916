package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// referrer has the references of a Cluster, a Machine, a control plane, or a kind with a template for Machines.
type referrer struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		InfrastructureRef capi.Ref  `json:"infrastructureRef"`
		ControlPlaneRef   capi.Ref  `json:"controlPlaneRef"`
		Bootstrap         bootstrap `json:"bootstrap"`

		Template        machineTemplate `json:"template"`
		MachineTemplate machineTemplate `json:"machineTemplate"`
	} `json:"spec"`
}

type machineTemplate struct {
	Spec struct {
		InfrastructureRef capi.Ref  `json:"infrastructureRef"`
		Bootstrap         bootstrap `json:"bootstrap"`
	} `json:"spec"`
}

type bootstrap struct {
	ConfigRef capi.Ref `json:"configRef"`
}

func (r *referrer) referredKinds() []schema.GroupKind {
	machine := r.Spec.Template.Spec
	refs := []capi.Ref{
		r.Spec.InfrastructureRef,
		r.Spec.ControlPlaneRef,
		r.Spec.Bootstrap.ConfigRef,
		r.Spec.MachineTemplate.Spec.InfrastructureRef,
		machine.InfrastructureRef,
		machine.Bootstrap.ConfigRef,
	}
	referred := make([]schema.GroupKind, len(refs))
	for i, ref := range refs {
		referred[i] = schema.GroupKind{Group: ref.Group(), Kind: ref.Kind}
	}
	return referred
}

func templateKinds(class *clusterv1.ClusterClass) []schema.GroupKind {
	refs := []clusterv1.ClusterClassTemplateReference{
		class.Spec.Infrastructure.TemplateRef,
		class.Spec.ControlPlane.TemplateRef,
		class.Spec.ControlPlane.MachineInfrastructure.TemplateRef,
	}
	for _, worker := range class.Spec.Workers.MachineDeployments {
		refs = append(refs, worker.Bootstrap.TemplateRef, worker.Infrastructure.TemplateRef)
	}
	for _, worker := range class.Spec.Workers.MachinePools {
		refs = append(refs, worker.Bootstrap.TemplateRef, worker.Infrastructure.TemplateRef)
	}
	referred := make([]schema.GroupKind, len(refs))
	for i, ref := range refs {
		referred[i] = ref.GroupVersionKind().GroupKind()
	}
	return referred
}

// checkReferences finds Cluster API's objects that refer to a kind which is not served.
func (d *doctor) checkReferences(ctx context.Context) error {
	errs := []error{d.checkClasses(ctx)}
	for _, name := range []string{"Cluster", "MachineDeployment", "MachinePool"} {
		if kind, served := d.coreKind(name); served {
			check := func(r *referrer) { d.checkServed(objectOf(name, r), r.referredKinds()) }
			errs = append(errs, installation.Each(ctx, d.client, kind, check, client.InNamespace(d.namespace)))
		}
	}
	return errors.Join(errs...)
}

func (d *doctor) checkClasses(ctx context.Context) error {
	kind, served := d.coreKind("ClusterClass")
	if !served {
		return nil
	}
	objects, err := installation.List(ctx, d.client, kind, client.InNamespace(d.namespace))
	errs := []error{err}
	for _, obj := range objects {
		class, err := manifest.AsClusterClass(obj)
		if err != nil {
			errs = append(errs, fmt.Errorf("decoding %s %s: %w", kind.Kind, client.ObjectKeyFromObject(obj), err))
			continue
		}
		d.checkServed(objectOf(kind.Kind, obj), templateKinds(class))
	}
	return errors.Join(errs...)
}

// missingCRDs says which CRDs keep the objects of another from being converted. At v1beta2, Cluster API's references
// have no version, so its webhooks take that from the contract label of the referred kind's CRD. All namespaces count,
// because one such object fails the API server's cache of its whole kind.
func (d *doctor) missingCRDs(ctx context.Context, of crd) ([]string, error) {
	if !strings.HasSuffix(of.Name, "."+capi.Group) {
		return nil, nil
	}
	referred := sets.New[schema.GroupKind]()
	collect := func(r *referrer) { referred.Insert(r.referredKinds()...) }
	err := installation.Each(ctx, d.client, of.servedKinds()[0], collect)
	if !apierrors.IsForbidden(err) {
		err = nil // A broken webhook can fail this list too, and the caller reports that.
	} else if d.namespace != "" {
		_ = installation.Each(ctx, d.client, of.servedKinds()[0], collect, client.InNamespace(d.namespace))
	}

	crds, _ := d.crds() // The caller reports the error.
	var missing []string
	for kind := range referred {
		lacksContract := func(c crd) bool {
			return c.Spec.Group == kind.Group && c.Spec.Names.Kind == kind.Kind &&
				!capi.V1Beta1.DeclaredIn(c.Labels) && !capi.V1Beta2.DeclaredIn(c.Labels)
		}
		switch {
		case kind.Kind == "": // The reference is not set.
		case d.servedVersion(kind) == "":
			missing = append(missing, kind.String()+" is not served")
		case slices.ContainsFunc(crds, lacksContract):
			missing = append(missing, kind.String()+" has no contract label")
		}
	}
	slices.Sort(missing)
	return missing, err
}

// coreKind returns one of core Cluster API's kinds at its preferred version.
func (c *Cluster) coreKind(name string) (_ schema.GroupVersionKind, served bool) {
	kind := schema.GroupKind{Group: capi.Group, Kind: name}
	version := c.servedVersion(kind)
	return kind.WithVersion(version), version != ""
}

// checkServed accepts any served version, because Cluster API chooses the version from the CRD's labels.
func (d *doctor) checkServed(from Object, referred []schema.GroupKind) {
	const remedy = "Install the CRD of that kind and its provider, or correct the reference"
	for _, kind := range referred {
		created := schema.GroupKind{Group: kind.Group, Kind: strings.TrimSuffix(kind.Kind, "Template")}
		switch {
		case kind.Kind == "": // The reference is not set.
		case d.servedVersion(kind) == "":
			d.add(Error, "KindNotServed", from, fmt.Sprintf("it refers to %s, which is not served", kind), remedy)
		case d.servedVersion(created) == "":
			d.add(Error, "KindNotServed", from,
				fmt.Sprintf("it refers to a template for %s, which is not served", created), remedy)
		}
	}
}
