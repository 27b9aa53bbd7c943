package config

// rootsDataDir is "", since Windows has no root.
func rootsDataDir() string { return "" }
