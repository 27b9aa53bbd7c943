package restore

import "github.com/keepfs/keepfs/journal/class"

func (g *Goal) classes() *class.Tree {
	if g.classTree == nil {
		g.classTree = g.project.classes()
	}
	return g.classTree
}

// keepsObjects reports whether path is git's object store, or in it. Later commits may need any of it.
func (g *Goal) keepsObjects(path string) bool { return g.classes().Git(path).Part == class.Object }

// gitLock reports whether path is a lock of git's, which would stop git if it came back.
func (g *Goal) gitLock(path string) bool { return g.classes().Git(path).Part == class.Lock }

// expendable reports whether a later change to path is no work that an undo needs to spare.
func (g *Goal) expendable(path string) bool {
	return g.classes().Noise(path) || g.keepsObjects(path) || g.classes().Generated(path, true) != ""
}
