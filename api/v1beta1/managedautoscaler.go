package v1beta1

// AutoScalerProfile holds the settings of the cluster autoscaler that AKS runs. All values are text.
type AutoScalerProfile struct {
	// ScanInterval is the time between looks at the cluster.
	// +kubebuilder:validation:Pattern=`^(\d+)s$`
	// +kubebuilder:default="10s"
	// +kubebuilder:validation:MaxLength=256
	ScanInterval string `json:"scanInterval,omitempty"`
	// Expander picks the pool to grow.
	// +kubebuilder:validation:Enum=least-waste;most-pods;priority;random
	// +kubebuilder:default=random
	Expander string `json:"expander,omitempty"`
	// BalanceSimilarNodeGroups keeps pools that are alike at the same size.
	// +kubebuilder:validation:Enum="true";"false"
	// +kubebuilder:default="false"
	BalanceSimilarNodeGroups string `json:"balanceSimilarNodeGroups,omitempty"`
	// NewPodScaleUpDelay is how old a pending pod must be to count.
	// +kubebuilder:default="0s"
	// +kubebuilder:validation:MaxLength=256
	NewPodScaleUpDelay string `json:"newPodScaleUpDelay,omitempty"`
	// MaxNodeProvisionTime is how long to wait for a new node.
	// +kubebuilder:validation:Pattern=`^(\d+)m$`
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:MaxLength=256
	MaxNodeProvisionTime string `json:"maxNodeProvisionTime,omitempty"`
	// MaxTotalUnreadyPercentage is the share of unready nodes above which the autoscaler stops.
	// +kubebuilder:validation:Pattern=`^0*(100|[0-9]{1,2})$`
	// +kubebuilder:validation:MaxLength=3
	// +kubebuilder:default="45"
	MaxTotalUnreadyPercentage string `json:"maxTotalUnreadyPercentage,omitempty"`
	// OkTotalUnreadyCount is how many nodes may be unready, whatever that share.
	// +kubebuilder:validation:Pattern=`^(\d+)$`
	// +kubebuilder:default="3"
	// +kubebuilder:validation:MaxLength=256
	OkTotalUnreadyCount string `json:"okTotalUnreadyCount,omitempty"`
	// ScaleDownDelayAfterAdd is the pause in shrinking after a node was added.
	// +kubebuilder:validation:Pattern=`^(\d+)m$`
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:MaxLength=256
	ScaleDownDelayAfterAdd string `json:"scaleDownDelayAfterAdd,omitempty"`
	// ScaleDownDelayAfterDelete is the pause in shrinking after a node was removed.
	// +kubebuilder:validation:Pattern=`^(\d+)s$`
	// +kubebuilder:default="10s"
	// +kubebuilder:validation:MaxLength=256
	ScaleDownDelayAfterDelete string `json:"scaleDownDelayAfterDelete,omitempty"`
	// ScaleDownDelayAfterFailure is the pause in shrinking after that has failed.
	// +kubebuilder:validation:Pattern=`^(\d+)m$`
	// +kubebuilder:default="3m"
	// +kubebuilder:validation:MaxLength=256
	ScaleDownDelayAfterFailure string `json:"scaleDownDelayAfterFailure,omitempty"`
	// ScaleDownUnneededTime is how long a node must be unneeded to be removed.
	// +kubebuilder:validation:Pattern=`^(\d+)m$`
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:MaxLength=256
	ScaleDownUnneededTime string `json:"scaleDownUnneededTime,omitempty"`
	// ScaleDownUnreadyTime is the same for a node that is not ready.
	// +kubebuilder:validation:Pattern=`^(\d+)m$`
	// +kubebuilder:default="20m"
	// +kubebuilder:validation:MaxLength=256
	ScaleDownUnreadyTime string `json:"scaleDownUnreadyTime,omitempty"`
	// ScaleDownUtilizationThreshold is the requested share of a node, from 0 to 1, below which it is unneeded.
	// +kubebuilder:default="0.5"
	// +kubebuilder:validation:MaxLength=256
	ScaleDownUtilizationThreshold string `json:"scaleDownUtilizationThreshold,omitempty"`
	// MaxEmptyBulkDelete is how many empty nodes may be removed at once.
	// +kubebuilder:default="10"
	// +kubebuilder:validation:MaxLength=256
	MaxEmptyBulkDelete string `json:"maxEmptyBulkDelete,omitempty"`
	// MaxGracefulTerminationSec is how many seconds pods get to stop.
	// +kubebuilder:validation:Pattern=`^(\d+)$`
	// +kubebuilder:default="600"
	// +kubebuilder:validation:MaxLength=256
	MaxGracefulTerminationSec string `json:"maxGracefulTerminationSec,omitempty"`
	// SkipNodesWithLocalStorage spares nodes whose pods use emptyDir or hostPath.
	// +kubebuilder:validation:Enum="true";"false"
	// +kubebuilder:default="false"
	SkipNodesWithLocalStorage string `json:"skipNodesWithLocalStorage,omitempty"`
	// SkipNodesWithSystemPods spares nodes with pods of kube-system, other than those of DaemonSets.
	// +kubebuilder:validation:Enum="true";"false"
	// +kubebuilder:default="true"
	SkipNodesWithSystemPods string `json:"skipNodesWithSystemPods,omitempty"`
}
