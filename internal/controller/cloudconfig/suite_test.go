package cloudconfig_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/inprocess"
)

func TestAzureJSON(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	SetDefaultConsistentlyDuration(3 * retry)
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "azure.json")
}

const (
	retry    = 250 * time.Millisecond
	password = "MARKED-secret"
	// filter is on templates and machines only, so nothing is built for the AzureClusters.
	filter = "tested"
)

var (
	ctx     = context.Background()
	server  *env.Server
	azure   = azuresim.New(azuresim.Options{})
	running *inprocess.Manager
	// Each spec has its own.
	ns, subscription string
)

var _ = BeforeSuite(func() {
	server = must(env.Start(ctx))
	DeferCleanup(server.Stop)
	Expect(server.InstallCRDs(ctx, must(env.OwnCRDs()), must(env.ClusterAPICRDs()).Only("Cluster").Serving("v1beta2"))).
		To(Succeed())
	azure.SetPrincipal(azuresim.Principal{ClientID: azuresim.ClientID, Secrets: []string{password, password + "2"}})
	restart(manager.Options{})
	DeferCleanup(func() error { return running.Stop() })
})

func restart(options manager.Options) {
	GinkgoHelper()
	if running != nil {
		Expect(running.Stop()).To(Succeed())
		Expect(running.Errors()).To(BeEmpty())
	}
	options.WatchFilter, options.Retry, options.MachineWorkers, options.Features.MachinePool = filter, retry, 4, true
	running = must(inprocess.Start(server.User, azure, options))
}

var _ = BeforeEach(func() { ns, subscription = must(server.NewNamespace(ctx, "json")), string(uuid.NewUUID()) })

var _ = AfterEach(func() {
	Expect(running.Errors()).To(BeEmpty())
	Expect(fmt.Sprint(running.Log.String(), events())).NotTo(ContainSubstring(password))
	Expect(azure.Writes("")).To(BeEmpty())
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

type object = *unstructured.Unstructured

func create(format string, args ...any) object {
	GinkgoHelper()
	obj := must(env.ParseObjects(fmt.Appendf(nil, format, args...))).In(ns)[0]
	Expect(server.Client.Create(ctx, obj)).To(Succeed())
	return obj
}

func patch(obj client.Object, format string, args ...any) {
	GinkgoHelper()
	Expect(server.Client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))).
		To(Succeed())
}

// site is a Cluster named demo with all that its Secrets are made of.
type site struct{ cluster, azureCluster, identity, credential object }

func newSite() (s site) {
	GinkgoHelper()
	s.credential = create(`
apiVersion: v1
kind: Secret
metadata: {name: credential}
stringData: {clientSecret: "%s\n"}`, password)
	s.identity = create(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: azure}
spec: {type: ServicePrincipal, tenantID: %s, clientID: %s, clientSecret: {name: credential}, allowedNamespaces: {}}`,
		azuresim.TenantID, azuresim.ClientID)
	s.azureCluster = create(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: demo, labels: {cluster.x-k8s.io/cluster-name: demo}}
spec: {location: westus2, subscriptionID: %q, identityRef: {name: azure}}`, subscription)
	s.cluster = create(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: demo}}`)
	// From here on the manager knows of the identity, so no spec is warned that it is missing.
	Eventually(statusOf(s.identity)).Should(HaveKey("conditions"))
	return s
}

const (
	small  = "vmSize: " + azuresim.SizeDefault + ", osDisk: {osType: Linux}"
	asVM   = small + ", identity: SystemAssigned"
	labels = "labels: {cluster.x-k8s.io/watch-filter: " + filter + ", cluster.x-k8s.io/cluster-name: demo}"
)

func newTemplate(name, spec string) object {
	GinkgoHelper()
	return create(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: %s
  labels: {cluster.x-k8s.io/watch-filter: %s}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: any}]
spec: {template: {spec: {%s}}}`, name, filter, spec)
}

func newMachine(name, metadata, spec string) object {
	GinkgoHelper()
	return create(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata: {name: %s, %s}
spec: {%s}`, name, metadata, spec)
}

// secretOf returns nil if the owner has no Secret.
func secretOf(owner string) func() *corev1.Secret {
	return func() *corev1.Secret {
		GinkgoHelper()
		secret := &corev1.Secret{}
		err := server.Client.Get(ctx, client.ObjectKey{Namespace: ns, Name: owner + "-azure-json"}, secret)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return must(secret, err)
	}
}

func configOf(owner string) func() map[string]any {
	return func() (config map[string]any) {
		if secret := secretOf(owner)(); secret != nil {
			_ = json.Unmarshal(secret.Data["azure.json"], &config) // some specs spoil it
		}
		return config
	}
}

func statusOf(obj object) func() map[string]any {
	return func() map[string]any {
		GinkgoHelper()
		Expect(server.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)).To(Succeed())
		status, _ := obj.Object["status"].(map[string]any)
		return status
	}
}

// events has a line for each time that a template or machine was told something.
func events() (lines []string) {
	GinkgoHelper()
	var list corev1.EventList
	Expect(server.Client.List(ctx, &list, client.InNamespace(ns))).To(Succeed())
	for _, e := range list.Items {
		if e.InvolvedObject.Kind != "AzureClusterIdentity" && e.Reason != "WaitingForCRD" {
			for range e.Count {
				lines = append(lines, fmt.Sprintf("%s %s %s: %s", e.Type, e.Reason, e.InvolvedObject.Name, e.Message))
			}
		}
	}
	return lines
}

func warning(reason, owner, words string) OmegaMatcher {
	return And(HavePrefix("Warning %s %s:", reason, owner), ContainSubstring(words))
}
