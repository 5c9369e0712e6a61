package config

import "testing"

func TestSmoke(t *testing.T) {
	c, err := Parse("default-api: mine\napis:\n  mine: {api-type: openai, base-url: \"http://127.0.0.1:8080/v1\", models: {m: {}}}\ncooldown: off\nformat: true\nmcp-timeout: 3s\n")
	if err != nil || c.APIs["mine"].Type != "openai" || c.Cooldown || c.Format != "markdown" || len(c.Warnings) > 0 {
		t.Fatal(c, err)
	}
}
