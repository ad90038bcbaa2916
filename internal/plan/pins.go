package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Pin resolves a value that the spec may change, and keeps it for the record. The stated value comes first, then the
// record's, then the fallback.
func (d *Draft) Pin(key, stated, fallback string) string {
	value, pinned := d.OldPins[key]
	if !pinned || stated != "" && !d.PreferPinned {
		value = cmp.Or(stated, fallback)
	}
	d.NewPins[key] = value
	return value
}

// PinImmutable is Pin for a value that cannot change once Azure has a resource that uses it. If the spec changes the
// value, built is asked whether such a resource uses the old one. If so, the change is refused and the old value stays.
func (d *Draft) PinImmutable(key string, path *field.Path, stated, fallback string, built func(string) bool) string {
	old, pinned := d.OldPins[key]
	switch {
	case !pinned || stated == "":
		return d.Pin(key, stated, fallback)
	case strings.EqualFold(old, stated):
		// The record's spelling stays.
	case !built(old):
		return d.Pin(key, stated, "")
	case old == "":
		d.Refuse(path, "was unset when Azure's resources were made, and cannot be set now: remove it")
	default:
		d.Refuse(path, "changed from %s to %s, but Azure already has the former: restore it", Quote(old), Quote(stated))
	}
	d.NewPins[key] = old
	return old
}

// OnceNameExists is a test for PinImmutable, for a value that names a resource of this type in the parent.
func (d *Draft) OnceNameExists(parent arm.ID, t arm.Type) func(string) bool {
	return func(name string) bool { return d.Exists(parent.Child(t, name)) }
}

// OnceExists is a test for PinImmutable, for a setting of the resource.
func (d *Draft) OnceExists(id arm.ID) func(string) bool {
	return func(string) bool { return d.Exists(id) }
}

// IsPinned reports whether the record has the key, even with an empty value.
func (d *Draft) IsPinned(key string) bool {
	_, pinned := d.OldPins[key]
	return pinned
}

// PinChanged reports whether the key has been resolved to another value than the record has.
func (d *Draft) PinChanged(key string) bool {
	return d.IsPinned(key) && d.OldPins[key] != d.NewPins[key]
}

// ForgetPins ignores the record's keys that have the prefix, so that their values are resolved anew.
func (d *Draft) ForgetPins(prefix string) {
	maps.DeleteFunc(d.OldPins, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
}

// JoinList spells a list as a pin, which is flat text.
func JoinList(values []string) string { return strings.Join(values, ",") }

// SplitList undoes JoinList.
func SplitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// FormatInt spells a number as a pin. It is empty for nil.
func FormatInt(n *int32) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(int(*n))
}

// ParseInt undoes FormatInt. Text that is not a number reads as zero, and is then checked like any other value.
func ParseInt(text string) int32 {
	n, _ := strconv.ParseInt(text, 10, 32)
	return int32(n)
}

// ShortHash stands in a pin for text that is too long to store.
func ShortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}
