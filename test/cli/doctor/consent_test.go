package doctor_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Consents", func() {
	const (
		waits    = "WaitingForConsent"
		identity = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: %s, namespace: %s}
spec: {tenantID: 99999999-2222-3333-4444-555555555555, clientID: %s, allowedNamespaces: %s, %s}`
		credential = `
apiVersion: v1
kind: Secret
metadata: {name: %s, %s}
stringData: {AZURE_SUBSCRIPTION_ID: a, AZURE_TENANT_ID: b, AZURE_CLIENT_ID: %s, UNUSED: ` + planted + `}`
		asoCluster = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedCluster
metadata: {name: %s}
spec: {resources: [{apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup,
  metadata: {name: a, annotations: {%s}}}]}`
	)
	var system, owner, clientID string

	manager := func(args string) {
		own := namespace
		namespace = system
		deploy(usualName, capzImage, args)
		namespace = own
	}
	BeforeEach(func() {
		system = fixture.Must(server.NewNamespace(ctx, "system"))
		owner = fixture.Must(server.NewNamespace(ctx, "owner"))
		clientID = string(uuid.NewUUID())
		create(identity, "theirs", owner, clientID, "{list: ["+owner+"]}", "type: WorkloadIdentity")
		create(identity, "workload", namespace, clientID, "{}", "type: WorkloadIdentity")
		create(azureCluster, "workload", "workload", "", "")
	})

	It("are listed before an upgrade, each with a command that gives it", func() {
		manager("")
		create(secret, "far", "namespace: "+owner)
		create(identity, "far", namespace, clientID, "{}",
			"type: ServicePrincipal, clientSecret: {name: far, namespace: "+owner+"}")
		create(azureCluster, "far", "far", "", "status: "+unready(waits, "Warning", 0))
		create(identity, "their-file", owner, clientID, "{list: []}",
			"type: ServicePrincipalCertificate, certPath: /certs/a.pem")
		create(identity, "file", namespace, clientID, "{}",
			"type: ServicePrincipalCertificate, certPath: /certs/..data/a.pem")
		create(azureCluster, "file", "file", "", "")
		create(credential, "own", "", clientID)
		create(asoCluster, "inline", "serviceoperator.azure.com/credential-from: own")
		create(credential, "aso-controller-settings",
			"namespace: "+system+", annotations: {consent.infrastructure.cluster.x-k8s.io/teams: a}", uuid.NewUUID())
		create(asoCluster, "global", "")
		open := uuid.NewUUID()
		create(identity, "template", owner, open, "{}", "type: WorkloadIdentity")
		create(identity, "template", namespace, open, "{}", "type: WorkloadIdentity")
		create(azureCluster, "template", "template", "", "")

		Expect(findings("identities")).To(ConsistOf(
			finding(doctor.Error, waits, "far", "it waits", "-n "+owner+" annotate secret far"),
			finding(doctor.Warning, waits, "workload", "it will wait",
				"-n "+system+" annotate secret capaz-client-"+clientID),
			finding(doctor.Warning, waits, "inline", "credential own", "capaz-client-"+clientID),
			finding(doctor.Warning, waits, "file", "its file is reserved"),
			finding(doctor.Warning, waits, "global", "annotate secret aso-controller-settings"),
		))
		for line := range strings.Lines(run("doctor", "-n", namespace, only("identities")).Stdout) {
			if _, command, found := strings.Cut(line, "run: "); found {
				fixture.RunKubectl(server.User, command)
			}
		}
		Expect(findings("identities")).To(BeEmpty())
	})

	It("are not asked for a client ID where the manager serves one namespace", func() {
		manager("--namespace=" + namespace)
		Expect(findings("identities")).To(BeEmpty())
	})
})
