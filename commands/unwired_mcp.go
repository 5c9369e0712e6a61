package commands

// ListMCPServers is not wired yet.
func ListMCPServers(*Env) [][]string { return nil }
