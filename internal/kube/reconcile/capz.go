package reconcile

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
)

// The manager also runs on CAPZ's own CRDs, which prune parts of the status that it writes. Without the code in this
// file, it would write those parts again in every reconcile.

// fieldsBeyondCAPZ are the fields of status that CAPZ's CRDs lack, besides observedGeneration.
var fieldsBeyondCAPZ = []string{
	"/status/initialization",
	"/status/interruptible",
	"/status/failureDomain",
	"/status/deprecated",
	"/status/versions",
	"/status/capacity",
	"/status/nodeInfo",
	"/status/externalManagedControlPlane",
}

func beyondCAPZ(path string) bool {
	return strings.HasSuffix(path, "/observedGeneration") || slices.Contains(fieldsBeyondCAPZ, path)
}

// hasCAPZsCRD recognises the CRD by a condition of ours that has lost its generation. The reason shows that the
// condition is ours, because CAPZ gives a true condition none.
func (k *Kube) hasCAPZsCRD(ctx context.Context, kind *gate.Kind, stored client.Object) bool {
	obj, ok := stored.(conditions.Object)
	if !ok {
		return false
	}
	if labels, _, _ := k.Cache.Labels(ctx, kind.Object); capi.V1Beta2.DeclaredIn(labels) {
		return false
	}
	all := obj.GetConditions()
	return len(all) > 0 && all[0].Reason != "" && all[0].ObservedGeneration == 0
}

// prunedStatus is a status as it was sent, and as a CRD with no conditions at all kept it. CAPZ's CRDs of the ASO
// kinds have none.
type prunedStatus struct{ sent, kept client.Object }

// prunedBetween is nil if the conditions were kept.
func prunedBetween(sent, kept client.Object) *prunedStatus {
	if obj, ok := kept.(conditions.Object); !ok || len(obj.GetConditions()) > 0 {
		return nil
	}
	return &prunedStatus{sent: copyOf(sent), kept: kept}
}

// restore gives an object back what was pruned, unless someone has changed its status since.
func (p *prunedStatus) restore(obj client.Object) {
	if p != nil && equality.Semantic.DeepEqual(statusOf(p.kept).Interface(), statusOf(obj).Interface()) {
		setStatus(obj, copyOf(p.sent))
	}
}
