package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

var _ = Describe("CAPZ's templates", func() {
	It("are accepted, and again after the manager has written to them", func(ctx SpecContext) {
		for _, file := range referenceFiles("templates") {
			By(filepath.Base(file))
			manifest, err := env.ReadObjects(file)
			Expect(err).NotTo(HaveOccurred())
			for _, object := range ownObjects(manifest, newNamespace(ctx)) {
				Expect(apply(ctx, object)).To(Succeed())
				writeAsManager(ctx, object)
				expectReapplied(ctx, object)
			}
		}
	})
})

var _ = Describe("CAPZ's recordings", func() {
	type recording struct{ Given, After env.Objects }
	each := func(check func(recording)) {
		for _, file := range referenceFiles("recorded") {
			By(filepath.Base(file))
			data, err := os.ReadFile(file)
			Expect(err).NotTo(HaveOccurred())
			var r recording
			Expect(json.Unmarshal(data, &r)).To(Succeed())
			check(r)
		}
	}

	It("are accepted as given, and again after the manager has written", Label("full"), func(ctx SpecContext) {
		each(func(r recording) {
			for _, object := range ownObjects(r.Given, newNamespace(ctx)) {
				Expect(apply(ctx, object)).To(Succeed())
				writeAsManager(ctx, object)
				expectReapplied(ctx, object)
			}
		})
	})

	It("are stored unchanged as CAPZ left them, and take the original manifests again", func(ctx SpecContext) {
		each(func(r recording) {
			namespace := newNamespace(ctx)
			for _, left := range ownObjects(r.After, namespace) {
				stored := left.DeepCopy()
				Expect(kube.Create(ctx, stored)).To(Succeed())
				Expect(stored.Object["spec"]).To(Equal(left.Object["spec"]))
				if status, found := left.Object["status"]; found {
					stored.Object["status"] = status
					Expect(kube.Status().Update(ctx, stored)).To(Succeed())
					Expect(stored.Object["status"]).To(Equal(status))
				}
			}
			for _, object := range ownObjects(r.Given, namespace) {
				expectReapplied(ctx, object, client.ForceOwnership)
			}
		})
	})

	It("keep their content and field owners when these CRDs replace CAPZ's", Label("full"), func(ctx SpecContext) {
		capz, err := env.CAPZCRDs(shared.Path("capz", "crds"))
		Expect(err).NotTo(HaveOccurred())
		old, err := env.Start(ctx)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(old.Stop)
		Expect(old.InstallCRDs(ctx, capz)).To(Succeed())

		var stored env.Objects
		each(func(r recording) {
			for _, object := range ownObjects(r.After, "default") {
				object.SetName(fmt.Sprint("object-", len(stored)))
				status, found := object.Object["status"]
				Expect(old.Client.Create(ctx, object)).To(Succeed())
				if found {
					object.Object["status"] = status
					Expect(old.Client.Status().Update(ctx, object)).To(Succeed())
				}
				stored = append(stored, object)
			}
		})

		Expect(old.InstallCRDs(ctx, crds)).To(Succeed())
		for _, kind := range []string{cluster, machine} {
			createEmpty := func() error { return old.Client.Create(ctx, newObject(kind, ``), client.DryRunAll) }
			Eventually(createEmpty, env.Timeout).Should(Succeed(), "only the new schema accepts an empty spec")
		}
		for _, before := range stored {
			after := before.DeepCopy()
			Expect(old.Client.Patch(ctx, after, mergePatch(parse(`metadata: {labels: {a: b}}`)),
				client.FieldOwner("user"))).To(Succeed())
			Expect(after.Object["spec"]).To(Equal(before.Object["spec"]))
			if status, found := before.Object["status"]; found {
				Expect(after.Object["status"]).To(Equal(status))
			}
			Expect(after.GetManagedFields()).To(ContainElements(before.GetManagedFields()))
		}
	})

	It("lose nothing but empty placeholders, and gain nothing, on a trip through the Go types", func() {
		each(func(r recording) {
			for _, object := range ownObjects(slices.Concat(r.Given, r.After), "default") {
				typed, err := kube.Scheme().New(object.GroupVersionKind())
				Expect(err).NotTo(HaveOccurred())
				// Quantities have several spellings.
				unstructured.RemoveNestedField(object.Object, "spec", "spotVMOptions", "maxPrice")
				convert(object, typed)
				var after map[string]any
				convert(typed, &after)

				was, is := leaves(object.Object), leaves(after)
				for path, value := range is {
					Expect(was).To(HaveKeyWithValue(path, value))
				}
				for path, value := range was {
					if value != `""` && value != "false" {
						Expect(is).To(HaveKey(path))
					}
				}
			}
		})
	})
})

