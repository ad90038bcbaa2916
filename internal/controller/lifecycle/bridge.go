package lifecycle

import "github.com/capaz-project/capaz/v2/internal/kube/conditions"

// Object is a bridge.
type Object = conditions.Object
