package restore

import (
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

func keepsObjects(path string) bool { return new(class.Tree).Git(path).Part == class.Object }
func gitLock(path string) bool      { return new(class.Tree).Git(path).Part == class.Lock }
func reflog(path string) bool       { return new(class.Tree).Git(path).Part == class.Reflog }
func namesRef(name string) bool     { return new(class.Tree).Git(".git/"+name).Part == class.Ref }

func (g *Goal) recallObjects([]journal.Entry) error { return g.completeRepositories() }
