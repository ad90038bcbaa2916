package doctor

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

// object is what the checks need of an object of any reconciled kind.
type object struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		IdentityRef *infrav1.ObjectReference `json:"identityRef"`
	} `json:"spec"`
	Status struct {
		Ready          bool                   `json:"ready"`
		Conditions     []infrav1.Condition    `json:"conditions"`
		Initialization infrav1.Initialization `json:"initialization"`
		FailureDomains infrav1.FailureDomains `json:"failureDomains"`
	} `json:"status"`
}

func (d *doctor) readObjects(ctx context.Context, kind *gate.Kind) ([]object, error) {
	if !d.serves(kind) {
		return nil, nil
	}
	var objects []object
	err := installation.Each(ctx, d.client, d.kindOf(kind), func(o *object) {
		delete(o.Annotations, infrav1.RecordAnnotation) // No check reads it, and it is large.
		objects = append(objects, *o)
	}, client.InNamespace(d.namespace))
	return objects, err
}

// readyOf returns the Ready condition, or the zero value.
func readyOf(conditions []infrav1.Condition) infrav1.Condition {
	for _, c := range conditions {
		if c.Type == infrav1.ReadyCondition {
			return c
		}
	}
	return infrav1.Condition{}
}
