package virtual

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// cache stands where the manager has its gate. It is never behind the store, and every CRD is installed and stays.
type cache struct{ client.Reader }

func (c cache) Live() client.Reader { return c.Reader }

func (cache) Labels(context.Context, client.Object) (map[string]string, bool, error) {
	return map[string]string{capi.V1Beta2.Label(): infrav1.GroupVersion.Version}, true, nil
}

func (cache) Removing(context.Context, client.Object, time.Time) (bool, error) { return false, nil }

func (cache) Terminating(context.Context, string, ...string) (string, error) { return "", nil }
