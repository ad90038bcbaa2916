package controlplane

import (
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/kubeconfig"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// The names are CAPZ's, and its users' programs read them.
const (
	userKubeconfigSuffix = "-user"
	authoritySuffix      = "-ca"
	issuerSuffix         = "-aso-oidc-issuer-profile"
	issuerKey            = "oidc-issuer-profile-url"
)

func (s steps) writer(r *lifecycle.Request, c *controlPlane) output.Writer {
	return output.Writer{
		Client:       s.env.Kube.Client,
		Secrets:      r.Kube.Secrets,
		Owner:        c,
		Cluster:      r.Cluster.Name,
		Predecessors: []aso.Name{{Kind: aso.ClusterKind, Name: c.Name}},
	}
}

// publish keeps the Secrets and the ConfigMap of a cluster that has been up. Live may be the zero value. Problem is
// what the reconcile has met so far.
func (s steps) publish(
	ctx context.Context, r *lifecycle.Request, c *controlPlane, live aks.Cluster, problem error,
) error {
	cluster := r.Cluster.Name
	wanted := kubeconfig.Wanted{
		Writer:    s.writer(r, c),
		Login:     r.Login(),
		Live:      live,
		Authority: cluster + authoritySuffix,
	}
	if live.AADProfile.Managed {
		wanted.User = kubeconfig.Target{
			Name: kubeconfig.SecretName(cluster) + userKubeconfigSuffix, Key: output.KubeconfigKey,
		}
	}
	kubeconfigErr := s.kubeconfigs.Keep(ctx, r, wanted, problem)
	var issuerErr error
	if url := live.OIDCIssuerProfile.IssuerURL; url != "" {
		issuerErr = wanted.Writer.ConfigMap(ctx, cluster+issuerSuffix, map[string]string{issuerKey: url})
	}
	return outcome.First(kubeconfigErr, issuerErr)
}

// renewTokenOnly keeps a bad edit of the spec, or a postponed reconcile, from locking Cluster API out of a running
// cluster. Its own failure is not reported, because Ready shows the problem that came first.
func (s steps) renewTokenOnly(ctx context.Context, r *lifecycle.Request, c *controlPlane) {
	if !r.Record.Provisioned() {
		return
	}
	named, _ := gather.IdentityOf(c) // if the spec names none, the record may
	if r.SignInRecorded(ctx, named) == nil {
		_ = s.publish(ctx, r, c, aks.Cluster{}, nil)
	}
}

// publishClusterInfo is the only step that needs the workload cluster, so its failure holds nothing up.
func (s steps) publishClusterInfo(ctx context.Context, r *lifecycle.Request, c *controlPlane) {
	if s.workload == nil || !hasOwnNodes(ctx, s.env.Kube.Cache, r.Cluster) {
		conditions.Remove(c, infrav1.ClusterInfoPublishedCondition)
		return
	}
	halt := reconcile.HaltOf(kubeconfig.PublishClusterInfo(ctx, s.writer(r, c), s.workload))
	r.Kube.SetCondition(conditions.For(infrav1.ClusterInfoPublishedCondition, halt))
	if halt != nil {
		r.Kube.RequeueWithin(4 * s.env.Kube.Pace.Lag())
	}
}
