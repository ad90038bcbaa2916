package takeover_test

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	inventory "github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// The stand-ins act after each of the tool's writes and before it is answered. That is sooner than any real
// controller could, so whatever a wrong order of writes can set off does happen.
var (
	simulation sync.Mutex
	// capzRuns and asoRuns are set while they have a pod, which then also serves their webhooks.
	capzRuns, asoRuns atomic.Bool
	capazRuns         bool
	// stuck keeps CAPZ from acting on a pause, and its pod from ending.
	stuck atomic.Bool

	admission  *httptest.Server
	conversion *gatetest.ConversionWebhook
)

func startWebhooks() {
	conversion = gatetest.StartConversionWebhook(nil)
	DeferCleanup(conversion.Close)

	pair := fixture.Must(suite.Authority.Issue("webhook"))
	admission = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		runs := map[string]bool{"/capz": capzRuns.Load(), "/aso": asoRuns.Load()}
		if !runs[r.URL.Path] || json.NewDecoder(r.Body).Decode(&review) != nil {
			http.Error(w, "no pod", http.StatusServiceUnavailable)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		review.Request = nil
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // The API server may have left.
	}))
	admission.TLS = &tls.Config{Certificates: []tls.Certificate{fixture.Must(tls.X509KeyPair(pair.Cert, pair.Key))}}
	admission.Config.ErrorLog = log.New(io.Discard, "", 0)
	admission.StartTLS()
	DeferCleanup(admission.Close)
}

// reacting forwards a request of the tool, and lets CAPZ and ASO react to it before it is answered.
func reacting(forward http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path
		writes := r.Method != http.MethodGet && !r.URL.Query().Has("dryRun")
		if !writes && !strings.HasSuffix(path, "/pods") {
			forward.ServeHTTP(w, r)
			return
		}
		defer GinkgoRecover()
		simulation.Lock()
		defer simulation.Unlock()
		answer := httptest.NewRecorder()
		forward.ServeHTTP(answer, r)
		switch {
		case !writes:
			endPod() // The pod ends only after a list, so the tool has to wait for it.
		case strings.Contains(path, "/deployments"):
			playDeployments()
		case strings.Contains(path, ".azure.com"), strings.Contains(path, "/clusters/"):
			playCAPZ()
			playASO()
		}
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.Header().Set("Content-Encoding", answer.Header().Get("Content-Encoding"))
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes()) // The tool may have left.
	})
}

// play gives every stand-in a turn.
func play() {
	GinkgoHelper()
	simulation.Lock()
	defer simulation.Unlock()
	playDeployments()
	playCAPZ()
	playASO()
}

func capzPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: stack.Namespace, Name: "capz", Labels: map[string]string{
			"control-plane": managerName, providerLabel: "infrastructure-azure",
		}},
		Spec: corev1.PodSpec{
			ServiceAccountName: "capz-manager",
			Containers:         []corev1.Container{{Name: "manager", Image: "example.com/capz"}},
		},
	}
}

// playDeployments reports each as it is asked for, and starts what it runs.
func playDeployments() {
	GinkgoHelper()
	var all appsv1.DeploymentList
	Expect(suite.Client.List(ctx, &all)).To(Succeed())
	for _, d := range all.Items {
		if n := *d.Spec.Replicas; d.Status.ObservedGeneration != d.Generation {
			d.Status = appsv1.DeploymentStatus{
				ObservedGeneration: d.Generation,
				Replicas:           n,
				UpdatedReplicas:    n,
				ReadyReplicas:      n,
				AvailableReplicas:  n,
			}
			Expect(suite.Client.Status().Update(ctx, &d)).To(Succeed())
		}
		switch ours := d.Spec.Template.Spec.Containers[0].Image == image; {
		case d.Name != managerName || *d.Spec.Replicas == 0:
		case ours && !capazRuns:
			Expect(capzRuns.Load()).To(BeFalse(), "capaz was started beside CAPZ")
			capazRuns = true
			suite.StartControllers()
		case !ours && !capzRuns.Load():
			capzRuns.Store(true)
			Expect(suite.Client.Create(ctx, capzPod())).To(Succeed())
		}
	}
	asoRuns.Store(slices.ContainsFunc(all.Items, func(d appsv1.Deployment) bool {
		return d.Name == asoName && *d.Spec.Replicas > 0
	}))
	conversion.Dead.Store(!asoRuns.Load())
}

