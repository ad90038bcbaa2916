package azure_test

import (
	"cmp"
	"context"
	"flag"
	"net/http"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azure"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// Only a flag leads to Azure, so that no variable left in a shell can.
var spend = flag.Bool("spend-money-in-azure", false,
	"run against the subscription in the environment; use `make test-azure`")

func TestAzure(t *testing.T) {
	RegisterFailHandler(Fail)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Azure")
}

// target is all that differs between a real Azure and the simulator.
type target struct {
	azure.Account
	// transport is the scenarios' way to Azure, and environ the manager's.
	transport http.RoundTripper
	environ   []string

	location, vmSize, version, aksVersion string
	// timeout bounds each wait, interval is the time between polls, and requeue is the manager's flag.
	timeout, interval, requeue time.Duration
}

const (
	defaultLocation = "westus2"
	defaultVMSize   = "Standard_D2s_v3"
	defaultVersion  = "v1.34.1"
)

func simulated(simulator *azuresim.Simulator) target {
	return target{
		Account: azure.Account{
			SubscriptionID: azuresim.SubscriptionID,
			TenantID:       azuresim.TenantID,
			ClientID:       azuresim.ClientID,
			ClientSecret:   stack.ClientSecret,
		},
		transport:  simulator,
		environ:    simulator.Env(),
		location:   defaultLocation,
		vmSize:     defaultVMSize,
		version:    defaultVersion,
		aksVersion: defaultVersion,
		timeout:    env.Timeout,
		interval:   100 * time.Millisecond,
		requeue:    time.Duration(fixture.Pace),
	}
}

func inEnvironment() target {
	t := target{
		Account:   azure.AccountInEnvironment(),
		transport: http.DefaultTransport,
		location:  cmp.Or(os.Getenv("AZURE_LOCATION"), defaultLocation),
		vmSize:    cmp.Or(os.Getenv("AZURE_VM_SIZE"), defaultVMSize),
		version:   cmp.Or(os.Getenv("KUBERNETES_VERSION"), defaultVersion),
		timeout:   30 * time.Minute,
		interval:  10 * time.Second,
		requeue:   15 * time.Second,
	}
	t.aksVersion = cmp.Or(os.Getenv("AKS_VERSION"), t.version)
	inherited := []string{"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	for _, name := range inherited {
		if value := os.Getenv(name); value != "" {
			t.environ = append(t.environ, name+"="+value)
		}
	}
	return t
}

var (
	in           target
	subscription *azure.Subscription
	// suite has no controllers of its own: each scenario starts bin/manager.
	suite *fixture.Suite
)

var _ = BeforeSuite(func(ctx context.Context) {
	suite = fixture.On(fixture.Must(stack.Start(ctx, azuresim.Options{})))
	DeferCleanup(suite.Stop)
	in = simulated(suite.Azure)
	if *spend {
		in = inEnvironment()
	}
	SetDefaultEventuallyTimeout(in.timeout)
	SetDefaultEventuallyPollingInterval(in.interval)

	subscription = fixture.Must(azure.Open(in.Account, in.transport))
	Expect(subscription.Groups(ctx)).Error().NotTo(HaveOccurred(),
		"the account cannot list the subscription's resource groups")
	Expect(infrav1.AddToScheme(suite.Client.Scheme())).To(Succeed())
	own := fixture.Must(env.OwnCRDs()).Without("AzureClusterTemplate", "AzureMachineTemplate",
		"AzureManagedClusterTemplate", "AzureManagedControlPlaneTemplate", "AzureManagedMachinePoolTemplate",
		"AzureASOManagedClusterTemplate", "AzureASOManagedControlPlaneTemplate", "AzureASOManagedMachinePoolTemplate")
	Expect(suite.InstallCRDs(ctx, own, fixture.ClusterAPI())).To(Succeed())
})
