package azuresim

// PrivateDNSZoneGroups keep the address of a private endpoint in private DNS zones.
const PrivateDNSZoneGroups Type = PrivateEndpoints + "/privateDnsZoneGroups"

const (
	zoneConfigs = "properties.privateDnsZoneConfigs"
	configZone  = "properties.privateDnsZoneId"
	recordSets  = "properties.recordSets"
)

func init() { register(zoneGroupTypes) }

func zoneGroupTypes() []*resourceType {
	return []*resourceType{{
		name: PrivateDNSZoneGroups, provider: network, protocol: networkProtocol(10, 10), names: usualNames,
		complete: completeZoneGroup,
		check:    checkZoneGroup,
		render:   renderZoneGroup,
		carryOut: func(w *write, v version, _ *operation) {
			w.removeRecords(v.old, w.by)
			for _, record := range recordsOf(v.doc) {
				w.provide(w.by, record)
			}
		},
		removed: func(s *Simulator, r *resource, by author) { s.removeRecords(r.doc, by) },
	}}
}

// completeZoneGroup names each record after the resource that the endpoint leads to.
func completeZoneGroup(w *write, r *resource, _ Resource) *Error {
	endpoint := w.find(r.parent)
	if endpoint == nil {
		return nil
	}
	name := endpoint.name
	for _, connection := range w.childrenOf(endpoint.id, endpointConnections) {
		if target, ok := parseAddress(connection.doc.Text("properties.privateLinkServiceId")); ok {
			name = target.name
		}
	}
	var addresses []string
	for _, configuration := range w.childrenOf(endpoint.doc.Text(endpointNIC), nicConfigurations) {
		addresses = append(addresses, configuration.doc.Text(privateAddress))
	}
	for _, config := range r.doc.Items(zoneConfigs) {
		zone, _ := parseAddress(config.Text(configZone)) // the check refuses what is not a zone
		config.Set("id", r.id+"/privateDnsZoneConfigs/"+config.Name())
		config.Set(recordSets, []Resource{{
			"recordType": "A", "recordSetName": name, "fqdn": name + "." + zone.name, "ttl": 10,
			"ipAddresses": addresses,
		}})
	}
	return nil
}

// renderZoneGroup gives the group's parts its etag and its state.
func renderZoneGroup(s *Simulator, r *resource, doc Resource, v view) {
	for _, config := range doc.Items(zoneConfigs) {
		config.Set("type", string(PrivateDNSZoneGroups)+"/privateDnsZoneConfigs")
		config.Set("etag", s.etagOf(r, v))
		config.Set("properties.provisioningState", s.stateOf(r))
		for _, set := range config.Items(recordSets) {
			set.Set("provisioningState", s.stateOf(r))
		}
	}
}

func checkZoneGroup(w *write, r *resource, _ Resource) *Error {
	if len(w.siblings(r)) > 0 {
		return networkError("MoreThanOnePrivateDnsZoneGroupPerPrivateEndpointNotAllowed",
			"Private endpoint %s has a private DNS zone group already.", r.parent)
	}
	for _, config := range r.doc.Items(zoneConfigs) {
		if !w.holds(PrivateDNSZones, config.Text(configZone)) {
			return network.missingReference(r, config.Text(configZone))
		}
	}
	return nil
}

// recordsOf is the record sets that a zone group keeps in its zones.
func recordsOf(group Resource) []Resource {
	var records []Resource
	for _, config := range group.Items(zoneConfigs) {
		for _, set := range config.Items(recordSets) {
			record := Resource{"id": ARecords.ID(config.Text(configZone), set.Text("recordSetName"))}
			record.Set("properties.ttl", set["ttl"])
			for _, addr := range set.texts("ipAddresses") {
				record.Append("properties.aRecords", Resource{"ipv4Address": addr})
			}
			records = append(records, record)
		}
	}
	return records
}

func (s *Simulator) removeRecords(group Resource, by author) {
	for _, record := range recordsOf(group) {
		if r := s.find(record.ID()); r != nil {
			s.remove(r, by)
		}
	}
}
