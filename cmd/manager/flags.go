package main

import (
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/manager/app"
	"github.com/capaz-project/capaz/v2/internal/manager/lease"
	"github.com/capaz-project/capaz/v2/internal/manager/logging"
)

// settings is what the command line says.
type settings struct {
	app.Settings
	printVersion bool
	// ignored lists what was set to no effect.
	ignored []ignoredSetting
}

// ignoredSetting is a flag or gate that was set and has no effect.
type ignoredSetting struct{ name, because string }

// parse reads the command line, and reports every bad value at once.
func parse(args []string) (*settings, error) {
	s := new(settings)
	flags := s.flags()
	acceptAnyConcurrency(flags, args)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if err := s.Validate(flags); err != nil {
		return nil, err
	}
	s.ignored = slices.Concat(s.inertSettings(flags), capVerbosity(flags))
	if s.ObserveOnly && s.Election.Enabled {
		s.ignored = append(s.ignored, ignoredSetting{"--leader-elect", "a manager that only observes takes no lease"})
	}
	s.Complete(flags)
	return s, nil
}

// capVerbosity lowers the log levels that would print Secrets, and lists the flags that had one.
func capVerbosity(flags *pflag.FlagSet) (ignored []ignoredSetting) {
	for _, name := range []string{"v", "vmodule"} {
		if logging.CapVerbosity(flags.Lookup(name).Value) {
			setting := fmt.Sprintf("--%s above %d", name, logging.MaxVerbosity)
			ignored = append(ignored, ignoredSetting{setting, "it would log the content of Secrets"})
		}
	}
	return ignored
}

func usage() string {
	return "Runs the controllers of capaz, the Cluster API infrastructure provider for Azure.\n\nFlags:\n" +
		new(settings).flags().FlagUsagesWrapped(120)
}

func (s *settings) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("manager", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	// klog spells its flags with underscores; accept them either way.
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})

	flags.BoolVar(&s.printVersion, "version", false, "Print the version and exit.")
	s.addControllerFlags(flags)
	s.addClusterFlags(flags)
	s.addEndpointFlags(flags)

	flags.StringVar(&s.LoggingFormat, "logging-format", logging.FormatText,
		"Format of the log: text or json. JSON goes to standard error, whatever the flags for log files say.")
	klogFlags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(klogFlags)
	flags.AddGoFlagSet(klogFlags)

	addInertFlags(flags)
	return flags
}

func (s *settings) addControllerFlags(flags *pflag.FlagSet) {
	c := &s.Controllers
	flags.BoolVar(&s.ObserveOnly, "observe-only", false,
		"Take no lease and write nothing, to Kubernetes or to Azure, and report what would be changed.")
	flags.StringVar(&c.Namespace, "namespace", "", "Handle only objects in this namespace. Empty means all.")
	flags.StringVar(&c.WatchFilter, "watch-filter", "",
		"Handle only objects whose label cluster.x-k8s.io/watch-filter has this value.")
	flags.IntVar(&c.ClusterWorkers, "azurecluster-concurrency", 10,
		"Number of AzureClusters, and of AKS clusters, handled at once.")
	flags.IntVar(&c.MachineWorkers, "azuremachine-concurrency", 10, "Number of AzureMachines handled at once.")
	flags.IntVar(&c.PoolWorkers, "azuremachinepool-concurrency", 10,
		"Number of AzureMachinePools, and of AKS pools, handled at once.")
	flags.IntVar(&s.DefaultWorkers, "max-concurrent-reconciles", 10,
		"Concurrency of each kind whose own flag is not set.")
	flags.DurationVar(&c.SyncPeriod, "sync-period", 10*time.Minute, "How often a ready object is compared with Azure.")
	flags.DurationVar(&c.ReconcileTimeout, "reconcile-timeout", 90*time.Minute, "Limit on one reconcile of one object.")
	flags.DurationVar(&c.Retry, "reconciler-requeue", 15*time.Second,
		"How soon a blocked object looks at Azure again. Polling and back-off scale with it.")
	// HyperShift sets no such flag, brings CAPZ's CRDs and may not read them, so the default is their contract.
	flags.StringVar((*string)(&c.AssumedContract), "azurecluster-contract", string(capi.V1Beta1),
		"Cluster API contract of AzureCluster, v1beta1 or v1beta2. Used only where the manager may not read the CRD, "+
			"whose label decides otherwise.")
	flags.BoolVar(&c.ConfineIdentitySecrets, "confine-identity-secrets", false,
		"Refuse an AzureClusterIdentity whose Secret is in another namespace, even with that Secret's consent.")
	flags.StringSliceVar(&c.CredentialDirs, "credential-dirs", nil,
		"Folders from which an AzureClusterIdentity may read credential files. Empty means any.")
	flags.StringSliceVar(&s.Disabled, "disable-controllers-or-webhooks", nil,
		app.DisableMachineAzureJSON+" stops writing an azure-json Secret for each AzureMachine. "+app.DisableASOSecret+
			" has no effect.")
	s.FeatureGates = features.Flag{}
	flags.Var(s.FeatureGates, "feature-gates", features.Usage())
}

