package app

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/leaderelection"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/manager/lease"
	"github.com/capaz-project/capaz/v2/internal/manager/logging"
)

const (
	maxWorkers = 10_000

	podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
)

// checker collects what is wrong with the flags.
type checker struct {
	flags    *pflag.FlagSet
	problems []error
}

func (c *checker) require(ok bool, flag, remedy string) {
	if !ok {
		value := c.flags.Lookup(flag).Value
		c.problems = append(c.problems, fmt.Errorf("invalid --%s=%s: %s", flag, value, remedy))
	}
}

func (c *checker) workers(flag string, n int) {
	c.require(n >= 1 && n <= maxWorkers, flag, fmt.Sprintf("use a number from 1 to %d", maxWorkers))
}

func (c *checker) period(flag string, d time.Duration) {
	c.require(d > 0, flag, "use a duration above zero, such as 30s")
}

func (c *checker) oneOf(flag, value string, choices ...string) {
	c.require(slices.Contains(choices, value), flag, "use "+strings.Join(choices, " or "))
}

func (c *checker) namespace(flag, name string) {
	c.require(name == "" || len(validation.IsDNS1123Label(name)) == 0, flag,
		"name one namespace, in lower-case letters, digits and hyphens")
}

func (c *checker) address(flag, address string) {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	c.require(err == nil || isOff(address), flag, "use host:port or :port, or 0 to turn it off")
}

// Validate reports every bad value at once, each with its flag and the remedy.
func (s *Settings) Validate(flags *pflag.FlagSet) error {
	c := &checker{flags: flags}
	if flags.NArg() > 0 {
		const format = "unexpected argument %q: the manager takes only flags, written --name=value"
		c.problems = append(c.problems, fmt.Errorf(format, flags.Arg(0)))
	}

	o := s.Controllers
	c.namespace("namespace", o.Namespace)
	c.require(len(validation.IsValidLabelValue(o.WatchFilter)) == 0, "watch-filter",
		"give the label's value alone, in up to 63 letters, digits, '-', '_' and '.'")
	c.workers("azurecluster-concurrency", o.ClusterWorkers)
	c.workers("azuremachine-concurrency", o.MachineWorkers)
	c.workers("azuremachinepool-concurrency", o.PoolWorkers)
	c.workers("max-concurrent-reconciles", s.DefaultWorkers)
	c.period("sync-period", o.SyncPeriod)
	c.period("reconcile-timeout", o.ReconcileTimeout)
	c.period("reconciler-requeue", o.Retry)
	c.oneOf("azurecluster-contract", string(s.Controllers.AssumedContract),
		string(capi.V1Beta1), string(capi.V1Beta2))
	for _, dir := range o.CredentialDirs {
		c.require(filepath.IsAbs(dir), "credential-dirs", fmt.Sprintf("make %q an absolute path", dir))
	}
	for _, name := range s.Disabled {
		c.oneOf("disable-controllers-or-webhooks", name, DisableMachineAzureJSON, DisableASOSecret)
	}

	c.require(s.QPS >= 0, "kube-api-qps", "use a number above zero, or 0 for no limit")
	c.require(s.Burst >= 1, "kube-api-burst", "use a number above zero")
	c.oneOf("logging-format", s.LoggingFormat, logging.FormatText, logging.FormatJSON)
	c.address("health-addr", s.HealthAddress)
	c.address("profiler-address", s.ProfilerAddress)
	c.address("diagnostics-address", s.Diagnostics.Address)
	c.address("metrics-bind-addr", s.MetricsAddress)
	if s.Election.Enabled && !s.ObserveOnly {
		validateElection(c, s.Election)
	}
	return errors.Join(c.problems...)
}

func validateElection(c *checker, e lease.Election) {
	namespace, name := e.Lease()
	c.require(len(validation.IsDNS1123Subdomain(name)) == 0, "leader-election-id",
		"use name or namespace/name, in lower-case letters, digits, hyphens and dots")
	c.namespace("leader-election-namespace", e.Namespace)
	if namespace != e.Namespace {
		c.namespace("leader-election-id", namespace)
		c.require(e.Namespace == "", "leader-election-id",
			"its namespace differs from --leader-election-namespace; set only one")
	}
	if namespace == "" {
		_, err := os.Stat(podNamespaceFile)
		c.require(err == nil, "leader-elect", "outside a pod, also set --leader-election-namespace")
	}

	c.period("leader-elect-retry-period", e.RetryPeriod)
	shortestRenewal := time.Duration(leaderelection.JitterFactor * float64(e.RetryPeriod))
	c.require(e.RenewDeadline > shortestRenewal, "leader-elect-renew-deadline",
		fmt.Sprintf("make it longer than %s, which is %g times --leader-elect-retry-period",
			shortestRenewal, leaderelection.JitterFactor))
	c.require(e.LeaseDuration > e.RenewDeadline, "leader-elect-lease-duration",
		"make it longer than --leader-elect-renew-deadline")
}
