package takeover_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var kindsWithWebhook = strings.Fields("AzureCluster AzureClusterTemplate AzureClusterIdentity AzureMachine " +
	"AzureMachineTemplate AzureMachinePool AzureMachinePoolMachine")

// The specs tell one story, since a management cluster is costly to build.
var _ = Describe("capaz takeover", Ordered, func() {
	var borrowed, managed, aso *capzCluster

	BeforeAll(func() {
		startManagementCluster()
		capz := fixture.CAPZCRDs()
		installCAPZ(slices.Concat(capz.Without(kindsWithWebhook...),
			capz.Only(kindsWithWebhook...).Edited(withWebhook)))
		borrowed = load("borrowed-network", withGuestSubnet)
		managed = load(recording.ManagedCase, withFleet)
		aso = load(recording.ASOCase, withKeptGroup)
		borrowed.Patch(borrowed.get(clusterKind, borrowed.Name), "spec: {paused: true}")
		By("leaving the mark of a takeover that was turned back")
		borrowed.Annotate(borrowed.aso("VirtualNetworksSubnet", "theirs-nodes"),
			"infrastructure.cluster.x-k8s.io/capaz-detached", "true")
		play()
	})

	It("is tested against an ASO that deletes in Azure what a deleted object manages", func() {
		for stated, survives := range map[string]bool{"manage": false, "skip": true} {
			gateway, id := borrowed.ownGateway("probe", nil)
			borrowed.Annotate(gateway, policy, stated)
			borrowed.Remove(gateway)
			play()
			Expect(suite.Azure.Exists(id)).To(Equal(survives), stated)
			if survives {
				Expect(suite.Azure.Delete(id)).To(Succeed())
			}
		}
	})

	It("lists the steps and what each would touch, and changes nothing", func() {
		result := takeoverWithoutWrites("--manifest=components.yaml", "-o", "json")
		Expect(result.Code).To(BeZero())
		var report migrate.Report
		Expect(json.Unmarshal([]byte(result.Stdout), &report)).To(Succeed())
		actions := map[string][]string{}
		for _, step := range report.Steps {
			actions[step.Name] = step.Actions
		}
		Expect(actions).To(HaveLen(11))
		Expect(actions["pause"]).
			To(And(ContainElement(HaveSuffix("/aks-typed")), Not(ContainElement(HaveSuffix("/borrowed-network")))))
		Expect(actions["record"]).To(ConsistOf(ContainSubstring("CAPZ made subnet nodes"),
			ContainSubstring("CAPZ made fleet member aks-typed")))
		Expect(actions["stop"]).
			To(ContainElement(And(HavePrefix("remove the mark of an earlier takeover"), HaveSuffix("/theirs-nodes"))))
		Expect(actions["detach"]).To(HaveLen(len(asoObjects())))
		Expect(actions["install"]).To(ContainElement("run " + image + " in Deployment capz-system/" + managerName))
		Expect(filepath.Glob(filepath.Join(folder, "*backup*"))).To(BeEmpty())
	})

	describeRefusals()
	describeWhoseASO(func() *capzCluster { return managed })
	describeStops(func() (*capzCluster, *capzCluster, *capzCluster) { return borrowed, managed, aso })
	describeUnknowns(func() (*capzCluster, *capzCluster) { return borrowed, managed })
	describeConsent(func() (*capzCluster, *capzCluster) { return borrowed, managed })

	It("bounds its wait for CAPZ, and says what it is for", func() {
		stuck.Store(true)
		defer stuck.Store(false)
		defer os.Remove(filepath.Join(folder, "early.yaml"))
		expectStop(takeover("--apply", "--timeout=100ms", "--backup=early.yaml"), "CAPZ has paused",
			"AzureManagedControlPlane "+managed.Namespace)
		Expect(*deployment().Spec.Replicas).To(BeEquivalentTo(2))
		for _, s := range []*capzCluster{managed, aso} {
			s.Patch(s.get(clusterKind, s.Name), "{metadata: {annotations: null}, spec: {paused: null}}")
		}
	})

	It("loses nothing when it is interrupted again and again, and stops where it needs a manifest", func() {
		var first []byte
		disowned := false
		last, interruptions := interrupted(func() {
			expectAzureAsFound()
			disowned = disowned ||
				slices.ContainsFunc(list(asoKindNamed("ManagedCluster").stored(), client.InNamespace(aso.Namespace)),
					func(o *object) bool { return metav1.GetControllerOf(o) == nil })
			if first == nil {
				first = fixture.Must(os.ReadFile(filepath.Join(folder, "capaz-takeover-backup.yaml")))
			}
		}, "--apply")
		expectStop(last, "capaz takeover --apply --manifest infrastructure-components.yaml")
		Expect(interruptions).To(BeNumerically(">=", 61/writesPerRun()))
		Expect(disowned).To(BeTrue(), "a pause takes the controller off the objects of ASO manifests")
		expectAzureAsFound()
		Expect(os.ReadFile(filepath.Join(folder, "capaz-takeover-backup.yaml"))).To(Equal(first))
		expectStop(turnback("--apply"), "parts of CAPZ or of its ASO have been removed")
	})

	It("has saved a backup that only its owner can read, and that restoring would not turn into garbage", func() {
		path := filepath.Join(folder, "capaz-takeover-backup.yaml")
		Expect(filepath.Glob(filepath.Join(folder, "*backup*"))).To(ConsistOf(path))
		Expect(fixture.Must(os.Stat(path)).Mode().Perm()).To(BeEquivalentTo(0o600))
		saved := fixture.Must(env.ReadObjects(path))
		Expect(named(saved, "VirtualNetworksSubnet", "theirs-nodes").GetAnnotations()).
			To(HaveKeyWithValue(prePause, "manage"))
		Expect(fieldsOf(named(saved, "Deployment", managerName)).At("spec.replicas")).To(BeEquivalentTo(2))
		Expect(named(saved, "Secret", "credential-of-aso").Object).To(HaveKey("data"))
		Expect(named(saved, "AzureMachine", "borrowed-network-cp-0").GetOwnerReferences()).To(BeEmpty())
		for _, o := range saved {
			if o.GetNamespace() == borrowed.Namespace && !strings.HasSuffix(o.GroupVersionKind().Group, ".azure.com") {
				o.SetNamespace("default")
				Expect(client.IgnoreAlreadyExists(suite.Client.Create(ctx, o, client.DryRunAll,
					client.FieldValidation("Strict")))).To(Succeed(), stack.Name(o))
			}
		}
	})

	It("cannot be turned back once it has begun to apply capaz's CRDs", func() {
		defer proxy.Inject(faultproxy.Resource("deployments", "update"),
			faultproxy.Status(http.StatusServiceUnavailable, "interrupted")).Lift()
		Expect(takeover("--apply", "--manifest=components.yaml").Code).To(Equal(1))
		expectStop(turnback("--apply"), "capaz's CRDs are installed", "capaz handback")
	})

	It("keeps the other Clusters paused while the first is not ready", func() {
		refusal := suite.Azure.Refuse(azuresim.Match{ID: managed.AKS()}, azuresim.MissingRole())
		defer refusal.Lift()
		last, _ := interrupted(expectAzureAsFound, "--apply", "--manifest=components.yaml",
			"--first="+managed.Namespace+"/"+managed.Name, "--timeout=1s")
		expectStop(last, "AzureManagedControlPlane "+managed.Namespace,
			"--confirm Cluster/"+managed.Namespace+"/"+managed.Name)
		expectStop(takeoverWithoutWrites("--apply", "--timeout=1ms"), "capaz has Cluster "+managed.Namespace)
		Expect(fieldsOf(aso.get(clusterKind, aso.Name)).At("spec.paused")).To(BeTrue())
	})

	It("unpauses what it paused, and capaz takes that up with no write to Azure", func() {
		last, _ := interrupted(expectAzureAsFound, "--apply")
		Expect(last.Code).To(BeZero())
		for _, s := range loaded {
			cluster := s.get(clusterKind, s.Name)
			Expect(migrate.Paused(cluster)).To(Equal(s == borrowed), s.Name)
			Expect(cluster.GetAnnotations()).To(BeEmpty())
		}
		borrowed.Patch(borrowed.get(clusterKind, borrowed.Name), "spec: {paused: false}")
		expectReconciled(borrowed, managed, aso)
		borrowed.Settle()
		expectAzureAsFound()
		plane := &infrav1.AzureManagedControlPlane{ObjectMeta: managed.Named(managed.Name)}
		Expect(managed.Condition(plane, infrav1.SpecAppliedCondition)()).
			To(HaveField("Message", ContainSubstring("tags.stale")))
	})

	It("has removed CAPZ and ASO, and kept what the ASO manifests may need", func() {
		Eventually(installed).Should(ConsistOf(append(slices.Clone(sharedWithCapaz), "Secret/aso-controller-settings")))
		var crd apiextensionsv1.CustomResourceDefinition
		Expect(suite.Client.Get(ctx, client.ObjectKey{Name: "azureclusters.infrastructure.cluster.x-k8s.io"}, &crd)).
			To(Succeed())
		Expect(crd.Spec.Conversion).
			To(HaveValue(Equal(apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter})))
		Expect(crd.Annotations).NotTo(HaveKey(HavePrefix("cert-manager.io")))

		Expect(list(secretKind, client.InNamespace(managed.Namespace))).
			NotTo(ContainElement(WithTransform(stack.Name, ContainSubstring("-aso-"))))
		Expect(metav1.GetControllerOf(aso.get(secretKind, "admin"))).
			To(HaveField("Kind", infrav1.AzureASOManagedControlPlaneKind))
		issuer := managed.get(corev1.SchemeGroupVersion.WithKind("ConfigMap"), "aks-typed-aso-oidc-issuer-profile")
		Expect(issuer.GetOwnerReferences()).To(ConsistOf(HaveField("Kind", infrav1.AzureManagedControlPlaneKind)))
		expectNoLeftovers()
	})

	It("has installed capaz as clusterctl would, with the user's settings", func() {
		d := deployment()
		pod := d.Spec.Template.Spec
		Expect(d.Labels).To(HaveKey("clusterctl.cluster.x-k8s.io"))
		Expect(*d.Spec.Replicas).To(BeEquivalentTo(2))
		Expect(pod.NodeSelector).To(HaveKey("pool"))
		Expect(pod.Volumes).To(ConsistOf(HaveField("Name", "azure-identity-token"), HaveField("Name", "authority")))
		Expect(pod.Containers[0].Env).
			To(ContainElements(HaveField("Name", "HTTPS_PROXY"), HaveField("Name", "AZURE_SUBSCRIPTION_ID")))
		Expect(pod.Containers[0].Args).To(ContainElements("--v=2", "--diagnostics-address=:8443"))
		var gates []string
		Expect(pod.Containers[0].Args).To(ContainElement(HavePrefix("--feature-gates"), &gates))
		Expect(gates).To(ConsistOf("--feature-gates=MachinePool=true,APIServerILB=true"))

		Expect(list(providerKind)[0].Object).To(HaveKeyWithValue("version", "v2.3.4"))
		secret := &corev1.Secret{}
		Expect(suite.Client.Get(ctx,
			client.ObjectKey{Namespace: stack.Namespace, Name: "capz-manager-bootstrap-credentials"}, secret)).
			To(Succeed())
		Expect(secret.Data).To(HaveKeyWithValue("subscription-id", []byte("theirs")))
	})

	It("has nothing left to do", func() {
		Expect(takeoverWithoutWrites("--apply", "--manifest=components.yaml").Code).To(BeZero())
		Expect(filepath.Glob(filepath.Join(folder, "*backup*"))).To(HaveLen(1))
	})

	describeLateConsent()

	It("leaves capaz to delete what CAPZ would have deleted, and to keep what it would have kept", func() {
		deleteClusters(borrowed, managed, aso)
		Expect(borrowed.inAzure()).To(ConsistOf(whatIsTheirs))
		Expect(managed.inAzure()).To(ConsistOf("theirs", "theirs fleets/fleet"))
		Expect(aso.inAzure()).To(ConsistOf("aks-inline"))
	})

	var mixed *capzCluster

	It("touches no ASO object while CAPZ has a pod, or any manager holds the lease", func() {
		installCAPZ(nil)
		mixed = load("pool", nil)
		mixed.ownGateway("mine", nil)
		mixed.found = mixed.Azure.Snapshot(mixed.Subscription)
		By("leaving the mark of an attempt that was given up, whose backup is out of date")
		mixed.Annotate(mixed.get(clusterKind, mixed.Name), migrate.PausedByAnnotation, "takeover")
		Expect(takeoverWithoutWrites().Stdout).To(ContainSubstring("save capaz-takeover-backup.2.yaml"))
		mixed.Patch(mixed.get(clusterKind, mixed.Name), "{metadata: {annotations: null}, spec: {paused: true}}")
		play()

		stuck.Store(true)
		expectStop(takeover("--apply", "--timeout=100ms"), "CAPZ has stopped; left: Pod capz")
		stuck.Store(false)
		endPod()

		By("finding the lease held by a manager that has no Deployment, and the mark of a turnback that was given up")
		mixed.Annotate(mixed.get(clusterKind, mixed.Name), "infrastructure.cluster.x-k8s.io/capaz-turning-back", "true")
		lease := mixed.holdLease()
		expectStop(takeover("--apply", "--timeout=100ms"), "CAPZ has stopped; left: Lease "+mixed.Namespace)
		mixed.Remove(lease)
		Expect(mixed.get(clusterKind, mixed.Name).GetAnnotations()).To(BeEmpty())
		Expect(asoObjects()).
			NotTo(ContainElement(WithTransform((*object).GetAnnotations, HaveKey(HaveSuffix("capaz-detached")))))
		Expect(filepath.Join(folder, "capaz-takeover-backup.2.yaml")).To(BeARegularFile())
	})

	It("goes no further if CAPZ is scaled up again after it has stopped", func() {
		mixed.Patch(component(managerName), "spec: {replicas: 1}")
		play()
		proxy.InjectTimes(1, faultproxy.Resource("pods",
			"list"), func(forward http.Handler, _ <-chan struct{}) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer GinkgoRecover()
				endPod()
				mixed.Patch(component(managerName), "spec: {replicas: 1}")
				forward.ServeHTTP(w, r)
			})
		})
		expectStop(takeover("--apply"), "CAPZ has been scaled up again")
		play()
	})

	It("deletes no owner of someone's ASO object that is created at the last moment", func() {
		subnet := mixed.aso("VirtualNetworksSubnet", "pool-vnet-node-subnet")
		late := parse("{apiVersion: network.azure.com/v1api20201101, kind: VirtualNetworksSubnet, metadata: {name: "+
			"late}, spec: {azureName: %s, owner: {name: %s}}}",
			fieldsOf(subnet).Text("spec.azureName"), fieldsOf(subnet).Text("spec.owner.name")).In(mixed.Namespace)
		// The step has listed the ASO objects when it looks for what ASO wrote.
		defer proxy.Inject(faultproxy.Resource("configmaps",
			"list"), func(forward http.Handler, _ <-chan struct{}) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer GinkgoRecover()
				if strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata") {
					Expect(mixed.Apply(ctx, late...)).To(Succeed())
				}
				forward.ServeHTTP(w, r)
			})
		}).Lift()
		expectStop(takeover("--apply"), "/late has just come to depend on")
		play()
		expectAzureAsFound()
		Expect(fieldsOf(mixed.aso("VirtualNetworksSubnet", "late")).At("status.id")).
			To(Equal(fieldsOf(subnet).At("status.id")))

		mixed.Annotate(late[0], policy, "skip")
		mixed.Remove(late[0])
		play()
	})

	It("deletes no object that is put back under manage at the last moment, by itself or with its owner", func() {
		first := func(r faultproxy.Request) bool { return r.Verb == "delete" }
		subnet := mixed.aso("VirtualNetworksSubnet", "pool-vnet-node-subnet")
		gateway := mixed.aso("NatGateway", "pool-node-natgw-1")
		for i, moment := range []faultproxy.Match{first, faultproxy.Resource("natgateways", "delete")} {
			o := []*object{subnet, gateway}[i]
			// With ASO's owner alone, as a paused ASO manifest's object has, it would be collected along with that.
			owners := o.GetOwnerReferences()
			ofASO := slices.DeleteFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
				return ref.Controller != nil
			})
			proxy.InjectTimes(1, moment, func(forward http.Handler, _ <-chan struct{}) http.Handler {
				defer GinkgoRecover()
				mixed.Patch(o, "metadata: {annotations: {%s: manage}, ownerReferences: %s}",
					policy, fixture.Must(json.Marshal(ofASO)))
				return reacting(forward)
			})
			result := takeover("--apply")
			play()
			expectAzureAsFound()
			expectStop(result, "/"+o.GetName()+" has lost the policy skip")
			mixed.Patch(o, "metadata: {ownerReferences: %s}", fixture.Must(json.Marshal(owners)))
		}
	})

	It("leaves ASO to objects that are not CAPZ's, with those of CAPZ's that own them, until they have gone", func() {
		s := mixed
		gateway := s.aso("NatGateway", "mine")
		id := s.ID(azuresim.NATGateways, "mine")
		s.PlayPool("pool-mp-0", fixture.Fresh(s.Fixture, s.Owner("MachinePool", "pool-mp-0")))
		s.Patch(s.get(clusterKind, s.Name), "metadata: {annotations: {%s: takeover}}", migrate.PausedByAnnotation)
		result := takeoverReading(strings.NewReader(kustomized("default")), "--apply", "--manifest", "-")
		Expect(result.Code).To(BeZero())
		Expect(result.Stdout).To(ContainSubstring("ASO stays"))
		Expect(result.Stderr).To(ContainSubstring("capaz has Cluster " + s.Namespace))
		Expect(stack.State(s.azure(infrav1.AzureMachinePoolKind, "pool-mp-0"))).To(Equal("Ready"))
		play()
		expectAzureAsFound()
		Expect(installed()).To(And(ContainElement("Deployment/"+asoName),
			Not(ContainElement("Service/capz-webhook-service"))))
		Expect(asoObjects()).To(HaveLen(2))
		Expect(s.aso("ResourceGroup", s.Name).GetAnnotations()).To(HaveKeyWithValue(policy, "skip"))
		Expect(s.aso("NatGateway", "mine")).To(Equal(gateway))
		Expect(takeoverWithoutWrites("--apply").Code).To(BeZero())
		expectNoLeftovers(HaveField("Reason", "ASOInUse"))

		s.Annotate(gateway, policy, "detach-on-delete")
		s.Remove(gateway)
		play()
		settings := named(installation(), "Secret", "aso-controller-settings")
		s.Patch(settings, "stringData: {AZURE_AUTHORITY_HOST: 'https://login.example.com'}")
		Expect(takeoverWithoutWrites().Stdout).To(ContainSubstring("keep Secret capz-system/aso-controller-settings"))
		s.Patch(settings, "stringData: {AZURE_AUTHORITY_HOST: ''}")
		Expect(takeover("--apply").Code).To(BeZero())
		Eventually(installed).Should(ConsistOf(sharedWithCapaz))
		Expect(s.Azure.Exists(id)).To(BeTrue())
		expectAzureAsFound()
		deleteClusters(s)
		Expect(s.inAzure()).To(ConsistOf("pool", "pool natGateways/mine"))
	})

	It("cleans up after a plain clusterctl upgrade, and tells capaz what it could not know", Label("full"), func() {
		ours := deployment()
		installCAPZ(fixture.OwnCRDs().Only("AzureClusterIdentity").Edited(withWebhook))
		s := load("borrowed-network", withGuestSubnet)

		By("upgrading, which leaves CRDs and ClusterRoles")
		Expect(suite.Delete(ctx, slices.DeleteFunc(installation(), func(o *object) bool {
			return o.GetKind() == "ClusterRole" ||
				o.GetKind() != "Deployment" && slices.Contains(sharedWithCapaz, stack.Name(o))
		})...)).To(Succeed())
		capzRuns.Store(false)
		Expect(suite.Client.Delete(ctx, capzPod(), client.GracePeriodSeconds(0))).To(Succeed())
		ours.ResourceVersion, ours.UID = "", ""
		Expect(suite.Client.Create(ctx, ours)).To(Succeed())
		play()
		expectReconciled(s)
		s.Remove(s.aso("NatGateway", s.Name+"-node-natgw-1"))

		By("finding objects that only the dead webhook could convert")
		Expect(suite.InstallCRDs(ctx, asoCRDs().Only("VirtualNetwork").Serving("v1api20201101",
			asoKindNamed("VirtualNetwork").stored().Version))).
			To(Succeed())
		result := takeoverWithoutWrites("--apply")
		expectStop(result, "kubectl patch crd virtualnetworks.network.azure.com")
		followRemedy(result.Stdout)
		Eventually(s.Client.Get).WithArguments(ctx, client.ObjectKey{Namespace: s.Namespace, Name: "theirs"},
			s.Object("network.azure.com/v1api20201101", "VirtualNetwork", "theirs", nil)).Should(Succeed())

		Expect(takeover("--apply").Code).To(BeZero())
		Eventually(installed).Should(ConsistOf(sharedWithCapaz))
		expectReconciled(s)
		s.Settle()
		expectAzureAsFound()
		Expect(takeoverWithoutWrites("--apply").Code).To(BeZero())
		expectNoLeftovers()
		deleteClusters(s)
		Expect(s.inAzure()).To(ConsistOf(whatIsTheirs))
	})

	describeRemainingASOObjects()
})
