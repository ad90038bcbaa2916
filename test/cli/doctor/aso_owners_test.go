package doctor_test

import (
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

var _ = Describe("ASO objects that a takeover leaves in place", func() {
	const (
		reason = "ASOGoesWithCluster"
		policy = "serviceoperator.azure.com/reconcile-policy"
		marks  = "annotations: {infrastructure.cluster.x-k8s.io/capaz-detached: 'true', " + policy + ": skip}"
		ofCAPZ = marks + `, ownerReferences: [
  {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: one, uid: one, controller: true}]`
		ofCluster = "ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: one, uid: cluster}]"
	)
	type object = *unstructured.Unstructured
	// One kind will do, since the doctor goes by owners.
	group := func(name, metadata, spec string) object {
		GinkgoHelper()
		return create("apiVersion: resources.azure.com/v1api20200601\nkind: ResourceGroup\n"+
			"metadata: {name: %s, %s}\nspec: {%s}", name, metadata, spec)[0]
	}
	under := func(owner object) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]",
			owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID())
	}
	patch := func(o object, metadata string) {
		GinkgoHelper()
		change := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {`+metadata+`}}`))
		Expect(server.Client.Patch(ctx, o, change)).To(Succeed())
	}

	It("are found where they would go with a cluster, with what would be lost", func() {
		install(env.SchemalessCRD("resources.azure.com", "ResourceGroup", "v1api20200601"))
		deploy(usualName, capazImage, "", "a")

		kept := group("kept", ofCAPZ, "")
		group("rows", under(group("database", under(kept), "")), "")
		group("unclaimed", "", "owner: {name: kept}")
		group("spared", "annotations: {"+policy+": detach-on-delete}, "+under(group("holder", ofCAPZ, "")), "")
		group("target", ofCAPZ, "")
		group("referrer", "", "reference: {kind: ResourceGroup, name: target}")
		group("direct", ofCluster, "")
		group("linked", under(create(secret, "link", ofCluster)[0]), "")
		group("free", under(create(secret, "apart", "")[0]), "")
		group("safe", under(group("released", marks, "")), "")

		By("having the garbage collector take one already, which only ASO's finalizer holds")
		deleted := group("deleted", ofCAPZ+", finalizers: [serviceoperator.azure.com/finalizer]", "")
		group("next", under(deleted), "")
		Expect(server.Client.Delete(ctx, deleted)).To(Succeed())
		defer patch(deleted, `"finalizers": null`)

		others := []any{
			finding(doctor.Warning, reason, "holder", "their Azure resources stay: ResourceGroup spared"),
			finding(doctor.Warning, reason, "target", "refer to it"),
			finding(doctor.Error, reason, "direct", "Cluster one", "in Azure: ResourceGroup direct"),
			finding(doctor.Error, reason, "linked", "Secret link", "in Azure: ResourceGroup linked"),
			finding(doctor.Error, reason, "next", "ResourceGroup deleted", "in Azure: ResourceGroup next"),
		}
		Expect(findings("leftovers")).To(ConsistOf(append(others, finding(doctor.Error, reason, "kept",
			"in Azure: ResourceGroup database, ResourceGroup unclaimed, ResourceGroup rows",
			"AzureCluster one", "capaz takeover --apply"))))
		Expect(findings("leftovers", "-n", "default")).To(BeEmpty())

		patch(kept, `"ownerReferences": null`)
		Expect(findings("leftovers")).To(ConsistOf(others))

		By("not taking an owner that it may not read for a harmless one")
		defer proxy.Inject(faultproxy.Resource("secrets", "get"), faultproxy.Status(http.StatusForbidden, "no")).Lift()
		Expect(examineAs(admin, only("leftovers")).Skipped).To(
			ContainElement(HaveField("Cause", ContainSubstring("/link"))))
	})
})
