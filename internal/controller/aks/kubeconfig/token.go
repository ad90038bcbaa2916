package kubeconfig

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

const (
	// serverScope is the Entra application that stands for every AKS API server.
	serverScope = "6dae42f8-4368-4678-94ff-3960e28e3630/.default"
	// soonestRenewal keeps a token that arrives nearly expired from being asked for without pause.
	soonestRenewal = 2 * time.Second
	// aliasAllowance bounds what a kubeconfig can grow by. Others can edit its Secret.
	aliasAllowance = 256 << 10
)

// parsed is a kubeconfig that has a current context, with a cluster and a user.
type parsed struct{ *clientcmdapi.Config }

func parse(text []byte) (parsed, bool) {
	asJSON, err := safeyaml.NewConverter(aliasAllowance).ToJSON(text)
	if err != nil {
		return parsed{}, false
	}
	loaded, err := clientcmd.Load(asJSON)
	config := parsed{loaded}
	return config, err == nil && loaded.Contexts[loaded.CurrentContext] != nil && config.cluster() != nil &&
		config.user() != nil
}

func (c parsed) cluster() *clientcmdapi.Cluster {
	return c.Clusters[c.Contexts[c.CurrentContext].Cluster]
}
func (c parsed) user() *clientcmdapi.AuthInfo {
	return c.AuthInfos[c.Contexts[c.CurrentContext].AuthInfo]
}

// storeMain stores the kubeconfig for Cluster API, which cannot run the program that Azure's names for
// signing in to Entra. It gets a token instead: the one that it has, for as long as that is young.
func (k *Keeper) storeMain(ctx context.Context, want Wanted, text []byte) error {
	config, _ := parse(text) // it was checked when it came
	if user := config.user(); user.Exec == nil && user.AuthProvider == nil {
		return want.Writer.Secret(ctx, want.main().Name, map[string][]byte{output.KubeconfigKey: text})
	}
	secret, err := want.Writer.ReadSecret(ctx, want.main().Name)
	if err != nil {
		return err
	}
	if stored, renewAt, ok := tokenForm(secret); ok && k.kube.Clock.Now().Before(renewAt) {
		return want.storeWithToken(ctx, config, stored.user().Token, renewAt)
	}
	_, err = k.storeWithNewToken(ctx, want, config)
	return err
}

// clusterLost are the reasons which say that the object has no AKS cluster of its own any more.
var clusterLost = []string{infrav1.NotOwnedReason, infrav1.ResourceGoneReason, infrav1.ResourceNotFoundReason}

// NeedsToken reports whether Cluster API gets into the cluster with a token. Only Azure can show that: a token opens
// every AKS cluster in which the identity has rights, and anyone who can edit the Secret can make it look as if
// it held one. Before is the last answer, and halt is what has stopped this reconcile, or nil.
func (want Wanted) NeedsToken(before bool, halt *outcome.Halt) bool {
	if !want.Live.Exists() {
		return before && (halt == nil || !slices.Contains(clusterLost, halt.Reason))
	}
	needs := want.Live.TokenOnly() || want.PreferUser && want.Live.AADProfile.Managed
	// While local accounts are being turned on, the cluster shows them already, and the token still serves.
	return needs || before && !want.Live.Succeeded()
}

// renew needs nothing but the Secret and Entra.
func (k *Keeper) renew(ctx context.Context, want Wanted) (time.Duration, error) {
	secret, err := want.Writer.ReadSecret(ctx, want.main().Name)
	if err != nil {
		return 0, err
	}
	stored, renewAt, ok := tokenForm(secret)
	if !ok {
		return 0, nil
	}
	if !k.kube.Clock.Now().Before(renewAt) {
		if renewAt, err = k.storeWithNewToken(ctx, want, stored); err != nil {
			return 0, err
		}
	}
	return max(renewAt.Sub(k.kube.Clock.Now()), time.Millisecond), nil
}

// tokenForm reads a Secret into which capaz has put a token.
func tokenForm(secret *corev1.Secret) (config parsed, renewAt time.Time, ok bool) {
	renewAt, err := time.Parse(time.RFC3339, secret.Annotations[infrav1.RenewAtAnnotation])
	if err != nil {
		return config, renewAt, false
	}
	config, ok = parse(secret.Data[output.KubeconfigKey])
	return config, renewAt, ok && config.user().Token != ""
}

// storeWithNewToken returns when half of the token's life will be over.
func (k *Keeper) storeWithNewToken(ctx context.Context, want Wanted, config parsed) (time.Time, error) {
	token, err := want.Login.NewToken(ctx, serverScope)
	if err != nil {
		return time.Time{}, fmt.Errorf("getting a token for the kubeconfig: %w", err)
	}
	now := k.kube.Clock.Now()
	renewAt := now.Add(max(token.ExpiresOn.Sub(now)/2, soonestRenewal)).Truncate(time.Second)
	return renewAt, want.storeWithToken(ctx, config, token.Token, renewAt)
}

func (want Wanted) storeWithToken(ctx context.Context, config parsed, token string, renewAt time.Time) error {
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	}
	text, err := clientcmd.Write(*config.Config)
	if err != nil {
		return errUnreadable
	}
	return want.Writer.TokenSecret(ctx, want.main().Name, map[string][]byte{output.KubeconfigKey: text},
		renewAt.UTC().Format(time.RFC3339))
}
