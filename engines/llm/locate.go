package llm

import "context"

// Locate returns the API and model that a chat would start with. Unlike
// Default, it asks the local servers about a model that the settings tie to no API.
func (s Settings) Locate(ctx context.Context) (api, model string, err error) {
	p, model, err := s.first(ctx)
	if err != nil {
		return "", "", err
	}
	return p.Name, model, nil
}
