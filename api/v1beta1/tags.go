package v1beta1

// Tags are Azure resource tags, by name.
// +kubebuilder:validation:MaxProperties=256
type Tags map[string]string
