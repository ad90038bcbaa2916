package vm_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

var _ = Describe("A template's capacity", func() {
	It("is in whole units", func() {
		windows := vm.Spec{OSDisk: infrav1.OSDisk{OSType: infrav1.OSTypeWindows}}
		amd64 := arm.Size{VCPUs: 2, MemoryGB: 3.5, Architecture: "x64"}
		Expect(vm.Capacity(amd64, windows)).To(WithTransform(json.Marshal, MatchJSON(
			`{"capacity": {"cpu": "2", "memory": "3584Mi"},
			"nodeInfo": {"architecture": "amd64", "operatingSystem": "windows"}}`)))
		arm64 := arm.Size{VCPUs: 4, MemoryGB: 16, Architecture: "Arm64"}
		Expect(vm.Capacity(arm64, vm.Spec{})).To(WithTransform(json.Marshal, MatchJSON(
			`{"capacity": {"cpu": "4", "memory": "16Gi"},
			"nodeInfo": {"architecture": "arm64", "operatingSystem": "linux"}}`)))
	})

	It("is not guessed", func() {
		_, err := vm.Capacity(arm.Size{VCPUs: 2, MemoryGB: 8}, vm.Spec{})
		ExpectRefusal(err, "vmSize")
	})
})
