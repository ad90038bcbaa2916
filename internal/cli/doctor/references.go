package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// referrer decodes the references of Clusters, ClusterClasses, MachineDeployments and MachinePools, at v1beta2 and v1beta1.
type referrer struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		InfrastructureRef capi.Ref `json:"infrastructureRef"`
		ControlPlaneRef   capi.Ref `json:"controlPlaneRef"`

		Infrastructure classRef `json:"infrastructure"`
		ControlPlane   classRef `json:"controlPlane"`
		Workers        struct {
			MachineDeployments []workerClass `json:"machineDeployments"`
			MachinePools       []workerClass `json:"machinePools"`
		} `json:"workers"`

		Template struct {
			Spec struct {
				InfrastructureRef capi.Ref `json:"infrastructureRef"`
				Bootstrap         struct {
					ConfigRef capi.Ref `json:"configRef"`
				} `json:"bootstrap"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

type classRef struct {
	TemplateRef           capi.Ref  `json:"templateRef"`
	Ref                   capi.Ref  `json:"ref"` // v1beta1
	MachineInfrastructure *classRef `json:"machineInfrastructure"`
}

func (c *classRef) refs() []capi.Ref {
	if c == nil {
		return nil
	}
	return append(c.MachineInfrastructure.refs(), c.TemplateRef, c.Ref)
}

type workerClass struct {
	Bootstrap      classRef     `json:"bootstrap"`
	Infrastructure classRef     `json:"infrastructure"`
	Template       *workerClass `json:"template"` // v1beta1
}

func (w *workerClass) refs() []capi.Ref {
	if w == nil {
		return nil
	}
	return slices.Concat(w.Bootstrap.refs(), w.Infrastructure.refs(), w.Template.refs())
}

func (r *referrer) refs() []capi.Ref {
	spec, machine := r.Spec, r.Spec.Template.Spec
	refs := slices.Concat(spec.Infrastructure.refs(), spec.ControlPlane.refs(),
		[]capi.Ref{spec.InfrastructureRef, spec.ControlPlaneRef, machine.InfrastructureRef, machine.Bootstrap.ConfigRef})
	for _, class := range slices.Concat(spec.Workers.MachineDeployments, spec.Workers.MachinePools) {
		refs = append(refs, class.refs()...)
	}
	return slices.DeleteFunc(refs, func(ref capi.Ref) bool { return ref.Kind == "" })
}

func (e *exam) checkReferences(ctx context.Context) (err error) {
	for _, name := range []string{"Cluster", "ClusterClass", "MachineDeployment", "MachinePool"} {
		kind := schema.GroupKind{Group: capi.Group, Kind: name}
		if version := e.served(kind); version != "" {
			err = errors.Join(err, installation.Each(ctx, e.client, kind.WithVersion(version), func(r *referrer) {
				for _, ref := range r.refs() {
					e.checkReference(objectOf(name, r), ref)
				}
			}, client.InNamespace(e.namespace)))
		}
	}
	return err
}

// checkReference takes any version, as Cluster API does, which goes by the CRD's labels.
func (e *exam) checkReference(from Object, ref capi.Ref) {
	kind := schema.GroupKind{Group: ref.Group(), Kind: ref.Kind}
	made := schema.GroupKind{Group: kind.Group, Kind: strings.TrimSuffix(kind.Kind, "Template")}
	switch {
	case e.served(kind) == "":
		e.found(Error, "KindNotServed", from, fmt.Sprintf("it refers to %s, which is not served", kind),
			"Install the CRD of that kind and its provider, or correct the reference")
	case e.served(made) == "":
		e.found(Error, "KindNotServed", from, fmt.Sprintf("it refers to a template for %s, which is not served", made),
			"Install the CRD of that kind and its provider, or correct the reference")
	}
}
