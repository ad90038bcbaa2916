package kinds

import "github.com/capaz-project/capaz/v2/internal/plan/aso"

// Bridges.
var (
	InlineCluster      = ASOCluster
	InlineControlPlane = ASOControlPlane
	InlinePool         = ASOPool
	Inline             = ASO
)

// InlineObject is a bridge.
type InlineObject = ASOObject

// ManifestKey is a bridge.
func ManifestKey(name aso.Name) string { return name.Key() }
