// Package config reads keepfs's settings files.
package config

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// User holds the settings that may loosen protection, and so come only from the user's own file.
type User struct {
	// Exclude lists patterns, as in .gitignore, of files that are really deleted and overwritten. Default: none.
	Exclude []string `toml:"exclude"`
	// MaxCopy is the largest file copied before a write in place. Writes to larger ones go
	// unkept where the disk has no reflinks. Default: the budget, which is the larger of the two max_size.
	MaxCopy Size `toml:"max_copy_size"`
	// Archive is where a mount's archive is. With "auto" (default) it starts in the project, and moves to
	// the data folder afterwards. With "project" it stays, and with "data" it starts in the data folder.
	Archive    string `toml:"archive"`
	Checkpoint struct {
		MaxSize Size     `toml:"max_size"` // of all projects' private copies together; default: 20 GiB
		MaxIdle Duration `toml:"max_idle"` // after which a private copy expires; default: 30 days
	} `toml:"checkpoint"`
	History struct {
		// Prompts says whether the beginning of each prompt is stored. Default: true.
		Prompts bool `toml:"prompts"`
	} `toml:"history"`
	Retention struct {
		MaxAge  Duration `toml:"max_age"`  // default: 30 days
		MaxSize Size     `toml:"max_size"` // default: 10 GiB
		// MaxTotal is for all archives and private copies together. Default: 30 GiB, or the sum of the two max_size.
		MaxTotal Size `toml:"max_total"`
	} `toml:"retention"`
	Sandbox struct {
		// Allow lists more folders that a run may write, unprotected. Default: none.
		Allow []string `toml:"allow"`
		// AllowOther lets other users into the mounts that a run makes. Default: false.
		AllowOther bool `toml:"allow_other"`
	} `toml:"sandbox"`
	Guard struct {
		// Bypass is what KEEPFS_GUARD_BYPASS=1 does: "allow" (default) or "ask".
		Bypass string `toml:"bypass"`
	} `toml:"guard"`
}

// Size is a byte count written like "2GiB".
type Size struct {
	Bytes int64
	// problem waits for LoadUser, which knows the setting's name. The decoder would not give it.
	problem error
}

// UnmarshalText reads the size.
func (s *Size) UnmarshalText(value []byte) error {
	s.Bytes, s.problem = text.ParseSize(string(value))
	return nil
}

// Duration is a length of time written like "30d".
type Duration struct {
	time.Duration
	problem error // as in Size
}

// UnmarshalText reads the duration.
func (d *Duration) UnmarshalText(value []byte) error {
	d.Duration, d.problem = text.ParseLongDuration(string(value))
	return nil
}

const unset = -1

// budget returns the most that a file could be given of the archives' room.
func (u *User) budget() int64 {
	limit := func(size Size) int64 { return cmp.Or(size.Bytes, math.MaxInt64) }
	return min(max(limit(u.Checkpoint.MaxSize), limit(u.Retention.MaxSize)), limit(u.Retention.MaxTotal))
}

// defaultTotal grows with the other limits, so that it does not quietly undo one that the user has raised.
func (u *User) defaultTotal() int64 {
	copies, versions := u.Checkpoint.MaxSize.Bytes, u.Retention.MaxSize.Bytes
	if copies == 0 || versions == 0 || copies+versions < 0 {
		return 0
	}
	return max(copies+versions, 30<<30)
}

// parseUser reads the content of the user's file. If anything in it is wrong, it returns the defaults.
func parseUser(content []byte) (User, error) {
	defaults := User{Archive: "auto"}
	defaults.Checkpoint.MaxSize.Bytes = 20 << 30
	defaults.Checkpoint.MaxIdle.Duration = 30 * 24 * time.Hour
	defaults.History.Prompts = true
	defaults.Retention.MaxAge.Duration = 30 * 24 * time.Hour
	defaults.Retention.MaxSize.Bytes = 10 << 30
	defaults.Guard.Bypass = "allow"

	defaults.Retention.MaxTotal.Bytes = defaults.defaultTotal()
	defaults.MaxCopy.Bytes = defaults.budget()

	user := defaults
	user.MaxCopy.Bytes, user.Retention.MaxTotal.Bytes = unset, unset
	if err := decode(UserFile(), content, &user); err != nil {
		return defaults, err
	}
	for _, setting := range []struct {
		name    string
		problem error
	}{
		{"max_copy_size", user.MaxCopy.problem},
		{"checkpoint.max_size", user.Checkpoint.MaxSize.problem}, {"checkpoint.max_idle", user.Checkpoint.MaxIdle.problem},
		{"retention.max_size", user.Retention.MaxSize.problem}, {"retention.max_age", user.Retention.MaxAge.problem},
		{"retention.max_total", user.Retention.MaxTotal.problem},
	} {
		if setting.problem != nil {
			return defaults, fmt.Errorf("%s: %s: %w", UserFile(), setting.name, setting.problem)
		}
	}
	if user.Retention.MaxTotal.Bytes == unset {
		user.Retention.MaxTotal.Bytes = user.defaultTotal()
	}
	if user.MaxCopy.Bytes == unset {
		user.MaxCopy.Bytes = user.budget()
	}
	user.Archive, user.Guard.Bypass = strings.ToLower(strings.TrimSpace(user.Archive)), strings.ToLower(strings.TrimSpace(user.Guard.Bypass))
	for _, pattern := range user.Exclude {
		if strings.HasPrefix(pattern, "!") { // taken for a name, it would spare nothing
			return defaults, fmt.Errorf("%s: exclude cannot take exceptions such as %q: list only what may be lost", UserFile(), pattern)
		}
		if !validPattern(pattern) {
			return defaults, fmt.Errorf("%s: exclude has the bad pattern %q", UserFile(), pattern)
		}
	}
	if user.Archive != "auto" && user.Archive != "project" && user.Archive != "data" {
		return defaults, fmt.Errorf(`%s: archive is %q: write "auto", "project" or "data"`, UserFile(), user.Archive)
	}
	if user.Guard.Bypass != "allow" && user.Guard.Bypass != "ask" {
		return defaults, fmt.Errorf(`%s: guard.bypass is %q: write "allow" or "ask"`, UserFile(), user.Guard.Bypass)
	}
	return user, nil
}
