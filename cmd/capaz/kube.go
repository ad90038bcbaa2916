package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/discovery"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // kubeconfigs that kubectl accepts
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capaz-project/capaz/v2/internal/version"
)

// client-go would wait 30 seconds for a connection, and for ever for an answer.
const dialTimeout, greetingTimeout = 5 * time.Second, 10 * time.Second

// kubeFlags are kubectl's flags for choosing a cluster, a user and a namespace.
type kubeFlags struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func newKubeFlags(flags *pflag.FlagSet) *kubeFlags {
	k := &kubeFlags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	flags.StringVar(&k.rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&k.overrides, flags, names)
	return k
}

func (k *kubeFlags) validate() error {
	if name := k.namespace(); name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("--namespace %q is not the name of a namespace", name)
	}
	if timeout := k.overrides.Timeout; timeout != "" {
		if _, err := clientcmd.ParseTimeout(timeout); err != nil {
			return fmt.Errorf("--request-timeout %q is not a duration, such as 30s", timeout)
		}
	}
	return nil
}

// errNoCluster is not a failure to the commands that can do without one.
var errNoCluster = errors.New("found no cluster: set --kubeconfig or KUBECONFIG")

func (k *kubeFlags) config() (*rest.Config, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(k.rules, &k.overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoCluster
	} else if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.UserAgent, config.QPS, config.WarningHandler = "capaz/"+version.String(), -1, rest.NoWarnings{}
	config.Dial = (&net.Dialer{Timeout: dialTimeout, KeepAlive: 30 * time.Second}).DialContext
	return config, nil
}

// connect is config for a server that has answered, and knows who is calling.
func (k *kubeFlags) connect(ctx context.Context) (*rest.Config, error) {
	config, err := k.config()
	if err != nil {
		return nil, err
	}
	greeting := rest.CopyConfig(config)
	greeting.Timeout = cmp.Or(config.Timeout, greetingTimeout)
	if config.ExecProvider != nil {
		greeting.Timeout = cmp.Or(config.Timeout, 15*time.Minute) // The plugin may be waiting for a person to sign in.
	}
	server, err := discovery.NewDiscoveryClientForConfig(greeting)
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	request := server.RESTClient().Get().AbsPath("/api").MaxRetries(0)
	host, err := request.URL().Host, request.Do(ctx).Error()
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach the API server at %s: %w; check the kubeconfig, --context and your network", host, failure.Err)
	} else if apierrors.IsUnauthorized(err) {
		return nil, fmt.Errorf("the API server at %s does not accept your credentials; sign in again, or check the kubeconfig", host)
	} else if err != nil {
		return nil, fmt.Errorf("the API server at %s answers: %w", host, err)
	}
	return config, nil
}

// namespace is the one that -n names. Without it a command covers all, whatever the context says.
func (k *kubeFlags) namespace() string { return k.overrides.Context.Namespace }
