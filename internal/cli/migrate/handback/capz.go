package handback

import "regexp"

// capzRelease is the release of CAPZ whose defaults and validation this package mirrors. The package is frozen at that
// release: it does not follow later ones.
const capzRelease = "v1.26.0"

// The limits of CAPZ's validation, where they are tighter than capaz's.
const (
	longestIdleTimeout = 30
	mostOutboundIPs    = 16
	largestOSDisk      = 2048
	smallestDataDisk   = 4
	largestDataDisk    = 32767
)

var (
	validClusterName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,42}[a-z0-9]$`)
	// misspeltSize matches the usual mistakes of case in a VM size. Only Azure's catalog could reveal them all.
	misspeltSize = regexp.MustCompile(`^(standard|STANDARD)_|^Standard_[a-z]|_V\d+$`)
)

// CAPZ removes from Azure only the rules and tags that these annotations list.
const (
	lastApplied            = "sigs.k8s.io/cluster-api-provider-azure-last-applied-"
	rulesAnnotation        = lastApplied + "security-rules"
	vmTagsAnnotation       = lastApplied + "tags-vm"
	scaleSetTagsAnnotation = lastApplied + "tags-vmss"
)

// vmExistsAnnotation is on each AzureMachine whose VM CAPZ has created.
const vmExistsAnnotation = "cluster-api-provider-azure"
