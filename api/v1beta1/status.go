package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition is one observation about an object. It has the fields of both Cluster API contracts.
type Condition struct {
	// Type names what was observed, such as `Ready`.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Type string `json:"type"`
	// Status is `True`, `False` or `Unknown`.
	Status metav1.ConditionStatus `json:"status"`
	// ObservedGeneration is the `metadata.generation` that the observation is about.
	ObservedGeneration Int64 `json:"observedGeneration,omitempty"`
	// LastTransitionTime is when the status last changed.
	// ---
	// The format alone admits times that Go cannot parse, such as those with a lower-case "t", and lists.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$`
	// +kubebuilder:validation:XValidation:rule="self == self",message="use a time such as 2026-01-02T15:04:05Z"
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`
	// Reason is the cause, as one word for programs to read.
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason,omitempty"`
	// Message is the cause, and what would end it, for people to read.
	// +kubebuilder:validation:MaxLength=10240
	Message string `json:"message,omitempty"`
	// Severity grades a false condition as `Error`, `Warning` or `Info`.
	// +kubebuilder:validation:MaxLength=32
	Severity ConditionSeverity `json:"severity,omitempty"`
}

// ConditionSeverity says how much a false condition matters.
type ConditionSeverity string

// The severities. A true condition has none.
const (
	ConditionSeverityNone    ConditionSeverity = ""
	ConditionSeverityInfo    ConditionSeverity = "Info"
	ConditionSeverityWarning ConditionSeverity = "Warning"
	ConditionSeverityError   ConditionSeverity = "Error"
)

// Initialization tells Cluster API, under its v1beta2 contract, that the first provisioning is over.
type Initialization struct {
	// Provisioned turns true once the infrastructure is first usable, and stays true.
	Provisioned bool `json:"provisioned,omitempty"`
}

// StatusVersion is a Kubernetes version that a control plane runs.
type StatusVersion struct {
	// Version is as in `v1.34.1`.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version"`
}

// LongRunningOperation is an Azure operation that CAPZ was waiting for.
type LongRunningOperation struct {
	// Type is the HTTP method that began the operation.
	Type string `json:"type"`
	// ServiceName is CAPZ's name for the sort of resource.
	ServiceName string `json:"serviceName"`
	// Name is the name of the Azure resource.
	Name string `json:"name"`
	// ResourceGroup is the group of the Azure resource.
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// Data is an opaque token for resuming the wait.
	Data string `json:"data"`
}
