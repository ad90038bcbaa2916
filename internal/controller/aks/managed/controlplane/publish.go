package controlplane

import (
	"cmp"
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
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

func (s steps) writer(v *visit) output.Writer {
	return output.Writer{
		Client: s.Client, Secrets: v.Secrets, Owner: v.Object, OwnerKind: infrav1.AzureManagedControlPlaneKind, Cluster: v.Cluster.Name,
		Predecessors: []aso.Name{{Kind: aso.ClusterKind, Name: v.Object.Name}},
	}
}

// publish keeps the Secrets and the ConfigMap of a cluster that has been up. Live may be the zero value.
func (s steps) publish(ctx context.Context, v *visit, live aks.Cluster, problem error) error {
	request := output.Request{Writer: s.writer(v), Login: v.Login(), Live: live, Authority: v.Cluster.Name + authoritySuffix}
	if live.AADProfile.Managed {
		request.User = output.Target{Name: output.KubeconfigName(v.Cluster.Name) + userKubeconfigSuffix, Key: output.KubeconfigKey}
	}
	err := v.KeepKubeconfigs(ctx, s.kubeconfigs, request, problem)
	if url := live.OIDCIssuerProfile.IssuerURL; url != "" {
		err = cmp.Or(err, request.ConfigMap(ctx, v.Cluster.Name+issuerSuffix, map[string]string{issuerKey: url}))
	}
	return err
}

// renewDespiteSpec keeps a bad edit of the spec, or a pass that is put off, from locking Cluster API out of a running cluster.
func (s steps) renewDespiteSpec(ctx context.Context, v *visit) {
	if !v.Record.Provisioned() {
		return
	}
	named, _ := identityOf(v.Object) // if the spec names none, the record may
	if v.SignIn(ctx, named) == nil {
		_ = s.publish(ctx, v, aks.Cluster{}, nil) // Ready has room for one problem, and the spec's comes first
	}
}

// publishClusterInfo is the only step that needs the workload cluster, so its failure holds nothing up.
func (s steps) publishClusterInfo(ctx context.Context, v *visit) {
	if s.Workload == nil || !s.hasOwnNodes(ctx, v.Cluster) {
		lifecycle.RemoveCondition(v.Object, infrav1.ClusterInfoPublishedCondition)
		return
	}
	halt := lifecycle.HaltOf(s.writer(v).PublishClusterInfo(ctx, s.Workload))
	s.SetCondition(v.Object, lifecycle.ConditionFor(infrav1.ClusterInfoPublishedCondition, halt))
	if halt != nil {
		v.LookAgainWithin(4 * s.Pace.Lag())
	}
}