func endPod() {
	GinkgoHelper()
	if capzRuns.Load() && !stuck.Load() && *deployment().Spec.Replicas == 0 {
		capzRuns.Store(false)
		Expect(suite.Client.Delete(ctx, capzPod(), client.GracePeriodSeconds(0))).To(Succeed())
	}
}

// playCAPZ puts the ASO objects of a paused Cluster under skip, and restores those of any other.
func playCAPZ() {
	GinkgoHelper()
	if !capzRuns.Load() || stuck.Load() {
		return
	}
	all := asoObjects()
	for _, s := range loaded {
		paused := fieldsOf(s.get(clusterKind, s.Name)).At("spec.paused") == true
		if !paused {
			s.adopt(all)
		}
		for _, owner := range s.azureObjects() {
			switch {
			case paused:
			case strings.HasPrefix(owner.GetKind(), "AzureASO"):
				s.resumeManifests(owner, all)
			default:
				s.remake(owner, all)
			}
			appliedToAll := true
			for _, o := range all {
				if metav1.IsControlledBy(o, owner) {
					appliedToAll = applyPause(o, owner, paused) && appliedToAll
				}
			}
			if _, blocks := owner.GetAnnotations()[blockMove]; paused && appliedToAll && blocks {
				s.Annotate(owner, blockMove, nil)
			}
		}
	}
}

// adoptionLabel names the Cluster for which CAPZ takes up an ASO object that it does not control.
const adoptionLabel = "sigs.k8s.io_cluster-api-provider-azure_owned"

// adopt is how CAPZ, outside a pause, takes up an ASO object that has the adoption label. No spec has it
// take up an agent pool, whose controller would be another.
func (s *capzCluster) adopt(all env.Objects) {
	GinkgoHelper()
	for _, o := range all {
		labelled := o.GetNamespace() == s.Namespace && o.GetLabels()[adoptionLabel] == s.Name
		if !labelled || metav1.GetControllerOf(o) != nil {
			continue
		}
		kind := infrav1.AzureClusterKind
		if !slices.Contains(s.kinds, kind) {
			kind = infrav1.AzureManagedControlPlaneKind
		}
		owner := s.azure(kind, s.Name)
		s.setOwners(o, append(o.GetOwnerReferences(), *metav1.NewControllerRef(owner, owner.GroupVersionKind()))...)
	}
}

// dropControllers has CAPZ apply a namespace's inline manifests at its next turn. The controller reference of their
// objects is then a field that only CAPZ has applied.
func dropControllers(namespace string) {
	GinkgoHelper()
	for _, o := range asoObjects() {
		controller := metav1.GetControllerOf(o)
		if o.GetNamespace() == namespace && controller != nil && strings.HasPrefix(controller.Kind, "AzureASO") {
			Expect(suite.Client.Patch(ctx, o, merge(`{"metadata": {"ownerReferences": null}}`))).To(Succeed())
		}
	}
}

// applyPause does to one ASO object what CAPZ does when its owner is paused or unpaused. It reports whether it could.
func applyPause(o, owner *object, paused bool) bool {
	GinkgoHelper()
	before := o.DeepCopy()
	annotations := o.GetAnnotations()
	saved, isSaved := annotations[prePause]
	switch aso := strings.HasPrefix(owner.GetKind(), "AzureASO"); {
	case aso && paused:
		if strings.Contains(string(fixture.Must(json.Marshal(owner.Object["spec"]))), "detach-on-delete") {
			return false
		}
		// CAPZ applies the bare manifest, without the owner reference and what else it adds, and does not force.
		paused := inventory.Manifests(owner)[inventory.ManifestIndex(owner, o)].DeepCopy()
		paused.SetNamespace(o.GetNamespace())
		annotate(paused, policy, "skip")
		return suite.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(paused),
			client.FieldOwner("capz-manager")) == nil
	case !aso && paused && !isSaved:
		annotations[prePause] = annotations[policy]
		annotations[policy] = "skip"
	case !aso && !paused && isSaved:
		annotations[policy] = saved
		delete(annotations, prePause)
		made := loaded[o.GetNamespace()].made
		if i := slices.IndexFunc(made, sameAs(o)); i >= 0 && fieldsOf(made[i]).At("spec.operatorSpec") != nil {
			fieldsOf(o).Set("spec.operatorSpec", fieldsOf(made[i]).At("spec.operatorSpec"))
		}
	default:
		return true
	}
	o.SetAnnotations(annotations)
	Expect(suite.Client.Patch(ctx, o, client.MergeFrom(before), client.FieldOwner("capz-manager"))).To(Succeed())
	return true
}
