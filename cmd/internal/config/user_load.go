package config

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// table is a TOML table, whose values are of any of TOML's types.
type table = map[string]any

// LoadUser reads the user's settings. With an error, it still returns every one that is sound or, if
// the file is not TOML, those of the last one that was: a slip must not void exclude.
func LoadUser() (User, error) {
	content, err := readSettings(UserFile())
	if err == nil {
		var user User
		if user, err = parseUser(content); err == nil {
			remember(content)
			return user, nil
		}
		if written := (table{}); toml.Unmarshal(content, &written) == nil {
			remember(content)
			return soundPart(written), fmt.Errorf("%w. The file's sound settings apply", err)
		}
	}
	last, _ := readSettings(lastSettingsFile()) // without it, the defaults apply
	written, applies := table{}, "The default settings apply"
	if len(last) > 0 && toml.Unmarshal(last, &written) == nil {
		applies = "The last settings that could be read apply"
	}
	return soundPart(written), fmt.Errorf("%w. %s", err, applies)
}

// soundPart returns the settings of written that are right by themselves.
func soundPart(written table) User {
	sound := table{}
	// try sets key in a table of sound, and takes that back if it spoils the whole.
	try := func(in table, key string, value any) bool {
		before, was := in[key]
		in[key] = value
		if _, err := parseTable(sound); err == nil {
			return true
		}
		delete(in, key)
		if was {
			in[key] = before
		}
		return false
	}
	var adopt func(from, to table)
	adopt = func(from, to table) {
		for _, key := range slices.Sorted(maps.Keys(from)) {
			if try(to, key, from[key]) {
				continue
			}
			switch value := from[key].(type) {
			case table:
				if part := (table{}); try(to, key, part) {
					adopt(value, part)
				}
			case []any:
				for _, item := range value {
					items, _ := to[key].([]any)
					try(to, key, append(slices.Clip(items), item))
				}
			}
		}
	}
	adopt(written, sound)
	user, _ := parseTable(sound)
	return user
}

func parseTable(settings table) (User, error) {
	content, err := toml.Marshal(settings)
	if err != nil {
		return User{}, err
	}
	return parseUser(content)
}

func lastSettingsFile() string { return filepath.Join(StateDir(), "last-config.toml") }

// remember keeps content for the day that the user's file cannot be read. It fails in silence, as
// it must in a sandbox.
func remember(content []byte) {
	file := lastSettingsFile()
	if last, _ := readSettings(file); !bytes.Equal(last, content) && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = proc.WriteWhole(file, 0o600, content)
	}
}
