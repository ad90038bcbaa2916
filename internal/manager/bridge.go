package manager

import "github.com/capaz-project/capaz/v2/internal/features"

// Features is a bridge.
type Features = features.Gates
