package project

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
)

// This file bounds what the data folder holds for projects that nobody works on any more.

// isIdle reports whether the private copy of dir, last renewed at the given time, is to go. Earlier
// releases made a project of gpg's folder, and nothing renews that copy of the keys.
func isIdle(dir string, last time.Time, settings config.User) bool {
	limit := settings.Checkpoint.MaxIdle.Duration
	tooOld := limit > 0 && time.Since(last) > limit
	return !last.IsZero() && (tooOld || toolstate.IsGnuPG(dir))
}

// LooseLogins is the folder in which runs of earlier releases kept the logins that they destroyed.
// Each run gave a cp command from there, which holds for 30 days.
func LooseLogins() string { return filepath.Join(config.DataDir(), "files") }

// ExpireLooseLogins removes those whose time is up, and their folder with the last.
func ExpireLooseLogins() {
	const promised = 30 * 24 * time.Hour
	copies, _ := os.ReadDir(LooseLogins())
	for _, file := range copies {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > promised {
			_ = os.Remove(filepath.Join(LooseLogins(), file.Name())) // the next call tries again
		}
	}
	_ = os.Remove(LooseLogins())
}

func (c *Client) expireIfIdle() error {
	settings, err := config.LoadUser()
	if last, _ := c.Checkpointed(); err != nil || !isIdle(c.Dir, last, settings) {
		return err
	}
	return c.DropCopy()
}

// room returns what the other projects leave of the cap on private copies. Idle ones do not
// count: they are about to expire.
func (c *Client) room(settings config.User) int64 {
	room := settings.Checkpoint.MaxSize.Bytes
	if total := settings.Retention.MaxTotal.Bytes; total > 0 {
		room = min(cmp.Or(room, total), total) // versions give way to copies
	}
	if room == 0 {
		return 1 << 62
	}
	for _, project := range Stored() {
		switch {
		case project.Archive == c.ArchiveDir():
		case isNeglected(project, settings), c.sharesRepository(project) && look().gitHasDropped(project):
			c.chores.others = true
		default:
			room -= project.CopySize
		}
	}
	return room
}

// isNeglected reports whether p's private copy is to expire or, if it has none, whether nothing has
// applied retention to its archive in the data folder for as long as that keeps versions.
func isNeglected(p Project, settings config.User) bool {
	if p.Away {
		return false
	}
	if p.Mounted || !p.Checkpoint.IsZero() {
		return isIdle(p.Dir, p.Checkpoint, settings)
	}
	note, err := os.Stat(filepath.Join(p.Archive, recordFile))
	maxAge := settings.Retention.MaxAge.Duration
	return err == nil && maxAge > 0 && time.Since(note.ModTime()) > maxAge
}

// Neglected returns the projects that need a prune, since nobody works on them any more. It takes
// them for tended from now on.
func Neglected(settings config.User) (dirs []string) {
	for _, project := range Stored() {
		if !isNeglected(project, settings) {
			continue
		}
		if project = look().asItIs(project); !project.Away {
			dirs = append(dirs, project.Dir)
			_ = os.Chtimes(filepath.Join(project.Archive, recordFile), time.Time{}, time.Now()) // an archive in its project has none
		}
	}
	return dirs
}

// RemoveIfEmpty lets Close remove an archive that holds nothing but marks.
func (c *Client) RemoveIfEmpty() error {
	if c.Mounted() {
		return nil
	}
	return c.local.archive.Abandon()
}
