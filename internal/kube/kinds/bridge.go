package kinds

// Bridges.
var (
	InlineCluster      = ASOCluster
	InlineControlPlane = ASOControlPlane
	InlinePool         = ASOPool
	Inline             = ASO
)

// InlineObject is a bridge.
type InlineObject = ASOObject
