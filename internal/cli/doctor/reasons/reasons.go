// Package reasons has the cause and the remedy of every reason that capaz puts in a condition or an event. The doctor
// quotes the remedies, and the tables of docs/troubleshooting.md are generated from here.
package reasons

//go:generate go run ./gen ../../../../docs/troubleshooting.md

// Group is one section of the troubleshooting page.
type Group struct {
	Title string
	// Before and After are optional paragraphs around the section's table.
	Before, After string
	Reasons       []Reason
}

// Reason is one row of such a table. Its texts have no links, because a terminal shows them too.
type Reason struct {
	Name, Cause, Remedy string
	Links               []Link
}

// Link turns some words of a cause or a remedy into a link, on the page only.
type Link struct{ Words, Target string }

// Remedy returns the remedy for a reason, or "" if the reason is not one of capaz's.
func Remedy(name string) string {
	for _, group := range Groups {
		for _, reason := range group.Reasons {
			if reason.Name == name {
				return reason.Remedy
			}
		}
	}
	return ""
}
