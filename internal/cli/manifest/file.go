package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// largest is for one file. A dump of a thousand clusters is half of it.
const largest = 64 << 20

// ReadFile gives a file's text in UTF-8, whatever its byte order mark says. The file - is stdin.
// An error leaves it to the caller to name the file.
func ReadFile(file string, stdin io.Reader) ([]byte, error) {
	in := stdin
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer opened.Close()
		in = opened
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), largest+1))
	if len(text) > largest {
		return nil, fmt.Errorf("it is larger than %d MiB; split it", largest>>20)
	}
	return text, err
}
