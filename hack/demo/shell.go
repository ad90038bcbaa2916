package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/capaz-project/capaz/v2/hack/demo/azure"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// writeShell writes the script that points a shell at the demo, and returns its path. The simulator is the proxy of
// the function capaz alone: as the whole shell's, it would cut git and go off from the network.
func (d *demo) writeShell(socket string) (path string, err error) {
	dir := d.stack.Dir
	kubectl, kubectlErr := env.Asset("kubectl")
	clusterctl, clusterctlErr := env.Tool("clusterctl")
	self, selfErr := os.Executable()
	if err := errors.Join(kubectlErr, clusterctlErr, selfErr); err != nil {
		return "", err
	}
	// These stand in for the user's own sign-in, which `capaz plan` needs for a workload or managed identity.
	capaz := append([]string{
		"env", "AZURE_TENANT_ID=" + azuresim.TenantID, "AZURE_CLIENT_ID=" + azuresim.ClientID,
		"AZURE_CLIENT_SECRET=" + clientSecret,
	}, d.stack.Azure.Env()...)
	variables := filepath.Join(dir, "clusterctl.yaml")

	script := strings.Join([]string{
		"export KUBECONFIG=" + migrate.Quote(d.stack.Kubeconfig),
		"export KUBECACHEDIR=" + migrate.Quote(filepath.Join(dir, "kubectl-cache")),
		"export PATH=" + migrate.Quote(filepath.Dir(kubectl)) + `:"$PATH"`,
		"export MANAGER_URL=" + migrate.Quote(d.manager.ProbeURL("")),
		"export METRICS_URL=" + migrate.Quote(d.manager.MetricsURL()),
		function("workload", kubectl, "--kubeconfig="+d.workload.Kubeconfig),
		function("capaz", append(capaz, repo.Path("bin", "capaz"))...),
		function("clusterctl", "env", "XDG_CONFIG_HOME="+dir, clusterctl, "--config="+variables),
		function("azure", self, "-azure="+socket, "--"),
	}, "\n") + "\n"

	path = filepath.Join(dir, "demo.sh")
	return path, errors.Join(
		os.WriteFile(variables, clusterctlConfig(), 0o600),
		os.WriteFile(path, []byte(script), 0o600),
	)
}

// clusterctlConfig gives a value to each variable of the templates that has no default, but for the cluster's name.
func clusterctlConfig() []byte {
	return fmt.Appendf(nil, `CLUSTERCTL_DISABLE_VERSIONCHECK: "true"
KUBERNETES_VERSION: v1.34.1
CONTROL_PLANE_MACHINE_COUNT: "1"
WORKER_MACHINE_COUNT: "1"
AZURE_LOCATION: westus2
AZURE_SUBSCRIPTION_ID: %s
AZURE_TENANT_ID: %s
AZURE_CLIENT_ID: %s
AZURE_CLIENT_SECRET_B64: %s
AZURE_MANAGEMENT_RESOURCE_GROUP: %[5]s
AZURE_MANAGEMENT_VNET_NAME: %[5]s
`, azuresim.SubscriptionID, azuresim.TenantID, azuresim.ClientID,
		base64.StdEncoding.EncodeToString([]byte(clientSecret)), azure.Management)
}

// function defines a function of the shell that runs a command with more arguments. An alias of the same name would
// hide it, and break its definition.
func function(name string, command ...string) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = migrate.Quote(word)
	}
	return fmt.Sprintf("unalias %[1]s 2>/dev/null || true\n%[1]s() { %[2]s \"$@\"; }", name, strings.Join(words, " "))
}
