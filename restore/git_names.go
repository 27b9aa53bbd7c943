package restore

import "github.com/keepfs/keepfs/journal/class"

func gitLock(path string) bool { return new(class.Tree).Git(path).Part == class.Lock }
