package crds_test

import (
	. "github.com/onsi/ginkgo/v2"

	"github.com/capaz-project/capaz/gate/gatetest"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// startWebhook stands in for Cluster API's conversion webhook, for the fields that tenants use.
func startWebhook() *gatetest.ConversionWebhook {
	GinkgoHelper()
	hook := gatetest.StartConversionWebhook(spellBothWays)
	DeferCleanup(hook.Close)
	return hook
}

// spellBothWays gives an object the fields of both versions. The API server prunes those of the other.
func spellBothWays(object map[string]any) {
	spec, _ := object["spec"].(map[string]any)
	if ref, ok := spec["infrastructureRef"].(map[string]any); ok {
		ref["apiGroup"] = infrav1.GroupVersion.Group
		ref["apiVersion"] = infrav1.GroupVersion.String()
	}
	status, _ := object["status"].(map[string]any)
	if status["infrastructureReady"] == true || status["initialization"] != nil {
		status["infrastructureReady"] = true
		status["initialization"] = map[string]any{"infrastructureProvisioned": true}
	}
}
