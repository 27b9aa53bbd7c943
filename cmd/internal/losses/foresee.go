package losses

import (
	"cmp"
	"os"
	"path"
	"regexp"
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
	// Below an ignored folder only the type counts: lib/data/index.js is as much an output as lib is.
	parts := append(strings.Split(cmp.Or(item.IgnoredAs, name), "/"), path.Ext(name))
	return name != "" && !slices.ContainsFunc(parts, isData) && (item.Kind == git.Ignored || class.Disposable(name, path.Dir(name)))
}

// isData reports whether a folder's name or an extension is one that data, settings or keys go by.
func isData(part string) bool {
	return strings.HasPrefix(part, ".env") || slices.Contains([]string{
		"data", "db", "database", "storage", "uploads", "media", "backup", "backups", "saves", "secrets", "keys", "volumes",
		".db", ".sqlite", ".sqlite3", ".pem", ".key", ".keystore", ".jks", ".tfstate",
	}, strings.ToLower(part))
}

var (
	logsFolder    = regexp.MustCompile(`(?i)(^|[^a-z])logs?$`)
	resultsFolder = regexp.MustCompile(`(?i)^(results?|runs|experiments?)$`)
)

// isLog reports whether a project's file is a mere log. In an ignored folder, or among data or results,
// a log may be all there is to show for the work.
func isLog(name, ignoredAs string) bool {
	switch {
	case path.Ext(name) != ".log":
		return false
	case ignoredAs != "" && path.Ext(ignoredAs) != ".log":
		return logsFolder.MatchString(path.Clean(ignoredAs))
	}
	holdsWork := func(folder string) bool { return isData(folder) || resultsFolder.MatchString(folder) }
	return logsFolder.MatchString(path.Dir(name)) || !slices.ContainsFunc(strings.Split(path.Dir(name), "/"), holdsWork)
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
