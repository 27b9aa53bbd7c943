package prompts

import "errors"

func checkpoint(string, Moment) (Cover, error) { return Bare, errors.New("it is not mounted") }
