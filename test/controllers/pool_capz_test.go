package controllers_test

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

var _ = Describe("A pool as CAPZ was recorded making it", Label("pools"), func() {
	var recording struct {
		Given, After env.Objects
		Writes       []struct {
			ID   string
			Body azuresim.Resource
		}
	}
	specOf := func(objects env.Objects, kind string) string {
		for _, object := range objects {
			if object.GetKind() == kind {
				return string(fixture.Must(json.Marshal(object.Object["spec"])))
			}
		}
		return ""
	}
	BeforeEach(func() {
		text := strings.ReplaceAll(string(fixture.Must(os.ReadFile(shared.Path("capz", "recorded", "pool.json")))),
			azuresim.SubscriptionID, s.Subscription)
		Expect(json.Unmarshal([]byte(text), &recording)).To(Succeed())
		s.Name = "pool"
		s.Patch(s.Bootstrap, `stringData: {value: "#cloud-config\n"}`)
		s.ExpectReady(s.Cluster("networkSpec: {subnets: [{name: control-plane-subnet, role: control-plane}, {name: " +
			"node-subnet, role: node}]}"))
	})
	theirs := func() azuresim.Resource { return recording.Writes[len(recording.Writes)-1].Body }

	It("gets the same request, provider ID and azure.json", func() {
		pool := s.Pool("pool-mp-0", 2, specOf(recording.Given, "AzureMachinePool"))
		expectPoolReady(pool, 2)

		ours := sent(requests(http.MethodPut, azuresim.ScaleSets))()[0]
		Expect(ours.ID).To(Equal(recording.Writes[len(recording.Writes)-1].ID))
		ours.Body.Remove("tags.capaz_owner")
		ours.Body.Remove("tags.capaz_model")
		Expect(json.Marshal(ours.Body)).To(MatchJSON(fixture.Must(json.Marshal(theirs()))))
		Expect(specOf(recording.After, "AzureMachinePool")).
			To(ContainSubstring(`"providerID":%q`, pool.Spec.ProviderID))
		secret := secretNamed("pool-mp-0-azure-json")
		for _, object := range recording.After {
			if object.GetName() == secret.Name {
				var recorded corev1.Secret
				Expect(json.Unmarshal(fixture.Must(json.Marshal(object)), &recorded)).To(Succeed())
				Expect(string(secret.Data["azure.json"])).
					To(Equal(strings.NewReplacer(azuresim.SubscriptionID, s.Subscription,
						"s3cret",
						string(s.Credential.Data["clientSecret"])).Replace(string(recorded.Data["azure.json"]))))
			}
		}
	})

	It("is taken over with no write, whatever CAPZ left undone, and rolls only when its spec changes", func() {
		set := theirs()
		set["id"] = s.ID(azuresim.ScaleSets, "pool-mp-0")
		seed(set)
		change(set.ID(), func(set azuresim.Resource) {
			set.Set("tags.capz-custom-data-hash", "stale")
			set.Set(vmProfile+"storageProfile.imageReference", azuresim.Resource{
				"publisher": "cncf-upstream",
				"offer":     "capi",
				"sku":       "ubuntu-2204-gen1",
				"version":   "134.1.20250101",
			})
		})
		azure.ForgetRequests(s.Subscription)
		owner := s.OwningMachinePool("pool-mp-0", 2)
		pool := s.AzureMachinePool("pool-mp-0", owner, fixture.Spec(specOf(recording.After, "AzureMachinePool")),
			"spec: {template: {securityProfile: {securityType: TrustedLaunch}}}")
		expectPoolReady(pool, 2)
		Expect(s.Condition(pool.AzureMachinePool, infrav1.SpecAppliedCondition)()).
			To(fixture.BeFalseCondition("NotApplied", "instance 0, 1", "securityType"))

		By("taking the manifest again, without what CAPZ filled in")
		s.Patch(pool.AzureMachinePool,
			"spec: {template: {sshPublicKey: '', networkInterfaces: null, diagnostics: null}}")
		expectPoolReady(pool, 2)
		s.Settle()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		s.Patch(owner, "spec: {template: {spec: {version: v1.35.0}}}")
		expectReplaced(pool, []string{"0", "1"})
		Expect(azure.Get(set.ID()).At(vmProfile + "storageProfile.imageReference")).To(ConsistOf(HaveSuffix("/1.35.0")))
		Expect(azure.Get(set.ID()).At(vmProfile + "securityProfile")).To(BeNil())
	})
})
