package azuresim

import (
	"fmt"
	"slices"
	"strings"
)

// Snapshot is the stored JSON and provisioning state of everything in a scope, by ID. Each child has an entry of its
// own, and etags and back-references are left out, so a resource that others used and let go compares equal.
type Snapshot map[string]string

// Snapshot takes one.
func (s *Simulator) Snapshot(scope string) Snapshot {
	defer s.enter()()
	snapshot := Snapshot{}
	for _, r := range s.inScope(scope) {
		doc := r.doc.clone()
		doc.Set("properties.provisioningState", r.state)
		if r.power != "" {
			doc["powerState"] = string(r.power)
		}
		snapshot[r.id] = string(encode(doc))
	}
	return snapshot
}

// Diff has a line for each resource that was added, removed or changed since an earlier snapshot.
func (s Snapshot) Diff(earlier Snapshot) []string {
	var lines []string
	for id, now := range s {
		if before, ok := earlier[id]; !ok {
			lines = append(lines, "added "+id)
		} else if before != now {
			lines = append(lines, fmt.Sprintf("changed %s from %s to %s", id, before, now))
		}
	}
	for id := range earlier {
		if _, ok := s[id]; !ok {
			lines = append(lines, "removed "+id)
		}
	}
	slices.Sort(lines)
	return lines
}

// Tree draws the resources of a scope for people to read. It is "" if there are none.
func (s *Simulator) Tree(scope string) string {
	defer s.enter()()
	var out strings.Builder
	for _, r := range s.inScope(scope) {
		if parent := s.find(r.parent); parent == nil || !within(parent.id, scope) {
			s.draw(&out, r, "", "")
		}
	}
	return out.String()
}

func (s *Simulator) draw(out *strings.Builder, r *resource, branch, indent string) {
	out.WriteString(branch + r.typ.leaf() + "/" + r.name)
	if notes := s.notesOn(r); len(notes) > 0 {
		out.WriteString(" (" + strings.Join(notes, ", ") + ")")
	}
	out.WriteString("\n")
	children := slices.DeleteFunc(slices.Clone(s.children[key(r.id)]), (*resource).embedded)
	sortByID(children)
	for i, child := range children {
		if i < len(children)-1 {
			s.draw(out, child, indent+"├── ", indent+"│   ")
		} else {
			s.draw(out, child, indent+"└── ", indent+"    ")
		}
	}
}

func (s *Simulator) notesOn(r *resource) []string {
	notes := append(prefixesOf(r.doc), r.doc.texts("properties.addressSpace.addressPrefixes")...)
	for _, configuration := range s.childrenOf(r.id, nicConfigurations) {
		notes = append(notes, configuration.doc.Text(privateAddress))
	}
	notes = append(notes, r.doc.Text("properties.ipAddress"), r.doc.Text(vmSizePath), string(r.power))
	if r.state != stateSucceeded {
		notes = append(notes, r.state)
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}
