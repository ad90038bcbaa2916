package azuresim

import (
	"net/http"
	"slices"
)

// DiagnosticSettings send the logs and metrics of the resource that they are attached to.
const DiagnosticSettings Type = "Microsoft.Insights/diagnosticSettings"

const (
	settingLogs      = "properties.logs"
	settingWorkspace = "properties.workspaceId"
)

// logCategories has some of the categories of some types.
var logCategories = map[Type][]string{
	ManagedClusters: {
		"kube-apiserver", "kube-audit", "kube-audit-admin", "kube-scheduler", "cluster-autoscaler", "guard",
	},
	Registries:      {"ContainerRegistryRepositoryEvents", "ContainerRegistryLoginEvents"},
	VirtualNetworks: {"VMProtectionAlerts"},
}

func init() { register(diagnosticSettingTypes) }

func diagnosticSettingTypes() []*resourceType {
	return []*resourceType{{
		name: DiagnosticSettings, provider: monitor, protocol: synchronous(http.StatusOK),
		stateless: true, lingers: true,
		check:  checkDiagnosticSetting,
		render: renderDiagnosticSetting,
		missing: func(a address) *Error {
			return unwrapped(refusal(http.StatusNotFound, "ResourceNotFound",
				"The diagnostic setting '%s' doesn't exist.", a.name))
		},
	}}
}

func checkDiagnosticSetting(w *write, r *resource, _ Resource) *Error {
	bad := func(format string, args ...any) *Error {
		return unwrapped(refusal(http.StatusBadRequest, "BadRequest", format, args...))
	}
	workspace := r.doc.Text(settingWorkspace)
	others := r.doc.Text("properties.storageAccountId") + r.doc.Text("properties.eventHubAuthorizationRuleId") +
		r.doc.Text("properties.marketplacePartnerId")
	switch logs := r.doc.Items(settingLogs); {
	case workspace == "" && others == "":
		return bad("At least one data sink needs to be specified.")
	case workspace != "" && !w.holds(Workspaces, workspace):
		return bad("The workspace '%s' was not found.", workspace)
	case anyHas(logs, "category") && anyHas(logs, "categoryGroup"):
		return bad("Diagnostic setting does not support mix of log category and log category group.")
	}
	return nil
}

func anyHas(items []Resource, name string) bool {
	return slices.ContainsFunc(items, func(item Resource) bool { return item.Text(name) != "" })
}

// renderDiagnosticSetting lists the categories that the setting leaves out too, as disabled.
func renderDiagnosticSetting(_ *Simulator, r *resource, doc Resource, _ view) {
	complete := func(path string, categories ...string) {
		for _, name := range categories {
			if !slices.ContainsFunc(doc.Items(path), func(item Resource) bool { return item.is("category", name) }) {
				doc.Append(path, Resource{"category": name, "enabled": false})
			}
		}
		for _, item := range doc.Items(path) {
			item.setDefault("retentionPolicy", Resource{"enabled": false, "days": 0})
		}
	}
	var categories []string
	if parent, ok := parseAddress(r.parent); ok && !anyHas(doc.Items(settingLogs), "categoryGroup") {
		categories = logCategories[modelledTypes().of(parent.typ).name]
	}
	complete(settingLogs, categories...)
	complete("properties.metrics", "AllMetrics")
	doc["id"] = key(r.parent) + "/providers/microsoft.insights/diagnosticSettings/" + r.name
}
