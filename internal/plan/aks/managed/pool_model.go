package managed

import (
	"encoding/json"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

type aksPool struct {
	Properties aksPoolProperties `json:"properties"`
}

type aksPoolProperties struct {
	Type                string           `json:"type"`
	Mode                infrav1.PoolMode `json:"mode"`
	VMSize              string           `json:"vmSize"`
	OrchestratorVersion string           `json:"orchestratorVersion,omitempty"`

	Count             int32    `json:"count"`
	EnableAutoScaling bool     `json:"enableAutoScaling"`
	MinCount          *int32   `json:"minCount,omitempty"`
	MaxCount          *int32   `json:"maxCount,omitempty"`
	ScaleDownMode     string   `json:"scaleDownMode,omitempty"`
	ScaleSetPriority  string   `json:"scaleSetPriority,omitempty"`
	SpotMaxPrice      *float64 `json:"spotMaxPrice,omitempty"`
	AvailabilityZones []string `json:"availabilityZones,omitempty"`

	OSType                 string `json:"osType"`
	OSDiskType             string `json:"osDiskType,omitempty"`
	OSDiskSizeGB           int32  `json:"osDiskSizeGB,omitempty"`
	KubeletDiskType        string `json:"kubeletDiskType,omitempty"`
	EnableUltraSSD         *bool  `json:"enableUltraSSD,omitempty"`
	EnableFIPS             *bool  `json:"enableFIPS,omitempty"`
	EnableEncryptionAtHost *bool  `json:"enableEncryptionAtHost,omitempty"`

	VnetSubnetID         arm.ID `json:"vnetSubnetID,omitempty"`
	EnableNodePublicIP   *bool  `json:"enableNodePublicIP,omitempty"`
	NodePublicIPPrefixID string `json:"nodePublicIPPrefixID,omitempty"`

	MaxPods       *int32                 `json:"maxPods,omitempty"`
	NodeLabels    map[string]string      `json:"nodeLabels,omitempty"`
	NodeTaints    []string               `json:"nodeTaints,omitempty"`
	Tags          infrav1.Tags           `json:"tags,omitempty"`
	KubeletConfig *infrav1.KubeletConfig `json:"kubeletConfig,omitempty"`
	LinuxOSConfig *aksLinuxConfig        `json:"linuxOSConfig,omitempty"`
}

// aksLinuxConfig differs from the API's type only in how some sysctls are capitalized.
type aksLinuxConfig infrav1.LinuxOSConfig

var sysctlSpelling = strings.NewReplacer(`"netIpv4TCP`, `"netIpv4Tcp`, `"netIpv4IP`, `"netIpv4Ip`)

func (c aksLinuxConfig) MarshalJSON() ([]byte, error) {
	encoded, err := json.Marshal(infrav1.LinuxOSConfig(c))
	return []byte(sysctlSpelling.Replace(string(encoded))), err
}
