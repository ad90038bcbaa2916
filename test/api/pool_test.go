package api_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

const (
	pool         = infrav1.AzureMachinePoolKind
	poolMachine  = infrav1.AzureMachinePoolMachineKind
	poolTemplate = infrav1.AzureMachinePoolTemplateKind

	scaleSetID = "azure://" + group + "/providers/Microsoft.Compute/virtualMachineScaleSets/pool"
	rolling    = `strategy: {rollingUpdate: {%s}}`
	poolDisks  = `template: {` + dataDisks + `}`
)

var (
	poolChecks = []check{
		{poolTemplate, "remove providerID and", `%s`, `location: a`, `providerID: a`},
		{poolTemplate, "remove providerID and", `%s`, `location: a`, `providerIDList: [a]`},
		{
			poolTemplate, "pools cannot share the name",
			`identity: SystemAssigned, systemAssignedIdentityRole: {%s}`, `scope: a`, `name: ` + uuid1,
		},
		{pool, "are both 0", rolling, `maxSurge: 0, maxUnavailable: 1`, `maxSurge: 0`},
		{pool, "are both 0", rolling, `maxSurge: 0, maxUnavailable: 10%`, `maxSurge: 0, maxUnavailable: 0`},
		{
			pool,
			"identity: UserAssigned go together",
			`identity: UserAssigned, %s`,
			`userAssignedIdentities: [{providerID: ` + group + `}]`,
			``,
		},
		{
			pool, "remove systemAssignedIdentityRole,",
			`systemAssignedIdentityRole: {scope: a}, %s`, `identity: SystemAssigned`, ``,
		},
		{
			pool,
			"roleAssignmentName disagrees",
			`identity: SystemAssigned, systemAssignedIdentityRole: {name: ` + uuid1 + `}, roleAssignmentName: %s`,
			uuid1,
			uuid2,
		},
		{pool, "subnetName disagrees", `template: {networkInterfaces: [{subnetName: a}], subnetName: %s}`, `a`, `b`},
		{pool, "must be in base64", `template: {sshPublicKey: %s}`, `YQ==`, `ssh-ed25519 AAAA`},
		{pool, "the same nameSuffix", poolDisks, `nameSuffix: b`, `nameSuffix: a`},
		{pool, "the same lun", poolDisks, `nameSuffix: b, lun: 1`, `nameSuffix: b, lun: 0`},
	}
	poolSchemaChecks = []check{
		{pool, "terminateNotificationTimeout", `template: {terminateNotificationTimeout: %s}`, `15`, `4`},
		{pool, "deletePolicy", rolling, `deletePolicy: Random`, `deletePolicy: Largest`},
		{pool, "orchestrationMode", `orchestrationMode: %s`, `Flexible`, `Spread`},
		{poolMachine, "providerID: Required", `instanceID: "0", %s`, `providerID: a`, ``},
	}
	// In these the accepted value is the stored one, and the refused value is the change.
	poolUpdates = []check{
		{pool, "a scale set cannot move", `location: %s`, `a`, `b`},
		{pool, "a scale set keeps its mode", `orchestrationMode: %s`, `Uniform`, `Flexible`},
		{pool, "a scale set keeps its operating system", `template: {osDisk: {%s}}`, `osType: Windows`, ``},
		{pool, "a role assignment keeps its name", role, `name: ` + uuid1, `name: ` + uuid2},
		{poolMachine, "stands for one instance", `providerID: %s`, `a`, `b`},
	}
)

var _ = Describe("An update of a pool", func() {
	for _, c := range poolUpdates {
		It(fmt.Sprintf("can say %q", c.says), func(ctx SpecContext) {
			stored, changed := fmt.Sprintf(c.spec, c.accepted), fmt.Sprintf(c.spec, c.refused)
			object := create(ctx, c.kind, stored)
			if c.kind == pool {
				Expect(replace(ctx, object, changed, client.DryRunAll)).
					To(Succeed(), "a typo can be corrected at first")
			}
			writeAsManager(ctx, object)
			Expect(replace(ctx, object, changed, client.DryRunAll)).To(MatchError(ContainSubstring(c.says)))
			Expect(replace(ctx, object, stored)).To(Succeed())
		})
	}

	It("can change what instances are built from", func(ctx SpecContext) {
		object := create(ctx, pool,
			`template: {vmSize: a, image: {id: a}, osDisk: {diskSizeGB: 30}, sshPublicKey: YQ==}`)
		writeAsManager(ctx, object)
		Expect(replace(ctx, object,
			`identity: SystemAssigned, template: {vmSize: b, image: {id: b}, osDisk: {diskSizeGB: 60},
			sshPublicKey: ""}`)).
			To(Succeed())
	})
})
