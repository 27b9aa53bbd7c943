package journal

// Victim is the former name of Outgoing.
//
// Deprecated: use [Outgoing].
type Victim = Outgoing

// Condemn is the former name of PrepareToKeep.
//
// Deprecated: use [Archive.PrepareToKeep].
func (a *Archive) Condemn(e *Entry, at Location, device uint64) (*Outgoing, error) {
	return a.PrepareToKeep(e, at, device)
}

// Tend is the former name of Maintain.
//
// Deprecated: use [Archive.Maintain].
func (a *Archive) Tend(r Retention) error { return a.Maintain(r) }
