package handback

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/features"
)

// Installing CAPZ writes over the settings that its manifest has, with the value of a variable or else with nothing.

// variables returns the variables with which CAPZ's manifest has the settings that are in effect.
func (h *handback) variables() map[string]string {
	variables := map[string]string{"AZURE_SUBSCRIPTION_ID_B64": h.settings.defaultSubscription()}
	endpoints := h.endpoints()
	for _, key := range asoVariables {
		variables[key] = cmp.Or(h.settings.ofASO(key), endpoints[key])
	}
	if m := h.settings.manager; m != nil {
		defaults := gateVariables(features.Flag{}.Gates())
		for variable, on := range gateVariables(m.FeatureGates().Gates()) {
			if on != defaults[variable] {
				variables[variable] = strconv.FormatBool(on)
			}
		}
		for flag, v := range flagVariables {
			if value := m.Flag(flag); value != v.byDefault {
				variables[v.name] = value
			}
		}
	}
	for variable, values := range h.state.settings {
		variables[variable] = strings.Join(values, ";")
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	return variables
}

func (s settings) ofASO(key string) string { return strings.TrimSpace(string(s.aso[key])) }

const subscriptionVariable = "AZURE_SUBSCRIPTION_ID"

// defaultSubscription is in base64. A kustomization may have put it in the Deployment instead of the Secret.
func (s settings) defaultSubscription() string {
	subscription := s.bootstrap["subscription-id"]
	if s.manager != nil {
		for _, v := range s.manager.Container().Env {
			if v.Name == subscriptionVariable && v.Value != "" {
				subscription = []byte(v.Value)
			}
		}
	}
	return base64.StdEncoding.EncodeToString(subscription)
}

// blankedIDs returns those of ASO's settings that CAPZ's manifest empties and has no variable for. None is a secret.
func (s settings) blankedIDs() map[string]string {
	ids := map[string]string{}
	for _, key := range asoIDs {
		if value := s.ofASO(key); value != "" {
			ids[key] = value
		}
	}
	return ids
}

// additionsTo names what the user has added to a manager, and no variable carries over. It has no values, since one
// may be a secret.
func additionsTo(m installation.Manager) (names []string) {
	carried := []string{"--leader-elect", "--health-addr", "--feature-gates", "--v"}
	for flag := range flagVariables {
		carried = append(carried, "--"+flag)
	}
	container := m.Container()
	for _, arg := range container.Args {
		if flag, _, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "--") && !slices.Contains(carried, flag) {
			names = append(names, "the flag "+flag)
		}
	}
	for _, v := range container.Env {
		if v.Name != subscriptionVariable && (v.ValueFrom == nil || v.ValueFrom.FieldRef == nil) {
			names = append(names, "the variable "+v.Name)
		}
	}
	if len(container.EnvFrom) > 0 {
		names = append(names, "envFrom")
	}
	isToken := func(mount corev1.VolumeMount) bool { return mount.Name == "azure-identity-token" }
	for _, mount := range slices.DeleteFunc(slices.Clone(container.VolumeMounts), isToken) {
		names = append(names, "the volume "+mount.Name)
	}
	return names
}
