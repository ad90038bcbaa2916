package azuresim_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Azure Monitor", func() {
	var f *fixture
	workspace := Workspaces.ID(group, "logs")
	BeforeEach(func() {
		f = withNetwork(Options{})
		f.mustPut(workspace, located())
	})

	It("lists the categories that a diagnostic setting leaves out, and keeps it when its resource is deleted", func() {
		setting := vnet + "/providers/" + string(DiagnosticSettings) + "/audit"
		f.mustPut(setting, with(Resource{}, "properties.workspaceId", workspace))
		Expect(f.get(setting).Body.Items("properties.logs")).
			To(ConsistOf(And(HaveKeyWithValue("category", "VMProtectionAlerts"), HaveKeyWithValue("enabled", false))))

		Expect(f.delete(vnet)).To(beAccepted())
		f.mustPut(vnet, networkBody("10.0.0.0/16"))
		Expect(f.get(setting)).To(beAccepted())
	})

	It("deletes no data collection rule that has an association", func() {
		rule := DataCollectionRules.ID(group, "insights")
		association := vnet + "/providers/" + string(DataCollectionAssociations) + "/insights"
		f.mustPut(rule, located())
		f.mustPut(association, with(Resource{}, "properties.dataCollectionRuleId", rule))
		Expect(f.delete(rule)).To(beRefused(http.StatusBadRequest, "ExistingAssociationsPreventDelete"))

		Expect(f.delete(association)).To(beAccepted())
		Expect(f.delete(rule)).To(beAccepted())
	})
})
