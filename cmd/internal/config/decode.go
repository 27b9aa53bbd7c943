package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// readSettings returns the file at path as UTF-8. A missing one is empty.
func readSettings(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return UTF8(content), err
}

// decodeFile reads the TOML file at path into settings.
func decodeFile[T any](path string, settings *T) error {
	content, err := readSettings(path)
	if err != nil {
		return err
	}
	return decode(path, content, settings)
}

// decode reads the content of the TOML file at path into settings. An unknown key is an error, since
// a misspelt setting would otherwise be ignored in silence.
func decode[T any](path string, content []byte, settings *T) error {
	err := toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(settings)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s, line %d: unknown setting %q", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		return fmt.Errorf("%s, %s", path, explain(syntax, string(content)))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// explain returns the line of an error and its cause. The library names a character by its first
// byte, so that a curly quote becomes "â", and a value's type by our Go field.
func explain(err *toml.DecodeError, content string) string {
	number, column := err.Position()
	lines := strings.Split(content, "\n")
	line := lines[min(max(number, 1), len(lines))-1]
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	cause = regexp.MustCompile(`cannot decode TOML (.+?) into .*`).ReplaceAllString(cause, "this setting takes no $1")
	switch found, size := utf8.DecodeRuneInString(line[min(max(column-1, 0), len(line)):]); {
	case strings.ContainsRune("“”„‘’", found):
		cause = fmt.Sprintf(`%c is a curly quote: write " or '`, found)
	case size > 1 && !strings.Contains(cause, string(found)):
		cause = fmt.Sprintf("%#U cannot stand here", found)
	}
	return fmt.Sprintf("line %d: %s, in `%s`", number, cause, text.Shorten(strings.TrimSpace(line), 80))
}

// UTF8 undoes the encodings with a byte order mark that Windows editors save text in.
func UTF8(content []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // it replaces what it cannot read
	return decoded
}
