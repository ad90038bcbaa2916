package azuresim

// The types of route tables and their routes.
const (
	RouteTables Type = "Microsoft.Network/routeTables"
	Routes      Type = RouteTables + "/routes"
)

func init() { register(routeTableTypes) }

func routeTableTypes() []*resourceType {
	return []*resourceType{{
		name: RouteTables, provider: network, protocol: networkProtocol(2, 2), tracked: true, names: usualNames,
		defaults: Resource{"properties.disableBgpRoutePropagation": false},
		inUse:    inUseAs("InUseRouteTableCannotBeDeleted"),
	}, {
		name: Routes, provider: network, protocol: networkProtocol(2, 2), names: usualNames, inline: "routes",
		defaults: Resource{"properties.hasBgpOverride": false},
	}}
}

// inUseAs is Network's refusal of a deletion, under the code that it has for the type.
func inUseAs(code string) func(r, user *resource) *Error {
	return func(r, user *resource) *Error {
		return networkError(code, "Resource %s is in use by %s and cannot be deleted.", r.id, user.id)
	}
}