var _ = DescribeTable("A manifest that relied on CAPZ's webhooks, or ran without them,",
	func(ctx SpecContext, kind, spec string) {
		Expect(apply(ctx, newObject(kind, spec))).To(Succeed())
	},
	Entry("may leave the location to a patch", clusterTemplate, ``),
	Entry("may leave the size to a patch", machineTemplate, `osDisk: {diskSizeGB: 128}`),
	Entry("may leave out names", cluster,
		`bastionSpec: {azureBastion: {subnet: {cidrBlocks: [10.9.0.0/26]}, publicIP: {}}},
		networkSpec: {vnet: {}, subnets: [{role: node, routeTable: {}, natGateway: {ip: {}},
			securityGroup: {securityRules: [{name: a, priority: 100, protocol: "*"}]}}]}`),
	Entry("may hold empty strings for defaults", machine, `sshPublicKey: "", osDisk: {osType: ""},
		dataDisks: [{nameSuffix: a, diskSizeGB: 4, cachingType: ""}], networkInterfaces: [{privateIPConfigs: 0}]`),
	Entry("may give an outbound load balancer values that are overruled", cluster,
		`networkSpec: {nodeOutboundLB: {type: Internal, sku: Basic}}`),
	Entry("may be HyperShift's identity", identity, `type: UserAssignedIdentityCredential, tenantID: t, clientID: "",
		userAssignedIdentityCredentialsPath: /mnt/certs/a, userAssignedIdentityCredentialsCloudType: public,
		allowedNamespaces: {list: [a], selector: null}`),
)

func referenceFiles(folder string) []string {
	GinkgoHelper()
	files, err := filepath.Glob(shared.Path("capz", folder, "*"))
	Expect(err).NotTo(HaveOccurred())
	Expect(files).NotTo(BeEmpty())
	return files
}

func newNamespace(ctx context.Context) string {
	GinkgoHelper()
	namespace, err := server.NewNamespace(ctx, "api")
	Expect(err).NotTo(HaveOccurred())
	return namespace
}

// ownObjects returns the objects of this API's kinds, with no metadata but a name and the given namespace.
func ownObjects(all env.Objects, namespace string) env.Objects {
	var own env.Objects
	for _, object := range all {
		if gvk := object.GroupVersionKind(); gvk.Group == infrav1.GroupVersion.Group && kube.Scheme().Recognizes(gvk) {
			object = object.DeepCopy()
			object.Object["metadata"] = map[string]any{"name": object.GetName(), "namespace": namespace}
			own = append(own, object)
		}
	}
	return own
}

func apply(ctx context.Context, object *unstructured.Unstructured, options ...client.ApplyOption) error {
	return kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()),
		append(options, client.FieldOwner("user"))...)
}

// expectReapplied sends a manifest as kubectl does for a server-side apply, a client-side apply and a replace.
func expectReapplied(ctx context.Context, manifest *unstructured.Unstructured, options ...client.ApplyOption) {
	GinkgoHelper()
	Expect(apply(ctx, manifest, append(options, client.DryRunAll)...)).To(Succeed())
	stored := manifest.DeepCopy()
	Expect(kube.Patch(ctx, stored, mergePatch(manifest.Object), client.DryRunAll)).To(Succeed())
	stored.Object["spec"] = manifest.Object["spec"]
	Expect(kube.Update(ctx, stored, client.DryRunAll)).To(Succeed())
}

// writeAsManager fills in every spec field that the manager writes, and marks the object as provisioned.
func writeAsManager(ctx context.Context, manifest *unstructured.Unstructured) {
	GinkgoHelper()
	object := manifest.DeepCopy()
	Expect(kube.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	fill := func(in map[string]any, value any, path ...string) {
		if current, _, _ := unstructured.NestedFieldNoCopy(in, path...); current == nil {
			Expect(unstructured.SetNestedField(in, value, path...)).To(Succeed())
		}
	}
	switch object.GetKind() {
	case machine:
		fill(object.Object, vmID, "spec", "providerID")
	case pool:
		fill(object.Object, scaleSetID, "spec", "providerID")
		fill(object.Object, []any{scaleSetID + "/virtualMachines/0"}, "spec", "providerIDList")
	case cluster:
		fill(object.Object, parse(`host: api.example.com, port: 6443`), "spec", "controlPlaneEndpoint")
		fill(object.Object, "/vnet", "spec", "networkSpec", "vnet", "id")
		subnets, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "networkSpec", "subnets")
		declared, _ := subnets.([]any)
		for _, subnet := range declared {
			fill(subnet.(map[string]any), "/subnet", "id")
			fill(subnet.(map[string]any), "gateway", "natGateway", "name")
		}
	default:
		return
	}
	Expect(kube.Update(ctx, object)).To(Succeed())
	setStatus(ctx, object, `ready: true`)
}

func convert(from, to any) {
	GinkgoHelper()
	data, err := json.Marshal(from)
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(data, to)).To(Succeed())
}

// leaves returns the scalars in a JSON value, encoded, by their path.
func leaves(value any) map[string]string {
	found := map[string]string{}
	var walk func(string, any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, child := range value {
				walk(path+"."+name, child)
			}
		case []any:
			for i, child := range value {
				walk(path+"."+strconv.Itoa(i), child)
			}
		default:
			data, err := json.Marshal(value)
			Expect(err).NotTo(HaveOccurred())
			found[path] = string(data)
		}
	}
	walk("", value)
	return found
}
