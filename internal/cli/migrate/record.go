package migrate

import (
	"maps"

	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// handedBack is a key among a record's defaults.
const handedBack = "handedBack"

// MarkHandedBack notes that a record's resources came to CAPZ through a handback, and that CAPZ did not make them.
func MarkHandedBack(r *record.Record) {
	defaults := map[string]string{handedBack: "true"}
	maps.Copy(defaults, r.Defaults())
	r.SetDefaults(defaults)
}

// IsHandedBack reports whether MarkHandedBack has marked a record.
func IsHandedBack(r *record.Record) bool { return r.Defaults()[handedBack] != "" }
