package losses

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/journal/class"
)

// Foresee judges something that git lacks, before a command deletes or overwrites it. name is its
// path in its project, and "" outside any.
func Foresee(item git.Item, name string, overwritten bool) Worth {
	isFile, byName := item.Info.Mode().IsRegular(), item.Kind != git.Edited && item.Kind != git.Repository
	return judge(facts{
		deleted: !overwritten,
		folder:  item.Kind != git.Repository && (!isFile || item.Info.Size() == 0), // it has as little content
		noise:   byName && (class.Disposable(item.Info.Name(), item.IgnoredAs) || isLog(name, item.IgnoredAs)),
		// Installing a new build of a program replaces the old one.
		recompiled: isFile && (overwritten || item.Kind == git.Ignored) && isCompiled(item.Path),
	}).Worth
}

// MayBeOutput reports whether a build may have made the item: git ignores it or it lies in a build's
// folder, and its name is none that data, settings or keys go by.
func MayBeOutput(item git.Item, name string) bool {
	isData := func(part string) bool {
		return strings.HasPrefix(part, ".env") || slices.Contains([]string{
			"data", "db", "database", "storage", "uploads", "media", "backup", "backups", "saves", "secrets", "keys", "volumes",
			".db", ".sqlite", ".sqlite3", ".pem", ".key", ".keystore", ".jks", ".tfstate",
		}, strings.ToLower(part))
	}
	// Below an ignored folder only the type counts: lib/data/index.js is as much an output as lib is.
	parts := append(strings.Split(cmp.Or(item.IgnoredAs, name), "/"), path.Ext(name))
	return name != "" && !slices.ContainsFunc(parts, isData) && (item.Kind == git.Ignored || class.Disposable(name, path.Dir(name)))
}

// isLog reports whether a project's file is a mere log. In an ignored folder such as data/ or
// runs/, a log may be all there is to show for the work.
func isLog(name, ignoredAs string) bool {
	return path.Ext(name) == ".log" && (ignoredAs == "" || strings.Contains(strings.ToLower(path.Base(ignoredAs)), "log"))
}

func isCompiled(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 8)
	n, _ := file.Read(start) // what cannot be read is no program
	return compiled(start[:n])
}
