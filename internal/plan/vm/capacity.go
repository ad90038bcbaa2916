package vm

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

var architectures = map[string]infrav1.Architecture{
	"x64":   infrav1.ArchitectureAmd64,
	"arm64": infrav1.ArchitectureArm64,
}

// Capacity describes the nodes that a template makes, for an autoscaler that has no node to look at.
func Capacity(size arm.Size, spec Spec) (infrav1.AzureMachineTemplateStatus, error) {
	architecture, known := architectures[strings.ToLower(size.Architecture)]
	if !known || size.VCPUs <= 0 || size.MemoryGB <= 0 {
		var p plan.Problems
		p.Refuse(plan.SpecPath.Child("template", "spec", "vmSize"),
			"is %s, for which Azure gives no vCPUs, memory or known architecture: choose another size",
			plan.Quote(spec.VMSize))
		return infrav1.AzureMachineTemplateStatus{}, p.Err()
	}
	system := infrav1.OperatingSystemLinux
	if spec.IsWindows() {
		system = infrav1.OperatingSystemWindows
	}
	const mebibyte = 1 << 20
	return infrav1.AzureMachineTemplateStatus{
		Capacity: map[string]infrav1.Quantity{
			"cpu":    {Quantity: *resource.NewQuantity(int64(size.VCPUs), resource.DecimalSI)},
			"memory": {Quantity: *resource.NewQuantity(int64(size.MemoryGB*1024)*mebibyte, resource.BinarySI)},
		},
		NodeInfo: infrav1.NodeInfo{Architecture: architecture, OperatingSystem: system},
	}, nil
}