func (s *settings) addClusterFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Kubeconfig, "kubeconfig", "",
		"Path of a kubeconfig. Empty means KUBECONFIG, then ~/.kube/config, then the pod's service account.")
	flags.Float32Var(&s.QPS, "kube-api-qps", 0,
		"Requests a second to the API server, for each kind. 0 leaves the limit to the server.")
	flags.IntVar(&s.Burst, "kube-api-burst", 200, "Requests that may be sent at once under --kube-api-qps.")

	e := &s.Election
	flags.BoolVar(&e.Enabled, "leader-elect", false,
		"Work only while holding the lease, so that replicas can stand by.")
	flags.StringVar(&e.Namespace, "leader-election-namespace", "", "Namespace of the lease. Empty means the pod's.")
	flags.StringVar(&e.ID, "leader-election-id", lease.DefaultName, "The lease, as name or namespace/name.")
	flags.DurationVar(&e.LeaseDuration, "leader-elect-lease-duration", 15*time.Second,
		"How long a standby waits for a silent leader.")
	flags.DurationVar(&e.RenewDeadline, "leader-elect-renew-deadline", 10*time.Second,
		"How long the leader tries to renew the lease before it exits.")
	flags.DurationVar(&e.RetryPeriod, "leader-elect-retry-period", 2*time.Second,
		"Time between tries to take or renew the lease.")
}

func (s *settings) addEndpointFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.HealthAddress, "health-addr", ":9440",
		"Address of /healthz, /readyz and /statusz. 0 turns them off.")
	flags.StringVar(&s.ProfilerAddress, "profiler-address", "",
		"Address of a pprof listener that checks no credentials, such as localhost:6060.")

	d := &s.Diagnostics
	d.MinVersion = tls.VersionTLS12
	flags.StringVar(&d.Address, "diagnostics-address", ":8443",
		"Address of /metrics, /preview, /debug/pprof/ and /debug/flags/v, over HTTPS and subject to RBAC. "+
			"0 turns them off.")
	flags.StringVar(&s.MetricsAddress, "metrics-bind-addr", "",
		"Another name for --diagnostics-address, which it overrides.")
	flags.BoolVar(&d.Insecure, "insecure-diagnostics", false,
		"Serve /metrics over plain HTTP to anyone, and leave out /preview and the /debug paths.")
	flags.Var(&d.MinVersion, "tls-min-version",
		"Lowest TLS version of the diagnostics endpoint: VersionTLS10 to VersionTLS13.")
	flags.Var(&d.CipherSuites, "tls-cipher-suites",
		"Cipher suites of the diagnostics endpoint below TLS 1.3, by Go's names. Empty means Go's choice.")
	flags.Var(&d.Curves, "tls-curve-preferences",
		"Key exchanges of the diagnostics endpoint, by numeric ID. Empty means Go's choice.")
}
