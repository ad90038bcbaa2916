package roundtrip_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const (
	managerName = "capz-controller-manager"

	blockMove = "clusterctl.cluster.x-k8s.io/block-move"
	policy    = "serviceoperator.azure.com/reconcile-policy"
	prePause  = "sigs.k8s.io/cluster-api-provider-azure-pre-pause-reconcile-policy"
	// written is on an ASO object once ASO has begun to write its resource.
	written = "serviceoperator.azure.com/latest-reconciled-generation"
)

var (
	clusterKind = schema.GroupVersionKind{Group: "cluster.x-k8s.io", Version: "v1beta2", Kind: "Cluster"}

	providerKinds = strings.Fields(`AzureCluster AzureMachine AzureMachinePool AzureMachinePoolMachine
		AzureManagedCluster AzureManagedControlPlane AzureManagedMachinePool
		AzureASOManagedCluster AzureASOManagedControlPlane AzureASOManagedMachinePool`)

	// asoCRDs are those of the recording, and those of the two kinds that none of its clusters has.
	asoCRDs = sync.OnceValue(func() env.CRDs {
		return slices.Concat(recording.ASOCRDs(),
			env.SchemalessCRD("network.azure.com", "PrivateEndpoint", "v20250301storage"),
			env.SchemalessCRD("containerservice.azure.com", "FleetsMember", "v1api20250301storage"))
	})
)

// asoKinds has each of ASO's kinds at the version that is stored.
func asoKinds() map[string]schema.GroupVersionKind {
	kinds := map[string]schema.GroupVersionKind{}
	for _, crd := range asoCRDs() {
		kind := crd.Spec.Names.Kind
		kinds[kind] = schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: kind}
	}
	return kinds
}

func (m *management) asoObjects(namespace string) (found env.Objects) {
	GinkgoHelper()
	for _, kind := range asoKinds() {
		found = append(found, m.list(kind, namespace)...)
	}
	return found
}

func (m *management) providerObjects(namespace string) (found env.Objects) {
	GinkgoHelper()
	for _, kind := range providerKinds {
		found = append(found, m.list(infrav1.GroupVersion.WithKind(kind), namespace)...)
	}
	return found
}

// merge patches an object, which the tool may have deleted meanwhile.
func (m *management) merge(o client.Object, format string, args ...any) {
	GinkgoHelper()
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
	Expect(client.IgnoreNotFound(m.Client.Patch(ctx, o, patch))).To(Succeed())
}

// play reports each Deployment as it is asked for, and gives what it runs a turn.
func (m *management) play() {
	GinkgoHelper()
	var all appsv1.DeploymentList
	Expect(m.Client.List(ctx, &all)).To(Succeed())
	for _, d := range all.Items {
		runs := *d.Spec.Replicas > 0
		switch {
		case d.Name != managerName:
			m.playASO()
		case d.Spec.Template.Spec.Containers[0].Image == capazImage:
			m.runCapaz(runs, d.Spec.Template)
		case runs:
			m.playCAPZ()
		}
		if d.Status.ObservedGeneration != d.Generation {
			status := fmt.Appendf(nil, `{"status": {"observedGeneration": %d, "replicas": %[2]d, `+
				`"updatedReplicas": %[2]d, "readyReplicas": %[2]d, "availableReplicas": %[2]d}}`,
				d.Generation, *d.Spec.Replicas)
			err := m.Client.Status().Patch(ctx, &d, client.RawPatch(types.MergePatchType, status))
			Expect(client.IgnoreNotFound(err)).To(Succeed())
		}
	}
}

// runCapaz has the controllers run or not. While they do, a pod stands for them, so that a handback waits.
func (m *management) runCapaz(runs bool, template corev1.PodTemplateSpec) {
	GinkgoHelper()
	if runs == m.capazRuns {
		return
	}
	m.capazRuns = runs
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: stack.Namespace, Name: "capaz", Labels: template.Labels},
		Spec:       template.Spec,
	}
	if runs {
		Expect(m.Client.Create(ctx, pod)).To(Succeed())
		m.StartControllers()
		return
	}
	m.StopControllers()
	Expect(m.Client.Delete(ctx, pod)).To(Succeed())
}

// playCAPZ pauses the objects of each paused Cluster, and the ASO objects that it has derived from their specs.
func (m *management) playCAPZ() {
	GinkgoHelper()
	for _, cluster := range m.list(clusterKind, "") {
		if fieldsOf(cluster).At("spec.paused") != true {
			continue
		}
		blocking := m.providerObjects(cluster.GetNamespace()).
			Where(func(o *object) bool { return o.GetAnnotations()[blockMove] != "" })
		if len(blocking) > 0 && !isInline(blocking[0]) {
			for _, o := range m.asoObjects(cluster.GetNamespace()) {
				m.merge(o, `{"metadata": {"annotations": {%q: "skip", %q: %q}}}`,
					policy, prePause, o.GetAnnotations()[policy])
			}
		}
		for _, o := range blocking {
			m.merge(o, `{"metadata": {"annotations": {%q: null}}}`, blockMove)
		}
	}
}

func isInline(o *object) bool { return strings.HasPrefix(o.GetKind(), "AzureASO") }

// playASO deletes a resource along with its object, unless the policy forbids that.
func (m *management) playASO() {
	GinkgoHelper()
	for _, o := range m.asoObjects("") {
		if o.GetDeletionTimestamp() == nil {
			continue
		}
		id := fieldsOf(o).Text("status.id")
		if p := o.GetAnnotations()[policy]; p != "skip" && p != "detach-on-delete" && m.Azure.Exists(id) {
			Expect(m.Azure.DetachAndDelete(id)).To(Succeed())
		}
		m.merge(o, `{"metadata": {"finalizers": null}}`)
	}
}
