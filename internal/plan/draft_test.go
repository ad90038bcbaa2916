package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = DescribeTable("A value that cannot change",
	func(pinned map[string]string, stated string, built bool, value, refusal string) {
		d := plan.NewDraft(record.Place{}, pinned, plan.Unobserved{})
		isBuilt := func(string) bool { return built }
		Expect(d.PinImmutable("key", plan.SpecPath.Child("name"), stated, "default", isBuilt)).To(Equal(value))
		Expect(d.NewPins).To(Equal(map[string]string{"key": value}))
		if refusal == "" {
			Expect(d.Err()).NotTo(HaveOccurred())
			return
		}
		ExpectRefusal(d.Err(), "spec.name "+refusal)
	},
	Entry("is the default at first", nil, "", true, "default", ""),
	Entry("is the stated one at first", nil, "new", true, "new", ""),
	Entry("stays when the spec loses it", map[string]string{"key": "old"}, "", false, "old", ""),
	Entry("keeps its spelling", map[string]string{"key": "old"}, "OLD", true, "old", ""),
	Entry("changes while nothing is built on it", map[string]string{"key": "old"}, "new", false, "new", ""),
	Entry("stays once something is", map[string]string{"key": "old"}, "new", true, "old", `changed from "old"`),
	Entry("stays unset once something is", map[string]string{"key": ""}, "new", true, "", "was unset"),
)

var _ = DescribeTable("A default that gives access",
	func(access plan.DefaultAccess, overridden bool) { Expect(access.Overridden()).To(Equal(overridden)) },
	Entry("is provided at first", plan.DefaultAccess{}, false),
	Entry("is kept up while it is intact", plan.DefaultAccess{Provided: true, Intact: true}, false),
	Entry("is not repaired once someone has changed it", plan.DefaultAccess{Provided: true}, true),
	Entry("is repaired if the spec asks for it", plan.DefaultAccess{Stated: true, Provided: true}, false),
)

var _ = DescribeTable("A change of place names the field as the kind spells it",
	func(paths plan.PlacePaths, is record.Place, message string) {
		Expect(paths.Moved(record.Place{Group: "a"}, is)).To(Equal(message))
	},
	Entry("not for a change of case", cluster.PlacePaths, record.Place{Group: "A"}, ""),
	Entry("in an AzureCluster", cluster.PlacePaths, record.Place{Group: "b"},
		`spec.resourceGroup changed from "a" to "b"`),
	Entry("in an AzureCluster's network", cluster.PlacePaths, record.Place{Group: "a", Network: "n"},
		`spec.networkSpec.vnet.name changed from "" to "n"`),
	Entry("in an AzureManagedControlPlane", managed.PlacePaths, record.Place{Group: "b"},
		`spec.resourceGroupName changed from "a" to "b"`),
	Entry("in an AzureManagedControlPlane's network", managed.PlacePaths, record.Place{Group: "a", NetworkGroup: "n"},
		`spec.virtualNetwork.resourceGroup changed from "" to "n"`),
)
