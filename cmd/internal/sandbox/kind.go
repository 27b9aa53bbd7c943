package sandbox

import "errors"

// Kind is a way to confine a command. It is a pflag.Value.
type Kind string

// The kinds, as --sandbox names them.
const (
	Auto     Kind = "auto"
	Bwrap    Kind = "bwrap"
	Landlock Kind = "landlock"
	Off      Kind = "off"
)

func (k *Kind) String() string { return string(*k) }

// Type names the flag's value in the help.
func (*Kind) Type() string { return "KIND" }

// Set reads a kind.
func (k *Kind) Set(name string) error {
	switch kind := Kind(name); kind {
	case Auto, Bwrap, Landlock, Off:
		*k = kind
		return nil
	}
	return errors.New("choose auto, bwrap, landlock or off")
}

// candidates lists the kinds to try, best first. Auto never falls back to Off.
func (k Kind) candidates() []Kind {
	if k == Auto {
		return []Kind{Bwrap, Landlock}
	}
	return []Kind{k}
}
