package shadow

import (
	"context"
	"slices"

	"pillion/workspace"
)

// secretFiles lists a repository's secret files, relative to the workspace's root.
type secretFiles struct {
	hidden []string
	// shown are in the view, because git tracks them and so tests may need them.
	shown []string
}

// hideSecrets takes the untracked secret files out of the layer.
func (s *View) hideSecrets(ctx context.Context, c Command) error {
	found, err := s.shadow.survey.run(ctx)
	if err != nil {
		return err
	}
	all := slices.Clone(found.secrets)
	for rel, content := range s.layer {
		if content.Exists && s.ws.SecretName(rel) && !slices.Contains(all, rel) {
			all = append(all, rel)
		}
	}
	slices.Sort(all[len(found.secrets):])
	shareable := s.shadow.shareable(ctx, all)
	s.secrets = secretFiles{}
	for _, rel := range all {
		if slices.Contains(shareable, rel) && len(c.Searched) == 0 {
			s.secrets.shown = append(s.secrets.shown, rel)
		} else {
			s.secrets.hidden = append(s.secrets.hidden, rel)
		}
	}
	buried, err := s.buried(ctx, c)
	if err != nil {
		return err
	}
	for _, rel := range slices.Concat(s.secrets.hidden, buried) {
		s.layer[rel] = workspace.Content{}
	}
	return nil
}
