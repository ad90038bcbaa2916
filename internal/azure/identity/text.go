package identity

import (
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capaz-project/capaz/v2/internal/text"
)

// decodeText returns the text in a file or in the value of a Secret, trimmed. That is UTF-8 unless a byte order mark
// says that it is UTF-16, which Windows PowerShell writes. Bytes that are not UTF-8 stay as they are.
func decodeText(saved []byte) string {
	decoded, _, _ := transform.Bytes(textunicode.BOMOverride(transform.Nop), saved) // Neither transformer fails.
	// A shell's newline after UTF-16 is half a character, which decodes as the replacement character.
	return trim(strings.TrimSuffix(string(decoded), string(unicode.ReplacementChar)))
}

// trim removes what editors, shells and clipboards put around a value. Class Cf has the byte order mark and the
// zero-width space.
func trim(value string) string {
	return strings.TrimFunc(value, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

// maxNameLength lets a message quote three names and stay within 400 characters.
const maxNameLength = 72

func shortName(name string) string { return text.ShortenName(name, maxNameLength) }

func shortKey(key types.NamespacedName) string { return shortName(key.String()) }
