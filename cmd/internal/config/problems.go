package config

import "fmt"

// Problems returns an error for the user's settings and for the project's, if that file cannot be
// used. Each names the file, the cause and what is off. The project may be "".
func Problems(project string) []error {
	var problems []error
	if _, err := LoadUser(); err != nil {
		problems = append(problems, fmt.Errorf("%w until it is mended. Meanwhile nothing is pruned by itself, and no prompt is stored", err))
	}
	if project == "" {
		return problems
	}
	if _, err := LoadProject(project); err != nil {
		problems = append(problems, err)
	}
	return problems
}
