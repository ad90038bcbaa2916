package main

import (
	"crypto/tls"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/internal/manager/lease"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

func TestManager(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(env.Timeout)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Manager")
}

func mustParse(commandLine string) *settings {
	GinkgoHelper()
	s, err := parse(strings.Fields(commandLine))
	Expect(err).NotTo(HaveOccurred())
	return s
}

func ignoredNames(s *settings) (names []string) {
	for _, setting := range s.ignored {
		names = append(names, setting.name)
	}
	return names
}

var _ = Describe("The command line", func() {
	BeforeEach(func() { DeferCleanup(klog.CaptureState().Restore) })

	It("has CAPZ's defaults", func() {
		s := mustParse("")

		want := manager.Options{
			ClusterWorkers:   10,
			MachineWorkers:   10,
			PoolWorkers:      10,
			SyncPeriod:       10 * time.Minute,
			ReconcileTimeout: 90 * time.Minute,
			Retry:            15 * time.Second,
			AssumedContract:  "v1beta1",
		}
		want.Features.MachinePool = true
		want.Features.ASOAPI = true
		Expect(s.Controllers).To(Equal(want))
		Expect(s.Diagnostics).To(Equal(diagnostics.Options{Address: ":8443", MinVersion: tls.VersionTLS12}))
		Expect(s.Election).To(Equal(lease.Election{
			ID:            "controller-leader-election-capz",
			LeaseDuration: 15 * time.Second,
			RenewDeadline: 10 * time.Second,
			RetryPeriod:   2 * time.Second,
		}))
		Expect(s.HealthAddress).To(Equal(":9440"))
		Expect(s.ignored).To(BeEmpty())
	})

	It("passes on every flag that has an effect", func() {
		s := mustParse(`--namespace=team --watch-filter=blue
			--azurecluster-concurrency=3 --azuremachine-concurrency 40 --azuremachinepool-concurrency=5
			--sync-period=1m --reconcile-timeout=2m --reconciler-requeue=3s --azurecluster-contract=v1beta2
			--confine-identity-secrets --credential-dirs=/mnt/a,/mnt/b
			--disable-controllers-or-webhooks=DisableAzureJSONMachineController
			--feature-gates=MachinePool=false,EdgeZone=true --feature-gates=APIServerILB=true
			--leader-elect --leader-election-namespace=leases
			--leader-elect-lease-duration=60s --leader-elect-renew-deadline=40s --leader-elect-retry-period=5s
			--health-addr=:1 --diagnostics-address=[::1]:2 --profiler-address=localhost:3 --insecure-diagnostics=true
			--tls-min-version=VersionTLS13 --tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
			--tls-curve-preferences=29,4588
			--kubeconfig=/k --kube-api-qps=50 --kube-api-burst=70 --logging-format=json`)

		want := manager.Options{
			Namespace: "team", WatchFilter: "blue", ClusterWorkers: 3, MachineWorkers: 40, PoolWorkers: 5,
			SyncPeriod: time.Minute, ReconcileTimeout: 2 * time.Minute, Retry: 3 * time.Second,
			AssumedContract:         "v1beta2",
			ConfineIdentitySecrets:  true,
			CredentialDirs:          []string{"/mnt/a", "/mnt/b"},
			DisableMachineAzureJSON: true,
		}
		want.Features = features.Gates{ASOAPI: true, EdgeZone: true, APIServerILB: true}
		Expect(s.Controllers).To(Equal(want))
		Expect(s.Election).To(Equal(lease.Election{
			Enabled: true, Namespace: "leases", ID: "controller-leader-election-capz",
			LeaseDuration: time.Minute, RenewDeadline: 40 * time.Second, RetryPeriod: 5 * time.Second,
		}))
		Expect(s.Diagnostics).To(Equal(diagnostics.Options{
			Address: "[::1]:2", Insecure: true, MinVersion: tls.VersionTLS13,
			CipherSuites: diagnostics.CipherSuites{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256},
			Curves:       diagnostics.Curves{tls.X25519, tls.X25519MLKEM768},
		}))
		Expect([]any{s.HealthAddress, s.ProfilerAddress, s.Kubeconfig, s.QPS, s.Burst, s.LoggingFormat}).
			To(Equal([]any{":1", "localhost:3", "/k", float32(50), 70, "json"}))
		Expect(s.ignored).To(BeEmpty())
	})

	DescribeTable("accepts a flag that has no effect, and says so",
		func(arg string) {
			name, _, _ := strings.Cut(arg, "=")
			Expect(mustParse(arg).ignored).
				To(ConsistOf(Satisfy(func(s ignoredSetting) bool { return s.name == name && s.because != "" })))
		},
		EntryDescription("%s"),
		Entry(nil, "--azuremachinepoolmachine-concurrency=5"),
		Entry(nil, "--azuremanagedcontrolplane-concurrency=5"),
		Entry(nil, "--debouncing-timer=1s"),
		Entry(nil, "--service-reconcile-timeout=1m"),
		Entry(nil, "--api-call-timeout=5s"),
		Entry(nil, "--webhook-port=9443"),
		Entry(nil, "--webhook-host=0.0.0.0"),
		Entry(nil, "--webhook-cert-dir=/certs"),
		Entry(nil, "--enable-tracing"),
		Entry(nil, "--bootstrap-config-gvk=KubeadmConfig.v1beta1.bootstrap.cluster.x-k8s.io"),
	)

	It("accepts every other gate of CAPZ and of Cluster API, and says that it has no effect", func() {
		for gate := range strings.FieldsSeq(`AKS ClusterTopology RuntimeSDK KubeadmBootstrapFormatIgnition
			PriorityQueue MachineSetPreflightChecks ReconcilerRateLimiting InPlaceUpdates MachineTaintPropagation
			MachineWaitForVolumeDetachConsiderVolumeAttachments`) {
			Expect(ignoredNames(mustParse("--feature-gates=" + gate + "=true"))).
				To(ConsistOf("--feature-gates=" + gate))
		}
	})

	It("lets a gate of its own override AllAlpha and AllBeta", func() {
		Expect(mustParse("--feature-gates=EdgeZone=false,AllAlpha=true,AllBeta=false,").Controllers.Features).
			To(And(HaveField("EdgeZone", false), HaveField("APIServerILB", true), HaveField("AKSResourceHealth", true),
				HaveField("MachinePool", false),
				HaveField("SkipMachinePoolModelReconciliation", true)))
	})

	DescribeTable("lowers a log level at which client-go would print Secrets, and says so",
		func(commandLine string) {
			Expect(mustParse(commandLine).ignored).To(HaveLen(1))
			Expect(klog.V(7).Enabled()).To(BeTrue())
			Expect(klog.V(8).Enabled()).To(BeFalse())
		},
		EntryDescription("%s"),
		Entry(nil, "-v=8"),
		Entry(nil, "-v 10"),
		Entry(nil, "--vmodule=http2=3,flags_test=9,request=10"),
	)

	DescribeTable("takes klog's flags",
		func(commandLine string) {
			mustParse(commandLine)
			Expect(klog.V(4).Enabled()).To(BeTrue())
			Expect(klog.V(5).Enabled()).To(BeFalse())
		},
		EntryDescription("%s"),
		Entry(nil, "-v=4"),
		Entry(nil, "-v 4"),
		Entry(nil, "--v=4"),
		Entry(nil, "--vmodule=flags_test=4"),
		Entry(nil,
			"--v 4 --logtostderr --log_file=/dev/null --log-file-max-size=1 --add_dir_header --skip_headers=false "+
				"--stderrthreshold=INFO"),
	)

	It("takes HyperShift's arguments", func() {
		s := mustParse(`--namespace=clusters-a --leader-elect=true --feature-gates=MachinePool=false,ASOAPI=false
			--disable-controllers-or-webhooks=DisableASOSecretController --tls-min-version=VersionTLS12
			--tls-cipher-suites=TLS_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,` +
			"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256" +
			" --leader-election-namespace=clusters-a") // Its pod supplies the namespace.

		Expect(s.Controllers).To(And(HaveField("Namespace", "clusters-a"), HaveField("Features.MachinePool", false),
			HaveField("Features.ASOAPI", false)))
		Expect(s.Diagnostics.CipherSuites).To(HaveLen(3))
		Expect(ignoredNames(s)).To(ConsistOf("--disable-controllers-or-webhooks=DisableASOSecretController"))
	})

	It("takes the OpenShift installer's arguments", func() {
		s := mustParse("-v=2 --health-addr=127.0.0.1:39441 --webhook-port=39442 --webhook-cert-dir=/tmp/certs " +
			"--feature-gates=MachinePool=false --kubeconfig=/auth/kubeconfig")

		Expect(s.HealthAddress).To(Equal("127.0.0.1:39441"))
		Expect(ignoredNames(s)).To(ConsistOf("--webhook-port", "--webhook-cert-dir"))
	})

	It("takes the Cluster API operator's arguments", func() {
		s := mustParse("--leader-elect=true --leader-election-id=capz-system/mine --max-concurrent-reconciles=4 " +
			"--azuremachine-concurrency=7 --metrics-bind-addr=:8080")

		namespace, name := s.Election.Lease()
		Expect([]string{namespace, name}).To(Equal([]string{"capz-system", "mine"}))
		Expect(s.Controllers).To(And(HaveField("ClusterWorkers", 4), HaveField("MachineWorkers", 7)))
		Expect(s.Diagnostics).To(And(HaveField("Address", ":8080"), HaveField("Insecure", false)))
	})

	It("takes no lease if it only observes, and says so", func() {
		s := mustParse("--observe-only --leader-elect")

		Expect(s.Election.Enabled).To(BeFalse())
		Expect(ignoredNames(s)).To(ConsistOf("--leader-elect"))
	})

	const electing = "--leader-elect --leader-election-namespace=a "
	DescribeTable("refuses a bad value, naming it and the remedy",
		func(commandLine string, says ...string) {
			_, err := parse(strings.Fields(commandLine))
			for _, text := range says {
				Expect(err).To(MatchError(ContainSubstring(text)))
			}
		},
		func(commandLine string, _ ...string) string { return commandLine },
		Entry(nil, "--no-such-flag", "--no-such-flag"),
		Entry(nil, "--leader-elect true", `"true"`, "--name=value"),
		Entry(nil, "--namespace=a,b", "--namespace=a,b", "one namespace"),
		Entry(nil, "--watch-filter=key=value", "--watch-filter", "value alone"),
		Entry(nil, "--azuremachine-concurrency=0 --sync-period=-1s", "--azuremachine-concurrency=0", "from 1 to",
			"--sync-period=-1s", "above zero"),
		Entry(nil, "--sync-period=10", "--sync-period", "missing unit"),
		Entry(nil, "--azurecluster-contract=v1", "--azurecluster-contract", "v1beta1 or v1beta2"),
		Entry(nil, "--credential-dirs=certs", "--credential-dirs", "absolute"),
		Entry(nil, "--disable-controllers-or-webhooks=All",
			"DisableAzureJSONMachineController or DisableASOSecretController"),
		Entry(nil, "--feature-gates=Edgezone=true", `unknown feature gate "Edgezone"`),
		Entry(nil, "--feature-gates=EdgeZone", "write EdgeZone=true or EdgeZone=false"),
		Entry(nil, "--feature-gates=AKS=false", "use MachinePool=false"),
		Entry(nil, "--health-addr=9440", "--health-addr", "host:port"),
		Entry(nil, "--diagnostics-address=:70000", "--diagnostics-address", "host:port"),
		Entry(nil, "--tls-min-version=1.2", "--tls-min-version", "VersionTLS12"),
		Entry(nil, "--tls-cipher-suites=ECDHE-RSA-AES128-GCM-SHA256", "--tls-cipher-suites", "Go's names"),
		Entry(nil, "--tls-curve-preferences=X25519", "--tls-curve-preferences", "29"),
		Entry(nil, "--tls-curve-preferences=1", "unknown curve"),
		Entry(nil, "--logging-format=yaml", "text or json"),
		Entry(nil, "--kube-api-qps=-1", "--kube-api-qps", "0 for no limit"),
		Entry(nil, electing+"--leader-election-id=b/lease", "--leader-election-id", "set only one"),
		Entry(nil, electing+"--leader-election-id=a/b/c", "namespace/name"),
		Entry(nil, electing+"--leader-elect-lease-duration=10s", "--leader-elect-lease-duration",
			"longer than --leader-elect-renew-deadline"),
		Entry(nil, electing+"--leader-elect-retry-period=9s", "--leader-elect-renew-deadline", "longer than 10.8s"),
	)

	It("is in the manual, flag by flag and gate by gate", func() {
		manual, err := os.ReadFile(repo.Path("docs", "manager.md"))
		Expect(err).NotTo(HaveOccurred())

		new(settings).flags().VisitAll(func(flag *pflag.Flag) {
			Expect(strings.ReplaceAll(string(manual), "_", "-")).To(ContainSubstring("`--" + flag.Name + "`"))
		})
		for _, gate := range features.Names() {
			Expect(string(manual)).To(ContainSubstring("`" + gate + "`"))
		}
	})
})
